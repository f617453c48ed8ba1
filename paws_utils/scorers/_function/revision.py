"""A function's version: a digest of its code, and of the values that it reaches by name.

Two versions of a function must never pass for one. In doubt, it gets a new version.
"""

import argparse
import dis
import enum
import functools
import hashlib
import re
import sys
import types
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import is_dataclass
from datetime import date, timedelta
from numbers import Number
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core.fingerprint import fingerprint
from paws_utils.scorers._function.modules import is_installed, user_file
from paws_utils.scorers._scorer import Scorer

# Values whose repr says all about them.
SCALARS = (str, bytes, type(None), Number, np.generic, PurePath, date, timedelta, range, slice)
# Objects that a few of their attributes describe.
_DESCRIBED_BY = {
    types.CodeType: ("co_code", "co_consts", "co_names", "co_varnames", "co_freevars"),
    types.CellType: ("cell_contents",),
    types.MemberDescriptorType: ("__name__",),
    types.MethodType: ("__func__", "__self__"),
    types.BuiltinMethodType: ("__name__", "__self__"),
    functools.partial: ("func", "args", "keywords"),
    functools.cached_property: ("func",),
    classmethod: ("__func__",),
    staticmethod: ("__func__",),
    property: ("fget",),
    re.Pattern: ("pattern", "flags"),
    enum.Enum: ("name", "value"),
    Scorer: ("model", "revision", "settings"),
}
_PLAIN = (*SCALARS, list, tuple, np.ndarray)
_NAMESPACES = (types.SimpleNamespace, argparse.Namespace)
# The private attributes that hold a decorated function, and a torch model's layers and weights.
_CONTENTS = ("__wrapped__", "_modules", "_parameters", "_buffers")
# Training moves nearly all the weights of a tensor, so a sample of them shows it.
_WEIGHTS_PER_TENSOR = 256
# The digest of a function after it has scored, and the version that it had before.
_version_before: dict[str, str] = {}


def version_of(value: Any) -> str:
    """Return the version of a function, or of any other value."""
    reader = _Reader()
    digest = reader.digest(value)
    # Where a value cannot be read, as in an API's client, the files that made it stand in for it.
    files = [Path(file) for file in reader.files if file and reader.is_incomplete]
    digest = fingerprint(digest, sorted(map(fingerprint, files)))
    return _version_before.get(digest, digest)


@contextmanager
def keeping_version(function: Any) -> Iterator[None]:
    """Let a function keep its version, whatever it writes to a memo or a counter in this block."""
    before = version_of(function)
    try:
        yield
    finally:
        _version_before[version_of(function)] = before


