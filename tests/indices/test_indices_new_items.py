"""Scoring responses that nobody has rated."""

import gzip
import json

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split

from paws_utils import InputError
from paws_utils._text_indices.entailer import parser_present
from paws_utils.indices import GoldPredictor, load_gold
from paws_utils.indices._dimension_model import PENALTIES, correction_terms
from support import ROOT, require

NAME = "lexical_similarity"


@pytest.fixture(scope="module")
def gold():
    return load_gold()


@pytest.fixture(scope="module")
def model(gold):
    return GoldPredictor().fit(gold.items[10:], gold.values[NAME][10:])


def ridge(features, truth, groups):
    return Ridge()


def test_a_response_gets_the_same_alone_as_in_any_batch(gold, model):
    new = pd.concat(
        [gold.items[:12], pd.DataFrame({"target": ["", "猫"], "response": [None, "=1"]})]
    )
    assert model.knows_target(new) == [False] * 8 + [True] * 4 + [False] * 2
    predicted, (low, high) = model.predict(new), model.predict_range(new)
    assert ((low >= 1) & (low <= predicted) & (predicted <= high) & (high <= 6)).all()
    assert model.predict(new[::-1]).tolist() == predicted[::-1].tolist()
    for at in (0, 9, 12):
        assert model.predict(new[at : at + 1]) == predicted[at]
        assert model.predict_range(new[at : at + 1]) == (low[at], high[at])
    assert model.score(gold.items[:10], gold.values[NAME][:10]) > 0.7


def test_a_response_that_may_contradict_its_target_gets_the_whole_scale(gold, model):
    responses = [
        "The ice melts in 3 days.",
        "The ice does not melt in 3 days.",
        "Ice melts in 9 days.",
    ]
    low, high = model.predict_range(pd.DataFrame({"target": responses[0], "response": responses}))
    rated = gold.values[NAME][10:]
    assert low[0] > rated.min()
    assert (low[1:].tolist(), high[1:].tolist()) == ([rated.min()] * 2, [rated.max()] * 2)


def test_it_is_cloned_and_saved_like_any_estimator(gold, model, tmp_path):
    assert clone(model).get_params() == model.get_params()
    joblib.dump(model, file := tmp_path / "model.joblib")
    assert (
        b"paws_utils.indices\n" in file.read_bytes()
        or b"paws_utils.indices\x94" in file.read_bytes()
    )
    assert file.read_bytes().count(b"paws_utils") == 1
    assert joblib.load(file).predict(gold.items).tolist() == model.predict(gold.items).tolist()


def test_it_is_saved_as_data(gold, model, tmp_path):
    model.save(file := tmp_path / "model.json.gz")
    content = file.read_bytes()
    assert json.loads(gzip.decompress(content))["format_version"] == 1
    loaded = GoldPredictor.load(file)
    for method in ("predict", "predict_range", "knows_target"):
        ours, theirs = (getattr(each, method)(gold.items) for each in (loaded, model))
        np.testing.assert_allclose(ours, theirs, atol=1e-8)
    pd.testing.assert_frame_equal(loaded.held_out_, model.held_out_)
    loaded.save(file)
    assert json.loads(gzip.decompress(file.read_bytes())) == json.loads(gzip.decompress(content))
    for damaged, reason in (
        (content[:999], "damaged"),
        (gzip.compress(b'{"format_version": 2}'), "newer"),
    ):
        file.write_bytes(damaged)
        with pytest.raises(InputError, match=reason):
            GoldPredictor.load(file)


def test_texts_with_no_content_word_and_blank_indices_are_saved_too(tmp_path):
    items = pd.DataFrame({"target": "the", "response": "a", "hint": [np.nan, *range(19)]})
    model = GoldPredictor(columns=["hint"], entailer=False).fit(items, np.arange(20.0))
    model.save(tmp_path / "model")
    assert GoldPredictor.load(tmp_path / "model").predict(items) == pytest.approx(
        model.predict(items)
    )


def test_another_estimator_is_not_saved_as_the_combined_model(gold, tmp_path):
    model = GoldPredictor(entailer=False).fit(gold.items, gold.values[NAME], ridge)
    with pytest.raises(InputError, match="Only the combined model"):
        model.save(tmp_path / "model")


