"""JSON and JSON Lines, in the shapes that pandas and other tools write."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from paws_utils._core.errors import InputError
from paws_utils._tables._cells import as_text
from paws_utils._tables._sheet import Row, Sheet, check_limit, check_shape, grid

# Numbers keep their spelling, so that the id 1.10 is not 1.1.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None)


def is_json(content: bytes) -> bool:
    """Tell JSON from delimited text, whose first cell may also open with a bracket."""
    opening = rb'\s*(?:\{\s*["}]|\[\s*(?:[\[{"\]]|(?:[-+.\deE]+|true|false|null|NaN)\s*,))'
    return re.match(opening, content) is not None


def read_json(content: bytes, source: str) -> list[Sheet]:
    """Read one record a line, or a document, in which each list of records counts as a sheet."""
    try:
        if _is_line_by_line(content):
            return [_sheet(_parse_lines(content, source), source, "line")]
        document = _parse(content, source, 1)
        tables = _named_lists(document) or {"": _records(document)}
        check_limit(source, max(map(len, tables.values())), "rows")
        return [
            _sheet(enumerate(records, 1), source + f", {name}" * (len(tables) > 1), "record", name)
            for name, records in tables.items()
        ]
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


def _named_lists(document: Any) -> dict[str, list[Any]]:
    """Find lists of records such as {"data": [...]}, perhaps beside a description."""
    lists: dict[str, list[Any]] = {}
    for key, value in document.items() if isinstance(document, dict) else []:
        if isinstance(value, list) and value and isinstance(value[0], dict):
            lists[key] = value
        elif not re.search(r"\d", key):  # under an id, a list is part of one record
            lists |= {f"{key}.{path}": inner for path, inner in _named_lists(value).items()}
    # The deeper lists count only where there is no other.
    lists = {path: found for path, found in lists.items() if path in document} or lists
    is_keyed_by_id = len(lists) > 1 and all(key.isdigit() for key in lists)
    return {} if is_keyed_by_id else lists


def _records(document: Any) -> list[Any]:
    """Find the records of any other document, however it is laid out."""
    if isinstance(document, list):
        return document
    values = list(document.values())
    lists = [value for value in values if isinstance(value, list)]
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [document["columns"], *document["data"]]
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


def _by_class(value: Any) -> Any:
    """Key scores by their class, as a classifier lists them in order of likelihood."""
    match value:
        case {"labels": [*labels], "scores": [*scores], **rest} if len(labels) == len(scores):
            return rest | {"scores": dict(zip(map(str, labels), scores, strict=True))}
        case [_, _, *_] if all(
            isinstance(x, dict) and x.keys() == {"label", "score"} for x in value
        ):
            return {str(entry["label"]): entry["score"] for entry in value}
    return value


def _flatten(value: Any, path: str, opens_lists: bool) -> Iterator[tuple[str, str]]:
    """Yield each field with its dotted path."""
    value = _by_class(value)
    if isinstance(value, dict) or (isinstance(value, list) and opens_lists):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flatten(item, f"{path}.{key}" if path else str(key), opens_lists)
    else:
        yield path, as_text(value)


def leaves(cells: "pd.Series[str]", name: str, source: str) -> pd.DataFrame:
    """Spread a column of JSON over a column for each field. Any other column gives none."""
    records: list[dict[str, str]] = []
    paths: dict[str, str] = {}
    try:
        for text in cells:
            value = _DECODER.decode(text or "{}")
            if not isinstance(value, dict | list):
                return pd.DataFrame(index=cells.index)
            records.append(dict(_flatten(value, name, opens_lists=True)))
            paths |= records[-1]
            check_shape(source, len(records), len(paths))
    except (json.JSONDecodeError, RecursionError):
        return pd.DataFrame(index=cells.index)
    return pd.DataFrame(records, cells.index, dtype="str").fillna("")


def _sheet(records: Iterable[tuple[int, Any]], source: str, unit: str, name: str = "") -> Sheet:
    places: dict[str, int] = {}

    def rows() -> Iterator[Row]:
        named = None
        for number, record in records:
            if isinstance(record, list) and any(isinstance(item, dict) for item in record):
                record = {"prediction": record}
            if named not in (None, named := isinstance(record, dict)):
                raise InputError(
                    f"{source}, {unit} {number}: this is not the same kind of value as those "
                    'before it. Write each record as {"name": value, ...}.'
                )
            if named:
                fields = _flatten(record, "", opens_lists=False)
                cells = {places.setdefault(path, len(places)): text for path, text in fields}
                check_shape(source, number, len(places))
                yield number, [cells.get(place, "") for place in range(len(places))]
            else:
                yield number, list(map(as_text, record if isinstance(record, list) else [record]))
        if places:  # the names are all known only now
            yield 0, list(places)

    cells = grid(rows(), source)[0].sort_index()
    return Sheet(cells, source, name, unit=unit, named=0 in cells.index)
