"""Tables 7 and 8 and the held-out cuts, against slow, obvious versions."""

import math
import statistics
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import f1_score, precision_recall_fscore_support

from paws_utils._core.paths import PACKAGE
from paws_utils._stats import classification, correlation
from paws_utils._stats.bootstrap import bootstrap, resampling_units
from paws_utils.indices import (
    Indices,
    classification_view,
    classify_by_indices,
    classify_held_out,
    compute_indices,
    correlate_indices,
    correlation_view,
    load_gold,
    make_folds,
    ties_with_best,
    top_five,
)
from paws_utils.indices._correlations import correlation_figures

SULEM = {"grammar": 3, "meaning": 3, "simplicity": 0.5, "structure": 0.5}


def slow_gold(name, request):
    """Return the file, and each dimension's ratings by item, cut and review gap."""
    if name == "ulpc":
        file = PACKAGE / "sample/ratings.csv"
    else:
        stem = {"mohler": "mohler", "sulem": "sulem2018_with_text"}[name]
        file = request.getfixturevalue("data_dir") / f"ratings/{stem}.csv"
    sheet = pd.read_csv(file, index_col="item")
    if name == "sulem":
        return file, {
            d: (sheet.filter(regex=f"^{d}_R").stack(), cut, 3) for d, cut in SULEM.items()
        }
    rules = {"correctness": (2.5, 3), "frozen_expressions": (0.5, 1)}
    return file, {d: (sheet[d], *rules.get(d, (3.5, 3))) for d in sheet.select_dtypes("number")}


def slow_class_figures(truth, predicted):
    precision, recall, f1, _ = precision_recall_fscore_support(
        truth, predicted, labels=[False, True], zero_division=np.nan
    )
    return [recall[0], precision[0], f1[0], recall[1], precision[1], f1[1], f1.mean()]


def assert_tables(gold, indices, name, truth, cut):
    table7 = correlate_indices(gold, indices).set_index(["dimension", "index"]).loc[name]
    table8 = classify_by_indices(gold, indices).set_index(["dimension", "index"]).loc[name]
    high, strength, merit = truth >= cut, {}, {}
    for index, values in indices.values.loc[truth.index].items():
        found, r = table7.loc[index], math.nan
        if values.nunique() > 1:
            r, rho = stats.pearsonr(values, truth)[0], stats.spearmanr(values, truth)[0]
            assert found[["r", "spearman", "n"]].tolist() == pytest.approx([r, rho, len(truth)])
            assert found["low"] <= r <= found["high"]
        else:
            assert found[["r", "spearman", "low", "high"]].isna().all()
        upper = values >= (0.5 if index.startswith("ent_") else statistics.mean(values.tolist()))
        predicted = ~upper if r < 0 else upper
        expected = [*slow_class_figures(high, predicted), (high == predicted).mean()]
        found = table8.loc[index, list(classification.CLASS_FIGURES)].tolist()
        assert found == pytest.approx(expected, nan_ok=True)
        strength[index], merit[index] = (
            round(np.nan_to_num(abs(r), nan=-1), 10),
            round(expected[6], 10),
        )
    assert table8["guess_accuracy"].tolist() == pytest.approx(
        [max(high.mean(), 1 - high.mean())] * len(table8)
    )
    assert list(table7.index) == sorted(strength, key=lambda index: -strength[index])
    assert list(table8.index) == sorted(merit, key=lambda index: -merit[index])


@pytest.mark.parametrize("rubric", ["ulpc", "mohler", "sulem"])
@pytest.mark.slow
def test_both_tables_agree_both_ways_with_a_slow_version(rubric, request):
    file, dimensions = slow_gold(rubric, request)
    gold = load_gold(file, rubric)
    indices = compute_indices(gold.items, entailer=False)
    # The Entailer's cut differs from the others'; any column under its name will show that.
    indices = Indices(indices.values.assign(ent_a=indices.values["cover_r"] ** 2), {})
    without, filled = gold.ways
    assert list(without.values) == list(dimensions)
    for name, (ratings, cut, review_gap) in dimensions.items():
        by_item = ratings.groupby(level=0)
        settled = by_item.max() - by_item.min() < review_gap
        assert (name in filled.values) == (not settled.all())
        for way, truth in ((without, by_item.mean()[settled]), (filled, by_item.mean())):
            if name in way.values:
                assert_tables(replace(way, values=way.values[[name]]), indices, name, truth, cut)


