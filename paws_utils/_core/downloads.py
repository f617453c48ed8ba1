"""Downloads from the Hugging Face Hub that leave nothing red in JupyterLab."""

import importlib
import os
import sys
import warnings
from types import ModuleType
from typing import Any

from tqdm import tqdm


def import_hub() -> ModuleType:
    """Import the Hub's client. Call this before importing any library that uses it."""
    with warnings.catch_warnings():
        # In a notebook, its progress bars ask for widgets that they can do without.
        warnings.filterwarnings("ignore", "IProgress not found")
        importlib.import_module("tqdm.auto")
    return importlib.import_module("huggingface_hub")


class DownloadBar(tqdm):  # type: ignore[type-arg]
    """The `tqdm_class` to give to the Hub's client."""

    def __init__(self, *args: Any, **settings: Any) -> None:
        if "ipykernel" in sys.modules:
            settings["file"] = sys.stdout  # JupyterLab paints stderr red, as if it were an error.
        if os.environ.get("PAWS_PROGRESS_FILE"):
            settings["disable"] = True  # In a study, a bar would only fill the executed notebook.
        super().__init__(*args, **settings)
