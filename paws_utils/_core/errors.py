"""Errors that a user can fix, and the phrases that their messages share."""

import difflib
import importlib
from collections import Counter
from collections.abc import Iterable
from types import ModuleType


class InputError(ValueError):
    """Something that the user gave cannot be used. The message names the cause and the fix."""

    def _render_traceback_(self) -> list[str]:
        # IPython's hook: in a notebook, the kit's stack frames would only bury the message.
        return [f"{type(self).__name__}: {self}"]


class MissingDataError(InputError):
    """A data file is absent. A study skips an optional run that ends with this error."""


def count(number: int, noun: str, plural: str = "") -> str:
    """Return "1 pair" or "2,000 pairs"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def list_some(values: Iterable[object], limit: int = 5) -> str:
    """List the first few values, and say how many more there are."""
    texts = [str(value) for value in values]
    shown = ", ".join(text if len(text) <= 80 else text[:77] + "..." for text in texts[:limit])
    return shown if len(texts) <= limit else f"{shown} and {len(texts) - limit:,} more"


def unknown(what: str, name: object, choices: Iterable[str]) -> InputError:
    """Build the error for a name that is not among `choices`, with the nearest one."""
    known = list(choices)
    nearest = difflib.get_close_matches(str(name), known, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    offer = f"Choose from: {list_some(known, 40)}." if known else "There are none to choose from."
    return InputError(f"Unknown {what}: {name!r}.{hint} {offer}")


def few_groups(groups: Iterable[object]) -> str:
    """Word the warning for groups that a bootstrap could not use."""
    sizes = Counter(groups)
    return (
        "The intervals may be too narrow. They treat all rows as independent, because the groups "
        f"of related rows are too few or too uneven to resample: {count(len(sizes), 'group')}, of "
        f"which the largest holds {max(sizes.values()) / sizes.total():.0%} of the rows."
    )


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or give the command that installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"This needs the package {error.name}, which is not installed. In the Paws Eval "
            f'checkout, with its environment active, run: pip install -e ".[{extra}]"'
        ) from error
