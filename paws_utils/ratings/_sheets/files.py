"""Which files and worksheets hold the ratings, and whose they are."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from paws_utils._core.checks import Options, Values, typed
from paws_utils._core.errors import InputError, list_some, unknown
from paws_utils._core.fingerprint import record_input
from paws_utils._core.notes import note, remarks, warn
from paws_utils._core.paths import PACKAGE, resolve, shown_path
from paws_utils._tables import Sheet, Source, name_key, read_sheets, shown_source
from paws_utils.ratings._rubric import Rubric
from paws_utils.ratings._sheets.choices import Choices, parse_choices
from paws_utils.ratings._sheets.columns import RatedSheet, find_columns, pattern_matches
from paws_utils.ratings._sheets.doubts import refuse_misspelt_headers
from paws_utils.ratings._sheets.questions import ask_for_ratings, ask_for_roles

SAMPLE = PACKAGE / "sample" / "ratings.csv"
_PREDICTIONS = "combined_predictions.csv"
_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".json", ".jsonl", ".parquet", ".gz")


class RatingsFile(NamedTuple):
    """A file or a DataFrame, and the rater that the user gave it to, if any."""

    data: Source
    rater: str = ""


def find_files(ratings: Any) -> list[RatingsFile]:
    """List the files that the parameter `ratings` names."""
    if _is_mapping(ratings):
        return _given_to_raters(typed(ratings, Options, "ratings"))
    entries = typed(ratings, Values, "ratings")
    frames = [entry for entry in entries if isinstance(entry, pd.DataFrame)]
    names = [entry for entry in entries if not isinstance(entry, pd.DataFrame)]
    paths = dict.fromkeys(path for name in names for path in _paths(name))
    if not paths and not frames:
        raise InputError(f"ratings names no table: {ratings!r}. Give a file, or a folder of files.")
    return [*map(RatingsFile, paths), *map(RatingsFile, frames)]


def _paths(name: str | Path) -> list[Path]:
    path = SAMPLE if name == "sample" else resolve(name)
    if not path.is_dir():
        return [path]
    # Excel keeps a lock file, ~$NAME.xlsx, beside each open workbook.
    files = sorted(record_input(path).iterdir())
    return [file for file in files if file.suffix.lower() in _SUFFIXES and file.name[0] not in ".~"]


def find_machines(machines: Any, raters: Collection[str]) -> tuple[list[str], list[RatingsFile]]:
    """Divide the parameter `machines` into names of the sheet's `raters`, and files."""
    if _is_mapping(machines):
        entries = typed(machines, Options, "machines").items()
        return [], _given_to_raters({name: _machine_file(entry).data for name, entry in entries})
    names, files = [], []
    for entry in typed(machines, Values, "machines"):
        if not isinstance(entry, pd.DataFrame) and str(entry) in raters:
            names.append(str(entry))
            continue
        file = _machine_file(entry)
        if file.rater or isinstance(file.data, pd.DataFrame):
            files.append(file)
        elif resolve(file.data).exists():
            files += find_files(file.data)
        else:
            raise InputError(f"{unknown('machine', entry, raters)} Or name a file of its ratings.")
    return names, files


def _machine_file(entry: Any) -> RatingsFile:
    """Resolve a machine's file. The predictions in 08_indices's folder name no rater themselves."""
    if isinstance(entry, pd.DataFrame):
        return RatingsFile(entry)
    path = SAMPLE.with_name("machines.csv") if entry == "sample" else resolve(str(entry))
    if (path / _PREDICTIONS).is_file():
        path /= _PREDICTIONS
    return RatingsFile(path, "combined model" if path.name == _PREDICTIONS else "")


def _is_mapping(value: Any) -> bool:
    return isinstance(value, Mapping) or (isinstance(value, str) and value.lstrip()[:1] == "{")


def _given_to_raters(files: Mapping[str, Source]) -> list[RatingsFile]:
    owners: dict[Path, str] = {}
    for rater, data in files.items():
        if not isinstance(data, pd.DataFrame) and owners.setdefault(resolve(data), rater) != rater:
            raise InputError(
                f"ratings gives {shown_path(data)} to both {owners[resolve(data)]} and {rater}. "
                "Give each rater their own file, or name this one alone if it holds several raters."
            )
    return [RatingsFile(data, rater) for rater, data in files.items()]


def read_ratings(
    files: list[RatingsFile], rubric: Rubric, choices: Choices, wanted: Sequence[str] = ()
) -> list[RatedSheet]:
    """Return each sheet that holds ratings. `wanted` names the worksheets to read, if not all."""
    rated: dict[RatedSheet, Path] = {}
    unrated: list[RatedSheet] = []
    for path, rater, grid in _worksheets(files, choices, wanted):
        with remarks() as about_sheet:
            sheet = find_columns(grid, rubric, choices)
        if sheet is None:
            note(f"{grid.source} was not read, as it has no rows of ratings.")
        elif _holds_ratings(sheet):
            sheet.owner = rater
            rated[sheet] = path
            about_sheet.pass_on()
        else:
            unrated.append(sheet)
    with_numbers = [x for x in unrated if x.numbers(x.table.frame.columns[:100], 100).count().any()]
    if not rated and unrated:
        check_named_headers(choices, unrated)
        is_one_raters = len(with_numbers) > 1 or choices.for_machines
        raise ask_for_ratings([*with_numbers, *unrated][0], is_one_raters=is_one_raters)
    if not rated:
        sources = list_some(shown_source(file.data) for file in files)
        raise InputError(f"{sources} has a header but no rows of ratings. Check that it was saved.")
    for sheet in unrated:
        refuse_misspelt_headers(sheet)
        remark = warn if sheet in with_numbers else note
        remark(f"{sheet.table.source} was not read, as no header names a dimension of the rubric.")
    unnamed = [x for x in rated if not (x.owner or "rater" in x.roles or any(x.names))]
    _name_owners({sheet: rated[sheet] for sheet in unnamed})
    return list(rated)


