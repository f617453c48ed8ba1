"""A study file, checked and expanded into runs."""

import ast
import itertools
import json
import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, InstanceOf, ValidationError

from paws_utils._core.checks import Flag, Names, Options, typed
from paws_utils._core.errors import InputError, unknown
from paws_utils._core.files import json_text, write_file
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.folder import read_record
from paws_utils._core.parameters import locate, read_yaml
from paws_utils._core.paths import from_root, resolve, shipped, shown_path, workspace_root
from paws_utils._runner.tasks import Task

_MOST_RUNS = 100_000
_STEP_REFERENCE = re.compile(r"^\{([\w-]+)\}(?=/|$)")
_LONGEST_FOLDER_NAME = 80
# The parameters whose value is a mapping.
_MAPPINGS = ("options", "columns")
# The shipped defaults. In a checkout, saving a notebook overwrites the only other copy.
_DEFAULTS = Path(__file__).with_name("defaults.json")


_LINES = "`name: value` lines"
# The mapping is kept as it was read, since it knows the line of each name.
Lines = Annotated[InstanceOf[dict[Any, Any]], _LINES, BeforeValidator(lambda value: value or {})]
Settings = TypeVar("Settings", bound=BaseModel)


class StudyFile(BaseModel, extra="forbid", coerce_numbers_to_str=True):
    """The top of a study file. Each description finishes the sentence "NAME must be ..."."""

    output_dir: str = Field(min_length=1, description="a folder")
    steps: Lines = Field(description=_LINES)


class Step(BaseModel, extra="forbid", coerce_numbers_to_str=True):
    """One step of a study file. Without `after`, it waits for all the steps above it."""

    notebook: str = Field("", description="a notebook's name")
    parameters: Lines = Field({}, description=_LINES)
    grid: Lines = Field({}, description=_LINES)
    after: Names | None = Field(None, description="a list of steps")
    optional: Flag = Field(False, description="true or false")


