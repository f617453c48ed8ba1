"""The content of metrics.json: what was measured, on which data, with which model."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paws_utils import __version__
from paws_utils._core.errors import InputError
from paws_utils._core.fingerprint import fingerprint
from paws_utils._stats.measures import THRESHOLD
from paws_utils.metrics._measures import POOLED, calibration, measure, rates_at, suite_error
from paws_utils.metrics._parts import SUITE_COLUMNS
from paws_utils.pairs import Split
from paws_utils.scorers import Scale

FORMAT_VERSION = 1
_LONGEST_SETTING = 32


def measured(
    scores: pd.DataFrame, pairs: pd.DataFrame, seed: int, resamples: int
) -> dict[str, Any]:
    """Return the protocol's metrics, with calibration and a suite's error where they apply."""
    metrics = measure(scores, seed=seed, resamples=resamples)
    if set(SUITE_COLUMNS) <= set(pairs):
        metrics |= suite_error(scores, pairs, seed, resamples)
        # The warnings on pooled areas would only distract.
        others = [text for text in metrics["warnings"] if not text.startswith("PR-AUC")]
        metrics["warnings"] = [POOLED, *others]
    if metrics["score_kind"] == "probability":
        metrics |= calibration(scores)[0]
    return metrics


def measured_at(
    scores: pd.DataFrame, threshold: float | None, scale: Scale, seed: int, resamples: int
) -> dict[str, Any]:
    """Return a threshold in the model's own units, with the rates there. None has no rates."""
    if threshold is None:
        return dict.fromkeys(("threshold", "precision", "recall"))
    return {"threshold": threshold} | rates_at(scores, scale.to_score(threshold), seed, resamples)


def check_threshold(threshold: float, scale: Scale) -> None:
    """Refuse a logit so large that the scores on both sides of it have been rounded to 1."""
    with np.errstate(divide="ignore"):
        round_trip = scale.from_score(scale.to_score(threshold))
    if not np.isclose(round_trip, threshold):
        raise InputError(
            f"The threshold {threshold:g} is too far out for logits, which all become the same "
            'probability there. To use the numbers directly, set options to "{kind: similarity}".'
        )


def about_data(data: Split, limit: int) -> dict[str, Any]:
    """Return the facts that identify the pairs, and say how they were prepared."""
    about = {
        "data": data.name,
        "fingerprint": data.fingerprint,
        "preparation": asdict(data.preparation),
    }
    if full := data._whole:
        about["limit"] = {
            "pairs": len(data.pairs),
            "asked": limit or len(data.pairs),
            "of": len(full.pairs),
            "seed": 0,
            "fingerprint": full.fingerprint,
        }
    return about


def signature(metrics: Mapping[str, Any]) -> str:
    """Name the data by its content, the model with its revision, and the protocol's choices."""
    model = metrics["model"]
    if metrics["revision"]:
        model += f"@{metrics['revision'][:12]}"
    for name, value in sorted(metrics["settings"].items()):
        model += f", {name}={_short_setting(value)}"
    parts = {
        "data": "{data}@{fingerprint}".format(**metrics),
        "limit": "{pairs} of {of}".format(**metrics["limit"]) if "limit" in metrics else "",
        "model": model,
        "scored on": metrics.get("scored_on", ""),
        "trained": metrics["trained_on"],
        "threshold": f">={THRESHOLD}",
        "area": "trapezoid",
        "bootstrap": "{resamples} by {unit}".format(**metrics["resampling"]),
        "seed": str(metrics["resampling"]["seed"]),
        "paws-eval": __version__,
    }
    return " | ".join(f"{name}:{value}" for name, value in parts.items() if value)


def _short_setting(value: Any) -> str:
    text = str(value)
    is_short = len(text) <= _LONGEST_SETTING and text.isprintable()
    return text if is_short else f"#{fingerprint(text)[:8]}"


def storable(value: Any) -> Any:
    """Keep what JSON can hold. A function or a DataFrame becomes null."""
    if isinstance(value, Mapping):
        return {key: storable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [storable(item) for item in value]
    if isinstance(value, Path):
        return str(value)
    return value if isinstance(value, str | int | float) else None
