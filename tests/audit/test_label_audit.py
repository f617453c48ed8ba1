"""Suspects, scores from folds, and 13_label_audit as a person goes through it."""

import ast
import re
from dataclasses import replace

import nbformat
import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score

import paws_utils as paws
from lab_support import LAST, PARAMETERS, Lab
from paws_utils.audit import find_suspects, score_in_folds
from paws_utils.pairs import collect_labels, draw_to_label
from support import ROOT, run_notebook, shell

NOTEBOOK = ROOT / "notebooks" / "13_label_audit.ipynb"
SIZE = 1000
GENERATOR = np.random.default_rng(1)
TRUTH = pd.Series(GENERATOR.integers(2, size=SIZE))
FLIPPED = pd.Series(GENERATOR.random(SIZE) < 0.06)
PAIRS = pd.DataFrame(
    {
        "id": [f"p{n}" for n in range(SIZE)],
        "sentence1": [f"=first {n}" for n in range(SIZE)],
        "sentence2": [f'second, "{n}" 猫' for n in range(SIZE)],
        "label": TRUTH.mask(FLIPPED, 1 - TRUTH),
    }
)
GOOD, OTHER, POOR = (
    expit(2 * (margin * (2 * TRUTH - 1) + GENERATOR.normal(size=SIZE))).to_numpy()
    for margin in (1.2, 1.1, 0)
)


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("PAWS_WORKSPACE", str(tmp_path))
    return tmp_path


@pytest.fixture(scope="module")
def data():
    return paws.load_pairs(PAIRS, name="mine")


@pytest.fixture(scope="module")
def method():
    """The functions that the notebook defines."""
    cells = [cell.source for cell in nbformat.read(NOTEBOOK, 4).cells if cell.cell_type == "code"]
    kinds = (ast.Import, ast.ImportFrom, ast.FunctionDef)
    definitions = [node for node in ast.parse("\n".join(cells)).body if isinstance(node, kinds)]
    exec(compile(ast.Module(definitions, []), NOTEBOOK, "exec"), names := {})
    return names


def run(data, scores, name="model", **settings):
    return paws.evaluate(scores, data, name=name, resamples=1, **settings)


def suspects(data, *runs):
    return find_suspects(data, paws.compare(runs, resamples=1)[0])


def hits(found):
    return FLIPPED[found.pairs["suspicion"].nlargest(FLIPPED.sum()).index].sum()


def test_a_lone_models_suspicion_is_one_minus_its_confidence_in_the_label(data):
    found = suspects(data, run(data, GOOD), run(data, "majority", "majority"))
    confidence = np.where(PAIRS["label"] == 1, GOOD, 1 - GOOD)
    assert found.pairs["suspicion"].to_numpy() == pytest.approx(1 - confidence)
    assert (found.pairs["reason"] != "").tolist() == (confidence < 0.5).tolist()
    assert found.weights.to_dict() == {"model": 1, "majority": 0}


def test_a_second_model_finds_more_and_a_poor_one_does_no_harm(data, method):
    runs = [run(data, GOOD, "good"), run(data, OTHER, "other"), run(data, POOR, "poor")]
    found = suspects(data, *runs)
    assert hits(found) >= hits(suspects(data, *runs[:2])) - 1 > hits(suspects(data, runs[0])) + 5
    assert found.weights["poor"] < 0.05
    assert not found.pairs["reason"].str.contains("poor").any()
    plain = method["weighed_distance"](PAIRS["label"], pd.DataFrame(np.c_[GOOD, OTHER, POOR]))
    assert found.pairs["suspicion"].to_numpy() == pytest.approx(plain, abs=1e-3)


@pytest.mark.parametrize(
    ("scores", "settings"),
    [
        (0.9 + GOOD / 10, {"options": {"kind": "similarity"}}),
        (0.9 + GOOD / 10, {}),
        (GOOD**4, {"threshold": 0.5**4}),
        ((GOOD >= 0.5).astype(int), {}),
    ],
    ids=["similarity", "always yes", "own threshold", "hard labels"],
)
def test_any_kind_of_score_points_to_the_same_labels(data, scores, settings):
    is_suspect = suspects(data, run(data, scores, **settings)).pairs["reason"] != ""
    assert (is_suspect == ((GOOD >= 0.5) != PAIRS["label"])).mean() > 0.93


