"""How large an input may be. Each limit lies well above PAWS's largest split, 645,652 pairs."""

from paws_utils._errors import InputError

LIMITS = {
    "bytes": 1_000_000_000,
    "bytes when unpacked": 2_000_000_000,
    "rows": 5_000_000,
    "columns": 20_000,
    "cells": 100_000_000,
    "characters in one sentence": 100_000,
}


def check_limit(source: str, size: int, unit: str, fix: str = "") -> None:
    """Refuse a size past its limit."""
    if size > LIMITS[unit]:
        fix = (
            fix or "Check that it is the right file; if so, split it or remove what is not needed."
        )
        raise InputError(f"{source} is past the limit of {LIMITS[unit]:,} {unit}. {fix}")


def check_shape(source: str, rows: int, columns: int) -> None:
    """Refuse a grid that is too long, too wide, or both together."""
    check_limit(source, rows, "rows")
    check_limit(source, columns, "columns")
    check_limit(source, rows * columns, "cells")
