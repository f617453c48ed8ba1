"""From a model and some pairs to a run: scores, metrics, and the record that cites them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils import __version__
from paws_utils._core.checks import (
    Count,
    Flag,
    Number,
    Options,
    Share,
    Whole,
    checked,
)
from paws_utils._core.errors import InputError
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.notes import remarks
from paws_utils._core.paths import shown_path
from paws_utils._stats.bootstrap import RESAMPLES
from paws_utils._stats.measures import THRESHOLD, is_right
from paws_utils._tables import Source
from paws_utils.metrics._measures import calibration, measure
from paws_utils.metrics._run import FORMAT_VERSION, POOLED, Run, remember_model
from paws_utils.metrics._thresholds import (
    for_precision,
    is_word,
    most_accurate,
    rates_at,
    tuning_scores,
)
from paws_utils.pairs import Split, grouped, limited, load_pairs, read_split, refuse_drawn, renamed
from paws_utils.scorers import Scorer, load_scorer, scores_and_answers

_LONGEST_SETTING = 32
_UNLABELLED = (
    "The pairs have no labels, so they were scored and not measured. If a column holds labels, "
    'name it, as in columns={"label": NAME}. Else 12_few_labels measures a model from a few.'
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
    """Score a model on some pairs, and measure it. This saves no result; `Run.save` does.

    `model` is anything that `load_scorer` takes: a name such as "edits" or "classifier:ID", a
    function, scores, or a loaded model. `dataset` is a name, a path, a DataFrame or a Split. The
    keywords are the parameters of 02_score. Pairs with no labels get scores and no metrics.

    >>> def same_length(sentence1, sentence2):
    ...     return len(sentence1) == len(sentence2)
    >>> run = evaluate(same_length, "sample")
    >>> run.metrics["n"], run.metrics["score_kind"]
    (120, 'label')
    """
    drop, limit = drop_placeholders, limit or 0
    tunes = not isinstance(threshold_split, str) or bool(threshold_split)
    if target_precision and threshold is not None:
        raise InputError("A run has one operating point. Give threshold or target_precision.")
    if target_precision and not tunes:
        raise InputError(
            "target_precision chooses its cut on other pairs. Set threshold_split, such as dev."
        )
    if isinstance(dataset, Split):
        if columns or drop or split not in ("", dataset.split):
            raise InputError(
                f"{dataset.name} is loaded already. Give split, columns and drop_placeholders to "
                "load_pairs instead."
            )
        # Only a named split can be loaded again without knowing how it was read.
        whole = dataset
        dataset, split = whole.dataset if whole.split and not whole._whole else "", whole.split
    else:
        whole = grouped(
            read_split(dataset, split, data_dir, columns, labelled=False), data_dir, drop
        )
    whole = renamed(refuse_drawn(whole), dataset_name)
    data = limited(whole, limit)
    if isinstance(model, pd.Series) and isinstance(dataset, pd.DataFrame):
        model = _in_row_order(model, dataset)
    # A sample gets the model, or the predictions, that the full split would.
    scorer = load_scorer(model, whole, train=train, options=options, data_dir=data_dir, seed=seed)
    scores, answers = scores_and_answers(scorer, data.pairs)
    if "label" not in scores:
        warnings = [_UNLABELLED, *data.warnings, *scorer.warnings, *scores.attrs["warnings"]]
        about = {"name": name or scorer.model, "data": data.name, "n": len(scores)}
        about["warnings"] = warnings
        return Run(scores, about, "", answers=answers, _data=data, _scorer=scorer)

    metrics = measure(scores, seed=seed, resamples=resamples) | _suite_error(data, scores)
    if threshold is not None:
        metrics["operating_point"] = rates_at(scores, threshold, seed, resamples)
    if tunes:
        if isinstance(dataset, pd.DataFrame) and is_word(threshold_split):
            threshold_split = load_pairs(dataset, str(threshold_split), columns=columns)
        with remarks() as said:
            source = threshold_split, threshold_model, options, columns, data_dir
            chosen_on, tuning = tuning_scores(whole, scorer, *source, seed, limit)
        tuned = most_accurate(scores, tuning, chosen_on, seed, resamples)
        metrics["tuned"] = tuned | {"warnings": said.warnings}
        if target_precision:
            if chosen_on.partition(" (sample of")[0] in scorer.trained_on.split(" + "):
                raise InputError(
                    f"The model was trained on {chosen_on}, so its precision there promises "
                    "nothing. Set threshold_split to pairs that it has not seen."
                )
            point = for_precision(scores, tuning, chosen_on, target_precision, seed, resamples)
            metrics["operating_point"] = point
    if metrics["score_kind"] == "probability":
        metrics |= calibration(scores)[0]
    reload_with = {
        "dataset": dataset,
        "split": split,
        "data_dir": data_dir,
        "columns": columns,
        "drop_placeholders": drop,
        "model": model if isinstance(model, str) else None,
        "train": train,
        "options": options,
        **({"dataset_name": dataset_name} if dataset_name else {}),
    }
    if data is not whole:
        of = {"of": len(whole.pairs), "seed": 0, "fingerprint": whole.fingerprint}
        metrics["limit"] = {"pairs": len(data.pairs), "asked": limit, **of}
    record = _record(data, scorer, metrics, name, reload_with)
    return Run(scores, record, "", answers=answers, _data=data, _scorer=scorer)


def _suite_error(data: Split, scores: pd.DataFrame) -> dict[str, float]:
    """Return the overall error of a suite: pairs in sets, which are grouped by their objective."""
    if not {"objective", "set"} <= set(data.pairs):
        return {}
    pairs = data.pairs.assign(wrong=~is_right(scores["label"], scores["score"]))
    by_set = pairs.groupby(["objective", "set"])["wrong"].mean()
    return {"suite_error": float(by_set.groupby("objective").mean().mean())}


def _in_row_order(scores: "pd.Series[Any]", pairs: pd.DataFrame) -> "pd.Series[Any]":
    """Line up a Series that has the row labels of the DataFrame of pairs, as pandas would."""
    if scores.index.equals(pairs.index):
        return scores.reset_index(drop=True)
    is_sound = scores.index.is_unique and scores.index.names == pairs.index.names
    if is_sound and len(scores) == len(pairs) and pairs.index.isin(scores.index).all():
        return scores.reindex(pairs.index).reset_index(drop=True)
    return scores


def _record(
    data: Split, scorer: Scorer, metrics: dict[str, Any], name: str, parameters: dict[str, Any]
) -> dict[str, Any]:
    """Join the metrics with their provenance and a one-line signature.

    `parameters` are those with which 03_compare and 04_diagnose load the data and model again.
    """
    stored = _storable(parameters)
    remember_model(stored["model"], stored["options"])
    model = _without_folders(scorer.model)
    # "file:{dataset}.csv" is one model on every dataset, and a table across them needs one name.
    template = stored["model"] or ""
    name = name or (_without_folders(template) if "{" in template else model)
    settings = "".join(f", {key}={_short(value)}" for key, value in sorted(scorer.settings.items()))
    resampling = metrics["resampling"]
    signature = {
        "data": f"{data.name}@{data.fingerprint}",
        **({"limit": "{pairs} of {of}".format(**metrics["limit"])} if "limit" in metrics else {}),
        "model": model + (f"@{scorer.revision[:12]}" if scorer.revision else "") + settings,
        "trained": scorer.trained_on,
        "threshold": f">={THRESHOLD}",
        "area": "trapezoid",
        "bootstrap": f"{resampling['resamples']} by {resampling['unit']}",
        "seed": resampling["seed"],
        "paws-eval": __version__,
    }
    every_warning = [*data.warnings, *scorer.warnings, *metrics["warnings"]]
    every_warning[:0] = [POOLED] * ("suite_error" in metrics)
    return {
        "format_version": FORMAT_VERSION,
        **metrics,
        "warnings": list(dict.fromkeys(every_warning)),
        "signature": " | ".join(f"{key}:{value}" for key, value in signature.items()),
        "name": str(name),
        "model": model,
        "revision": scorer.revision,
        "settings": scorer.settings,
        "trained_on": scorer.trained_on,
        **({"base_model": scorer.base_model} if scorer.base_model else {}),
        "scores_new_pairs": scorer.scores_new_pairs,
        "data": data.name,
        "fingerprint": data.fingerprint,
        "kit_version": __version__,
        "parameters": stored,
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