def test_an_unanswered_pair_is_left_to_the_other_models(data):
    gappy = run(data, np.where(np.arange(SIZE) < 300, np.nan, GOOD), "gappy")
    alone = suspects(data, gappy).pairs[:300]
    assert (alone["suspicion"] == 0).all() and (alone["reason"] == "").all()
    reasons = suspects(data, gappy, run(data, OTHER, "other")).pairs["reason"][:300]
    assert reasons.str.contains("other").any() and not reasons.str.contains("gappy").any()


def test_seeds_are_one_model(data):
    found = suspects(data, run(data, GOOD, seed=1), run(data, OTHER, seed=2))
    expected = abs(PAIRS["label"] - (GOOD + OTHER) / 2)
    assert found.pairs["suspicion"].to_numpy() == pytest.approx(expected)


def test_contradictions_are_suspect_whatever_the_models_say():
    rows = [("a b", "c", 1), ("c", "a  b", 0), ("d", "d", 0), ("d", "d", 1), ("NS", "NS", 0)]
    rows += [("e", "f", 1), ("e", "f", 1), ("Polish", "polish", 0)]
    odd = paws.load_pairs(pd.DataFrame(rows, columns=["sentence1", "sentence2", "label"]))
    found = suspects(odd, run(odd, "majority"))
    assert found.pairs["suspicion"].tolist() == [1, 1, 1, 0, 0, 0, 0, 0]
    assert found.pairs["reason"].str.contains("copy").tolist()[:3] == [True, True, False]
    assert "identical" in found.pairs["reason"][2]
    assert "point to no label" in found.warnings[0]


def test_a_model_has_no_say_on_the_pairs_that_it_trained_on(workspace):
    sample = paws.load_pairs("sample")
    sample.pairs.head(40).to_csv(workspace / "seen.csv", index=False)
    leaky = run(
        sample, "edits", train=["sample/train", "seen.csv"], options={"drop_overlap": False}
    )
    leaky.save("leaky")
    found = suspects(sample, paws.load_run("leaky"))
    assert (found.pairs["suspicion"][:40] == 0).all()
    assert (found.pairs["suspicion"] > 0).sum() == 120 - leaky.metrics["pairs_seen_in_training"]

    (workspace / "seen.csv").unlink()
    found = suspects(sample, paws.load_run("leaky"))
    assert (found.pairs["suspicion"] == 0).all()
    assert "120 of the 120" in " ".join(found.warnings)


def test_a_declared_training_set_is_believed(data):
    assert not suspects(data, run(data, GOOD, options={"trained_on": "mine"})).weights.any()
    assert suspects(data, run(data, GOOD, options={"trained_on": "mine2"})).weights.all()


class Memory(ClassifierMixin, BaseEstimator):
    """Gives 1 to a pair with a sentence that it has seen, and else the size of its training set."""

    def fit(self, pairs, labels):
        self.classes_, self.seen_ = np.array([0, 1]), set(pairs.to_numpy().ravel())
        self.size_ = len(pairs)
        return self

    def predict_proba(self, pairs):
        chance = np.where(pairs.isin(self.seen_).any(axis=1), 1, self.size_ / 1000)
        return np.c_[1 - chance, chance]


@pytest.mark.parametrize("is_trainer", [False, True])
def test_folds_keep_groups_together_and_learn_from_all_the_rest(is_trainer):
    pairs = PAIRS.head(200).assign(sentence1=[f"shared {n % 50}" for n in range(200)])
    linked = paws.load_pairs(pairs)

    def train(training):
        return Memory().fit(training.pairs[["sentence1", "sentence2"]], None)

    folded = score_in_folds(train if is_trainer else Memory(), linked, is_trainer=is_trainer)
    assert set(folded.scores["score"]) == {160 / 1000}
    folded.save("folded")
    assert paws.load_run("folded").load_pairs().fingerprint == linked.fingerprint
    with pytest.raises(paws.InputError, match=r"only 50 groups for 60 folds\. Lower folds"):
        score_in_folds(Memory(), linked, folds=60)


def test_folds_find_the_errors_in_a_training_set():
    training = paws.load_pairs("sample", "train")
    flipped = training.pairs.index % 12 == 0
    labels = training.pairs["label"] ^ flipped
    noisy = replace(training, pairs=training.pairs.assign(label=labels))
    is_suspect = suspects(noisy, score_in_folds("edits", noisy, folds=3)).pairs["reason"] != ""
    assert is_suspect[flipped].mean() > 2 * is_suspect[~flipped].mean()
    with pytest.raises(paws.InputError, match=r"bow does not learn.*02_score"):
        score_in_folds("bow", noisy)


