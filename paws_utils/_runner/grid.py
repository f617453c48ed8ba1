"""One step's `parameters` and `grid`, checked and crossed into points."""

import itertools
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from paws_utils._errors import InputError, unknown
from paws_utils._fingerprint import fingerprint
from paws_utils._parameters import as_flag, as_mapping, locate
from paws_utils._runner.runs import Run


@dataclass(frozen=True)
class Point:
    """Part of a grid: the parameters that it sets, and the words that name it."""

    parameters: dict[str, Any]
    words: tuple[str, ...] = ()
    optional: bool = False


def mapping_at(parent: Mapping[Any, Any], key: object, source: str) -> Mapping[Any, Any]:
    """Return the mapping under a key of a study file, or an empty one."""
    value = parent.get(key)
    if value is not None and not isinstance(value, Mapping):
        place = locate(source, parent, key)
        raise InputError(f"{place}: expected `name: value` lines under {key}, not {value!r}.")
    return value or {}


def check_names(mapping: Mapping[Any, Any], known: Collection[str], what: str, source: str) -> None:
    """Refuse a key that is not known, and a step's folder that YAML took for a mapping."""
    for name, value in mapping.items():
        place = locate(source, mapping, name)
        if name not in known:
            raise InputError(f"{place}: {unknown(what, name, known)}")
        if (
            name not in ("steps", "options")
            and isinstance(value, Mapping)
            and list(value.values()) == [None]
        ):
            raise InputError(
                f'{place}: expected a value, or quotes around "{{{next(iter(value))}}}".'
            )


def expand(
    step: Mapping[str, Any],
    declared: list[str],
    overrides: dict[str, Any],
    earlier: Mapping[str, list[Run]],
    source: str,
) -> list[Point]:
    """Cross the grid's axes. The command line beats the grid, which beats `parameters`."""
    what = f"parameter of {step['notebook']}"
    fixed, grid = mapping_at(step, "parameters", source), mapping_at(step, "grid", source)
    check_names(fixed, declared, what, source)
    axes = []
    for axis, entries in grid.items():
        place, entries = locate(source, grid, axis), overrides.get(axis, entries)
        if isinstance(entries, str) and entries in [f"{{{name}}}" for name in earlier]:
            runs = earlier[entries[1:-1]]
            entries = [{axis: f"{entries}/{run.slug}", "name": run.name} for run in runs]
        entries = entries if isinstance(entries, list) else [entries]
        if not entries:
            raise InputError(f"{place}: expected at least one value for {axis}.")
        for entry in entries:
            if _sets_several(axis, entry):
                check_names(entry, [*declared, "name", "optional"], what, source)
            elif axis not in declared:
                raise InputError(f"{place}: {unknown(what, axis, declared)}")
        axes.append([_point(axis, entry, "name" in declared, place) for entry in entries])
    rest = {name: value for name, value in overrides.items() if name not in grid}
    optional = as_flag(step.get("optional", False), f"{locate(source, step, 'optional')}: optional")
    distinct: dict[str, Point] = {}
    for parts in itertools.product(*axes):
        parameters = dict(fixed)
        for part in parts:
            parameters |= part.parameters
        words = tuple(word for part in parts for word in part.words)
        crossed = Point(parameters | rest, words, optional or any(part.optional for part in parts))
        for point in _by_column(crossed):
            distinct.setdefault(fingerprint(point.parameters), point)
    return list(distinct.values())


def _sets_several(axis: str, entry: object) -> bool:
    """A mapping sets several parameters, unless it is the value of one that takes a mapping."""
    return isinstance(entry, Mapping) and (axis in entry or axis not in ("options", "columns"))


def _point(axis: str, entry: Any, takes_name: bool, place: str) -> Point:
    if not _sets_several(axis, entry):
        is_bare = isinstance(entry, int | float)
        return Point({axis: entry}, (f"{axis} {entry}" if is_bare else _readable(entry),))
    parameters = {key: value for key, value in entry.items() if key not in ("name", "optional")}
    words = [entry.get(axis, parameters), entry.get("split", "") if axis == "dataset" else ""]
    if "name" in entry:
        words = [entry["name"]]
        # A name labels a model in the leaderboard; on any other entry it only names the folder.
        if takes_name and {"model", "options"} & set(entry):
            parameters["name"] = str(entry["name"])
    optional = as_flag(entry.get("optional", False), f"{place}: optional")
    return Point(parameters, tuple(map(_readable, words)), optional)


def _readable(value: Any) -> str:
    if isinstance(value, Mapping):
        return " ".join(f"{key} {_readable(item)}" for key, item in value.items())
    return " + ".join(map(_readable, value)) if isinstance(value, list) else str(value)


def _by_column(point: Point) -> list[Point]:
    """Make a run of each model column where a predictions file has many and none is chosen."""
    given = point.parameters
    prefix, _, template = str(given.get("model", "")).partition(":")
    if prefix != "file":
        return [point]
    from paws_utils.scorers._predictions import predictions_path, score_columns

    try:
        options = as_mapping(given.get("options"), "options")
        path = predictions_path(
            template.strip(), str(given.get("dataset", "sample")), str(given.get("split") or "")
        )
        columns = [] if "column" in options else score_columns(path)
    except InputError:
        # The run itself reports this, and the rest of the study goes on.
        return [point]
    points = []
    for column in columns:
        own = {
            "options": options | {"column": column},
            "name": f"{given.get('name', '')} {column}".strip(),
        }
        points.append(Point(given | own, (*point.words, column), point.optional))
    return points if len(points) > 1 else [point]