class _Reader:
    """Digests all that can be reached from a value, and notes the user's files on the way."""

    def __init__(self) -> None:
        self.files: set[str | None] = set()  # A notebook has none.
        self.is_incomplete = False
        # Each value is kept beside its digest, so that no id is used twice.
        self.digests: dict[object, tuple[Any, str]] = {}

    def digest(self, value: Any, names: frozenset[str] = frozenset()) -> str:
        """`names` are those that the code at hand uses. Of a module, only they count."""
        items = value if type(value) is tuple else [value]
        if all(isinstance(item, SCALARS) for item in items):
            return repr(value)
        if not isinstance(value, types.ModuleType | types.CellType):
            names = frozenset()
        if (key := (id(value), names)) not in self.digests:
            self.digests[key] = value, "cycle"
            try:
                parts = [self.digest(part, names) for part in self._parts(value, names)]
            except Exception:  # Any object may turn up here, and some refuse to be looked at.
                parts, self.is_incomplete = [], True
            text = repr([type(value).__name__, *parts])
            self.digests[key] = value, hashlib.sha256(text.encode()).hexdigest()
        return self.digests[key][1]

    def _parts(self, value: Any, names: frozenset[str]) -> Iterable[Any]:
        for kind, fields in _DESCRIBED_BY.items():
            if isinstance(value, kind):
                return [getattr(value, field) for field in fields]
        if isinstance(value, types.FunctionType):
            return self._function(value)
        if isinstance(value, types.ModuleType):
            return self._module(value, names)
        if isinstance(value, type):
            return _class_members(value) if _is_users(value) else [value.__qualname__]
        content = self._content(value)
        if _is_users(type(value)):
            return [type(value), object.__getstate__(value), content]
        return self._library_object(value) if content is None else content

    def _function(self, function: types.FunctionType) -> list[Any]:
        code, namespace = function.__code__, function.__globals__
        if is_installed(namespace):
            return [code, function.__qualname__, vars(function).get("__wrapped__")]
        self.files.add(namespace.get("__file__"))
        steps = list(_instructions(code))
        names = frozenset(step.argval for step in steps if step.opcode in dis.hasname)
        read = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        for step in steps:
            if step.opname == "IMPORT_NAME" and (file := user_file(step.argval)):
                self.files.add(file)
                self.is_incomplete = True
        # With these, a function can read a global without naming it.
        self.is_incomplete |= bool(read & {"globals", "eval", "exec"})
        # Such names as __file__ say where the function is, and not what it does.
        values = [namespace.get(name) for name in sorted(read) if not name.startswith("__")]
        values += function.__closure__ or ()
        defaults = function.__defaults__, function.__kwdefaults__
        return [code, defaults, vars(function), *(self.digest(value, names) for value in values)]

    def _module(self, module: types.ModuleType, names: frozenset[str]) -> list[Any]:
        if is_installed(vars(module)):
            return [module.__name__]
        self.files.add(vars(module).get("__file__"))
        read = sorted(names & vars(module).keys())
        self.is_incomplete |= not read
        return [vars(module)[name] for name in read]

    def _content(self, value: Any) -> Iterable[Any] | None:
        """List what a container, table, array, tensor or tree holds. For others, return None."""
        if isinstance(value, Mapping):
            items = sorted(f"{self.digest(key)}: {self.digest(value[key])}" for key in value)
            return [*items, getattr(value, "default_factory", None)]
        if isinstance(value, set | frozenset):
            return sorted(map(self.digest, value))
        if isinstance(value, list | tuple | deque | pd.Index):
            return list(value)
        if isinstance(value, pd.DataFrame | pd.Series):
            return [*value.axes, value.to_numpy()]
        if isinstance(value, np.ndarray):
            if value.dtype.hasobject:
                return [value.shape, *value.flat]
            return [value.shape, value.dtype.str, hashlib.sha256(value.tobytes()).hexdigest()]
        if hasattr(type(value), "is_meta"):  # A tensor of torch.
            sample = value.detach().flatten()[:: value.numel() // _WEIGHTS_PER_TENSOR + 1]
            return [value.shape, repr(sample.tolist())]
        if hasattr(type(value), "children_left"):  # A tree of scikit-learn.
            return [value.feature, value.threshold, value.value]
        return None

    def _library_object(self, value: Any) -> list[Any]:
        """Read all that is public in a record or a model, and the plain values in other objects.

        What else those hold, such as a logger's list of all loggers, differs in each process.
        """
        held = getattr(value, "__dict__", {})
        is_record = is_dataclass(value) or isinstance(value, _NAMESPACES)
        self.is_incomplete |= not (is_record or "__wrapped__" in held)
        public = {name: held[name] for name in held if name[0] != "_" or name in _CONTENTS}
        if not (is_record or callable(value) or hasattr(type(value), "get_params")):
            public = {name: item for name, item in public.items() if isinstance(item, _PLAIN)}
        return [public or re.sub(r"0x\w+", "", repr(value))]


def _instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    """Yield the instructions of some code, and of the lambdas and functions within it."""
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _instructions(constant)


def _class_members(cls: type) -> list[Any]:
    """List a class's bases, methods and constants, without what Python notes there for itself."""
    members = {
        name: member
        for name, member in vars(cls).items()
        if callable(member) or not name.startswith(("__", "_abc_"))
        if not name.startswith("__annotate")
    }
    return [cls.__bases__, members]


def _is_users(cls: type) -> bool:
    module = sys.modules.get(cls.__module__)
    return module is None or not is_installed(vars(module))
