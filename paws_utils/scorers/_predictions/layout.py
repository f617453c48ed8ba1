"""What each column of a predictions file is, by its header and by what kind of values it holds."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import pandas as pd

from paws_utils import _tables as tables
from paws_utils._stats.measures import THRESHOLD
from paws_utils._tables import Table, fits, name_key, parse_numbers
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
SCORES = (
    "score scores probability probabilities prob probs proba p y_score y_prob logit logits "
    "similarity cosine confidence conf certainty"
)
PREDICTIONS = (
    "prediction predictions predict pred preds y_pred predicted predicted_label pred_label "
    "predicted_class"
)
ANSWERS = f"{PREDICTIONS} answer response output model_output completion generated_text content"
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


def called(names: str, keys: Iterable[str]) -> list[str]:
    """Return the columns, in the order of the names, whose header or path ends in one of them."""
    ends = {key: name_key(key.rpartition(".")[2]) for key in keys}
    return [key for name in map(name_key, names.split()) for key in ends if ends[key] == name]


def read_layout(
    data: tables.Source, named: Sequence[str], reading: AnswerOptions, encoding: str = ""
) -> Layout:
    """Read a predictions file and tell its columns apart. The user has `named` some of them."""
    known = tables.aliases(*_ROLES.values(), _LABELS, SCORES, ANSWERS, _NO_MODEL)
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
    keys = [key for key in keys if key not in of_classes + called(_NO_MODEL, keys)]
    named_like_labels = called(_LABELS, keys)
    layout.labels = [key for key in named_like_labels if table.cells(key).nunique() <= 10]
    keys = [key for key in keys if key not in named_like_labels]
    readable = layout.readable = list(filter(layout.is_readable, keys))
    named = called(f"{SCORES} {ANSWERS}", keys)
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
            if third := by_class.get((stem, "third")):
                taken.append(
                    third
                )  # Which of three classes is the paraphrase, only the user knows.
            else:
                models[yes] = (no, yes)
    return models, taken


def _may_be_two_classes(layout: Layout, first: str, second: str) -> bool:
    """Tell two unnamed columns of numbers from a column of labels beside the model's."""
    if not layout.table.frame[first].str.contains(r"\d").all():
        return False
    has_labels = any(set(layout.values(key).dropna()) == {0, 1} for key in (first, second))
    return not has_labels or bool((layout.values(first) + layout.values(second) == 1).all())
