"""From a path to sheets. A file's first bytes tell its format, whatever its name says."""

import difflib
import gzip
import io
import re
import zlib
from dataclasses import replace
from pathlib import Path

from paws_utils._errors import InputError, MissingDataError
from paws_utils._fingerprint import record_input
from paws_utils._tables._columnar import read_npy, read_parquet
from paws_utils._tables._delimited import read_delimited
from paws_utils._tables._encoding import to_utf8
from paws_utils._tables._json import is_json, read_json
from paws_utils._tables._limits import LIMITS, check_limit
from paws_utils._tables._sheet import Sheet
from paws_utils._tables._workbooks import read_workbook
from paws_utils._workspace import resolve, shown_path

# What often stands where a table should be.
_NOT_TABLES = {
    b"version https://git-lfs": "a Git LFS pointer. Fetch the file itself with `git lfs pull`",
    b"<!doctype html": "a web page. Download the raw file, or save the table as CSV or xlsx",
    b"<html": "a web page. Download the raw file, or save the table as CSV or xlsx",
    b"<?xml": "XML. Save the table as CSV or xlsx",
    b"%pdf": "a PDF. Save the table as CSV or xlsx",
}


def read_sheets(path: str | Path, *, hidden: bool = False) -> list[Sheet]:
    """Read the grids of a file: one for each worksheet that is not empty, else just one."""
    source = shown_path(path)
    content = _read_bytes(resolve(path), source)
    if content.startswith(b"\x1f\x8b"):
        content = _unpack(content, source)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        sheets = read_workbook(content, source, hidden)
    elif content.startswith(b"PAR1") and not content[4:5].isalnum():
        sheets = [read_parquet(content, source)]
    elif content.startswith(b"\x93NUMPY"):
        sheets = [read_npy(content, source)]
    else:
        _refuse_other_kinds(content, source)
        content, notes = to_utf8(content, source)
        content = _unwrap(content, notes)
        sheet = (read_json if is_json(content) else read_delimited)(content, source)
        sheets = [replace(sheet, notes=notes + sheet.notes)]
    if filled := [sheet for sheet in sheets if not sheet.cells.empty]:
        return filled
    raise InputError(f"{source} is empty. Check that it is the right file, and that it was saved.")


def _read_bytes(file: Path, source: str) -> bytes:
    try:
        if not file.exists():
            record_input(file)
            beside = [other.name for other in file.parent.glob("*")]
            nearest = difflib.get_close_matches(file.name, beside, n=1, cutoff=0.75)
            hint = f"Did you mean {nearest[0]!r}?" if nearest else "Check the path."
            raise MissingDataError(f"There is no file {file}. {hint}")
        if not file.is_file():
            raise InputError(f"{source} is a folder or a device, not a file. Name the file itself.")
        check_limit(source, file.stat().st_size, "bytes")
        return record_input(file).read_bytes()
    except OSError as error:
        raise InputError(
            f"Cannot read {file}: {error.strerror}. Check its name and its permissions."
        ) from None


def _unpack(content: bytes, source: str) -> bytes:
    try:
        with gzip.open(io.BytesIO(content)) as stream:
            # Seeking measures the content without holding it.
            unit = "bytes when unpacked"
            check_limit(source, stream.seek(LIMITS[unit] + 1), unit)
            stream.seek(0)
            return stream.read()
    except (OSError, EOFError, zlib.error):
        raise InputError(
            f"{source} is a damaged or incomplete gzip file. Copy or download it again."
        ) from None


def _unwrap(content: bytes, notes: list[str]) -> bytes:
    """Blank out a Markdown code fence, and comments above JSON. Lines keep their numbers."""
    if fenced := re.fullmatch(rb"(?s)```\w*(\n.*\n)```\s*", content):
        content = fenced[1]
        notes.append("Skipped the code fence around the table.")
    comments = re.match(rb"(?:\s*+(?:#|//).*\n)++", content)
    if comments and is_json(content[comments.end() : comments.end() + 1000]):
        content = b"\n" * comments[0].count(b"\n") + content[comments.end() :]
        notes.append("Skipped the comments above the first record.")
    return content


def _refuse_other_kinds(content: bytes, source: str) -> None:
    if content[257:263] in (b"ustar\0", b"ustar "):
        raise InputError(f"{source} is a tar archive. Unpack it, and name a file inside.")
    for opening, advice in _NOT_TABLES.items():
        if content[:100].lstrip().lower().startswith(opening):
            raise InputError(f"{source} is not a table but {advice}.")
