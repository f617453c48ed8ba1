"""Today's notebooks give the results that release 0.1.0 gave."""

import json
import shutil

import pandas as pd
import pytest
import yaml

from support import ROOT, run_notebook

RELEASED = ROOT / "tests" / "released"
FEW = {"resamples": 50}
RUBRIC = {"rubric": "parameters/rubric.yaml"}
RUNS = {
    "load": ("01_load_data", {"split": "dev"}),
    "edits": ("02_score", {"model": "edits", "threshold_split": "dev", **FEW}),
    "labels": ("02_score", {"model": "python:same_start.predict", **FEW}),
    "compare": ("03_compare", {"runs": ["new/edits", "new/labels"], **FEW}),
    "diagnose_edits": (
        "04_diagnose",
        {"run": "new/edits", "probe_pairs": 20, "own_threshold": False, **FEW},
    ),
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


@pytest.mark.slow
def test_todays_notebooks_write_the_released_results(tmp_path, monkeypatch):
    shutil.copytree(RELEASED / "workspace", tmp_path, dirs_exist_ok=True)
    monkeypatch.setenv("PAWS_WORKSPACE", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    for name, (notebook, parameters) in RUNS.items():
        run_notebook(notebook, f"new/{name}", **parameters)
        # Training in float32 magnifies the processor's rounding.
        folder, tolerance = tmp_path / "new" / name, 1e-3 if name == "finetune" else 1e-5
        released = yaml.safe_load((RELEASED / "results" / f"{name}.yaml").read_text())
        assert [file for file in released["files"] if not (folder / file).is_file()] == []
        for file, record in released["records"].items():
            assert_holds_the_record(folder / file, record, tolerance)
        for file, table in released["tables"].items():
            # The probes draw other random pairs, and shuffle them otherwise.
            if file != "probes.csv":
                assert_holds_the_table(folder / file, table, tolerance)
        assert all(len(pd.read_csv(path)) for path in folder.glob("*.csv"))

    of_a_function = json.loads((tmp_path / "new/labels/metrics.json").read_text())
    assert of_a_function["score_kind"] == "label"
    assert not {"brier", "ece"} & set(of_a_function)
