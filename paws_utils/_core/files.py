"""The one writer, and its formats. A file appears whole or not at all, whatever interrupts it."""

import json
import math
import os
import re
import shutil
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2

from paws_utils._core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

# Text that a spreadsheet would run as a formula. An apostrophe in front stops that; text that
# already has some gets one more, so that a reader can always undo the guard.
FORMULA = re.compile(r"(?![-+]?[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?\Z)'*[=+\-@]")
_TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader(__package__), autoescape=True)


def remove_partials(folder: Path) -> None:
    """Clear away what a killed process left half-written. No other writer may be at work there."""
    for path in folder.glob(".*.partial"):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def write_files(files: Mapping[Path, bytes | str]) -> None:
    """Write files so that a full disk replaces none of them."""
    partials = {path: path.with_name(f".{uuid.uuid4().hex}.partial") for path in files}
    try:
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with partials[path].open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
        for path, partial in partials.items():
            partial.replace(path)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Free some space, close any program that "
            "holds the file or choose another folder, then run again."
        ) from error
    finally:
        for partial in partials.values():
            if partial.exists():
                partial.unlink()


def write_file(path: Path, content: bytes | str) -> None:
    """Write one file atomically."""
    write_files({path: content})


def _guard(cell: Any) -> Any:
    return "'" + cell if isinstance(cell, str) and FORMULA.match(cell) else cell


def csv_text(table: "pd.DataFrame") -> str:
    """Format a table as CSV at full precision, with no index and no live formula."""
    guarded = table.rename(columns=_guard)
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind == "O":
            cells = [_guard(cell) for cell in table.iloc[:, position].tolist()]
            guarded.isetitem(position, cells)
    return guarded.to_csv(index=False, lineterminator="\n")


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def json_text(content: object) -> str:
    """Format a value as strict JSON: NumPy values become plain ones, and NaN becomes null."""
    return json.dumps(_plain(content), indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def render(name: str, /, **values: object) -> str:
    """Fill in one of the templates beside this file. Whatever a user wrote is escaped."""
    return _TEMPLATES.get_template(name).render(values)
