"""From the cells of a model's columns to its scores."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from paws_utils import _tables as tables
from paws_utils._core.errors import count
from paws_utils._core.notes import note
from paws_utils._stats import Floats
from paws_utils._stats.measures import THRESHOLD
from paws_utils._tables import Table, parse_numbers, paste, question
from paws_utils.scorers._predictions.layout import Choice, Layout, class_of
from paws_utils.scorers._predictions.replies import NUMBER_LIST
from paws_utils.scorers._scale import Scale
from paws_utils.scorers._scorer import ScoreKind

KINDS = ("probability", "logit", "similarity", "label", "confidence")
_KIND_BY_WORD = {
    "logit": "logit",
    "similarity": "similarity",
    "cosine": "similarity",
    "distance": "similarity",
}
# Two probabilities that were rounded to two decimals add up to 1 within this.
_ROUNDING = 0.011
# Scores that run this clearly against the labels of this many pairs prompt a question.
_AGAINST, _FEWEST = -0.3, 10


@dataclass(frozen=True)
class Scores:
    """A score for each pair, what kind they are, and how the file's numbers became them."""

    values: Floats
    kind: ScoreKind
    scale: Scale = field(default_factory=Scale)


def read_scores(layout: Layout, choice: Choice, kind: str) -> Scores:
    """Read one model's columns. With no `kind`, the header tells it, or they are probabilities."""
    table, key = layout.table, choice.columns[-1]
    kind = kind or next((_KIND_BY_WORD[word] for word in _KIND_BY_WORD if word in key.lower()), "")
    origin = " and ".join(map(repr, choice.columns))
    words = tables.read_words(layout.reading.words)
    columns = [tables.translate(table.cells(key), words) for key in choice.columns]
    if len(columns) == 1:
        if columns[0].str.fullmatch(NUMBER_LIST).all():
            columns = _list_entries(table, columns[0], origin)
        elif kind == "label" or not tables.fits(table.cells(key), parse_numbers):
            note(f"The answers come from {origin}.")
            values = _answers(layout, key)
            return Scores(values, "probability" if (values % 1 > 0).any() else "label")
    numbers = [_numbers(table, cells, origin) for cells in columns]
    values = numbers[-1]
    if kind == "logit":
        note(f"The scores come from the logits in {origin}.")
        log_odds, scale = values - numbers[0] if len(numbers) == 2 else values, Scale(logit=True)
        return Scores(scale.to_score(log_odds), "probability", scale)
    note(f"The scores come from {origin}.")
    if kind == "similarity":
        return Scores(values, "similarity")
    _check_probabilities(table, columns[-1], numbers, origin)
    if choice.answer:
        return Scores(_from_confidence(layout, choice.answer, values), "probability")
    are_labels = not kind and np.isin(values, (0, 1)).all()
    return Scores(values, "label" if are_labels else "probability")


def _list_entries(table: Table, cells: "pd.Series[str]", origin: str) -> "list[pd.Series[str]]":
    """Turn a column of lists such as [0.2, 0.8] into a column for each entry."""
    entries = cells.str.replace(r"""[\[\]"',]""", " ", regex=True).str.split(expand=True)
    if entries.shape[1] > 2:
        raise question(table, f"{origin} has lists of {entries.shape[1]} numbers. Give one or two.")
    return [column.fillna("") for _, column in entries.items()]


def _numbers(table: Table, cells: "pd.Series[str]", origin: str) -> Floats:
    numbers = parse_numbers(cells)
    if len(wrong := cells[numbers.isna()]):
        problem = (
            f"in {origin}, {count(len(wrong), 'score is', 'scores are')} blank, NaN or not a "
            f"number: {table.examples(wrong)}. Correct them, or score those pairs again."
        )
        if numbers.dropna().isin([0, 1]).all():
            raise question(table, problem, paste("To count them as unanswered", {"kind": "label"}))
        raise question(table, problem)
    return np.asarray(numbers, dtype=np.float64)


def _check_probabilities(
    table: Table, cells: "pd.Series[str]", numbers: list[Floats], origin: str
) -> None:
    """Check the last column of `numbers`, whose text is `cells`, and that two add up to 1."""
    values = numbers[-1]
    readings = [paste("If they are logits", {"kind": "logit"})]
    if len(outside := cells[(values < 0) | (values > 1)]):
        if set(values) == {-1, 1}:
            readings.insert(0, paste("If -1 is no paraphrase", {"words": {"-1": 0}}))
        if len(numbers) == 1:
            readings.append(paste("If they are similarities", {"kind": "similarity"}))
        problem = (
            f"{count(len(outside), 'score')} outside 0..1 in {origin}: {table.examples(outside)}. "
            "If they are percentages, divide them by 100."
        )
        raise question(table, problem, *readings)
    if len(numbers) == 2 and (abs(numbers[0] + values - 1) > _ROUNDING).any():
        problem = f"{origin} do not add up to 1. If they are two models, name one as the column."
        raise question(table, problem, *readings)


def _from_confidence(layout: Layout, answer_key: str, confidence: Floats) -> Floats:
    note(f"They are the confidence in {answer_key!r}, so a no gets 1 minus its confidence.")
    answers = _answers(layout, answer_key)
    # However unsure of it the model is, its answer stands.
    for_yes = np.maximum(confidence, THRESHOLD)
    for_no = np.minimum(1 - for_yes, np.nextafter(THRESHOLD, 0))
    return np.where(answers == 1, for_yes, np.where(answers == 0, for_no, np.nan))


def _answers(layout: Layout, key: str) -> Floats:
    table, cells, values = layout.table, layout.table.cells(key), layout.values(key)
    is_unclear = ~values.between(0, 1)
    examples = table.examples(cells[is_unclear])
    if is_unclear.all() or 2 * values[is_unclear].count() > len(cells):
        words = sorted(cells.unique()) if cells.nunique() == 2 else []
        readings = (
            paste(f"If {yes!r} is a paraphrase", {"words": {w: int(w == yes) for w in words}})
            for yes in words
        )
        problem = (
            f"the answers in {key!r} are not yes or no: {examples}. Say what they mean with the "
            "option words. Or set the option pattern to a regular expression whose group is the "
            "answer or the score."
        )
        raise question(table, problem, *readings)
    if unclear := is_unclear.sum():
        note(f"{count(unclear, 'answer is', 'answers are')} neither yes nor no: {examples}.")
    return np.array(values.mask(is_unclear), dtype=np.float64)


def correlation(scores: ArrayLike, labels: ArrayLike) -> float:
    """Return Pearson's r over the rows that have both; NaN where either never varies."""
    both = pd.DataFrame({"scores": np.asarray(scores), "labels": np.asarray(labels)})
    return float(both.corr().to_numpy()[0, 1])


def check_direction(table: Table, name: str, scores: Floats, truth: Floats) -> None:
    """Ask about scores whose header, or whose fall as the labels rise, suggests a distance."""
    # A name such as score_0 may well be a seed's.
    is_of_class_no = not name[-1].isdigit() and class_of(name)[1] == "no"
    if is_of_class_no or tables.runs_backwards(name):
        problem = f"the name {name!r} suggests that a high value is no paraphrase."
    elif (r := correlation(scores, truth)) < _AGAINST and len(scores) >= _FEWEST:
        problem = f"the scores in {name!r} run against the labels (r = {r:.2f}), like a distance."
    else:
        return
    raise question(
        table,
        problem,
        paste("If a high value is no paraphrase", {"reverse": True}),
        paste("If the scores are right as they are", {"reverse": False}),
    )
