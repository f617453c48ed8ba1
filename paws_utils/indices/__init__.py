"""Computational indices, and how well they track a gold standard."""

from paws_utils._core.display import model_view
from paws_utils._text_indices import Indices, compute_indices
from paws_utils.indices._additions import add_columns, add_scorers
from paws_utils.indices._classes import (
    classification_view,
    classify_by_indices,
    classify_by_model,
    classify_held_out,
    describe_classes,
)
from paws_utils.indices._combined import combined_model
from paws_utils.indices._correlations import (
    correlate_indices,
    correlation_view,
    describe_correlations,
    published_tables,
    ties_with_best,
    top_five,
)
from paws_utils.indices._gold import load_gold
from paws_utils.indices._gold_table import GoldTable
from paws_utils.indices._held_out import compare_with_raters, make_folds, measure_predictions
from paws_utils.indices._plots import plot_index_correlations, plot_predictions
from paws_utils.indices._predictor import GoldPredictor, score_new, summarise_new
from paws_utils.indices._read import load_items

# A saved model then names its class by the public path.
GoldPredictor.__module__ = __name__

__all__ = [name for name in dir() if not name.startswith("_")]
