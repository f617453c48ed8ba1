"""Sheets that people fill in: write rows by key, read the answers back, and lose nothing.

A `Form` describes one kind of sheet. Its round trip has these steps:

1. `read_sheet`, `read_copies` and `read_rows` give the rows that came back.
2. `match_rows` ties each of them to a row that is asked for now.
3. `accept_answers` gives each asked row its answer, or refuses all faulty ones together.
4. `compare_with_log` finds the answers that changed or vanished since an earlier run.
5. `save_sheet` brings the sheet up to date, with all that people wrote in it.

Only the last step writes, so a refusal changes nothing.
"""

import io
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError, count, list_some
from paws_utils._core.files import csv_text, write_files
from paws_utils._core.fingerprint import fingerprint, record_input
from paws_utils._core.notes import note, remarks, warn
from paws_utils._core.paths import shown_path
from paws_utils._tables._cells import as_text, id_keys, is_absent, name_key
from paws_utils._tables._formats import Source, read_sheets, shown_source
from paws_utils._tables._header import find_header, to_table
from paws_utils._tables._sheet import Sheet

UNMATCHED = -1
# What several people wrote in one cell is joined by this.
SEPARATOR = " | "
# A workbook cuts a text short at 32,767 characters, so only its start can be compared.
_COMPARED_LENGTH = 10_000
_GUIDE = "guide"
# XML cannot hold these characters, so a workbook shows them as spaces.
_UNWRITABLE = "[\x00-\x08\x0b-\x1f\ufffe\uffff]"
# A workbook would read _x0041_ as the escape for a letter.
_ESCAPE_START = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,8})(\.\d{0,5}[1-9])?")


@dataclass(frozen=True)
class Form:
    """One kind of sheet.

    `columns` gives the kit's columns with their widths. Among them, `key` names a row, `evidence`
    is what people decide on, `answer` is what they fill in, and `free_text` is theirs to write in,
    as is any column that they add. `parse` turns the answers in a table of text into numbers, with
    NaN for any other text. `guide` has the lines of the workbook's instructions, and `validation`
    the arguments of openpyxl's DataValidation. A sheet that is replaced goes to `earlier_folder`.

    Since people can save over a sheet, a log keeps every answer that a run has accepted.
    `log_headers` maps the columns that it keeps to its own headers. If the form `restores`, an
    answer that vanishes from the sheet is put back, and otherwise it is only reported.
    """

    file_name: str
    columns: Mapping[str, int]
    key: tuple[str, ...]
    evidence: tuple[str, ...]
    answer: str
    parse: Callable[[pd.DataFrame], "pd.Series[float]"]
    free_text: tuple[str, ...] = ()
    guide: Sequence[str] = ()
    validation: Mapping[str, Any] = field(default_factory=dict)
    earlier_folder: str = "earlier_sheets"
    log_headers: Mapping[str, str] = field(default_factory=dict)
    restores: bool = False

    @property
    def log_name(self) -> str:
        return f"accepted_{self.answer}s.csv"


def comparable(texts: "pd.Series[str]") -> "pd.Series[str]":
    """Reduce each text to what survives a trip through any spreadsheet program."""
    composed = texts.astype("str").fillna("").str.normalize("NFC")
    spaced = composed.str.replace(f"({_UNWRITABLE}|\\s)+", " ", regex=True)
    return spaced.str.strip().str[:_COMPARED_LENGTH]


