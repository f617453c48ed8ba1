"""Helpers that several test files share."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"


def require(present, reason):
    """Skip a test whose data, extra or program is absent. In CI, that is a failure."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def run_notebook(name, output_dir, **parameters):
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
    return "\n".join(output.get("data", {}).get("text/plain", "") for output in outputs)
