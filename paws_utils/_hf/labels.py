"""Which of a classifier's outputs means what, going by their names."""

import re
from collections.abc import Sequence

from paws_utils._core.errors import InputError, list_some, unknown

_SAME = r"(paraphrased?s?|duplicated?s?|equivalent|same|similar|match)"
_YES = re.compile(rf"(is)?{_SAME}|yes|true|1")
_NO = re.compile(rf"(is)?(not|non|no|un|in|dis){_SAME}|different|no|false|0")


def label_names(id2label: dict[int, str]) -> list[str]:
    """List the names in the order of the logits."""
    return [str(id2label[position]) for position in sorted(id2label)]


def _matching(pattern: re.Pattern[str], names: Sequence[str]) -> list[int]:
    plain = [re.sub(r"[\W_]", "", name.casefold()) for name in names]
    return [position for position, name in enumerate(plain) if pattern.fullmatch(name)]


def paraphrase_class(names: Sequence[str]) -> int | None:
    """Return the position of the class that stands for a paraphrase, if the names tell."""
    yes, no = _matching(_YES, names), _matching(_NO, names)
    if len(names) == 2 and not yes and len(no) == 1:
        return 1 - no[0]
    numbered = len(names) > 2 and all(name.isdigit() for name in names)
    return yes[0] if len(yes) == 1 and not numbered else None


def entailment_class(names: Sequence[str]) -> int | None:
    """Return the position of the class that stands for entailment, if the names tell."""
    found = _matching(re.compile(r"entail(ment|ed|s)?"), names)
    return found[0] if len(found) == 1 else None


def named_class(label: str, names: Sequence[str]) -> int:
    """Return the position of the class that the option `label` gives by name or by number."""
    folded = [name.casefold() for name in names]
    for choices in (folded, [str(position) for position in range(len(names))]):
        if label.casefold() in choices:
            return choices.index(label.casefold())
    raise unknown("label", label, names)


def unclear(model: str, meaning: str, names: Sequence[str]) -> InputError:
    """Build the error for labels that do not say which of them has a meaning."""
    return InputError(
        f"The labels of {model} ({list_some(names)}) do not say which one means {meaning}. Give its "
        'name or number, as in options "{label: 1}".'
    )
