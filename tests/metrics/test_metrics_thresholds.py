"""A run's threshold: given, chosen for a precision, and in comparisons."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix

import paws_utils as paws
from paws_utils._stats.thresholds import _running_precision, precise_threshold
from paws_utils.metrics import breakdown, hard_pairs, metric_table, plot_leaderboard
from run_support import noisy
from support import run_notebook

FEW = {"resamples": 50}


def test_a_deployed_cut_stands_beside_the_protocol():
    scores = noisy(1)
    scores[:6], scores[6] = np.nan, 0.7
    plain, run = (paws.evaluate(scores, threshold=cut, **FEW) for cut in ("", "0.7"))
    point = run.metrics.pop("operating_point")
    assert json.dumps(run.metrics) == json.dumps(plain.metrics)
    rejected, false, missed, right = confusion_matrix(run.scores["label"], scores >= 0.7).flat
    assert point["precision"] == pytest.approx(right / (right + false))
    assert point["recall"] == pytest.approx(right / (right + missed))
    assert point["false_hit_rate"] == pytest.approx(false / (false + rejected))
    for name in ("precision", "recall", "false_hit_rate", "accuracy"):
        assert point[f"{name}_ci"][0] < point[name] < point[f"{name}_ci"][1]


def test_a_cut_that_nothing_reaches_has_no_precision():
    run = paws.evaluate("bow", threshold=2, **FEW)
    point = run.metrics["operating_point"]
    assert (point["recall"], point["precision_ci"]) == (0, None)
    assert np.isnan(metric_table(run.metrics).set_index("metric")["value"]["Precision at 2"])
    assert paws.evaluate("bow", threshold=0, **FEW).threshold == 0


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"target_precision": 0.9}, "Set threshold_split"),
        ({"target_precision": 95, "threshold_split": "dev"}, "below 1"),
        ({"target_precision": 0.9, "threshold": 0.8}, "one threshold"),
        ({"threshold": "high"}, "must be a number"),
        ({"target_precision": 0.9, "threshold_split": "test"}, "other sentences"),
    ],
)
def test_a_faulty_operating_point_is_refused(given, message):
    with pytest.raises(paws.InputError, match=message):
        paws.evaluate("bow", **given, **FEW)


def test_an_unreachable_precision_is_said():
    run = paws.evaluate("bow", target_precision=0.9, threshold_split="dev", **FEW)
    point = run.metrics["operating_point"]
    assert (point["threshold"], point["precision"], point["recall"]) == (None, None, None)
    assert "precision of 0.9" in point["reason"]


def test_a_clear_model_gets_the_cut_of_the_exact_test():
    labels = np.r_[np.ones(200), np.tile([1, 0], 100), np.zeros(100)].astype(int)
    scores = np.linspace(1, 0, len(labels))
    cut = precise_threshold(labels, scores, np.arange(len(labels)), 0.9)
    hits = np.count_nonzero(scores >= cut)
    # Part of the 5% is held back for lower cuts, so the level that is left is a little less.
    assert binomtest(labels[:hits].sum(), hits, 0.9, "greater").pvalue <= 0.05
    assert binomtest(labels[: hits + 2].sum(), hits + 2, 0.9, "greater").pvalue > 0.04
    assert labels[scores >= cut][-1] == 1, "a lower cut with no more recall only adds false hits"


def test_copies_of_a_pair_are_no_more_evidence_and_ties_stay_together():
    labels, scores = np.repeat([1, 0], 100), np.repeat([0.8, 0.2], 100)
    assert precise_threshold(labels, scores, np.arange(200), 0.9) == pytest.approx(0.5)
    assert precise_threshold(labels, scores, np.arange(200) // 5, 0.9) is None


def test_the_running_design_effect_is_that_of_each_prefix():
    generator = np.random.default_rng(0)
    groups = generator.integers(15, size=60)
    labels = (generator.random(15) < 0.7).astype(int)[groups]
    labels[::7] ^= 1
    for n, size in enumerate(_running_precision(labels, groups)[0], 1):
        p, taken = labels[:n].mean(), np.bincount(groups[:n])
        spread = (np.bincount(groups[:n], labels[:n] - p) ** 2).sum()
        effect = (spread + (taken**2).sum() / n) / (n * p * (1 - p) + 1)
        assert size == pytest.approx(n / max(effect, 1))


def test_a_precision_just_under_the_target_is_seldom_certified():
    generator = np.random.default_rng(0)
    cuts = [
        precise_threshold(
            (generator.random(500) < 0.799) * 1, np.arange(500.0), np.arange(500), 0.8
        )
        for _ in range(400)
    ]
    assert np.mean([cut is not None for cut in cuts]) <= 0.06


def test_the_cut_is_chosen_without_the_evaluated_labels():
    def tuned(pairs):
        dev = paws.load_pairs("sample", "train")
        given = {"threshold_split": dev, "threshold_model": noisy(0.4, data=dev)}
        run = paws.evaluate(noisy(0.4), pairs, target_precision=0.8, **given, **FEW)
        return run.metrics["operating_point"]

    pairs = paws.load_pairs("sample").pairs
    right, flipped = tuned(pairs), tuned(pairs.assign(label=1 - pairs["label"]))
    assert right["threshold"] == flipped["threshold"]
    assert right["precision"] == pytest.approx(1 - flipped["precision"])


def test_a_leaderboard_can_use_each_runs_own_cut(data_dir, tmp_path):
    given = {"dataset": "paws_x_en", "data_dir": data_dir, **FEW}
    paws.evaluate("bow", threshold_split="dev", **given).save(tmp_path)
    runs = [paws.load_run(tmp_path), paws.evaluate("majority", **given)]
    (plain,), (own,) = (paws.compare(runs, own_threshold=o, **FEW) for o in ("false", True))
    assert plain.leaderboard["model"].tolist() == ["majority", "bow"]
    board = own.leaderboard.set_index("model")
    assert board.index.tolist() == ["bow", "majority"]
    assert board.loc["bow", ["accuracy", "accuracy_at_half"]].tolist() == pytest.approx(
        [0.631, 0.454], abs=1e-3
    )
    assert board["accuracy_low"]["bow"] < 0.631 < board["accuracy_high"]["bow"]
    assert breakdown(own, **FEW)[0]["value"].tolist() == pytest.approx(board["accuracy"].tolist())
    assert "own threshold" in own._repr_mimebundle_()["text/html"]


def test_a_precision_is_not_promised_from_the_training_pairs():
    with pytest.raises(paws.InputError, match=r"training data \(sample/train\)"):
        paws.evaluate("edits", threshold_split="train", target_precision=0.9, **FEW)


def test_shared_errors_and_the_leaderboards_axis_follow_each_runs_own_cut():
    high = 0.7 + 0.2 * paws.load_pairs("sample").pairs["label"].to_numpy()
    high[np.flatnonzero(high < 0.8)[:10]] = 0.1  # so that the model gives both answers
    runs = [paws.evaluate(high, name=name, threshold=0.8, **FEW) for name in "ab"]
    for own, errors, axis in ((False, (high == 0.7).sum(), "at 0.5"), (True, 0, "own threshold")):
        (comparison,) = paws.compare(runs, own_threshold=own, **FEW)
        assert len(hard_pairs(comparison)[0]) == errors
        assert axis in plot_leaderboard(comparison.leaderboard).axes[0].get_xlabel()


@pytest.mark.slow
def test_the_notebook_reports_an_operating_point(tmp_path):
    shown = run_notebook("02_score", tmp_path, model="edits", threshold=0.8, limit=60, **FEW)
    point = json.loads((tmp_path / "metrics.json").read_text())["operating_point"]
    table = pd.read_csv(tmp_path / "operating_point.csv").set_index("metric")["value"]
    assert table["Recall at 0.8"] == pytest.approx(point["recall"])
    assert "Accuracy at 0.5" in shown
    assert "sample of 60" in shown
