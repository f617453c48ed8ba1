"""What a function changes as it runs, such as a memo or a counter. That is no part of a version.

It is read from the bytecode, which is there when the source is not, and is what really runs.
"""

import dis
import functools
import inspect
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from paws_utils.scorers._function.modules import is_installed

# An instruction, and the constant that was loaded just before it, which may be its key.
_Step = tuple[dis.Instruction, Any]
# Where a value is held: the id of its holder, and its name there. None stands for all the content.
Place = tuple[int, str | None]

_CONTAINERS = (dict, list, set, deque, np.ndarray, pd.DataFrame, pd.Series)
_MUTATORS = {"add", "append", "appendleft", "clear", "discard", "extend", "insert", "move_to_end"}
_MUTATORS |= {"pop", "popitem", "popleft", "remove", "setdefault", "subtract", "update"}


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


class Variable(NamedTuple):
    value: Any
    place: Place


def enclosed_variables(function: FunctionType) -> dict[str, Variable]:
    """Return a function's default arguments and the variables of its closure, by name."""
    code = function.__code__
    last_first = code.co_varnames[: code.co_argcount][::-1]
    defaults = dict(zip(last_first, (function.__defaults__ or ())[::-1], strict=False))
    defaults |= function.__kwdefaults__ or {}
    variables = {name: Variable(value, (id(code), name)) for name, value in defaults.items()}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # It has no value yet.
            variables[name] = Variable(cell.cell_contents, (id(cell), name))
    return variables


def global_variable(function: FunctionType, name: str) -> Variable:
    """Look up a global of a function's module. One that is not set counts as None."""
    return Variable(function.__globals__.get(name), (id(function.__globals__), name))


def attributes(holder: Any) -> dict[str, Variable]:
    """Return what an object holds in its dict or its slots, by name."""
    values = {
        name: getattr(holder, name, None)
        for base in type(holder).__mro__
        for name, member in vars(base).items()
        if inspect.ismemberdescriptor(member) and not name.startswith("__")
    }
    values |= getattr(holder, "__dict__", {})
    return {name: Variable(value, _place(holder, name)) for name, value in values.items()}


def _place(holder: Any, name: str) -> Place:
    # A module's attributes are the globals of its functions.
    return id(vars(holder) if isinstance(holder, ModuleType) else holder), name


def changed_places(function: Any) -> set[Place]:
    """Find the places that a callable writes to, itself or through the user's other functions."""
    places: set[Place] = set()
    waiting, scanned = [function], {}
    while waiting:
        code, arguments = _unwrap(waiting.pop())
        identity = (id(code), *map(id, arguments.values()))
        if code is None or identity in scanned:
            continue
        scanned[identity] = arguments  # Kept alive, so that no id is used twice.
        variables = enclosed_variables(code)
        variables |= {name: Variable(value, (id(code), name)) for name, value in arguments.items()}
        for expression in expressions(code):
            name = expression.variable
            start = global_variable(code, name) if expression.is_global else variables.get(name)
            # Assigning to a parameter changes nothing outside the function.
            is_outside = expression.is_global or name in code.__code__.co_freevars
            if start is not None and (is_outside or expression.path):
                waiting.append(_evaluate(expression, start, places))
    return places


def _evaluate(expression: Expression, variable: Variable, places: set[Place]) -> Any:
    """Follow an expression as far as is possible without running it, and add what it changes."""
    value, place = variable
    for key in expression.path:
        is_entry = isinstance(value, dict) and key is not None and key not in _MUTATORS
        if isinstance(value, _CONTAINERS) and not is_entry:
            if expression.is_assigned or not _MUTATORS.isdisjoint(expression.path):
                places.add((id(value), None))
            return None
        if key is None:
            return None
        value, place = value.get(key) if is_entry else _member(value, key), _place(value, key)
    if expression.is_assigned:
        places.add(place)
    return value


def _member(holder: Any, name: str) -> Any:
    """Get an attribute without running a property. A method or a property comes bound."""
    if name in (held := attributes(holder)):
        return held[name].value
    member = inspect.getattr_static(type(holder), name, None)
    if isinstance(member, property):
        member = member.fget
    return MethodType(member, holder) if callable(member) else member


def _unwrap(value: Any) -> tuple[FunctionType | None, dict[str, Any]]:
    """Return the user's function behind a callable, if any, with the arguments that it is given."""
    positional: tuple[Any, ...] = ()
    named: dict[str, Any] = {}
    while not isinstance(value, FunctionType) or is_installed(value.__globals__):
        if isinstance(value, functools.partial):
            positional, named = (*value.args, *positional), value.keywords | named
            value = value.func
        elif isinstance(value, MethodType):
            positional, value = (value.__self__, *positional), value.__func__
        elif inspect.getattr_static(value, "__wrapped__", None) and not isinstance(value, type):
            value = value.__wrapped__
        elif isinstance(
            call := inspect.getattr_static(type(value), "__call__", None), FunctionType
        ):
            value = MethodType(call, value)
        else:
            return None, {}
    names = value.__code__.co_varnames[: value.__code__.co_argcount]
    return value, dict(zip(names, positional, strict=False)) | named
