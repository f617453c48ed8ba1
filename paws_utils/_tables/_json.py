"""JSON and JSON Lines. A nested field becomes a column such as outer.inner."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import pandas as pd

from paws_utils._core.errors import InputError
from paws_utils._tables._cells import as_text
from paws_utils._tables._sheet import Row, Sheet, check_shape, grid, lines

# Numbers keep their spelling, so that the id 1.10 is not 1.1.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None)


def is_json(content: bytes) -> bool:
    """Tell JSON from delimited text, whose first cell may also open with a bracket."""
    opening = rb'\s*(?:\{\s*["}]|\[\s*(?:[\[{"\]]|(?:[-+.\deE]+|true|false|null|NaN)\s*,))'
    return re.match(opening, content) is not None


def read_json(content: bytes, source: str) -> list[Sheet]:
    """Read one record a line, or a document, in which each list of records counts as a sheet."""
    first, *second = islice(filter(bytes.strip, io.BytesIO(content)), 2)
    try:
        if second and first.rstrip().endswith((b"}", b"]")) and second[0].lstrip()[:1] in b"{[":
            numbered = enumerate(lines(content, source), 1)
            records = ((n, _parse(line, source, n)) for n, line in numbered if line.strip())
            return [_sheet(records, source, "line")]
        document = _parse(content.decode(), source, 1)
        tables = _named_lists(document) or {"": _records(document)}
        return [
            _sheet(enumerate(records, 1), source + f", {name}" * (len(tables) > 1), "record", name)
            for name, records in tables.items()
        ]
    except (UnicodeEncodeError, RecursionError):
        raise InputError(
            f"{source} holds half of a \\u character pair, or is nested too deeply. Write it "
            "again as a flat list of records."
        ) from None


def _parse(text: str, source: str, line: int) -> Any:
    try:
        return _DECODER.decode(text.rstrip())
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source}, line {line + error.lineno - 1}: not valid JSON ({error.msg}, character "
            f"{error.colno}). Mend that line. If it is the last, the file may be cut short."
        ) from None


def _is_keyed_by_id(document: dict[str, Any]) -> bool:
    return all(re.search(r"\d", key) for key in document)


def _named_lists(document: Any) -> dict[str, list[Any]]:
    """Find lists of records such as {"data": [...]}, or else those that lie deeper."""
    if not isinstance(document, dict) or (len(document) > 1 and all(map(str.isdigit, document))):
        return {}
    lists = {k: v for k, v in document.items() if isinstance(v, list) and v and type(v[0]) is dict}
    deeper = () if lists or _is_keyed_by_id(document) else document.items()
    return lists or {f"{k}.{path}": x for k, v in deeper for path, x in _named_lists(v).items()}


def _records(document: Any) -> list[Any]:
    """Find the records of a list, of a mapping from ids, or of a mapping from columns' names."""
    if isinstance(document, list):
        return document
    if _is_keyed_by_id(document):
        items = document.items()
        return [
            {"": k, **v} if isinstance(v, dict) else {"id": k, "prediction": v} for k, v in items
        ]
    if all(isinstance(column, dict) for column in document.values()):
        keys = dict.fromkeys(key for column in document.values() for key in column)
        return [{"": key} | {name: document[name].get(key) for name in document} for key in keys]
    lengths = {len(column) if isinstance(column, list) else 0 for column in document.values()}
    if len(lengths) == 1 and 0 not in lengths:
        return [
            dict(zip(document, row, strict=True)) for row in zip(*document.values(), strict=True)
        ]
    return [document]


def _flatten(value: Any, path: str, opens_lists: bool) -> Iterator[tuple[str, str]]:
    """Yield each field with its dotted path."""
    match value:
        # A classifier lists its classes by likelihood, so their places differ from row to row.
        case [_, _, *_] if all(type(x) is dict and x.keys() == {"label", "score"} for x in value):
            value = {str(entry["label"]): entry["score"] for entry in value}
        case {"labels": [*labels], "scores": [*scores], **rest} if len(labels) == len(scores):
            value = rest | {"scores": dict(zip(map(str, labels), scores, strict=True))}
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
            records.append(dict(_flatten(_DECODER.decode(text or "{}"), name, opens_lists=True)))
            paths |= records[-1]
            check_shape(source, len(records), len(paths))
    except (json.JSONDecodeError, RecursionError):
        return pd.DataFrame(index=cells.index)
    fields = pd.DataFrame(records, cells.index, dtype="str").fillna("")
    return fields[[]] if name in paths else fields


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
