"""Which columns of a predictions file are the model's, by their headers and their arithmetic.

The split's true labels may prompt a question here. They never answer one.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from paws_utils import _tables as tables
from paws_utils._core.errors import InputError, count
from paws_utils._stats import Floats
from paws_utils._stats.measures import THRESHOLD
from paws_utils._tables import Table, fits, name_key, parse_numbers, paste
from paws_utils.pairs import PAIR_ROLES, SENTENCES
from paws_utils.scorers._answers import AnswerOptions
from paws_utils.scorers._predictions.harness import from_harness_log
from paws_utils.scorers._predictions.replies import NUMBER_LIST, read_answers

WRONG_SPLIT = "Check dataset and split: ids restart in each split, so another's can look right."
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
_OTHERS = "group dataset prompt correct is_correct acc seed fold rank"
# A header such as logit_1 or p_not_equivalent: its stem, and an ending for no or for yes.
_OF_A_CLASS = re.compile(
    r"(|p|is|.*\.|.*?(?:logits?|prob(?:s|a|ability)?|scores?|label|class))"
    r"(?:(?P<no>0|no|false|neg(?:ative)?|different|no[tn](?:paraphrase|duplicate|equivalent|same))"
    r"|(?P<yes>1|yes|true|pos(?:itive)?|same|similar|paraphrase|duplicate|equivalent)|(?P<third>2))"
)


@dataclass
class Layout:
    """A predictions table, and its columns for each of _ROLES.

    `labels` are named like true labels. `readable` could be a model's, and `plain` are named like
    that of the file's only one, scores first. `models` has each model's one or two columns.
    """

    table: Table
    reading: AnswerOptions
    roles: dict[str, str] = field(default_factory=dict)
    labels: list[str] = field(default_factory=list)
    readable: list[str] = field(default_factory=list)
    plain: list[str] = field(default_factory=list)
    models: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def values(self, key: str) -> "pd.Series[float]":
        """Read a column as 1 and 0, or as the numbers that it holds."""
        return read_answers(self.table.cells(key), self.reading)

    def is_readable(self, key: str) -> bool:
        """Tell whether a column holds scores or answers. Counts and ids are other whole numbers."""
        cells = self.table.cells(key).head(1000)
        values = read_answers(cells, self.reading).dropna()
        is_count = (values % 1 == 0).all() and values.isin([0, 1]).mean() <= 0.9
        is_most = 2 * len(values) > (cells != "").sum() and not (is_count and self.table.has_header)
        return bool(is_most or cells.str.fullmatch(NUMBER_LIST).all())

    def is_hard(self, key: str) -> bool:
        """Tell whether a column holds only yes and no."""
        return bool(self.values(key).dropna().isin([0, 1]).all())

    def is_sure(self, key: str) -> bool:
        """Tell whether a column could be a confidence, which is never under a half."""
        return not self.is_hard(key) and bool(self.values(key).between(THRESHOLD, 1).all())


def class_of(name: str) -> tuple[str, str]:
    """Read a header such as prob_not_paraphrase as a stem and a class: no, yes, third or none."""
    found = _OF_A_CLASS.fullmatch(re.sub(r"[\s_-]", "", name.lower()))
    return (found[1], str(found.lastgroup)) if found else (name, "")


def _called(names: str, keys: Sequence[str]) -> list[str]:
    """Return the columns, in the order of the names, whose header or path ends in one of them."""
    ends = {key: name_key(key.rpartition(".")[2]) for key in keys}
    return [key for name in map(name_key, names.split()) for key in keys if ends[key] == name]


def read_layout(
    data: tables.Source, wanted: Sequence[str], reading: AnswerOptions, encoding: str = ""
) -> Layout:
    """Read a predictions file and tell its columns apart. The user has named those `wanted`."""
    known = tables.aliases(*_ROLES.values(), _LABELS, _SCORES, _ANSWERS, _OTHERS)
    table = from_harness_log(tables.read_table(data, expected=[*known, *wanted], encoding=encoding))
    # Records are opened, while a reply in JSON stays whole for the parser unless it has a score.
    top = table.frame.head(20)
    nested = [key for key in table.columns if top[key].str.match(r"(?s)\[+\{|\{.*\d\.\d").any()]
    layout = Layout(table := table.opened(f"{key}." for key in nested), reading)
    free = [key for key in table.columns if key not in nested]
    for role, names in _ROLES.items():
        for key in tables.candidates(table, names, free, nested=role in SENTENCES)[:1]:
            # s1 and s2 are no sentences where they hold the scores of two seeds.
            if role not in SENTENCES or not layout.is_readable(key):
                layout.roles[role] = key
    if not table.has_header and len(free) > 1:
        first = tables.id_keys(table.frame[free[0]])
        if first.is_unique and first.str.fullmatch(r"\d+|[^\W\d].*\d").all():
            layout.roles["counter"] = free[0]
    _find_models(layout, [key for key in free if key not in layout.roles.values()])
    return layout


def _find_models(layout: Layout, free: list[str]) -> None:
    table, classes = layout.table, {class_of(key): key for key in free}
    taken = _called(_OTHERS, free)
    for (stem, side), yes in classes.items():
        if side == "yes" and (no := classes.get((stem, "no"))):
            taken += [no, yes, third := classes.get((stem, "third"), "")]
            layout.models |= {} if third else {yes: (no, yes)}
    labels = [key for key in _called(_LABELS, free) if key not in taken]
    layout.labels = [key for key in labels if table.cells(key).nunique() <= 10]
    free = [key for key in free if key not in taken + labels]
    readable = layout.readable = list(filter(layout.is_readable, free))
    named = _called(f"{_SCORES} {_ANSWERS}", free)
    plain = [key for key in named if key in readable or fits(table.frame[key], parse_numbers)]
    layout.plain = plain or [key for key in named if "." not in key][:1]
    if layout.plain:
        layout.models = layout.models or {layout.plain[0]: (layout.plain[0],)}
    elif table.has_header or len(readable) < 2:
        lone = free if len(free) == 1 and not layout.models else []
        layout.models |= {key: (key,) for key in readable or lone}
    elif len(readable) == 2 and table.frame[readable[0]].str.contains(r"\d").all():
        layout.models = {readable[1]: tuple(readable)}  # no, then yes, as predict_proba gives them


def choose(
    layout: Layout, wanted: list[str], kind: str, truth: Floats
) -> tuple[tuple[str, ...], str]:
    """Return the model's one or two columns, and the answers if it gives its confidence in them."""
    table, models = layout.table, list(layout.models.values())
    chosen = tuple(map(table.column, wanted))
    if kind == "confidence" and len(chosen) == 2:
        return chosen[1:], chosen[0]
    if table.columns.keys() - layout.roles.values() == {*layout.labels[:1]}:
        models = [(key,) for key in layout.labels]  # a file of nothing but labels
    if not chosen and len(models) != 1:
        study = " A study makes a run of each model." * (len(models) > 1)
        raise _which(layout, f"cannot tell which column holds the predictions.{study}", truth)
    columns = layout.models.get(chosen[0], chosen) if len(chosen) == 1 else chosen or models[0]
    if len(columns) == 2:
        return columns, ""
    score, rivals, is_sure = columns[0], layout.plain, layout.is_sure(columns[0])
    # Beside what could be a confidence or a grader's mark, answers count under any name.
    if is_sure or (_called(_SCORES, columns) and layout.is_hard(score)):
        rivals = rivals + list(filter(layout.is_hard, layout.readable + layout.labels[1:]))
    rivals = [key for key in rivals if key != score]
    # A classifier's pipeline gives the class by name, with its confidence as the score.
    is_worded = any(not fits(table.cells(key), parse_numbers) for key in layout.labels[:1])
    is_marked = re.search("(?i)conf|certain", score) or (is_worded and not rivals and not chosen)
    if kind == "confidence" or (is_sure and is_marked and not kind):
        if not (answers := rivals + layout.labels + _called(_ANSWERS, [*table.columns])):
            raise _which(layout, f"{score!r} is a confidence, with no answers beside it.", truth)
        is_class = table.cells(answers[0]).str.fullmatch(r"LABEL_\d").all()
        _check_leak(layout, answers[0], truth, is_named=bool(kind or is_class))
        return columns, answers[0]
    if not chosen and (differing := [key for key in rivals if not _restates(layout, score, key)]):
        raise _which(layout, f"{score!r} and {differing[0]!r} disagree.", truth, differing)
    _check_leak(layout, score, truth, is_named=bool(chosen) or layout.readable == [score])
    return columns, ""


