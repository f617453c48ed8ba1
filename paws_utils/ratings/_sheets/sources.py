"""Which files and sheets hold the ratings, and whose they are."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils._core.errors import InputError, some, unknown
from paws_utils._core.fingerprint import record_input
from paws_utils._core.notes import note, remarks, warn
from paws_utils._core.parameters import as_list, as_mapping
from paws_utils._core.paths import PACKAGE, resolve, shown_path
from paws_utils._tables import Source, Table, name_key, pattern_matches, read_sheets, shown_source
from paws_utils.ratings._rubric import Rubric
from paws_utils.ratings._sheets.headers import Choices, is_derived
from paws_utils.ratings._sheets.layout import Layout, find_layout
from paws_utils.ratings._sheets.starter import starter_rubric

SAMPLE = PACKAGE / "sample" / "ratings.csv"
_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".json", ".jsonl", ".parquet", ".gz")


def find_files(ratings: Any) -> list[tuple[Path | pd.DataFrame, str]]:
    """Return each file with the rater that the user gave it, if any."""
    if isinstance(ratings, Mapping) or (isinstance(ratings, str) and ratings.lstrip()[:1] == "{"):
        return _by_rater(as_mapping(ratings, "ratings"))
    files: list[Path] = []
    frames: list[tuple[Path | pd.DataFrame, str]] = []
    for entry in as_list(ratings, "ratings"):
        if isinstance(entry, pd.DataFrame):
            frames.append((entry, ""))
            continue
        path = SAMPLE if entry == "sample" else resolve(entry)
        if path.is_dir():
            inside = sorted(record_input(path).iterdir())
            # Excel keeps a lock file, ~$NAME.xlsx, beside each open workbook.
            files += [p for p in inside if p.suffix.lower() in _SUFFIXES and p.name[0] not in ".~"]
        else:
            files.append(path)
    if not files and not frames:
        raise InputError(f"ratings names no table: {ratings!r}. Give a file, or a folder of files.")
    return [(path, "") for path in dict.fromkeys(files)] + frames


def _by_rater(given: dict[str, Source]) -> list[tuple[Path | pd.DataFrame, str]]:
    files = {r: d if isinstance(d, pd.DataFrame) else resolve(d) for r, d in given.items()}
    owners: dict[Path, str] = {}
    for rater, path in files.items():
        if isinstance(path, Path) and (other := owners.setdefault(path, rater)) != rater:
            raise InputError(
                f"ratings gives {shown_path(path)} to both {other} and {rater}. Give each rater "
                "their own file, or name this one alone if it holds several raters."
            )
    return [(data, rater) for rater, data in files.items()]


def read_layouts(
    files: list[tuple[Path | pd.DataFrame, str]],
    rubric: Rubric,
    choices: Choices,
    wanted: list[str],
) -> list[tuple[Layout, str]]:
    """Return each sheet of ratings with its rater, which is empty where the sheet names its own."""
    found, others, names = [], [], []
    for data, rater in files:
        sheets = read_sheets(data, hidden=bool(wanted))
        for sheet in sheets:
            names.append(sheet.name)
            if wanted and sheet.name and name_key(sheet.name) not in map(name_key, wanted):
                note(f"{sheet.source} was not read, as it is not among `sheets`.")
                continue
            with remarks() as said:
                layout = find_layout(sheet, rubric, choices)
            if layout is None:
                if len(sheets) == 1:
                    raise InputError(f"{sheet.source} has a header but no rows of ratings.")
                note(f"{sheet.source} was not read, as it has no rows under a header.")
            elif not layout.slots:
                others.append(layout)
                tell = warn if layout.numbers.columns.isin(layout.unused).any() else note
                tell(f"{sheet.source} was not read, as no header names a dimension of the rubric.")
            elif len(sheets) > 1 and not (wanted or layout.names_raters) and is_derived(sheet.name):
                others.append(layout)
                warn(
                    f"{sheet.source} was not read, as its name suggests a summary. If it holds a "
                    "rater's own ratings, list it with the others in `sheets`."
                )
            else:
                found.append((layout, data if isinstance(data, Path) else Path("table"), rater))
                note(layout.describe())
                said.pass_on()
                _warn_of_unread_numbers(layout)
    for name in wanted:
        if name_key(name) not in map(name_key, names):
            raise unknown("sheet", name, filter(None, names))
    if not found:
        headers = some((key for layout in others for key in layout.table.columns), 20)
        raise InputError(
            f"{some(shown_source(data) for data, _ in files)}: no column holds a dimension of the "
            f"rubric {rubric.name} ({some((each.name for each in rubric.dimensions), 10)}). The "
            f"headers are {headers or 'over no rows'}. "
            "Choose another `rubric`, or name the columns, as in columns: {DIMENSION: HEADER} or, "
            'with a row for each rater, {rater: HEADER, DIMENSION: "Q*"}. ' + starter_rubric(others)
        )
    return _with_raters(found, rubric)


def _with_raters(found: list[tuple[Layout, Path, str]], rubric: Rubric) -> list[tuple[Layout, str]]:
    """Where a sheet names no rater, take the name of the sheet or of the file."""
    paths = [path for layout, path, _ in found if not layout.names_raters]
    stems = [path.stem for path in dict.fromkeys(paths)]

    def rater(layout: Layout, path: Path, given: str) -> str:
        if layout.names_raters or given:
            return given
        if paths.count(path) > 1 and not rubric.find(layout.table.sheet):
            if len(stems) > 1:
                raise InputError(
                    f"{shown_path(path)}: cannot tell whether its sheets or the files are the "
                    "raters. Add a rater column, choose `sheets`, or give ratings: {RATER: FILE}."
                )
            return layout.table.sheet.strip()
        return path.stem if stems.count(path.stem) == 1 else f"{path.parent.name}/{path.name}"

    return [(layout, rater(layout, path, given)) for layout, path, given in found]


def check_choices(choices: Choices, tables: list[Table]) -> None:
    """Refuse a header in `columns` that no sheet has."""
    for header in choices.headers:
        if not any(table.find(header) or pattern_matches(table, header) for table in tables):
            names = (column.name for table in tables for column in table.columns.values())
            what = f"column of {some(table.source for table in tables)}"
            raise unknown(what, header, dict.fromkeys(filter(None, names)))


def _warn_of_unread_numbers(layout: Layout) -> None:
    """They may be ratings under a misspelt header."""
    keys, columns = list(layout.table.columns), layout.table.columns
    near = set(keys[max(0, min(map(keys.index, layout.slots)) - 1) :]) & set(layout.numbers.columns)
    if doubtful := [
        key
        for key in layout.unused
        if key in near and (columns[key].name or key != keys[0]) and not is_derived(key)
    ]:
        warn(
            f"{layout.table.source} has numbers that were not read: {some(doubtful, 10)}. If they "
            "are ratings, correct the header or the rubric; if not, give columns: {ignore: [...]}."
        )


def read_texts(path: Source, rubric: Rubric, choices: Choices) -> Layout:
    """Find the first sheet of a file that gives items their texts."""
    for sheet in read_sheets(path):
        layout = find_layout(sheet, Rubric(rubric.name, ()), Choices(choices.roles, [], {}))
        if layout and "item" in layout.roles and layout.roles.keys() & {"target", "response"}:
            return layout
    raise InputError(
        f"{shown_source(path)} needs the columns item, and target or response. If they have other "
        "headers, name them, as in columns: {item: HEADER, response: HEADER}."
    )
