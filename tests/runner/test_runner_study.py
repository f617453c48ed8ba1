"""From a study file to its runs. Nothing is executed here."""

import json
import re
import shutil
import subprocess
import sys

import papermill
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from yaml import safe_dump, safe_load

from paws_utils.__main__ import main
from paws_utils._core.parameters import parse_argument, parse_yaml
from paws_utils._runner.study import _DEFAULTS, _declared_parameters, load_study
from support import ROOT

SCORES = "steps:\n  scores:\n    notebook: 02_score\n"


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(text, **overrides):
        (tmp_path / "s.yaml").write_text(text, encoding="utf-8")
        return load_study("s.yaml", overrides)

    return load


def test_a_grid_is_crossed_and_named(study):
    steps = study(
        SCORES
        + """\
    grid:
      dataset: [{dataset: paws_wiki, train: paws_wiki/dev}, {dataset: paws_qqp, optional: true}]
      model: [bow, {name: my-bert, model: "classifier:x/y"}]
  compare: {notebook: 03_compare, parameters: {runs: "{scores}"}}
  diagnose: {notebook: 04_diagnose, grid: {run: "{scores}"}}
""",
        data_dir="here",
    ).steps
    names = ["paws_wiki-bow", "paws_wiki-my-bert", "paws_qqp-bow", "paws_qqp-my-bert"]
    assert [run.folder.name for run in steps["scores"]] == names
    assert [run.optional for run in steps["scores"]] == [False, False, True, True]
    assert steps["scores"][1].parameters == {
        "dataset": "paws_wiki",
        "train": "paws_wiki/dev",
        "model": "classifier:x/y",
        "name": "my-bert",
        "data_dir": "here",
    }
    assert steps["compare"][0].parameters["runs"] == "outputs/s/scores"
    assert [run.needs for run in steps["diagnose"]] == [(run,) for run in steps["scores"]]


def test_the_command_line_replaces_an_axis(study):
    grid = SCORES + "    grid: {model: [majority, bow], seed: [0, 1]}\n"
    runs = study(grid, model="edits", output_dir="elsewhere").steps["scores"]
    assert [run.parameters for run in runs] == [{"model": "edits", "seed": n} for n in (0, 1)]
    assert runs[1].folder.parts[-3:] == ("elsewhere", "scores", "edits-seed-1")