def test_a_full_recheck_gives_scikit_learns_figures_with_no_doubt(data, method):
    gappy = np.where(np.arange(SIZE) % 10 == 0, np.nan, GOOD)
    runs = [run(data, gappy), run(data, OTHER, threshold=0.7)]
    first, second = (method["disagreement"](each, own_threshold=True) for each in runs)
    draw = draw_to_label(pd.Series(POOR), 0.5).assign(label=FLIPPED.astype(float))
    right = accuracy_score(TRUTH, np.where(np.isnan(gappy), -1, gappy >= 0.5))
    other = accuracy_score(TRUTH, OTHER >= 0.7)
    assert method["error_rate"](draw).tolist() == pytest.approx([FLIPPED.mean()] * 3)
    assert method["accuracy"](draw, [first]).tolist() == pytest.approx(
        [right] * 3 + [runs[0].metrics["accuracy"]]
    )
    assert method["accuracy"](draw, [first, second])["value"] == pytest.approx((right + other) / 2)
    assert method["gap"](draw, [first], [second])[:3].tolist() == pytest.approx([right - other] * 3)


def test_the_estimates_see_the_errors_that_a_model_shares_with_the_labels(data, method):
    # This model repeats half of the wrong labels, so none of those is a suspect.
    shared = np.where(FLIPPED & (np.arange(SIZE) % 2 == 0), 0.1 + 0.8 * PAIRS["label"], GOOD)
    model = run(data, shared)
    suspicion, disagrees = (
        suspects(data, model).pairs["suspicion"],
        method["disagreement"](model, 0),
    )
    rows = []
    for seed in range(40):
        draw = draw_to_label(suspicion, 0.5, seed)
        draw["label"] = FLIPPED.astype(float).where(draw["turn"] <= 200)
        rows.append(method["accuracy"](draw, [disagrees]))
    estimates, truth = pd.DataFrame(rows), accuracy_score(TRUTH, shared >= 0.5)
    only_suspects = accuracy_score(PAIRS["label"].mask(disagrees == 1, TRUTH), shared >= 0.5)
    assert abs(estimates["value"].mean() - truth) < 0.008 < 0.025 < only_suspects - truth
    assert ((estimates["low"] <= truth) & (truth <= estimates["high"])).mean() >= 0.9


@pytest.mark.parametrize(
    ("low", "high", "as_labelled", "words"),
    [
        (0.01, 0.05, 0.02, "holds"),
        (-0.05, -0.01, 0.02, "changes.*B is more accurate than A"),
        (-0.01, 0.05, 0.02, "cannot tell.*A and B"),
        (0, 0, 0.02, "changes.*equally"),
        (0, 0, 0, "holds.*equally"),
    ],
)
def test_the_ranking_is_put_into_words(method, low, high, as_labelled, words):
    gaps = pd.DataFrame([{"model_a": "A", "model_b": "B", "low": low, "high": high}])
    gaps = gaps.assign(as_labelled=as_labelled, order=gaps.apply(method["order"], axis=1))
    assert re.search(words, " ".join(method["ranking_in_words"](gaps)))


def fill_in(folder, rows):
    """Answer the sheet's first rows as someone who is always right. Return all of its ids."""
    book = openpyxl.load_workbook(folder / "to_label.xlsx")
    header, *body = book.worksheets[0].rows
    assert [cell.value for cell in header] == ["id", "sentence1", "sentence2", "label", "drawn_by"]
    assert len({row[4].value for row in body}) == 1
    for row in body[:rows]:
        row[3].value = int(TRUTH[int(row[0].value[1:])])
    book.save(folder / "to_label.xlsx")
    return [row[0].value for row in body]


def test_an_audits_sheet_does_not_pass_for_one_drawn_by_score(data, workspace):
    draw = draw_to_label(pd.Series(GOOD), 0.5)
    settings = {"model": "good", "threshold": 0.5, "budget": 20, "output_dir": workspace}
    collect_labels(data, draw, **settings, notebook="13_label_audit")
    fill_in(workspace, 20)
    with pytest.raises(paws.InputError, match=r"drawn by 13_label_audit.*another output_dir"):
        collect_labels(data, draw, **settings)


