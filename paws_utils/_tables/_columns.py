"""Which column plays which role, by the names in its header.

Pairs, predictions, ratings and gold each give their roles as data. A role has aliases in ranks, as
in "label gold > noisy_label". The first rank that the table has decides. Within a rank, two columns
that fit the role and disagree are a question.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import pandas as pd

from paws_utils._core.errors import InputError, list_some
from paws_utils._tables._cells import name_key
from paws_utils._tables._questions import paste, question
from paws_utils._tables._table import Table

# What a column's cells mean in a role; NaN where a cell does not fit it.
Meaning = Callable[["pd.Series[str]"], "pd.Series[Any]"]
# An id inside a nested record is more likely that of something else.
_NEVER_NESTED = ("id", "item", "group", "rater")
# A field such as prediction.label is a model's, and no true label.
_OF_A_MODEL = re.compile(r"(?i)(pred|model|suggest|output).*\.")


def aliases(*roles: str) -> list[str]:
    """List the aliases of roles, whatever their rank."""
    return " ".join(roles).replace(">", " ").split()


def fits(cells: "pd.Series[str]", meaning: Meaning) -> bool:
    """Tell whether most of a column's filled cells have a meaning."""
    filled = cells[cells != ""].head(2000)
    return bool(2 * meaning(filled).count() > len(filled))


def candidates(
    table: Table, role: str, among: Iterable[str] | None = None, *, nested: bool = False
) -> list[str]:
    """Return the columns that have an alias of a role, from the first rank that has any.

    With `nested`, a field such as output.label counts if no column has one of the aliases itself.
    """
    names = {key: table.columns[key].name for key in (table.columns if among is None else among)}
    keys = _by_alias(role, names)
    if nested and not keys:
        return _by_alias(role, {key: name.rpartition(".")[2] for key, name in names.items()})
    return keys


def _by_alias(role: str, names: Mapping[str, str]) -> list[str]:
    spellings = {key: name_key(name) for key, name in names.items()}
    for rank in role.split(">"):
        wanted = map(name_key, rank.split())
        if keys := [key for alias in wanted for key in spellings if spellings[key] == alias]:
            return keys
    return []


def assign_roles(
    table: Table,
    roles: Mapping[str, str],
    given: Mapping[str, Any] | None = None,
    *,
    meaning: Meaning = lambda cells: cells.where(cells != ""),
    among: Iterable[str] | None = None,
) -> dict[str, str]:
    """Map roles to columns: first as `given` by the user, then by their aliases.

    A role that is given as empty gets no column. Rivals for a role are compared by their `meaning`.
    """
    given = given or {}
    chosen = {role: table.column(name) for role, name in given.items() if name not in (None, "")}
    if len(set(chosen.values())) < len(chosen):
        raise InputError(f"One column is named for two roles: {dict(given)}. Change one.")
    keys = table.columns if among is None else among
    allowed = [key for key in keys if not _OF_A_MODEL.search(key)]
    for role in (role for role in roles if role not in given):
        free = [key for key in allowed if key not in chosen.values()]
        if rivals := candidates(table, roles[role], free, nested=role not in _NEVER_NESTED):
            chosen[role] = _one_of(rivals, role, table, meaning)
    return chosen


def _one_of(rivals: list[str], role: str, table: Table, meaning: Meaning) -> str:
    """Take the first of the columns that are named for a role, unless they disagree."""
    if len(rivals) == 1:
        return rivals[0]
    rivals = [key for key in rivals if fits(table.cells(key), meaning)] or rivals
    values = pd.DataFrame({key: meaning(table.cells(key)) for key in rivals})
    first_value = values.bfill(axis=1).iloc[:, 0]
    if (values.ne(first_value, axis=0) & values.notna()).any(axis=None):
        names = table.names(rivals)
        problem = f"{list_some(names)} could each be the {role}, and they differ. Choose one."
        raise question(table, problem, *(paste(f"For {name}", {role: name}) for name in names))
    return rivals[0]
