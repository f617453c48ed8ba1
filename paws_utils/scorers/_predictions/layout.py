"""Which columns of a predictions file are the model's, by their headers and their arithmetic.

The split's true labels may prompt a question here. They never answer one.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import pandas as pd

from paws_utils import _tables as tables
from paws_utils._core.errors import InputError, count
from paws_utils._stats import Floats
from paws_utils._stats.measures import THRESHOLD
from paws_utils._tables import Blank, Table, fits, name_key, parse_labels, parse_numbers, paste
from paws_utils.pairs import PAIR_ROLES, SENTENCES
from paws_utils.scorers._answers import AnswerOptions
from paws_utils.scorers._predictions.harness import from_harness_log
from paws_utils.scorers._predictions.replies import NUMBER_LIST, read_answers

_ROLES = {
    "id": "custom_id > id > pair_id > example_id > guid > test_id > uid",
    # These may count rows, as in transformers' GLUE example, or may be ids.
    "counter": "index > idx > doc_id > row",
    "split": "split",
    **{role: PAIR_ROLES[role] for role in SENTENCES},
}
_LABELS = (
    "gold_label gold true_label y_true true truth ground_truth actual target label labels "
    "is_duplicate is_paraphrase paraphrase quality noisy_label"
)
_SCORES = (
    "score scores probability probabilities prob probs proba p y_score y_prob logit logits "
    "similarity cosine confidence conf certainty"
)
_PREDICTIONS = (
    "prediction predictions predict pred preds y_pred predicted predicted_label pred_label "
    "predicted_class"
)
_ANSWERS = f"{_PREDICTIONS} answer response output model_output completion generated_text content"
_NO_MODEL = "group dataset prompt correct is_correct acc seed fold rank"
# A header such as logit_1 or p_not_equivalent: its stem, and an ending for no or for yes.
_OF_A_CLASS = re.compile(
    r"(|p|is|.*\.|.*?(?:logits?|prob(?:s|a|ability)?|scores?|label|class))"
    r"(?:(?P<no>0|no|false|neg(?:ative)?|different|no[tn](?:paraphrase|duplicate|equivalent|same))"
    r"|(?P<yes>1|yes|true|pos(?:itive)?|same|similar|paraphrase|duplicate|equivalent)|(?P<third>2))"
)
# A list of records, or a record with a score in it. Any other reply in JSON is for the parser.
_NESTED = r"(?s)\[+\{|\{.*\d\.\d"
_SAMPLED_ROWS = 1000
WRONG_SPLIT = "Check dataset and split: ids restart in each split, so another's can look right."
_BLANKS = {
    "column": Blank("the model's scores or answers; for two columns of scores, [NO, YES]"),
    "kind": Blank('optional: "logit", "similarity", or "confidence" for [ANSWER, CONFIDENCE]'),
}
# Copies of a split differ in a few labels, so a column this close to them may be another copy's.
_NEARLY_ALL = 0.98


@dataclass
class Layout:
    """A table of predictions, with its columns sorted by what they may be."""

    table: Table
    reading: AnswerOptions
    # The column for each of _ROLES that the file has.
    roles: dict[str, str] = field(default_factory=dict)
    # The columns that are named like true labels.
    labels: list[str] = field(default_factory=list)
    # The columns that hold scores or answers, whatever their names.
    readable: list[str] = field(default_factory=list)
    # The columns with a plain name such as score or prediction, the scores first.
    plainly_named: list[str] = field(default_factory=list)
    # Each model's one column, or its two for no and for yes, by the last of them.
    models: dict[str, tuple[str, ...]] = field(default_factory=dict)
    _values: "dict[str, pd.Series[float]]" = field(default_factory=dict, init=False)

    def values(self, key: str) -> "pd.Series[float]":
        """Read a column as 1 and 0, or as the numbers that it holds."""
        if key not in self._values:
            self._values[key] = read_answers(self.table.cells(key), self.reading)
        return self._values[key]

    def is_readable(self, key: str) -> bool:
        """Tell whether a column holds scores or answers. Counts and ids are other whole numbers."""
        cells = self.table.cells(key).head(_SAMPLED_ROWS)
        values = read_answers(cells, self.reading).dropna()
        is_count = (values % 1 == 0).all() and values.isin([0, 1]).mean() <= 0.9
        is_most = 2 * len(values) > (cells != "").sum() and not (is_count and self.table.has_header)
        return bool(is_most or cells.str.fullmatch(NUMBER_LIST).all())

    def is_yes_or_no(self, key: str) -> bool:
        """Tell whether a column holds only yes and no."""
        return bool(self.values(key).dropna().isin([0, 1]).all())

    def may_be_confidence(self, key: str) -> bool:
        """A model's confidence in its own answer is never under a half."""
        return not self.is_yes_or_no(key) and bool(self.values(key).between(THRESHOLD, 1).all())


