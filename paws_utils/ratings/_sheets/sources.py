"""Which files and sheets hold the ratings, and whose they are."""

from collections.abc import Mapping
from pathlib import Path

from paws_utils._core.errors import InputError, some, unknown
from paws_utils._core.fingerprint import record_input
from paws_utils._core.parameters import as_list, as_mapping
from paws_utils._core.paths import PACKAGE, resolve, shown_path
from paws_utils._tables import read_sheets
from paws_utils.ratings._rubric import Rubric, header_key
from paws_utils.ratings._sheets.headers import Choices, is_derived
from paws_utils.ratings._sheets.layout import Layout, find_layout
from paws_utils.ratings._sheets.starter import starter_rubric

SAMPLE = PACKAGE / "sample" / "ratings.csv"
_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".json", ".jsonl", ".parquet", ".gz")


def find_files(ratings: object) -> dict[Path, str]:
    """Return each file with the rater that the user gave it, if any."""
    if isinstance(ratings, Mapping) or str(ratings).lstrip().startswith("{"):
        return _by_rater(as_mapping(ratings, "ratings"))
    files: list[Path] = []
    for entry in as_list(ratings, "ratings"):
        path = SAMPLE if entry == "sample" else resolve(entry)
        if path.is_dir():
            inside = sorted(record_input(path).iterdir())
            # Excel keeps a lock file, ~$NAME.xlsx, beside each open workbook.
            files += [p for p in inside if p.suffix.lower() in _SUFFIXES and p.name[0] not in ".~"]
        else:
            files.append(path)
    if not files:
        raise InputError(f"ratings names no table: {ratings!r}. Give a file, or a folder of files.")
    return dict.fromkeys(files, "")


def _by_rater(paths: dict[str, str]) -> dict[Path, str]:
    files: dict[Path, str] = {}
    for rater, path in paths.items():
        if (other := files.setdefault(resolve(path), rater)) != rater:
            raise InputError(
                f"ratings gives {shown_path(path)} to both {other} and {rater}. Give each rater "
                "their own file, or name this one alone if it holds several raters."
            )
    return files


def read_layouts(
    files: dict[Path, str],
    rubric: Rubric,
    choices: Choices,
    wanted: list[str],
    notes: list[str],
    warnings: list[str],
) -> list[tuple[Layout, str]]:
    """Return each sheet of ratings with its rater, which is empty where the sheet names its own."""
    found, others, names = [], [], []
    for path in files:
        sheets = read_sheets(path, hidden=bool(wanted))
        for sheet in sheets:
            names.append(sheet.name)
            if wanted and sheet.name and header_key(sheet.name) not in map(header_key, wanted):
                notes.append(f"{sheet.source} was not read, as it is not among `sheets`.")
                continue
            layout = find_layout(sheet, rubric, choices)
            may_be_summary = len(sheets) > 1 and not wanted and not layout.names_raters
            if not layout.columns:
                if len(sheets) == 1:
                    raise InputError(f"{sheet.source} has a header but no rows of ratings.")
                notes.append(f"{sheet.source} was not read, as it has no rows under a header.")
            elif not layout.slots:
                others.append(layout)
                doubtful = any(map(layout.numeric, layout.unused))
                text = f"{sheet.source} was not read, as no header names a dimension of the rubric."
                (warnings if doubtful else notes).append(text)
            elif may_be_summary and is_derived(sheet.name):
                others.append(layout)
                warnings.append(
                    f"{sheet.source} was not read, as its name suggests a summary. If it holds a "
                    "rater's own ratings, list it with the others in `sheets`."
                )
            else:
                found.append((layout, path))
                notes += [layout.describe(), *layout.table.notes]
                warnings += _unread_numbers(layout)
    for name in wanted:
        if header_key(name) not in map(header_key, names):
            raise unknown("sheet", name, filter(None, names))
    if not found:
        raise InputError(
            f"{some(map(shown_path, files))}: no column holds a dimension of the rubric "
            f"{rubric.name} ({some((each.name for each in rubric.dimensions), 10)}). The headers "
            f"are {some((c.label for x in others for c in x.columns), 20) or 'over no rows'}. "
            "Choose another `rubric`, or name the columns, as in columns: {DIMENSION: HEADER}. "
            + starter_rubric(others)
        )
    return _with_raters(found, files, rubric)


def _with_raters(
    found: list[tuple[Layout, Path]], files: dict[Path, str], rubric: Rubric
) -> list[tuple[Layout, str]]:
    """Where a sheet names no rater, take the name of the sheet or of the file."""
    nameless = [(layout, path) for layout, path in found if not layout.names_raters]
    paths = [path for _, path in nameless]
    stems = [path.stem for path in dict.fromkeys(paths)]

    def rater(layout: Layout, path: Path) -> str:
        if layout.names_raters or files[path]:
            return files[path]
        if paths.count(path) > 1 and not rubric.find(layout.sheet):
            if len(stems) > 1:
                raise InputError(
                    f"{shown_path(path)}: cannot tell whether its sheets or the files are the "
                    "raters. Add a rater column, choose `sheets`, or give ratings: {RATER: FILE}."
                )
            return layout.sheet.strip()
        return path.stem if stems.count(path.stem) == 1 else f"{path.parent.name}/{path.name}"

    return [(layout, rater(layout, path)) for layout, path in found]


def check_choices(choices: Choices, layouts: list[Layout]) -> None:
    """Refuse a header in `columns` that no sheet has."""
    columns = [column for layout in layouts for column in layout.columns]
    for header in choices.headers:
        if not any(column.is_called(header) for column in columns):
            what = f"column of {some(layout.table.source for layout in layouts)}"
            raise unknown(what, header, dict.fromkeys(c.name for c in columns if c.name))


def _unread_numbers(layout: Layout) -> list[str]:
    """Warn of what may be ratings under a misspelt header."""
    start = min(map(layout.columns.index, layout.slots))
    doubtful = [
        column.label
        for column in layout.unused
        if layout.columns.index(column) >= start - 1
        and (column.name or layout.columns.index(column))
        and layout.numeric(column)
        and not is_derived(f"{column.above} {column.name}")
    ]
    return [
        f"{layout.table.source} has numbers that were not read: {some(doubtful, 10)}. "
        "If they are ratings, mend the header or the rubric; if not, give columns: {ignore: [...]}."
    ] * bool(doubtful)


def read_texts(path: str | Path, rubric: Rubric, choices: Choices) -> Layout:
    """Find the first sheet of a file that gives items their texts."""
    for sheet in read_sheets(path):
        layout = find_layout(sheet, Rubric(rubric.name, ()), Choices(choices.roles, []))
        if "item" in layout.roles and layout.roles.keys() & {"target", "response"}:
            return layout
    raise InputError(
        f"{shown_path(path)} needs the columns item, and target or response. If they have other "
        "headers, name them, as in columns: {item: HEADER, response: HEADER}."
    )
