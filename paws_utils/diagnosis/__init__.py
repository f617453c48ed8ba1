"""Where one model fails, and what its scores follow."""

from typing import TYPE_CHECKING

from paws_utils._core.lazy import lazy_names

_PUBLIC = {
    "_errors": ["confident_errors", "error_browser"],
    "_findings": ["findings", "rule_findings"],
    "_plots": ["plot_diagnosis", "plot_slices"],
    "_probes": ["probe_view"],
    "_ranking": ["overlap_reliance", "ranking_table"],
    "_slices": ["slice_columns", "slice_table", "slice_view"],
}
__all__ = [name for names in _PUBLIC.values() for name in names]

if TYPE_CHECKING:
    from paws_utils.diagnosis._errors import confident_errors, error_browser
    from paws_utils.diagnosis._findings import findings, rule_findings
    from paws_utils.diagnosis._plots import plot_diagnosis, plot_slices
    from paws_utils.diagnosis._probes import probe_view
    from paws_utils.diagnosis._ranking import overlap_reliance, ranking_table
    from paws_utils.diagnosis._slices import slice_columns, slice_table, slice_view
else:
    __getattr__ = lazy_names(__name__, _PUBLIC)
