"""From a path to sheets. A file's first bytes tell its format, whatever its name says.

The reader of each format but delimited text is imported only when such a file is met.
"""

import gzip
import io
import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Literal

import chardet
import pandas as pd
import pyarrow as pa

from paws_utils._core.errors import InputError, list_some
from paws_utils._core.fingerprint import record_input
from paws_utils._core.notes import warn
from paws_utils._core.paths import not_found, resolve, shown_path
from paws_utils._tables._delimited import read_delimited
from paws_utils._tables._sheet import LIMITS, Sheet, blocks, check_limit, lines

Source = str | Path | pd.DataFrame
# The hidden worksheets to read.
Hidden = Sequence[str] | Literal["all"]

_GZIP = b"\x1f\x8b"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARQUET = re.compile(rb"PAR1[^0-9A-Za-z]")
_NPY = b"\x93NUMPY"
# The first cell of delimited text may open with a bracket too, so this looks a little further.
_JSON = re.compile(rb'\s*(?:\{\s*["}]|\[\s*(?:[\[{"\]]|(?:[-+.\deE]+|true|false|null|NaN)\s*,))')
_CODE_FENCE = re.compile(rb"(?s)```\w*(\n.*\n)```\s*")
_LFS_POINTER = re.compile(rb"version https://\S+/spec/v1\s+oid sha256:")
# Given every encoding that it knows, chardet takes Western text for rare ones.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "koi8-r", "cp866"),
    *("cp874", "gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949"),
)
_DETECTED_BYTES = 2_000_000
# What the libraries raise for a file that is damaged or in another format.
_UNREADABLE = (ValueError, OSError, EOFError, MemoryError, zlib.error, pa.ArrowException)
_FORMATS = (
    "The formats that are read are CSV, TSV, JSON, JSON Lines, Parquet, xlsx, xls, ods and npy, "
    "each also gzipped. Unpack an archive, and export the data of SPSS, Stata, SAS, R or a pickle "
    "as CSV. If it is in one of these formats, it is damaged or has a password: save it again."
)


def shown_source(data: Source) -> str:
    """Name a file or a DataFrame in a message."""
    return "the DataFrame" if isinstance(data, pd.DataFrame) else shown_path(data)


def read_sheets(data: Source, *, hidden: Hidden = (), encoding: str = "") -> list[Sheet]:
    """Read the grids of a file: one, or each worksheet that is visible or named in `hidden`."""
    source = shown_source(data)
    if isinstance(data, pd.DataFrame):
        from paws_utils._tables._frames import read_frame

        sheets = [read_frame(data, source)]
    else:
        sheets = read_content(_read_bytes(resolve(data), source), source, hidden, encoding)
    if filled := [sheet for sheet in sheets if not sheet.cells.empty]:
        return filled
    raise InputError(f"{source} is empty. Check that it is the right file, and that it was saved.")


def read_lines(path: str | Path, encoding: str = "") -> Iterator[str]:
    """Read a file of prose."""
    source = shown_path(path)
    return lines(_as_utf8(_read_bytes(resolve(path), source), source, encoding), source)


def read_content(
    content: bytes, source: str, hidden: Hidden = (), encoding: str = ""
) -> list[Sheet]:
    """Read the grids in a file's bytes."""
    try:
        if content.startswith(_GZIP):
            content = _unpack(content, source)
        if content.startswith(_WORKBOOKS):
            from paws_utils._tables._workbooks import read_workbook

            return read_workbook(content, source, hidden)
        if _PARQUET.match(content) or content.startswith(_NPY):
            from paws_utils._tables._frames import read_npy, read_parquet

            read = read_npy if content.startswith(_NPY) else read_parquet
            return [read(content, source)]
    except InputError:
        raise
    except _UNREADABLE as error:
        raise InputError(f"{source} cannot be read ({error}). {_FORMATS}") from None
    content = _as_utf8(content, source, encoding)
    if fenced := _CODE_FENCE.fullmatch(content):
        content = fenced[1]
    if _JSON.match(content):
        from paws_utils._tables._json import read_json

        return read_json(content, source)
    return [read_delimited(content, source)]


def _read_bytes(file: Path, source: str) -> bytes:
    try:
        if not record_input(file).exists():
            raise not_found(file)
        if not file.is_file():
            raise InputError(f"{source} is a folder or a device, not a file. Name the file itself.")
        check_limit(source, file.stat().st_size, "bytes")
        content = file.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}. Check its name.") from None
    if _LFS_POINTER.match(content):
        raise InputError(
            f"{source} is a Git LFS pointer: a few lines that stand in for the real file, which "
            "was not downloaded. Run `git lfs pull` in its repository, or download the file itself."
        )
    return content


def _unpack(content: bytes, source: str) -> bytes:
    with gzip.open(io.BytesIO(content)) as stream:
        # Seeking measures the content without holding it.
        check_limit(source, stream.seek(LIMITS["bytes when unpacked"] + 1), "bytes when unpacked")
        stream.seek(0)
        return stream.read()


def _as_utf8(content: bytes, source: str, encoding: str) -> bytes:
    """Return text as UTF-8 with plain line feeds. `encoding` is for a file that is not Unicode."""
    # ASCII reads alike in most encodings, so the evidence starts where it ends.
    start = next((start for start, block in blocks(content) if block.max() > 127), 0)
    detected = chardet.detect(
        content[start : start + 2 * _DETECTED_BYTES],
        max_bytes=_DETECTED_BYTES,
        include_encodings=_ENCODINGS,
        prefer_superset=True,
        compat_names=False,
    )["encoding"]
    if not encoding or str(detected).startswith("utf"):
        encoding = detected or "utf-8"
    try:
        text = content.decode(encoding)
    except (LookupError, UnicodeError) as error:
        raise InputError(f"{source} cannot be read as text ({error}). {_FORMATS}") from None
    if "\0" in text:
        raise InputError(f"{source} holds zero bytes, so it cannot be read as text. {_FORMATS}")
    if not (text.isascii() or encoding.startswith("utf")):
        words = re.finditer(r"\b[^\s,;]{0,12}[^\0-\x7f\s][^\s,;]{0,12}|[^\0-\x7f]", text)
        examples = list_some(dict.fromkeys(repr(word[0]) for word in islice(words, 3)))
        warn(
            f"{source} is not Unicode, and was read as {encoding}, which gives {examples}. If that "
            "is not what it says, save it as UTF-8, or set encoding, as in {encoding: cp1254}."
        )
    if encoding != "utf-8":
        content = text.encode()
    if "\r" in text:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if "\ufeff" in text:  # Files that were joined end to end have this mark where each began.
        content = re.sub("(?m)^(?:\ufeff)+".encode(), b"", content)
    return content
