"""Tables whose cells have types: DataFrames, Parquet files and NumPy arrays."""

import io
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from paws_utils._core.errors import InputError
from paws_utils._tables._cells import as_text
from paws_utils._tables._sheet import Sheet, check_limit, check_shape, text_column, without_blanks

# Few rows are unpacked at a time, so that a file past the limit is refused before it fills memory.
_ROWS_IN_A_BATCH = 128


def read_frame(frame: pd.DataFrame, source: str) -> Sheet:
    """Read a DataFrame as the file that it would be saved as, with its row labels if it has any."""
    if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
        names = [name or "" for name in frame.index.names]
        frame = frame.reset_index(names=names, allow_duplicates=True)
    check_shape(source, *frame.shape)
    headers = frame.columns.to_frame().T.map(as_text).astype("str")
    try:
        columns = [_as_texts(column) for _, column in frame.items()]
    except UnicodeEncodeError as error:
        raise InputError(f"{source} has broken text: {error.object[:60]!r}. Correct it.") from None
    body = pd.DataFrame(dict(enumerate(columns)))
    cells = pd.concat([headers.set_axis(body.columns, axis=1), body])
    cells.index = pd.RangeIndex(1 - len(headers), len(body) + 1)
    return Sheet(without_blanks(cells), source, named=len(headers) == 1)


def _as_texts(column: "pd.Series[Any]") -> pd.api.extensions.ExtensionArray:
    if column.dtype.kind in "iubU" or column.dtype == "str":
        return pd.array(pa.array(column).cast(pa.large_string()), dtype="str")
    return text_column(column.tolist())


def read_parquet(content: bytes, source: str) -> Sheet:
    """Read a Parquet file. A nested field becomes a column such as outer.inner."""
    file = parquet.ParquetFile(pa.BufferReader(content))
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    check_shape(source, file.metadata.num_rows, file.metadata.num_columns)
    check_limit(source, sum(group.total_byte_size for group in groups), "bytes when unpacked")
    # A column of repeated values is far larger in memory than the file's own figures say.
    size = 0
    for batch in file.iter_batches(_ROWS_IN_A_BATCH, use_threads=False):
        for column in batch.columns:
            is_coded = pa.types.is_dictionary(column.type)
            size += (column.dictionary_decode() if is_coded else column).nbytes
        check_limit(source, size, "bytes when unpacked")
    frame = file.read().flatten().to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
    return read_frame(frame, source)


def read_npy(content: bytes, source: str) -> Sheet:
    """Read an array that `numpy.save` wrote."""
    matrix = pd.DataFrame(np.load(io.BytesIO(content), allow_pickle=False))
    check_shape(source, *matrix.shape)
    # NaN is spelt out, as a blank row would vanish and shift the rest.
    cells = matrix.map(lambda value: as_text(value) or "NaN").astype("str")
    return Sheet(cells.set_axis(matrix.index + 1), source)
