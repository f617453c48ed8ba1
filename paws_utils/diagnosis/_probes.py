"""Probes: ask the model again, about pairs whose right answer is known by construction."""

import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError
from paws_utils._core.parameters import as_integer
from paws_utils._core.text import WORD, sentence_key, words
from paws_utils._stats.bootstrap import RESAMPLES, resampling_units
from paws_utils._stats.measures import accuracy_with_interval, is_right, predictions
from paws_utils.metrics import LARGEST_MEAN_DRIFT, Run
from paws_utils.pairs import Split
from paws_utils.scorers import load_scorer, score_pairs

_COLUMNS = ["probe", "expected", "n", "as_expected", "low", "high", "mean_score", "mean_change"]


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
        given = run.metrics["parameters"] if run.metrics["scores_new_pairs"] else {}
        if model:
            settings = {key: given[key] for key in ("train", "options", "data_dir") if key in given}
            settings |= {"data_dir": data_dir} if data_dir else {}
            scorer = load_scorer(model, data, **settings, seed=run.metrics["resampling"]["seed"])
        elif run.metrics["scores_new_pairs"]:
            scorer = run.load_scorer(data_dir)
        else:
            raise InputError("Predictions from a file cannot answer new pairs.")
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
            right, units = (
                is_right(made["label"], scores),
                resampling_units(len(made), made["group"]),
            )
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
