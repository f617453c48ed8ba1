"""metrics.json: a run's metrics with all that is needed to cite and to repeat them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from paws_utils import __version__
from paws_utils._fingerprint import fingerprint
from paws_utils._workspace import shown_path
from paws_utils.metrics._measures import THRESHOLD
from paws_utils.pairs._split import Split
from paws_utils.scorers._scorer import Scorer

FORMAT_VERSION = 1
_LONGEST_SETTING = 32


def run_record(
    data: Split,
    scorer: Scorer,
    metrics: Mapping[str, Any],
    *,
    name: object = "",
    parameters: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Join the metrics with their provenance and a one-line signature.

    `parameters` are those with which 03_compare and 04_diagnose load the data and model again.
    """
    model = _without_folders(scorer.model)
    # "file:{dataset}.csv" is one model on every dataset, and a table across them needs one name.
    template = str((parameters or {}).get("model", ""))
    name = name or (_without_folders(template) if "{" in template else model)
    settings = "".join(f", {key}={_short(value)}" for key, value in sorted(scorer.settings.items()))
    resampling = metrics["resampling"]
    signature = {
        "data": f"{data.name}@{data.fingerprint}",
        "model": model + (f"@{scorer.revision[:12]}" if scorer.revision else "") + settings,
        "trained": scorer.trained_on,
        "threshold": f">={THRESHOLD}",
        "area": "trapezoid",
        "bootstrap": f"{resampling['resamples']} by {resampling['unit']}",
        "seed": resampling["seed"],
        "paws-eval": __version__,
    }
    every_warning = [*data.warnings, *scorer.warnings, *metrics["warnings"]]
    return {
        "format_version": FORMAT_VERSION,
        **metrics,
        "score_kind": scorer.kind,
        "warnings": list(dict.fromkeys(every_warning)),
        "signature": " | ".join(f"{key}:{value}" for key, value in signature.items()),
        "name": str(name),
        "model": model,
        "revision": scorer.revision,
        "settings": scorer.settings,
        "trained_on": scorer.trained_on,
        "scores_new_pairs": scorer.scores_new_pairs,
        "data": data.name,
        "fingerprint": data.fingerprint,
        "kit_version": __version__,
        "parameters": {key: _storable(value) for key, value in (parameters or {}).items()},
    }


def _without_folders(model: str) -> str:
    prefix, _, argument = model.partition(":")
    return f"{prefix}:{shown_path(argument)}" if Path(argument).is_absolute() else model


def _short(value: object) -> str:
    text = str(value)
    is_short = len(text) <= _LONGEST_SETTING and text.isprintable()
    return text if is_short else f"#{fingerprint(text)[:8]}"


def _storable(value: Any) -> Any:
    """Keep what JSON can hold. A function given in JupyterLab becomes null."""
    if isinstance(value, Mapping):
        return {key: _storable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_storable(item) for item in value]
    if isinstance(value, Path):
        return str(value)
    return value if isinstance(value, str | int | float) else None
