"""A function's version: a digest of its code, and of the values that it reads from outside.

Two versions of a function must not pass for one, and an unchanged function must keep its version
in another process, in a cell that is run again, and after it has been called.
"""

import argparse
import datetime
import dis
import enum
import functools
import hashlib
import inspect
import numbers
import re
import sys
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import is_dataclass
from pathlib import Path, PurePath
from types import BuiltinMethodType, CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core.fingerprint import fingerprint
from paws_utils.scorers._function.modules import is_installed, user_file
from paws_utils.scorers._function.state import (
    Variable,
    attributes,
    changed_places,
    code_objects,
    enclosed_variables,
    expressions,
    global_variable,
)
from paws_utils.scorers._scorer import Scorer

# Values whose repr says all about them.
_SCALARS = (str, float, int, type(None), bytes, numbers.Number, np.generic, PurePath, datetime.date)
# Objects that a few of their attributes describe.
_DESCRIBED_BY = {
    functools.partial: ("func", "args", "keywords"),
    functools.cached_property: ("func",),
    MethodType: ("__func__", "__self__"),
    BuiltinMethodType: ("__name__", "__self__"),
    classmethod: ("__func__",),
    staticmethod: ("__func__",),
    property: ("fget",),
    re.Pattern: ("pattern", "flags"),
    range: ("start", "stop", "step"),
    enum.Enum: ("name", "value"),
    CodeType: ("co_code", "co_consts", "co_names", "co_varnames", "co_freevars"),
    Scorer: ("model", "revision", "settings"),
}
# With these, a function can read a global without naming it.
_DYNAMIC = {"globals", "eval", "exec"}
_DEEPEST = 50
# Training moves nearly all the weights of a tensor, so a sample of them shows it.
_WEIGHTS_PER_TENSOR = 1024


def version_of(value: Any) -> str:
    """Return the digest of a function, or of any other value."""
    reader = _Reader(value)
    digest = reader.digest(value)
    # Where a value cannot be read, as in an API's client, the files that made it stand in for it.
    files = reader.files if reader.met_unknown else ()
    return fingerprint(digest, sorted(map(fingerprint, files)))


def setting_text(option: Any) -> int | float | str:
    """Write a function's option for a run's record: as it was given, or as its name and version."""
    if isinstance(option, int | float):
        return option
    if _prints_alike(option):
        return str(option)
    return f"{getattr(option, '__name__', type(option).__name__)}@{version_of(option)[:8]}"


def _prints_alike(value: Any) -> bool:
    """Say whether a value is printed in full, and the same in every process."""
    if isinstance(value, dict):
        return _prints_alike(list(value.items()))
    if isinstance(value, list | tuple):
        return all(map(_prints_alike, value))
    return isinstance(value, _SCALARS)


