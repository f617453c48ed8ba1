"""Helpers that several test files share."""

import os
import re
import subprocess
import sysconfig
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"


def require(present, reason):
    """Skip a test whose data, extra or program is absent. In CI, that is a failure."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def cache_folder():
    """Each test has its own."""
    return Path(os.environ["PAWS_CACHE_DIR"])


def wait_until(condition, seconds=120):
    """Wait for another process to get somewhere. The limit only keeps a test from hanging."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


def shell(command, folder, scripts=None, **variables):
    """Run a command with an environment's scripts on the path, and return what it printed."""
    path = f"{scripts or sysconfig.get_path('scripts')}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "HF_HUB_OFFLINE": "1"} | variables
    done = subprocess.run(
        ["bash", "-ec", command], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def run_notebook(name, output_dir, /, **parameters):
    """Run a notebook with plain papermill, and return all the text that it showed."""
    import papermill

    parameters = {k: str(v) if isinstance(v, Path) else v for k, v in parameters.items()}
    executed = papermill.execute_notebook(
        ROOT / "notebooks" / f"{name}.ipynb",
        None,
        parameters={"output_dir": str(output_dir), **parameters},
        progress_bar=False,
    )
    outputs = [output for cell in executed.cells for output in cell.get("outputs", [])]
    stray = [output["text"] for output in outputs if "Warning" in output.get("text", "")]
    assert not stray
    tables = Path(os.environ.get("PAWS_WORKSPACE", ""), output_dir).glob("*.csv")
    assert not [table for table in tables if re.match(r",.*\n\d+,", table.read_text())], (
        "row numbers"
    )
    return "\n".join(output.get("data", {}).get("text/plain", "") for output in outputs)
