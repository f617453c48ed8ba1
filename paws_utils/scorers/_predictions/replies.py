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
# Stands for a pair's own sentence in a reply.
_SENTENCE = "\0"


def read_answers(cells: "pd.Series[str]", reading: AnswerOptions) -> "pd.Series[float]":
    """Read numbers as they are, and labels and free text as 1 and 0. What is unclear is NaN."""
    words, parser = tables.read_words(reading.words), reading.parser()
    translated = tables.translate(cells, words) if words else cells
    is_own_word = translated != cells
    numbers = tables.parse_numbers(translated)
    texts = cells[numbers.isna() & ~is_own_word]
    verdicts = tables.once_for_each(texts, lambda replies: replies.map(parser.read).astype(float))
    if verdicts.count() > numbers.count():  # Among replies in words, a stray number is no score.
        numbers = numbers.where(numbers.isin([0, 1]) | is_own_word)
    if not (reading.pattern and verdicts.count()):
        class_names = tables.parse_labels(texts).mask(texts.str.contains("?", regex=False))
        verdicts = verdicts.fillna(class_names)
    return numbers.fillna(verdicts)


def with_raw_answers(
    scores: Floats, table: Table, as_written: Table, key: str, reading: AnswerOptions
) -> pd.DataFrame:
    """Put the replies, as written, beside the scores. One cut off before its verdict has none."""
    texts, parser = table.cells(key), reading.parser()
    if tables.fits(texts, tables.parse_numbers) or texts.str.fullmatch(NUMBER_LIST).all():
        return pd.DataFrame({"score": scores})
    finish_reasons = as_written.frame.filter(regex="finish_reason$")
    is_cut_off = (finish_reasons == "length").any(axis=1).to_numpy(copy=True)
    is_cut_off[is_cut_off] = [not parser.find(text, cut_off=True) for text in texts[is_cut_off]]
    scores = np.where(is_cut_off, np.nan, scores)
    answers = answer_table(as_written.cells(key).tolist(), scores)
    if is_cut_off.any():
        answers.loc[is_cut_off, "problem"] = CUT_OFF
    return answers


def trimmed(table: Table, columns: list[str], pairs: pd.DataFrame, reading: AnswerOptions) -> Table:
    """Cut each reply in these columns down to the part that is the model's answer."""
    keys = sorted({name if name in table.columns else table.column(name) for name in columns})
    if not (pattern := reading.compiled()):
        replies = {key: _without_prompt(table.frame[key], pairs) for key in keys}
    elif not reading.words:
        replies = {key: _captured_scores(table.frame[key], pattern) for key in keys}
    else:
        return table
    return replace(table, frame=table.frame.assign(**replies))


def _captured_scores(replies: "pd.Series[str]", pattern: re.Pattern[str]) -> "pd.Series[str]":
    """Take the pattern's last match in each reply, if these are scores and not verdicts."""
    matches = (pattern.findall(text) or [""] for text in replies.tolist())
    captured = pd.Series([match[-1] for match in matches], replies.index, "str")
    has_fractions = (tables.parse_numbers(captured) % 1 > 0).any()
    return captured if has_fractions and tables.fits(captured, tables.parse_numbers) else replies


def _without_prompt(replies: "pd.Series[str]", pairs: pd.DataFrame) -> "pd.Series[str]":
    """Remove a prompt that the replies repeat: one text, around each pair's own sentences."""
    is_too_short = replies.str.len().to_numpy() < pairs["sentence1"].str.len().to_numpy()
    if is_too_short.mean() > 0.5:
        return replies
    texts = list(map(_mark_sentences, replies, pairs["sentence1"], pairs["sentence2"]))
    openings = [_SENTENCE.join(text.split(_SENTENCE)[:2]) + _SENTENCE for text in texts]
    ((opening, _),) = Counter(openings).most_common(1)
    alike = [text for text in texts if text.startswith(opening)]
    if opening.count(_SENTENCE) < 2 or 2 * len(alike) <= len(texts):
        return replies
    # What all replies share ends with the prompt, but for any first word that they have in common.
    prompt = re.sub(r"[^\0\n?:\]>]*\Z", "", tables.shared_start(alike))
    ending = prompt.rpartition(_SENTENCE)[2] or _SENTENCE
    note(f"The replies repeat the prompt, which was set aside up to {ending[-40:]!r}.")
    rests = [text.split(ending, prompt.count(ending))[-1] for text in texts]
    return pd.Series([rest.replace(_SENTENCE, "…") for rest in rests], replies.index, "str")


def _mark_sentences(reply: str, *sentences: str) -> str:
    # Decoding may close up the spaces that PAWS has before punctuation.
    reply, *closed_up = (re.sub(r" (?=[^\w\s])", "", text) for text in (reply, *sentences))
    for sentence in sorted(filter(None, closed_up), key=len, reverse=True):
        reply = reply.replace(sentence, _SENTENCE)
    return reply