def _restates(layout: Layout, score: str, other: str) -> bool:
    """Tell whether another column never falls as a score rises, as its logit or its answer."""
    both = pd.DataFrame({"score": layout.values(score), "other": layout.values(other)}).dropna()
    if layout.is_hard(score):
        return len(both) > 0 and both["score"].equals((both["other"] >= THRESHOLD) * 1.0)
    return both.sort_values(["score", "other"])["other"].is_monotonic_increasing


def _check_leak(layout: Layout, key: str, truth: Floats, *, is_named: bool) -> None:
    """The true labels are the model only where the user or the header says so."""
    if not (is_named or _called(_PREDICTIONS, [key])) and (layout.values(key) == truth).all():
        raise _which(layout, f"{key!r} holds the true labels in every row.", truth)


def check_labels(layout: Layout, named: str, used: Sequence[str], truth: Floats) -> str:
    """Return the file's column of true labels, if it has one. They must be the split's."""
    table = layout.table
    own = (k for k in layout.labels if k not in used and fits(table.cells(k), tables.parse_labels))
    if named == "none" or not (key := table.column(named) if named else next(own, "")):
        return ""
    labels = tables.parse_labels(table.cells(key))
    if len(wrong := table.cells(key)[(labels != truth) & pd.notna(truth)]):
        doubt = (
            f"{key!r} disagrees with the true labels in {len(wrong):,} of "
            f"{count(len(truth), 'row')}: {table.examples(wrong)}. {WRONG_SPLIT}"
        )
        if layout.is_sure(used[0]):
            raise _which(layout, doubt, truth, [key])
        follows = bool((labels == (layout.values(used[0]) >= THRESHOLD)).all())
        reading = paste("If it is the model's answer", {"label_column": "none"})
        raise tables.question(table, doubt, reading * follows)
    return key


def _which(layout: Layout, doubt: str, truth: Floats, first: Sequence[str] = ()) -> InputError:
    """Ask which column is the model's. One that holds the true labels is not offered."""
    keys = dict.fromkeys([*first, *layout.plain, *layout.models, *layout.readable] or layout.labels)
    offered = [key for key in keys if (layout.values(key) != truth).any()][:5]
    names = dict(zip(offered, layout.table.names(offered), strict=True))
    sure = [names[key] for key in offered if layout.is_sure(key)]
    hard = [names[key] for key in offered if layout.is_hard(key)]
    readings = [
        paste(f"If {b!r} is the confidence in {a!r}", {"column": [a, b], "kind": "confidence"})
        for a, b in zip(hard, sure, strict=False)
    ]
    for name in names.values():
        meaning = "answer" if name in hard else "score for a paraphrase"
        settings = {"column": name} | ({"kind": "probability"} if name in sure else {})
        readings.append(paste(f"If {name!r} is the model's {meaning}", settings))
    advice = "Name the model's column in options, as {column: NAME} or {column: [NO, YES]}."
    return tables.question(layout.table, f"{doubt} {advice}", *readings)
