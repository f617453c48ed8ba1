"""From a path to sheets. A file's first bytes tell its format, whatever its name says."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import chardet
import numpy as np
import pandas as pd
import pyarrow as pa

from paws_utils._core.errors import InputError, list_some
from paws_utils._core.fingerprint import record_input
from paws_utils._core.notes import warn
from paws_utils._core.paths import not_found, resolve, shown_path
from paws_utils._tables._cells import as_text
from paws_utils._tables._delimited import read_delimited
from paws_utils._tables._json import is_json, read_json
from paws_utils._tables._sheet import LIMITS, Sheet, check_limit, check_shape, lines, without_blanks
from paws_utils._tables._workbooks import ERRORS, Hidden, read_workbook

Source = str | Path | pd.DataFrame

# Given every encoding that it knows, chardet takes Western text for rare ones.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "koi8-r", "cp866"),
    *("cp874", "gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949"),
)
# What the libraries raise for a file that is damaged or in another format.
_UNREADABLE = (ValueError, OSError, EOFError, MemoryError, zlib.error, pa.ArrowException, *ERRORS)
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
        sheets = [_read_frame(data, source)]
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
        if content.startswith(b"\x1f\x8b"):
            content = _unpack(content, source)
        if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return read_workbook(content, source, hidden)
        if content.startswith(b"PAR1") and not content[4:5].isalnum():
            return [_read_parquet(content, source)]
        if content.startswith(b"\x93NUMPY"):
            return [_read_npy(content, source)]
    except InputError:
        raise
    except _UNREADABLE as error:
        raise InputError(f"{source} cannot be read ({error}). {_FORMATS}") from None
    content = _as_utf8(content, source, encoding)
    if fenced := re.fullmatch(rb"(?s)```\w*(\n.*\n)```\s*", content):
        content = fenced[1]
    return read_json(content, source) if is_json(content) else [read_delimited(content, source)]


def _as_utf8(content: bytes, source: str, encoding: str) -> bytes:
    """Return text as UTF-8 with plain line feeds. `encoding` is for a file that is not Unicode."""
    found = chardet.detect(
        content,
        max_bytes=len(content) + 1,
        include_encodings=_ENCODINGS,
        prefer_superset=True,
        compat_names=False,
    )["encoding"]
    is_unicode = bool(found and found.startswith("utf"))
    taken = str(found if is_unicode else encoding or found or "utf-8")
    try:
        text = io.TextIOWrapper(io.BytesIO(content), taken).read()
    except (LookupError, UnicodeError) as error:
        raise InputError(f"{source} cannot be read as text ({error}). {_FORMATS}") from None
    if "\0" in text:
        raise InputError(f"{source} holds zero bytes, so it cannot be read as text. {_FORMATS}")
    if not (text.isascii() or taken.startswith("utf")):
        words = re.finditer(r"\b[^\s,;]{0,12}[^\0-\x7f\s][^\s,;]{0,12}|[^\0-\x7f]", text)
        warn(
            f"{source} is not Unicode, and was read as {taken}, which gives "
            f"{list_some(dict.fromkeys(repr(word[0]) for word in islice(words, 3)))}. If that is not "
            "what it says, save it as UTF-8, or set encoding, as in {encoding: cp1254}."
        )
    # Files that were joined end to end have a byte-order mark where each began.
    return text.replace("\n\ufeff", "\n").encode()


def _read_frame(frame: pd.DataFrame, source: str) -> Sheet:
    """Read a DataFrame as the file that it would be saved as, with its row labels if it has any."""
    if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
        names = [name or "" for name in frame.index.names]
        frame = frame.reset_index(names=names, allow_duplicates=True)
    check_shape(source, *frame.shape)
    headers = frame.columns.to_frame().T.map(as_text).astype("str")
    try:
        columns = [_texts(column) for _, column in frame.items()]
    except UnicodeEncodeError as error:
        raise InputError(f"{source} has broken text: {error.object[:60]!r}. Correct it.") from None
    body = pd.DataFrame(dict(enumerate(columns)))
    cells = pd.concat([headers.set_axis(body.columns, axis=1), body])
    cells.index = pd.RangeIndex(1 - len(headers), len(body) + 1)
    return Sheet(without_blanks(cells), source, named=len(headers) == 1)


def _texts(column: "pd.Series[Any]") -> "pd.Series[str]":
    is_plain = column.dtype.kind in "iuU" or column.dtype == "str"
    return pd.Series(column.array if is_plain else map(as_text, column.tolist()), dtype="str")


def _read_bytes(file: Path, source: str) -> bytes:
    try:
        if not record_input(file).exists():
            raise not_found(file)
        if not file.is_file():
            raise InputError(f"{source} is a folder or a device, not a file. Name the file itself.")
        check_limit(source, file.stat().st_size, "bytes")
        return file.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}. Check its name.") from None


def _unpack(content: bytes, source: str) -> bytes:
    with gzip.open(io.BytesIO(content)) as stream:
        # Seeking measures the content without holding it.
        check_limit(source, stream.seek(LIMITS["bytes when unpacked"] + 1), "bytes when unpacked")
        stream.seek(0)
        return stream.read()


def _read_parquet(content: bytes, source: str) -> Sheet:
    from pyarrow import parquet

    file = parquet.ParquetFile(pa.BufferReader(content))
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    check_shape(source, file.metadata.num_rows, file.metadata.num_columns)
    check_limit(source, sum(group.total_byte_size for group in groups), "bytes when unpacked")
    size = 0
    # A column of repeated values is far larger in memory than the file's own figures say.
    for batch in file.iter_batches(128, use_threads=False):
        for column in batch.columns:
            is_coded = pa.types.is_dictionary(column.type)
            size += (column.dictionary_decode() if is_coded else column).nbytes
        check_limit(source, size, "bytes when unpacked")
    frame = file.read().flatten().to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
    return _read_frame(frame, source)


def _read_npy(content: bytes, source: str) -> Sheet:
    matrix = pd.DataFrame(np.load(io.BytesIO(content), allow_pickle=False))
    check_shape(source, *matrix.shape)
    # NaN is spelt out, as a blank row would vanish and shift the rest.
    cells = matrix.map(lambda value: as_text(value) or "NaN").astype("str")
    return Sheet(cells.set_axis(matrix.index + 1), source)
