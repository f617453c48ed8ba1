"""Indices from elsewhere: a user's own columns, and the kit's scorers."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils import _tables as tables
from paws_utils._core.checks import Flag, Names, Values, Whole, checked, model_entries, typed
from paws_utils._core.errors import InputError, count, list_some
from paws_utils._core.notes import Remarks, note, remarks, warn
from paws_utils._tables import Column, Source, Table, name_key
from paws_utils._text_indices import DEFINITIONS, Indices
from paws_utils.indices._gold import GoldTable
from paws_utils.ratings import RATING_ROLES, dimension_and_rater, is_rater, unique_items, read_numbers
from paws_utils.scorers import load_scorer, score_pairs

_NO_INDICES = ("group", "split", "fold", "set", "partition", "trntestval")
_FEWEST_FOR_ARITHMETIC, _FEWEST_TO_JUDGE = 8, 30
# Ratings on the gold's own scale that follow it this closely are likely to be part of it.
_LIKE_A_RATER = 0.7
_SCORER_SETTINGS = ("name", "options", "train", "reverse")


@checked
def add_columns(
    indices: Indices, gold: GoldTable, columns: Names = (), *, file: Source = ""
) -> Indices:
    """Add the user's own columns of numbers, from the gold's file or from the table `file`.

    `file` is joined on item. With no `columns`, all its numbers are taken but for those that may
    give the gold away. A blank leaves that item out of the index's figures.
    """
    names, files = list(columns), typed(file, Values, "file")
    if not names and not files:
        return indices
    values: dict[str, pd.Series[float]] = {}
    definitions = {}
    with remarks() as said:
        table, items = _joined(gold, file, names) if files else (gold.other, gold.items.index)
        for key in map(table.column, names) if names else _numeric_columns(table):
            column = read_numbers(table, key, {}).set_axis(items)
            if leak := _gives_gold_away(table.columns[key], column, gold):
                found = f"The column {key} of {table.source} {leak}"
                if not names:
                    warn(f"{found}, so it was not taken. To take it, list it in own_indices.")
                    continue
                warn(f"{found}, so the figures may be too high.")
            # A built-in index keeps its name even where it is absent.
            own = f"own_{key}" if name_key(key) in map(name_key, DEFINITIONS) else key
            _check_name(own, [*indices.values.columns, *values])
            values[own], definitions[own] = column, f"the column {key} of {table.source}"
            _refuse_thousands(table, key)
    if not values:
        reasons = " ".join(said.notes + said.warnings)
        raise InputError(f"{table.source} has no column of numbers to serve as an index. {reasons}")
    return _extended(indices, values, definitions, said)


def _numeric_columns(table: Table) -> list[str]:
    keys = [key for key in table.columns if tables.fits(table.frame[key], tables.parse_labels)]
    keys = [key for key in keys if name_key(key) not in _NO_INDICES]
    if others := [key for key in table.columns if key not in keys]:
        note(f"Not taken, as text, groups or splits: {list_some(others, 20)}.")
    return keys


def _gives_gold_away(header: Column, values: "pd.Series[float]", gold: GoldTable) -> str:
    """Say why a column looks like the gold, a part of it, or one of the ratings behind it."""
    slot = dimension_and_rater(header, gold.rubric)
    rest = slot[1] if slot else header.name
    if is_rater(rest) or (slot and not rest):
        return "is named like the gold or a rater"
    if gold.ratings and name_key(rest) in map(name_key, gold.ratings.raters):
        return "is named after a rater"
    for name, truth in gold.values.fillna(gold.provisional).items():
        both = pd.DataFrame({"truth": truth, "index": values}).dropna()
        if len(both) < _FEWEST_FOR_ARITHMETIC or both.nunique().min() < 2:
            continue
        r = abs(both["truth"].corr(both["index"]))
        is_function = both.groupby("truth")["index"].nunique().max() == 1
        if r > 0.99 or (is_function and 2 * both["truth"].nunique() < len(both)):
            return f"is worked out from the gold of {name}"
        is_on_scale = gold.rubric[str(name)].allows(both["index"]).all()
        if r > _LIKE_A_RATER and is_on_scale and len(both) >= _FEWEST_TO_JUDGE:
            return f"looks like one rater's ratings of {name} (r = {r:.2f})"
    return ""


def _refuse_thousands(table: Table, column: str) -> None:
    """Refuse 1,234 beside 987. An index has no scale that would show up such a misreading."""
    cells = table.frame[column].str.strip()
    cells = cells[~tables.is_absent(cells)]
    for mark in ",.":
        marked = cells[cells.str.contains(mark, regex=False)]
        grouped = marked.str.fullmatch(rf"[-+]?[1-9][0-9]{{0,2}}[{mark}][0-9]{{3}}")
        if 0 < len(marked) < len(cells) and grouped.all():
            raise InputError(
                f"{table.source}, column {column}: {table.examples(marked)} could be decimals or "
                f"thousands. Save thousands without {mark!r}, or write the whole numbers with "
                f"decimals too, as in 7{mark}000."
            )


def _joined(gold: GoldTable, file: Source, names: list[str]) -> tuple[Table, "pd.Index[Any]"]:
    """Read a table of indices. Return its other columns, and each row's item."""
    role = {"item": RATING_ROLES["item"]}
    table = tables.read_table(file, expected=[*tables.aliases(*role.values()), *names])
    if not (column := tables.assign_roles(table, role).get("item")):
        raise InputError(f"{table.source} needs a column named item, to join it to the gold.")
    items = unique_items(table, [column])
    known = items.isin(gold.items.index)
    if not known.any():
        raise InputError(
            f"{table.source} shares no item with the gold: it has {list_some(items, 3)}, and the gold "
            f"has {list_some(gold.items.index, 3)}. Use the ids of the gold's item column."
        )
    note(f"Joined {known.sum():,} of the {count(len(items), 'row')} of {table.source} on item.")
    if not known.all():
        note(f"Left out, as the gold has no such item: {table.rows(items.index[~known])}.")
    return replace(table, frame=table.frame.drop(columns=column)), pd.Index(items)