def results(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.csv")}


@pytest.mark.slow
def test_an_audit_from_the_first_sheet_to_the_corrected_pairs(data, workspace, request):
    run(data, GOOD, "good").save("runs/good")
    run(data, OTHER, "other").save("runs/other")
    lab, folder = Lab(NOTEBOOK), workspace / "audit"
    request.addfinalizer(lab.close)
    lab.set(runs="runs", budget=200, output_dir="audit")
    assert "no estimates" in lab.run()
    assert results(folder).keys() == {"suspects.csv", "strata.csv"}
    assert pd.read_excel(folder / "to_label.xlsx", engine="openpyxl")["label"].isna().all()
    is_suspect = pd.Series(fill_in(folder, 100)).isin(pd.read_csv(folder / "suspects.csv")["id"])
    assert abs(is_suspect[:100].mean() - is_suspect[100:].mean()) < 0.15

    lab.run(*lab.below("kit.collect_labels("))
    half = results(folder)
    ids = fill_in(folder, 200)
    assert "estimates.csv" in lab.run("kit.collect_labels(", LAST).partition("out of date")[0]
    assert "out of date" not in lab.run(*lab.below("kit.collect_labels("))
    full = results(folder)
    assert {name for name in full if full[name] == half[name]} == {"suspects.csv"}
    lab.run()
    assert results(folder) == full

    estimates = pd.read_csv(folder / "estimates.csv").fillna({"model": ""}).set_index("model")
    assert list(estimates)[:4] == ["measure", "value", "low", "high"]
    truths = {"": FLIPPED.mean(), "good": accuracy_score(TRUTH, GOOD >= 0.5)}
    for model, truth in truths.items():
        assert estimates["low"][model] <= truth <= estimates["high"][model]
    corrected = paws.load_pairs(folder / "corrected.csv").pairs
    expected = PAIRS.assign(label=PAIRS["label"].mask(PAIRS["id"].isin(ids), TRUTH))
    assert corrected[list(PAIRS)].to_numpy().tolist() == expected.to_numpy().tolist()

    lab.set(budget=300)
    assert "Nothing was saved" in lab.run(PARAMETERS, "accuracies = ", LAST, fails=True)
    # Its own corrections agree with the sheet, and would seem free of errors.
    paws.evaluate(paws.load_run("runs/good"), folder / "corrected.csv").save("again")
    lab.set(runs="again", budget=200)
    assert "another output_dir" in lab.run(fails=True)
    lab.set(runs=["again", "runs"])
    assert "An audit is of one split" in lab.run(fails=True)
    assert results(folder) == full


@pytest.mark.slow
def test_a_study_audits_a_training_set_and_waits_for_the_person(workspace):
    (workspace / "study.yaml").write_text(
        "output_dir: out\nsteps:\n  audit:\n    notebook: 13_label_audit\n"
        "    parameters: {dataset: sample/train, folds: 2, budget: 30}\n"
    )
    shell("paws-eval run study.yaml", workspace)
    folder = workspace / "out" / "audit"
    assert not (folder / "estimates.csv").exists()
    sheet = pd.read_excel(folder / "to_label.xlsx", dtype=str, engine="openpyxl")
    labels = paws.load_pairs("sample/train").pairs.set_index("id")["label"]
    sheet.assign(label=labels[sheet["id"]].to_numpy()).to_csv(folder / "to_label.csv", index=False)
    shell("paws-eval run study.yaml", workspace)
    rate, accuracy = pd.read_csv(folder / "estimates.csv")["value"]
    assert (rate, accuracy) == pytest.approx((0, paws.load_run(folder).metrics["accuracy"]))


@pytest.mark.slow
def test_an_audit_of_paws_qqp_may_not_be_shared(workspace, data_dir):
    paws.evaluate("bow", "paws_qqp", data_dir=data_dir, resamples=1).save("bow")
    assert "may not be redistributed" in run_notebook("13_label_audit", "audit", runs="bow")
    assert "PAWS-QQP" in (workspace / "audit" / "DO_NOT_SHARE.txt").read_text()


def test_a_judge_takes_its_examples_from_the_other_folds(server):
    few = paws.load_pairs(PAIRS.head(12))
    folded = score_in_folds("api:judge", few, folds=2, options={"examples": 2})
    assert folded.answers["id"].tolist() == few.pairs["id"].tolist()
    assert "pairs_seen_in_training" not in folded.metrics


@pytest.mark.slow
def test_the_manuals_examples_run(tiny_bert):
    manual = (ROOT / "docs" / "label-audit.md").read_text().replace("folds=5", "folds=2")
    manual = manual.replace("cross-encoder/nli-deberta-v3-xsmall", str(tiny_bert()))
    first, second = re.findall(r"(?s)```python\n(.*?)```", manual)
    exec(first, names := {})
    assert (names["suspects"].pairs["reason"] != "").any()
    exec(second.replace("is_trainer=True", "is_trainer=True, folds=2"), names)
    assert names["run"].metrics["unanswered"] == 0
    assert names["run"].metrics["trained_on"] == "the other 1 of 2 folds"
