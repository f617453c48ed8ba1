"""Each kind of file that a release wrote still opens whole."""

import json
import os
import shutil
import socket
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import openpyxl
import pandas as pd
import pytest

from paws_utils import InputError, evaluate
from paws_utils.indices import load_gold
from paws_utils.metrics import compare, load_run, load_runs
from paws_utils.pairs import load_pairs
from paws_utils.ratings import adjudicate, gold_table, load_ratings, load_rubric, save_queue
from paws_utils.scorers import load_scorer, score_pairs
from support import ROOT, require, shell

RUBRIC = "parameters/rubric.yaml"
DIMENSIONS = ["entailment", "quality"]
DECISIONS = {
    ("t01-2", "quality"): 1,
    ("t04-2", "entailment"): 5,
    ("t15-3", "entailment"): 6,
    ("t29-4", "entailment"): 2,
}
NOTES = {
    ("t01-2", "quality"): "Leaves out the cause.",
    ("t15-3", "entailment"): "Café wording; still the same claim.",
    ("t26-3", "entailment"): "Ask a second rater.",
    ("t29-4", "entailment"): "Decided elsewhere.",
}
ACCURACIES = {"bow": 55 / 120, "same start": 50 / 120}


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    folder = shutil.copytree(ROOT / "tests" / "released" / "workspace", tmp_path / "workspace")
    monkeypatch.setenv("PAWS_WORKSPACE", str(folder))
    return folder


def by_cell(table, column):
    return table.set_index(["item", "dimension"])[column].replace("", None).dropna().to_dict()


def adjudicated(**options):
    return adjudicate(load_ratings("ratings.csv", RUBRIC), output_dir="outputs/gold", **options)


def test_a_rubric_keeps_its_settings_and_defaults():
    rubric = load_rubric(RUBRIC)
    settings = [
        (found.name, found.min, found.max, found.step, found.cut, found.review_gap, found.short)
        for found in rubric.dimensions
    ]
    assert settings == [
        ("entailment", 1, 6, 1, 3.5, 3, "entailment"),
        ("quality", 1, 6, 1, 4, 2, "PQ"),
    ]
    assert rubric.name == "two dimensions"
    assert rubric.find("paraphrase_quality").high_means == "a good paraphrase"


def test_a_filled_queue_gives_its_decisions_its_notes_and_the_same_gold(workspace):
    adjudication = adjudicated()
    assert by_cell(adjudication.record.query("status == 'decided'"), "value") == DECISIONS
    assert by_cell(adjudication.record, "note") == NOTES
    stored = pd.read_csv(workspace / "outputs/gold/gold.csv")
    pd.testing.assert_frame_equal(gold_table(adjudication)[list(stored)], stored, check_dtype=False)


def test_saving_over_a_filled_queue_loses_nothing(workspace):
    (workspace / "more.csv").write_text("item,dimension,decision\nt06-4,quality,3\n")
    save_queue(adjudicated(decisions="more.csv"))
    header, *rows = openpyxl.load_workbook(workspace / "outputs/gold/queue.xlsx")["queue"].values
    queue = pd.DataFrame(rows, columns=header)
    assert by_cell(queue, "decision") == DECISIONS | {("t06-4", "quality"): 3}
    assert by_cell(queue, "note") == NOTES


def test_a_filled_queue_remembers_which_file_a_decision_came_from(workspace):
    changed = "item,dimension,decision\nt29-4,entailment,4\n"
    (workspace / "decisions.csv").write_text(changed)
    assert (
        by_cell(adjudicated(decisions="decisions.csv").record, "value")["t29-4", "entailment"] == 4
    )
    (workspace / "another.csv").write_text(changed)
    with pytest.raises(InputError, match="t29-4"):
        adjudicated(decisions="another.csv")


def test_gold_keeps_its_undecided_cells_apart(workspace):
    stored = pd.read_csv(workspace / "outputs/gold/gold.csv", index_col="item")
    gold = load_gold("outputs/gold/gold.csv", RUBRIC)
    decided, with_means = gold.ways
    means = stored.filter(like="_provisional").set_axis(DIMENSIONS, axis=1)
    texts = ["target", "response", "group"]
    assert decided.values.isna().sum().tolist() == [2, 2]
    pd.testing.assert_frame_equal(decided.values, stored[DIMENSIONS])
    pd.testing.assert_frame_equal(with_means.values, stored[DIMENSIONS].fillna(means))
    assert gold.items[texts].to_dict() == stored[texts].to_dict()
    assert gold.provenance == "model-written and model-labelled"


