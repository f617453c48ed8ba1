"""What each column of a predictions file holds: first by names and looks, then by the evidence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from paws_utils import _tables as tables
from paws_utils._core.errors import InputError, some
from paws_utils._core.notes import note
from paws_utils._stats import Floats
from paws_utils._stats.measures import THRESHOLD
from paws_utils._tables import Table, candidates, fits, parse_classes, parse_labels, parse_numbers
from paws_utils.pairs import PAIR_ROLES, SENTENCES
from paws_utils.scorers._answers import YES_OR_NO, AnswerOptions, Parser
from paws_utils.scorers._predictions.harness import from_harness_log

_ROLES = {
    "id": "id > pair_id > example_id > guid > test_id > uid",
    # These may count rows, as in transformers' GLUE example, or may be ids.
    "counter": "index > idx > doc_id > row",
    "split": "split",
}
# People give these names to the true labels, and models to their answers.
_LABEL = "label is_duplicate labels is_paraphrase paraphrase"
_TRUTH = (
    "quality gold_label gold true_label noisy_label y_true true truth ground_truth actual target"
)
# Names that say what a column holds and not whose it is.
_SCORE = (
    "score scores probability probabilities prob probs proba p y_score y_prob > logit logits"
    " > similarity > cosine > confidence conf certainty"
)
_ANSWER = (
    "prediction predictions pred preds y_pred predicted predicted_label pred_label predicted_class"
    " > answer response output completion"
)
_OTHERS = "group dataset prompt correct is_correct acc seed fold"
_LIKE_AN_ANSWER = re.compile(
    r"(?i)pred|answer|response|output|completion|generat|content|class|label|verdict|decision|choice"
)
_LIKE_A_CONFIDENCE = re.compile(r"(?i)conf|certain")
_CLASS_NAME = re.compile(r"(|column|.*logits?|.*prob\w*|.*label|class)\d")
# Two columns that agree this well say the same, but for rounding or a few unclear answers.
_ALIKE = 0.9


@dataclass(frozen=True)
class Predictions:
    """A predictions table and what its columns' names and contents suggest.

    `roles` are those of _ROLES and the sentences, and "truth" if it is `given` by the user.
    `labels` are named like true labels, and `scores` and `answers` like one model's scores and its
    yes or no. `holding` may be a model's by their looks. `models` has each one's columns.
    """

    table: Table
    written: Table  # before the options words and pattern were applied
    given: dict[str, str]
    roles: dict[str, str]
    labels: list[str]
    scores: list[str]
    answers: list[str]
    holding: list[str]
    models: dict[str, tuple[str, ...]]


def read_answers(cells: "pd.Series[str]") -> "pd.Series[float]":
    """Read labels and free text as 1 and 0. Anything unclear is NaN."""
    labels = parse_classes(cells).mask(cells.str.contains("?", regex=False))
    return labels.fillna(_verdicts(cells[labels.isna()], YES_OR_NO))


def _verdicts(cells: "pd.Series[str]", parser: Parser) -> "pd.Series[float]":
    return cells.map({text: parser.read(text) for text in cells.unique()}).astype(float)


def _in_usual_words(cells: "pd.Series[str]", reading: AnswerOptions) -> "pd.Series[str]":
    """Rewrite the cells that the user's words or pattern read otherwise than the default does."""
    plain = {"1": "yes", "0": "no"}
    words = {word: plain.get(n, n) for word, n in tables.read_words(reading.words).items()}
    meant = tables.translate(cells, words) if words else cells
    said = _verdicts(cells, reading.parser())
    if said.isna().all():
        return meant
    differs = said.fillna(-1) != _verdicts(cells, YES_OR_NO).fillna(-1)
    spelt = said.map({1: "yes", 0: "no"}).fillna(said.astype("str")).fillna("")
    return meant.mask(differs & (meant == cells), spelt).astype("str")


