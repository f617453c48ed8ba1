"""Which files and sheets hold the ratings, and whose they are."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils._core.checks import Options, Values, typed
from paws_utils._core.errors import InputError, list_some, unknown
from paws_utils._core.fingerprint import record_input
from paws_utils._core.notes import note, remarks, warn
from paws_utils._core.paths import PACKAGE, resolve, shown_path
from paws_utils._tables import Source, name_key, paste, question, read_sheets, shown_source
from paws_utils.ratings._rubric import Rubric
from paws_utils.ratings._sheets.headers import Choices
from paws_utils.ratings._sheets.items import proposals
from paws_utils.ratings._sheets.layout import Layout, find_layout, pattern_matches
from paws_utils.ratings._sheets.proposal import ask_for_ratings
from paws_utils.ratings._sheets.raters import place_raters

SAMPLE = PACKAGE / "sample" / "ratings.csv"
_PREDICTIONS = "combined_predictions.csv"
_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".json", ".jsonl", ".parquet", ".gz")


def find_files(ratings: Any) -> list[tuple[Source, str]]:
    """Return each file with the rater that the user gave it, if any."""
    if _is_mapping(ratings):
        return _by_rater(typed(ratings, Options, "ratings"))
    entries = typed(ratings, Values, "ratings")
    frames = [entry for entry in entries if isinstance(entry, pd.DataFrame)]
    files: list[Path] = []
    for entry in (entry for entry in entries if not isinstance(entry, pd.DataFrame)):
        path = SAMPLE if entry == "sample" else resolve(entry)
        if path.is_dir():
            inside = sorted(record_input(path).iterdir())
            # Excel keeps a lock file, ~$NAME.xlsx, beside each open workbook.
            files += [p for p in inside if p.suffix.lower() in _SUFFIXES and p.name[0] not in ".~"]
        else:
            files.append(path)
    if not files and not frames:
        raise InputError(f"ratings names no table: {ratings!r}. Give a file, or a folder of files.")
    return [(path, "") for path in dict.fromkeys(files)] + [(frame, "") for frame in frames]


def find_machines(
    machines: Any, raters: Collection[str]
) -> tuple[list[str], list[tuple[Source, str]]]:
    """Divide the parameter `machines` into the names of raters, and files as `find_files` does."""
    if _is_mapping(machines):
        given = typed(machines, Options, "machines").items()
        return [], _by_rater({name: _machine_file(entry)[0] for name, entry in given})
    names: list[str] = []
    files: list[tuple[Source, str]] = []
    for entry in typed(machines, Values, "machines"):
        if isinstance(entry, pd.DataFrame):
            files.append((entry, ""))
        elif str(entry) in raters:
            names.append(str(entry))
        elif (file := _machine_file(entry))[1]:
            files.append(file)
        elif resolve(file[0]).exists():
            files += find_files(file[0])
        else:
            raise InputError(f"{unknown('machine', entry, raters)} Or name a file of its ratings.")
    return names, files


def _machine_file(entry: Any) -> tuple[Any, str]:
    """Find 08_indices's held-out predictions, whose file names no rater."""
    if isinstance(entry, pd.DataFrame):
        return entry, ""
    path = SAMPLE.with_name("machines.csv") if entry == "sample" else resolve(str(entry))
    path = path / _PREDICTIONS if (path / _PREDICTIONS).is_file() else path
    return path, "combined model" * (path.name == _PREDICTIONS)


def _is_mapping(value: Any) -> bool:
    return isinstance(value, Mapping) or (isinstance(value, str) and value.lstrip()[:1] == "{")


def _by_rater(given: dict[str, Source]) -> list[tuple[Source, str]]:
    owners: dict[Path, str] = {}
    for rater, data in given.items():
        if not isinstance(data, pd.DataFrame) and owners.setdefault(resolve(data), rater) != rater:
            raise InputError(
                f"ratings gives {shown_path(data)} to both {owners[resolve(data)]} and {rater}. "
                "Give each rater their own file, or name this one alone if it holds several raters."
            )
    return [(data, rater) for rater, data in given.items()]


