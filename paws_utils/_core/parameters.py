"""YAML files and notebook parameters, which `papermill -p` can pass only as scalars."""

import math
import re
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any

import yaml

from paws_utils._core.errors import InputError
from paws_utils._core.fingerprint import record_input
from paws_utils._core.paths import resolve, shown_path


class LocatedMapping(dict[Any, Any]):
    """A YAML mapping that knows the line of each key, for error messages."""

    lines: dict[Any, int]


# YAML 1.1 reads the model name `no` as false, the split `007` as 7 and 1e-5 as text.
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]*)",
    "float": r"[-+]?(([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)",
    "merge": r"<<",
}


class _Loader(yaml.SafeLoader):
    """A safe loader with plain scalars only, which refuses a key given twice."""


def _construct_mapping(loader: _Loader, node: yaml.MappingNode) -> LocatedMapping:
    lines: dict[Any, int] = {}
    for key_node, _ in node.value:
        if key_node.tag.endswith(":merge"):
            continue
        key = loader.construct_object(key_node, deep=True)
        problem = ""
        if not isinstance(key, Hashable):
            problem = "expected a name; put quotes around a value that starts with { or ["
        elif key in lines:
            problem = f"expected each name once, but {key!r} is also on line {lines[key]}"
        if problem:
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=key_node.start_mark)
        lines[key] = key_node.start_mark.line + 1
    mapping = LocatedMapping(loader.construct_mapping(node, deep=True))
    mapping.lines = lines
    return mapping


_Loader.yaml_implicit_resolvers = {}
for _tag, _pattern in _SCALARS.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_pattern})$"), None)
_Loader.add_constructor("tag:yaml.org,2002:map", _construct_mapping)


def parse_yaml(text: str | bytes, source: str) -> Any:
    """Parse YAML. A slip is an InputError with its line and what was expected."""
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        start = error.context_mark
        context = f" ({error.context} from line {start.line + 1})" if start else ""
        raise InputError(
            f"{source}{line}: {error.problem}{context}. Indent with spaces, close each bracket "
            "and put quotes around a value that holds ': ' or '#'."
        ) from None
    except yaml.YAMLError:
        raise InputError(f"{source} is not UTF-8 text. Save it as UTF-8.") from None


def read_yaml(path: str | Path) -> LocatedMapping:
    """Read a YAML file that holds a mapping."""
    file = record_input(resolve(path))
    try:
        content = parse_yaml(file.read_bytes(), shown_path(file))
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}. Check the path.") from None
    if not isinstance(content, LocatedMapping):
        raise InputError(f"{shown_path(file)}, line 1: expected lines of the form `name: value`.")
    return content


def locate(source: str, mapping: object, key: object) -> str:
    """Return "FILE, line N" for a key of a mapping that came from `read_yaml`."""
    line = mapping.lines.get(key) if isinstance(mapping, LocatedMapping) else None
    return f"{source}, line {line}" if line else source


def as_mapping(value: object, name: str) -> dict[str, Any]:
    """Read a parameter that is a mapping, a YAML string of one, or empty."""
    parsed = parse_yaml(value, f"The parameter {name}") if isinstance(value, str) else value
    if parsed is None:
        return {}
    if not isinstance(parsed, Mapping):
        raise InputError(f'{name} must be a mapping such as "{{name: value}}", not {value!r}.')
    return {str(key): item for key, item in parsed.items()}


def as_list(value: object, name: str) -> list[Any]:
    """Read a parameter that is a list, a YAML string of one, a single value, or empty."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "- ")):
        value = parse_yaml(value, f"The parameter {name}")
    if isinstance(value, list | tuple):
        return list(value)
    return [] if value is None or value == "" else [value]


def as_flag(value: object, name: str) -> bool:
    """Read a yes-or-no parameter. papermill passes `-p x false` as a string, which is truthy."""
    word = str(value).strip().lower()
    if word not in {"true", "yes", "1", "false", "no", "0"}:
        raise InputError(f"{name} must be true or false, not {value!r}.")
    return word in {"true", "yes", "1"}


def as_integer(value: object, name: str, *, least: int = 0) -> int:
    """Read a parameter that is a whole number."""
    if not re.fullmatch(r"-?\d+", str(value).strip()) or int(str(value)) < least:
        raise InputError(f"{name} must be a whole number from {least} up, not {value!r}.")
    return int(str(value))


def as_number(value: object, name: str, *, above: float, below: float = math.inf) -> float:
    """Read a parameter that is a number strictly between two bounds."""
    try:
        number = float(str(value))
    except ValueError:
        number = math.nan
    if not above < number < below:
        upper = f" and below {below:g}" if math.isfinite(below) else ""
        raise InputError(f"{name} must be a number above {above:g}{upper}, not {value!r}.")
    return number


def parse_argument(text: str, name: str) -> Any:
    """Read a command-line value: a list, a boolean, a number that loses nothing, or text."""
    if text.lstrip().startswith("["):
        return parse_yaml(text, f"The parameter {name}")
    if any(re.fullmatch(_SCALARS[kind], text) for kind in ("bool", "int", "float")):
        value = parse_yaml(text, name)
        return value if str(value).lower() == text.lower() else text
    return text
