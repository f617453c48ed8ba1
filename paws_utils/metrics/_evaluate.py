"""From a model and some pairs to a run: scores, metrics, and the record that cites them."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils import __version__
from paws_utils._core.errors import InputError, count
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.notes import remarks, warn
from paws_utils._core.parameters import as_flag, as_integer
from paws_utils._core.paths import shown_path
from paws_utils._stats.bootstrap import RESAMPLES, resampling_units
from paws_utils._stats.measures import THRESHOLD, accuracy_with_interval, best_threshold, is_right
from paws_utils._tables import Source
from paws_utils.metrics._run import FORMAT_VERSION, Run
from paws_utils.metrics._summary import answered, calibration, measure
from paws_utils.pairs import Split, grouped, load_pairs, read_split, shares_sentence
from paws_utils.scorers import Scorer, load_scorer, score_pairs

_LONGEST_SETTING = 32
_UNLABELLED = (
    "The pairs have no labels, so they were scored and not measured. If a column holds labels, "
    'name it, as in columns={"label": NAME}.'
)


def evaluate(
    model: Any,
    dataset: Source | Split = "sample",
    *,
    split: str = "",
    data_dir: str | Path = "",
    train: Any = "",
    options: Mapping[str, Any] | str | None = None,
    name: str = "",
    columns: Mapping[str, Any] | str | None = None,
    drop_placeholders: bool | str = False,
    threshold_split: Source | Split = "",
    threshold_model: Any = "",
    seed: int | str = 0,
    resamples: int | str = RESAMPLES,
) -> Run:
    """Score a model on some pairs, and measure it. This writes nothing; `Run.save` does.

    `model` is anything that `load_scorer` takes: a name such as "edits" or "classifier:ID", a
    function, scores, or a loaded model. `dataset` is a name, a path, a DataFrame or a Split. The
    keywords are the parameters of 02_score. Pairs with no labels get scores and no metrics.

    >>> def same_length(sentence1, sentence2):
    ...     return len(sentence1) == len(sentence2)
    >>> run = evaluate(same_length, "sample")
    >>> run.metrics["n"], run.metrics["score_kind"]
    (120, 'label')
    """
    drop = as_flag(drop_placeholders, "drop_placeholders")
    if isinstance(dataset, Split):
        if columns or drop or split not in ("", dataset.split):
            raise InputError(
                f"{dataset.name} is loaded already. Give split, columns and drop_placeholders to "
                "load_pairs instead."
            )
        # Only a named split can be loaded again without knowing how it was read.
        data = dataset
        dataset, split = data.dataset if data.split else "", data.split
    else:
        data = grouped(
            read_split(dataset, split, data_dir, columns, labelled=False), data_dir, drop
        )
    if isinstance(model, pd.Series) and isinstance(dataset, pd.DataFrame):
        model = _in_row_order(model, dataset)
    scorer = load_scorer(model, data, train=train, options=options, data_dir=data_dir, seed=seed)
    scores = score_pairs(scorer, data.pairs)
    if "label" not in scores:
        warnings = [_UNLABELLED, *data.warnings, *scorer.warnings, *scores.attrs["warnings"]]
        about = {"name": name or scorer.model, "data": data.name, "n": len(scores)}
        return Run(scores, about | {"warnings": warnings}, "", _data=data, _scorer=scorer)

    metrics = measure(scores, seed=seed, resamples=resamples)
    if not isinstance(threshold_split, str) or threshold_split:
        if isinstance(dataset, pd.DataFrame) and _is_word(threshold_split):
            threshold_split = load_pairs(dataset, str(threshold_split), columns=columns)
        metrics["tuned"], cautions = tuned_accuracy(
            data,
            scores,
            scorer,
            threshold_split,
            model=threshold_model,
            options=options,
            columns=columns,
            data_dir=data_dir,
            seed=seed,
            resamples=resamples,
        )
        metrics["tuned"]["warnings"] = cautions
    if metrics["score_kind"] == "probability":
        metrics |= calibration(scores)[0]
    reload_with = {
        "dataset": dataset,
        "split": split,
        "data_dir": data_dir,
        "columns": columns or {},
        "drop_placeholders": drop,
        "model": model if isinstance(model, str) else None,
        "train": train,
        "options": options or {},
    }
    record = run_record(data, scorer, metrics, name=name, parameters=reload_with)
    return Run(scores, record, "", _data=data, _scorer=scorer)


def _in_row_order(scores: "pd.Series[Any]", pairs: pd.DataFrame) -> "pd.Series[Any]":
    """Line up a Series that has the row labels of the DataFrame of pairs, as pandas would."""
    if scores.index.equals(pairs.index):
        return scores.reset_index(drop=True)
    is_sound = scores.index.is_unique and scores.index.names == pairs.index.names
    if is_sound and len(scores) == len(pairs) and pairs.index.isin(scores.index).all():
        return scores.reindex(pairs.index).reset_index(drop=True)
    return scores


def _is_word(split: Source | Split) -> bool:
    return isinstance(split, str) and re.fullmatch(r"\w+", split) is not None


def tuned_accuracy(
    data: Split,
    scores: pd.DataFrame,
    scorer: Scorer,
    split: Source | Split,
    *,
    model: Any = "",
    options: Mapping[str, Any] | str | None = None,
    columns: Mapping[str, Any] | str | None = None,
    data_dir: str | Path = "",
    seed: int | str = 0,
    resamples: int | str = RESAMPLES,
) -> tuple[dict[str, Any], list[str]]:
    """Choose the most accurate threshold on `split`, and measure `scores` at it; with warnings.

    `split` is another split of the same dataset, or any pairs. `scorer` scores it, unless it only
    holds predictions: then `model`, such as "file:dev.csv", gives its scores there. Pairs that
    share a sentence with `data` have no say in the threshold.
    """
    seed, resamples = as_integer(seed, "seed"), as_integer(resamples, "resamples", least=1)
    if not isinstance(split, Split):
        source = (data.dataset, str(split)) if _is_word(split) else (split, "")
        split = load_pairs(*source, data_dir, columns=columns)
    with remarks() as said:
        if not isinstance(model, str) or model:
            scorer = load_scorer(model, split, options=options, data_dir=data_dir, seed=seed)
            warn(*(f"On {split.name}: {warning}" for warning in scorer.warnings))
        elif not scorer.scores_new_pairs:
            raise InputError(
                f"{scorer.model} holds scores for {data.name} only. Set threshold_model to the "
                f"same model's predictions for {split.name}, such as file:PATH."
            )
        tuning = _scores_apart(scorer, split, data, data_dir)
    threshold = best_threshold(*answered(tuning["label"], tuning["score"]))
    right = is_right(scores["label"], scores["score"], threshold)
    units = resampling_units(len(scores), scores["group"])
    value, *ends = accuracy_with_interval(right, units, resamples=resamples, seed=seed).tolist()
    result = {"chosen_on": split.name, "threshold": threshold}
    return result | {"accuracy": value, "accuracy_ci": ends}, said.warnings


def _scores_apart(scorer: Scorer, tuning: Split, data: Split, data_dir: str | Path) -> pd.DataFrame:
    """Score the pairs of `tuning` that share no sentence with `data`."""
    apart = ~shares_sentence(tuning, data, data_dir)
    if tuning.fingerprint == data.fingerprint or not apart.any():
        raise InputError(
            f"A threshold for {data.name} must be chosen on other sentences than its own, and "
            f"{tuning.name} has none. Name another split, or leave threshold_split empty."
        )
    if tuning.dataset and tuning.name in scorer.trained_on:
        warn(f"The model was trained on {tuning.name}, so a threshold chosen there is a poor one.")
    scores = score_pairs(scorer, tuning.pairs)[apart]
    warn(*(f"On {tuning.name}: {warning}" for warning in scores.attrs["warnings"]))
    if not apart.all():
        warn(
            f"The threshold ignores {count(int((~apart).sum()), 'pair')} of {tuning.name} with a "
            f"sentence that is also in {data.name}."
        )
    if scores["score"].isna().all():
        raise InputError("No pair was answered, so no threshold can be chosen.")
    return scores


def run_record(
    data: Split,
    scorer: Scorer,
    metrics: Mapping[str, Any],
    *,
    name: str = "",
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
    kind = metrics.get("score_kind", scorer.kind)
    inapplicable = () if kind == "probability" else ("brier", "ece")
    return {
        "format_version": FORMAT_VERSION,
        **{key: value for key, value in metrics.items() if key not in inapplicable},
        "score_kind": kind,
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


def _short(value: Any) -> str:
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