def read_layouts(
    files: list[tuple[Source, str]], rubric: Rubric, choices: Choices, wanted: Sequence[str]
) -> list[Layout]:
    """Return each sheet of ratings. One that names no rater is named after its sheet or file."""
    found: list[tuple[Layout, Path]] = []
    others, names = [], []
    for number, (data, rater) in enumerate(files, 1):
        path = Path(f"table {number}") if isinstance(data, pd.DataFrame) else resolve(data)
        for sheet in read_sheets(data, hidden=wanted, encoding=choices.encoding):
            names.append(sheet.name)
            if wanted and sheet.name and name_key(sheet.name) not in map(name_key, wanted):
                continue
            with remarks() as said:
                layout = find_layout(sheet, rubric, choices)
            if layout and _holds_ratings(layout, rubric):
                place_raters(layout, rubric, choices)
                found.append((replace(layout, rater=rater), path))
                said.pass_on()
            elif layout and len(layout.numbers.columns):
                others.append(layout)
                warn(f"{sheet.source} was not read, as no header names a dimension of the rubric.")
            elif sheet.name or len(files) > 1:
                note(f"{sheet.source} was not read, as it has no rows of ratings.")
            else:
                raise InputError(f"{sheet.source} has a header but no rows of ratings.")
    for name in (name for name in wanted if name_key(name) not in map(name_key, names)):
        raise unknown("sheet", name, filter(None, names))
    if not found and others:
        check_choices(choices, others)
        raise ask_for_ratings(others[0], rubric, len(others) > 1 or choices.whose != "people")
    if not found:
        raise InputError(f"{list_some(shown_source(data) for data, _ in files)} holds no ratings.")
    unnamed = {x: path for x, path in found if not (x.rater or "rater" in x.roles or any(x.names))}
    _name_after_files(unnamed, rubric)
    return [layout for layout, _ in found]


def _name_after_files(unnamed: dict[Layout, Path], rubric: Rubric) -> None:
    sheets = Counter(unnamed.values())
    stems = Counter(path.stem for path in sheets)
    for layout, path in unnamed.items():
        layout.rater = path.stem if stems[path.stem] == 1 else f"{path.parent.name}/{path.name}"
        if sheets[path] > 1 and not rubric.find(layout.table.sheet):
            layout.rater = layout.table.sheet.strip()
            if len(sheets) > 1:
                raise InputError(
                    f"{shown_path(path)}: cannot tell whether its sheets or the files are the "
                    "raters. Add a rater column, choose `sheets`, or give ratings: {RATER: FILE}."
                )


def _holds_ratings(layout: Layout, rubric: Rubric) -> bool:
    named = [layout.table.frame[key].unique() for key in layout.roles.get("dimension", [])]
    return bool(layout.slots) and all(any(map(rubric.find, names)) for names in named)


def check_choices(choices: Choices, layouts: list[Layout]) -> None:
    """Refuse a name in `columns` that is no sheet's header, and no rater's."""
    tables = [layout.table for layout in layouts]
    raters = {name for layout in layouts for name in (*layout.names, layout.rater)}
    for header in (header for header in choices.headers if header not in raters):
        if not any(table.find(header) or pattern_matches(table, header) for table in tables):
            names = dict.fromkeys(name for table in tables for name in table.names(table.columns))
            raise unknown(f"column of {list_some(table.source for table in tables)}", header, names)


def read_texts(data: Source, choices: Choices) -> Layout:
    """Find the first sheet of a file that gives items their texts."""
    # Of two names in `join`, the second is for the texts.
    roles = choices.roles | {"join": choices.roles.get("join", [])[::-1]}
    plain, nothing = replace(choices, roles=roles, ratings=[]), Rubric("", ())
    sheets = read_sheets(data, encoding=choices.encoding)
    if not (layouts := [x for sheet in sheets if (x := find_layout(sheet, nothing, plain))]):
        raise InputError(f"{shown_source(data)} has a header but no rows.")
    found = [x for x in layouts if x.roles.keys() & {"target", "response", *choices.keep}]
    if not found:
        reading = paste("If these are the texts", proposals(layouts[0])[0])
        raise question(layouts[0].table, "no column is called target or response.", reading)
    return max(found, key=lambda layout: bool(layout.roles.keys() & {"item", "join"}))
