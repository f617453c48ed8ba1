"""The user's own modules, which may be edited while a kernel runs."""

import importlib
import os
import re
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from importlib.util import cache_from_source, find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from paws_utils._core.errors import InputError
from paws_utils._core.paths import PACKAGE, workspace_root

# A file that has changed since then may be newer than the module that Python keeps for it.
_STARTED = time.time()
_LIBRARY_FOLDERS = ("site-packages", "dist-packages", Path(os.__file__).parent, PACKAGE)
_IN_LIBRARY = re.compile("|".join(re.escape(f"{folder}{os.sep}") for folder in _LIBRARY_FOLDERS))


def is_installed(namespace: Mapping[str, Any]) -> bool:
    """Say whether a module's namespace is a library's, as against a notebook's or the user's."""
    if namespace.get("__name__") == "__main__":
        return False
    if file := namespace.get("__file__"):
        return bool(_IN_LIBRARY.search(file))
    return namespace.get("__name__") in sys.stdlib_module_names


def user_file(module: str) -> str | None:
    """Find the file of a module that may not be imported yet, unless it is a library's."""
    with suppress(ImportError, ValueError):
        spec = find_spec(module)
        if spec and spec.has_location and not _IN_LIBRARY.search(str(spec.origin)):
            return spec.origin
    return None


def user_modules(beside: str) -> dict[str, Path]:
    """List the files of the loaded modules that lie in the workspace, or beside a given module."""
    modules = list(sys.modules.items())
    files = {name: str(getattr(module, "__file__", "")) for name, module in modules}
    folders = [workspace_root()]
    if os.sep in (file := files.get(beside, "")):
        depth = beside.count(".") + int(file.endswith("__init__.py"))
        folders.append(Path(file).parents[depth])
    prefixes = tuple(f"{folder}{os.sep}" for folder in folders)
    return {
        name: Path(file)
        for name, file in files.items()
        if file.startswith(prefixes) and not _IN_LIBRARY.search(file)
        if name != "__main__" and Path(file).is_file()
    }


def import_afresh(name: str) -> ModuleType:
    """Import a module as its files are now, from the workspace root or the environment."""
    if str(workspace_root()) not in sys.path:
        sys.path.insert(0, str(workspace_root()))
    importlib.invalidate_caches()
    modules = user_modules(name)
    if any(max(file.stat().st_mtime, file.stat().st_ctime) > _STARTED for file in modules.values()):
        _forget(modules)
    try:
        # An unchanged module runs again too, since it may read a file of weights as it loads.
        if name in modules and name in sys.modules:
            return importlib.reload(sys.modules[name])
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise InputError(
            f"Cannot import {name}: there is no module {error.name}. Put its .py file in the "
            "workspace root, or install it in this environment."
        ) from error


def _forget(modules: dict[str, Path]) -> None:
    packages = {name.partition(".")[0] for name in modules}
    for name in list(sys.modules):
        if name.partition(".")[0] in packages:
            del sys.modules[name]
    # Python trusts its compiled copy of a file that has the same size and the same second.
    for file in modules.values():
        with suppress(OSError):
            Path(cache_from_source(str(file))).unlink()
