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
    spellings = [{key: name_key(name) for key, name in names.items()}]
    if nested:
        spellings.append({key: name_key(name.rpartition(".")[2]) for key, name in names.items()})
    found = (
        [key for alias in map(name_key, rank.split()) for key in keys if keys[key] == alias]
        for keys in spellings
        for rank in role.split(">")
    )
    return next(filter(None, found), [])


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
    allowed = [k for k in (table.columns if among is None else among) if not _OF_A_MODEL.search(k)]
    for role in (role for role in roles if role not in given):
        free = [key for key in allowed if key not in chosen.values()]
        found = candidates(table, roles[role], free, nested=role not in _NEVER_NESTED)
        if len(found) > 1:
            found = [key for key in found if fits(table.cells(key), meaning)] or found
            values = pd.DataFrame({key: meaning(table.cells(key)) for key in found})
            if (values.ne(values.bfill(axis=1).iloc[:, 0], axis=0) & values.notna()).any(axis=None):
                names = table.names(found)
                doubt = f"{list_some(names)} could each be the {role}, and they differ. Keep one."
                raise question(table, doubt, *(paste(f"For {n}", {role: n}) for n in names))
        if found:
            chosen[role] = found[0]
    return chosen
