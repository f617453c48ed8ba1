"""Parquet and NumPy files, whose columns have types."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa

from paws_utils._errors import InputError
from paws_utils._tables._cells import as_text
from paws_utils._tables._limits import check_limit, check_shape
from paws_utils._tables._sheet import Sheet, grid, without_blanks


def read_parquet(content: bytes, source: str) -> Sheet:
    """Read a Parquet file."""
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(pa.BufferReader(content))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        check_shape(source, file.metadata.num_rows, file.metadata.num_columns)
        check_limit(source, sum(group.total_byte_size for group in groups), "bytes when unpacked")
        batches, size = [], 0
        # A column of repeated values is far larger in memory than the file's own figures say.
        for batch in file.iter_batches(4096):
            batches.append(batch)
            check_limit(source, size := size + batch.nbytes, "bytes when unpacked")
        table = pa.Table.from_batches(batches, file.schema_arrow).flatten()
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
