"""The workbook in which people decide the disputed cells."""

import io
import re
import string

import pandas as pd

from paws_utils._core.errors import InputError, count
from paws_utils._core.files import csv_text, write_file
from paws_utils._core.fingerprint import fingerprint, record_input
from paws_utils._core.paths import shown_path
from paws_utils.ratings._adjudicate import (
    ACCEPTED,
    LOGGED,
    Adjudication,
    accepted_decisions,
    with_texts,
)
from paws_utils.ratings._decisions import UNWRITABLE

FORMAT_VERSION = 1
_EARLIER = "earlier_queues"
_WIDTHS = {
    "item": 14,
    "dimension": 21,
    "target": 45,
    "response": 45,
    "ratings": 16,
    "who_decides": 18,
    "lowest": 9,
    "highest": 10,
    "decision": 11,
    "note": 30,
    "copied": 24,
}
_GUIDE = (
    "Fill in the yellow decision column of the sheet named queue, from lowest to highest.",
    "one rater decides: one person chooses a rating within the earlier ones.",
    "two raters decide: two people agree on a rating, anywhere on the scale.",
    "re-examine: look at the item again, and choose one of the two values.",
    "You may sort, filter, add notes and leave rows for later. Leave item, dimension and ratings "
    "as they are: they tie a decision to its cell.",
)


def queue_table(adjudication: Adjudication) -> pd.DataFrame:
    """Return the rows of queue.xlsx: one for each disputed cell, with any decision made so far."""
    rows = with_texts(adjudication.disputed, adjudication.ratings)
    rows = rows.rename(columns={"rule": "who_decides", "value": "decision"})
    return rows.assign(copied=adjudication._copied[rows.index])[list(_WIDTHS)]


def save_queue(adjudication: Adjudication) -> list[str]:
    """Write queue.xlsx in the adjudication's output_dir, and return sentences that say so.

    A queue that has every disputed cell and decision stays untouched. Any other is first copied
    to earlier_queues/, so that nothing that people put in it is lost. Each decision also joins
    accepted_decisions.csv, which only grows.
    """
    path = adjudication._queue
    if path is None:
        raise InputError("Give adjudicate an output_dir, so that it reads any queue there first.")
    if fingerprint(path) != adjudication._queue_as_read:
        raise InputError(
            f"{shown_path(path)} has changed since its decisions were read, so it was left as it "
            "is. Run adjudicate again."
        )
    sentences = [f"{path.name} lists {count(len(adjudication.disputed), 'disputed cell')}."]
    if not adjudication._queue_is_current:
        content = _workbook(adjudication)
        if path.exists():
            copy = path.parent / _EARLIER / f"queue-{adjudication._queue_as_read[:12]}.xlsx"
            write_file(copy, path.read_bytes())
            sentences.append(
                f"It was brought up to date; the one before is {_EARLIER}/{copy.name}."
            )
        write_file(path, content)
        # A study is to run this again when people change the queue, not because this run did.
        record_input(path)
        record_input(path.with_name(f"*{path.stem}*"))
    decided = adjudication.record.loc[adjudication.record["status"] == "decided", LOGGED]
    log = pd.concat([accepted_decisions(path.parent), decided]).drop_duplicates(keep="last")
    if len(log):
        write_file(path.with_name(ACCEPTED), csv_text(log))
    return sentences


def _workbook(adjudication: Adjudication) -> bytes:
    # openpyxl is slow to import, and only this needs it.
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font, PatternFill
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook()
    sheet, guide = book.worksheets[0], book.create_sheet("guide")
    sheet.title = "queue"
    rows, ratings = queue_table(adjudication), adjudication.ratings
    scales = [
        f"{each.name}: {each.scale}"
        + (f"; high means {each.high_means}." if each.high_means else ".")
        for each in ratings.rubric.dimensions
    ]
    origin = [f"These ratings are marked as {ratings.provenance}."] * bool(ratings.provenance)
    lines = [*_GUIDE, *scales, *origin, f"Paws Eval queue, format_version {FORMAT_VERSION}"]
    wrapped = Alignment(wrap_text=True, vertical="top")
    for page, table in ((sheet, [list(rows), *rows.to_numpy()]), (guide, [[x] for x in lines])):
        for row, values in enumerate(table, 1):
            for column, value in enumerate(values, 1):
                cell = page.cell(row, column)
                cell.alignment = wrapped
                if not isinstance(value, str):
                    cell.value = None if pd.isna(value) else value
                elif value:
                    cell.value = _writable(value)
                    # Text, and still text after someone edits the cell, even if it starts with =.
                    cell.data_type, cell.quotePrefix = "s", True

    letter = dict(zip(_WIDTHS, string.ascii_uppercase, strict=False))
    yellow = PatternFill("solid", fgColor="FFF2CC")
    for row in range(2, len(rows) + 2):
        sheet[f"{letter['decision']}{row}"].fill = yellow
    if len(rows):
        whole = all((each.points % 1 == 0).all() for each in ratings.rubric.dimensions)
        # The bounds refer to the row's own cells, so they stay right however people sort the rows.
        check = DataValidation(
            type="whole" if whole else "decimal",
            operator="between",
            formula1=f"${letter['lowest']}2",
            formula2=f"${letter['highest']}2",
            allow_blank=True,
            showErrorMessage=True,
            errorTitle="Outside the allowed range",
            error="Give a rating from this row's lowest to its highest.",
        )
        check.add(f"{letter['decision']}2:{letter['decision']}{len(rows) + 1}")
        sheet.add_data_validation(check)
    for name, width in _WIDTHS.items():
        sheet[f"{letter[name]}1"].font = Font(bold=True)
        sheet.column_dimensions[letter[name]].width = width
    sheet.freeze_panes = "A2"
    sheet.auto_filter.ref = sheet.dimensions
    guide.column_dimensions["A"].width = 110
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def _writable(text: str) -> str:
    """Keep a text within XML, and keep _x0041_ from being read as the escape for a letter."""
    return re.sub(r"_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", re.sub(UNWRITABLE, " ", text))
