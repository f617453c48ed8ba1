"""The combined model: that nothing leaks into it, and that its figures are the usual ones."""

from dataclasses import replace
from unittest.mock import Mock

import nbformat
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import cohen_kappa_score, root_mean_squared_error

from paws_utils import indices as kit
from paws_utils.indices import (
    compare_with_raters,
    compute_indices,
    load_gold,
    measure_predictions,
    model_view,
)
from paws_utils.indices._combined import PENALTIES, best_penalty
from paws_utils.indices._held_out import assign_folds
from support import ROOT

NAME = "syntactic_similarity"


def held_out(gold, indices, folds, relative=True):
    """Run the cells of 08_indices that predict the gold, with no kernel."""
    p = Mock(relative=relative, seed=0, only=lambda _: {"folds": folds})
    names = {"standard": gold, "indices": indices, "p": p, "report": Mock(), "BaseEstimator": None}
    names |= {"np": np, "pd": pd, "kit": Mock(wraps=kit, plot_predictions=Mock())}
    for cell in nbformat.read(ROOT / "notebooks" / "08_indices.ipynb", 4).cells:
        if cell.source.startswith(("parts =", "def make_estimator", "def cross_predict")):
            exec(cell.source, names)
    return names["predictions"]


@pytest.fixture(scope="module")
def gold():
    sample = load_gold()
    return replace(sample, values=sample.values[[NAME]], provisional=sample.provisional[[NAME]])


@pytest.fixture(scope="module")
def indices(gold):
    return compute_indices(gold.items, entailer=False)


@pytest.fixture(scope="module")
def predictions(gold, indices):
    return held_out(gold, indices, folds=3)


def test_a_folds_gold_has_no_effect_on_its_predictions(gold, indices, predictions):
    first = (predictions["fold"] == 1).to_numpy()
    values = gold.values.copy()
    values[first] = 7 - values[first]
    again = held_out(replace(gold, values=values), indices, folds=3)
    unchanged = again[["predicted", "guess"]] == predictions[["predicted", "guess"]]
    assert unchanged[first].all(axis=None)
    assert unchanged[~first].mean(axis=None) < 0.1


def test_a_gold_that_only_the_group_explains_is_not_predicted(gold, indices):
    levels = np.random.default_rng(0).permutation(np.linspace(1, 6, 30))
    arbitrary = replace(gold, values=gold.values.assign(**{NAME: levels[gold.groups]}))
    # An index that names the group would give it away to folds that split groups.
    named = replace(indices, values=indices.values[[]].assign(group=gold.groups))
    figures = measure_predictions(arbitrary, held_out(arbitrary, named, folds=3))
    assert figures.loc[0, "r"] < 0.3


def test_without_relative_indices_an_item_is_judged_on_its_own(gold, indices):
    values = indices.values.astype(float)
    values.iloc[1] = np.nan
    assert gold.groups[0] == gold.groups[1]
    for relative in (False, True):
        before, after = (
            held_out(gold, each, folds=2, relative=relative)["predicted"]
            for each in (indices, replace(indices, values=values))
        )
        assert after.notna().all()
        assert (before[0] != after[0]) == relative


def test_the_penalty_is_the_one_that_does_best_on_the_inner_folds():
    generator = np.random.default_rng(0)
    features, groups = generator.normal(size=(60, 20)), np.arange(60) // 3
    truth = features[:, 0] + generator.normal(size=60)
    folds = assign_folds(groups, 5, 0)

    def error(penalty):
        fits = [Ridge(penalty).fit(features[folds != f], truth[folds != f]) for f in range(5)]
        return sum((fits[f].predict(features)[i] - truth[i]) ** 2 for i, f in enumerate(folds))

    best = min(PENALTIES, key=error)
    assert PENALTIES[0] < best < PENALTIES[-1]
    assert best_penalty(truth, features, groups, 0) == best


def test_the_figures_are_those_of_scikit_learn(gold, predictions):
    assert predictions["predicted"].notna().all()
    truth, predicted, guess = predictions.dropna()[["gold", "predicted", "guess"]].to_numpy().T
    by_chance = truth.var() + predicted.var() + (truth.mean() - predicted.mean()) ** 2
    expected = {
        "n": 118,
        "r": np.corrcoef(truth, predicted)[0, 1],
        "rmse": root_mean_squared_error(truth, predicted),
        "kappa_quadratic": 2 * np.cov(truth, predicted, ddof=0)[0, 1] / by_chance,
        "guess_rmse": root_mean_squared_error(truth, guess),
    }
    figures = measure_predictions(gold, predictions)
    assert figures.loc[0, list(expected)].to_dict() == pytest.approx(expected)
    assert expected["r"] > 0.7
    for name in ("r", "rmse", "kappa_quadratic"):
        assert figures.loc[0, f"{name}_low"] < expected[name] < figures.loc[0, f"{name}_high"]
    assert list(model_view(figures)) == ["dimension", *expected]


def test_the_models_kappa_rounds_nothing_and_is_cohens_on_whole_points(gold, predictions):
    assert (predictions["gold"] % 1 == 0.5).any()
    nearly = measure_predictions(gold, predictions.assign(predicted=predictions["gold"] - 0.001))
    assert nearly.loc[0, "kappa_quadratic"] == pytest.approx(1, abs=1e-6)
    assert nearly.loc[0, "kappa_quadratic_low"] < 0.999
    whole = predictions.round()
    found = measure_predictions(replace(gold, values=gold.values.round()), whole)
    points = whole.dropna()[["gold", "predicted"]].to_numpy().T
    expected = cohen_kappa_score(*points, labels=range(1, 7), weights="quadratic")
    assert found.loc[0, "kappa_quadratic"] == pytest.approx(expected)


def test_the_model_and_the_other_raters_predict_the_same_single_rater(gold, predictions):
    wide = gold.ratings.wide(NAME)
    model = predictions.set_index("item")["predicted"]
    table = compare_with_raters(gold, predictions).set_index("rater")
    assert sorted(table.index) == ["A", "B", "C"]
    for rater, row in table.iterrows():
        others = wide.drop(columns=rater)
        shared = others[wide[rater].notna()].count()
        people = np.average(others.corrwith(wide[rater]), weights=shared)
        expected = [80, model.corr(wide[rater]), people, model.corr(wide[rater]) - people]
        assert row[["n", "model_r", "raters_r", "difference"]].tolist() == pytest.approx(expected)
        assert row["difference_low"] < row["difference"] < row["difference_high"]
    assert compare_with_raters(replace(gold, ratings=None), predictions).empty


def test_a_gold_in_one_group_only_cannot_be_held_out(gold, indices):
    lone = replace(gold, values=gold.values.where(pd.Series(gold.groups == 0, gold.items.index)))
    figures = measure_predictions(lone, held_out(lone, indices, folds=2))
    assert figures.loc[0, "n"] == 0
    assert model_view(figures).loc[0, "r"] == "–"
