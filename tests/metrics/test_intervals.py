"""Intervals and tests where the plain percentile bootstrap fails, and where it does not."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import average_precision_score

from paws_utils.diagnosis import slice_table
from paws_utils.metrics import compare, evaluate, measure
from paws_utils.pairs import load_pairs
from paws_utils.ratings import kappa_differences, load_ratings, measure_agreement
from ratings_support import study
from run_support import make_run, noisy

FIVE_POINTS = {"dimensions": {"meaning": {"min": 1, "max": 5}}}


def correct(hits, n):
    labels = np.arange(n) % 2
    return pd.DataFrame(
        {"label": labels, "score": np.where(np.arange(n) < hits, labels, 1 - labels)}
    )


def row(agreement, coefficient):
    return agreement.table.set_index("coefficient").loc[coefficient, ["value", "low", "high"]]


def assert_all_hold_their_estimates(agreement):
    leniency = agreement.leniency.rename(columns={"leniency": "value"})
    table = pd.concat([agreement.table, agreement.pairs, leniency]).dropna(subset="low")
    assert table.query("not (low <= value <= high and low + 1e-4 < high)").empty
    assert (agreement.table["low"].isna() == agreement.table["value"].isna()).all()


def test_twenty_correct_of_twenty_leave_doubt():
    metrics = measure(correct(20, 20))
    exact, jeffreys = stats.binomtest(20, 20).proportion_ci().low, stats.beta.ppf(0.025, 20.5, 0.5)
    assert exact < metrics["accuracy_ci"][0] < jeffreys
    # The areas rest on the ten paraphrases.
    for name in ("pr_auc_ci", "average_precision_ci"):
        assert metrics[name] == pytest.approx([0.025 ** (1 / 10), 1], abs=0.05)
    assert measure(correct(0, 20))["accuracy_ci"] == pytest.approx(
        [0, 1 - metrics["accuracy_ci"][0]]
    )


@pytest.mark.parametrize("n", [30, 100])
def test_accuracy_is_covered_at_every_true_value(n):
    low, high = np.transpose([measure(correct(hits, n))["accuracy_ci"] for hits in range(n + 1)])
    truth = np.arange(0.01, 0.995, 0.005)[:, None]
    chances = stats.binom.pmf(np.arange(n + 1), n, truth)
    coverage = (chances * ((low <= truth) & (truth <= high))).sum(axis=1)
    assert coverage.min() >= 0.92
    assert coverage[(truth[:, 0] > 0.2) & (truth[:, 0] < 0.8)].mean() < 0.965


def test_an_area_near_one_is_covered():
    generator, labels = np.random.default_rng(0), np.arange(200_000) % 2
    scores = 0.3 + (3.3 * labels + generator.normal(size=len(labels))) / 20
    truth, table = average_precision_score(labels, scores), {"label": labels, "score": scores}
    assert truth > 0.985
    samples = (pd.DataFrame(table)[start : start + 40] for start in range(0, 4000, 40))
    ends = [measure(sample, resamples=200)["average_precision_ci"] for sample in samples]
    assert sum(low <= truth <= high for low, high in ends) >= 92


def test_every_accuracy_has_the_same_interval():
    run = make_run(noisy(0.01))
    expected = pytest.approx(measure(run.scores)["accuracy_ci"])
    assert measure(run.scores)["accuracy_ci"][0] < 0.98
    assert (
        compare([run])[0].leaderboard.loc[0, ["accuracy_low", "accuracy_high"]].tolist() == expected
    )
    assert slice_table(run.scores, run.scores[[]]).loc[0, ["low", "high"]].tolist() == expected
    tuned = evaluate(noisy(0.01), threshold_split="dev", threshold_model="majority").metrics[
        "tuned"
    ]
    assert tuned["accuracy_ci"] == expected


def test_groups_that_all_score_alike_still_give_an_interval():
    scores = pd.DataFrame({"group": np.arange(4000) // 2, "label": np.arange(4000) % 2, "score": 1})
    low, high = measure(scores, resamples=20)["accuracy_ci"]
    assert low < 0.5 < high


def test_real_data_keeps_its_percentile_intervals(data_dir):
    metrics = measure(make_run("bow", data=load_pairs("paws_wiki", data_dir=data_dir)).scores)
    assert metrics["accuracy_ci"] == pytest.approx([0.4319, 0.4529], abs=0.001)
    assert metrics["pr_auc_ci"] == pytest.approx([0.5623, 0.5998], abs=0.001)


def test_with_plenty_of_items_every_coefficient_has_its_percentile_interval():
    generator = np.random.default_rng(0)
    matrix = (generator.integers(1, 7, (600, 1)) + generator.integers(-2, 3, (600, 3))).clip(1, 6)
    agreement = measure_agreement(study(matrix, groups=np.arange(600) // 2))
    table = pd.concat([agreement.table.assign(rater_a="", rater_b=""), agreement.pairs])
    keys = table[["dimension", "coefficient", "rater_a", "rater_b"]].to_numpy()
    expected = [np.percentile(agreement._draws[tuple(key)], [2.5, 97.5]) for key in keys]
    np.testing.assert_allclose(table[["low", "high"]], expected, atol=0.006)


def test_one_agreed_positive_in_thirty_proves_little():
    agreement = measure_agreement(study([[1, 1]] + [[0, 0]] * 29, 0, 1))
    value, low, high = row(agreement, "kappa")
    assert (value, high) == (1, 1)
    assert -0.2 < low < 0.3
    assert agreement.pairs.set_index("coefficient").loc["kappa", "low"] == pytest.approx(low)
    assert 0.85 < row(agreement, "exact")["low"] < 0.92
    assert 0.75 < row(agreement, "gwet_ac1")["low"] < 0.85
    assert_all_hold_their_estimates(agreement)


def test_no_agreed_positive_does_not_rule_out_agreement():
    value, _, high = row(measure_agreement(study([[1, 0], [0, 1]] + [[0, 0]] * 28, 0, 1)), "kappa")
    assert value < 0 < 0.6 < high


@settings(max_examples=25)
@given(st.lists(st.lists(st.sampled_from([1, 1, 2, 6, None]), min_size=3, max_size=3), max_size=12))
def test_no_interval_is_a_point_or_misses_its_estimate(rows):
    ratings = study([[1, 1, 1], [6, 6, 6], *rows])
    assert_all_hold_their_estimates(measure_agreement(ratings, weights="printed", resamples=100))


def test_a_crowds_kappa_lies_in_its_interval(shared):
    agreement = measure_agreement(load_ratings(shared / "cases/crowd_interval.csv", FIVE_POINTS))
    value, low, high = row(agreement, "kappa_quadratic")
    assert low + 0.05 < round(value, 3) == 0.667 < high - 0.05
    assert_all_hold_their_estimates(agreement)
    difference = kappa_differences(agreement, ["meaning", "meaning/alpha_interval"])
    assert len(difference.query("low <= difference <= high")) == 1


@pytest.mark.parametrize("dropped", [[], ["group"]])
def test_mohlers_answers_are_resampled_by_question(data_dir, tmp_path, dropped):
    sheet = pd.read_csv(data_dir / "ratings/mohler.csv").drop(columns=dropped)
    sheet.to_csv(tmp_path / "mohler.csv", index=False)
    agreement = measure_agreement(load_ratings(tmp_path / "mohler.csv", "mohler"))
    assert row(agreement, "kappa_quadratic").tolist() == pytest.approx(
        [0.491, 0.423, 0.553], abs=0.004
    )
    assert any("share its target" in note for note in agreement.notes) == bool(dropped)


@pytest.mark.parametrize(
    ("facts", "resampled"),
    [
        ({"target": [f"Text {n // 2}" + "." * (n % 2) for n in range(60)]}, "30 groups"),
        ({"target": [f"Text {n // 2}" if n < 50 else "" for n in range(60)]}, "35 groups"),
        ({"target": "The only one"}, "60 items"),
        (
            {"target": [f"T{n // 2}" for n in range(60)], "group": ["a"] * 10 + [""] * 50},
            "26 groups",
        ),
    ],
)
def test_an_item_without_a_group_goes_with_its_target(facts, resampled):
    ratings = study(np.random.default_rng(0).integers(1, 7, (60, 2)))
    agreement = measure_agreement(
        replace(ratings, items=ratings.items.assign(**facts)), resamples=5
    )
    assert resampled in agreement.notes[0]
    assert not agreement.warnings


def compare_seeds(**accuracies):
    template = make_run("bow")
    runs = [
        replace(
            template,
            scores=correct(round(200 * value), 20_000).assign(
                id=range(20_000), group=range(20_000)
            ),
            metrics=template.metrics | {"name": name, "resampling": {"seed": seed}},
        )
        for name, values in accuracies.items()
        for seed, value in enumerate(values)
    ]
    return compare(runs, resamples=100)[0]


def test_one_lucky_seed_is_no_significant_gain():
    lucky, steady = [84.0, 97.3, 84.8], [85.6, 86.0, 87.8]
    result = compare_seeds(lucky=lucky, steady=steady)
    test, welch = result.pairwise.iloc[0], stats.ttest_ind(lucky, steady, equal_var=False)
    assert result.leaderboard["among_best"].all()
    assert test["accuracy_p"] == pytest.approx(welch.pvalue, abs=0.005)
    ends = 100 * test[["accuracy_low", "accuracy_high"]].to_numpy()
    assert ends == pytest.approx(welch.confidence_interval(), abs=0.1)
    assert result.leaderboard.loc[0, "accuracy_low"] < 0.8


def test_a_gain_on_every_seed_is_significant():
    result = compare_seeds(better=[90.1, 90.5, 89.8], worse=[85.6, 86.0, 87.8], once=[80])
    assert result.leaderboard["among_best"].tolist() == [True, False, False]
