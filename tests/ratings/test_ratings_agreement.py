import json
import warnings
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats import inter_rater

from paws_utils import InputError
from paws_utils.ratings import (
    cross_ratings,
    explain_agreement,
    kappa_differences,
    kappa_table,
    load_ratings,
    measure_agreement,
)
from ratings_support import coefficients, study

WEIGHTS = {"kappa": None, "kappa_linear": "linear", "kappa_quadratic": "quadratic"}
SIX = [1, 2, 3, 4, 5, 6]


def matrices(raters, cell=st.integers(1, 6)):  # noqa: B008
    return st.lists(st.lists(cell, min_size=raters, max_size=raters), min_size=3, max_size=25)


def simulated(items=60, raters=3, seed=0, blank=0.2):
    generator = np.random.default_rng(seed)
    truth = generator.integers(1, 7, (items, 1))
    matrix = np.clip(truth + generator.integers(-2, 3, (items, raters)), 1, 6).astype(float)
    matrix[:, 1:][generator.random((items, raters - 1)) < blank] = np.nan
    return matrix


def example_matrix(given):
    if "table" in given:
        return [(a + 1, b + 1) for (a, b), n in np.ndenumerate(given["table"]) for _ in range(n)]
    if "counts_item_by_category" in given:
        return [np.repeat(np.arange(len(row)) + 1, row) for row in given["counts_item_by_category"]]
    return given["ratings_item_by_rater"]


def test_every_published_value_at_its_printed_precision(shared):
    names = {
        "cohen_kappa unweighted": "kappa",
        "cohen_kappa linear": "kappa_linear",
        "fleiss_kappa unweighted": "fleiss_kappa",
        "fleiss_kappa quadratic": "fleiss_kappa_quadratic",
        "gwet_ac unweighted": "gwet_ac1",
        "gwet_ac quadratic": "gwet_ac2",
    }
    checked = 0
    examples = json.loads((shared / "reference" / "agreement_examples.json").read_text())
    for example in examples["examples"]:
        matrix = np.array(example_matrix(example["input"]), dtype=float)
        ratings = study(matrix, 1, np.nanmax(matrix))
        standard = coefficients(ratings)
        for case in example["cases"]:
            if not (printed := case["printed"].get("value")):
                continue
            option, statistic = case["option"], case["statistic"]
            if isinstance(option, dict):
                value = coefficients(ratings, weights=option["disagreement"])["kappa_custom"]
            else:
                general = f"{statistic.split('_')[-1]}_{option.replace(',', '_')}"
                value = standard[names.get(f"{statistic} {option}", general)]
            assert f"{value:.{len(printed) - 1}f}" == f"0{printed}", (example["id"], case)
            checked += 1
    assert checked == 21


def test_standard_and_printed_weights():
    ratings = study(np.transpose([SIX, [2, 1, 4, 3, 6, 5]]))
    found = coefficients(ratings, weights="printed")
    values = [found[f"kappa_{name}"] for name in ("linear", "quadratic", "printed")]
    assert np.round(values, 3).tolist() == [0.486, 0.829, 0.339]
    listed = coefficients(ratings, weights="{x: [0, .36, .64, .84, .96, 1]}")
    assert listed["kappa_custom"] == pytest.approx(found["kappa_printed"])


def test_weights_come_from_the_scale_and_not_from_the_values_seen():
    ratings = study(np.transpose([[1, 2, 6, 6, 1, 2], [2, 1, 6, 2, 1, 6]]))
    assert round(coefficients(ratings)["kappa_quadratic"], 3) == 0.393


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ("[1, .9, .8, .5, .2, 0]", "subtract each from 1"),
        ("[0, 1, 2]", "3 points, but x has 6"),
        ("[0, -1, 2, 3, 4, 5]", "from 0 up"),
        ("[0, 0, 0, 0, 0, 0]", "not all 0"),
        ("cubic", "Cannot read"),
        ("[[0, 1], [1]]", "Cannot read"),
        ("{y: printed}", "Unknown dimension"),
    ],
)
def test_unusable_weights(weights, message):
    with pytest.raises(InputError, match=message):
        coefficients(study(simulated()), weights=weights)


def test_mohler(data_dir):
    ratings = load_ratings(data_dir / "ratings" / "mohler.csv", "mohler")
    found = coefficients(ratings, weights="printed")
    names = [*WEIGHTS, "kappa_printed", "exact"]
    assert [round(found[name], 3) for name in names] == [0.285, 0.391, 0.491, 0.353, 0.578]


