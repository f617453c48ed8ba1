import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import (
    auc,
    average_precision_score,
    brier_score_loss,
    precision_recall_curve,
    roc_auc_score,
)
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

from paws_utils import InputError
from paws_utils._stats.bootstrap import bootstrap, resampling_units
from paws_utils._stats.inference import holm, mcnemar_p
from paws_utils._stats.thresholds import best_threshold
from paws_utils.metrics import (
    Design,
    Parts,
    Scored,
    accuracy,
    average_precision,
    calibration,
    class_table,
    confusion_table,
    estimate,
    measure,
    metric_table,
    pr_auc,
    pr_curve,
)
from paws_utils.pairs import load_pairs, word_measures
from paws_utils.scorers import load_scorer, score_pairs

RULES = [accuracy, pr_auc, average_precision]
SCORE = st.sampled_from([0.0, 0.25, 0.5, 0.75, 1.0, np.nan]) | st.floats(0, 1)
ROWS = st.lists(st.tuples(st.integers(0, 1), SCORE), min_size=1, max_size=60)


def table(labels, scores, groups=None):
    ids = [str(number) for number in range(len(labels))]
    groups = ids if groups is None else groups
    return pd.DataFrame({"id": ids, "group": groups, "label": labels, "score": scores})


def test_the_worked_example():
    labels, scores = [0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]
    assert pr_auc(labels, scores) == pytest.approx(0.7917, abs=5e-5)
    assert average_precision(labels, scores) == pytest.approx(0.8333, abs=5e-5)


def test_a_score_of_one_half_is_a_yes():
    assert accuracy([1, 0], [0.5, np.nextafter(0.5, 0)]) == 1


@pytest.mark.parametrize(
    ("dataset", "model", "expected"),
    [
        ("paws_wiki", "bow", {"n": 8000, "accuracy": 0.4421, "pr_auc": 0.5807}),
        ("paws_qqp", "bow", {"n": 677, "accuracy": 0.2821, "pr_auc": 0.4505}),
        ("paws_wiki", "majority", {"accuracy": 0.558, "pr_auc": 0.721, "average_precision": 0.442}),
        ("paws_qqp", "majority", {"accuracy": 486 / 677}),
    ],
)
def test_checked_values_on_real_splits(data_dir, dataset, model, expected):
    data = load_pairs(dataset, data_dir=data_dir)
    metrics = measure(score_pairs(load_scorer(model, data), data.pairs), resamples=20)
    assert {name: metrics[name] for name in expected} == pytest.approx(expected, abs=5e-5)


def test_logits_are_not_measured_as_probabilities():
    scores = pd.DataFrame({"label": [0, 1], "score": [-0.2, 0.7]})
    with pytest.raises(InputError, match="expit"):
        measure(scores)
    scores.attrs["kind"] = "similarity"
    assert measure(scores, resamples=5)["accuracy"] == 1


def test_ties_inflate_the_trapezoid_and_tables_leave_it_out(data_dir):
    pairs = load_pairs("paws_qqp", data_dir=data_dir).pairs
    metrics = measure(pairs.assign(score=word_measures(pairs)["overlap"]), resamples=20)
    assert metrics["pr_auc"] == pytest.approx(0.577, abs=5e-4)
    assert metrics["average_precision"] == pytest.approx(0.275, abs=5e-4)
    shown = metric_table(metrics).set_index("metric")
    assert shown.loc["PR-AUC"].isna().all()
    assert shown.at["Average precision", "value"] == metrics["average_precision"]


@pytest.mark.parametrize("rule", RULES)
@given(rows=ROWS)
def test_order_and_doubling_change_no_measure(rule, rows):
    expected = pytest.approx(rule(*zip(*rows, strict=True)), nan_ok=True)
    assert rule(*zip(*rows[::-1] * 2, strict=True)) == expected


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(
    ("labels", "scores"), [([0, 1], [0.1]), ([], []), ([0.2, 0.9], [0, 1]), ([0, 1], [0, np.inf])]
)
def test_what_cannot_be_measured_is_refused(rule, labels, scores):
    with pytest.raises(InputError):
        rule(labels, scores)


