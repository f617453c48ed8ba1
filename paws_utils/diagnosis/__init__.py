"""Where one model fails, and what its scores follow."""

from paws_utils.diagnosis._errors import confident_errors, error_browser
from paws_utils.diagnosis._probes import run_probes
from paws_utils.diagnosis._slices import overlap_reliance, slice_columns, slice_table
from paws_utils.diagnosis._views import findings, plot_diagnosis, plot_slices

__all__ = [
    "confident_errors",
    "error_browser",
    "findings",
    "overlap_reliance",
    "plot_diagnosis",
    "plot_slices",
    "run_probes",
    "slice_columns",
    "slice_table",
]
