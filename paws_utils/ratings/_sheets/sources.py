"""Which files and sheets hold the ratings, whose they are, and a rubric that would fit them."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paws_utils import _tables as tables
from paws_utils._core.errors import InputError, some, unknown
from paws_utils._core.fingerprint import record_input
from paws_utils._core.notes import note, remarks, warn
from paws_utils._core.parameters import as_list, as_mapping
from paws_utils._core.paths import PACKAGE, resolve, shown_path
from paws_utils._stats import Floats
from paws_utils._tables import Column, Source, Table, name_key, read_sheets, shown_source
from paws_utils.ratings._rubric import MOST_POINTS, Rubric
from paws_utils.ratings._sheets.headers import RATING_ROLES, Choices, is_derived, is_rater, splits
from paws_utils.ratings._sheets.layout import Layout, find_layout

_MOST_DIMENSIONS = 30
SAMPLE = PACKAGE / "sample" / "ratings.csv"
_PREDICTIONS = "combined_predictions.csv"
_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".json", ".jsonl", ".parquet", ".gz")


def find_files(ratings: Any) -> list[tuple[Source, str]]:
    """Return each file with the rater that the user gave it, if any."""
    if _is_mapping(ratings):
        return _by_rater(as_mapping(ratings, "ratings"))
    entries = as_list(ratings, "ratings")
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
        given = as_mapping(machines, "machines").items()
        return [], _by_rater({name: _machine_file(entry)[0] for name, entry in given})
    names: list[str] = []
    files: list[tuple[Source, str]] = []
    for entry in as_list(machines, "machines"):
        if isinstance(entry, pd.DataFrame):
            files.append((entry, ""))
        elif str(entry) in raters:
            names.append(str(entry))
        elif (file := _machine_file(entry))[1]:
            files.append(file)
        elif resolve(file[0]).exists():
            files += find_files(file[0])
        else:
            raise InputError(
                f"{unknown('machine', str(entry), raters)} Or name a file of its ratings."
            )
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
    files: list[tuple[Source, str]], rubric: Rubric, choices: Choices, wanted: list[str]
) -> list[tuple[Layout, str]]:
    """Return each sheet of ratings with its rater, which is empty where the sheet names its own."""
    found, others, names = [], [], []
    for number, (data, rater) in enumerate(files, 1):
        path = Path(f"table {number}") if isinstance(data, pd.DataFrame) else resolve(data)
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
                found.append((layout, path, rater))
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


def check_choices(choices: Choices, read: list[Table]) -> None:
    """Refuse a header in `columns` that no sheet has."""
    for header in choices.headers:
        if not any(table.find(header) or tables.pattern_matches(table, header) for table in read):
            names = (column.name for table in read for column in table.columns.values())
            what = f"column of {some(table.source for table in read)}"
            raise unknown(what, header, dict.fromkeys(filter(None, names)))


def _warn_of_unread_numbers(layout: Layout) -> None:
    """They may be ratings under a misspelt header."""
    keys = list(layout.table.columns)
    start = max(min(map(keys.index, layout.slots)) - 1, not layout.table.columns[keys[0]].name)
    near = set(keys[start:]) & set(layout.numbers.columns)
    names = {key: layout.table.columns[key].name for key in layout.unused if key in near}
    if doubtful := [key for key, name in names.items() if not is_derived(name)]:
        warn(
            f"{layout.table.source} has numbers that were not read: {some(doubtful, 10)}. If they "
            "are ratings, correct the header or the rubric; if not, give columns: {ignore: [...]}."
        )


def read_texts(path: Source, rubric: Rubric, choices: Choices) -> Layout:
    """Find the first sheet of a file that gives items their texts."""
    unjoined = []
    for sheet in read_sheets(path):
        layout = find_layout(sheet, Rubric(rubric.name, ()), replace(choices, ratings=[]))
        if layout and layout.roles.keys() & {"target", "response", *choices.keep}:
            if layout.roles.keys() & {"item", "join"}:
                return layout
            unjoined.append(layout)
    if unjoined:  # Joining it will say which column it lacks.
        return unjoined[0]
    raise InputError(
        f"{shown_source(path)} needs the columns item, and target or response. If they have other "
        "headers, name them, as in columns: {item: HEADER, response: HEADER}."
    )


def starter_rubric(layouts: list[Layout]) -> str:
    """Return YAML with each likely dimension and the range seen in it, or nothing."""
    seen = defaultdict(list)
    for layout in layouts:
        for name, cells in _candidates(layout):
            seen[name].append(cells[~np.isnan(cells)])
    lines = []
    for name, parts in islice(seen.items(), _MOST_DIMENSIONS):
        values = np.concatenate(parts)
        if not len(values):
            continue
        low, high = values.min(), max(values.max(), values.min() + 1)
        step = next((s for s in (1, 0.5, 0.25, 0.1) if ((values / s).round(6) % 1 == 0).all()), 0)
        if high - low < MOST_POINTS:
            key = name if re.fullmatch(r"[^\W\d][\w ]*", name) else json.dumps(name)
            low, high = (low, high) if step else (np.floor(low), np.ceil(high))
            steps = "" if step == 1 else f", step: {step}"
            lines.append(f"  {key}: {{min: {low:zg}, max: {high:zg}{steps}}}")
    if not lines:
        return ""
    return (
        "Here is a rubric drawn from the sheet. Save it as a YAML file, keep the lines that are "
        "dimensions, set each min and max to the ends of its scale, and pass the file as `rubric`."
        "\n\ndimensions:\n" + "\n".join(lines)
    )


def _candidates(layout: Layout) -> Iterator[tuple[str, Floats]]:
    table, numbers = layout.table, layout.numbers
    values = dict(zip(numbers.columns, numbers.to_numpy().T, strict=True))
    keys = {key for key in (*layout.slots, *layout.unused) if key in values and not is_derived(key)}
    columns = {key: column for key, column in table.columns.items() if key in keys and column.name}
    if "dimension" in layout.roles:
        dimensions = table.frame[layout.roles["dimension"][0]].str.strip()
        for key in tables.candidates(table, RATING_ROLES["value"], columns) or columns:
            yield from ((n, values[key][dimensions == n]) for n in dimensions.unique() if n)
        return
    stems = Counter(n for column in columns.values() for n in {n for n, _ in splits(column.name)})
    is_stacked = any(column.above for column in columns.values())
    for key, column in columns.items():
        if column.above or not is_stacked:
            yield _dimension_name(column, stems), values[key]


def _dimension_name(column: Column, stems: Counter[str]) -> str:
    """Take the rater's part off a header."""
    if column.above:
        return column.above if is_rater(column.name) or column.name.isdigit() else column.name
    if is_rater(column.name):
        return "rating"
    found = [
        (name, rest) for name, rest in splits(column.name) if rest and name and not is_rater(name)
    ]
    marked = (name for test in (is_rater, str.isdigit) for name, rest in found if test(rest))
    # In meaning_ann, meaning_bo, grammar_ann and grammar_bo, both halves come back.
    crossed = (
        name
        for name, rest in found
        if min(stems[name], stems[rest]) > 1 and column.name.startswith(name)
    )
    return next(marked, "") or next(crossed, "") or column.name
