"""Models given as Python objects, and pairs without labels."""

import subprocess
import sys
from dataclasses import replace

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, clone
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

from paws_utils import InputError
from paws_utils.finetune import training_pairs
from paws_utils.pairs import load_pairs
from paws_utils.scorers import Scorer, load_scorer, score_pairs

TEXTS = ["sentence1", "sentence2"]
VALUES = np.random.default_rng(0).random(120)
SHUFFLE = np.random.default_rng(1).permutation(120)


@pytest.fixture(scope="module")
def data():
    return load_pairs("sample")


@pytest.fixture(scope="module")
def train():
    return training_pairs("sample/train").pairs


def with_ids(data, ids):
    return replace(data, pairs=data.pairs.assign(id=[str(name) for name in ids]))


def scored(model, data, **options):
    scorer = load_scorer(model, data, options=options)
    return score_pairs(scorer, data.pairs)["score"].to_numpy(), scorer


@pytest.mark.parametrize(
    "given",
    [VALUES, list(VALUES), pd.Series(VALUES), VALUES[:, None], np.c_[1 - VALUES, VALUES]],
    ids=["array", "list", "Series", "column", "predict_proba"],
)
def test_scores_in_order_are_taken_as_they_are(data, given):
    values, scorer = scored(given, data)
    assert values.tolist() == VALUES.tolist()
    assert (scorer.kind, scorer.scores_new_pairs, scorer.warnings) == ("probability", False, [])
    assert scorer.revision == scored(VALUES, data)[1].revision
    assert scorer.revision != scored(VALUES[::-1], data)[1].revision


@pytest.mark.parametrize(
    ("ids", "name"),
    [(range(1, 121), None), (range(120), "id"), ([f"p{n}" for n in range(120)], None)],
)
def test_a_shuffled_series_is_matched_by_its_ids(data, ids, name):
    series = pd.Series(VALUES, pd.Index(list(ids), name=name), name="mine").iloc[SHUFFLE]
    values, scorer = scored(series, with_ids(data, ids))
    assert (values.tolist(), scorer.model) == (VALUES.tolist(), "mine")


def test_row_numbers_are_never_mistaken_for_ids(data):
    from_one = with_ids(data, range(1, 121))
    assert scored(pd.Series(VALUES), from_one)[0].tolist() == VALUES.tolist()
    for series, split in (
        (pd.Series(VALUES).iloc[SHUFFLE], from_one),
        (pd.Series(VALUES), with_ids(data, SHUFFLE)),
        (pd.Series(VALUES, range(0, 240, 2)), from_one),
    ):
        with pytest.raises(InputError, match="leaves their order unclear"):
            scored(series, split)


def test_a_filtered_series_is_refused_and_the_advice_works(data):
    series = pd.Series(VALUES, data.pairs["id"])
    for wrong in (series[series > 0.2], pd.concat([series.head(1), series])):
        with pytest.raises(InputError, match="cannot be matched"):
            scored(wrong, data)
    with pytest.raises(InputError, match="for the 120 pairs"):
        scored(pd.Series(VALUES)[VALUES > 0.2], data)
    values, _ = scored(series[series > 0.2].reindex(data.pairs["id"]), data)
    np.testing.assert_array_equal(values, np.where(VALUES > 0.2, VALUES, np.nan))


def test_scores_may_include_rows_that_were_left_out(data):
    fewer = replace(data, pairs=data.pairs[2:].reset_index(drop=True), ids_read=data.pairs["id"])
    assert scored(VALUES, fewer)[0].tolist() == VALUES[2:].tolist()


def test_an_array_scores_its_own_pairs_only_and_keeps_a_copy(data):
    given = VALUES.copy()
    scorer = load_scorer(given, data)
    given[:] = 0
    assert scorer.predict(data.pairs.iloc[SHUFFLE]).tolist() == VALUES[SHUFFLE].tolist()
    for other in (data.pairs.assign(sentence2="Another."), data.pairs[TEXTS]):
        with pytest.raises(InputError, match="cannot score other pairs"):
            score_pairs(scorer, other)


def test_missing_values_are_unanswered_and_booleans_are_labels(data):
    for given in ([True, None, False] * 40, pd.Series([1, pd.NA, 0] * 40, dtype="Int64")):
        values, scorer = scored(given, data)
        np.testing.assert_array_equal(values[:3], [1, np.nan, 0])
        assert scorer.kind == "label"


