"""Indices from elsewhere: a user's own columns, and the kit's scorers."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils._core.errors import InputError, count, some, unknown
from paws_utils._core.parameters import as_flag, as_list, as_mapping
from paws_utils._tables import Table, is_absent, name_key, parse_labels, read_table
from paws_utils._text_indices import DEFINITIONS, Indices
from paws_utils.indices._gold import ALIASES, GoldTable, item_ids, read_numbers

_SCORER_SETTINGS = ("model", "name", "options", "train", "reverse")


def add_columns(
    indices: Indices, gold: GoldTable, columns: object = "", *, file: str | Path = ""
) -> Indices:
    """Add the user's own columns of numbers, from the gold's file or from `file`.

    `file` is joined on item; with no `columns`, all its numbers are taken, but for gold columns.
    A blank leaves that item out of the index's figures.
    """
    names = [str(name) for name in as_list(columns, "own_indices")]
    if not names and not file:
        return indices
    table, items, notes = _joined(gold, file, names) if file else (gold.other, gold.items.index, [])
    values: dict[str, pd.Series[float]] = {}
    definitions, warnings = {}, []
    for name in names or table.frame.columns:
        if (column := table.column(name)) is None:
            raise unknown(f"column for an index in {table.source}", name, table.frame.columns)
        # A built-in index keeps its name even where it is absent.
        own = f"own_{column}" if name_key(column) in map(name_key, DEFINITIONS) else column
        _check_name(own, [*indices.values.columns, *values])
        values[own] = read_numbers(table, column).set_axis(items)
        definitions[own] = f"the column {column} of {table.source}"
        warnings += _thousands_warnings(table, column)
    return _extended(indices, values, definitions, notes, warnings)


def _thousands_warnings(table: Table, column: str) -> list[str]:
    """Warn of 1,234 beside 987. An index has no scale that would show up such a misreading."""
    cells = table.frame[column].str.strip()
    cells = cells[~is_absent(cells)]
    for mark in ",.":
        marked = cells[cells.str.contains(mark, regex=False)]
        grouped = marked.str.fullmatch(rf"[-+]?[1-9][0-9]{{0,2}}[{mark}][0-9]{{3}}")
        if 0 < len(marked) < len(cells) and grouped.all():
            return [
                f"{table.source}, column {column}: {table.examples(marked)} were read as decimals. "
                f"If {mark!r} separates thousands there, save the numbers without it."
            ]
    return []


def _joined(
    gold: GoldTable, file: str | Path, names: list[str]
) -> tuple[Table, "pd.Index[Any]", list[str]]:
    """Read a file of indices. Return its other columns, each row's item, and notes."""
    table = read_table(file, expected=[*ALIASES["item"], *names])
    if (column := table.column(*ALIASES["item"])) is None:
        raise InputError(f"{table.source} needs a column named item, to join it to the gold.")
    items = item_ids(table, column)
    known = items.isin(gold.items.index)
    if not known.any():
        raise InputError(
            f"{table.source} shares no item with the gold: it has {some(items, 3)}, and the gold "
            f"has {some(gold.items.index, 3)}. Use the ids of the gold's item column."
        )
    note = f"Joined {known.sum():,} of the {count(len(items), 'row')} of {table.source} on item."
    if not known.all():
        note += f" Left out, as no item of the gold: {table.rows(items.index[~known])}."
    rest = table.frame.drop(columns=column)
    if not names and (unused := [name for name in rest if not _is_index(rest[name], gold)]):
        note += f" Not taken, as text or as gold: {some(unused, 20)}."
        rest = rest.drop(columns=unused)
    if rest.columns.empty:
        raise InputError(f"{table.source} has no column of numbers to serve as an index. {note}")
    return Table(rest, table.source, unit=table.unit), pd.Index(items), [*table.notes, note]


def _is_index(cells: "pd.Series[str]", gold: GoldTable) -> bool:
    name = str(cells.name)
    is_gold = gold.rubric.find(name.removesuffix("_provisional")) or name_key(name) == "group"
    return not is_gold and bool(2 * parse_labels(cells).count() > (cells != "").sum())


def add_scorers(
    indices: Indices,
    gold: GoldTable,
    scorers: object = "",
    *,
    data_dir: str | Path = "",
    seed: int = 0,
) -> Indices:
    """Add models' scores as indices, with the target as sentence1.

    Each of `scorers` is a model as 02_score takes it, or a mapping with `model` and any of
    `name`, `options`, `train`, and `reverse`, which makes the response sentence1.
    """
    entries = [_scorer_entry(entry) for entry in as_list(scorers, "scorers")]
    if not entries:
        return indices
    # Scorers build on the indices, so this import waits until one is wanted.
    from paws_utils.scorers import load_scorer, score_pairs

    taken = list(indices.values.columns)
    for entry in entries:
        _check_name(entry["name"], taken)
        taken.append(entry["name"])
    values, definitions, notes, warnings = {}, {}, [], []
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
            notes.append(f"{name}: {told}.")
        notes += [f"{name}: {note}" for note in scorer.notes + scores.attrs["notes"]]
        warnings += [f"{name}: {text}" for text in scorer.warnings + scores.attrs["warnings"]]
    return _extended(indices, values, definitions, notes, warnings)


def _scorer_entry(entry: object) -> dict[str, Any]:
    if isinstance(entry, str) and entry.lstrip().startswith("{"):
        entry = as_mapping(entry, "scorers")
    settings = dict(entry) if isinstance(entry, Mapping) else {"model": entry}
    for key in settings:
        if key not in _SCORER_SETTINGS:
            raise unknown("setting of a scorer", key, _SCORER_SETTINGS)
    if not (model := settings.get("model")):
        raise InputError(f"Each of scorers needs a model, as in {{model: bow}}, but got {entry!r}.")
    if str(model).strip().startswith("file:"):
        raise InputError(
            "Scores made elsewhere join as your own indices: give their file, with an item "
            "column, as own_indices_file."
        )
    reverse = as_flag(settings.get("reverse", False), "reverse")
    label = getattr(model, "__name__", str(model).strip()) + " reversed" * reverse
    return settings | {"name": str(settings.get("name") or label), "reverse": reverse}


def _check_name(name: str, taken: list[str]) -> None:
    if name_key(name) in map(name_key, ("item", *DEFINITIONS, *taken)):
        raise InputError(f"The name {name!r} belongs to another index. Give yours another name.")


def _extended(
    indices: Indices,
    columns: dict[str, "pd.Series[float]"],
    definitions: dict[str, str],
    notes: list[str],
    warnings: list[str],
) -> Indices:
    added = pd.DataFrame(columns).reindex(indices.values.index)
    gaps = [
        f"The index {name} has no value for {count(len(items), 'item')} ({some(items)}). Its "
        "figures leave them out, and the combined model takes its mean there."
        for name, column in added.items()
        if len(items := column.index[column.isna()])
    ]
    return Indices(
        indices.values.join(added),
        indices.definitions | definitions,
        indices.notes + notes,
        indices.warnings + warnings + gaps,
    )
