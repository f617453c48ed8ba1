"""The parameter `columns`: what the user has said about the columns of their sheets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

from paws_utils._core.checks import Flag, Names, typed
from paws_utils._core.errors import InputError, unknown
from paws_utils._tables import read_words, word_key
from paws_utils.ratings._ratings import ITEM_FACTS
from paws_utils.ratings._rubric import Rubric

# The headers that prove each role. Those before a ">" win over those after it.
RATING_ROLES = {
    "item": "item > item_id > item_no > response_id > pair_id > answer_id > hit_id > id > index",
    "rater": "rater > rater_id > rater_name > annotator > annotator_id > judge > coder > grader"
    " > worker > worker_id",
    "dimension": "dimension > criterion > aspect > variable",
    "value": "value > rating > score > grade",
    "group": "group > group_id > target_id > question_id",
    "target": "target > clean_target_sentence > target_sentence > sentence1 > reference_answer"
    " > original > text.question1",
    "response": "response > clean_utterance > utterance > sentence2 > student_answer > answer"
    " > paraphrase > text.question2",
    "provenance": "provenance",
    "status": "assignment_status",
}
# Among people's ratings, a column called model would more likely say who wrote the response.
_MACHINE_ROLES = RATING_ROLES | {
    "rater": f"machine > {RATING_ROLES['rater']} > model",
    "value": f"{RATING_ROLES['value']} > predicted > prediction",
}
_ROLES = (*RATING_ROLES, "ignore", "join")
_SETTINGS = ("words", "encoding", "counts", "constant")


class NamedRatings(NamedTuple):
    """A column of ratings that the user named, with its dimension and rater if they gave them."""

    header: str
    dimension: str
    rater: str


@dataclass(frozen=True)
class Choices:
    """The entries of `columns`.

    A role with no headers was set to None, and gets no column. `keep` maps a role of its own to
    each further column that is carried into the items. `rating_words` are the user's `words` and
    the rubric's categories, which mark a cell as a rating. `constant` lists raters who really gave
    one rating throughout. With `one_value_a_row`, as for machines and gold, a row has one value for
    each dimension, so that meaning_low beside meaning is no second rater.
    """

    roles: dict[str, list[str]] = field(default_factory=dict)
    ratings: list[NamedRatings] = field(default_factory=list)
    keep: dict[str, str] = field(default_factory=dict)
    words: dict[str, str] = field(default_factory=dict)
    rating_words: dict[str, str] = field(default_factory=dict)
    encoding: str = ""
    counts: bool | None = None
    constant: Sequence[str] = ()
    for_machines: bool = False
    one_value_a_row: bool = False

    @property
    def headers(self) -> list[str]:
        """Every header that the user named."""
        ratings = [named.header for named in self.ratings]
        return [*chain(*self.roles.values()), *ratings, *self.keep.values()]

    @property
    def usual_headers(self) -> dict[str, str]:
        """The headers that prove each role."""
        return _MACHINE_ROLES if self.for_machines else RATING_ROLES


def parse_choices(columns: Mapping[str, Any], rubric: Rubric, keep: Sequence[str] = ()) -> Choices:
    """Check the parameters `columns` and `keep`. A dimension's name wins over a setting's."""
    if reserved := [name for name in keep if name == "item" or rubric.find(name)]:
        raise InputError(
            f"keep names {reserved[0]!r}, which is the item or a dimension and is read in any "
            "case. Remove it from keep."
        )
    roles, settings = {}, {}
    ratings: list[NamedRatings] = []
    for key, value in columns.items():
        if dimension := rubric.find(key):
            ratings += _named_ratings(value, dimension.name, key)
        elif key == "raters":
            ratings += _named_ratings(value, "", key)
        elif key in _ROLES:
            roles[key] = typed(value, Names, key)
        elif key in _SETTINGS:
            settings[key] = value
        elif rubric.dimensions:  # a reader of texts alone has no rubric to check against
            dimensions = [dimension.name for dimension in rubric.dimensions]
            raise unknown("entry in columns", key, [*_ROLES, "raters", *_SETTINGS, *dimensions])
    words = read_words(settings.get("words"))
    categories = [
        word_key(name) for dimension in rubric.dimensions for name in dimension.categories
    ]
    return Choices(
        roles,
        ratings if rubric.dimensions else [],
        keep={f"kept {name}": name for name in keep if name not in ITEM_FACTS},
        words=words,
        rating_words=dict.fromkeys(categories, "0") | words,
        encoding=settings.get("encoding", ""),
        counts=typed(settings.get("counts"), Flag | None, "counts"),
        constant=typed(settings.get("constant"), Names, "constant"),
    )


def _named_ratings(value: object, dimension: str, key: str) -> list[NamedRatings]:
    """Read one header, a list of them, or a mapping from raters to headers."""
    if isinstance(value, Mapping):
        return [NamedRatings(str(header), dimension, str(rater)) for rater, header in value.items()]
    headers = typed(value, Names, key)
    if not dimension:
        return [NamedRatings(header, "", header) for header in headers]
    if len(headers) == 1:
        return [NamedRatings(headers[0], dimension, "")]
    return [NamedRatings(header, dimension, f"rater {n}") for n, header in enumerate(headers, 1)]