@checked
def add_scorers(
    indices: Indices,
    gold: GoldTable,
    scorers: Values = (),
    *,
    data_dir: str | Path = "",
    seed: Whole = 0,
) -> Indices:
    """Add models' scores as indices, with the target as sentence1.

    Each of `scorers` is a model as 02_score takes it, or a mapping with `model` and any of
    `name`, `options`, `train`, and `reverse`, which makes the response sentence1.
    """
    entries = [
        _scorer_entry(entry) for entry in model_entries(scorers, "scorers", _SCORER_SETTINGS)
    ]
    if not entries:
        return indices
    taken = list(indices.values.columns)
    for entry in entries:
        _check_name(entry["name"], taken)
        taken.append(entry["name"])
    values, definitions, said = {}, {}, Remarks()
    for entry in entries:
        name = entry["name"]
        settings = {key: entry[key] for key in ("options", "train") if key in entry}
        scorer = load_scorer(entry["model"], data_dir=data_dir, seed=seed, **settings)
        first, second = ("response", "target") if entry["reverse"] else ("target", "response")
        pairs = gold.items.rename(columns={first: "sentence1", second: "sentence2"})
        scores = score_pairs(scorer, pairs.rename_axis("id").reset_index())
        values[name] = scores["score"].set_axis(gold.items.index)
        definitions[name] = f"the score of {scorer.model}, with the {first} first"
        used = {"revision": scorer.revision, **scorer.settings}
        if told := ", ".join(f"{key} {value}" for key, value in used.items() if value != ""):
            said.notes.append(f"{name}: {told}.")
        said.notes += [f"{name}: {text}" for text in scorer.notes + scores.attrs["notes"]]
        said.warnings += [f"{name}: {text}" for text in scorer.warnings + scores.attrs["warnings"]]
    return _extended(indices, values, definitions, said)


def _scorer_entry(settings: dict[str, Any]) -> dict[str, Any]:
    model = settings["model"]
    if str(model).strip().startswith("file:"):
        raise InputError(
            "Scores made elsewhere join as your own indices: give their file, with an item "
            "column, as own_indices_file."
        )
    reverse = typed(settings.get("reverse", False), Flag, "reverse")
    label = getattr(model, "__name__", str(model).strip()) + " reversed" * reverse
    return settings | {"name": str(settings.get("name") or label), "reverse": reverse}


def _check_name(name: str, taken: list[str]) -> None:
    if name_key(name) in map(name_key, ("item", *DEFINITIONS, *taken)):
        raise InputError(f"The name {name!r} belongs to another index. Give yours another name.")


def _extended(
    indices: Indices,
    columns: dict[str, "pd.Series[float]"],
    definitions: dict[str, str],
    said: Remarks,
) -> Indices:
    added = pd.DataFrame(columns).reindex(indices.values.index)
    gaps = [
        f"The index {name} has no value for {count(len(items), 'item')} ({list_some(items)}). Its "
        "figures leave them out, and the combined model takes its mean there."
        for name, column in added.items()
        if len(items := column.index[column.isna()])
    ]
    return Indices(
        indices.values.join(added),
        indices.definitions | definitions,
        indices.notes + said.notes,
        indices.warnings + said.warnings + gaps,
    )
