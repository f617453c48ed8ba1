"""From a model and some pairs to a run: load, score, measure, record."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core.checks import Count, Flag, Number, Options, Share, Whole, checked
from paws_utils._core.errors import InputError
from paws_utils._core.notes import remarks, warn
from paws_utils._stats.bootstrap import RESAMPLES
from paws_utils._tables import Source
from paws_utils.metrics import _record
from paws_utils.metrics._run import Run
from paws_utils.metrics._scoring import Scoring, score_with, without_folders
from paws_utils.metrics._threshold import scale_of, threshold_record
from paws_utils.metrics._trust import remember_model
from paws_utils.pairs import Split, limited, load_pairs, need_labels, refuse_drawn, renamed
from paws_utils.scorers import load_scorer

_UNLABELLED = (
    "The pairs have no labels, so they were scored and not measured. If a column holds labels, "
    'name it, as in columns={"label": NAME}. To measure a model on unlabelled pairs, use the '
    "notebook 12_few_labels."
)


@dataclass(frozen=True)
class _Settings:
    """The parameters that hold for the evaluated split and for the threshold's split alike."""

    data_dir: str | Path
    columns: Mapping[str, Any]
    options: Mapping[str, Any]
    limit: int
    seed: int
    resamples: int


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
    tunes = _is_given(threshold_split)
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
    if earlier := _as_stored_run(model, options):
        model, seed = earlier, seed or earlier.seed
    settings = _Settings(data_dir, columns, options, limit or 0, seed, resamples)

    scoring = _score(model, data, train, settings)
    source = _model_source(model, train, options)
    name = name or _default_name(model, scoring)
    warnings = [*data.warnings, *scoring.warnings]
    if "label" not in scoring.scores:
        warnings = [_UNLABELLED, *warnings, *scoring.scores.attrs["warnings"]]
        about = {"name": name, "data": data.name, "n": len(data.pairs), "warnings": warnings}
        return _run(scoring, about | scoring.record.to_metrics(), data)

    metrics = _record.measured(scoring.scores, data.pairs, seed, resamples)
    if threshold is not None:
        _record.check_threshold(threshold, scale_of(scoring.record.to_metrics()))
        metrics["operating_point"] = _rates(scoring, threshold, settings)
    if tunes:
        tuning_split = _load_threshold_split(threshold_split, dataset, full_split, settings)
        metrics |= _tune(scoring, data, tuning_split, threshold_model, target_precision, settings)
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


def _is_given(parameter: Any) -> bool:
    return not isinstance(parameter, str) or bool(parameter)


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
        dataset, split = dataset.dataset if is_named else "", dataset.split
    source = {"dataset": dataset, "split": split, "data_dir": data_dir, "columns": columns}
    source["drop_placeholders"] = drop_placeholders
    return source | {"dataset_name": name} if name else source


def _model_source(model: Any, train: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the parameters with which a stored run loads its model again."""
    if isinstance(model, Run):
        parameters = model.metrics["parameters"]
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


def _as_stored_run(model: Any, options: Mapping[str, Any]) -> Run | None:
    """Return the run that `model` is, or that it names as "file:FOLDER/scores.csv"."""
    if isinstance(model, Run):
        if options:
            raise InputError("A run's scores are measured as they are. Leave options empty.")
        return model
    if isinstance(model, str) and model.startswith("file:") and not options:
        from paws_utils.metrics._stored import run_at

        return run_at(model.removeprefix("file:").strip())
    return None


def _score(model: Any, data: Split, train: Any, settings: _Settings) -> Scoring:
    if earlier := _as_stored_run(model, settings.options if isinstance(model, str) else {}):
        from paws_utils.metrics._rescoring import stored_scores

        return stored_scores(earlier, data, settings.data_dir)
    # A sample gets the model, or the predictions, that its full split would.
    scorer = load_scorer(
        model,
        data._whole or data,
        train=train,
        options=settings.options,
        data_dir=settings.data_dir,
        seed=settings.seed,
    )
    return score_with(scorer, data)


def _rates(scoring: Scoring, threshold: float | None, settings: _Settings) -> dict[str, Any]:
    scale = scale_of(scoring.record.to_metrics())
    return _record.measured_at(scoring.scores, threshold, scale, settings.seed, settings.resamples)


def _earlier_threshold(earlier: Run, scoring: Scoring, settings: _Settings) -> dict[str, Any]:
    """Measure an earlier run's threshold on other labels, and keep the record of its origin."""
    return {
        key: earlier.metrics[key] | _rates(scoring, earlier.metrics[key]["threshold"], settings)
        for key in ("tuned", "operating_point")
        if key in earlier.metrics
    }


def _load_threshold_split(
    source: Source | Split, dataset: Source | Split, evaluated: Split, settings: _Settings
) -> Split:
    if not isinstance(source, Split):
        split = ""
        # A bare word, such as dev, is another split of the evaluated data set.
        if isinstance(source, str) and source.replace("_", "").isalnum():
            split = source
            source = dataset if isinstance(dataset, pd.DataFrame) else evaluated.dataset
        source = load_pairs(source, split, settings.data_dir, columns=settings.columns)
    return limited(need_labels(refuse_drawn(source)), settings.limit)


def _tune(
    scoring: Scoring,
    evaluated: Split,
    split: Split,
    model: Any,
    target_precision: float | None,
    settings: _Settings,
) -> dict[str, Any]:
    """Choose a threshold on `split`, and measure the evaluated pairs there."""
    from paws_utils.metrics._tuning import TuningPairs, unseen_pairs

    with remarks() as gathered:
        unseen = unseen_pairs(split, evaluated._whole or evaluated, scoring, settings.data_dir)
        scores = _threshold_scores(scoring, split, unseen, model, settings)
    tuning = TuningPairs.from_scores(split.name, scores)
    scale = scale_of(scoring.record.to_metrics())

    def chosen(score: float | None) -> dict[str, Any]:
        if score is not None and scale.logit:
            score = float(np.clip(score, 1e-300, 1 - 1e-15))  # 0 and 1 have no logit.
        threshold = None if score is None else float(scale.from_score(score))
        return {"chosen_on": split.name} | _rates(scoring, threshold, settings)

    metrics = {"tuned": chosen(tuning.most_accurate()) | {"warnings": gathered.warnings}}
    if target_precision:
        point = chosen(tuning.for_precision(target_precision))
        if point["threshold"] is None:
            point |= tuning.shortfall(target_precision)
        metrics["operating_point"] = {"target_precision": target_precision} | point
    return metrics


def _threshold_scores(
    scoring: Scoring, split: Split, unseen: Any, model: Any, settings: _Settings
) -> pd.DataFrame:
    if _is_given(model):
        on_split = _score(model, split, "", settings)
        warn(*(f"On {split.name}: {warning}" for warning in on_split.warnings))
        scores = on_split.scores[unseen]
    elif scoring.scorer and scoring.scorer.scores_new_pairs:
        scores = score_with(scoring.scorer, replace(split, pairs=split.pairs[unseen])).scores
    else:
        raise InputError(
            f"{scoring.record.model} has no scores for {split.name}. Set threshold_model to the "
            "same model's predictions for that split, such as file:PATH."
        )
    warn(*(f"On {split.name}: {warning}" for warning in scores.attrs["warnings"]))
    return scores
