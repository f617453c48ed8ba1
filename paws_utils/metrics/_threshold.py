"""A run's one threshold, as its record holds it: in the model's own units."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from paws_utils._stats.measures import THRESHOLD
from paws_utils.metrics._names import short_name
from paws_utils.scorers import Scale

if TYPE_CHECKING:
    from paws_utils.metrics._run import Run


def scale_of(record: Mapping[Any, Any]) -> Scale:
    """Return how a model's own units map to scores, from a run's metrics or its scores' attrs."""
    return Scale(**record.get("scale", {}))


def own_unit(scale: Scale) -> str:
    """Name what a model's own numbers are, or return "" if they are the scores themselves."""
    if scale.logit:
        return "logit"
    if scale.reverse:
        return "distance"
    return "rating" if scale.top != 1 else ""


def threshold_record(metrics: Mapping[str, Any]) -> dict[str, Any]:
    """Return the run's threshold with its origin and its rates; empty if it asked for none.

    One that was given, or chosen for a precision, is stored as `operating_point`. Otherwise the
    run has the most accurate one, which is stored as `tuned`.
    """
    return dict(metrics.get("operating_point") or metrics.get("tuned") or {})


def threshold_text(metrics: Mapping[str, Any]) -> str:
    """Write a run's threshold, as in "0.8" or "logit 3". Without one, it is the protocol's."""
    scale, threshold = scale_of(metrics), threshold_record(metrics).get("threshold")
    if threshold is None:
        threshold = scale.from_score(THRESHOLD)
    return f"{own_unit(scale)} {threshold:z.6g}".strip()


def thresholds_text(runs: Iterable["Run"]) -> str:
    """Write the thresholds of one model's runs, each once."""
    return " or ".join(dict.fromkeys(threshold_text(run.metrics) for run in runs))


def threshold_origin(metrics: Mapping[str, Any]) -> str:
    """Say where a run's threshold comes from, so as to follow the words "which was"."""
    record = threshold_record(metrics)
    if "chosen_on" not in record:
        return "given"
    split = short_name(record["chosen_on"])
    if "target_precision" in record:
        return f"chosen on {split} for a precision of at least {record['target_precision']:g}"
    return f"chosen on {split} for the highest accuracy"