def test_a_file_with_many_models_becomes_many_runs(study, tmp_path):
    (tmp_path / "sample_test.csv").write_text("id,label,bert,t5\n1,0,0.2,0.4\n2,1,0.9,0.6\n")
    runs = study(SCORES + '    grid: {model: ["file:{dataset}_{split}.csv"]}\n').steps["scores"]
    assert [(run.parameters["name"], run.parameters["options"]) for run in runs] == [
        ("bert", {"column": "bert"}),
        ("t5", {"column": "t5"}),
    ]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(
    st.lists(
        st.text("aA./\\-_ é模", min_size=1, max_size=4) | st.just("模" * 200),
        unique=True,
        min_size=1,
    )
)
def test_names_stay_inside_the_step_and_share_no_folder(study, names):
    loaded = study(safe_dump({"steps": {"s": {"notebook": "02_score", "grid": {"model": names}}}}))
    folders = [run.folder.resolve() for run in loaded.steps["s"]]
    assert {folder.parent for folder in folders} == {loaded.folder / "s"}
    assert len({folder.name.casefold() for folder in folders}) == len(names)
    assert max(len(folder.name.encode()) for folder in folders) < 255


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SCORES + "    grid: {modle: [bow]}", "line 4: .*Did you mean 'model'"),
        (SCORES + "    parameters:\n      datadir: x", "line 5: .*Did you mean 'data_dir'"),
        (SCORES + "    grid:\n      model:\n      - {model: bow, trian: x}", "line 6: .*'train'"),
        (SCORES + "    grd: {}", "line 4: .*Did you mean 'grid'"),
        (SCORES + "    grid: [bow]", "line 4: grid must be `name: value` lines"),
        (SCORES + "    grid: {model: []}", "line 4: expected at least one"),
        (SCORES + "    grid: {model: [bow}", "line 4: expected ',' or ']'"),
        (SCORES + "\tgrid: {}", "line 4: .*Indent with spaces"),
        (SCORES + "    notebook: 03_compare", "line 4: .*also on line 3"),
        (SCORES + "    parameters: {train: '{scores}/x'}", "Unknown earlier step"),
        (SCORES + "    parameters: {train: {scores}}", "line 4: .*quotes"),
        (SCORES.replace("02_score", "02_scores"), "line 3: .*Did you mean '02_score'"),
        (SCORES.replace("scores:", "../up:"), "line 2: give the step a name"),
        (SCORES.replace("notebook: 02_score", "optional: true"), "line 2: each step needs"),
        (
            SCORES + f"    grid: {{seed: &n {list(range(500))}, name: *n, split: *n}}",
            "100,000 runs",
        ),
        (SCORES + "    after: [scores]", "line 4: Unknown earlier step: 'scores'"),
        (SCORES + "  b:\n    notebook: 03_compare\n    after: score", "line 6: .*mean 'scores'"),
        (SCORES + "    optional: maybe", "line 4: optional must be true or false, not 'maybe'"),
        (SCORES + "    7: x", "line 4: Unknown setting: 7"),
        (SCORES + "output: x", "line 4: .*Did you mean 'output_dir'"),
        (SCORES + "output_dir: [x]", "line 4: output_dir must be a folder"),
        ("steps:\n  scores: 02_score", "line 2: the step scores must be `name: value` lines"),
        ("steps:", "line 1: expected at least one step"),
        ("dataset: sample", "papermill -f"),
        ("- a list", "line 1: expected"),
    ],
)
def test_a_slip_gives_its_line_and_what_was_expected(tmp_path, monkeypatch, capsys, text, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.yaml").write_text(text)
    assert main(["run", "s.yaml"]) == 2
    assert re.search(message, capsys.readouterr().err)
    assert not (tmp_path / "outputs").exists()


def test_no_and_007_stay_text(study):
    step = "{notebook: 02_score, optional: no, parameters: {name: no, split: 007}}"
    loaded = study(f"output_dir: 007\nsteps: {{no: {step}, 1: {{notebook: 07_gold, after: no}}}}")
    (run,) = loaded.steps["no"]
    assert run.folder.parts[-2:] == ("007", "no")
    assert (run.parameters, run.optional) == ({"name": "no", "split": "007"}, False)
    assert loaded.waits_for["1"] == {"no"}


def test_options_may_mix_keys_of_text_and_numbers(study):
    options = ["{0: a, kind: logit}", "{kind: logit, 0: a}", "{0: b, kind: logit}"]
    tasks = study(SCORES + f"    grid: {{options: [{', '.join(options)}]}}").steps["scores"]
    assert len(tasks) == 2
    assert tasks[0].parameters == {"options": {"0": "a", "kind": "logit"}}


@pytest.mark.parametrize("in_checkout", [False, True])
def test_a_default_that_was_saved_over_is_named(study, tmp_path, monkeypatch, in_checkout):
    shutil.copytree(ROOT / "notebooks", tmp_path / "notebooks")
    if in_checkout:
        monkeypatch.setattr("paws_utils._runner.study.shipped", tmp_path.joinpath)
    assert not study(SCORES).warnings
    notebook = tmp_path / "notebooks/02_score.ipynb"
    notebook.write_text(notebook.read_text().replace('"seed = 0', '"seed = 7'))
    (warning,) = study(SCORES).warnings
    assert re.search(r"notebooks/02_score\.ipynb.*: seed = 7 \(the default is 0\)", warning)
    assert not study(SCORES, seed=1).warnings


def test_the_record_of_defaults_is_that_of_the_notebooks():
    now = {file.name: _declared_parameters(file) for file in ROOT.glob("notebooks/*.ipynb")}
    assert json.loads(_DEFAULTS.read_text()) == now, "`make defaults` records the new defaults"


def test_an_unknown_override_is_one_line_and_no_traceback(capsys):
    assert main(["run", str(ROOT / "parameters" / "paws.yaml"), "-p", "datadir", "x"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "Did you mean 'data_dir'" in line


def test_values_keep_their_meaning():
    texts = ["007", "1.10", "12", "false", "no", "[a, 2]", "{scores}"]
    assert [parse_argument(text, "x") for text in texts] == [
        "007",
        "1.10",
        12,
        False,
        "no",
        ["a", 2],
        "{scores}",
    ]
    assert parse_yaml("[no, 007, 1e-5, 2026-01-01]", "x") == ["no", "007", 1e-5, "2026-01-01"]


@pytest.mark.parametrize("path", sorted(ROOT.glob("parameters/*.yaml")), ids=lambda path: path.name)
def test_each_shipped_study_expands(path):
    assert all(load_study(path, {}).steps.values())


@pytest.mark.parametrize("path", sorted(ROOT.glob("parameters/papermill/*")), ids=lambda p: p.name)
def test_each_flat_file_fits_the_notebook_that_it_names(path):
    notebook = ROOT / path.read_text().split()[2]
    assert set(safe_load(path.read_text())) <= set(papermill.inspect_notebook(notebook))


def test_init_overwrites_nothing(tmp_path):
    own = tmp_path / "parameters" / "quickstart.yaml"
    own.parent.mkdir()
    own.write_text("mine")
    assert main(["init", str(tmp_path)]) == 0
    assert own.read_text() == "mine"
    assert len(list(tmp_path.glob("notebooks/*.ipynb"))) == len(
        list(ROOT.glob("notebooks/*.ipynb"))
    )


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "paws_utils", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "argparse" in imported
    assert not imported & {
        "numpy",
        "pandas",
        "papermill",
        "nbformat",
        "matplotlib",
        "sklearn",
        "torch",
    }