def read_rows(form: Form, source: Source, *, is_log: bool = False) -> pd.DataFrame:
    """Read a filled sheet in any format, from every worksheet: people split it among themselves.

    The table has the form's columns as text, which are empty where the file lacks them, and:

    - `number`, the answer as parsed, and `is_answered`, which is also true of a faulty answer
    - `cells`, a dict of all that the file has in the row, added columns included
    - `file` and `place`, as messages name them
    """
    needed = [*form.key, form.answer]
    headers = form.log_headers if is_log else {name: name for name in form.columns}
    names = {name_key(header): name for name, header in headers.items()}
    worksheets, records, places = 0, [], []
    for sheet in read_sheets(source, hidden="all"):
        if (cells := _named_cells(form, sheet, names)) is not None:
            worksheets += 1
            records += cells.to_dict("records")
            places += [f"{sheet.source}, {sheet.unit} {number}" for number in cells.index]
        elif sheet.name != _GUIDE:
            note(f"{sheet.source} was not read, as it lacks one of {list_some(needed)}.")
    if not worksheets:
        raise InputError(
            f"{shown_source(source)} is not like {form.file_name}: it needs the columns "
            f"{list_some(needed)}."
        )
    return _as_rows(form, records, places, shown_source(source))


def _named_cells(form: Form, sheet: Sheet, names: Mapping[str, str]) -> pd.DataFrame | None:
    """Return a worksheet's table under the form's names, or None if it lacks the key or answer."""
    start, _ = find_header(sheet, lambda text: name_key(text) in names)
    headers = [names.get(name_key(text)) for text in sheet.cells.iloc[start]]
    if not {*form.key, form.answer} <= set(headers):
        return None
    if headers.count(form.answer) > 1:
        raise InputError(
            f"{sheet.source} has several columns named {form.answer}. Rename all but the one "
            "that counts."
        )
    if start + 1 == len(sheet.cells):
        return pd.DataFrame()
    cells: pd.DataFrame = to_table(sheet, start).frame.apply(lambda texts: texts.str.strip())
    first_header = {name_key(header): header for header in reversed(cells.columns)}
    return cells.rename(
        columns={first_header[key]: names[key] for key in names & first_header.keys()}
    )


def _as_rows(
    form: Form,
    records: Sequence[Mapping[Any, Any]] = (),
    places: Sequence[str] = (),
    file: str = "",
) -> pd.DataFrame:
    rows = pd.DataFrame(list(records), columns=list(form.columns), dtype="str").fillna("")
    numbers = form.parse(rows)
    return rows.assign(
        number=numbers,
        is_answered=numbers.notna() | ~is_absent(rows[form.answer]),
        cells=pd.Series(records, dtype=object),
        file=file,
        place=pd.Series(places, dtype="str"),
    )


