"""A model's accuracy within slices, which are the pairs that have something in common."""

from pathlib import Path

import numpy as np
import pandas as pd

from paws_utils._core.checks import Count, Whole, checked
from paws_utils._core.errors import InputError, list_some
from paws_utils._stats import Bools, Ints
from paws_utils._stats.bootstrap import RESAMPLES, resampling_units
from paws_utils._stats.measures import THRESHOLD, is_right, one_answer, predictions
from paws_utils._tables import parse_numbers
from paws_utils.diagnosis._errors import accepted_scores
from paws_utils.metrics import (
    CLASSES,
    OWN,
    Design,
    Parts,
    Run,
    Scored,
    estimate,
    figure_text,
    percent,
    short_name,
    to_arrays,
)
from paws_utils.pairs import SENTENCES, Split, load_training, shares_sentence

WEAK, STRONG, TYPICAL, TOO_SMALL = "weak", "strong", "typical", "too small"
ONE_SIDED = "one-sided"
_USUAL_COLUMNS = ["id", *SENTENCES, "label", "group"]
_MOST_VALUES = 12
_FEWEST_GROUPS = 10
_BLANK = "(blank)"


def slice_columns(
    run: Run, data: Split, measures: pd.DataFrame, data_dir: str | Path = ""
) -> tuple[pd.DataFrame, list[str]]:
    """Return a column for each usual way to slice a split's pairs, and notes for the reader.

    The pairs are sliced by label, word overlap, inversion rate, length, kind of edit, and whether
    the training data has one of their sentences. Each extra column of the data set is sliced too:
    numbers by quartile, and text by its 12 commonest values.

    Args:
        run: The run to diagnose, which knows its training data.
        data: The split that it scored.
        measures: The `word_measures` of that split's pairs.
        data_dir: Where the training data is, if not where the run found it.

    >>> from paws_utils import evaluate
    >>> from paws_utils.pairs import word_measures
    >>> run = evaluate("bow", "sample")
    >>> data = run.load_pairs()
    >>> columns, notes = slice_columns(run, data, word_measures(data.pairs))
    >>> list(columns)[:3]
    ['label', 'word overlap', 'inversion rate']
    """
    pairs = data.pairs
    table = _word_slices(measures).set_axis(pairs.index)
    table.insert(0, "label", pairs["label"].map(dict(enumerate(CLASSES))))
    notes = []

    parameters = run.metrics["parameters"]
    folder = data_dir or parameters.get("data_dir", "")
    try:
        train = load_training(parameters.get("train", ""), data, folder, drop_overlap=False)
        table["sentence in train"] = np.where(shares_sentence(data, train, folder), "yes", "no")
        notes.append(
            f"“Sentence in train” says whether a pair shares a sentence with "
            f"{short_name(train.name)}, whether or not the model learnt from that sentence."
        )
    except InputError:
        notes.append("There is no slice of sentences seen in training: no training data was found.")

    unsliced = []
    for name in pairs.columns.difference(_USUAL_COLUMNS, sort=False):
        # Every rule of a challenge set gets its slice, however many there are.
        column = _extra_slices(pairs[name], len(pairs) if name == "rule" else _MOST_VALUES)
        if column is None:
            unsliced.append(name)
        else:
            table[f"{name} (own column)" if name in table else name] = column
    if unsliced:
        notes.append(f"Not sliced, because most values occur once: {list_some(unsliced)}.")
    return table, notes


def _word_slices(measures: pd.DataFrame) -> pd.DataFrame:
    overlaps = ["under 0.8", "0.8 to 0.9", "0.9 to 0.95", "0.95 to 1", "1"]
    inversions = ["0", "up to 0.05", "0.05 to 0.15", "over 0.15"]
    order = np.where(measures["inversion"] > 0, "same words reordered", "same words, same order")
    columns = {
        "word overlap": pd.cut(
            measures["overlap"], [0, 0.8, 0.9, 0.95, 1, 2], right=False, labels=overlaps
        ),
        "inversion rate": pd.cut(measures["inversion"], [-1, 0, 0.05, 0.15, 1], labels=inversions),
        "length in words": _quartiles(measures["length"]),
        "kind of edit": np.where(measures["same_words"], order, "words changed"),
    }
    return pd.DataFrame(columns)


