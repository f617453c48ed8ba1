"""JSON and JSON Lines. A nested field becomes a column such as outer.inner."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest
from typing import Any

import pandas as pd

from paws_utils._core.errors import InputError
from paws_utils._tables._cells import as_text
from paws_utils._tables._sheet import Sheet, check_shape, lines, text_column, without_blanks

# Numbers keep their spelling, so that the id 1.10 is not 1.1.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None)
# Records turn into compact columns this many at a time, which bounds the memory.
_RECORDS_IN_A_BATCH = 5_000


def read_json(content: bytes, source: str) -> list[Sheet]:
    """Read one record a line, or a document, in which each list of records counts as a sheet."""
    try:
        if _has_a_record_a_line(content):
            return [_sheet(_parse_lines(content, source), source, "line")]
        document = _parse(content.decode(), source, 1)
        tables = _named_lists(document) or {"": _records(document)}
        sheets = []
        for name, records in tables.items():
            place = f"{source}, {name}" if len(tables) > 1 else source
            sheets.append(_sheet(enumerate(records, 1), place, "record", name))
        return sheets
    except (UnicodeEncodeError, RecursionError):
        raise InputError(
            f"{source} holds half of a \\u character pair, or is nested too deeply. Write it "
            "again as a flat list of records."
        ) from None


def leaves(cells: "pd.Series[str]", name: str, source: str) -> pd.DataFrame:
    """Spread a column of JSON over a column for each field. Any other column gives none."""
    records: list[dict[str, Any]] = []
    paths: dict[str, Any] = {}
    try:
        for text in cells.tolist():
            records.append(_flatten(_DECODER.decode(text or "{}"), name, opens_lists=True))
            paths |= records[-1]
            check_shape(source, len(records), len(paths))
    except (json.JSONDecodeError, RecursionError):
        return pd.DataFrame(index=cells.index)
    if name in paths:  # Some cell is a bare value.
        return pd.DataFrame(index=cells.index)
    return pd.DataFrame(_columns(records, paths), cells.index).fillna("")


def values_by_path(cells: "pd.Series[str]", name: str, source: str) -> dict[str, list[str]]:
    """Gather a column's values under its name, or if it is JSON, under the path of each field.

    In a path, * stands for a position in a list of several entries.
    """
    fields = leaves(cells, name, source)
    paths = [tuple(path.split(".")) for path in fields.columns]
    long_lists = {path[:depth] for path in paths for depth, step in enumerate(path) if step == "1"}
    values: dict[str, list[str]] = {}
    for path in paths:
        steps = (
            "*" if step.isdecimal() and path[:depth] in long_lists else step
            for depth, step in enumerate(path)
        )
        values.setdefault(".".join(steps), []).extend(fields[".".join(path)])
    return values or {name: cells.tolist()}


def _has_a_record_a_line(content: bytes) -> bool:
    first, *others = islice(filter(bytes.strip, io.BytesIO(content)), 2)
    is_closed = first.rstrip().endswith((b"}", b"]"))
    return is_closed and bool(others) and others[0].lstrip().startswith((b"{", b"["))


def _parse_lines(content: bytes, source: str) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines(content, source), 1):
        if not line.isspace():
            yield number, _parse(line, source, number)


def _parse(text: str, source: str, first_line: int) -> Any:
    try:
        return _DECODER.decode(text.rstrip())
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source}, line {first_line + error.lineno - 1}: not valid JSON ({error.msg}, "
            f"character {error.colno}). Correct that line. If it is the last, the file may be cut "
            "short."
        ) from None


def _is_keyed_by_id(document: dict[str, Any]) -> bool:
    return all(re.search(r"\d", key) for key in document)


def _named_lists(document: Any) -> dict[str, list[Any]]:
    """Find lists of records such as {"data": [...]}, or else those that lie deeper."""
    if not isinstance(document, dict) or (len(document) > 1 and all(map(str.isdigit, document))):
        return {}
    lists = {
        name: value
        for name, value in document.items()
        if isinstance(value, list) and value and isinstance(value[0], dict)
    }
    if lists or _is_keyed_by_id(document):
        return lists
    return {
        f"{name}.{path}": records
        for name, value in document.items()
        for path, records in _named_lists(value).items()
    }


def _records(document: Any) -> list[Any]:
    """Find the records of a list, of a mapping from ids, or of a mapping from columns' names."""
    if isinstance(document, list):
        return document
    if _is_keyed_by_id(document):
        return [
            {"": key, **value} if isinstance(value, dict) else {"id": key, "prediction": value}
            for key, value in document.items()
        ]
    columns = document.values()
    if all(isinstance(column, dict) for column in columns):
        keys = dict.fromkeys(chain.from_iterable(columns))
        return [{"": key} | {name: document[name].get(key) for name in document} for key in keys]
    are_lists = all(isinstance(column, list) and column for column in columns)
    if are_lists and len(set(map(len, columns))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True)]
    return [document]


