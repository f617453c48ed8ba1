"""From a model and some pairs to a run: load, score, measure, record."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paws_utils import __version__
from paws_utils._core.checks import Count, Flag, Number, Options, Share, Whole, checked
from paws_utils._core.errors import InputError
from paws_utils._core.fingerprint import fingerprint
from paws_utils._stats.bootstrap import RESAMPLES
from paws_utils._stats.measures import THRESHOLD
from paws_utils._tables import Source
from paws_utils.metrics._measures import measure_split
from paws_utils.metrics._run import FORMAT_VERSION, Run
from paws_utils.metrics._scoring import (
    Scoring,
    Settings,
    as_stored_run,
    is_given,
    score_split,
    without_folders,
)
from paws_utils.metrics._threshold import scale_of, threshold_record
from paws_utils.metrics._trust import remember_model
from paws_utils.pairs import Split, limited, load_pairs, refuse_drawn, renamed

_LONGEST_SETTING = 32
_UNLABELLED = (
    "The pairs have no labels, so they were scored and not measured. If a column holds labels, "
    'name it, as in columns={"label": NAME}. To measure a model on unlabelled pairs, use the '
    "notebook 12_few_labels."
)


@checked
def evaluate(
    model: Any,
    dataset: Source | Split = "sample",
    *,
    split: str = "",
    data_dir: str | Path = "",
    train: Any = "",
    options: Options = {},
    name: str = "",
    dataset_name: str = "",
    columns: Options = {},
    drop_placeholders: Flag = False,
    limit: Whole | None = 0,
    threshold: Number | None = None,
    target_precision: Share | None = None,
    threshold_split: Source | Split = "",
    threshold_model: Any = "",
    seed: Whole = 0,
    resamples: Count = RESAMPLES,
) -> Run:
    """Score a model on some pairs, and measure it. Nothing is saved until `Run.save`.

    model: a name such as "edits" or "classifier:ID", a function of two sentences, scores, or a
        loaded model. It may also be an earlier `Run`, whose scores are then measured again:
        against corrected labels, say, or on a part of its pairs.
    dataset, split, data_dir, columns, drop_placeholders: the pairs, as `load_pairs` takes them,
        or a loaded Split. Pairs with no labels get scores and no metrics.
    train, options: the training pairs and the model's settings, as `load_scorer` takes them.
    name, dataset_name: what tables call the model, and a file of your own.
    limit: score only a random sample of this many pairs.
    threshold: the run's own threshold, in the model's own units, such as a logit or a distance.
    threshold_split: other pairs on which to choose that threshold: the most accurate one, or with
        `target_precision` the one with the most recall that is sure to reach that precision.
    threshold_model: for predictions made elsewhere, the same model's on `threshold_split`.
    seed, resamples: the seed of the model and of the bootstrap, and the number of resamples.

    >>> def same_length(sentence1, sentence2):
    ...     return len(sentence1) == len(sentence2)
    >>> run = evaluate(same_length, "sample")
    >>> run.metrics["n"], run.metrics["score_kind"]
    (120, 'label')
    """
    tunes = is_given(threshold_split)
    if target_precision and threshold is not None:
        raise InputError("A run has one threshold. Give threshold or target_precision, not both.")
    if target_precision and not tunes:
        raise InputError(
            "A threshold for target_precision is chosen on other pairs. Set threshold_split, such "
            "as dev."
        )
    full_split, source = _load(dataset, split, data_dir, columns, drop_placeholders, dataset_name)
    data = limited(full_split, limit or 0)
    if isinstance(model, pd.Series) and isinstance(dataset, pd.DataFrame):
        model = _in_row_order(model, dataset)
    if earlier := as_stored_run(model, options):
        model, seed = earlier, seed or earlier.seed
    settings = Settings(data_dir, columns, options, limit or 0, seed, resamples)

    scoring = score_split(model, data, train, settings)
    source |= _model_source(model, train, options)
    name = name or _default_name(model, scoring)
    warnings = [*data.warnings, *scoring.warnings]
    if "label" not in scoring.scores:
        warnings = [_UNLABELLED, *warnings, *scoring.scores.attrs["warnings"]]
        about = {"name": name, "data": data.name, "n": len(data.pairs), "warnings": warnings}
        return _run(scoring, about | scoring.record, data)

    metrics = measure_split(scoring.scores, data.pairs, seed, resamples)
    if threshold is not None:
        _check_threshold(threshold, scoring)
        metrics["operating_point"] = scoring.rates_at(threshold, settings)
    if tunes:
        from paws_utils.metrics._tuning import load_threshold_split, tune

        tuning_split = load_threshold_split(threshold_split, dataset, full_split, settings)
        metrics |= tune(scoring, data, tuning_split, threshold_model, target_precision, settings)
    if earlier and not threshold_record(metrics):
        metrics |= _earlier_threshold(earlier, scoring, settings)

    record = {
        "format_version": FORMAT_VERSION,
        **metrics,
        "warnings": list(dict.fromkeys([*warnings, *metrics["warnings"]])),
        "name": str(name),
        **scoring.record,
        **_about_data(data, settings.limit),
        "parameters": _storable(source),
    }
    return _run(scoring, record | {"signature": _signature(record)}, data)


def _run(scoring: Scoring, metrics: dict[str, Any], data: Split) -> Run:
    scores, answers = scoring.scores, scoring.answers
    return Run(scores, metrics, "", answers=answers, _data=data, _scorer=scoring.scorer)


def _load(
    dataset: Source | Split,
    split: str,
    data_dir: str | Path,
    columns: Mapping[str, Any],
    drop_placeholders: bool,
    name: str,
) -> tuple[Split, dict[str, Any]]:
    """Return the pairs, and the parameters with which a stored run loads them again."""
    if not isinstance(dataset, Split):
        data = load_pairs(
            dataset, split, data_dir, columns=columns, drop_placeholders=drop_placeholders
        )
    elif columns or drop_placeholders or split not in ("", dataset.split):
        raise InputError(
            f"{dataset.name} is loaded already. Give split, columns and drop_placeholders to "
            "load_pairs instead."
        )
    else:
        data, split = dataset, dataset.split
        drop_placeholders = bool(data.preparation.placeholder_rows)
        # Only a named split can be loaded again without knowing how it was read.
        dataset = data.dataset if split and not data._whole else ""
    source: dict[str, Any] = {"dataset": dataset, "split": split, "data_dir": data_dir}
    source |= {"columns": columns, "drop_placeholders": drop_placeholders}
    if name:
        source["dataset_name"] = name
    return renamed(refuse_drawn(data), name), source


def _model_source(model: Any, train: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the parameters with which a stored run loads its model again."""
    if isinstance(model, Run):
        parameters = model.metrics.get("parameters", {})
        return {name: parameters.get(name) for name in ("model", "train", "options")}
    if not isinstance(model, str):
        return {"model": None, "train": train, "options": options}
    remember_model(model, _storable(options))
    return {"model": model, "train": train, "options": options}