def _quartiles(values: pd.Series) -> pd.Series:
    """Divide numbers at their quartiles, and name each part by the values that it holds."""
    edges = values.quantile([0.25, 0.5, 0.75]).unique()
    parts = pd.cut(values, [-np.inf, *edges, np.inf], labels=False)
    names = {
        part: f"{low:.10g}" if low == high else f"{low:.10g} to {high:.10g}"
        for part, low, high in values.groupby(parts).agg(["min", "max"]).itertuples()
    }
    return parts.map(names).astype(pd.CategoricalDtype(list(names.values())))


def _extra_slices(cells: pd.Series, most_values: int) -> pd.Series | None:
    """Slice numbers by quartile and text by its commonest values. Ids and free text give None."""
    text = cells.astype(str).str.strip().fillna("")
    numbers = parse_numbers(text)
    if text.nunique() > most_values and (numbers.notna() | (text == "")).all():
        return _quartiles(numbers).cat.add_categories(_BLANK).fillna(_BLANK)
    if text.nunique() > max(most_values, len(text) / 2):
        return None
    text = text.replace("", _BLANK)
    commonest = text.value_counts().index[:most_values]
    return text.where(text.isin(commonest), "(other)").astype("category")


def estimate_subsets(
    scores: pd.DataFrame,
    subsets: list[Bools],
    metric: str,
    seed: int,
    resamples: int,
    threshold: float = THRESHOLD,
) -> pd.DataFrame:
    """Return a metric's n, value, low and high in each subset.

    A figure that rests on fewer than ten groups gets no interval. An area needs ten of each class.
    """
    labels, values = to_arrays(scores["label"], scores["score"])
    units = resampling_units(len(scores), scores.get("group"))
    members = np.array(subsets)
    parts = Parts(pd.DataFrame(index=range(len(members))), members, np.eye(len(members)))
    design = Design(labels, units, parts, seed, resamples)
    table = estimate(design, {"": [Scored(values, threshold)]}, [metric]).table

    sides = [members & (labels == 0), members & (labels == 1)] if metric == "roc_auc" else [members]
    groups = np.min([np.count_nonzero(units.sums(side.T), axis=0) for side in sides], axis=0)
    table.loc[groups < _FEWEST_GROUPS, ["low", "high"]] = np.nan
    return table[["n", "value", "low", "high"]].astype({"n": int})