def _worksheets(
    files: list[RatingsFile], choices: Choices, wanted: Sequence[str]
) -> list[tuple[Path, str, Sheet]]:
    """Return each wanted grid of cells, after its file's path and rater."""
    found = []
    for number, (data, rater) in enumerate(files, 1):
        path = Path(f"table {number}") if isinstance(data, pd.DataFrame) else resolve(data)
        grids = read_sheets(data, hidden=wanted, encoding=choices.encoding)
        found += [(path, rater, grid) for grid in grids]
    if not wanted:
        return found
    names = [grid.name for _, _, grid in found if grid.name]
    if absent := [name for name in wanted if name_key(name) not in map(name_key, names)]:
        raise unknown("sheet", absent[0], names)
    keys = {"", *map(name_key, wanted)}
    return [(path, rater, grid) for path, rater, grid in found if name_key(grid.name) in keys]


def _holds_ratings(sheet: RatedSheet) -> bool:
    if sheet.ratings and "dimension" in sheet.roles:
        return any(map(sheet.rubric.find, sheet.role("dimension").unique()))
    return bool(sheet.ratings)


def _name_owners(paths: dict[RatedSheet, Path]) -> None:
    """Name each sheet's rater after its file or, where a file has several, after the worksheet."""
    sheets_in_file = Counter(paths.values())
    files_with_stem = Counter(path.stem for path in sheets_in_file)
    for sheet, path in paths.items():
        is_unique = files_with_stem[path.stem] == 1
        sheet.owner = path.stem if is_unique else f"{path.parent.name}/{path.name}"
        if sheets_in_file[path] > 1 and not sheet.rubric.find(sheet.table.sheet):
            sheet.owner = sheet.table.sheet.strip()
            if len(sheets_in_file) > 1:
                raise InputError(
                    f"{shown_path(path)}: cannot tell whether its sheets or the files are the "
                    "raters. Add a rater column, choose `sheets`, or give ratings: {RATER: FILE}."
                )


def check_named_headers(choices: Choices, sheets: list[RatedSheet]) -> None:
    """Refuse a name in `columns` that none of the sheets has."""
    tables = [sheet.table for sheet in sheets]
    # `raters` may also name a rater, and `ignore` a dimension that stands in the rows.
    known = {name for sheet in sheets for name in (*sheet.names, sheet.owner)}
    for sheet in sheets:
        if "dimension" in sheet.roles:
            known |= set(sheet.role("dimension").unique()) & set(choices.roles.get("ignore", []))
    for header in choices.headers:
        if header in known or any(t.find(header) or pattern_matches(t, header) for t in tables):
            continue
        headers = dict.fromkeys(name for table in tables for name in table.names(table.columns))
        raise unknown(f"column of {list_some(table.source for table in tables)}", header, headers)


def read_rated_sheets(
    data: Source,
    rubric: Rubric,
    columns: Mapping[str, Any],
    *,
    one_value_a_row: bool = False,
    skip_absent: bool = False,
) -> list[RatedSheet]:
    """Find the columns of each worksheet that has rows, and ask nothing about those it lacks.

    With `skip_absent`, a header in `columns` that the file lacks is passed over.
    """
    choices = replace(parse_choices(columns, rubric), one_value_a_row=one_value_a_row)
    sheets = _sheets_with_rows(data, rubric, choices)
    if not skip_absent:
        check_named_headers(choices, sheets)
    return sheets


def _sheets_with_rows(data: Source, rubric: Rubric, choices: Choices) -> list[RatedSheet]:
    grids = read_sheets(data, encoding=choices.encoding)
    if sheets := [sheet for grid in grids if (sheet := find_columns(grid, rubric, choices))]:
        return sheets
    raise InputError(f"{shown_source(data)} has a header but no rows. Check that it was saved.")


def read_texts(data: Source, choices: Choices) -> RatedSheet:
    """Return the sheet of a second file that gives the items their texts."""
    # Of two names in `join`, the second is the one in the texts.
    roles = choices.roles | {"join": choices.roles.get("join", [])[::-1]}
    sheets = _sheets_with_rows(data, Rubric("", ()), replace(choices, roles=roles, ratings=[]))
    useful = [
        sheet for sheet in sheets if sheet.roles.keys() & {"target", "response", *choices.keep}
    ]
    if not useful:
        problem = "which columns hold the texts? None is called target or response."
        raise ask_for_roles(sheets[0], problem, "target", "response")
    return max(useful, key=lambda sheet: "item" in sheet.roles or "join" in sheet.roles)
