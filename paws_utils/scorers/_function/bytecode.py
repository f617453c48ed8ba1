"""The variables that a function uses, read from its bytecode.

Bytecode is there when the source is not, and is what runs even if the file has changed since.
"""

import dis
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import pairwise
from types import CodeType, FunctionType, ModuleType
from typing import Any

from paws_utils.scorers._function.modules import is_installed

# An instruction, and the constant that was loaded just before it, which may be its key.
_Step = tuple[dis.Instruction, Any]


@dataclass(frozen=True)
class Expression:
    """An expression that starts with a variable, such as `self.counts["calls"]`.

    `path` has its attributes and keys, with None for a key that is not a constant text.
    """

    variable: str
    is_global: bool
    path: tuple[str | None, ...]
    is_assigned: bool


def code_objects(code: CodeType) -> Iterator[CodeType]:
    """Yield some code, and that of the lambdas, comprehensions and functions within it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from code_objects(constant)


def expressions(function: FunctionType) -> Iterator[Expression]:
    """Yield each expression in a function that starts with a variable."""
    for code in code_objects(function.__code__):
        # All steps of `a.b[c] = d` start at the `a`, whatever is computed in between.
        steps_by_start: defaultdict[object, list[_Step]] = defaultdict(list)
        for before, step in pairwise(dis.get_instructions(code)):
            start = step.positions and (step.positions.lineno, step.positions.col_offset)
            constant = before.argval if before.opname == "LOAD_CONST" else None
            steps_by_start[start].append((step, constant))
        for steps in steps_by_start.values():
            for position, (step, _) in enumerate(steps):
                is_global = step.opname.endswith(("GLOBAL", "NAME"))
                if step.opname in ("STORE_GLOBAL", "STORE_DEREF"):
                    yield Expression(step.argval, is_global, (), is_assigned=True)
                elif step.opname.startswith(
                    ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF", "LOAD_FAST")
                ):
                    yield Expression(step.argval, is_global, *_follow(steps[position + 1 :]))


def _follow(steps: list[_Step]) -> tuple[tuple[str | None, ...], bool]:
    """List the attributes and keys after a variable, and say whether the last is assigned to."""
    path: list[str | None] = []
    key = None
    for step, constant in steps:
        if isinstance(constant, str):
            key = constant
        if step.opname.startswith(("CALL", "BINARY_OP")):
            return tuple(path), step.opname == "BINARY_OP" and step.argrepr.endswith("=")
        if step.opname.endswith(("ATTR", "METHOD", "SUBSCR")):
            path.append(key if step.opname.endswith("SUBSCR") else step.argval)
            key = None
            if step.opname.startswith(("STORE", "DELETE")):
                return tuple(path), True
    return tuple(path), False


def imported_modules(function: FunctionType) -> Iterator[ModuleType]:
    """Import and yield those of the user's modules that a function imports in its body."""
    for code in code_objects(function.__code__):
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opname != "IMPORT_NAME":
                continue
            # A failing import is for the function to report, when it is called.
            with suppress(ImportError, ValueError):
                if level.argval or _is_users(step.argval):
                    wanted = names.argval or ["__name__"]
                    yield __import__(step.argval, function.__globals__, {}, wanted, level.argval)


def _is_users(module: str) -> bool:
    spec = find_spec(module.partition(".")[0])
    if spec is None or spec.origin in ("built-in", "frozen"):
        return False
    location = spec.origin or next(iter(spec.submodule_search_locations or []), "")
    return not is_installed({"__file__": location})
