"""Choose the model's columns, and check the file's true labels against the split's.

The split's true labels may prompt a question here. They never answer one.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from paws_utils import _tables as tables
from paws_utils._core.errors import InputError, count
from paws_utils._stats import Floats
from paws_utils._stats.measures import THRESHOLD
from paws_utils._tables import Blank, fits, parse_labels, parse_numbers, paste
from paws_utils.scorers._predictions.layout import ANSWERS, PREDICTIONS, SCORES, Layout, called

WRONG_SPLIT = "Check dataset and split: ids restart in each split, so another's can look right."
_BLANKS = {
    "column": Blank("the model's scores or answers; for two columns of scores, [NO, YES]"),
    "kind": Blank('optional: "logit", "similarity", or "confidence" for [ANSWER, CONFIDENCE]'),
}
# Copies of a split differ in a few labels, so a column this close to them may be another copy's.
_NEARLY_ALL = 0.98


@dataclass(frozen=True)
class Choice:
    """The model's one or two columns. If they hold its confidence, `answer` has what it said."""

    columns: tuple[str, ...]
    answer: str = ""


def choose(layout: Layout, named: Sequence[str], kind: str, truth: Floats) -> Choice:
    """Take the columns that the user `named`, or else those of the file's only model."""
    chosen = tuple(map(layout.table.column, named))
    if kind == "confidence" and len(chosen) == 2:
        return Choice(chosen[1:], answer=chosen[0])
    columns = chosen or _only_model(layout)
    if len(chosen) == 1:
        columns = layout.models.get(chosen[0], chosen)
    if len(columns) == 2:
        return Choice(columns)
    (score,) = columns
    rivals = _rivals(layout, score)
    if kind == "confidence" or (not kind and _is_confidence(layout, score, rivals, bool(chosen))):
        return Choice(columns, _answer_column(layout, score, rivals, kind, truth))
    if not chosen:
        if differing := [key for key in rivals if not _restates(layout, score, key)]:
            raise _ask(layout, f"{score!r} and {differing[0]!r} disagree.")
        if not _stands_alone(layout, score):
            _refuse_true_labels(layout, score, truth)
    return Choice(columns)


def _only_model(layout: Layout) -> tuple[str, ...]:
    others = [key for key in layout.table.columns if key not in layout.roles.values()]
    if len(others) == 1 and others == layout.labels:
        return tuple(others)  # The model's answers are headed "label".
    if len(layout.models) > 1:
        raise _ask(layout, "There are several that could. A study makes a run of each.")
    if not layout.models:
        raise _ask(layout, "No header names them.")
    return next(iter(layout.models.values()))


def _stands_alone(layout: Layout, key: str) -> bool:
    """Tell whether the file has nothing else that could be the model's output."""
    others = layout.table.columns.keys() - {key, *layout.roles.values(), *layout.labels}
    return not others and key not in layout.labels


def _rivals(layout: Layout, score: str) -> list[str]:
    """List the other columns that could be the model's."""
    rivals = layout.plainly_named
    # Beside what could be a confidence or a grader's mark, answers count under any name.
    may_be_mark = called(SCORES, [score]) and layout.is_yes_or_no(score)
    if may_be_mark or layout.may_be_confidence(score):
        rivals = rivals + list(filter(layout.is_yes_or_no, layout.readable + layout.labels[1:]))
    return [key for key in rivals if key != score]


def _is_confidence(layout: Layout, score: str, rivals: list[str], is_named: bool) -> bool:
    if not layout.may_be_confidence(score):
        return False
    if re.search("(?i)conf|certain", score):
        return True
    # A classifier's pipeline gives the class by name, with its confidence as the score.
    has_class_names = layout.labels and not fits(
        layout.table.cells(layout.labels[0]), parse_numbers
    )
    return bool(has_class_names and not rivals and not is_named)


def _answer_column(layout: Layout, score: str, rivals: list[str], kind: str, truth: Floats) -> str:
    answers = rivals + layout.labels + called(ANSWERS, layout.table.columns)
    if not answers:
        raise _ask(layout, f"{score!r} is a confidence, and no header names the answers.")
    is_from_pipeline = layout.table.cells(answers[0]).str.fullmatch(r"LABEL_\d").all()
    if not (kind or is_from_pipeline):
        _refuse_true_labels(layout, answers[0], truth)
    return answers[0]


def _restates(layout: Layout, score: str, other: str) -> bool:
    """Tell whether another column never falls as a score rises, as its logit or its answer."""
    both = pd.DataFrame({"score": layout.values(score), "other": layout.values(other)}).dropna()
    if layout.is_yes_or_no(score):
        return len(both) > 0 and both["score"].equals((both["other"] >= THRESHOLD).astype(float))
    return both.sort_values(["score", "other"])["other"].is_monotonic_increasing


def _refuse_true_labels(layout: Layout, key: str, truth: Floats) -> None:
    """The true labels are the model only where the user or the header says so."""
    if called(PREDICTIONS, [key]):
        return
    agreement = (layout.values(key) == truth).mean()
    (name,) = layout.table.names([key])
    if agreement == 1:
        raise _ask(layout, f"{name!r} holds the true labels in every row.")
    if agreement >= _NEARLY_ALL and key not in layout.plainly_named + layout.labels:
        raise _ask(layout, f"{name!r} holds the true labels in nearly every row.")


def check_labels(layout: Layout, named: str, choice: Choice, truth: Floats) -> str:
    """Return the file's column of true labels, if it has one. They must be the split's."""
    table = layout.table
    if named == "none":
        return ""
    if named:
        key = table.column(named)
    else:
        unused = (key for key in layout.labels if key not in (*choice.columns, choice.answer))
        key = next((key for key in unused if fits(table.cells(key), parse_labels)), "")
    if not key:
        return ""
    labels = parse_labels(table.cells(key))
    wrong = table.cells(key)[(labels != truth) & pd.notna(truth)]
    if wrong.empty:
        return key
    problem = (
        f"{key!r} disagrees with the true labels in {len(wrong):,} of {count(len(truth), 'row')}: "
        f"{table.examples(wrong)}. {WRONG_SPLIT}"
    )
    score = choice.columns[0]
    if layout.may_be_confidence(score):
        raise _ask(layout, f"{problem} Or it holds the model's answers, beside its confidence.")
    if (labels == (layout.values(score) >= THRESHOLD)).all():
        reading = paste("If it is the model's answer", {"label_column": "none"})
        raise tables.question(table, problem, reading)
    raise tables.question(table, problem)


def _ask(layout: Layout, reason: str) -> InputError:
    problem = f"which column holds the predictions? {reason}"
    return tables.ask_for_columns(layout.table, problem, _BLANKS)
