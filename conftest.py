"""What `pytest --nbval` needs to know about the notebooks."""

import itertools
import os
import tempfile
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import pytest
from huggingface_hub import try_to_load_from_cache
from jupyter_client import KernelManager

BASE_MODEL = "cross-encoder/nli-deberta-v3-xsmall"


def _lack(notebook):
    if notebook == "05_finetune.ipynb":
        if not (find_spec("torch") and find_spec("transformers")):
            return "needs torch and transformers; `make extras` adds them"
        if not isinstance(try_to_load_from_cache(BASE_MODEL, "model.safetensors"), str):
            return f"needs {BASE_MODEL}; running the notebook once downloads it"
    if notebook in ("08_indices.ipynb", "10_challenge.ipynb"):
        if not (find_spec("spacy") and find_spec("en_core_web_sm")):
            return "needs spaCy's en_core_web_sm; `make parser` adds it"
        pinned = Path(__file__).with_name("constraints.txt").read_text().splitlines()
        if f"spacy=={version('spacy')}" not in pinned:
            return "needs the spaCy of constraints.txt: other releases give other lemmas"
    return ""


def pytest_collection_modifyitems(items):
    """Skip a notebook whose extra or model is absent. In CI it has to run."""
    for item in items:
        if not os.environ.get("CI") and (reason := _lack(item.path.name)):
            item.add_marker(pytest.mark.skip(reason))


def pytest_configure(config):
    config.scratch = tempfile.TemporaryDirectory()
    config.add_cleanup(config.scratch.cleanup)
    if os.name == "posix":
        _connect_kernels_by_unix_sockets(config)


def _connect_kernels_by_unix_sockets(config):
    """Kernels that start together can be given the same TCP port, and one then never answers."""
    # The system's temporary folder may have a longer path than a socket can.
    sockets = tempfile.TemporaryDirectory(dir="/tmp")
    numbers, start = itertools.count(), KernelManager.__init__

    def start_with_sockets(manager, *args, **kwargs):
        start(manager, *args, **kwargs)
        manager.transport, manager.ip = "ipc", f"{sockets.name}/kernel{next(numbers)}"

    KernelManager.__init__ = start_with_sockets
    config.add_cleanup(sockets.cleanup)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    """Give each notebook a scratch workspace, where it finds and replaces nobody's outputs."""
    with pytest.MonkeyPatch.context() as patch:
        if item.path.suffix == ".ipynb":
            workspace = Path(item.config.scratch.name, item.path.stem)
            workspace.mkdir(exist_ok=True)
            patch.setenv("PAWS_WORKSPACE", str(workspace))
            patch.setenv("PAWS_CACHE_DIR", item.config.scratch.name)
            patch.setenv("OMP_NUM_THREADS", "1")  # the other cores are running tests too
        return (yield)