def read_layout(
    data: tables.Source, wanted: Sequence[str], given: dict[str, str], reading: AnswerOptions
) -> Predictions:
    """Read a predictions file and tell its columns apart."""
    known = tables.aliases(*_ROLES.values(), *PAIR_ROLES.values(), _TRUTH, _SCORE, _ANSWER, _OTHERS)
    table = tables.read_table(data, expected=[*known, *wanted, *given.values()])
    table = _with_records_opened(from_harness_log(table), wanted, reading.parser())
    pairs = _class_pairs(table)
    chosen = [key for name in wanted for key in table.find(name)]
    free = [key for key in table.columns if not any(key in pair for pair in pairs.values())]
    roles = tables.assign_roles(table, _ROLES, given, among=_less(free, chosen), parameter="")
    if not (roles.keys() | given.keys()) & {"id", "counter"} and _leads_with_ids(table):
        roles["counter"] = table.frame.columns[0]
    free = _less(free, list(roles.values()))
    labels = [k for k in _less(free, chosen) if _is_called(k, f"{_LABEL} {_TRUTH}")]
    # s1 and s2 are no sentences where they hold the scores of two seeds.
    for role in SENTENCES:
        found = candidates(table, PAIR_ROLES[role], free, nested=True)
        if found and not _holds_scores(table, found[0]):
            roles[role] = found[0]
    free = _less(free, list(roles.values()))
    written = table
    if reading.settings:
        keys = [key for key in free if not fits(table.frame[key], parse_numbers)]
        keys += chosen or candidates(table, _ANSWER, free)
        meant = {key: _in_usual_words(table.frame[key], reading) for key in keys}
        table = replace(table, frame=table.frame.assign(**meant))

    rest = [key for key in _less(free, labels) if not _is_called(key, _OTHERS)]
    holding = [key for key in rest if _holds_scores(table, key)]
    # Fields such as choices.0.index never vary, and are no model's beside one that does.
    holding = [k for k in holding if "." not in k or table.frame[k].nunique() > 1] or holding
    plain = [key for key in rest if key in holding or "." not in key]
    answers = candidates(table, _ANSWER, plain, nested=True)
    scores = candidates(table, _SCORE, plain, nested=True)
    if not scores:  # a prediction may be a probability
        numeric = [key for key in answers if fits(table.frame[key], parse_numbers)]
        scores = [key for key in numeric if not fits(table.frame[key], parse_classes)]
        answers = _less(answers, scores)
    elif answers:  # beside which a confidence of "high" or a grade of "C" is no score
        scores = [key for key in scores if key in holding or fits(table.frame[key], parse_numbers)]
    if named := scores + answers:
        models = pairs or {named[0]: (named[0],)}
    else:
        is_alone = len(rest) == 1 and not (labels or pairs)
        models = pairs | _models_by_content(table, rest if is_alone else holding)
    return Predictions(table, written, given, roles, labels, scores, answers, holding, models)


def _is_called(key: str, names: str) -> bool:
    return tables.name_key(key.rpartition(".")[2]) in map(tables.name_key, names.split())


def _less(keys: list[str], others: list[str]) -> list[str]:
    return [key for key in keys if key not in others]


def _with_records_opened(table: Table, wanted: Sequence[str], parser: Parser) -> Table:
    """Put its fields in the place of each column of records, such as an API's choices.

    A model's replies in JSON stay whole, for the parser, unless each holds a score as well.
    """

    def holds_records(key: str) -> bool:
        cells = table.frame[key].head(20)
        if not cells.str.match(r"\[*\{").any():
            return False
        if key not in wanted and not _is_called(key, _ANSWER):
            return True
        is_record = cells.str.match(r"(?s)\[\{|\{.*\d\.\d").all()
        return bool(is_record or _verdicts(cells, parser).isna().all())

    nested = list(filter(holds_records, table.columns))
    table = table.opened(f"{key}." for key in nested)
    spent = [key for key in nested if any(field.startswith(f"{key}.") for field in table.columns)]
    return replace(table, frame=table.frame.drop(columns=_less(spent, list(wanted))))


def _leads_with_ids(table: Table) -> bool:
    """Take an unnamed first column for ids, unless it holds scores."""
    first = table.frame.columns[0]
    if first != "column 1" or table.frame.shape[1] == 1:
        return False
    cells = tables.id_keys(table.frame[first])
    is_numbering = cells.str.fullmatch(r"\d+").all() and 2 * cells.nunique() > len(cells)
    return bool(is_numbering or not _holds_scores(table, first))