def test_intervals_equal_those_from_resampling_whole_groups():
    generator = np.random.default_rng(1)
    groups = np.repeat(np.arange(30), generator.integers(1, 6, 30))
    truth = generator.normal(size=len(groups))
    noise = generator.normal(size=(len(groups), 4))
    columns = truth[:, None] * [1, -1, 0.1, 1] + noise + [0, 0, 0, 1e9]
    columns[::7, 3] = np.nan
    table = correlation_figures(truth, columns, resampling_units(len(truth), groups), 3)

    resampler, draws = np.random.default_rng(3), []
    for _ in range(2000):
        rows = np.concatenate(
            [np.flatnonzero(groups == g) for g in resampler.integers(30, size=30)]
        )
        draws.append(pd.DataFrame(np.c_[truth, columns][rows]).corr().iloc[0, 1:])
    draws = np.array(draws)
    expected = np.percentile(draws, [2.5, 97.5], axis=0).T
    assert table[["low", "high"]].to_numpy() == pytest.approx(expected, abs=1e-6)
    errors = (abs(draws[:, [table["r"].abs().idxmax()]]) - abs(draws)).std(axis=0)
    tukey = stats.studentized_range.ppf(0.95, 4, 29) / math.sqrt(2)
    for margin in (table["gap"] - table["gap_low"], table["gap_high"] - table["gap"]):
        assert margin.tolist() == pytest.approx(tukey * errors, rel=0.05)
    assert table["as_good_as_best"].tolist() == [True, True, False, True]


@pytest.mark.slow
def test_equally_good_indices_are_seldom_excluded_and_a_poor_one_is():
    generator, sample, excluded = np.random.default_rng(0), load_gold(), []
    for _ in range(40):
        truth, *noise = generator.normal(size=(15, 120))
        gold = replace(sample, values=sample.values[[]].assign(entailment=truth))
        columns = pd.DataFrame(truth + np.array(noise)).T.assign(poor=generator.normal(size=120))
        table = correlate_indices(gold, Indices(columns.set_axis(gold.items.index), {}))
        excluded.append(table.loc[~table["as_good_as_best"], "index"].tolist())
    assert all("poor" in names for names in excluded)
    assert sum(len(names) > 1 for names in excluded) <= 5  # of 40, where 2 are expected


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5)), min_size=2, max_size=20))
def test_no_threshold_beats_the_best_rule(rows):
    truth, values = np.array([row[0] for row in rows]), np.array([row[1] for row in rows], float)
    predicted = classification.best_rule(truth, values).predict(values)
    if len(set(values)) < 2 or len(set(truth)) < 2:
        assert set(predicted) == {truth.mean() >= 0.5}
        return
    splits = [values > level for level, _ in pairwise(sorted(set(values)))]
    best = max(f1_score(truth, side, average="macro") for s in splits for side in (s, ~s))
    assert f1_score(truth, predicted, average="macro") == pytest.approx(best)


def test_an_index_is_high_at_its_mean():
    values = np.array([0.1, 0.2, 0.3, 0.2, 0.2, 0.2, 0.1 + 0.2, 0.1])
    high = classification.Rule(classification.mean_threshold(values), rising=True).predict(values)
    assert high.tolist() == (values > 0.15).tolist()