@checked
def slice_table(
    scores: pd.DataFrame,
    slices: pd.DataFrame,
    *,
    threshold: float = THRESHOLD,
    seed: Whole = 0,
    resamples: Count = RESAMPLES,
) -> pd.DataFrame:
    """Return a model's accuracy on all pairs, and then on each slice.

    Args:
        scores: The label and score of each pair, and its group if pairs are not independent.
        slices: A column for each way to slice those pairs. Each value in it makes a slice.
        threshold: On the scale of `scores`. For a run's own, give its `score_threshold`.
        seed, resamples: For the 95% intervals, which need at least ten groups.

    Returns:
        For each `slice` and `value`: its `n` pairs, the shares that are `paraphrases` and that were
        `answered_yes`, and the `accuracy` from `low` to `high`. `expected` is the accuracy that
        the slice's mix of labels would give, at the model's overall accuracy on each label. The
        `verdict` is "weak" if the whole interval lies below that, and "strong" if above. A slice
        that is not weak is "one-sided" if the model mostly fails on one of the labels there.

    >>> scores = pd.DataFrame({"label": [0, 0, 1, 1], "score": [0.1, 0.6, 0.7, 0.9]})
    >>> table = slice_table(scores, pd.DataFrame({"topic": ["art", "law", "art", "law"]}))
    >>> table[["value", "accuracy", "expected"]]
           value  accuracy  expected
    0  all pairs      0.75      0.75
    1        art      1.00      0.75
    2        law      0.50      0.75
    """
    names, subsets = [("all", "all pairs")], [np.ones(len(scores), dtype=bool)]
    for name, column in slices.items():
        for value in column.astype("category").cat.remove_unused_categories().cat.categories:
            names.append((str(name), str(value)))
            subsets.append((column == value).to_numpy(bool, na_value=False))
    accuracy = estimate_subsets(scores, subsets, "accuracy" + OWN, seed, resamples, threshold)

    labels = scores["label"].to_numpy()
    right = pd.Series(is_right(labels, scores["score"], threshold))
    mean_in_slice = np.array(subsets) / accuracy[["n"]].to_numpy()
    table = pd.DataFrame(names, columns=["slice", "value"]).assign(
        n=accuracy["n"],
        paraphrases=mean_in_slice @ labels,
        answered_yes=mean_in_slice @ (predictions(scores["score"], threshold) == 1),
        accuracy=accuracy["value"],
        low=accuracy["low"],
        high=accuracy["high"],
        expected=mean_in_slice @ right.groupby(labels).transform("mean").to_numpy(),
    )
    # A label would always meet its own accuracy, so it is set against that of all pairs.
    table.loc[table["slice"] == "label", "expected"] = right.mean()
    is_one_sided = [_fails_one_label(right, labels, subset) for subset in subsets]
    table["verdict"] = _verdicts(table, is_one_sided)
    table.attrs = {
        "yes_for": accepted_scores(scores, threshold),
        "one_answer": one_answer(labels, scores["score"], threshold),
    }
    return table


def _fails_one_label(right: pd.Series, labels: Ints, subset: Bools) -> bool:
    """Tell whether a model mostly gets a label wrong in a slice, though mostly right overall."""
    in_slice = right[subset].groupby(labels[subset]).agg(["mean", "size"])
    overall = right.groupby(labels).mean()[in_slice.index]
    is_failed = (in_slice["mean"] < 0.5) & (overall > 0.5)
    return bool((is_failed & (in_slice["size"] >= _FEWEST_GROUPS)).any())


def _verdicts(slices: pd.DataFrame, is_one_sided: list[bool]) -> list[str]:
    expected = slices["expected"].round(12)
    cases = [
        slices["low"].isna(),
        slices["high"] < expected,
        pd.Series(is_one_sided),
        slices["low"] > expected,
    ]
    return list(np.select(cases, [TOO_SMALL, WEAK, ONE_SIDED, STRONG], TYPICAL).tolist())


def slice_view(slices: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """Return the result of `slice_table` as text in percent, and a caption that explains it.

    >>> scores = pd.DataFrame({"label": [0, 0, 1, 1], "score": [0.1, 0.6, 0.7, 0.9]})
    >>> view, caption = slice_view(slice_table(scores, scores[[]]))
    >>> view.loc[0, "Accuracy"]
    '75.0'
    """
    names = slices["slice"] + ": " + slices["value"]
    accuracies = slices.assign(value=slices["accuracy"]).to_dict("records")
    view = {
        "Slice": names.mask(slices["slice"] == "all", slices["value"]),
        "Verdict": slices["verdict"].mask(slices["slice"] == "all", ""),
        "Accuracy": list(map(figure_text, accuracies)),
        "Expected": slices["expected"].map(percent),
        "Pairs": slices["n"].map("{:,}".format),
        "Paraphrases": slices["paraphrases"].map(percent),
        "Answered yes": slices["answered_yes"].map(percent),
    }
    caption = (
        "Shares are in percent, and brackets hold 95% confidence intervals. A slice is weak if its "
        "whole interval lies below the expected accuracy, and strong if it lies above. With many "
        "slices, one may be weak or strong by chance."
    )
    if (slices["verdict"] == ONE_SIDED).any():
        caption += (
            " In a one-sided slice, the model gets most pairs of one label wrong, which its "
            "accuracy hides."
        )
    if (slices["verdict"] == TOO_SMALL).any():
        caption += " A slice is too small to judge if it has fewer than ten independent pairs."
    return pd.DataFrame(view), caption
