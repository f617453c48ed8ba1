"""Which of a classifier's classes means what, going by their names."""

import re
from collections.abc import Sequence

from paws_utils._core.errors import InputError, list_some, unknown

_SAME = r"(paraphrased?s?|duplicated?s?|equivalent|same|similar|match)"
_YES = re.compile(rf"(is)?{_SAME}|yes|true|1")
_NO = re.compile(rf"(is)?(not|non|no|un|in|dis){_SAME}|different|no|false|0")
_ENTAILMENT = re.compile(r"entail(ment|ed|s)?")


def paraphrase_class(names: Sequence[str]) -> int | None:
    """Return the position of the class that stands for a paraphrase, if the names tell."""
    yes, no = _matching(_YES, names), _matching(_NO, names)
    if len(names) == 2 and not yes and len(no) == 1:
        return 1 - no[0]
    is_rating = len(names) > 2 and all(name.isdigit() for name in names)
    return yes[0] if len(yes) == 1 and not is_rating else None


def entailment_class(names: Sequence[str]) -> int | None:
    """Return the position of the class that stands for entailment, if the names tell."""
    positions = _matching(_ENTAILMENT, names)
    return positions[0] if len(positions) == 1 else None


def _matching(pattern: re.Pattern[str], names: Sequence[str]) -> list[int]:
    plain_names = [re.sub(r"[\W_]", "", name.casefold()) for name in names]
    return [position for position, name in enumerate(plain_names) if pattern.fullmatch(name)]


def named_class(label: str, names: Sequence[str]) -> int:
    """Return the position of the class that the option `label` gives, by name or by number."""
    for choices in ([name.casefold() for name in names], list(map(str, range(len(names))))):
        if label.casefold() in choices:
            return choices.index(label.casefold())
    raise unknown("label", label, names)


def unclear_labels(model: str, meaning: str, names: Sequence[str]) -> InputError:
    """Build the error for labels that do not say which of them has a meaning."""
    return InputError(
        f"The labels of {model} ({list_some(names)}) do not say which one means {meaning}. Give "
        'its name or number, as in options "{label: 1}".'
    )
