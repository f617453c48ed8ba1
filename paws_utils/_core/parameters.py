"""YAML, in files and in parameters, within limits and with plain scalars only."""

import math
import re
from collections.abc import Hashable
from itertools import chain
from pathlib import Path
from typing import Any

import yaml

from paws_utils._core.errors import InputError
from paws_utils._core.fingerprint import record_input
from paws_utils._core.paths import not_found, resolve, shown_path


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


_DEEPEST = 50
_LONGEST = 5_000_000


class _Loader(yaml.SafeLoader):
    """A safe loader with plain scalars only, which refuses a key given twice."""

    def __init__(self, text: str | bytes) -> None:
        super().__init__(text)
        self.level = 0
        # The depth and the length that each finished node has once its aliases are written out.
        self.sizes: dict[yaml.Node, tuple[float, float]] = {}

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> Any:
        """Measure each node as it is read, before anything can expand or recurse through it."""
        self.level += 1
        _check_size(self.level, 0, self.line)
        node: Any = super().compose_node(parent, index)
        self.level -= 1
        if isinstance(node, yaml.ScalarNode):
            self.sizes[node] = 1, 2 + len(node.value)
        elif node not in self.sizes:
            parts = chain(*node.value) if isinstance(node, yaml.MappingNode) else node.value
            # A node that has no end yet is an alias of what encloses it.
            sizes = [self.sizes[part] for part in parts] if node.end_mark else [(math.inf, 0)]
            depth = 1 + max((depth for depth, _ in sizes), default=0)
            self.sizes[node] = depth, 2 + sum(length for _, length in sizes)
        _check_size(*self.sizes[node], node.start_mark.line)
        return node


def _check_size(depth: float, length: float, line: int) -> None:
    if depth > _DEEPEST or length > _LONGEST:
        limit = f"{_DEEPEST} levels of nesting" if depth > _DEEPEST else f"{_LONGEST:,} characters"
        raise InputError(
            f"line {line + 1} takes the YAML past the limit of {limit}. An alias such as *name "
            "counts as all that it stands for. Check that this is the right file, or split it."
        )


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
for _tag in ("binary", "set", "timestamp"):
    del _Loader.yaml_constructors[f"tag:yaml.org,2002:{_tag}"]


def parse_yaml(text: str | bytes, source: str) -> Any:
    """Parse YAML. A slip is an InputError with its line and what was expected."""
    try:
        _check_size(0, len(text), 0)
        return yaml.load(text, _Loader)
    except InputError as error:
        raise InputError(f"{source}, {error}") from None
    except (ValueError, LookupError) as error:
        raise InputError(f"{source} has a value that cannot be read: {error}. Quote it.") from None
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
        with file.open("rb") as stream:
            content = parse_yaml(stream.read(_LONGEST + 1), shown_path(file))
    except FileNotFoundError:
        raise InputError(str(not_found(file))) from None
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}. Check the path.") from None
    if not isinstance(content, LocatedMapping):
        raise InputError(f"{shown_path(file)}, line 1: expected lines of the form `name: value`.")
    return content


def locate(source: str, mapping: object, key: object) -> str:
    """Return "FILE, line N" for a key of a mapping that came from `read_yaml`."""
    line = mapping.lines.get(key) if isinstance(mapping, LocatedMapping) else None
    return f"{source}, line {line}" if line else source


def parse_argument(text: str, name: str) -> Any:
    """Read a command-line value: a list, a boolean, a number that loses nothing, or text."""
    if text.lstrip().startswith("["):
        return parse_yaml(text, f"The parameter {name}")
    if any(re.fullmatch(_SCALARS[kind], text) for kind in ("bool", "int", "float")):
        value = parse_yaml(text, name)
        return value if str(value).lower() == text.lower() else text
    return text
