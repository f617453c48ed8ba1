"""Computational indices, and how well they track a gold standard."""

from paws_utils._core.display import model_view
from paws_utils._stats.correlation import combined_model
from paws_utils._text_indices import Indices, compute_indices
from paws_utils.indices._additions import add_columns, add_scorers
from paws_utils.indices._folds import make_folds
from paws_utils.indices._gold import GoldTable, load_gold, load_items
from paws_utils.indices._measures import (
    classify_by_indices,
    classify_by_model,
    classify_held_out,
    compare_with_raters,
    correlate_indices,
    measure_predictions,
)
from paws_utils.indices._new import score_new, summarise_new
from paws_utils.indices._predictor import GoldPredictor
from paws_utils.indices._views import (
    classification_view,
    correlation_view,
    describe_classes,
    describe_correlations,
    plot_index_correlations,
    plot_predictions,
    published_tables,
    ties_with_best,
    top_five,
)

# A saved model then names its class by the public path.
GoldPredictor.__module__ = __name__

__all__ = [name for name in dir() if not name.startswith("_")]
