"""The PAWS protocol: from scores to metrics, comparisons and their figures."""

from paws_utils.metrics._breakdown import breakdown
from paws_utils.metrics._compare import Comparisons, compare
from paws_utils.metrics._comparison import Comparison, leaderboard_view
from paws_utils.metrics._evaluate import evaluate
from paws_utils.metrics._measures import (
    accuracy,
    average_precision,
    calibration,
    class_table,
    confusion_table,
    measure,
    metric_table,
    pr_auc,
    pr_curve,
    verdict,
)
from paws_utils.metrics._names import paper_names
from paws_utils.metrics._paper import paper_files
from paws_utils.metrics._plots import (
    plot_confusion,
    plot_leaderboard,
    plot_pr_curves,
    plot_pr_panels,
    plot_reliability,
    plot_scores,
)
from paws_utils.metrics._run import Run
from paws_utils.metrics._stored import load_run, load_runs
from paws_utils.metrics._suite import Suite, measure_suite
from paws_utils.metrics._summary import Summary
from paws_utils.metrics._views import (
    compare_prompts,
    hard_pairs,
    language_table,
    pairwise_view,
    published_results,
    to_latex,
    to_markdown,
    transfer_table,
)

__all__ = [name for name in dir() if not name.startswith("_")]

# For the kit's other packages only.
from paws_utils.metrics._measures import CLASSES, to_arrays
from paws_utils.metrics._run import error_table
