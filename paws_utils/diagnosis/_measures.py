"""Accuracy within kinds of pair, how far the scores follow word overlap and order, and probes.

A probe asks the model again, about pairs whose right answer is known by construction.
"""

import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from paws_utils._core.errors import InputError, some
from paws_utils._core.notes import note, remarks
from paws_utils._core.parameters import as_integer
from paws_utils._core.text import WORD, sentence_key, words
from paws_utils._stats.bootstrap import RESAMPLES, resampling_units
from paws_utils._stats.correlation import pearson
from paws_utils._stats.measures import THRESHOLD, accuracy_with_interval, is_right, predictions
from paws_utils._tables import parse_numbers
from paws_utils.metrics import CLASSES, LARGEST_MEAN_DRIFT, Run, checked
from paws_utils.pairs import Split, load_training, shares_sentence
from paws_utils.scorers import score_pairs

FEWEST_UNITS = 10
_MOST_VALUES = 12
_CORE_COLUMNS = ["id", "sentence1", "sentence2", "label", "group"]
_COLUMNS = ["probe", "expected", "n", "as_expected", "low", "high", "mean_score", "mean_change"]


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


def _own_column(cells: pd.Series) -> pd.Series | None:
    """Slice numbers by quartile and text by its commonest values; None for ids and free text."""
    text = cells.astype(str).str.strip().fillna("")
    numbers = parse_numbers(text)
    if text.nunique() > _MOST_VALUES and (numbers.notna() | (text == "")).all():
        return _quartiles(numbers).cat.add_categories("(blank)").fillna("(blank)")
    if text.nunique() > max(_MOST_VALUES, len(text) / 2):
        return None
    text = text.replace("", "(blank)")
    common = text.value_counts().index[:_MOST_VALUES]
    return text.where(text.isin(common), "(other)").astype("category")


