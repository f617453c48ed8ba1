"""The PAWS protocol: from scores to metrics, comparisons and their figures."""

from typing import TYPE_CHECKING

from paws_utils._core.lazy import lazy_names
from paws_utils.metrics._compare import Comparisons, compare
from paws_utils.metrics._comparison import Comparison
from paws_utils.metrics._curves import plot_pr_curves, plot_pr_panels, pr_curve
from paws_utils.metrics._evaluate import evaluate
from paws_utils.metrics._measures import accuracy, average_precision, calibration, measure, pr_auc
from paws_utils.metrics._names import paper_names
from paws_utils.metrics._published import published_results
from paws_utils.metrics._run import Run
from paws_utils.metrics._summary import Summary
from paws_utils.metrics._wording import percent

# Scoring and comparing do not need these, so they are loaded when they are first used.
_LATER = {
    "_across": ["language_table", "transfer_table"],
    "_breakdown": ["breakdown"],
    "_leaderboard": [
        "leaderboard_caption",
        "leaderboard_view",
        "pairwise_caption",
        "pairwise_view",
        "to_latex",
        "to_markdown",
    ],
    "_pairs_views": ["compare_prompts", "hard_pairs"],
    "_paper": ["paper_files"],
    "_plots": ["plot_confusion", "plot_leaderboard", "plot_reliability", "plot_scores"],
    "_run_tables": ["class_table", "confusion_table", "metric_table", "metric_view", "verdict"],
    "_stored": ["load_run", "load_runs"],
    "_suite": ["Suite", "measure_suite"],
}
__all__ = [name for name in dir() if name[0] != "_" and name not in ("TYPE_CHECKING", "lazy_names")]
__all__ += [name for names in _LATER.values() for name in names]

if TYPE_CHECKING:
    from paws_utils.metrics._across import language_table, transfer_table
    from paws_utils.metrics._breakdown import breakdown
    from paws_utils.metrics._leaderboard import (
        leaderboard_caption,
        leaderboard_view,
        pairwise_caption,
        pairwise_view,
        to_latex,
        to_markdown,
    )
    from paws_utils.metrics._pairs_views import compare_prompts, hard_pairs
    from paws_utils.metrics._paper import paper_files
    from paws_utils.metrics._plots import (
        plot_confusion,
        plot_leaderboard,
        plot_reliability,
        plot_scores,
    )
    from paws_utils.metrics._run_tables import (
        class_table,
        confusion_table,
        metric_table,
        metric_view,
        verdict,
    )
    from paws_utils.metrics._stored import load_run, load_runs
    from paws_utils.metrics._suite import Suite, measure_suite
else:
    __getattr__ = lazy_names(__name__, _LATER)

# For the kit's other packages only.
from paws_utils.metrics._estimates import OWN, Design, Scored, estimate
from paws_utils.metrics._measures import to_arrays
from paws_utils.metrics._names import short_name
from paws_utils.metrics._parts import Parts
from paws_utils.metrics._run import error_table
from paws_utils.metrics._threshold import own_unit, scale_of
from paws_utils.metrics._wording import CLASSES, figure_text, joined
