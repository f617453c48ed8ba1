"""Indices from elsewhere: the user's own columns of numbers, and models' scores."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils import _tables as tables
from paws_utils._core.checks import Flag, Names, Values, Whole, checked, model_entries, typed
from paws_utils._core.errors import InputError, count, list_some
from paws_utils._core.notes import note, remarks, warn
from paws_utils._tables import Column, Source, Table, name_key
from paws_utils._text_indices import DEFINITIONS, Indices
from paws_utils.indices._gold_table import GoldTable
from paws_utils.indices._read import read_numbers, unique_items
from paws_utils.ratings import RATING_ROLES, dimension_and_rater, is_rater
from paws_utils.scorers import load_scorer, score_pairs

_NO_INDICES = ("group", "split", "fold", "set", "partition", "trntestval")
_FEWEST_TO_COMPARE = 8
# This many ratings on the gold's own scale, which follow it this closely, are likely part of it.
_FEWEST_LIKE_A_RATER, _R_OF_A_RATER = 30, 0.7
_SCORER_SETTINGS = ("name", "options", "train", "reverse")


@checked
def add_columns(
    indices: Indices, gold: GoldTable, columns: Names = (), *, file: Source = ""
) -> Indices:
    """Return `indices` with the user's own `columns` of numbers added.

    They come from the gold's file, or from the table `file`, which is joined on item. With `file`
    and no `columns`, all its numbers are taken, except those that may give the gold away. A blank
    leaves that item out of the index's figures.

    >>> gold = load_gold("sample")
    >>> mine = pd.DataFrame({"item": gold.items.index, "bleu": np.linspace(0, 1, 120)})
    >>> add_columns(compute_indices(gold.items, entailer=False), gold, file=mine).values.columns[-1]
    'bleu'
    """
    has_file = bool(typed(file, Values, "file"))
    if not columns and not has_file:
        return indices
    extended = indices
    with remarks() as remarked:
        table, items = (
            _read_file(gold, file, columns) if has_file else (gold.other, gold.items.index)
        )
        for key in map(table.column, columns) if columns else _numeric_columns(table):
            values = read_numbers(table, key, {}).set_axis(items)
            definition = f"the column {key} of {table.source}"
            if leak := _gives_gold_away(table.columns[key], values, gold):
                if not columns:
                    warn(f"Not taken: {definition} {leak}. To take it, list it in own_indices.")
                    continue
                warn(f"The figures may be too high, because {definition} {leak}.")
            _refuse_thousands(table, key)
            # A built-in index keeps its name even where it is switched off.
            name = f"own_{key}" if name_key(key) in map(name_key, DEFINITIONS) else key
            extended = _with_index(extended, name, values, definition)
    if extended is indices:
        reasons = " ".join(remarked.notes + remarked.warnings)
        raise InputError(f"{table.source} has no column of numbers to serve as an index. {reasons}")
    return extended.with_remarks(remarked)


def _read_file(gold: GoldTable, file: Source, columns: Names) -> tuple[Table, "pd.Index[Any]"]:
    """Read a table of indices. Return it without its item column, and each row's item."""
    role = {"item": RATING_ROLES["item"]}
    table = tables.read_table(file, expected=[*tables.aliases(*role.values()), *columns])
    if not (item_column := tables.assign_roles(table, role).get("item")):
        raise InputError(f"{table.source} needs a column named item, to join it to the gold.")
    items = unique_items(table, [item_column], "Correct them.")
    in_gold = items.isin(gold.items.index)
    if not in_gold.any():
        raise InputError(
            f"{table.source} shares no item with the gold: it has {list_some(items, 3)}, and the "
            f"gold has {list_some(gold.items.index, 3)}. Use the ids of the gold's item column."
        )
    note(f"Joined {in_gold.sum():,} of the {count(len(items), 'row')} of {table.source} on item.")
    if not in_gold.all():
        note(f"Left out, as the gold has no such item: {table.rows(items.index[~in_gold])}.")
    return replace(table, frame=table.frame.drop(columns=item_column)), pd.Index(items)


def _numeric_columns(table: Table) -> list[str]:
    keys = [key for key in table.columns if tables.fits(table.frame[key], tables.parse_labels)]
    keys = [key for key in keys if name_key(key) not in _NO_INDICES]
    if others := [key for key in table.columns if key not in keys]:
        note(f"Not taken, since they hold text, groups or splits: {list_some(others, 20)}.")
    return keys


