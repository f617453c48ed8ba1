"""Which of the models that stored runs name may be loaded without asking.

A run's folder may come from anyone, and loading its model can run code or call a server.
"""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from paws_utils._core.errors import InputError
from paws_utils._core.files import json_text, write_file
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.paths import cache_dir, workspace_root

# These run only the kit's code and call no server, whatever their options.
_HARMLESS = ("majority", "bow", "edits", "index", "file")


def _receipt(model: str, options: Mapping[str, Any]) -> Path:
    """Name the file that shows that this user asked for a model. No run folder can supply it."""
    return cache_dir() / "asked" / fingerprint(json_text([str(workspace_root()), model, options]))


def remember_model(model: str, options: Mapping[str, Any]) -> None:
    """Record that the user asked for a model, so that their own runs of it can load it again."""
    with suppress(InputError):  # With a read-only cache, they have to name it again.
        write_file(_receipt(model, options), b"")


def require_trust(model: str, options: Mapping[str, Any]) -> None:
    """Refuse a model that could do harm, unless the user has scored with it in this workspace."""
    if model.partition(":")[0].strip() in _HARMLESS or _receipt(model, options).exists():
        return
    arguments = f"model={model!r}, options={options!r}" if options else f"model={model!r}"
    raise InputError(
        "This run names a model that you have not used in this workspace. Loading it can run its "
        f"code, or send your key to its server. If you trust it, ask for it with: {arguments}"
    )
