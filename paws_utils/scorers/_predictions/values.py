"""From the cells of a predictions file to one score for each pair."""

import numpy as np
import pandas as pd
from scipy.special import expit

from paws_utils._core.errors import InputError, count
from paws_utils._stats import Floats
from paws_utils._tables import Table, parse_labels, parse_numbers
from paws_utils.scorers._prompt import parse_answer
from paws_utils.scorers._scorer import ScoreKind

KINDS = ("probability", "logit", "similarity", "label")
# Two probabilities that were rounded to two decimals add up to 1 within this.
_ROUNDING = 0.011


def read_scores(
    table: Table, columns: tuple[str, ...], kind: str, predicted: str | None, notes: list[str]
) -> tuple[Floats, ScoreKind]:
    """Read one model's columns. An empty `kind` goes by the column's name and content."""
    name, cells = columns[-1], [table.frame[column] for column in columns]
    origin = f"the column{'s' * (len(columns) - 1)} {' and '.join(map(repr, columns))}"
    place = f"{table.source}, {origin}"
    if len(cells) == 1 and cells[0].str.fullmatch(r"\[[^\[\]]*\d[^\[\]]*\]").all():
        items = cells[0].str.replace(r"""[\[\]"']""", "", regex=True).str.replace(",", " ")
        cells = [item.fillna("") for _, item in items.str.split(expand=True).items()]
        if len(cells) > 2:
            raise InputError(f"{place}: lists of {len(cells)} numbers. Give one number or two.")
    numeric = 2 * parse_numbers(cells[0]).notna().sum() > (cells[0] != "").sum()
    if len(cells) == 1 and (kind == "label" or not (kind or numeric)):
        notes.append(f"The answers come from {origin}.")
        return _answers(table, cells[0], place, notes), "label"
    kind = kind or _kind_by_name(name)
    *negative, values = (_numbers(table, column, place) for column in cells)
    if kind == "logit":
        how = "softmax" if negative else "sigmoid"
        notes.append(f"The scores are the {how} of the logits in {origin}.")
        return expit(values - negative[0] if negative else values), "probability"
    notes.append(f"The scores come from {origin}.")
    if kind == "similarity":
        return values, "similarity"
    if len(outside := cells[-1][(values < 0) | (values > 1)]):
        raise InputError(
            f"{place}: {count(len(outside), 'score')} outside 0..1: {table.examples(outside)}. Say "
            'what they are with options "{kind: logit}" or "{kind: similarity}". Divide '
            "percentages by 100, and write hard labels as 0 and 1."
        )
    if negative and len(rows := table.frame.index[abs(negative[0] + values - 1) > _ROUNDING]):
        raise InputError(
            f"{place}: the two numbers do not add up to 1 in {count(len(rows), 'row')} "
            f'({table.rows(rows)}). For logits set options to "{{kind: logit}}"; for two models, '
            'choose one with "{column: NAME}".'
        )
    if predicted and len(columns) == 1 and _is_confidence(values, table.frame[predicted]):
        notes.append(
            f"They are the confidence in the answer in {predicted!r}, so they were subtracted "
            "from 1 where it is no."
        )
        values = np.where(parse_labels(table.frame[predicted]) == 1, values, 1 - values)
    return values, "label" if not kind and np.isin(values, (0, 1)).all() else "probability"


def _kind_by_name(name: str) -> str:
    words = {"logit": "logit", "similarity": "similarity", "cosine": "similarity"}
    return next((kind for word, kind in words.items() if word in name.lower()), "")


def _numbers(table: Table, cells: "pd.Series[str]", place: str) -> Floats:
    numbers = parse_numbers(cells)
    if len(wrong := cells[numbers.isna()]):
        raise InputError(
            f"{place}: {count(len(wrong), 'score is', 'scores are')} blank, NaN or not a number: "
            f"{table.examples(wrong)}. Score those pairs again. If the column holds 0 and 1 and "
            'these pairs went unanswered, set options to "{kind: label}".'
        )
    return np.asarray(numbers, dtype=np.float64)


def _answers(table: Table, cells: "pd.Series[str]", place: str, notes: list[str]) -> Floats:
    labels = parse_labels(cells)
    values = labels.where(labels.isin([0, 1])).fillna(cells.map(parse_answer).astype(float))
    unanswered = cells[values.isna()]
    if len(unanswered) == len(cells) or 2 * (labels.notna() & values.isna()).sum() > len(cells):
        raise InputError(
            f"{place}: these are not yes or no, true or false, or usable numbers: "
            f'{table.examples(unanswered)}. Choose another column with options "{{column: NAME}}", '
            "or convert the answers."
        )
    if len(unanswered):
        found = count(len(unanswered), "answer is", "answers are")
        notes.append(f"{found} neither yes nor no: {table.examples(unanswered)}.")
    return np.asarray(values, dtype=np.float64)


def _is_confidence(values: Floats, predicted: "pd.Series[str]") -> bool:
    """Spot scores that belong to the predicted class, as a transformers pipeline gives them."""
    answers = parse_labels(predicted).to_numpy()
    if values.min() < 0.5 or not np.isin(answers, (0, 1)).all() or answers.all():
        return False
    # A high threshold on a true score also answers no above 0.5, but never above a yes.
    is_pipeline = predicted.str.startswith("LABEL_").all()
    return bool(is_pipeline or values[answers == 0].max() > values[answers == 1].min(initial=1))
