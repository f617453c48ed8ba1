"""Accuracy within kinds of pair, and how far the scores follow word overlap and order."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import betaincinv
from sklearn.metrics import roc_auc_score

from paws_utils._core.checks import Count, Whole, checked
from paws_utils._core.errors import InputError, list_some
from paws_utils._core.notes import note, remarks
from paws_utils._stats.bootstrap import RESAMPLES, resampling_units
from paws_utils._stats.correlation import pearson
from paws_utils._stats.measures import THRESHOLD, predictions
from paws_utils._tables import parse_numbers
from paws_utils.metrics import CLASSES, OWN, Design, Parts, Run, Scored, estimate, to_arrays
from paws_utils.pairs import Split, load_training, shares_sentence

FEWEST_UNITS = 10
_MOST_VALUES = 12
_CORE_COLUMNS = ["id", "sentence1", "sentence2", "label", "group"]


def _quartiles(values: pd.Series) -> pd.Series:
    """Cut at the quartiles, and name each part by the values that it holds."""
    cuts = values.quantile([0.25, 0.5, 0.75]).unique()
    parts = pd.cut(values, [-np.inf, *cuts, np.inf], labels=False)
    spans = values.groupby(parts).agg(["min", "max"])
    names = {
        part: f"{low:.10g}" if low == high else f"{low:.10g} to {high:.10g}"
        for part, low, high in spans.itertuples()
    }
    return parts.map(names).astype(pd.CategoricalDtype(list(names.values())))


def _own_column(cells: pd.Series, most: int) -> pd.Series | None:
    """Slice numbers by quartile and text by its commonest values; None for ids and free text."""
    text = cells.astype(str).str.strip().fillna("")
    numbers = parse_numbers(text)
    if text.nunique() > most and (numbers.notna() | (text == "")).all():
        return _quartiles(numbers).cat.add_categories("(blank)").fillna("(blank)")
    if text.nunique() > max(most, len(text) / 2):
        return None
    text = text.replace("", "(blank)")
    common = text.value_counts().index[:most]
    return text.where(text.isin(common), "(other)").astype("category")


def slice_columns(
    run: Run, data: Split, measures: pd.DataFrame, data_dir: str | Path = ""
) -> tuple[pd.DataFrame, list[str]]:
    """Return one column for each way to slice the pairs, and notes on those that cannot be had.

    `measures` comes from `word_measures`. The pairs' own columns are sliced by quartile, or by
    their 12 commonest values.
    """
    pairs = data.pairs
    overlap_names = ["under 0.8", "0.8 to 0.9", "0.9 to 0.95", "0.95 to 1", "1"]
    order_names = ["0", "up to 0.05", "0.05 to 0.15", "over 0.15"]
    order = np.where(measures["inversion"] > 0, "same words reordered", "same words, same order")
    columns = {
        "label": pd.Categorical.from_codes(pairs["label"], pd.Index(CLASSES)),
        "word overlap": pd.cut(
            measures["overlap"], [0, 0.8, 0.9, 0.95, 1, 2], right=False, labels=overlap_names
        ),
        "inversion rate": pd.cut(measures["inversion"], [-1, 0, 0.05, 0.15, 1], labels=order_names),
        "length in words": _quartiles(measures["length"]),
        "kind of edit": np.where(measures["same_words"], order, "words changed"),
    }
    table = pd.DataFrame(columns, index=pairs.index)
    given = run.metrics["parameters"]
    folder = data_dir or given.get("data_dir", "")
    with remarks() as said:
        try:
            train = load_training(given.get("train", ""), data, folder, drop_overlap=False)
            table["sentence in train"] = np.where(shares_sentence(data, train, folder), "yes", "no")
            note(f"The train split here is {train.name}, before any overlap is dropped.")
        except InputError:
            note("No train split is available, so there is no slice by shared sentences.")
        unsliced = []
        for name in pairs.columns.difference(_CORE_COLUMNS, sort=False):
            # Every rule of a challenge set gets its slice, however many there are.
            most = len(pairs) if name == "rule" else _MOST_VALUES
            if (values := _own_column(pairs[name], most)) is None:
                unsliced.append(name)
            else:
                table[f"{name} (own column)" if name in table else name] = values
        if unsliced:
            note(f"Not sliced, as most values occur once: {list_some(unsliced)}.")
    return table, said.notes


@checked
def slice_table(
    scores: pd.DataFrame,
    slices: pd.DataFrame,
    *,
    threshold: float = THRESHOLD,
    seed: Whole = 0,
    resamples: Count = RESAMPLES,
) -> pd.DataFrame:
    """Return counts, accuracy and its 95% interval for each value of each column of `slices`.

    A slice with fewer than ten groups gets no interval.
    """
    names, members = [("all", "all pairs")], [np.ones(len(scores), dtype=bool)]
    for name, column in slices.items():
        for value in column.astype("category").cat.remove_unused_categories().cat.categories:
            names.append((str(name), str(value)))
            members.append((column == value).to_numpy())
    inside = np.array(members).T
    labels, values = to_arrays(scores["label"], scores["score"])
    units = resampling_units(len(scores), scores.get("group"))
    parts = Parts(pd.DataFrame(names), inside.T, np.eye(len(names)))
    design = Design(labels, units, parts, seed, resamples)
    table = estimate(design, {"": [Scored(values, threshold)]}, ["accuracy" + OWN]).table
    accuracy, low, high = table[["value", "low", "high"]].to_numpy().T
    n, groups = inside.sum(axis=0), np.count_nonzero(units.sums(inside), axis=0)
    return pd.DataFrame(names, columns=["slice", "value"]).assign(
        n=n,
        paraphrases=scores["label"].to_numpy() @ inside / n,
        answered_yes=(predictions(scores["score"], threshold) == 1).astype(int) @ inside / n,
        accuracy=accuracy,
        low=np.where(groups < FEWEST_UNITS, np.nan, low),
        high=np.where(groups < FEWEST_UNITS, np.nan, high),
    )


def ranking_table(pairs: pd.DataFrame) -> pd.DataFrame:
    """Return the ROC area of the paraphrases against each kind of other pair, with its interval.

    `pairs` has label, score, group, the columns of `word_measures`, and perhaps `rule`. The kinds
    are all other pairs, word swaps, and those of each rule. An interval needs ten groups a side.
    """
    kinds = {
        "all other pairs": pairs["label"] == 0,
        "word swaps": pairs["same_words"] & (pairs["inversion"] > 0),
    }
    for rule in sorted(set(pairs.get("rule", ()))):
        kinds[f"pairs from {rule or '(blank)'}"] = pairs["rule"] == rule
    rows = []
    for kind, is_of_kind in kinds.items():
        part = pairs[pairs["score"].notna() & ((pairs["label"] == 1) | is_of_kind)]
        if part["label"].nunique() == 2:
            rows.append([kind, (part["label"] == 0).sum(), *_roc_area(part)])
    return pd.DataFrame(rows, columns=["against", "n", "roc_area", "low", "high"])


def _roc_area(pairs: pd.DataFrame) -> list[float]:
    """Return the area and a binomial interval with DeLong's variance, summed by group."""
    label, score = pairs["label"], pairs["score"]
    size = label.map(label.value_counts())
    share_below = (score.rank() - score.groupby(label).rank()) / (len(pairs) - size)
    wins = share_below.where(label == 1, 1 - share_below)
    area = wins[label == 1].mean()
    variance = (((wins - area) / size).groupby(pairs["group"]).sum() ** 2).sum()
    if (groups := pairs.groupby("label")["group"].nunique().min()) < FEWEST_UNITS:
        return [area, np.nan, np.nan]
    # Near 0 and 1 a sample hardly varies, and the groups at hand are all that it is worth.
    trials = (area * (1 - area) + 1 / groups) / (variance + 1 / groups**2)
    half = np.array([0.25, 0.75])
    low, high = betaincinv(trials * area + half, trials * (1 - area) + 1 - half, [0.025, 0.975])
    return [area, min(low, area), max(high, area)]


