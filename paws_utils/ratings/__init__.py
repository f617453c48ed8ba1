"""From a ratings sheet to agreement and a gold standard."""

from paws_utils.ratings._adjudicate import (
    Adjudication,
    adjudicate,
    gold_table,
    rule_counts,
    save_queue,
)
from paws_utils.ratings._agreement import Agreement, coefficient_table, measure_agreement
from paws_utils.ratings._correlations import (
    correlation_table,
    dimension_correlations,
    repeated_texts,
)
from paws_utils.ratings._machines import MachineRaters, measure_machines
from paws_utils.ratings._plots import (
    plot_cross_ratings,
    plot_dimension_correlations,
    plot_kappas,
    plot_machine_kappas,
    plot_rater_kappas,
)
from paws_utils.ratings._ratings import Ratings
from paws_utils.ratings._rubric import Dimension, Rubric, load_rubric
from paws_utils.ratings._sheets import load_ratings
from paws_utils.ratings._views import (
    cross_ratings,
    explain_agreement,
    kappa_differences,
    kappa_table,
)

__all__ = [name for name in dir() if not name.startswith("_")]

# For the kit's other packages only.
from paws_utils.ratings._ratings import ITEM_FACTS
from paws_utils.ratings._sheets import SAMPLE_NAME
from paws_utils.ratings._sheets.choices import RATING_ROLES
from paws_utils.ratings._sheets.columns import RatedSheet, RatingColumn
from paws_utils.ratings._sheets.files import read_rated_sheets
from paws_utils.ratings._sheets.headers import dimension_and_rater, is_rater
from paws_utils.ratings._sheets.items import item_ids
