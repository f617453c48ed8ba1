"""From a path to sheets. A file's first bytes tell its format, whatever its name says."""

import difflib
import gzip
import io
import re
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from paws_utils._core.errors import InputError, MissingDataError
from paws_utils._core.fingerprint import record_input
from paws_utils._core.notes import note
from paws_utils._core.paths import resolve, shown_path
from paws_utils._tables._cells import as_text
from paws_utils._tables._delimited import read_delimited
from paws_utils._tables._encoding import to_utf8
from paws_utils._tables._json import is_json, read_json
from paws_utils._tables._sheet import LIMITS, Sheet, check_limit, check_shape, grid, without_blanks
from paws_utils._tables._workbooks import read_workbook

Source = str | Path | pd.DataFrame

_EXPORT = "Export the table as CSV"
# What often stands where a table should be, by the pattern of its first bytes.
_NOT_TABLES = {
    rb"\s*version https://git-lfs": "a Git LFS pointer. Fetch the file itself with `git lfs pull`",
    rb"(?i)\s*<(!doctype )?html": "a web page. Download the raw file, or save the table as CSV",
    rb"(?i)\s*<\?xml": "XML. Save the table as CSV or xlsx",
    rb"\s*%PDF": "a PDF. Save the table as CSV or xlsx",
    rb"(?s).{257}ustar[\0 ]": "a tar archive. Unpack it, and name a file inside",
    rb"\$FL[23]@\(#\)|(?s:.{,80})SPSS PORT FILE": f"an SPSS file. {_EXPORT} (File > Save As)",
    rb"<stata_dta>|[f-s][\1\2][\1]\0": f"a Stata file. {_EXPORT} with `export delimited`",
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB": f"a SAS file. {_EXPORT} with PROC EXPORT",
    rb"RD[ABX][23]\n|X\n\0\0\0[\2\3]": f"an R data file. {_EXPORT} with write.csv",
    rb"\x80[\2-\5]": f"a Python pickle, which could run code. {_EXPORT} or Parquet with pandas",
    rb"BZh[1-9]1AY&SY|\xfd7zXZ\0": "a bzip2 or xz archive. Unpack it, or export R's data as CSV",
}


def shown_source(data: Source) -> str:
    """Name a file or a DataFrame in a message."""
    return "the DataFrame" if isinstance(data, pd.DataFrame) else shown_path(data)


def read_sheets(data: Source, *, hidden: bool = False) -> list[Sheet]:
    """Read the grids of a file: one for each worksheet that is not empty, else just one."""
    source = shown_source(data)
    if isinstance(data, pd.DataFrame):
        sheets = [_read_frame(data, source)]
    else:
        sheets = read_content(_read_bytes(resolve(data), source), source, hidden)
    if filled := [sheet for sheet in sheets if not sheet.cells.empty]:
        return filled
    raise InputError(f"{source} is empty. Check that it is the right file, and that it was saved.")


def read_content(content: bytes, source: str, hidden: bool = False) -> list[Sheet]:
    """Read the grids in a file's bytes."""
    if content.startswith(b"\x1f\x8b"):
        content = _unpack(content, source)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(content, source, hidden)
    if content.startswith(b"PAR1") and not content[4:5].isalnum():
        return [read_parquet(content, source)]
    if content.startswith(b"\x93NUMPY"):
        return [read_npy(content, source)]
    for signature, advice in _NOT_TABLES.items():
        if re.match(signature, content[:1000]):
            raise InputError(f"{source} is not a table that can be read, but {advice}.")
    content = _unwrap(to_utf8(content, source))
    return read_json(content, source) if is_json(content) else [read_delimited(content, source)]


def read_text(path: str | Path) -> str:
    """Read a file of prose."""
    return to_utf8(_read_bytes(resolve(path), shown_path(path)), shown_path(path)).decode()


def _read_frame(frame: pd.DataFrame, source: str) -> Sheet:
    """Read a DataFrame as the file that it would be saved as, with its row labels if it has any."""
    if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
        names = [name or "" for name in frame.index.names]
        frame = frame.reset_index(names=names, allow_duplicates=True)
    levels = frame.columns.nlevels
    columns = {
        place: [as_text(cell) for cell in [*np.atleast_1d(np.array(name, object)), *cells.tolist()]]
        for place, (name, cells) in enumerate(frame.items())
    }
    try:
        cells = pd.DataFrame(columns, range(1 - levels, len(frame) + 1), dtype="str")
    except UnicodeEncodeError as error:
        raise InputError(f"{source} has broken text: {error.object[:60]!r}. Correct it.") from None
    return Sheet(without_blanks(cells), source, named=levels == 1)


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


def _unwrap(content: bytes) -> bytes:
    """Blank out a Markdown code fence, and comments above JSON. Lines keep their numbers."""
    if fenced := re.fullmatch(rb"(?s)```\w*(\n.*\n)```\s*", content):
        content = fenced[1]
        note("Skipped the code fence around the table.")
    comments = re.match(rb"(?:\s*+(?:#|//).*\n)++", content)
    if comments and is_json(content[comments.end() : comments.end() + 1000]):
        content = b"\n" * comments[0].count(b"\n") + content[comments.end() :]
        note("Skipped the comments above the first record.")
    return content


def read_parquet(content: bytes, source: str) -> Sheet:
    """Read a Parquet file."""
    from pyarrow import parquet

    try:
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
        table = file.read().flatten()
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"{source} is a damaged or incomplete Parquet file ({error}). Fetch it again."
        ) from None
    columns = {
        place: pd.array(
            pa.chunked_array([[name], *_texts(column).chunks], pa.large_string()), "str"
        )
        for place, (name, column) in enumerate(zip(table.column_names, table.columns, strict=True))
    }
    return Sheet(without_blanks(pd.DataFrame(columns)), source, named=True)


def _texts(column: pa.ChunkedArray) -> pa.ChunkedArray:
    kinds = (pa.types.is_string, pa.types.is_large_string, pa.types.is_integer)
    if any(is_kind(column.type) for is_kind in kinds):
        return column.cast(pa.large_string())
    return pa.chunked_array([map(as_text, column.to_pylist())], pa.large_string())


def read_npy(content: bytes, source: str) -> Sheet:
    """Read a NumPy array of one or two dimensions. A pickle is never loaded: it could run code."""
    try:
        array = np.load(io.BytesIO(content), allow_pickle=False)
    except (ValueError, EOFError, MemoryError):
        raise InputError(
            f"{source} is cut short or holds Python objects. Save a plain array, as with "
            "numpy.save(path, numpy.asarray(scores, dtype=float))."
        ) from None
    if array.ndim not in (1, 2) or not array.size:
        raise InputError(f"{source} has the shape {array.shape}. Save one row for each pair.")
    matrix = array.reshape(len(array), -1)
    check_shape(source, *matrix.shape)
    # NaN is spelt out, as a blank row would vanish and shift the rest.
    rows = ([as_text(value) or "NaN" for value in row] for row in matrix.tolist())
    return Sheet(grid(enumerate(rows, 1), source)[0], source)
