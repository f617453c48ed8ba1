"""What `pytest --nbval` needs to know about the notebooks."""

import os
from importlib.util import find_spec

import pytest

NEEDS = {
    "05_finetune.ipynb": (("torch", "transformers"), "make extras"),
    "08_indices.ipynb": (("spacy", "en_core_web_sm"), "make parser"),
}


def pytest_collection_modifyitems(items):
    """Skip a notebook whose extra is absent. In CI it runs anyway, and so fails."""
    for item in items:
        modules, command = NEEDS.get(item.path.name, ((), ""))
        absent = [module for module in modules if not find_spec(module)]
        if absent and not os.environ.get("CI"):
            item.add_marker(pytest.mark.skip(f"needs {absent[0]}; `{command}` adds it"))
