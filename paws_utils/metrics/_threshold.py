"""A run's one threshold, as its record holds it: in the model's own units."""

from collections.abc import Mapping
from typing import Any

from paws_utils._stats.measures import THRESHOLD
from paws_utils.metrics._names import short_name
from paws_utils.scorers import Scale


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
    """Write a run's threshold, as in "0.8" or "logit 3". A run without one is taken at 0.5."""
    threshold = threshold_record(metrics).get("threshold")
    if threshold is None:
        return str(THRESHOLD)
    return f"{own_unit(scale_of(metrics))} {threshold:.6g}".strip()


def threshold_origin(metrics: Mapping[str, Any]) -> str:
    """Say where a run's threshold comes from, so as to follow the words "which was"."""
    record = threshold_record(metrics)
    if "chosen_on" not in record:
        return "given"
    split = short_name(record["chosen_on"])
    if "target_precision" in record:
        return f"chosen on {split} for a precision of at least {record['target_precision']:g}"
    return f"chosen on {split} for the highest accuracy"