def test_sulem_as_its_authors_saved_it(data_dir):
    ratings = load_ratings(data_dir / "ratings" / "sulem2018.ods", "sulem")
    table = measure_agreement(ratings, resamples=2).table.query("coefficient == 'kappa_quadratic'")
    assert table["value"].round(3).tolist() == [0.557, 0.754, 0.467, 0.478]
    assert set(table["n"]) == {1960}


@settings(max_examples=15)
@given(matrices(3, st.sampled_from([*SIX, None])))
def test_pairs_and_their_mean_match_scikit_learn(rows):
    matrix = np.array([[1, 2, 2], *rows], dtype=float)
    agreement = measure_agreement(study(matrix), resamples=2)
    overall = agreement.table.set_index("coefficient")["value"]
    shared = [matrix[:, pair] for pair in combinations(range(3), 2)]
    shared = [both[~np.isnan(both).any(axis=1)].T for both in shared]
    oracles = {
        **{
            name: lambda a, b, w=w: cohen_kappa_score(a, b, labels=SIX, weights=w)
            for name, w in WEIGHTS.items()
        },
        "exact": lambda a, b: np.mean(a == b),
        "adjacent": lambda a, b: np.mean(abs(a - b) <= 1),
        "pearson_r": lambda a, b: np.corrcoef(a, b)[0, 1],
    }
    for name, oracle in oracles.items():
        with warnings.catch_warnings(action="ignore"):
            expected = np.array([oracle(*both) for both in shared])
        found = agreement.pairs.query("coefficient == @name")["value"]
        np.testing.assert_allclose(found, expected, atol=1e-9)
        sizes = np.array([both.shape[1] for both in shared]) * ~np.isnan(expected)
        mean = np.nansum(expected * sizes) / sizes.sum() if sizes.any() else np.nan
        np.testing.assert_allclose(overall[name], mean, atol=1e-9)


@settings(max_examples=15)
@given(matrices(4), st.lists(st.integers(1, 9), min_size=5, max_size=5))
def test_fleiss_and_custom_weights_match_statsmodels(rows, by_gap):
    matrix = np.array([[1, 2, 3, 4], *rows])
    counts, _ = inter_rater.aggregate_raters(matrix)
    found = coefficients(study(matrix))["fleiss_kappa"]
    assert found == pytest.approx(inter_rater.fleiss_kappa(counts))
    table = np.zeros((6, 6))
    np.add.at(table, tuple(matrix[:, :2].T - 1), 1)
    with warnings.catch_warnings(action="ignore"):
        expected = inter_rater.cohens_kappa(table, weights=[0, *by_gap], wt="toeplitz").kappa
    found = coefficients(study(matrix[:, :2]), weights=[0, *by_gap])["kappa_custom"]
    assert found == pytest.approx(expected)


def test_one_way_icc_with_missing_ratings_matches_an_analysis_of_variance():
    from scipy.stats import f_oneway

    matrix = simulated(raters=4, blank=0.4)
    items = [row[~np.isnan(row)] for row in matrix if (~np.isnan(row)).sum() > 1]
    ratio, sizes = f_oneway(*items).statistic, np.array([len(row) for row in items])
    each = (sizes.sum() - (sizes**2).sum() / sizes.sum()) / (len(sizes) - 1)
    found = coefficients(study(matrix))
    assert found["icc_1_1"] == pytest.approx((ratio - 1) / (ratio + each - 1))
    assert found["icc_1_k"] == pytest.approx(1 - 1 / ratio)


def test_a_scale_in_half_steps_is_the_same_scale():
    matrix = simulated()
    whole, halves = coefficients(study(matrix)), coefficients(study(matrix / 2, 0.5, 3, step=0.5))
    assert halves == pytest.approx(whole)


def test_every_resample_is_that_of_measuring_resampled_groups_afresh():
    matrix, groups = simulated(75), np.arange(75) // 3
    found = measure_agreement(study(matrix, groups=groups), resamples=20, seed=5)
    generator = np.random.default_rng(5)
    draws = []
    for _ in range(20):
        drawn = np.concatenate(
            [matrix[groups == group] for group in generator.integers(25, size=25)]
        )
        draws.append(list(coefficients(study(drawn)).values()))
    own = [found._draws["x", name, "", ""] for name in found.table["coefficient"]]
    np.testing.assert_allclose(own, np.transpose(draws), atol=1e-9)
    assert "25 groups" in found.notes[0]


def test_few_groups_fall_back_on_items_with_a_warning():
    agreement = measure_agreement(study(simulated(), groups=np.arange(60) % 3), resamples=2)
    assert "too few" in agreement.warnings[0]
    assert "60 items" in agreement.notes[0]


