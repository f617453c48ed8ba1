"""From a study file to its runs. Nothing is executed here."""

import json
import shutil
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from yaml import safe_dump

from paws_utils import InputError
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.parameters import parse_argument, parse_yaml, read_yaml
from paws_utils._runner import tasks
from paws_utils._runner.cli import main
from paws_utils._runner.study import _DEFAULTS, _declared_parameters, load_study
from paws_utils._runner.tasks import task_key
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


def test_another_server_in_the_environment_is_another_run(study, monkeypatch):
    (run,) = study("steps: {s: {notebook: 02_score, parameters: {model: 'api:chat'}}}").steps["s"]
    keys = []
    for port in (8000, 8001, 8000):
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://localhost:{port}/v1")
        keys.append(task_key(run))
    assert keys[0] == keys[2] != keys[1]


@pytest.mark.parametrize("name", ["page.html", "stop_words.txt", "test.tsv"])
def test_a_changed_data_file_of_the_kit_changes_the_key(study, tmp_path, monkeypatch, name):
    (run,), keys = study(SCORES).steps["scores"], []
    (kit := tmp_path / "kit").mkdir()
    monkeypatch.setattr(tasks, "PACKAGE", kit)
    monkeypatch.setattr(tasks, "_software", tasks._software.__wrapped__)
    for content in ("old", "new", "old"):
        (kit / name).write_text(content)
        keys.append(task_key(run))
    assert keys[0] == keys[2] != keys[1]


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
        (SCORES + "    grid: [bow]", "line 4: expected `name: value`"),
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
        ("dataset: sample", "papermill -f"),
        ("- a list", "line 1: expected"),
    ],
)
def test_a_slip_gives_its_line_and_what_was_expected(study, text, message):
    with pytest.raises(InputError, match=message):
        study(text)


def test_options_may_mix_keys_of_text_and_numbers(study):
    options = ["{0: a, kind: logit}", "{kind: logit, 0: a}", "{0: b, kind: logit}"]
    tasks = study(SCORES + f"    grid: {{options: [{', '.join(options)}]}}").steps["scores"]
    assert len(set(map(task_key, tasks))) == len(tasks) == 2
    assert tasks[0].parameters == {"options": {"0": "a", "kind": "logit"}}
    assert fingerprint({0: "a", "b": 1}) == fingerprint({"b": 1, 0: "a"})


@pytest.mark.parametrize(
    ("first", "second", "waits"),
    [
        ("{}", "{}", False),
        ("{}", "{model: 'file:{first}/scores.csv'}", True),
        ("{}", "{model: 'file:outputs/s/first/scores.csv'}", True),
        ("{}", "{train: '[./outputs/s/first/a.csv]'}", True),
        ("{}", "{data_dir: outputs}", True),
        ("{}", "{model: 'python:mine.py:score'}", True),
        ("{qqp_index: index}", "{dataset: paws_qqp}", True),
    ],
)
def test_a_step_waits_only_for_what_it_may_read(study, first, second, waits):
    loaded = study(
        f"steps:\n  first: {{notebook: 01_load_data, parameters: {first}}}\n"
        f"  second: {{notebook: 02_score, parameters: {second}}}"
    )
    assert ("first" in loaded.waits_for["second"]) == waits


def test_an_edited_notebook_keeps_its_place_in_the_order(study, tmp_path):
    text = "steps: {a: {notebook: 06_agreement}, b: {notebook: 02_score}, c: {notebook: 07_gold}}"
    shutil.copytree(ROOT / "notebooks", tmp_path / "notebooks")
    assert not any(study(text).waits_for.values())
    notebook = tmp_path / "notebooks/02_score.ipynb"
    notebook.write_text(notebook.read_text().replace("Report(", "Report( "))
    loaded = study(text)
    assert "a" in loaded.waits_for["b"]
    assert loaded.waits_for["c"] == {"b"}


@pytest.mark.parametrize("in_checkout", [False, True])
def test_a_default_that_was_saved_over_is_named(study, tmp_path, monkeypatch, in_checkout):
    shutil.copytree(ROOT / "notebooks", tmp_path / "notebooks")
    if in_checkout:
        monkeypatch.setattr("paws_utils._runner.study.shipped", tmp_path.joinpath)
    assert not study(SCORES).warnings
    notebook = tmp_path / "notebooks/02_score.ipynb"
    notebook.write_text(notebook.read_text().replace('"seed = 0', '"seed = 7'))
    (warning,) = study(SCORES).warnings
    assert "notebooks/02_score.ipynb: seed = 7 (the default is 0)" in warning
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
    assert set(read_yaml(path)) <= {"output_dir", *_declared_parameters(notebook)}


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
