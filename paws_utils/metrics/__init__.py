"""The PAWS protocol: from scores to metrics, comparisons and their figures."""

from paws_utils._stats.measures import accuracy, average_precision, pr_auc
from paws_utils.metrics._comparison import Comparison, compare
from paws_utils.metrics._export import to_latex, to_markdown
from paws_utils.metrics._plots import (
    plot_confusion,
    plot_leaderboard,
    plot_pr_curves,
    plot_reliability,
    plot_scores,
)
from paws_utils.metrics._run import Run, load_run, load_runs, run_record, tuned_accuracy
from paws_utils.metrics._summary import CLASSES as CLASSES
from paws_utils.metrics._summary import (
    calibration,
    class_table,
    confusion_table,
    measure,
    metric_table,
    pr_curve,
)
from paws_utils.metrics._views import (
    hard_pairs,
    language_table,
    leaderboard_view,
    pairwise_view,
    published_results,
    transfer_table,
)

__all__ = [
    "Comparison",
    "Run",
    "accuracy",
    "average_precision",
    "calibration",
    "class_table",
    "compare",
    "confusion_table",
    "hard_pairs",
    "language_table",
    "leaderboard_view",
    "load_run",
    "load_runs",
    "measure",
    "metric_table",
    "pairwise_view",
    "plot_confusion",
    "plot_leaderboard",
    "plot_pr_curves",
    "plot_reliability",
    "plot_scores",
    "pr_auc",
    "pr_curve",
    "published_results",
    "run_record",
    "to_latex",
    "to_markdown",
    "transfer_table",
    "tuned_accuracy",
]