def class_of(name: str) -> tuple[str, str]:
    """Read a header such as prob_not_paraphrase as a stem and a class: no, yes, third or none."""
    match = _OF_A_CLASS.fullmatch(re.sub(r"[\s_-]", "", name.lower()))
    return (match[1], str(match.lastgroup)) if match else (name, "")


def _called(names: str, keys: Iterable[str]) -> list[str]:
    """Return the columns, in the order of the names, whose header or path ends in one of them."""
    ends = {key: name_key(key.rpartition(".")[2]) for key in keys}
    return [key for name in map(name_key, names.split()) for key in ends if ends[key] == name]


def read_layout(
    data: tables.Source, named: Sequence[str], reading: AnswerOptions, encoding: str = ""
) -> Layout:
    """Read a predictions file and tell its columns apart. The user has `named` some of them."""
    known = tables.aliases(*_ROLES.values(), _LABELS, _SCORES, _ANSWERS, _NO_MODEL)
    table = from_harness_log(tables.read_table(data, expected=[*known, *named], encoding=encoding))
    top = table.frame.head(20)
    nested = [key for key in table.columns if top[key].str.match(_NESTED).any()]
    layout = Layout(table.opened(f"{key}." for key in nested), reading)
    keys = [key for key in layout.table.columns if key not in nested]
    layout.roles = _find_roles(layout, keys)
    _find_models(layout, [key for key in keys if key not in layout.roles.values()])
    return layout


def _find_roles(layout: Layout, keys: list[str]) -> dict[str, str]:
    table, roles = layout.table, {}
    for role, names in _ROLES.items():
        is_sentence = role in SENTENCES
        matches = tables.candidates(table, names, keys, nested=is_sentence)
        # s1 and s2 are no sentences where they hold the scores of two seeds.
        if matches and not (is_sentence and layout.is_readable(matches[0])):
            roles[role] = matches[0]
    if not table.has_header and len(keys) > 1:
        first = tables.id_keys(table.frame[keys[0]])
        if first.is_unique and first.str.fullmatch(r"\d+|[^\W\d].*\d").all():
            roles["counter"] = keys[0]
    return roles


def _find_models(layout: Layout, keys: list[str]) -> None:
    table = layout.table
    layout.models, of_classes = _columns_for_classes(keys)
    keys = [key for key in keys if key not in of_classes + _called(_NO_MODEL, keys)]
    named_like_labels = _called(_LABELS, keys)
    layout.labels = [key for key in named_like_labels if table.cells(key).nunique() <= 10]
    keys = [key for key in keys if key not in named_like_labels]
    readable = layout.readable = list(filter(layout.is_readable, keys))
    named = _called(f"{_SCORES} {_ANSWERS}", keys)
    usable = [key for key in named if key in readable or fits(table.frame[key], parse_numbers)]
    layout.plainly_named = usable or [key for key in named if "." not in key][:1]
    if layout.plainly_named:
        first = layout.plainly_named[0]
        layout.models = layout.models or {first: (first,)}
    elif table.has_header or len(readable) < 2:
        is_alone = len(keys) == 1 and not layout.models
        layout.models |= {key: (key,) for key in (keys if is_alone else readable)}
    elif len(readable) == 2 and _may_be_two_classes(layout, *readable):
        layout.models = {readable[1]: tuple(readable)}  # no, then yes, as predict_proba gives them


def _columns_for_classes(keys: list[str]) -> tuple[dict[str, tuple[str, ...]], list[str]]:
    """Find the models with a column for no and one for yes, and all such columns of a class."""
    by_class = {class_of(key): key for key in keys}
    models: dict[str, tuple[str, ...]] = {}
    taken = []
    for (stem, side), yes in by_class.items():
        if side == "yes" and (no := by_class.get((stem, "no"))):
            taken += [no, yes]
            # Which of three classes is the paraphrase, only the user knows.
            if third := by_class.get((stem, "third")):
                taken.append(third)
            else:
                models[yes] = (no, yes)
    return models, taken


def _may_be_two_classes(layout: Layout, first: str, second: str) -> bool:
    """Tell two unnamed columns of numbers from a column of labels beside the model's."""
    if not layout.table.frame[first].str.contains(r"\d").all():
        return False
    has_labels = any(set(layout.values(key).dropna()) == {0, 1} for key in (first, second))
    return not has_labels or bool((layout.values(first) + layout.values(second) == 1).all())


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
    may_be_mark = _called(_SCORES, [score]) and layout.is_yes_or_no(score)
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
    answers = rivals + layout.labels + _called(_ANSWERS, layout.table.columns)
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
    if _called(_PREDICTIONS, [key]):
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
