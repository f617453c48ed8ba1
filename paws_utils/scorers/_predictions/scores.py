"""From the cells of a model's columns to its scores."""

import numpy as np
import pandas as pd

from paws_utils._core.errors import count
from paws_utils._core.notes import note
from paws_utils._stats import Floats
from paws_utils._stats.measures import THRESHOLD
from paws_utils._tables import (
    Table,
    fits,
    parse_numbers,
    paste,
    question,
    read_words,
    runs_backwards,
    translate,
)
from paws_utils.scorers._predictions.layout import Layout, class_of
from paws_utils.scorers._predictions.replies import NUMBER_LIST
from paws_utils.scorers._scale import Scale
from paws_utils.scorers._scorer import ScoreKind

KINDS = ("probability", "logit", "similarity", "label", "confidence")
_KIND_BY_WORD = {"logit": "logit"} | dict.fromkeys(
    ("similarity", "cosine", "distance"), "similarity"
)
# Two probabilities that were rounded to two decimals add up to 1 within this.
_ROUNDING = 0.011
# Scores that run this clearly against the labels of this many pairs prompt a question.
_AGAINST, _FEWEST = -0.3, 10


def read_scores(
    layout: Layout, columns: tuple[str, ...], answer: str, kind: str
) -> tuple[Floats, ScoreKind, Scale]:
    """Read one model's columns. With no `kind`, the header tells it, or they are probabilities."""
    table, words = layout.table, read_words(layout.reading.words)
    kind = kind or next((k for word, k in _KIND_BY_WORD.items() if word in columns[-1].lower()), "")
    origin = " and ".join(map(repr, columns))
    cells = [translate(table.cells(key), words) for key in columns]
    if len(cells) == 1 and cells[0].str.fullmatch(NUMBER_LIST).all():
        items = cells[0].str.replace(r"""[\[\]"',]""", " ", regex=True).str.split(expand=True)
        cells = [item.fillna("") for _, item in items.items()]
        if len(cells) > 2:
            raise question(table, f"{origin} has lists of {len(cells)} numbers. Give one or two.")
    elif len(cells) == 1 and (kind == "label" or not fits(table.cells(columns[0]), parse_numbers)):
        note(f"The answers come from {origin}.")
        values = _answers(layout, columns[0])
        return values, "probability" if (values % 1 > 0).any() else "label", Scale()
    *negative, values = (_numbers(table, column, origin) for column in cells)
    if kind == "logit":
        note(f"The scores come from the logits in {origin}.")
        return Scale(logit=True).to_score(values - sum(negative)), "probability", Scale(logit=True)
    note(f"The scores come from {origin}.")
    if kind == "similarity":
        return values, "similarity", Scale()
    as_logits = paste("If they are logits", {"kind": "logit"})
    if len(outside := cells[-1][(values < 0) | (values > 1)]):
        raise question(
            table,
            f"{count(len(outside), 'score')} outside 0..1 in {origin}: {table.examples(outside)}. "
            "If they are percentages, divide them by 100.",
            paste("If -1 is no paraphrase", {"words": {"-1": 0}}) * (set(values) == {-1, 1}),
            as_logits,
            paste("If they are similarities, cut at 0.5", {"kind": "similarity"}) * (not negative),
        )
    if negative and (abs(negative[0] + values - 1) > _ROUNDING).any():
        doubt = f"{origin} do not add up to 1. If they are two models, name one as the column."
        raise question(table, doubt, as_logits)
    if answer:
        note(f"They are the confidence in {answer!r}, so a no gets 1 less its score.")
        # However unsure of it the model is, its answer stands.
        said, sure = _answers(layout, answer), np.maximum(values, THRESHOLD)
        no = np.minimum(1 - sure, np.nextafter(THRESHOLD, 0))
        return np.select([said == 1, said == 0], [sure, no], np.nan), "probability", Scale()
    return values, "label" if not kind and np.isin(values, (0, 1)).all() else "probability", Scale()


def _numbers(table: Table, cells: "pd.Series[str]", origin: str) -> Floats:
    numbers = parse_numbers(cells)
    if len(wrong := cells[numbers.isna()]):
        are_labels = bool(numbers.dropna().isin([0, 1]).all())
        raise question(
            table,
            f"in {origin}, {count(len(wrong), 'score is', 'scores are')} blank, NaN or not a "
            f"number: {table.examples(wrong)}. Score those pairs again.",
            paste("To count them as unanswered", {"kind": "label"}) * are_labels,
        )
    return np.asarray(numbers, dtype=np.float64)


def _answers(layout: Layout, key: str) -> Floats:
    table, cells, values = layout.table, layout.table.cells(key), layout.values(key)
    is_unclear = ~values.between(0, 1)
    examples = table.examples(cells[is_unclear])
    if is_unclear.all() or 2 * values[is_unclear].count() > len(cells):
        words = sorted(cells.unique()) if cells.nunique() == 2 else []
        meanings = {yes: {word: int(word == yes) for word in words} for yes in words}
        raise question(
            table,
            f"the answers in {key!r} are not yes or no: {examples}. Say what they mean with the "
            "option words, or find them in the text with the option pattern.",
            *(paste(f"If {yes!r} is a paraphrase", {"words": x}) for yes, x in meanings.items()),
        )
    if unclear := is_unclear.sum():
        note(f"{count(unclear, 'answer is', 'answers are')} neither yes nor no: {examples}.")
    return np.array(values.mask(is_unclear), dtype=np.float64)


def check_direction(table: Table, name: str, values: Floats, truth: Floats) -> None:
    """Ask about scores whose header, or whose fall as the labels rise, suggests a distance."""
    r = pd.DataFrame({"values": values, "truth": truth}).corr().to_numpy()[0, 1]
    # A name such as score_0 may well be a seed's.
    is_of_no = not name[-1].isdigit() and class_of(name)[1] == "no"
    if is_of_no or runs_backwards(name):
        doubt = f"the name {name!r} suggests that a high value is no paraphrase."
    elif r < _AGAINST and len(values) >= _FEWEST:
        doubt = f"the scores in {name!r} run against the labels (r = {r:.2f}), like a distance."
    else:
        return
    raise question(
        table,
        doubt,
        paste("If a high value is no paraphrase", {"reverse": True}),
        paste("If the scores are right as they are", {"reverse": False}),
    )
