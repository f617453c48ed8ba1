"""Where one model fails, and what its scores follow."""

from typing import TYPE_CHECKING

from paws_utils._core.lazy import lazy_names

_PUBLIC = {
    "_errors": ["confident_errors", "error_browser"],
    "_explain": ["explain"],
    "_findings": ["findings", "probe_view", "rule_findings"],
    "_plots": ["plot_diagnosis", "plot_slices"],
    "_ranking": ["overlap_reliance", "ranking_table"],
    "_slices": ["slice_columns", "slice_table", "slice_view"],
}
__all__ = [name for names in _PUBLIC.values() for name in names]

if TYPE_CHECKING:
    from paws_utils.diagnosis._errors import confident_errors, error_browser
    from paws_utils.diagnosis._explain import explain
    from paws_utils.diagnosis._findings import findings, probe_view, rule_findings
    from paws_utils.diagnosis._plots import plot_diagnosis, plot_slices
    from paws_utils.diagnosis._ranking import overlap_reliance, ranking_table
    from paws_utils.diagnosis._slices import slice_columns, slice_table, slice_view
else:
    __getattr__ = lazy_names(__name__, _PUBLIC)
