"""Where things are. A relative path counts from the working directory, as it does for pandas."""

import difflib
import glob
import os
import re
import sys
from pathlib import Path

import platformdirs

from paws_utils._core.errors import MissingDataError, list_some

PACKAGE = Path(__file__).parents[1]
# A folder's name may hold spaces, and a file's name ends at one.
_ABSOLUTE = re.compile(
    r"""(?<![\w./\\~])(?:/|[A-Z]:\\)(?:(?:[^/\\\n'",:;](?! /))+[/\\])+[^\s/'",:;]+"""
)


def workspace_root() -> Path:
    """Return the nearest folder upwards with notebooks/ and parameters/, else the current one."""
    if chosen := os.environ.get("PAWS_WORKSPACE"):
        return Path(chosen).absolute()
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / "notebooks").is_dir() and (folder / "parameters").is_dir():
            return folder
    return here


def enter_workspace() -> None:
    """Make the workspace's root the working directory, for the kit and for pandas alike.

    JupyterLab starts a kernel beside its notebook, and papermill wherever it was called.
    """
    root = workspace_root()
    if "PAWS_WORKSPACE" in os.environ:
        os.environ["PAWS_WORKSPACE"] = str(root)
    if root != Path.cwd():
        sys.path.append(str(Path.cwd()))  # so that modules beside the notebook still import
        os.chdir(root)


def _base() -> Path:
    return Path(os.environ.get("PAWS_WORKSPACE", "")).absolute()


def resolve(path: str | Path) -> Path:
    """Make a user's path absolute."""
    return Path(os.path.normpath(_base() / Path(str(path)).expanduser()))


def from_root(path: Path) -> str:
    """Undo `resolve` for a path inside the workspace, so that the workspace can be moved."""
    return path.relative_to(_base()).as_posix() if path.is_relative_to(_base()) else str(path)


def relative(path: Path, start: Path) -> str:
    """Give the way from a folder to a path, with forward slashes."""
    return Path(os.path.relpath(path, start)).as_posix()


def shown_path(path: str | Path) -> str:
    """Name a file in a report. Reports get shared, so this leaves out the folders above it."""
    full = resolve(path)
    if full.is_relative_to(PACKAGE):
        return relative(full, PACKAGE)
    if full.is_relative_to(workspace_root()):
        return relative(full, _base())
    return "/".join(filter(None, ["...", full.parent.name, full.name]))


def without_folders(text: str) -> str:
    """Shorten each absolute path in a text that gets shared, as `shown_path` does."""
    if workspace_root().name:
        text = text.replace(f"{workspace_root()}/", "")
    return _ABSOLUTE.sub(lambda path: shown_path(path[0]), text)


def not_found(path: Path, what: str = "file") -> MissingDataError:
    """Build the error for a missing path, with those of its name nearby, or else a like name."""
    root, name = workspace_root(), glob.escape(path.name)
    nearby = [root / from_root(path)]
    for pattern in (name, f"[!.]*/{name}", f"[!.]*/[!.]*/{name}"):
        nearby += sorted(root.glob(pattern))
    names = [shown_path(found) for found in dict.fromkeys(nearby) if found.exists()]
    beside = [other.name for other in path.parent.glob("*")]
    names = names or difflib.get_close_matches(path.name, beside, n=1, cutoff=0.75)
    hint = f"Did you mean {list_some(map(repr, names), 3)}?" if names else "Check the path."
    return MissingDataError(f"There is no {what} {from_root(path)}. {hint}")


def shipped(folder: str) -> Path:
    """Return one of the kit's own notebooks, parameters and docs, in a wheel or in a checkout."""
    in_wheel = PACKAGE / "workspace" / folder
    return in_wheel if in_wheel.is_dir() else PACKAGE.parent / folder


def cache_dir() -> Path:
    """Return the per-user cache, which $PAWS_CACHE_DIR overrides."""
    return resolve(os.environ.get("PAWS_CACHE_DIR") or platformdirs.user_cache_path("paws-eval"))


def data_folder(data_dir: str | Path | None = "") -> Path:
    """Return the folder that a `data_dir` parameter stands for."""
    return resolve(data_dir or os.environ.get("PAWS_DATA_DIR") or cache_dir() / "data")