class Regressor(BaseEstimator):
    def __init__(self, values):
        self.values = self.values_ = values

    def fit(self, pairs, labels):
        raise NotImplementedError

    def predict(self, pairs):
        return self.values


HANDED_OVER = {
    "array": lambda values: values,
    "list": list,
    "Series": pd.Series,
    "function": lambda values: lambda pairs: values,
    "regressor": Regressor,
}


@pytest.mark.parametrize("way", HANDED_OVER)
def test_scores_outside_0_to_1_need_their_kind(data, way):
    hand_over, logits, cosines = HANDED_OVER[way], logit(VALUES), VALUES * 1.1 - 0.1
    for given in (logits, logits / 10, np.log(VALUES), VALUES * 100, VALUES * 5, cosines):
        with pytest.raises(InputError, match=r"outside 0\.\.1.*kind: logit.*percentages by 100"):
            scored(hand_over(given), data)
    values, scorer = scored(hand_over(logits), data, kind="logit")
    np.testing.assert_allclose(values, VALUES)
    assert (scorer.kind, scorer.warnings) == ("probability", [])
    values, scorer = scored(hand_over(cosines), data, kind="similarity")
    assert (values.tolist(), scorer.kind) == (cosines.tolist(), "similarity")


def test_two_columns_of_logits_get_a_softmax(data):
    logits = np.c_[np.ones(120), logit(VALUES) + 1]
    np.testing.assert_allclose(scored(logits, data, kind="logit")[0], VALUES)


def test_a_scorer_made_by_hand_cannot_pass_logits_for_probabilities(data):
    with pytest.raises(InputError, match=r"outside 0\.\.1"):
        score_pairs(Scorer(lambda pairs: logit(VALUES), "probability"), data.pairs)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (VALUES[1:], {}, "119 scores for the 120 pairs"),
        (["bow", "edits"], {}, "must be numbers"),
        (np.c_[VALUES, VALUES], {}, r"shape \(120, 2\)"),
        (np.r_[np.inf, VALUES[1:]], {}, "infinite"),
        (VALUES * 2, {"kind": "probability"}, "outside 0..1"),
        (VALUES, {"kind": "label"}, "A label is 0 or 1"),
        (VALUES, {"kind": "logits"}, "Did you mean 'logit'"),
        (VALUES, {"knid": "logit"}, "Did you mean 'kind'"),
        (LogisticRegression(), {}, "columns sentence1 and sentence2"),
        (make_pipeline(TfidfVectorizer(), Ridge()).fit(["aa", "bb"], [0, 1]), {}, "gave 2 scores"),
        (FunctionTransformer(), {}, "End it with a classifier"),
        (None, {}, "NoneType.*scikit-learn estimator"),
        ({"1": 0.5}, {}, "dict.*Series"),
    ],
)
def test_a_mistake_is_named(data, model, options, message):
    with pytest.raises(InputError, match=message):
        scored(model, data, **options)


def on_text(last):
    words = make_column_transformer(*((TfidfVectorizer(), side) for side in TEXTS))
    return make_pipeline(FunctionTransformer(lambda table: table[TEXTS]), words, last)


@pytest.mark.parametrize(
    "classes", [(0, 1), (False, True), (-1.0, 1.0), ("unique", "duplicate"), ("no", "yes")]
)
def test_an_estimator_gives_its_own_scores_for_the_paraphrase_class(data, train, classes):
    labels = np.array(classes)[train["label"]]
    model = on_text(LogisticRegression()).fit(train[TEXTS], labels)
    values, scorer = scored(model, data)
    column = list(model.classes_).index(classes[1])
    assert values.tolist() == model.predict_proba(data.pairs[TEXTS])[:, column].tolist()
    assert (scorer.kind, scorer.trained_on) == ("probability", "unknown")
    assert scorer.model == "FunctionTransformer + ColumnTransformer + LogisticRegression"
    margins = on_text(LinearSVC()).fit(train[TEXTS], labels)
    values, scorer = scored(margins, data)
    expected = expit(margins.decision_function(data.pairs[TEXTS]) * (1 if column else -1))
    assert (values.tolist(), scorer.kind) == (expected.tolist(), "similarity")


