"""Where one model fails, and what its scores follow."""

from paws_utils.diagnosis._measures import (
    overlap_reliance,
    ranking_table,
    slice_columns,
    slice_table,
)
from paws_utils.diagnosis._views import (
    confident_errors,
    error_browser,
    findings,
    plot_diagnosis,
    plot_slices,
    rule_findings,
)

__all__ = [name for name in dir() if not name.startswith("_")]