@dataclass(frozen=True)
class Study:
    """The tasks of each step, the steps that each waits for, and the folder that they land in."""

    folder: Path
    steps: dict[str, list[Task]] = field(default_factory=dict)
    waits_for: dict[str, set[str]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Point:
    """Part of a grid: the parameters that it sets, and the words that name it."""

    parameters: dict[str, Any]
    words: tuple[str, ...] = ()
    optional: bool = False


def load_study(path: str | Path, overrides: Mapping[str, Any]) -> Study:
    """Read a study file. Each override goes to every step whose notebook declares its name."""
    content, source = read_yaml(path), shown_path(path)
    if "steps" not in content:
        raise InputError(
            f"{source}, line 1: expected `steps:`. A flat file of parameters is for papermill -f."
        )
    content.setdefault("output_dir", f"outputs/{Path(path).stem}")
    content["output_dir"] = overrides.get("output_dir", content["output_dir"])
    file = _settings(StudyFile, content, source)
    if not file.steps:
        raise InputError(f"{locate(source, content, 'steps')}: expected at least one step.")
    study, declared_anywhere = Study(resolve(file.output_dir)), ["output_dir"]
    for key, lines in file.steps.items():
        name, place = str(key), locate(source, file.steps, key)
        if name.lower() in map(str.lower, study.steps) or not re.fullmatch(r"[\w-]+", name):
            raise InputError(
                f"{place}: give the step a name that no other has, of letters, digits, - and _."
            )
        step = _settings(Step, typed(lines, Lines, f"{place}: the step {name}"), source)
        if not step.notebook:
            raise InputError(f"{place}: each step needs a line such as `notebook: 02_score`.")
        _check_earlier(step.after or [], study, locate(source, lines, "after"))
        notebook = _find_notebook(step.notebook, locate(source, lines, "notebook"))
        declared = _declared_parameters(notebook)
        declared_anywhere += declared
        step_overrides = {key: overrides[key] for key in overrides if key in declared}
        points = _expand(step, declared, step_overrides, study.steps, source)
        tasks = _as_tasks(name, notebook, points, study, place)
        if changed := _changed_defaults(notebook, declared, tasks):
            study.warnings.append(
                f"The step {name} takes values from {shown_path(notebook)} that are not this "
                f"release's defaults: {'; '.join(changed)}. If you want them, set them in the "
                "study file. If not, put the defaults back in the notebook."
            )
        after = study.steps if step.after is None else step.after
        named = {other.step for task in tasks for other in (*task.needs, *task.gathers)}
        study.waits_for[name] = named.union(after)
        study.steps[name] = tasks
    if unused := [name for name in overrides if name not in declared_anywhere]:
        raise unknown("parameter after -p", unused[0], dict.fromkeys(declared_anywhere))
    return study


def _settings(model: type[Settings], lines: Mapping[Any, Any], source: str) -> Settings:
    """Check part of a study file. A slip is an InputError with its line."""
    try:
        return model.model_validate(lines)
    except ValidationError as error:
        name = error.errors()[0]["loc"][0]
    place, fields = locate(source, lines, name), model.model_fields
    if name not in fields:
        raise InputError(f"{place}: {unknown('setting', name, fields)}")
    wanted = fields[str(name)].description
    raise InputError(f"{place}: {name} must be {wanted}, not {lines[name]!r}.")


def _check_earlier(names: Iterable[str], study: Study, place: str) -> None:
    for name in names:
        if name not in study.steps:
            raise InputError(f"{place}: {unknown('earlier step', name, study.steps)}")


def _check_names(lines: Mapping[Any, Any], known: Collection[str], what: str, source: str) -> None:
    """Refuse a parameter that is not known, and a step's folder that YAML took for a mapping."""
    for name, value in lines.items():
        place = locate(source, lines, name)
        if name not in known:
            raise InputError(f"{place}: {unknown(what, name, known)}")
        is_folder = isinstance(value, Mapping) and list(value.values()) == [None]
        if is_folder and name not in _MAPPINGS:
            step = next(iter(value))
            raise InputError(f'{place}: expected a value, or quotes around "{{{step}}}".')


def _expand(
    step: Step,
    declared: Collection[str],
    overrides: dict[str, Any],
    earlier: Mapping[str, list[Task]],
    source: str,
) -> list[Point]:
    """Cross the grid's axes. The command line beats the grid, which beats `parameters`."""
    _check_names(step.parameters, declared, f"parameter of {step.notebook}", source)
    grid, axes = step.grid, []
    for axis, entries in grid.items():
        place = locate(source, grid, axis)
        entries = _axis_entries(axis, overrides.get(axis, entries), earlier)
        _check_axis(step, axis, entries, declared, source)
        axes.append([_point(axis, entry, "name" in declared, place) for entry in entries])
        if math.prod(map(len, axes)) + sum(map(len, earlier.values())) > _MOST_RUNS:
            raise InputError(
                f"{place}: this grid takes the study past the limit of {_MOST_RUNS:,} runs. "
                "Every value is crossed with every other, so remove some."
            )
    rest = {name: value for name, value in overrides.items() if name not in grid}
    distinct: dict[str, Point] = {}
    for parts in itertools.product(*axes):
        parameters = dict(step.parameters)
        for part in parts:
            parameters |= part.parameters
        words = tuple(word for part in parts for word in part.words)
        # papermill takes only text as a mapping's keys, as JSON does.
        parameters = json.loads(json.dumps(parameters | rest))
        crossed = Point(parameters, words, step.optional or any(part.optional for part in parts))
        for point in _by_column(crossed):
            distinct.setdefault(fingerprint(point.parameters), point)
    return list(distinct.values())


def _axis_entries(axis: str, value: Any, earlier: Mapping[str, list[Task]]) -> list[Any]:
    """List an axis's values. "{step}" stands for each run of that step."""
    if isinstance(value, str) and value in [f"{{{step}}}" for step in earlier]:
        return [{axis: f"{value}/{run.slug}", "name": run.name} for run in earlier[value[1:-1]]]
    return value if isinstance(value, list) else [value]


def _check_axis(
    step: Step, axis: str, entries: list[Any], declared: Collection[str], source: str
) -> None:
    what, place = f"parameter of {step.notebook}", locate(source, step.grid, axis)
    if not entries:
        raise InputError(f"{place}: expected at least one value for {axis}.")
    for entry in entries:
        if _sets_several(axis, entry):
            _check_names(entry, [*declared, "name", "optional"], what, source)
        elif axis not in declared:
            raise InputError(f"{place}: {unknown(what, axis, declared)}")


def _sets_several(axis: str, entry: Any) -> bool:
    """A mapping sets several parameters, unless it is the value of one that takes a mapping."""
    return isinstance(entry, Mapping) and (axis in entry or axis not in _MAPPINGS)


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
    optional = typed(entry.get("optional", False), Flag, f"{place}: optional")
    return Point(parameters, tuple(map(_readable, words)), optional)


def _readable(value: Any) -> str:
    if isinstance(value, Mapping):
        return " ".join(f"{key} {_readable(item)}" for key, item in value.items())
    return " + ".join(map(_readable, value)) if isinstance(value, list) else str(value)


def _by_column(point: Point) -> list[Point]:
    """Make a run of each model column where a predictions file has many and none is chosen."""
    parameters = point.parameters
    prefix, _, template = str(parameters.get("model", "")).partition(":")
    if prefix != "file":
        return [point]
    from paws_utils.scorers import predictions_path, score_columns

    try:
        options = typed(parameters.get("options"), Options, "options")
        dataset, split = (
            str(parameters.get("dataset", "sample")),
            str(parameters.get("split") or ""),
        )
        path = predictions_path(template.strip(), dataset, split, parameters.get("seed", 0))
        columns = [] if "column" in options else score_columns(path)
    except InputError:
        # The run itself reports this, and the rest of the study goes on.
        return [point]
    points = []
    for column in columns:
        of_column = {
            "options": options | {"column": column},
            "name": f"{parameters.get('name', '')} {column}".strip(),
        }
        points.append(Point(parameters | of_column, (*point.words, column), point.optional))
    return points if len(points) > 1 else [point]


def _find_notebook(name: str, place: str) -> Path:
    filename = name.removesuffix(".ipynb") + ".ipynb"
    folders = (workspace_root() / "notebooks", workspace_root(), shipped("notebooks"))
    for folder in folders:
        if (folder / filename).is_file():
            return folder / filename
    known = sorted({file.stem for folder in folders for file in folder.glob("*.ipynb")})
    raise InputError(f"{place}: {unknown('notebook', name, known)}")


def _declared_parameters(notebook: Path) -> dict[str, str]:
    """Give the text of each default in the parameters cell, but output_dir, which the runner sets.

    papermill's own inspection is slow to import, and misses any line with a second `=`.
    """
    try:
        cells = json.loads(notebook.read_bytes())["cells"]
        cell = next(cell for cell in cells if "parameters" in cell["metadata"].get("tags", []))
        lines = ast.parse("".join(cell["source"])).body
    except (ValueError, LookupError, SyntaxError, StopIteration):
        raise InputError(
            f"{shown_path(notebook)} must be a notebook with a cell of plain Python that is "
            "tagged `parameters`."
        ) from None
    return {
        node.id: ast.unparse(getattr(line, "value", None) or line)
        for line in lines
        for node in ast.walk(line)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
        if node.id != "output_dir"
    }


def record_defaults() -> None:
    """Take the defaults that the kit's notebooks have now as the shipped ones."""
    notebooks = sorted(shipped("notebooks").glob("*.ipynb"))
    write_file(_DEFAULTS, json_text({file.name: _declared_parameters(file) for file in notebooks}))


def _changed_defaults(notebook: Path, declared: dict[str, str], tasks: list[Task]) -> list[str]:
    return [
        f"{name} = {declared[name]} (the default is {default})"
        for name, default in read_record(_DEFAULTS).get(notebook.name, {}).items()
        if declared.get(name, default) != default
        and not all(name in task.parameters for task in tasks)
    ]


def _as_tasks(
    step: str, notebook: Path, points: list[Point], study: Study, place: str
) -> list[Task]:
    names = [", ".join(filter(None, point.words)) for point in points]
    slugs = [re.sub(r"[^\w]+", "-", name).strip("-").lower() or "run" for name in names]
    counts = Counter(slugs)
    earlier = {task.folder: task for tasks in study.steps.values() for task in tasks}
    tasks = []
    for point, name, slug in zip(points, names, slugs, strict=True):
        if counts[slug] > 1 or len(slug.encode()) > _LONGEST_FOLDER_NAME:
            start = slug.encode()[:_LONGEST_FOLDER_NAME].decode(errors="ignore")
            # No plain slug holds two hyphens in a row, so this cannot be another run's.
            slug = f"{start}--{fingerprint(point.parameters)[:8]}"
        used: list[Path] = []
        parameters = _with_folders(point.parameters, study, used, place)
        within = [folder for path in used for folder in (path, *path.parents)]
        gathered = [runs for other, runs in study.steps.items() if study.folder / other in used]
        task = Task(
            step=step,
            name=name or step,
            slug=slug if point.words else ".",
            study_folder=study.folder,
            notebook=notebook,
            parameters=parameters,
            optional=point.optional,
            needs=tuple(earlier[folder] for folder in within if folder in earlier),
            gathers=tuple(itertools.chain.from_iterable(gathered)),
        )
        tasks.append(task)
    return tasks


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
    if not reference or (
        reference[1] not in study.steps and reference[1] in ("dataset", "split", "seed")
    ):
        return value
    _check_earlier([reference[1]], study, place)
    path = resolve(study.folder / (reference[1] + value[len(prefix) + reference.end() :]))
    used.append(path)
    return prefix + from_root(path)