def test_unclear_classes_need_the_option_label(data, train):
    model = on_text(LogisticRegression()).fit(train[TEXTS], train["label"] + 1)
    with pytest.raises(InputError, match="do not say which one"):
        scored(model, data)
    expected = model.predict_proba(data.pairs[TEXTS])[:, 1]
    assert scored(model, data, label=2)[0].tolist() == expected.tolist()


class OnlyAnswers(DummyClassifier):
    predict_proba = property()


def test_an_estimator_with_only_predict_gives_labels_or_similarities(data, train):
    values, scorer = scored(OnlyAnswers(strategy="constant", constant=1), data)
    assert (set(values), scorer.kind) == ({1}, "label")
    model = on_text(Ridge()).fit(train[TEXTS], train["label"])
    for values, scorer in (scored(model, data, kind="similarity"), scored(clone(model), data)):
        assert values.tolist() == model.predict(data.pairs[TEXTS]).tolist()
        assert scorer.kind == "similarity"


def test_an_unfitted_estimator_is_cloned_and_fitted_with_the_seed(data, train):
    model = on_text(RandomForestClassifier(5))
    scorers = [load_scorer(model, data, seed=seed) for seed in (1, 1, 2)]
    assert not hasattr(model[-1], "classes_")
    assert model[-1].random_state is None
    own = clone(model).set_params(randomforestclassifier__random_state=1)
    expected = own.fit(train[TEXTS], train["label"]).predict_proba(data.pairs[TEXTS])[:, 1]
    assert scorers[0].predict(data.pairs).tolist() == expected.tolist()
    assert scorers[0].trained_on == "sample/train"
    assert scorers[2].predict(data.pairs).tolist() != expected.tolist()
    # Seeds are one version of the model. Other settings or other training pairs are not.
    assert len({scorer.revision for scorer in scorers}) == 1
    rarer = clone(model).set_params(**{"columntransformer__tfidfvectorizer-1__min_df": 2})
    others = load_scorer(rarer, data), load_scorer(model, data, train="sample/dev")
    assert len({scorer.revision for scorer in (scorers[0], *others)}) == 3


def test_refitting_an_estimator_changes_no_earlier_scorer(data, train):
    model = on_text(LogisticRegression()).fit(train[TEXTS], train["label"])
    values, scorer = scored(model, data)
    model.fit(train[TEXTS], 1 - train["label"])
    assert scorer.predict(data.pairs).tolist() == values.tolist()
    assert scored(model, data)[1].revision != scorer.revision


@pytest.mark.parametrize("model", ["majority", "bow", "edits", "index:med_v", on_text(Ridge())])
def test_unlabelled_pairs_are_scored_and_keep_their_index(data, model):
    expected, scorer = scored(model, data)
    new = data.pairs[TEXTS].iloc[SHUFFLE[:9]]
    new["score"] = score_pairs(scorer, new)["score"]
    assert new["score"].tolist() == pytest.approx(expected[SHUFFLE[:9]])
    with pytest.raises(InputError, match=r"not text in 9 pairs"):
        score_pairs(scorer, new.assign(sentence2=np.nan))
    with pytest.raises(InputError, match="columns sentence1 and sentence2"):
        score_pairs(scorer, new.rename(columns={"sentence1": "first"}))


@pytest.mark.slow
def test_trained_edits_survives_joblib_in_a_new_process(data, train, tmp_path):
    # From 1,000 pairs up the model has its trees too.
    copies = (train[[*TEXTS, "label"]].assign(n=n) for n in range(6))
    many = pd.concat(copies, ignore_index=True)
    many[TEXTS] = many[TEXTS].add(" w" + many.pop("n").astype(str), axis=0)
    many.to_csv(tmp_path / "many.csv", index=False)
    scorers = [load_scorer("edits", data, train=name) for name in ("", str(tmp_path / "many.csv"))]
    joblib.dump((scorers, data.pairs[TEXTS]), tmp_path / "saved")
    program = """import joblib
from paws_utils.scorers import score_pairs
scorers, pairs = joblib.load("saved")
joblib.dump([score_pairs(scorer, pairs)["score"].tolist() for scorer in scorers], "scores")"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    assert joblib.load(tmp_path / "scores") == [one.predict(data.pairs).tolist() for one in scorers]
    assert len(many) > 1000