def _holds_scores(table: Table, key: str) -> bool:
    cells = table.frame[key].head(1000)
    cells = cells[cells != ""]
    numbers = parse_labels(cells)
    if numbers.notna().mean() > 0.5:
        # Counts and the ids of questions are whole numbers; scores are 0, 1 or fractions.
        is_count = (numbers.dropna() % 1 == 0).all() and numbers.isin([0, 1]).mean() <= 0.9
        return not (is_count and table.has_header)
    return bool((read_answers(cells).notna() | cells.str.match(r"\[")).mean() > 0.5)


def _models_by_content(table: Table, holding: list[str]) -> dict[str, tuple[str, ...]]:
    """With no plain name such as score, each column that holds scores is a model."""
    if not table.has_header and len(holding) == 2:
        if parse_classes(table.frame[holding[0]]).isna().any():  # or it may be the label
            return {holding[1]: tuple(holding)}
    elif len(holding) > 2 and all(_CLASS_NAME.fullmatch(tables.name_key(k)) for k in holding):
        return {}  # three classes, more likely than three models
    return {key: (key,) for key in holding}


def _class_pairs(table: Table) -> dict[str, tuple[str, ...]]:
    """Find columns such as logit_0 and logit_1, and name each two by the second."""
    classes = {found: key for key in table.columns if (found := tables.class_of(key))}
    keys = set(map(tables.name_key, table.columns))
    return {
        key: (classes[stem, 0], key)
        for (stem, label), key in classes.items()
        if label and (stem, 0) in classes and f"{stem}2" not in keys
    }


def tell_labels_apart(
    layout: Predictions, truth: Floats, kind: str, chosen: bool
) -> tuple[str, Predictions]:
    """Return the column of true labels. One called `label` may instead join the model's answers."""
    table = layout.table
    right = [key for key in layout.labels if (parse_classes(table.cells(key)) == truth).all()]
    either = [key for key in layout.labels if _is_called(key, _LABEL)]

    def is_predicted(key: str) -> bool:
        cells = table.cells(key)
        if cells.str.fullmatch(r"LABEL_\d").all():
            return True
        if key in right or layout.answers or cells.nunique() > 3:
            return False
        # A classifier gives the class by name, beside a confidence that is never under a half.
        is_named = parse_numbers(cells).isna().all()
        sure = [score for score in layout.scores if _is_sure(parse_numbers(table.frame[score]))]
        return bool(right) or any(is_named or _LIKE_A_CONFIDENCE.search(score) for score in sure)

    is_needed = not layout.answers if kind == "confidence" else not (chosen or layout.models)
    if is_needed or "truth" in layout.given:
        answers = _less(either, right) or either[:1]
    else:
        answers = list(filter(is_predicted, either))
    # Sentences, fractions and other nested fields are no labels, whatever they are called.
    checks = [k for k in _less(right + layout.labels, answers) if table.cells(k).nunique() <= 10]
    checks = [key for key in checks if "." not in key or fits(table.cells(key), parse_classes)]
    named = layout.roles.get("truth", "") if "truth" in layout.given else next(iter(checks), "")
    return named, replace(layout, answers=layout.answers or answers)


def _is_sure(values: "pd.Series[float]") -> bool:
    return bool(values.min() >= THRESHOLD and values.max() <= 1)


def choose_columns(layout: Predictions, wanted: list[str], truth: Floats) -> tuple[str, ...]:
    """Return the model's one or two columns."""
    table, models = layout.table, list(layout.models.values())
    if wanted:
        columns = tuple(map(table.column, wanted))
        return layout.models.get(columns[0], columns) if len(columns) == 1 else columns
    if layout.scores and len(models[0]) == 1:
        first, *others = layout.scores
        models = [(first,), *((key,) for key in others if not _restates(table, first, key))]
    elif layout.answers and (not models or models[0][0] in layout.answers):
        # Beside a model's answers, a column that is right throughout is the answer key.
        answers = _erring(table, layout.answers, truth) or [
            key for key in _other_answers(layout, truth) if _LIKE_AN_ANSWER.search(key)
        ]
        models = [(key,) for key in tables.rivals(table, answers or layout.answers, read_answers)]
    if len(models) == 1:
        return models[0]
    names = [columns[-1] for columns in models]
    found = f"{len(models)} columns that could hold" if models else "no column that clearly holds"
    study = " A study makes a run of each model." if len(layout.models) > 1 else ""
    raise InputError(
        f"{table.source} has {found} the predictions, among "
        f"{some(map(repr, names or table.frame.columns), 12)}. Choose with options "
        f'"{{column: NAME}}", or "{{column: [NO, YES]}}" for two columns of one model.{study}'
    )


