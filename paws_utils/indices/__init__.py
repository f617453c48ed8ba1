"""Computational indices, and how well they track a gold standard."""

from paws_utils._text_indices import Indices, compute_indices
from paws_utils.indices._additions import add_columns, add_scorers
from paws_utils.indices._gold import GoldTable, load_gold
from paws_utils.indices._measures import (
    classify_by_indices,
    classify_held_out,
    compare_with_raters,
    correlate_indices,
    measure_predictions,
    predict_gold,
)
from paws_utils.indices._views import (
    classification_view,
    correlation_view,
    describe_classes,
    describe_model,
    model_view,
    plot_index_correlations,
    plot_predictions,
    published_tables,
    ties_with_best,
    top_five,
)

__all__ = [name for name in dir() if not name.startswith("_")]
