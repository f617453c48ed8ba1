"""`import paws_utils as paws`: a first hour's work, with DataFrames in place of files."""

import doctest
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from IPython.core.formatters import DisplayFormatter
from sklearn.metrics import accuracy_score, average_precision_score

import paws_utils as paws
from paws_utils import InputError
from paws_utils.indices import GoldPredictor, load_gold
from paws_utils.metrics import breakdown, load_runs, measure, paper_names
from paws_utils.ratings import adjudicate, gold_table


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("PAWS_WORKSPACE", str(tmp_path))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def pairs():
    """The sample as a user would hold it: shuffled, with its old row labels."""
    return paws.load_pairs("sample").pairs.drop(columns="group").sample(frac=1, random_state=0)


def length_ratio(sentence1, sentence2):
    return len(sentence1) / (len(sentence1) + len(sentence2))


def evaluate(model, data="sample", **options):
    return paws.evaluate(model, data, resamples=20, **options)


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, paws_utils; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_run_has_scikit_learns_figures_and_writes_nothing(pairs, tmp_path):
    run = evaluate(length_ratio, pairs)
    scores = np.array(list(map(length_ratio, pairs["sentence1"], pairs["sentence2"])))
    assert run.metrics["accuracy"] == accuracy_score(pairs["label"], scores >= 0.5)
    assert run.metrics["average_precision"] == pytest.approx(
        average_precision_score(pairs["label"], scores)
    )
    errors = run.errors()
    assert set(errors["id"]) == set(pairs["id"][(scores >= 0.5) != pairs["label"]])
    assert (errors["score"] - 0.5).abs().is_monotonic_decreasing
    assert run.plot().axes[0].get_xlabel() == "Recall"
    assert not list(tmp_path.iterdir())


def test_scores_line_up_with_a_dataframe_however_they_come(pairs):
    perfect = pairs["label"] * 0.8 + 0.1
    table = pairs[["id"]].assign(score=perfect).sort_values("id")
    for scores in (perfect, perfect.sort_index(), perfect.to_numpy(), list(perfect), table):
        assert evaluate(scores, pairs).metrics["accuracy"] == 1


def test_logits_need_their_kind(pairs):
    logits = 0.8 * pairs["label"] - 0.4
    with pytest.raises(paws.InputError, match="kind: logit"):
        evaluate(logits, pairs)
    assert evaluate(logits, pairs, options={"kind": "logit"}).metrics["accuracy"] == 1


def test_unlabelled_pairs_are_scored_and_not_measured(pairs, tmp_path):
    run = evaluate("edits", pairs[["sentence1", "sentence2"]], train="sample/train")
    assert (
        run.scores["score"].tolist()
        == evaluate("edits", pairs, train="sample").scores["score"].tolist()
    )
    assert "accuracy" not in run.metrics
    assert "no labels" in run._repr_mimebundle_()["text/plain"]
    for needs_labels in (run.errors, run.plot, lambda: paws.compare([run])):
        with pytest.raises(InputError, match="no labels"):
            needs_labels()
    run.save("scored")
    assert len(pd.read_csv(tmp_path / "scored" / "scores.csv")) == len(pairs)


def test_training_and_threshold_pairs_may_be_dataframes():
    splits = {name: paws.load_pairs("sample", name).pairs for name in ("train", "dev", "test")}
    by_name = evaluate("edits", threshold_split="dev").metrics
    stacked = pd.concat(splits, names=["split", None]).reset_index("split")
    for run in (
        evaluate("edits", splits["test"], train=splits["train"], threshold_split=splits["dev"]),
        evaluate("edits", stacked, split="test", train=splits["train"], threshold_split="dev"),
    ):
        assert run.metrics["fingerprint"] == by_name["fingerprint"]
        assert run.metrics["accuracy"] == by_name["accuracy"]
        assert run.metrics["tuned"]["threshold"] == by_name["tuned"]["threshold"]


def test_a_saved_run_on_a_dataframe_opens_with_its_sentences(pairs):
    run = evaluate("bow", pairs)
    run.save("mine")
    assert paws.load_run("mine").errors().equals(run.errors())
    assert paws.load_run("mine").load_scorer().model == "bow"


