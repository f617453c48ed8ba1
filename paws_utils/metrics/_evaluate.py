"""From a model and some pairs to a run: load, score, measure, record."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils._core.checks import Count, Flag, Number, Options, Share, Whole, checked
from paws_utils._core.errors import InputError
from paws_utils._stats.bootstrap import RESAMPLES
from paws_utils._tables import Source
from paws_utils.metrics import _record
from paws_utils.metrics._run import Run
from paws_utils.metrics._scoring import (
    Scoring,
    Settings,
    as_stored_run,
    is_given,
    score_split,
    without_folders,
)
from paws_utils.metrics._threshold import threshold_record
from paws_utils.metrics._trust import remember_model
from paws_utils.pairs import Split, limited, load_pairs, refuse_drawn, renamed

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
    full_split = _load(dataset, split, data_dir, columns, drop_placeholders, dataset_name)
    data = limited(full_split, limit or 0)
    if isinstance(model, pd.Series) and isinstance(dataset, pd.DataFrame):
        model = _in_row_order(model, dataset)
    if earlier := as_stored_run(model, options):
        model, seed = earlier, seed or earlier.seed
    settings = Settings(data_dir, columns, options, limit or 0, seed, resamples)

    scoring = score_split(model, data, train, settings)
    source = _model_source(model, train, options)
    name = name or _default_name(model, scoring)
    warnings = [*data.warnings, *scoring.warnings]
    if "label" not in scoring.scores:
        warnings = [_UNLABELLED, *warnings, *scoring.scores.attrs["warnings"]]
        about = {"name": name, "data": data.name, "n": len(data.pairs), "warnings": warnings}
        return _run(scoring, about | scoring.record.to_metrics(), data)

    metrics = _record.measured(scoring.scores, data.pairs, seed, resamples)
    if threshold is not None:
        _record.check_threshold(threshold, scoring.scale)
        metrics["operating_point"] = scoring.rates_at(threshold, settings)
    if tunes:
        from paws_utils.metrics._tuning import load_threshold_split, tune

        tuning_split = load_threshold_split(threshold_split, dataset, full_split, settings)
        metrics |= tune(scoring, data, tuning_split, threshold_model, target_precision, settings)
    if earlier and not threshold_record(metrics):
        metrics |= _earlier_threshold(earlier, scoring, settings)

    record = {
        "format_version": _record.FORMAT_VERSION,
        **metrics,
        "warnings": list(dict.fromkeys([*warnings, *metrics["warnings"]])),
        "name": str(name),
        **scoring.record.to_metrics(),
        **_record.about_data(data, settings.limit),
        "parameters": _record.storable(
            _data_source(dataset, split, data_dir, columns, drop_placeholders, dataset_name)
            | source
        ),
    }
    return _run(scoring, record | {"signature": _record.signature(record)}, data)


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
) -> Split:
    if not isinstance(dataset, Split):
        dataset = load_pairs(
            dataset, split, data_dir, columns=columns, drop_placeholders=drop_placeholders
        )
    elif columns or drop_placeholders or split not in ("", dataset.split):
        raise InputError(
            f"{dataset.name} is loaded already. Give split, columns and drop_placeholders to "
            "load_pairs instead."
        )
    return renamed(refuse_drawn(dataset), name)


def _data_source(
    dataset: Source | Split,
    split: str,
    data_dir: str | Path,
    columns: Mapping[str, Any],
    drop_placeholders: bool,
    name: str,
) -> dict[str, Any]:
    """Return the parameters with which a stored run loads its pairs again."""
    if isinstance(dataset, Split):
        # Only a named split can be loaded again without knowing how it was read.
        is_named = dataset.split and not dataset._whole
        drop_placeholders = bool(dataset.preparation.placeholder_rows)
        split = dataset.split
        dataset = dataset.dataset if is_named else ""
    source: dict[str, Any] = {"dataset": dataset, "split": split, "data_dir": data_dir}
    source["columns"] = columns
    source["drop_placeholders"] = drop_placeholders
    return source | {"dataset_name": name} if name else source


def _model_source(model: Any, train: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the parameters with which a stored run loads its model again."""
    if isinstance(model, Run):
        parameters = model.metrics.get("parameters", {})
        return {name: parameters.get(name) for name in ("model", "train", "options")}
    if not isinstance(model, str):
        return {"model": None, "train": train, "options": options}
    remember_model(model, _record.storable(options))
    return {"model": model, "train": train, "options": options}


def _default_name(model: Any, scoring: Scoring) -> str:
    if isinstance(model, Run):
        return model.name
    # "file:{dataset}.csv" is one model on every data set, and a table across them needs one name.
    if isinstance(model, str) and "{" in model:
        return without_folders(model)
    return scoring.record.model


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
