"""Which columns of a predictions file hold the model's answer, and what their cells mean."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import expit

from paws_utils._core.errors import InputError, count, some
from paws_utils._core.notes import note, warn
from paws_utils._stats import Floats
from paws_utils._stats.measures import THRESHOLD
from paws_utils._tables import Table, fits, parse_classes, parse_labels, parse_numbers, translate
from paws_utils.scorers._predictions.layout import Layout, read_answers
from paws_utils.scorers._scorer import ScoreKind

KINDS = ("probability", "logit", "similarity", "label", "confidence")
_KIND_BY_WORD = {
    "logit": "logit",
    **dict.fromkeys(("similarity", "cosine", "distance"), "similarity"),
}
# Two probabilities that were rounded to two decimals add up to 1 within this.
_ROUNDING = 0.011


def holds_answers(layout: Layout, table: Table, truth: Floats, kind: str, alone: bool) -> bool:
    """Tell whether a column with a name such as `label` is the model's, or holds the true labels.

    It is `alone` where no other column was named as the model's.
    """
    cells = table.cells(layout.roles["label"])
    if layout.given.get("truth") == "" or (alone and not layout.models):
        return True
    if cells.str.fullmatch(r"LABEL_\d").all():
        return True
    is_true = bool((parse_classes(cells) == truth).all())
    if layout.answers or "truth" in layout.roles or kind == "confidence":
        return not layout.answers and (not is_true or kind == "confidence")
    # As a classifier gives it: the class by name, beside a confidence that is never under a half.
    scores = layout.scores[:1]
    is_sure = any(parse_numbers(table.frame[key]).between(THRESHOLD, 1).all() for key in scores)
    is_named = parse_numbers(cells).isna().all() or any(map(_is_confidence, scores))
    if is_sure and is_named and is_true:
        warn(
            f"{layout.roles['label']!r} is taken for the true labels. If it holds a faultless "
            f"model's answers, and {scores[0]!r} its confidence, set options to "
            '"{kind: confidence}".'
        )
    return is_sure and is_named and not is_true


def choose_columns(
    layout: Layout, table: Table, wanted: list[str], answers: list[str], truth: Floats
) -> tuple[tuple[str, ...], str]:
    """Return the model's one or two columns, and any column of its yes or no beside them."""
    # Beside another, a column of answers that are all right is the answer key.
    answers = [key for key in answers if (read_answers(table.cells(key)) != truth).any()] or answers
    if len(wanted) > 2:
        raise InputError("The option column takes one name, or two: no paraphrase, paraphrase.")
    if wanted:
        columns = tuple(map(table.column, wanted))
        columns = layout.models.get(columns[0], columns) if len(columns) == 1 else columns
        return columns, next((key for key in answers if key not in columns), "")
    models = list(layout.models.values())
    if not models or len(models[0]) == len(models) == 1:
        models = [(key,) for key in layout.scores or answers] or models
    if len(models) == 1:
        return models[0], next((key for key in answers if key not in models[0]), "")
    names = [columns[-1] for columns in models]
    found = f"{len(models)} columns that could hold" if models else "no column that clearly holds"
    raise InputError(
        f"{table.source} has {found} the predictions, among "
        f"{some(map(repr, names or table.frame.columns), 12)}. Choose with options "
        '"{column: NAME}", or "{column: [NO, YES]}" for two columns of one model.'
        + " A study makes a run of each model."
        * (len(layout.models) > 1)
    )


def reconcile(
    table: Table, score: str, answer: str, truth: Floats, *, chosen: bool
) -> tuple[str, str]:
    """Tell from the answers beside it what a score means. Return the column to read, and its kind.

    Where that stays unclear, a score is read as it is only if the user has `chosen` it.
    """
    values, said = parse_numbers(table.frame[score]), read_answers(table.cells(answer))
    known = values.notna() & said.notna()
    yes, no = values[known & (said == 1)], values[known & (said == 0)]
    if not known.any() or kind_by_name(score):
        return score, ""
    is_grade = (values == (said == truth))[known].all() and not (values == said)[known].all()
    if is_grade and not chosen:
        note(f"{score!r} only says whether {answer!r} is right.")
        return answer, "label"
    is_sure = bool(values[known].between(THRESHOLD, 1).all())
    # A high threshold on a true score also answers no above 0.5, but never above a yes.
    is_ordered = not no.max() > yes.min()
    is_classifier = _is_confidence(score) or answer.rpartition(".")[2].lower() == "label"
    is_classifier |= bool(table.cells(answer).str.startswith("LABEL_").all())
    if is_sure and len(no) and (is_classifier or not is_ordered):
        return score, "confidence"
    follows = no.median() < THRESHOLD <= yes.median() and not _is_confidence(score)
    if values[known].isin([0, 1]).all():
        follows = bool((values == said)[known].all())
    if chosen or is_ordered or follows:
        return score, ""
    raise InputError(
        f"{table.source}: the columns {score!r} and {answer!r} could each hold the predictions, "
        f'and they disagree. Set options to "{{column: {answer}}}" for the answers, to "{{kind: '
        f'confidence}}" if {score!r} is the probability that the answer is right, or to '
        f'"{{column: {score}}}" if it is the probability of a paraphrase.'
    )


