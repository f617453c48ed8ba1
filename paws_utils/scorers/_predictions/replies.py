"""A column of a model's replies, as numbers."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from paws_utils import _tables as tables
from paws_utils._core.notes import note
from paws_utils._stats import Floats
from paws_utils._tables import Table
from paws_utils.scorers._answers import CUT_OFF, AnswerOptions, answer_table

NUMBER_LIST = r"\[[^\[\]]*\d[^\[\]]*\]"
_SENTENCE = "\0"


def read_answers(cells: "pd.Series[str]", reading: AnswerOptions) -> "pd.Series[float]":
    """Read numbers as they are, and labels and free text as 1 and 0. What is unclear is NaN."""
    words, parser = tables.read_words(reading.words), reading.parser()
    meant = tables.translate(cells, words) if words else cells
    numbers = tables.parse_numbers(meant)
    texts = cells[numbers.isna() & (meant == cells)]
    said = texts.map({x: parser.read(x) for x in texts.unique()}).astype(float)
    if said.count() > numbers.count():  # Among replies in words, a stray number is no score.
        numbers = numbers.where(numbers.isin([0, 1]) | (meant != cells))
    if not (reading.pattern and said.count()):
        said = said.fillna(tables.parse_labels(texts).mask(texts.str.contains("?", regex=False)))
    return numbers.fillna(said)


def with_raw_answers(
    values: Floats, table: Table, written: Table, key: str, reading: AnswerOptions
) -> tuple[Floats, pd.DataFrame]:
    """Add the answers as they were written. One that was cut off before its verdict is NaN."""
    texts, parser = table.cells(key), reading.parser()
    if tables.fits(texts, tables.parse_numbers) or texts.str.fullmatch(NUMBER_LIST).all():
        return values, pd.DataFrame()
    is_cut = (
        (written.frame.filter(regex="finish_reason$") == "length").any(axis=1).to_numpy(copy=True)
    )
    is_cut[is_cut] = [not parser.find(text, cut_off=True) for text in texts[is_cut]]
    values = np.where(is_cut, np.nan, values)
    answers = answer_table(written.cells(key).tolist(), values)
    answers.loc[is_cut, "problem"] = CUT_OFF
    return values, answers


def without_prompt(table: Table, columns: list[str], pairs: pd.DataFrame) -> Table:
    """Cut off a prompt that the replies repeat: one text, around each pair's own sentences."""
    keys = dict.fromkeys(x if x in table.columns else table.column(x) for x in columns)
    return replace(
        table, frame=table.frame.assign(**{k: _cut(table.frame[k], pairs) for k in keys})
    )


def _cut(replies: "pd.Series[str]", pairs: pd.DataFrame) -> "pd.Series[str]":
    def blanked(text: str, *sentences: str) -> str:
        # Decoding may close up the spaces that PAWS has before punctuation.
        text, *own = (re.sub(r" (?=[^\w\s])", "", x) for x in (text, *sentences))
        for sentence in sorted(filter(None, own), key=len, reverse=True):
            text = text.replace(sentence, _SENTENCE)
        return text

    if (replies.str.len().to_numpy() < pairs["sentence1"].str.len().to_numpy()).mean() > 0.5:
        return replies
    texts = list(map(blanked, replies, pairs["sentence1"], pairs["sentence2"]))
    openings = [_SENTENCE.join(text.split(_SENTENCE)[:2]) + _SENTENCE for text in texts]
    ((opening, _),) = Counter(openings).most_common(1)
    alike = [text for text in texts if text.startswith(opening)]
    if opening.count(_SENTENCE) < 2 or 2 * len(alike) <= len(texts):
        return replies
    # What all replies share ends with the prompt, but for any first word that they have in common.
    prompt = re.sub(r"[^\0\n?:\]>]*\Z", "", tables.shared_start(alike))
    ending = prompt.rpartition(_SENTENCE)[2] or _SENTENCE
    note(f"The replies repeat the prompt, which was set aside up to {ending[-40:]!r}.")
    cut = [text.split(ending, prompt.count(ending))[-1].replace(_SENTENCE, "…") for text in texts]
    return pd.Series(cut, replies.index, "str")
