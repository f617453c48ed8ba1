"""A study file, checked and expanded into runs."""

import ast
import itertools
import json
import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paws_utils._core.errors import InputError, unknown
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.parameters import as_flag, as_mapping, locate, read_yaml
from paws_utils._core.paths import from_root, resolve, shipped, shown_path, workspace_root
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
    from paws_utils.scorers import predictions_path, score_columns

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


_STEP_REFERENCE = re.compile(r"^\{([\w-]+)\}(?=/|$)")
_LONGEST_FOLDER_NAME = 80


@dataclass(frozen=True)
class Study:
    """The runs of each step, in order, and the folder that they land in."""

    folder: Path
    steps: dict[str, list[Run]]


def load_study(path: str | Path, overrides: Mapping[str, Any]) -> Study:
    """Read a study file. Each override goes to every step whose notebook declares its name."""
    content, source = read_yaml(path), shown_path(path)
    if "steps" not in content:
        raise InputError(
            f"{source}, line 1: expected `steps:`. A flat file of parameters is for papermill -f."
        )
    check_names(content, ("output_dir", "steps"), "study setting", source)
    overrides = dict(overrides)
    output_dir = overrides.pop(
        "output_dir", content.get("output_dir", f"outputs/{Path(path).stem}")
    )
    if not isinstance(output_dir, str | int) or output_dir == "":
        raise InputError(f"{locate(source, content, 'output_dir')}: output_dir must name a folder.")
    study = Study(resolve(str(output_dir)), {})
    steps = mapping_at(content, "steps", source)
    if not steps:
        raise InputError(f"{locate(source, content, 'steps')}: expected at least one step.")
    declared_anywhere = ["output_dir"]
    for name in steps:
        place = locate(source, steps, name)
        taken = str(name).lower() in map(str.lower, study.steps)
        if taken or not re.fullmatch(r"[\w-]+", str(name)):
            raise InputError(f"{place}: give the step a name of its own, of letters and digits.")
        step = mapping_at(steps, name, source)
        check_names(step, ("notebook", "parameters", "grid", "optional"), "step setting", source)
        named_at = locate(source, step, "notebook") if "notebook" in step else place
        notebook = _find_notebook(step.get("notebook"), named_at)
        declared = _declared_parameters(notebook)
        declared_anywhere += declared
        own = {key: value for key, value in overrides.items() if key in declared}
        points = expand(step, declared, own, study.steps, source)
        study.steps[str(name)] = _as_runs(str(name), notebook, points, study, place)
    for name in overrides:
        if name not in declared_anywhere:
            raise unknown("parameter after -p", name, dict.fromkeys(declared_anywhere))
    return study


def _find_notebook(name: object, place: str) -> Path:
    if not name:
        raise InputError(f"{place}: each step needs a line such as `notebook: 02_score`.")
    filename = str(name).removesuffix(".ipynb") + ".ipynb"
    folders = (workspace_root() / "notebooks", workspace_root(), shipped("notebooks"))
    for folder in folders:
        if (folder / filename).is_file():
            return folder / filename
    known = sorted({file.stem for folder in folders for file in folder.glob("*.ipynb")})
    raise InputError(f"{place}: {unknown('notebook', name, known)}")


def _declared_parameters(notebook: Path) -> list[str]:
    """Name what the parameters cell assigns, but for output_dir, which the runner sets.

    papermill's own inspection is slow to import, and misses any line with a second `=`.
    """
    try:
        cells = json.loads(notebook.read_bytes())["cells"]
        tagged = [cell for cell in cells if "parameters" in cell["metadata"].get("tags", [])]
        lines = ast.parse("".join(tagged[0]["source"])).body
    except (ValueError, LookupError, SyntaxError):
        raise InputError(
            f"{shown_path(notebook)} must be a notebook with a cell of plain Python that is "
            "tagged `parameters`."
        ) from None
    names = [node for line in lines for node in ast.walk(line) if isinstance(node, ast.Name)]
    return [
        name.id for name in names if isinstance(name.ctx, ast.Store) and name.id != "output_dir"
    ]


def _as_runs(step: str, notebook: Path, points: list[Point], study: Study, place: str) -> list[Run]:
    names = [", ".join(filter(None, point.words)) for point in points]
    slugs = [re.sub(r"[^\w]+", "-", name).strip("-").lower() or "run" for name in names]
    uses = Counter(slugs)
    earlier_runs = [run for runs in study.steps.values() for run in runs]
    runs = []
    for point, name, slug in zip(points, names, slugs, strict=True):
        if uses[slug] > 1 or len(slug.encode()) > _LONGEST_FOLDER_NAME:
            start = slug.encode()[:_LONGEST_FOLDER_NAME].decode(errors="ignore")
            # No plain slug holds two hyphens in a row, so this cannot be another run's.
            slug = f"{start}--{fingerprint(point.parameters)[:8]}"
        slug = slug if point.words else "."
        used: list[Path] = []
        parameters = _with_folders(point.parameters, study, used, place)
        needs = tuple(r for r in earlier_runs if any(p.is_relative_to(r.folder) for p in used))
        gathers = tuple(earlier for earlier in study.steps if study.folder / earlier in used)
        runs.append(
            Run(
                step,
                name or step,
                slug,
                study.folder / step / slug,
                notebook,
                parameters,
                point.optional,
                needs,
                gathers,
            )
        )
    return runs


def _with_folders(value: Any, study: Study, used: list[Path], place: str) -> Any:
    """Replace "{step}" at the start of a path by that step's folder, and note it in `used`."""
    if isinstance(value, Mapping):
        return {key: _with_folders(item, study, used, place) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_folders(item, study, used, place) for item in value]
    if not isinstance(value, str):
        return value
    prefix = match.group() if (match := re.match(r"\w+:(?=\{)", value)) else ""
    reference = _STEP_REFERENCE.match(value[len(prefix) :])
    if not reference or (reference[1] not in study.steps and reference[1] in ("dataset", "split")):
        return value
    if reference[1] not in study.steps:
        raise InputError(f"{place}: {unknown('earlier step', reference[1], study.steps)}")
    path = resolve(study.folder / (reference[1] + value[len(prefix) + reference.end() :]))
    used.append(path)
    return prefix + from_root(path)