def _is_confidence(name: str) -> bool:
    return any(word in name.lower() for word in ("conf", "certain"))


def kind_by_name(name: str) -> str:
    """Return the kind of score that a column's name declares, if any."""
    return next((kind for word, kind in _KIND_BY_WORD.items() if word in name.lower()), "")


def read_scores(
    table: Table, columns: tuple[str, ...], kind: str, answer: str, words: Mapping[str, str]
) -> tuple[Floats, ScoreKind]:
    """Read one model's columns. An empty `kind` goes by the column's name and content."""
    cells = [translate(table.frame[key], words) if words else table.frame[key] for key in columns]
    origin = f"the column{'s' * (len(columns) - 1)} {' and '.join(map(repr, columns))}"
    place = f"{table.source}, {origin}"
    if len(cells) == 1 and cells[0].str.fullmatch(r"\[[^\[\]]*\d[^\[\]]*\]").all():
        items = cells[0].str.replace(r"""[\[\]"']""", "", regex=True).str.replace(",", " ")
        cells = [item.fillna("") for _, item in items.str.split(expand=True).items()]
        if len(cells) > 2:
            raise InputError(f"{place}: lists of {len(cells)} numbers. Give one number or two.")
    is_worded = not fits(table.frame[columns[0]] if words else cells[0], parse_numbers)
    if len(cells) == 1 and (kind == "label" or (is_worded and not kind)):
        note(f"The answers come from {origin}.")
        return _answers(table, cells[0], place), "label"
    kind = kind or kind_by_name(columns[-1])
    *negative, values = (_numbers(table, column, place) for column in cells)
    if kind == "logit":
        note(
            f"The scores are the {'softmax' if negative else 'sigmoid'} of the logits in {origin}."
        )
        return expit(values - negative[0] if negative else values), "probability"
    note(f"The scores come from {origin}.")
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
    if kind == "confidence":
        if not answer:
            raise InputError(f"{place}: a confidence needs a column named answer beside it.")
        note(
            f"They are the confidence in {answer!r}, so they are subtracted from 1 where it is no."
        )
        said = _answers(table, table.cells(answer), f"{table.source}, the column {answer!r}")
        # However unsure of it the model is, its answer stands.
        sure = np.maximum(values, THRESHOLD)
        values = np.where(said == 1, sure, np.minimum(1 - sure, np.nextafter(THRESHOLD, 0)))
        values[np.isnan(said)] = np.nan
    return values, "label" if not kind and np.isin(values, (0, 1)).all() else "probability"


def _numbers(table: Table, cells: "pd.Series[str]", place: str) -> Floats:
    numbers = parse_numbers(cells)
    if len(wrong := cells[numbers.isna()]):
        raise InputError(
            f"{place}: {count(len(wrong), 'score is', 'scores are')} blank, NaN or not a number: "
            f"{table.examples(wrong)}. Score those pairs again. If the column holds 0 and 1 and "
            'these pairs went unanswered, set options to "{kind: label}".'
        )
    return np.asarray(numbers, dtype=np.float64)


def _answers(table: Table, cells: "pd.Series[str]", place: str) -> Floats:
    values = read_answers(cells)
    unanswered = cells[values.isna()]
    if len(unanswered) == len(cells) or 2 * parse_labels(unanswered).count() > len(cells):
        raise InputError(
            f"{place}: these are not yes or no, true or false, or usable numbers: "
            f"{table.examples(unanswered)}. Say what they mean with options such as "
            '"{words: {same: 1, different: 0}}", or choose another column with '
            '"{column: NAME}".'
        )
    if len(unanswered):
        found = count(len(unanswered), "answer is", "answers are")
        note(f"{found} neither yes nor no: {table.examples(unanswered)}.")
    return np.asarray(values, dtype=np.float64)
