"""The pinned versions resolve on the lowest and the highest Python that the README names."""

import re
from importlib.util import find_spec

import pytest

from support import ROOT, require, shell

NAMED = re.search(r"Python 3\.(\d+) to 3\.(\d+)", (ROOT / "README.md").read_text())


@pytest.mark.slow
@pytest.mark.parametrize("minor", NAMED.groups())
def test_the_constraints_resolve_on_a_pythons_first_release(minor):
    require(find_spec("uv"), "needs uv")
    resolve = "uv pip compile pyproject.toml --all-extras --constraint constraints.txt"
    assert "jupyterlab==" in shell(f"{resolve} --python-version 3.{minor}.0", ROOT)