def _sheet(numbered: Iterable[tuple[int, Any]], source: str, unit: str, name: str = "") -> Sheet:
    """Gather numbered records: all mappings, whose keys name the columns, or all plain rows."""
    remaining = iter(numbered)
    frames: list[pd.DataFrame] = []
    places: dict[str, int] = {}
    is_named = None
    while batch := dict(islice(remaining, _RECORDS_IN_A_BATCH)):
        records = list(map(_with_name_for_classes, batch.values()))
        if is_named is None:
            is_named = isinstance(records[0], dict)
        for number, record in zip(batch, records, strict=True):
            if isinstance(record, dict) != is_named:
                raise InputError(
                    f"{source}, {unit} {number}: this is not the same kind of value as those "
                    'before it. Write each record as {"name": value, ...}.'
                )
        if is_named:
            records = _flatten_all(records)
            paths = dict.fromkeys(chain.from_iterable(records))
            for path in paths:
                places.setdefault(path, len(places))
            check_shape(source, max(batch), len(places))
            columns = {places[path]: texts for path, texts in _columns(records, paths).items()}
        else:
            rows = [record if isinstance(record, list) else [record] for record in records]
            check_shape(source, max(batch), max(map(len, rows)))
            columns = dict(enumerate(map(text_column, zip_longest(*rows))))
        frames.append(pd.DataFrame(columns, index=list(batch)))
    if places:
        frames.insert(0, pd.DataFrame([list(places)], index=[0], dtype="str"))
    cells = without_blanks(pd.concat(frames).astype("str")) if frames else pd.DataFrame()
    return Sheet(cells, source, name, unit=unit, named=0 in cells.index)


def _with_name_for_classes(record: Any) -> Any:
    """A classifier's pipeline gives a bare list of classes for each input."""
    if isinstance(record, list) and any(isinstance(item, dict) for item in record):
        return {"prediction": record}
    return record


def _columns(records: list[dict[str, Any]], paths: Iterable[str]) -> dict[str, Any]:
    return {path: text_column([record.get(path) for record in records]) for path in paths}


def _flatten_all(records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    types = set(map(type, chain.from_iterable(map(dict.values, records))))
    if types.isdisjoint({dict, list}):
        return records
    return [_flatten(record, "", opens_lists=False) for record in records]


def _flatten(value: Any, path: str, opens_lists: bool) -> dict[str, Any]:
    """Map the dotted path of each field to its value."""
    value = _with_scores_by_class(value)
    if isinstance(value, dict):
        entries: Iterable[tuple[Any, Any]] = value.items()
    elif isinstance(value, list) and opens_lists:
        entries = enumerate(value)
    else:
        return {path: value}
    prefix = f"{path}." if path else ""
    fields = {}
    for key, item in entries:
        if isinstance(item, str):
            fields[f"{prefix}{key}"] = item
        else:
            fields |= _flatten(item, f"{prefix}{key}", opens_lists)
    return fields


def _with_scores_by_class(value: Any) -> Any:
    """A classifier lists its classes by likelihood, so their places differ from row to row."""
    match value:
        case [{"label": _}, _, *_] if all(map(_is_scored_class, value)):
            return {as_text(entry["label"]): entry["score"] for entry in value}
        case {"labels": [*labels], "scores": [*scores], **rest} if len(labels) == len(scores):
            return rest | {"scores": dict(zip(map(as_text, labels), scores, strict=True))}
    return value


def _is_scored_class(entry: Any) -> bool:
    return isinstance(entry, dict) and entry.keys() == {"label", "score"}