@given(rows=ROWS, group_size=st.integers(1, 3))
def test_resampled_measures_equal_scikit_learn_on_the_repeated_rows(rows, group_size):
    labels, scores = map(np.array, zip(*rows, strict=True))
    units = resampling_units(len(rows), np.arange(len(rows)) // group_size)
    design = Design(labels, units, Parts.whole(len(rows)), seed=1, resamples=4)
    metrics = ["accuracy", "pr_auc", "average_precision", "roc_auc"]
    draws = estimate(design, {"m": [Scored(scores)]}, metrics).resampled["m"].draws
    for weights, draw in zip(
        bootstrap(lambda w: w, units, resamples=4, seed=1), draws, strict=True
    ):
        chosen = np.repeat(np.arange(len(rows)), weights[units.of_row].astype(int))
        y, s = labels[chosen], scores[chosen]
        expected = [np.mean(np.where(y == 1, s >= 0.5, s < 0.5)), np.nan, np.nan, np.nan]
        s = np.nan_to_num(s, nan=-1)
        if len(set(y)) == 2:
            precision, recall, _ = precision_recall_curve(y, s)
            expected[1:3] = auc(recall, precision), average_precision_score(y, s)
            expected[3] = roc_auc_score(y, s)
        assert draw == pytest.approx(expected, nan_ok=True)


@given(rows=ROWS.filter(lambda rows: len({label for label, _ in rows}) == 2))
def test_the_curve_and_its_areas_are_scikit_learns(rows):
    labels, scores = map(np.array, zip(*rows, strict=True))
    ranked = np.nan_to_num(scores, nan=-1)
    precision, recall, thresholds = precision_recall_curve(labels, ranked)
    curve = pr_curve(table(labels, scores))
    np.testing.assert_allclose(curve[["precision", "recall"]].T, [precision, recall])
    assert curve["threshold"][:-1].clip(lower=-1).tolist() == thresholds.tolist()
    assert pr_auc(labels, scores) == pytest.approx(auc(recall, precision))
    assert average_precision(labels, scores) == pytest.approx(
        average_precision_score(labels, ranked)
    )


def test_copies_within_a_group_do_not_narrow_the_interval():
    generator = np.random.default_rng(0)
    labels, scores = generator.integers(2, size=200), generator.random(200)
    once = measure(table(labels, scores))
    copied = measure(table(labels.repeat(4), scores.repeat(4), np.arange(200).repeat(4)))
    assert copied["accuracy_ci"] == pytest.approx(once["accuracy_ci"])
    assert copied["pr_auc_ci"] == pytest.approx(once["pr_auc_ci"])
    binomial = 2 * 1.96 * np.sqrt(once["accuracy"] * (1 - once["accuracy"]) / 200)
    assert np.ptp(once["accuracy_ci"]) == pytest.approx(binomial, rel=0.1)


@pytest.mark.parametrize(
    ("groups", "reason"), [(np.arange(100) % 5, "too few"), (np.arange(100).clip(50), "holds 51%")]
)
def test_rows_are_resampled_where_groups_will_not_do(groups, reason):
    metrics = measure(table([0, 1] * 50, np.linspace(0, 1, 100), groups), resamples=20)
    assert metrics["resampling"]["unit"] == "row"
    assert reason in metrics["warnings"][0]


def test_an_unanswered_pair_is_wrong_and_outside_calibration():
    scores = table([0, 0, 1, 1], [0.1, np.nan, 0.9, 0.8])
    metrics = measure(scores, resamples=50)
    assert [metrics[name] for name in ("n", "unanswered", "accuracy", "pr_auc")] == [4, 1, 0.75, 1]
    assert confusion_table(scores).to_numpy().tolist() == [[1, 0, 1], [0, 2, 0]]
    assert class_table(scores)["recall"].tolist() == [0.5, 1]
    assert calibration(scores)[0]["brier"] == pytest.approx(
        brier_score_loss([0, 1, 1], [0.1, 0.9, 0.8])
    )


@pytest.mark.parametrize("parameter", [{"seed": -1}, {"resamples": 0}, {"resamples": "many"}])
def test_parameters_are_read_as_papermill_passes_them(parameter):
    scores = table([0, 1, 1, 0], [0.2, 0.9, 0.4, 0.6])
    assert measure(scores, seed="3", resamples="50") == measure(scores, seed=3, resamples=50)
    with pytest.raises(InputError, match=next(iter(parameter))):
        measure(scores, **parameter)


def test_one_class_leaves_the_areas_undefined():
    metrics = measure(table([1, 1], [0.2, 0.9]), resamples=20)
    assert np.isnan(metrics["pr_auc"])
    assert metrics["pr_auc_ci"] is None
    assert "undefined" in metrics["warnings"][-1]


def test_calibration_error_weighs_bins_by_their_pairs():
    errors, bins = calibration(table([0, 0, 1, 1], [0.1, 0.9, 1.0, 0.95]))
    assert bins["pairs"].tolist() == [1, 3]
    assert errors["ece"] == pytest.approx((0.1 + 3 * (0.95 - 2 / 3)) / 4)


@given(rows=ROWS.filter(lambda rows: not all(np.isnan(score) for _, score in rows)))
def test_no_threshold_beats_the_chosen_one(rows):
    labels, scores = map(np.array, zip(*rows, strict=True))
    best = max(accuracy(labels, scores, threshold=cut) for cut in [*np.nan_to_num(scores), 2])
    chosen = best_threshold(labels[~np.isnan(scores)], scores[~np.isnan(scores)])
    assert accuracy(labels, scores, threshold=chosen) == best
    assert chosen == 0.5 or accuracy(labels, scores) < best


def test_a_threshold_parts_neighbouring_floats_but_no_ties():
    assert best_threshold(np.r_[0, 1], np.r_[0.9, np.nextafter(0.9, 1)]) > 0.9
    assert best_threshold(np.r_[0, 0, 1, 1, 1], np.r_[0.7, 0.8, 0.8, 0.8, 0.9]) == 0.75


@settings(max_examples=10)  # statsmodels collects garbage on every call
@given(st.lists(st.floats(0, 1), min_size=1, max_size=20))
def test_holm_agrees_with_statsmodels(p_values):
    expected = multipletests(p_values, method="holm")[1]
    assert holm([*p_values, np.nan]) == pytest.approx([*expected, np.nan], nan_ok=True)


@given(st.integers(0, 300), st.integers(0, 300))
def test_mcnemar_agrees_with_statsmodels(lost, won):
    assert mcnemar_p(lost, won) == pytest.approx(mcnemar([[5, lost], [won, 5]]).pvalue)


def test_logits_need_their_threshold_and_cosines_do_not():
    assert accuracy([0, 1, 1], [-2, 0.3, 4], threshold=0) == accuracy([0, 1], [-0.2, 1 + 1e-7]) == 1
    with pytest.raises(InputError, match="0 for logits"):
        accuracy([0, 1, 1], [-2, 0.3, 4])