class _Reader:
    """Digests all that can be reached from one value, but for what running it would change."""

    def __init__(self, root: Any) -> None:
        self.root = root
        self.changed = changed_places(root)
        self.files: set[Path] = set()
        self.met_unknown = False
        self.depth = 0
        # Each value is kept beside its digest, so that no id is used twice.
        self.digests: dict[object, tuple[Any, str]] = {}

    def digest(self, value: Any, names: frozenset[str] = frozenset()) -> str:
        """`names` are those that the code at hand uses. Of a module, only they count."""
        if isinstance(value, _SCALARS) or _is_flat_tuple(value):
            return repr(value)
        key = (id(value), names if isinstance(value, ModuleType) else None)
        if key not in self.digests:
            self.digests[key] = value, type(value).__name__  # This also ends a cycle.
            if self.depth < _DEEPEST and (id(value), None) not in self.changed:
                self.depth += 1
                try:
                    parts = repr(list(self._parts(value, names)))
                except Exception:  # Any object may turn up here, and some refuse to be looked at.
                    parts, self.met_unknown = type(value).__name__, True
                self.depth -= 1
                self.digests[key] = value, hashlib.sha256(parts.encode()).hexdigest()
        return self.digests[key][1]

    def _parts(self, value: Any, names: frozenset[str]) -> Iterable[Any]:
        for kind, fields in _DESCRIBED_BY.items():
            if isinstance(value, kind):
                return [self.digest(getattr(value, field)) for field in fields]
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, ModuleType):
            return self._module(value, names)
        if isinstance(value, type):
            return self._class(value)
        return [self.digest(type(value)), *self._content(value)]

    def _variables(
        self, variables: Mapping[str, Variable], names: frozenset[str] = frozenset()
    ) -> list[tuple[str, str]]:
        return [
            (name, self.digest(variables[name].value, names))
            for name in sorted(variables)
            if variables[name].place not in self.changed
        ]

    def _function(self, function: FunctionType) -> list[Any]:
        code = self.digest(function.__code__)
        if is_installed(function.__globals__):
            return [code, function.__qualname__, self.digest(vars(function).get("__wrapped__"))]
        self._add_file(function.__globals__)
        names = frozenset().union(*(part.co_names for part in code_objects(function.__code__)))
        used = {found.variable for found in expressions(function) if found.is_global}
        if used & _DYNAMIC:
            self.met_unknown = True
        for step in dis.get_instructions(function):
            if step.opname == "IMPORT_NAME" and (file := user_file(step.argval)):
                self.files.add(file)
                self.met_unknown = True
        # Such names as __file__ say where the function is, and not what it does.
        read = {name: global_variable(function, name) for name in used if name[:2] != "__"}
        return [
            code,
            self._variables(read, names),
            self._variables(enclosed_variables(function), names),
            self._variables(attributes(function)),
        ]

    def _module(self, module: ModuleType, names: frozenset[str]) -> list[Any]:
        if is_installed(vars(module)):
            return [module.__name__]
        self._add_file(vars(module))
        read = {name: variable for name, variable in attributes(module).items() if name in names}
        if not read:
            self.met_unknown = True
        return self._variables(read, names)

    def _class(self, cls: type) -> list[Any]:
        if not _is_users(cls):
            return [cls.__qualname__]
        members = {
            name: variable
            for name, variable in attributes(cls).items()
            if isinstance(variable.value, FunctionType) or not name.startswith(("__", "_abc_"))
            if not inspect.ismemberdescriptor(variable.value)
        }
        return [self.digest(cls.__bases__), self._variables(members)]

    def _content(self, value: Any) -> Iterable[Any]:
        if isinstance(value, dict):
            unchanged = [key for key in value if (id(value), key) not in self.changed]
            return sorted((self.digest(key), self.digest(value[key])) for key in unchanged)
        if isinstance(value, set | frozenset):
            return sorted(map(self.digest, value))
        if isinstance(value, list | tuple | deque | pd.Index):
            return map(self.digest, value)
        if isinstance(value, pd.DataFrame | pd.Series):
            return map(self.digest, [*value.axes, value.to_numpy()])
        if isinstance(value, np.ndarray) and value.dtype.hasobject:
            return map(self.digest, value.ravel())
        if isinstance(value, np.ndarray):
            return [value.shape, value.dtype.str, hashlib.sha256(value.tobytes()).hexdigest()]
        return self._object(value)

    def _object(self, value: Any) -> list[Any]:
        cls = type(value)
        if hasattr(cls, "requires_grad_") and hasattr(cls, "flatten"):  # A tensor of torch.
            sample = value.detach().flatten()[:: value.numel() // _WEIGHTS_PER_TENSOR + 1]
            return [tuple(value.shape), [] if value.is_meta else sample.tolist()]
        held = {
            name: variable
            for name, variable in attributes(value).items()
            if not isinstance(inspect.getattr_static(cls, name, None), functools.cached_property)
        }
        public = {name: held[name] for name in held if name[0] != "_" or name == "__wrapped__"}
        if _is_network(value):
            settings = {name: public[name] for name in public.keys() - {"training"}}
            return [
                self.digest(value.state_dict()),
                self._variables(settings if _is_users(cls) else {}),
            ]
        if _is_users(cls):
            return self._variables(held)
        is_record = is_dataclass(cls) or isinstance(value, SimpleNamespace | argparse.Namespace)
        is_estimator = hasattr(cls, "get_params")
        if value is self.root or is_record or is_estimator or "__wrapped__" in held:
            return self._variables(public)
        self.met_unknown = True
        return self._variables({name: held[name] for name in held if _is_network(held[name].value)})

    def _add_file(self, namespace: Mapping[str, Any]) -> None:
        if file := namespace.get("__file__"):
            self.files.add(Path(file))


def _is_flat_tuple(value: Any) -> bool:
    """A large table of scores may have a tuple for each key, so these take the quick way."""
    return type(value) is tuple and all(isinstance(item, _SCALARS) for item in value)


def _is_network(value: Any) -> bool:
    return hasattr(type(value), "state_dict")


def _is_users(cls: type) -> bool:
    if cls.__module__ == "builtins":  # That is also the module of a class that `exec` made.
        return any(isinstance(member, FunctionType) for member in vars(cls).values())
    module = sys.modules.get(cls.__module__)
    return module is None or not is_installed(vars(module))
