"""A study file, checked and expanded into runs."""

import ast
import json
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paws_utils._errors import InputError, unknown
from paws_utils._fingerprint import fingerprint
from paws_utils._parameters import locate, read_yaml
from paws_utils._runner.grid import Point, check_names, expand, mapping_at
from paws_utils._runner.runs import Run
from paws_utils._workspace import from_root, resolve, shipped, shown_path, workspace_root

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