def test_constant_identical_raters():
    table = measure_agreement(study([[4, 4]] * 12), resamples=5).table.set_index("coefficient")
    assert table.loc["exact", "value"] == 1
    undefined = table[table["value"].isna()]
    assert {*WEIGHTS, "alpha_ordinal", "fleiss_kappa", "icc_2_1"} <= set(undefined.index)
    assert undefined["note"].str.startswith("undefined: ").all()
    assert undefined[["low", "high"]].isna().all(axis=None)


def test_two_of_three_raters_leave_only_the_two_way_iccs_undefined():
    agreement = measure_agreement(load_ratings("sample"), resamples=5)
    undefined = agreement.table[agreement.table["value"].isna()]
    assert set(undefined["coefficient"]) == {"icc_2_1", "icc_2_k", "icc_3_1", "icc_3_k"}
    assert "every rater rated" in explain_agreement(agreement)[-1]
    published = kappa_table(agreement).loc[
        "entailment", ["published_linear", "published_quadratic"]
    ]
    assert published.tolist() == ["0.50", "0.67"]


def test_two_way_iccs_use_the_complete_items_and_say_so():
    matrix = simulated()
    complete = matrix[~np.isnan(matrix).any(axis=1)]
    row = (
        measure_agreement(study(matrix), resamples=2).table.set_index("coefficient").loc["icc_2_1"]
    )
    assert row["value"] == pytest.approx(coefficients(study(complete))["icc_2_1"])
    assert row["n"] == len(complete)
    assert f"the {len(complete)} items" in row["note"]


def test_a_dimension_that_nobody_rated_twice():
    ratings = study([[1, None], [None, 2], [3, None]])
    table = measure_agreement(ratings, resamples=3).table
    assert table["value"].isna().all()
    assert set(table["note"]) == {"undefined: no item was rated twice"}


def test_leniency_allows_for_which_items_a_rater_had():
    rows = [[5, 6, None]] * 10 + [[1, None, 1]] * 10
    table = measure_agreement(study(rows), resamples=5).leniency.set_index("rater")
    assert table["leniency"].to_dict() == {"R1": -0.5, "R2": 1, "R3": 0}
    assert table["mean"].to_dict() == {"R1": 3, "R2": 6, "R3": 1}


def test_only_a_lopsided_dimension_is_explained():
    lopsided = [[6, 6]] * 90 + [[6, 5], [5, 6], [3, 6], [6, 4]] * 2 + [[5, 5]]
    (sentence,) = explain_agreement(measure_agreement(study(lopsided), resamples=2))
    assert "x is lopsided: 95% of its ratings are 6" in sentence
    assert not explain_agreement(measure_agreement(study(simulated(blank=0)), resamples=2))


def test_differences_between_kappas_are_paired():
    matrix = simulated(200, blank=0)
    matrix[:, 2] = matrix[:, 1]
    agreement = measure_agreement(study(matrix), resamples=200)
    same, apart = kappa_differences(
        agreement, "[[x/kappa/R1/R2, x/kappa/R3/R1], [{dimension: x, raters: [R2, R3]}, x]]"
    ).to_dict("records")
    assert (same["difference"], same["clear"]) == (0, False)
    assert np.isnan([same["low"], same["high"]]).all()
    assert 0 < apart["low"] < apart["difference"] < apart["high"]
    assert apart["clear"]
    found = coefficients(study(matrix))
    default = kappa_differences(agreement)["difference"].item()
    assert default == pytest.approx(found["kappa_quadratic"] - found["kappa_linear"])
    for compare, message in (
        ("x", "two kappas"),
        ("[x, x/kapa]", "Did you mean"),
        ("[x, x/kappa/R1/Z]", "R1/R2"),
    ):
        with pytest.raises(InputError, match=message):
            kappa_differences(agreement, compare)


def test_cross_ratings_match_a_cross_table():
    matrix = simulated(raters=2)
    crossed = cross_ratings(study(matrix)).set_index(["rating_a", "rating_b"])["items"]
    assert crossed.to_dict() == pd.DataFrame(matrix).value_counts().to_dict()


def test_a_crowd_of_raters():
    generator = np.random.default_rng(0)
    matrix = np.full((150, 40), np.nan)
    for row in matrix:
        row[generator.choice(40, 3, replace=False)] = generator.integers(1, 7)
    agreement = measure_agreement(study(matrix), resamples=10)
    assert agreement.table.set_index("coefficient").loc["alpha_interval", "value"] == 1
    assert "Krippendorff's alpha" in agreement.warnings[0]
    exact = agreement.pairs.query("coefficient == 'exact'")
    assert exact["n"].sum() == 450
    assert exact["low"].count() == 200