def combine_rows(form: Form, parts: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Put the rows of any number of files into one table."""
    return pd.concat([_as_rows(form), *parts], ignore_index=True)


def read_sheet(form: Form, folder: Path, *, is_log: bool = False) -> pd.DataFrame:
    """Read the folder's own sheet, or its log. Neither has rows until it is first written."""
    path = folder / (form.log_name if is_log else form.file_name)
    if not path.exists():
        return _as_rows(form)
    try:
        return read_rows(form, path, is_log=is_log)
    except InputError as error:
        raise InputError(
            f"{error} It may hold people's work, so it was left as it is. Repair it, or move it "
            "out of the output folder to get a new one."
        ) from None


def find_copies(form: Form, folder: Path) -> list[Path]:
    """List the other files with the sheet's name in theirs, such as "Copy of queue.ods"."""
    path = record_input(folder / form.file_name)
    pattern = record_input(folder / f"*{path.stem}*")
    files = (file for file in folder.glob(pattern.name) if file.is_file() and file != path)
    # Spreadsheet programs keep a lock file beside an open sheet.
    return sorted(file for file in files if not file.name.startswith((".", "~$")))


def read_copies(form: Form, folder: Path) -> dict[Path, pd.DataFrame]:
    """Read each copy beside the folder's sheet, and warn of those that cannot be read."""
    copies = {}
    for path in find_copies(form, folder):
        try:
            copies[path] = read_rows(form, path)
        except InputError as error:
            warn(f"{error} No {form.answer} was taken from it.")
    return copies


def match_rows(form: Form, rows: pd.DataFrame, asked: pd.DataFrame) -> pd.DataFrame:
    """Tie the rows that came back to those of `asked`, which has the key and the evidence.

    This adds `row`, a label of `asked` or UNMATCHED, and NAME_now for each column of evidence.
    """
    as_typed = rows.assign(**{name: id_keys(rows[name]) for name in form.key})
    # An exact key goes first, should two differ only in what a workbook cannot hold.
    found = _look_up(as_typed[list(form.key)], asked[list(form.key)])
    found = found.fillna(_look_up(_reduced(rows, form.key), _reduced(asked, form.key)))
    if found.isna().any():
        # A spreadsheet that opens a CSV turns the id 007 into 7, but leaves the texts.
        by_text = [*form.key[1:], *form.evidence]
        texts = _reduced(rows, by_text)
        twins = _look_up(texts, _reduced(asked, by_text)).where((texts != "").all(axis=1))
        is_taken = pd.MultiIndex.from_arrays([rows["file"], twins]).isin(
            list(zip(rows["file"], found, strict=True))
        )
        found = found.fillna(twins.mask(is_taken))
    matched = rows.assign(row=found.fillna(UNMATCHED).astype(int))
    return matched.join(asked[list(form.evidence)].add_suffix("_now"), on="row")


def _reduced(table: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame({name: comparable(table[name]) for name in names})


def _look_up(keys: pd.DataFrame, among: pd.DataFrame) -> "pd.Series[float]":
    """Give each row of `keys` the label of the only equal row of `among`, or NaN."""
    labels = {tuple(key): label for label, *key in among.drop_duplicates(keep=False).itertuples()}
    found = [labels.get(key, np.nan) for key in keys.itertuples(index=False, name=None)]
    return pd.Series(found, keys.index, float)


def _changed_evidence(form: Form, rows: pd.DataFrame) -> pd.DataFrame:
    """Tell for each cell of evidence whether it has changed. An empty one tells nothing."""
    changed = {}
    for name in form.evidence:
        then, now = comparable(rows[name]), comparable(rows[f"{name}_now"])
        changed[name] = (then != "") & (now != "") & (then != now)
    return pd.DataFrame(changed)


def accept_answers(form: Form, rows: pd.DataFrame, faults: "pd.Series[str]") -> "pd.Series[float]":
    """Return the answer to each asked row that has one, or refuse all faulty answers.

    `rows` are matched ones. `faults` says what the form's own rules find wrong with each answer,
    and is empty for a good one.
    """
    answered = rows[rows["is_answered"]]
    found = faults[answered.index]
    changed = _changed_evidence(form, answered)
    for label in answered.index[changed.any(axis=1)]:
        name = next(name for name in form.evidence if changed[name][label])
        found[label] = f"{_evidence_fault(form, answered.loc[label], name)} {found[label]}".strip()
    clashes = answered.groupby("row")["number"].transform("nunique") > 1
    found = found.mask(
        clashes & (found == ""),
        f"Another row gives another {form.answer}. Make them equal, empty one, or move the older "
        "file away.",
    )
    unknown = (
        f"Nothing with this {' and '.join(form.key)} was asked for. Correct the row or remove it, "
        "or move this file away."
    )
    refuse_faults(form, answered, found.mask(answered["row"] == UNMATCHED, unknown))
    return answered.groupby("row")["number"].first()


def _evidence_fault(form: Form, row: Any, name: str) -> str:
    return (
        f"It was given for the {name} {row[name][:200]!r}, but this {form.key[0]} has "
        f"{row[f'{name}_now'][:200]!r}. If a column was sorted alone, the rows were renumbered or "
        f"letters were garbled in a CSV, put that right. Otherwise empty the {form.answer} to "
        f"withdraw it, or empty its {name} to confirm it."
    )


def refuse_faults(form: Form, rows: pd.DataFrame, faults: "pd.Series[str]") -> None:
    """Stop if any row has a fault, and list them all with their places."""
    lines = [
        f"{row['place']}, {_row_name(form, row)}, {form.answer} {row[form.answer][:40]!r}: "
        f"{row['fault']}"
        for row in rows.assign(fault=faults)[faults != ""].to_dict("records")
    ]
    if lines:
        opening = f"Refused {count(len(lines), form.answer)}. No sheet or result was changed."
        raise InputError("\n- ".join([opening, *lines]))


def _row_name(form: Form, row: Any) -> str:
    """Name a row as "id '7'" or "item '7' on meaning"."""
    first, *others = form.key
    return " on ".join([f"{first} {row[first]!r}", *(row[name] for name in others)])


def compare_with_log(
    form: Form, folder: Path, asked: pd.DataFrame, answers: "pd.Series[float]"
) -> "pd.Series[float]":
    """Warn of accepted answers that have changed or vanished, and return the answers that count."""
    logged = match_rows(form, read_sheet(form, folder, is_log=True), asked)
    applies = (logged["row"] != UNMATCHED) & ~_changed_evidence(form, logged).any(axis=1)
    latest = logged[applies & logged["number"].notna()].drop_duplicates("row", keep="last")
    latest = latest.set_index("row")
    now = answers.reindex(latest.index)

    def described(rows: pd.DataFrame, what_happened: str) -> str:
        earlier = (f"{_row_name(form, row)} was {row[form.answer]}" for _, row in rows.iterrows())
        number = count(len(rows), form.answer)
        return f"{number} that an earlier run accepted {what_happened}: {list_some(earlier, 10)}."

    if len(changed := latest[now.notna() & (now != latest["number"])]):
        warn(f"{described(changed, 'changed')} {form.log_name} keeps the old and the new.")
    lost = latest[now.isna()]
    if lost.empty:
        return answers
    missing = described(lost, "went missing, as when someone saves over the sheet")
    if not form.restores:
        warn(f"{missing} {form.log_name} keeps them all.")
        return answers
    warn(f"{missing} All are restored. To withdraw one, remove it from {form.log_name} too.")
    return answers.combine_first(lost["number"])


def added_columns(form: Form, rows: pd.DataFrame) -> list[str]:
    """Name the columns that people have added, in any copy."""
    names = dict.fromkeys(name for cells in rows["cells"] for name in cells)
    return [name for name in names if name not in form.columns]


def with_free_text(form: Form, table: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Add what people wrote in the form's free text and in columns of their own, in any copy."""
    written = pd.DataFrame(rows["cells"].tolist(), rows["row"])
    table = table.copy()
    for name in (*form.free_text, *added_columns(form, rows)):
        texts = written.reindex(columns=[name])[name].dropna()
        joined = texts[texts != ""].groupby(level=0).agg(_join_once)
        table[name] = joined.astype("str").reindex(table.index, fill_value="")
    return table


def _join_once(texts: Iterable[str]) -> str:
    """Join the texts for one cell, though an earlier run may have joined some of them already."""
    parts: list[str] = []
    for text in texts:
        parts += [part for part in text.split(SEPARATOR) if part not in parts]
    return SEPARATOR.join(parts)


def save_sheet(form: Form, folder: Path, table: pd.DataFrame, as_read: str) -> str:
    """Write `table` as the folder's sheet, unless it has all that already, and log its answers.

    `as_read` is the fingerprint that the sheet had when it was read. A sheet that is replaced is
    kept, and the sentence returned says where.
    """
    path, texts = folder / form.file_name, table.map(as_text).astype("str")
    with remarks():
        present, logged = read_sheet(form, folder), read_sheet(form, folder, is_log=True)
    files: dict[Path, bytes | str] = {}
    log = pd.concat([logged, texts[texts[form.answer] != ""]])[list(form.log_headers)]
    if len(log):
        log = log.drop_duplicates(keep="last").rename(columns=form.log_headers)
        files[folder / form.log_name] = csv_text(log)
    replaced = ""
    if not (path.exists() and _has_same_content(form, present, texts)):
        if fingerprint(path) != as_read:
            raise InputError(
                f"{shown_path(path)} has changed since it was read, so it was left as it is. Run "
                "this again from the step that reads it."
            )
        if path.exists():
            copy = f"{form.earlier_folder}/{path.stem}-{as_read[:12]}{path.suffix}"
            files[folder / copy] = path.read_bytes()
            replaced = f"It was brought up to date; the one before is {copy}."
        # The rows that were there keep their order, and new ones follow.
        before = match_rows(form, present, texts)["row"]
        order = dict.fromkeys([*before[before != UNMATCHED], *table.index])
        files[path] = _workbook(form, table.loc[list(order)])
    write_files(files)
    # A study is to run this again when people change the sheet, and not because this run did.
    find_copies(form, folder)
    return replaced


def _has_same_content(form: Form, present: pd.DataFrame, texts: pd.DataFrame) -> bool:
    """Compare a sheet with a table, in any order of rows and however its answers are spelt."""

    def content(cells: pd.DataFrame) -> set[tuple[str, ...]]:
        cells = cells.reindex(columns=texts.columns).astype("str").fillna("")
        cells[form.answer] = form.parse(cells).astype("str").fillna(cells[form.answer])
        return set(_reduced(cells, list(cells.columns)).itertuples(index=False, name=None))

    return content(pd.DataFrame(present["cells"].tolist())) == content(texts)


def _workbook(form: Form, table: pd.DataFrame) -> bytes:
    """Lay out the table with its answers in yellow, and the guide on a worksheet of its own."""
    # openpyxl is slow to import, and a run that changes no sheet does not need it.
    from openpyxl import Workbook
    from openpyxl.styles import Font, PatternFill
    from openpyxl.worksheet.datavalidation import DataValidation

    # Added columns were read as text, and their numbers become numbers again.
    for name in table.columns.difference(list(form.columns)):
        table[name] = [float(x) if _PLAIN_NUMBER.fullmatch(x) else x for x in table[name]]
    book: Any = Workbook()
    sheet, guide = book.active, book.create_sheet(_GUIDE)
    sheet.title = Path(form.file_name).stem
    _fill(sheet, [list(table), *table.to_numpy(object)])
    _fill(guide, [[line] for line in form.guide])
    guide.column_dimensions["A"].width = 110
    for name, header in zip(table.columns, sheet[1], strict=True):
        header.font = Font(bold=True)
        sheet.column_dimensions[header.column_letter].width = form.columns.get(name, 24)
    answers = list(sheet.columns)[list(table).index(form.answer)][1:]
    for cell in answers:
        cell.fill = PatternFill("solid", fgColor="FFF2CC")
    if answers and form.validation:
        check = DataValidation(**form.validation, allow_blank=True, showErrorMessage=True)
        check.add(f"{answers[0].coordinate}:{answers[-1].coordinate}")
        sheet.add_data_validation(check)
    sheet.freeze_panes, sheet.auto_filter.ref = "A2", sheet.dimensions
    book.save(content := io.BytesIO())
    return content.getvalue()


def _fill(sheet: Any, rows: Iterable[Iterable[Any]]) -> None:
    from openpyxl.styles import Alignment

    wrapped = Alignment(wrap_text=True, vertical="top")
    for row, values in enumerate(rows, 1):
        for column, value in enumerate(values, 1):
            cell = sheet.cell(row, column)
            cell.alignment = wrapped
            if not isinstance(value, str):
                cell.value = None if pd.isna(value) else value
            elif value:
                cell.value = _ESCAPE_START.sub("_x005F_", re.sub(_UNWRITABLE, " ", value))
                # Text, and still text after someone edits the cell, even if it starts with =.
                cell.data_type, cell.quotePrefix = "s", True