def _default_name(model: Any, scoring: Scoring) -> str:
    if isinstance(model, Run):
        return model.name
    # "file:{dataset}.csv" is one model on every data set, and a table across them needs one name.
    if isinstance(model, str) and "{" in model:
        return without_folders(model)
    return str(scoring.record["model"])


def _in_row_order(scores: "pd.Series[Any]", pairs: pd.DataFrame) -> "pd.Series[Any]":
    """Line up a Series that has the row labels of the DataFrame of pairs, as pandas would."""
    if scores.index.equals(pairs.index):
        return scores.reset_index(drop=True)
    is_usable = scores.index.is_unique and scores.index.names == pairs.index.names
    if is_usable and len(scores) == len(pairs) and pairs.index.isin(scores.index).all():
        return scores.reindex(pairs.index).reset_index(drop=True)
    return scores


def _earlier_threshold(earlier: Run, scoring: Scoring, settings: Settings) -> dict[str, Any]:
    """Measure an earlier run's threshold on other labels, and keep the record of its origin."""
    return {
        key: earlier.metrics[key] | scoring.rates_at(earlier.metrics[key]["threshold"], settings)
        for key in ("tuned", "operating_point")
        if key in earlier.metrics
    }


def _check_threshold(threshold: float, scoring: Scoring) -> None:
    """Refuse a logit so large that the scores on both sides of it have been rounded to 1."""
    scale = scale_of(scoring.record)
    with np.errstate(divide="ignore"):
        round_trip = scale.from_score(scale.to_score(threshold))
    if not np.isclose(round_trip, threshold):
        raise InputError(
            f"The threshold {threshold:g} is too far out for logits, which all become the same "
            'probability there. To use the numbers directly, set options to "{kind: similarity}".'
        )


def _about_data(data: Split, limit: int) -> dict[str, Any]:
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


def _signature(metrics: Mapping[str, Any]) -> str:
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


def _storable(value: Any) -> Any:
    """Keep what JSON can hold. A function or a DataFrame becomes null."""
    if isinstance(value, Mapping):
        return {key: _storable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_storable(item) for item in value]
    if isinstance(value, Path):
        return str(value)
    return value if isinstance(value, str | int | float) else None