def overlap_reliance(scores: pd.DataFrame, measures: pd.DataFrame) -> pd.DataFrame:
    """Say how far the scores, and for reference the labels, follow overlap and word order.

    A measure is NaN where either side is constant. Unanswered pairs are left out.
    """
    pairs, same = answered_and_reordered(scores, measures)
    sides = ["score", "label"]
    overlap = pearson(pairs["overlap"].to_numpy(float), pairs[sides].to_numpy(float)) ** 2
    order = pearson(same["inversion"].to_numpy(float), same[sides].to_numpy(float))
    area = roc_auc_score(same["label"], same["score"]) if same["label"].nunique() == 2 else np.nan
    rows = [
        ("Share of variance that word overlap explains", *overlap, len(pairs)),
        ("Correlation with the inversion rate, on reordered pairs", *order, len(same)),
        ("ROC area on reordered pairs (0.5 is chance)", area, np.nan, len(same)),
    ]
    names = pd.Index(["overlap_r2", "inversion_r", "reordered_roc_auc"], name="measure")
    return pd.DataFrame(rows, names, ["meaning", "scores", "labels", "n"])


def answered_and_reordered(
    scores: pd.DataFrame, measures: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the answered pairs with their measures, and those that differ in word order alone."""
    pairs = pd.concat([scores[["label", "score"]], measures.set_axis(scores.index)], axis=1)
    pairs = pairs.dropna()
    return pairs, pairs[pairs["same_words"] & (pairs["inversion"] > 0)]