def slice_columns(
    run: Run, data: Split, measures: pd.DataFrame, data_dir: str | Path = ""
) -> tuple[pd.DataFrame, list[str]]:
    """Return one column for each way to slice the pairs, and notes on those that cannot be had.

    `measures` comes from `word_measures`.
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
            if (values := _own_column(pairs[name])) is None:
                unsliced.append(name)
            else:
                table[f"{name} (own column)" if name in table else name] = values
        if unsliced:
            note(f"Not sliced, as most values occur once: {some(unsliced)}.")
    return table, said.notes


def slice_table(
    scores: pd.DataFrame,
    slices: pd.DataFrame,
    *,
    threshold: float = THRESHOLD,
    seed: int | str = 0,
    resamples: int | str = RESAMPLES,
) -> pd.DataFrame:
    """Return counts, accuracy and its 95% interval for each value of each column of `slices`.

    A slice with fewer than ten groups gets no interval.
    """
    seed, resamples = as_integer(seed, "seed"), as_integer(resamples, "resamples", least=1)
    names, members = [("all", "all pairs")], [np.ones(len(scores), dtype=bool)]
    for name, column in slices.items():
        for value in column.astype("category").cat.remove_unused_categories().cat.categories:
            names.append((str(name), str(value)))
            members.append((column == value).to_numpy())
    inside = np.array(members).T
    right = is_right(*checked(scores["label"], scores["score"]), threshold)
    units = resampling_units(len(scores), scores.get("group"))
    accuracy, low, high = accuracy_with_interval(
        right, units, inside, resamples=resamples, seed=seed
    )
    n, groups = inside.sum(axis=0), np.count_nonzero(units.sums(inside), axis=0)
    return pd.DataFrame(names, columns=["slice", "value"]).assign(
        n=n,
        paraphrases=scores["label"].to_numpy() @ inside / n,
        answered_yes=(predictions(scores["score"], threshold) == 1).astype(int) @ inside / n,
        accuracy=accuracy,
        low=np.where(groups < FEWEST_UNITS, np.nan, low),
        high=np.where(groups < FEWEST_UNITS, np.nan, high),
    )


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


def run_probes(
    run: Run,
    data: Split,
    *,
    size: int | str = 500,
    model: str | Callable[..., Any] = "",
    data_dir: str | Path = "",
    seed: int | str = 0,
    resamples: int | str = RESAMPLES,
) -> tuple[pd.DataFrame, list[str]]:
    """Probe the run's model with `size` random pairs. Where it cannot be called, say why.

    The model is loaded as the run recorded it. Give `model` for a function from JupyterLab.
    """
    seed, resamples = as_integer(seed, "seed"), as_integer(resamples, "resamples", least=1)
    size, generator = as_integer(size, "probe_pairs"), np.random.default_rng(seed)
    pairs = data.pairs.reset_index(drop=True).assign(score=run.scores["score"])
    linked = pairs[["sentence1", "sentence2"]].map(sentence_key).ne("").all(axis=1)
    pairs = pairs[linked & pairs["score"].notna()]
    pairs = pairs.sample(min(size, len(pairs)), random_state=generator).reset_index(drop=True)
    stored = pairs.pop("score").to_numpy()
    try:
        if not len(pairs):
            raise InputError("There are no pairs to probe with.")
        if not (model or run.metrics["scores_new_pairs"]):
            raise InputError("Predictions from a file cannot answer new pairs.")
        options: dict[str, Any] | None = None if run.metrics["scores_new_pairs"] else {}
        scorer = run.load_scorer(data_dir, model=model, options=options)
        # Changes count from these scores, so that a little drift does not pass for asymmetry.
        before = score_pairs(scorer, pairs)["score"].to_numpy()
        if np.abs(np.nan_to_num(before - stored)).mean() > LARGEST_MEAN_DRIFT:
            raise InputError("The model no longer gives this run's scores. Run 02_score again.")
    except InputError as error:
        return pd.DataFrame(columns=_COLUMNS), [f"No probes were run. {error}"]

    first, second = pairs["sentence1"], pairs["sentence2"]
    probes: dict[str, tuple[str, Any, pd.Series, pd.Series]] = {
        "exchanged": ("the same answer", predictions(before), second, first),
        "itself": ("yes", 1, first, first),
        "shuffled": ("no", 0, first, first.map(lambda text: shuffle_words(text, generator))),
        "unrelated": ("no", 0, first, _unrelated(pairs, generator)),
    }
    rows = []
    for name, (expected, label, sentence1, sentence2) in probes.items():
        made = pairs.assign(sentence1=sentence1, sentence2=sentence2, label=label)
        made = made[made["sentence2"].notna() & ~np.isnan(before)]
        if len(made):
            scores = score_pairs(scorer, made)["score"].set_axis(made.index)
            right = is_right(made["label"], scores)
            units = resampling_units(len(made), made["group"])
            share = accuracy_with_interval(right, units, resamples=resamples, seed=seed)
            change = (scores - before[made.index]).abs().mean()
            rows.append([name, expected, len(made), *share, scores.mean(), change])
    return pd.DataFrame(rows, columns=_COLUMNS), []


def shuffle_words(text: str, generator: np.random.Generator) -> str | None:
    """Put the words in another order, leaving the punctuation; None where there is no other."""
    text = unicodedata.normalize("NFC", text)
    tokens = WORD.findall(text)
    if len({token.casefold() for token in tokens}) < 2:
        return None
    while True:
        order = iter(generator.permutation(len(tokens)))
        # Spaces keep a Latin word from fusing with its new neighbour in unspaced text.
        parts, shuffled = WORD.split(text), ""
        for gap in parts[:-1]:
            token = tokens[next(order)]
            fuses = not gap and len(WORD.findall(shuffled[-1:] + token)) == 1 and bool(shuffled)
            shuffled += (" " if fuses else gap) + token
        if words(shuffled) != words(text):
            return shuffled + parts[-1]


def _unrelated(pairs: pd.DataFrame, generator: np.random.Generator) -> pd.Series:
    """Draw for each pair a sentence from another group."""
    groups, sentences = pd.factorize(pairs["group"])[0], pairs["sentence2"].to_numpy()
    candidates = (sentences[groups != group] for group in groups)
    return pd.Series([generator.choice(others) if len(others) else None for others in candidates])
