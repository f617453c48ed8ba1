"""A user's copies of the notebooks of release 0.1.0 still run, and write the same results."""

import json
import shutil
from importlib.util import find_spec

import pandas as pd
import papermill
import pytest
import yaml

from support import ROOT, require

RELEASED = ROOT / "tests" / "released"
FEW = {"resamples": 50}
RUBRIC = {"rubric": "parameters/rubric.yaml"}
RUNS = {
    "load": ("01_load_data", {"split": "dev"}),
    "edits": ("02_score", {"model": "edits", "threshold_split": "dev", **FEW}),
    "labels": ("02_score", {"model": "python:same_start.predict", **FEW}),
    "compare": ("03_compare", {"runs": ["new/edits", "new/labels"], **FEW}),
    "diagnose_edits": ("04_diagnose", {"run": "new/edits", "probe_pairs": 20, **FEW}),
    "diagnose_labels": ("04_diagnose", {"run": "new/labels", "probe_pairs": 20, **FEW}),
    "finetune": (
        "05_finetune",
        {"base_model": "random_bert", "learning_rate": 0.01, "device": "cpu"},
    ),
    "agreement": ("06_agreement", RUBRIC | FEW),
    "gold": ("07_gold", RUBRIC),
    "indices": (
        "08_indices",
        {"gold": "new/gold/gold.csv", "ratings": "sample", "entailer": False, "folds": 3, **RUBRIC},
    ),
}
EARLIER_RUNS = {
    "compare": ["edits", "labels"],
    "diagnose_edits": ["edits"],
    "diagnose_labels": ["labels"],
    "indices": ["gold"],
}
SLOW = RUNS.keys() - {"labels", "gold"}


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return shutil.copytree(RELEASED / "workspace", tmp_path_factory.mktemp("user") / "workspace")


@pytest.fixture
def run(workspace, monkeypatch):
    """Run a notebook after those whose files it reads, each only once, and return its folder."""
    monkeypatch.setenv("PAWS_WORKSPACE", str(workspace))
    monkeypatch.setenv("PAWS_CACHE_DIR", str(workspace.with_name("cache")))  # one user throughout
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")

    def run(name):
        folder = workspace / "new" / name
        if not (folder / "run.json").exists():
            for earlier in EARLIER_RUNS.get(name, []):
                run(earlier)
            notebook, parameters = RUNS[name]
            papermill.execute_notebook(
                workspace / "notebooks" / f"{notebook}.ipynb",
                None,
                parameters={**parameters, "output_dir": f"new/{name}"},
                cwd=workspace,
                progress_bar=False,
            )
        return folder

    return run


def assert_holds_the_record(file, released, tolerance):
    for path, value in released.items():
        found = json.loads(file.read_text())
        for key in path.split("."):
            found = found[key]
        assert found == pytest.approx(value, abs=tolerance), f"{file.name}: {path}"


def assert_holds_the_table(file, released, tolerance):
    """Rows may move. A table may gain columns, and rows too unless they are pairs or items."""
    if released["length"] == 0 and not file.exists():
        return
    table = pd.read_csv(file)
    assert set(released["columns"]) <= set(table), file.name
    if {"id", "item"} & set(released["columns"]):
        assert len(table) == released["length"], file.name
    compared = table[released["compared"]].astype(object)
    unmatched = compared.where(compared.notna(), None).to_numpy().tolist()
    for row in released["rows"]:
        assert pytest.approx(row, abs=tolerance) in unmatched, f"{file.name} lacks {row}"
        unmatched.remove(pytest.approx(row, abs=tolerance))


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=pytest.mark.slow if name in SLOW else ()) for name in RUNS]
)
def test_a_released_notebook_writes_the_released_results(name, run):
    tolerance = 1e-5
    if name == "finetune":
        require(find_spec("torch") and find_spec("transformers"), "needs the models extra")
        # Training in float32 magnifies the processor's rounding.
        tolerance = 1e-3
    folder = run(name)
    released = yaml.safe_load((RELEASED / "results" / f"{name}.yaml").read_text())
    assert [file for file in released["files"] if not (folder / file).is_file()] == []
    for file, record in released["records"].items():
        assert_holds_the_record(folder / file, record, tolerance)
    for file, table in released["tables"].items():
        assert_holds_the_table(folder / file, table, tolerance)


def test_a_function_that_returns_only_0_and_1_is_recorded_as_giving_labels(run):
    metrics = json.loads((run("labels") / "metrics.json").read_text())
    assert metrics["score_kind"] == "label"
    assert not {"brier", "ece"} & set(metrics)
