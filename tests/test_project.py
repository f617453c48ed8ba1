"""The repository as a whole: its packaging, its notebooks' form and its manual."""

import ast
import importlib
import re
import tomllib

import nbformat
import papermill
import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import paws_utils
import reference_page
from paws_utils._runner.study import _declared_parameters
from reference_page import PUBLIC
from support import ROOT, shell

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def versions(requirements):
    parsed = map(Requirement, requirements)
    return {canonicalize_name(item.name).removesuffix("-base"): item.specifier for item in parsed}


def test_the_conda_environment_is_in_step_with_pyproject():
    *packages, by_pip = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    wanted = [*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["entailer"]]
    others = [f"python{PROJECT['requires-python']}", "pip", "spacy-model-en_core_web_sm"]
    *not_on_conda, kit = by_pip["pip"]
    assert versions(packages + not_on_conda) == versions(wanted + others)
    assert kit == "--editable .[test]"


def test_each_requirement_is_pinned_within_its_range():
    lines = (ROOT / "constraints.txt").read_text().splitlines()[1:]
    pinned = {
        canonicalize_name(name): number for name, number in (line.split("==") for line in lines)
    }
    extras = [item for extra in PROJECT["optional-dependencies"].values() for item in extra]
    for name, specifier in versions(PROJECT["dependencies"] + extras).items():
        assert pinned[name] in specifier


def test_the_citation_has_the_current_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == paws_utils.__version__


def test_the_reference_page_is_that_of_the_docstrings():
    assert reference_page.PAGE.read_text() == reference_page.build(), "run `make reference`"


@each_notebook
def test_a_notebook_uses_only_public_names(path):
    cells = [cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    nodes = list(ast.walk(ast.parse("\n".join(cells))))
    bound, used = {}, set()
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            bound |= {alias.asname or alias.name: package + alias.name for alias in node.names}
    for node in nodes:
        if isinstance(node, ast.Attribute) and bound.get(ast.unparse(node.value)) in PUBLIC:
            used.add(f"{bound[node.value.id]}.{node.attr}")
    own = used | {name for name in bound.values() if name.startswith("paws_utils")}
    public = {f"{m}.{name}" for m in PUBLIC for name in importlib.import_module(m).__all__}
    assert own
    assert own <= {*PUBLIC, *public}


@each_notebook
def test_a_notebook_is_stored_executed_and_clean(path):
    assert set(papermill.inspect_notebook(path)) == {"output_dir", *_declared_parameters(path)}
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    # nbval compares no cell that lacks an execution count.
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    outputs = [output for cell in cells for output in cell.outputs]
    assert {output.output_type for output in outputs} <= {"display_data", "execute_result"}
    shown = "\n".join(output.data.get("text/plain", "") for output in outputs)
    assert "model-written and model-labelled" in shown
    assert not re.search(r"(?<![\w.])/(home|root|tmp|Users|usr)/", shown)
    assert str(ROOT) not in shown


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manuals_links_lead_somewhere(page):
    text = re.sub(r"(?s)```.*?```|`.*?`", "", page.read_text())
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)$", file.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [p for p in PAGES if "```sh" in p.read_text()], ids=lambda p: p.name
)
def test_the_manuals_examples_run(page, tmp_path):
    """A block marked sh is run, and one that follows "Save this as" is saved. Those marked bash
    need a download or the user's own files.
    """
    shell("paws-eval init .", tmp_path)
    blocks = re.findall(r"(?s)(?:Save this as `([^`]+)`:\s+)?```(\w*)\n(.*?)```", page.read_text())
    for filename, language, content in blocks:
        if filename:
            (tmp_path / filename).write_text(content)
        elif language == "sh":
            shell(content, tmp_path)
    assert list(tmp_path.rglob("run.json"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("_stats/measures.py", "values >= threshold", "values > threshold"),
        ("_stats/measures.py", "(left + right) / 2 / positives", "right / positives"),
    ],
    ids=["threshold", "area"],
)
def test_nbval_notices_a_changed_rule(file, old, new, tmp_path):
    shell(f"cp -R '{ROOT}/paws_utils' . && paws-eval init .", tmp_path)
    measures = tmp_path / "paws_utils" / file
    assert old in measures.read_text()
    measures.write_text(measures.read_text().replace(old, new))
    command = "pytest -x --nbval --nbval-current-env notebooks/02_score.ipynb || true"
    shown = shell(command, tmp_path, PYTHONPATH=str(tmp_path))
    assert re.search("Cell outputs differ|AssertionError", shown)


def test_the_readmes_example_runs():
    example = re.search(r"(?s)```python\n(.*?)```", (ROOT / "README.md").read_text())[1]
    *steps, last = example.strip().splitlines()
    exec("\n".join(steps), names := {})
    (comparison,) = eval(last, names)
    assert list(comparison.runs) == ["edits", names["mine"].metrics["name"]]


@pytest.mark.parametrize("page", ["data.md", "models.md", "judges.md"])
def test_a_pages_opening_example_runs(page, request):
    if page == "judges.md":
        request.getfixturevalue("server")
    example = re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs" / page).read_text())[1]
    *steps, last = example.strip().splitlines()
    exec("\n".join(steps), names := {})
    assert len(eval(last, names)) >= 20