def test_a_released_pickle_opens_only_on_the_users_word(tmp_path, monkeypatch):
    folder = ROOT / "tests" / "released" / "gold_predictor"
    with monkeypatch.context() as patch:
        patch.delattr(joblib, "load")
        with pytest.raises(InputError, match="trust_pickle=True"):
            GoldPredictor.load(folder / "predictor.joblib")
    old = GoldPredictor.load(folder / "predictor.joblib", trust_pickle=True)
    old.save(tmp_path / "model")
    new = pd.read_csv(folder / "predictions.csv")
    for model in (old, GoldPredictor.load(tmp_path / "model")):
        found = np.hstack([model.predict(new), *model.predict_range(new)])
        np.testing.assert_allclose(found, new.iloc[:, -6:], atol=1e-8)


def test_a_known_targets_level_is_learnt_but_no_item_sees_its_own_gold(gold):
    levels = np.random.default_rng(0).permutation(np.linspace(1, 6, 30))[gold.groups]
    noise = np.random.default_rng(0).uniform(1, 6, 120)
    truths = pd.DataFrame({"level": levels, "noise": noise})
    model = GoldPredictor(entailer=False).fit(gold.items, truths, lambda *_: DummyRegressor())
    r = {
        name: rows.corr(numeric_only=True)["gold"]
        for name, rows in model.held_out_.groupby("dimension")
    }
    assert r["level"]["known_target"] > 0.8
    assert max(r["level"]["new_target"], r["noise"]["known_target"]) < 0.2
    assert model.predict(gold.items).shape == (120, 2)


def test_the_left_out_correction_is_that_of_refitting_scikit_learns_ridge(gold):
    model = GoldPredictor(entailer=False).fit(gold.items, gold.values[NAME], ridge)
    truth, first, corrected = model.held_out_[["gold", "new_target", "known_target"]].to_numpy().T
    terms = correction_terms(first, model._inputs(gold.items).words, truth)

    def left_out(item, penalty):
        others = (gold.groups == gold.groups[item]) & (np.arange(120) != item)
        fit = Ridge(penalty, fit_intercept=False).fit(terms[others], (truth - first)[others])
        return np.clip(first[item] + fit.predict(terms[[item]])[0], 1, 6)

    refitted = [[left_out(item, penalty) for item in range(6)] for penalty in PENALTIES]
    assert pytest.approx(corrected[:6]) in refitted


def test_with_one_target_a_new_one_gets_the_whole_scale(gold):
    items = gold.items.assign(target="Ice melts.")
    model = GoldPredictor(entailer=False).fit(items, gold.values[NAME], ridge)
    assert model.predict_range(gold.items[:1]) == (1, 6)


def test_own_indices_are_needed_again(gold):
    items = gold.items.assign(hint=np.random.default_rng(0).uniform(1, 6, 120))
    model = GoldPredictor(columns=["hint"], entailer=False).fit(items[9:], items["hint"][9:], ridge)
    assert model.score(items[:9], items["hint"][:9]) > 0.95
    with pytest.raises(InputError, match="needs the indices hint"):
        model.predict(gold.items)
    with pytest.raises(InputError, match="a row for each"):
        model.fit(items, items["hint"][:9])


@pytest.mark.slow
def test_a_held_back_fifth_of_mohler_reaches_its_target(data_dir, tmp_path):
    require(parser_present(), "needs the parser; run `make parser`")
    gold = load_gold(data_dir / "ratings" / "mohler.csv", "mohler").ways[1]
    seen, new, truth, held_back = train_test_split(
        gold.items, gold.values["correctness"], test_size=0.2, random_state=0
    )
    model = GoldPredictor().fit(seen, truth)
    predicted, (low, high) = model.predict(new), model.predict_range(new)
    assert np.corrcoef(predicted, held_back)[0, 1] >= 0.6
    assert 0.85 < held_back.between(low, high).mean() < 0.97

    model.save(tmp_path / "model")
    assert GoldPredictor.load(tmp_path / "model").predict(new) == pytest.approx(predicted)
