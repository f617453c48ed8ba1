"""A run has one threshold, in the model's own units, chosen on pairs that it has not seen."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import paws_utils as paws
from paws_utils import metrics
from run_support import noisy
from support import ROOT

FEW = {"resamples": 30}
CASES = Path(__file__).with_name("cases")
PAIRS = ROOT / "tests" / "cases" / "pairs.csv"


@pytest.mark.parametrize(
    ("file", "options", "threshold", "expected"),
    [
        ("distance", {"reverse": True}, 0.15, (0.8, 0.8, 10 / 12)),
        ("logit", {}, 3, (1, 0.8, 11 / 12)),
    ],
)
def test_a_given_threshold_is_in_the_models_units(file, options, threshold, expected, tmp_path):
    model = f"file:{CASES}/{file}_threshold.csv"
    paws.evaluate(model, PAIRS, options=options, threshold=threshold, **FEW).save(tmp_path)
    run = paws.load_run(tmp_path)
    point = run.metrics["operating_point"]
    assert (point["precision"], point["recall"], point["accuracy"]) == pytest.approx(expected)
    assert run.threshold == threshold
    errors = run.errors()
    assert len(errors) == round(12 * (1 - expected[2]))
    assert errors.equals(run.errors(threshold=threshold))
    own_values = pd.read_csv(CASES / f"{file}_threshold.csv", dtype={"id": str}).set_index("id")
    assert errors[file].tolist() == pytest.approx(own_values.iloc[:, -1][errors["id"]].tolist())
    (comparison,) = paws.compare([run], **FEW)
    assert comparison.leaderboard.loc[0, ["threshold", "accuracy_at_own"]].tolist() == [
        threshold,
        point["accuracy"],
    ]


def test_a_chosen_threshold_is_reported_in_the_models_units():
    dev = paws.load_pairs("sample/dev")
    logits, dev_logits = (logit(noisy(0.5, data=data)) + 4 for data in (None, dev))
    given = {"options": {"kind": "logit"}, **FEW}
    run = paws.evaluate(logits, threshold_split=dev, threshold_model=dev_logits, **given)
    assert 3 < run.threshold < 5
    right = (logits >= run.threshold) == run.scores["label"]
    assert run.metrics["tuned"]["accuracy"] == right.mean()
    assert set(metrics.pr_curve(run.scores)["threshold"].dropna().round(6)) == set(logits.round(6))
    assert paws.evaluate(logits, **given).threshold == 0
    with pytest.raises(paws.InputError, match="kind: similarity"):
        paws.evaluate(logits, threshold=50, **given)


def test_the_protocols_threshold_is_shown_in_the_models_units_too():
    plain = paws.evaluate(logit(noisy(1)), options={"kind": "logit"}, name="plain", **FEW)
    (comparison,) = paws.compare([plain, paws.evaluate("bow", threshold=0.8, **FEW)], **FEW)
    assert comparison.leaderboard["threshold"].tolist() == [0, 0.8]
    assert metrics.leaderboard_view(comparison)[0]["Own threshold"].tolist() == ["logit 0", "0.8"]


def test_errors_are_those_at_the_runs_threshold_unless_another_is_given():
    run = paws.evaluate("bow", threshold=0.8, **FEW)
    for errors, at in ((run.errors(), 0.8), (run.errors(threshold=0.5), 0.5)):
        is_wrong = (run.scores["score"] >= at) != run.scores["label"]
        assert set(errors["id"]) == set(run.scores["id"][is_wrong])


@pytest.mark.parametrize("own_threshold", [False, True])
def test_a_comparison_gives_accuracy_at_both_thresholds(own_threshold):
    labels = paws.load_pairs("sample").pairs["label"].to_numpy()
    tuned = paws.evaluate(0.7 + 0.2 * labels, threshold=0.8, name="tuned", **FEW)
    runs = [tuned, paws.evaluate("majority", **FEW)]
    comparisons = paws.compare(runs, own_threshold=own_threshold, **FEW)
    assert "0.5, majority has the highest accuracy, 53.3%" in comparisons[0].verdict
    assert "own thresholds, tuned has the highest accuracy, 100.0%" in comparisons[0].verdict
    summary = comparisons.summary().view.loc["tuned"]
    board = metrics.leaderboard_view(comparisons[0])[0].set_index("Model").loc["tuned"]
    for view in (summary, board):
        assert "46.7" in view["Accuracy at 0.5"]
        assert "100.0" in view["Accuracy at own threshold"]


def independent(labels, prefix):
    rows = [(f"{prefix} a {n}", f"{prefix} b {n}", label) for n, label in enumerate(labels)]
    return pd.DataFrame(rows, columns=["sentence1", "sentence2", "label"])


def test_a_precision_out_of_reach_leaves_no_threshold_but_the_best_promise():
    labels = np.arange(600) % 2
    scores = 1 / (1 + np.exp(-0.5 * labels - np.random.default_rng(0).normal(size=600)))

    def run_for(target):
        given = {"threshold_split": independent(labels, "dev"), "threshold_model": scores}
        return paws.evaluate(
            scores, independent(labels, "test"), target_precision=target, **given, **FEW
        )

    run = run_for(0.9)
    assert run.threshold is None
    assert "too weak" in run.warnings[-1]
    assert len(run.errors()) == round(600 * (1 - run.metrics["accuracy"]))
    assert "accuracy_at_own" not in paws.compare([run], **FEW)[0].leaderboard
    highest = run.metrics["operating_point"]["highest_precision"]
    assert f"can be promised there is {highest:g}" in run.warnings[-1]
    assert run_for(highest).threshold is not None
    assert run_for(highest + 0.01).threshold is None


@pytest.mark.parametrize("target", [None, 0.6])
def test_a_copy_of_the_training_pairs_is_no_threshold_split(target, tmp_path):
    copy = paws.load_pairs("sample/train").pairs.drop(columns=["id", "group"])
    copy["sentence1"] = copy["sentence1"].str.upper()
    copy.to_csv(tmp_path / "fresh.csv", index=False)
    with pytest.raises(paws.InputError, match="other sentences than those of the training data"):
        paws.evaluate(
            "edits", threshold_split=tmp_path / "fresh.csv", target_precision=target, **FEW
        )


def test_only_the_unseen_pairs_choose_the_threshold():
    train, dev = (paws.load_pairs("sample", name).pairs for name in ("train", "dev"))
    mixed = pd.concat([train, dev]).drop(columns=["id", "group"])
    clean, run = (paws.evaluate("edits", threshold_split=pairs, **FEW) for pairs in (dev, mixed))
    assert run.threshold == clean.threshold
    assert "without 196 pairs" in " ".join(run.warnings)


def test_two_unrelated_dataframes_are_not_taken_for_one():
    train, dev = (paws.load_pairs("sample", name).pairs for name in ("train", "dev"))
    run = paws.evaluate("edits", train=train, threshold_split=dev, target_precision=0.5, **FEW)
    assert run.threshold is not None


def test_declared_training_data_is_checked_by_sentence_too():
    copy = paws.load_pairs("sample/dev").pairs
    with pytest.raises(paws.InputError, match="training data"):
        paws.evaluate("bow", options={"trained_on": "sample/dev"}, threshold_split=copy, **FEW)