def _gives_gold_away(header: Column, values: "pd.Series[float]", gold: GoldTable) -> str:
    """Say why a column looks like the gold, a part of it, or one of the ratings behind it."""
    dimension, rest_of_header = dimension_and_rater(header, gold.rubric) or ("", header.name)
    if is_rater(rest_of_header) or (dimension and not rest_of_header):
        return "is named like the gold or a rater"
    if gold.ratings and name_key(rest_of_header) in map(name_key, gold.ratings.raters):
        return "is named after a rater"
    for name, truth in gold.values.fillna(gold.provisional).items():
        both = pd.DataFrame({"truth": truth, "index": values}).dropna()
        if len(both) < _FEWEST_TO_COMPARE or both.nunique().min() < 2:
            continue
        r = abs(both["truth"].corr(both["index"]))
        gold_decides_it = both.groupby("truth")["index"].nunique().max() == 1
        gold_values_repeat = 2 * both["truth"].nunique() < len(both)
        if r > 0.99 or (gold_decides_it and gold_values_repeat):
            return f"is worked out from the gold of {name}"
        is_on_scale = gold.rubric[str(name)].allows(both["index"]).all()
        if is_on_scale and r > _R_OF_A_RATER and len(both) >= _FEWEST_LIKE_A_RATER:
            return f"looks like one rater's ratings of {name} (r = {r:.2f})"
    return ""


def _refuse_thousands(table: Table, key: str) -> None:
    """Refuse 1,234 beside 987. An index has no scale that would show up such a misreading."""
    cells = table.frame[key].str.strip()
    cells = cells[~tables.is_absent(cells)]
    for mark in ",.":
        marked = cells[cells.str.contains(mark, regex=False)]
        like_thousands = marked.str.fullmatch(rf"[-+]?[1-9][0-9]{{0,2}}[{mark}][0-9]{{3}}")
        if 0 < len(marked) < len(cells) and like_thousands.all():
            raise InputError(
                f"{table.source}, column {key}: {table.examples(marked)} could be decimals or "
                f"thousands. Save thousands without {mark!r}, or write the whole numbers with "
                f"decimals too, as in 7{mark}000."
            )


@checked
def add_scorers(
    indices: Indices,
    gold: GoldTable,
    scorers: Values = (),
    *,
    data_dir: str | Path = "",
    seed: Whole = 0,
) -> Indices:
    """Return `indices` with models' scores added. A model gets the target as its first sentence.

    Each of `scorers` is a model as `load_scorer` takes it, or a mapping with `model` and any of
    `name`, `options`, `train` and `reverse`, which puts the response first. `data_dir` and `seed`
    are for a model that trains.

    >>> gold = load_gold("sample")
    >>> add_scorers(compute_indices(gold.items, entailer=False), gold, "bow").definitions["bow"]
    'the score of the model bow, with the target first'
    """
    entries = [_completed(entry) for entry in model_entries(scorers, "scorers", _SCORER_SETTINGS)]
    # Before any model runs, since that may take long or cost money.
    _check_names(indices, [entry["name"] for entry in entries])
    with remarks() as remarked:
        for entry in entries:
            settings = {key: entry[key] for key in ("options", "train") if key in entry}
            scorer = load_scorer(
                entry["model"], data_dir=data_dir, seed=seed, as_index=True, **settings
            )
            first, second = ("response", "target") if entry["reverse"] else ("target", "response")
            pairs = gold.items.rename(columns={first: "sentence1", second: "sentence2"})
            scores = score_pairs(scorer, pairs.rename_axis("id").reset_index())
            name, used = entry["name"], {"revision": scorer.revision, **scorer.settings}
            if listed := ", ".join(f"{key} {value}" for key, value in used.items() if value != ""):
                note(f"{name}: {listed}.")
            note(*(f"{name}: {text}" for text in scorer.notes + scores.attrs["notes"]))
            warn(*(f"{name}: {text}" for text in scorer.warnings + scores.attrs["warnings"]))
            definition = f"the score of the model {scorer.model}, with the {first} first"
            values = scores["score"].set_axis(gold.items.index)
            indices = _with_index(indices, name, values, definition)
    return indices.with_remarks(remarked)


def _completed(entry: dict[str, Any]) -> dict[str, Any]:
    """Give one of `scorers` its `name` and `reverse`."""
    model = entry["model"]
    if str(model).strip().startswith("file:"):
        raise InputError(
            "scorers cannot take scores that were made elsewhere. Give their file an item column, "
            "and name it in own_indices_file."
        )
    reverse = typed(entry.get("reverse", False), Flag, "reverse")
    default_name = getattr(model, "__name__", str(model).strip())
    if reverse:
        default_name += " reversed"
    return entry | {"name": str(entry.get("name") or default_name), "reverse": reverse}


def _check_names(indices: Indices, new_names: list[str]) -> None:
    taken = set(map(name_key, ["item", *DEFINITIONS, *indices.values.columns]))
    for name in new_names:
        if name_key(name) in taken:
            raise InputError(
                f"The name {name!r} belongs to another index. Give yours another name."
            )
        taken.add(name_key(name))


def _with_index(
    indices: Indices, name: str, values: "pd.Series[float]", definition: str
) -> Indices:
    _check_names(indices, [name])
    values = values.reindex(indices.values.index).rename(name)
    if len(blank := values.index[values.isna()]):
        warn(
            f"The index {name} has no value for {count(len(blank), 'item')} ({list_some(blank)}). "
            "Its figures leave them out, and the combined model takes the index's mean there."
        )
    definitions = indices.definitions | {name: definition}
    return replace(indices, values=indices.values.join(values), definitions=definitions)
