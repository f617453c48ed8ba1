"""Content fingerprints, for the score cache and for skipping unchanged runs."""

import hashlib
import json
from pathlib import Path

_inputs: dict[Path, str] = {}


def fingerprint(*parts: object) -> str:
    """Hash JSON-like values. A Path stands for its content, be it a file, a folder or absent."""
    text = json.dumps(parts, sort_keys=True, default=_content)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _content(path: object) -> object:
    if not isinstance(path, Path):
        raise TypeError(f"Cannot fingerprint a {type(path).__name__}.")
    if path.is_dir():
        return {child.name: child for child in path.iterdir() if not child.name.startswith(".")}
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def record_input(path: Path) -> Path:
    """Note that the running notebook depends on this path, even if nothing is there yet.

    A study runs the notebook again when the content of any recorded path has changed.
    """
    _inputs[path] = fingerprint(path)
    return path


def recorded_inputs() -> dict[Path, str]:
    """Return each recorded path with the fingerprint that it had when it was read."""
    return dict(_inputs)