def test_held_out_cuts_come_from_the_other_folds():
    gold = load_gold()
    indices = compute_indices(gold.items, entailer=False)
    table = classify_held_out(gold, indices, folds=3, seed=2).set_index(["dimension", "index"])
    truth = gold.values["syntactic_similarity"].to_numpy()
    known = ~np.isnan(truth)
    high, values = truth[known] >= 3.5, indices.values["med_m"].to_numpy()[known]
    folds, predicted = make_folds(gold, 3, seed=2)["fold"].to_numpy(), np.zeros(len(high), bool)
    assert (pd.Series(folds).groupby(gold.items["group"].to_numpy()).nunique() == 1).all()
    for fold in range(3):
        train = folds[known] != fold
        cuts = [(a + b) / 2 for a, b in pairwise(sorted(set(values[train])))]
        rules = [values >= cut for cut in cuts] + [values < cut for cut in cuts]
        best = max(rules, key=lambda rule: f1_score(high[train], rule[train], average="macro"))
        predicted[~train] = best[~train]
    found = table.loc[("syntactic_similarity", "med_m")]
    expected = slow_class_figures(high, predicted)
    assert found[list(classification.CLASS_FIGURES[:7])].tolist() == pytest.approx(expected)
    assert found["high_side"] == "below the cut"


def test_what_does_not_vary_is_undefined_and_not_ranked_among_the_best():
    gold = load_gold()
    values = gold.values[["lexical_similarity"]].assign(garbage=1.0, entailment=math.nan)
    gold = replace(gold, values=values)
    columns = {"flat": 0.1, "blank": math.nan, "copy": values["lexical_similarity"]}
    indices = Indices(pd.DataFrame(columns), {})
    table = correlate_indices(gold, indices)
    assert table.dropna(subset="r")[["index", "rank"]].to_numpy().tolist() == [["copy", 1]]
    assert top_five(table).stack().dropna().tolist() == ["copy 1.000"]
    assert len(correlation_view(table)) == 1
    assert 0 < table["low"][0] < 0.99 < table["high"][0]
    assert ties_with_best(table).dropna().to_numpy().tolist() == [
        [*values.columns[:1], "copy", "none"]
    ]
    for classify in (classify_by_indices, classify_held_out):
        view = classification_view(classify(gold, indices))
        assert view.loc[0, ["index", "accuracy"]].tolist() == ["copy", 1]
        assert "blank" not in set(view["index"])
    joined = pd.concat([classify_by_indices(gold, indices), classify_held_out(gold, indices)])
    assert (classification_view(joined)["index"] == "(guess)").sum() == len(values.columns)


def test_stsb_is_a_gold_that_ranks_by_spearman(data_dir):
    gold = load_gold("stsb/dev", data_dir=data_dir)
    truth = gold.values["similarity"]
    assert (len(truth), truth.max(), gold.rubric["similarity"].cut) == (1500, 5, 4)
    noise = np.random.default_rng(0).normal(size=len(truth))
    values = pd.DataFrame({"linear": truth + noise, "curved": np.exp(3 * (truth + noise / 2))})
    indices = replace(compute_indices(gold.items.head(), entailer=False), values=values)
    assert correlate_indices(gold, indices)["index"].tolist() == ["linear", "curved"]
    table = correlate_indices(gold, indices, rank_by="spearman")
    rho = stats.spearmanr(truth, values["curved"]).statistic
    assert top_five(table).iloc[0, 0] == f"curved {rho:.3f}"
    assert table["as_good_as_best"].tolist() == [True, False]
    assert table.eval("(spearman_low < spearman) & (spearman < spearman_high)").all()


def test_each_resample_is_ranked_anew():
    generator = np.random.default_rng(0)
    truth, column = generator.integers(4, size=(2, 30)).astype(float)
    column[:3], units = np.nan, resampling_units(30)
    draws = correlation.correlate(
        truth, column[:, None], units, 0, correlation.weighted_spearman
    ).draws
    for rho, drawn in zip(draws[:, 0], bootstrap(lambda w: w, units, resamples=5), strict=False):
        rows = np.repeat(np.arange(30), drawn.astype(int))
        assert rho == pytest.approx(
            stats.spearmanr(truth[rows], column[rows], nan_policy="omit")[0]
        )