def test_the_runs_in_a_study_folder_load_and_compare():
    runs, left_out = load_runs("outputs/study")
    assert not left_out
    assert [len(run.load_pairs().pairs) for run in runs] == [120, 120]
    (comparison,) = compare(runs, resamples=50)
    leaderboard = comparison.leaderboard.set_index("model")
    assert leaderboard["accuracy"].to_dict() == pytest.approx(ACCURACIES)
    areas = {"bow": 0.350270, "same start": 0.416815}
    assert leaderboard["pr_auc"].to_dict() == pytest.approx(areas, abs=1e-6)


@pytest.mark.slow
def test_a_study_runs_again_over_its_folder(workspace):
    study = workspace / "outputs/study"
    leaderboard = study / "compare/leaderboard.csv"
    leaderboard.unlink()
    command = [sys.executable, "-m", "paws_utils", "run", "parameters/study.yaml"]
    done = subprocess.run(command, cwd=workspace, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    accuracies = pd.read_csv(leaderboard, index_col="model")["accuracy"]
    assert accuracies.to_dict() == pytest.approx(ACCURACIES)
    folders = {report.parent.relative_to(study).as_posix() for report in study.rglob("report.html")}
    assert folders == {"scores/bow", "scores/same-start", "compare"}


@pytest.fixture
def later_workspace(tmp_path, monkeypatch):
    source = ROOT / "tests" / "released" / "workspace_f41dde4"
    monkeypatch.setenv("PAWS_WORKSPACE", str(folder := shutil.copytree(source, tmp_path / "later")))
    return folder


def test_a_folder_with_an_earlier_run_loads_and_takes_another(later_workspace):
    before = {run.metrics["name"]: run.scores for run in load_runs("outputs/runs")[0]}
    assert list(before) == ["bow", "majority"]
    evaluate("bow", "sample", name="new", resamples=20).save("outputs/runs")
    new, *others = load_runs("outputs/runs")[0]
    assert [new.metrics["name"], len(others)] == ["new", 2]
    assert all(run.scores.equals(before[run.metrics["name"]]) for run in others)


@pytest.mark.slow
def test_a_study_runs_again_and_keeps_its_decisions_and_its_pages(later_workspace):
    gold = later_workspace / "outputs/study/gold"
    stored, page = pd.read_csv(gold / "gold.csv"), (gold / "report.html").read_text()
    assert "2 done" in shell("python -m paws_utils run study.yaml", later_workspace)
    pd.testing.assert_frame_equal(pd.read_csv(gold / "gold.csv")[list(stored)], stored)
    record = pd.read_csv(gold / "gold_record.csv")
    assert record.loc[record["status"] == "decided", "value"].tolist() == [1, 5]
    assert record["note"].dropna().tolist() == ["Leaves out the cause."]
    (kept,) = gold.glob("earlier/*/report.html")
    assert kept.read_text().endswith(page.partition("<body>")[2])


@pytest.fixture
def latest_study(tmp_path, monkeypatch):
    source = ROOT / "tests" / "released" / "workspace_5ef43e4"
    monkeypatch.setenv("PAWS_WORKSPACE", str(folder := shutil.copytree(source, tmp_path / "last")))
    return folder / "outputs" / "study"


def test_runs_keep_their_thresholds_and_give_the_stored_comparison(latest_study):
    runs, left_out = load_runs(latest_study)
    assert not left_out
    thresholds = {run.metrics["name"]: run.threshold for run in runs}
    assert thresholds == pytest.approx({"bow": 0.9, "edits": 0.311565}, abs=1e-6)
    stored = pd.read_csv(latest_study / "compare/leaderboard.csv", index_col="model")
    now = compare(runs, resamples=50)[0].leaderboard.set_index("model")
    pd.testing.assert_frame_equal(now[["accuracy", "pr_auc"]], stored[["accuracy", "pr_auc"]])
    at_thresholds = compare(runs, own_threshold=True, resamples=50)[0].leaderboard
    assert at_thresholds["accuracy"].tolist() == pytest.approx([98 / 120, 42 / 120])


def test_a_run_of_the_last_release_moves_whole_and_still_loads(latest_study):
    folder = latest_study / "scores/bow"
    before = {file.name: file.read_bytes() for file in folder.glob("[!.]*")}
    evaluate("majority", "sample", resamples=20).save(folder)
    (earlier,) = folder.glob("earlier/*")
    assert {file.name for file in earlier.iterdir()} == before.keys()
    assert all((earlier / n).read_bytes() == before[n] for n in before.keys() - {"run.json"})
    assert load_run(earlier).threshold == 0.9


@pytest.mark.slow
def test_a_study_of_the_last_release_runs_again_and_loses_nothing(latest_study):
    def table(name, **options):
        return pd.read_csv(latest_study / name, **options)

    gold, board = table("gold/gold.csv"), table("compare/leaderboard.csv", index_col="model")
    metrics = (latest_study / "scores/bow/metrics.json").read_bytes()
    for tally in ("4 done", "4 unchanged"):
        assert tally in shell("python -m paws_utils run study.yaml", latest_study.parents[1])
    pd.testing.assert_frame_equal(table("gold/gold.csv")[list(gold)], gold)
    assert table("gold/gold_record.csv")["note"].dropna().tolist() == ["Leaves out the cause."]
    now = table("compare/leaderboard.csv", index_col="model")
    pd.testing.assert_series_equal(now["accuracy"], board["accuracy"])
    assert [
        file.read_bytes() for file in latest_study.glob("scores/bow/earlier/*/metrics.json")
    ] == [metrics]
    assert not [*latest_study.glob("**/earlier/*/report.html"), *latest_study.rglob(".stamp.json")]


def test_cached_api_answers_need_no_request(workspace, monkeypatch):
    require(find_spec("openai"), "needs the api extra")
    attempts = []

    def refuse(_, address):
        attempts.append(address)
        raise ConnectionRefusedError

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setenv("PAWS_CACHE_DIR", os.fspath(workspace / "cache"))
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    data = load_pairs("sample", "dev")
    options = {"base_url": "http://127.0.0.1:18461/v1", "retries": 0}
    scorer = load_scorer("api:mock", data, options=options)
    scores = score_pairs(scorer, data.pairs.head(6))
    np.testing.assert_allclose(scores["score"], [0.75, 0.1, 1, np.nan, np.nan, np.nan])
    assert not attempts
    # One answer had no log-probabilities, one was refused and one was cut off.
    assert len([*scorer.warnings, *scores.attrs.get("warnings", [])]) == 3


@pytest.mark.slow
def test_a_fine_tuned_model_keeps_its_scores_and_its_training_record():
    require(find_spec("torch") and find_spec("transformers"), "needs the models extra")
    model, options = "classifier:outputs/finetune/model", {"device": "cpu", "precision": "float32"}
    test = load_pairs("sample", "test")
    scorer = load_scorer(model, test, options=options)
    released = [0.374847, 0.40048, 0.344418, 0.411406, 0.387739, 0.546673, 0.375473, 0.47604]
    np.testing.assert_allclose(score_pairs(scorer, test.pairs)["score"][:8], released, atol=1e-5)
    assert (scorer.trained_on, scorer.warnings) == ("sample/train", [])
    options["drop_overlap"] = False
    (overlap,) = load_scorer(model, load_pairs("sample", "train"), options=options).warnings
    assert "176" in overlap


def test_exported_pairs_join_back_as_predictions(workspace):
    lines = (workspace / "outputs/pairs/pairs_to_score.jsonl").read_text().splitlines()
    scored = [json.dumps(json.loads(line) | {"score": n / 100}) for n, line in enumerate(lines)]
    (workspace / "scored.jsonl").write_text("\n".join(reversed(scored)))
    dev = load_pairs("sample", "dev")
    scorer = load_scorer("file:scored.jsonl", dev)
    assert score_pairs(scorer, dev.pairs)["score"].tolist() == [n / 100 for n in range(60)]
    assert not scorer.warnings


@pytest.mark.slow
def test_a_challenge_set_keeps_its_corrections_under_new_rules(later_workspace):
    require(find_spec("en_core_web_sm"), "needs spaCy's en_core_web_sm")
    file = later_workspace / "outputs/challenge/challenge.csv"
    stored = pd.read_csv(file, index_col="id")
    notebook = ROOT / "notebooks/10_challenge.ipynb"
    shell(f"papermill {notebook} out.ipynb -p output_dir outputs/challenge", later_workspace)
    now = pd.read_csv(file, index_col="id")
    touched = ["se10d1d6a35-5c9100", "sead31f23ca-72449a", "s499cb56f21-c40b12", *stored.index[-2:]]
    kept = ["sentence1", "sentence2", "label", "note"]
    pd.testing.assert_frame_equal(now.loc[touched, kept], stored.loc[touched, kept])
    assert now["provenance"].isin(["corrected", "added"]).sum() == 4
    assert "s1bbd826cdd-53dadc" not in now.index  # It was deleted.
    assert "swap_words" in set(now["rule"])
