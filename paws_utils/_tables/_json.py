"""JSON and JSON Lines, in the shapes that pandas and other tools write."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from paws_utils._core.errors import InputError, some
from paws_utils._tables._cells import as_text
from paws_utils._tables._sheet import Row, Sheet, check_limit, check_shape, grid

# Numbers keep their spelling, so that the id 1.10 is not 1.1.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None)


def is_json(content: bytes) -> bool:
    """Tell JSON from delimited text, whose first cell may also open with a bracket."""
    opening = rb'\s*(?:\{\s*["}]|\[\s*(?:[\[{"\]]|(?:[-+.\deE]+|true|false|null|NaN)\s*,))'
    return re.match(opening, content) is not None


def read_json(content: bytes, source: str) -> Sheet:
    """Read one record a line, or one document that holds the records."""
    try:
        if _is_line_by_line(content):
            return _sheet(_parse_lines(content, source), source, "line")
        records = _records(_parse(content, source, 1), source)
        check_limit(source, len(records), "rows")
        return _sheet(enumerate(records, 1), source, "record")
    except (UnicodeEncodeError, RecursionError):
        raise InputError(
            f"{source} holds half of a \\u character pair, or is nested too deeply. Write it "
            "again as a flat list of records."
        ) from None


def _is_line_by_line(content: bytes) -> bool:
    lines = (line for line in io.BytesIO(content) if line.strip())
    first = next(lines)
    if next(lines, None) is None:
        return False
    try:
        json.loads(first)
    except ValueError:
        return False
    return True


def _parse(content: bytes, source: str, line: int) -> Any:
    try:
        return _DECODER.decode(content.decode().rstrip())
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source}, line {line + error.lineno - 1}: not valid JSON ({error.msg}, character "
            f"{error.colno}). Mend that line. If it is the last, the file may be cut short."
        ) from None


def _parse_lines(content: bytes, source: str) -> Iterator[tuple[int, Any]]:
    check_limit(source, content.count(b"\n"), "rows")
    for number, line in enumerate(io.BytesIO(content), 1):
        if line.strip():
            yield number, _parse(line, source, number)


def _records(document: Any, source: str) -> list[Any]:
    """Find the list of records in a document, however it is laid out."""
    if isinstance(document, list):
        return document
    values = list(document.values())
    lists = [value for value in values if isinstance(value, list)]
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [document["columns"], *document["data"]]
    tables = [
        k for k, v in document.items() if isinstance(v, list) and v and isinstance(v[0], dict)
    ]
    if len(tables) > 1:
        raise InputError(
            f"{source} holds several lists of records: {some(tables)}. Save the one to use as a "
            "file of its own."
        )
    if tables:  # {"data": [...]}, perhaps beside a description
        return list(document[tables[0]])
    keyed = all(re.search(r"\d", key) for key in document)
    if lists and len(lists) == len(values) and not keyed and len(set(map(len, lists))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*lists, strict=True)]
    if values and all(isinstance(value, dict) for value in values):
        if keyed:
            return [{"": key, **record} for key, record in document.items()]
        keys = dict.fromkeys(key for column in values for key in column)
        return [{"": key} | {name: document[name].get(key) for name in document} for key in keys]
    if keyed:
        return [{"id": key, "prediction": value} for key, value in document.items()]
    return [document]


def _flatten(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, as_text(value)


def _sheet(records: Iterable[tuple[int, Any]], source: str, unit: str) -> Sheet:
    places: dict[str, int] = {}

    def rows() -> Iterator[Row]:
        named = None
        for number, record in records:
            if named not in (None, named := isinstance(record, dict)):
                raise InputError(
                    f"{source}, {unit} {number}: this is not the same kind of value as those "
                    'before it. Write each record as {"name": value, ...}.'
                )
            if named:
                cells = {places.setdefault(k, len(places)): text for k, text in _flatten(record)}
                check_shape(source, number, len(places))
                yield number, [cells.get(place, "") for place in range(len(places))]
            else:
                yield number, list(map(as_text, record if isinstance(record, list) else [record]))
        if places:  # the names are all known only now
            yield 0, list(places)

    cells = grid(rows(), source)[0].sort_index()
    return Sheet(cells, source, unit=unit, named=0 in cells.index)