def _restates(table: Table, first: str, second: str) -> bool:
    """Tell whether one column of scores is the other rescaled, or the confidence in it."""
    one, other = parse_numbers(table.frame[first]), parse_numbers(table.frame[second])
    both = pd.DataFrame({"one": one, "other": other, "sure": (other - THRESHOLD).abs()})
    return bool((both.corr("spearman")["one"].iloc[1:] > _ALIKE).any())


def _erring(table: Table, keys: list[str], truth: Floats) -> list[str]:
    return [key for key in keys if (read_answers(table.cells(key)) != truth).any()]


def _other_answers(layout: Predictions, truth: Floats) -> list[str]:
    """Find columns of yes and no that are named like answers, or well above the majority guess."""
    found, guess = [], max(truth.mean(), 1 - truth.mean()) + 0.1
    for key in _erring(layout.table, _less(layout.holding, layout.scores), truth):
        said = read_answers(layout.table.frame[key])
        is_likely = _LIKE_AN_ANSWER.search(key) or (said == truth).mean() > guess
        if is_likely and said.count() > len(said) / 2 and "correct" not in key.lower():
            found.append(key)
    return sorted(found, key=lambda key: not _LIKE_AN_ANSWER.search(key))


def reconcile(
    layout: Predictions, score: str, truth: Floats, kind: str, chosen: bool
) -> tuple[str, str, str]:
    """Tell from the answers beside it whether a score is a probability, a confidence or a grade.

    Return the column to read, its kind, and the answers that a confidence is in. Where that stays
    unclear, a score is read as it is only if the user has `chosen` it.
    """
    table = layout.table
    values = parse_labels(table.frame[score])
    is_hard, is_confidence = values.isin([0, 1]).all(), _LIKE_A_CONFIDENCE.search(score)
    answers = _erring(table, layout.answers, truth)
    if is_hard or is_confidence or _is_sure(values) or kind == "confidence":
        answers = answers or _other_answers(layout, truth)
    answers = _less(answers or layout.answers, [score])
    if kind == "confidence" or not answers or score in layout.answers or values.isna().all():
        return score, kind, next(iter(answers), "")
    answer, cells = answers[0], table.cells(answers[0])
    said = read_answers(cells)
    if is_hard and not is_confidence:
        repeats = (values == said)[said.notna()].mean()
        said = said.fillna(read_answers(cells.str.extract(r"(?is)\b(yes|no)\b")[0].fillna("")))
        grades = (values == (said == truth))[said.notna()].mean()
        if grades > max((values == said).mean(), _ALIKE) and not chosen:
            note(f"{score!r} only says whether {answer!r} is right.")
            return answer, "label", ""
        is_clear = not repeats < _ALIKE or answer not in layout.answers
    else:
        yes, no = values[said == 1], values[said == 0]
        # A high threshold on a true score also answers no above 0.5, but never above a yes.
        overlap = no.max() > yes.min()
        is_class = _is_called(answer, "label") or cells.str.match("LABEL_").all()
        is_own = is_confidence or is_class or (overlap and _LIKE_AN_ANSWER.search(answer))
        needs_words = said.isna().all() and cells.nunique() == 2
        if _is_sure(values) and (needs_words or (len(no) and is_own)):
            return score, "confidence", answer
        is_clear = not overlap or (no.median() < THRESHOLD <= yes.median() and not is_confidence)
    if is_clear or chosen:
        return score, kind, ""
    raise InputError(
        f"{table.source}: the columns {score!r} and {answer!r} could each hold the predictions, "
        f'and they disagree. Set options to "{{column: {answer}}}" for the answers, to "{{kind: '
        f'confidence}}" if {score!r} is the probability that the answer is right, or to '
        f'"{{column: {score}}}" if it is the probability of a paraphrase.'
    )
