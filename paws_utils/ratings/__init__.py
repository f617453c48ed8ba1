"""From a ratings sheet to agreement and a gold standard."""

from paws_utils.ratings._adjudicate import Adjudication, adjudicate, gold_table, rule_counts
from paws_utils.ratings._agreement import Agreement, measure_agreement
from paws_utils.ratings._agreement_tables import (
    coefficient_table,
    cross_ratings,
    explain_agreement,
    kappa_differences,
    kappa_table,
)
from paws_utils.ratings._gold import (
    correlation_table,
    dimension_correlations,
    repeated_texts,
    undecided_effect,
)
from paws_utils.ratings._load import load_ratings
from paws_utils.ratings._plots import (
    plot_cross_ratings,
    plot_dimension_correlations,
    plot_kappas,
    plot_rater_kappas,
)
from paws_utils.ratings._queue import save_queue
from paws_utils.ratings._ratings import Ratings
from paws_utils.ratings._rubric import Dimension, Rubric, load_rubric

__all__ = [
    "Adjudication",
    "Agreement",
    "Dimension",
    "Ratings",
    "Rubric",
    "adjudicate",
    "coefficient_table",
    "correlation_table",
    "cross_ratings",
    "dimension_correlations",
    "explain_agreement",
    "gold_table",
    "kappa_differences",
    "kappa_table",
    "load_ratings",
    "load_rubric",
    "measure_agreement",
    "plot_cross_ratings",
    "plot_dimension_correlations",
    "plot_kappas",
    "plot_rater_kappas",
    "repeated_texts",
    "rule_counts",
    "save_queue",
    "undecided_effect",
]