def test_a_folder_keeps_each_model_and_the_latest_version_of_one():
    for model, name in ((lambda a, b: 0.7, "mine"), ("majority", "other"), (length_ratio, "mine")):
        evaluate(model, name=name).save("runs")
    assert paws.load_run("runs").metrics["model"] == "function length_ratio"
    found, left_out = load_runs("runs")
    assert [run.metrics["model"] for run in found] == ["function length_ratio", "majority"]
    assert "001-mine" in left_out[0]


def test_a_run_that_its_study_no_longer_has_is_left_out_when_listed(tmp_path, monkeypatch):
    for model in ("bow", "majority"):
        evaluate(model).save(f"scores/{model}")
    (tmp_path / "scores" / "step.json").write_text('{"runs": ["bow"]}')
    listed = ["scores/bow", "scores/majority"]
    assert len(load_runs(listed)[0]) == 2
    monkeypatch.setenv("PAWS_IN_STUDY", "1")
    (run,), (warning,) = load_runs(listed)
    assert run.metrics["model"] == "bow"
    assert "scores/majority is no longer part of its study" in warning


def test_ratings_gold_and_decisions_may_be_dataframes():
    sample = paws.load_ratings("sample")
    long = sample.table.merge(sample.items, on="item")
    wide = sample.table.pivot(index="item", columns=["dimension", "rater"], values="value")
    by_rater = dict(list(sample.table.groupby("rater")[["item", "dimension", "value"]]))
    by_rater = {
        rater: rows.drop(columns="rater", errors="ignore") for rater, rows in by_rater.items()
    }
    for table in (long, wide, by_rater):
        rated = paws.load_ratings(table, texts=sample.items)
        assert rated.wide("Sem").sort_index().equals(sample.wide("Sem").sort_index())
    disputed = adjudicate(sample).disputed
    decided = adjudicate(sample, decisions=disputed.assign(decision=disputed["lowest"]))
    assert not load_gold(gold_table(decided)).values.isna().any(axis=None)


def test_results_show_as_small_tables():
    rated = paws.load_ratings("sample")
    shown = {
        "Sentence1": paws.load_pairs("sample"),
        "PR-AUC": evaluate("bow"),
        "majority": paws.compare([evaluate("bow"), evaluate("majority")], resamples=20),
        "entailment": rated,
        "Quadratic kappa": paws.measure_agreement(rated, resamples=5),
    }
    for words, result in shown.items():
        bundle, _ = DisplayFormatter().format(result)
        assert "<table" in bundle["text/html"]
        assert words in bundle["text/plain"]
        assert bundle["text/plain"].count("\n") < 16


NO_EXAMPLE = ("InputError", "MissingDataError", "__version__", "load_run", "make_challenge")
EXEMPLIFIED = [getattr(paws, name) for name in paws.__all__ if name not in NO_EXAMPLE]


@pytest.mark.parametrize("item", [*EXEMPLIFIED, measure, breakdown, paper_names, GoldPredictor])
def test_the_examples_in_the_docstrings_run(item):
    (test,) = doctest.DocTestFinder(recurse=False).find(item, extraglobs={"pd": pd})
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted > failed == 0


def test_an_argument_that_would_be_ignored_or_misused_is_refused():
    with pytest.raises(paws.InputError, match="sample/test is loaded already"):
        paws.evaluate("bow", paws.load_pairs("sample"), split="dev")
    with pytest.raises(paws.InputError, match="load_ratings"):
        paws.measure_agreement("sample")


def test_a_hedged_rating_is_not_read_as_a_worded_point():
    sheet = pd.DataFrame({"item": list("abc"), "x_A": ["3 (related)", "2", "1"], "x_B": [3, 2, 2]})
    rubric = {"dimensions": {"x": {"min": 1, "max": 6}}}
    assert paws.load_ratings(sheet, rubric).wide("x")["A"].tolist() == [3, 2, 1]
    with pytest.raises(paws.InputError, match="is not a number"):
        paws.load_ratings(sheet.replace("3 (related)", "3 (or four)"), rubric)
