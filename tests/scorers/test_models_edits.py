import hashlib
import json
import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.metadata import version
from unittest.mock import Mock

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict
from threadpoolctl import threadpool_limits

from paws_utils import InputError
from paws_utils._core.paths import cache_dir
from paws_utils.metrics import accuracy, pr_auc
from paws_utils.pairs import load_pairs
from paws_utils.scorers import _edits, load_scorer, score_pairs
from paws_utils.scorers._edits import alignment
from paws_utils.scorers._edits.features import Description
from support import ROOT

TEXTS = ["sentence1", "sentence2"]
WORDS = ["Ann", "Bo", "and", "the", "of", "saw", "cats", "cat", ",", "1999", "猫", "", "|"]
sentences = st.lists(st.sampled_from(WORDS), max_size=14).map(" ".join) | st.text(max_size=20)


@pytest.fixture(scope="module")
def data():
    return load_pairs("sample")


@pytest.fixture(scope="module")
def scorer(data):
    return load_scorer("edits", data)


def pairs_of(*pairs):
    return pd.DataFrame(pairs, columns=TEXTS)


def described(pairs, kinds=False):
    """List each pair's features, and its counts other than 0."""
    found = []
    for words in alignment.aligned(pairs):
        chunk = Description(words, kinds)
        for row in range(chunk.words.pairs):
            features = {chunk.names[column] for column in chunk.columns[chunk.rows == row]}
            counts = {name: int(n[row]) for name, n in chunk.counts.items() if n[row]}
            found.append((sorted(features), counts))
    return found


def odd_pairs():
    """Make seeded pairs full of repeats, and of content words whose stem is a function word."""
    words = [*WORDS, "to", "have", "having", "Wills", "will", "is", "_", "north", "June", "sawn"]
    rng = random.Random(0)
    sizes = [rng.choice([0, 1, 3, 8, 8, 30, 30]) for _ in range(596)] + [260] * 4
    texts = [" ".join(rng.choices(words, k=size)) for size in sizes]
    return list(zip(texts[::2], texts[1::2], strict=True))


@given(sentences, sentences)
def test_any_pair_gets_one_probability_in_both_orders(scorer, first, second):
    forward, backward = scorer.predict(pairs_of((first, second), (second, first)))
    assert 0 < forward == backward < 1


@given(sentences, sentences)
def test_all_equal_words_are_linked_one_to_one(first, second):
    (words,) = alignment.aligned([(first, second)])
    linked = np.flatnonzero(words.link >= 0)
    partners = words.link[linked]
    assert (words.link[partners] == linked).all()
    assert (words.stem[partners] == words.stem[linked]).all()
    assert (words.sentence[partners] != words.sentence[linked]).all()
    left, right = (words.stem[(words.link < 0) & (words.sentence == side)] for side in (0, 1))
    assert set(left).isdisjoint(right)


def test_features_name_what_lies_between_swapped_words():
    pairs = [("Ann and Bo sang", "Bo and Ann sang"), ("from Oslo to Rome", "from Rome to Oslo")]
    (listed, _), (related, _) = described(pairs)
    assert "swapped across: and" in listed
    assert "swapped across: to" in related


def test_features_and_scores_are_those_of_the_first_release(data, scorer):
    """Release 0.1.0, which read one pair at a time, gave these values."""
    digests = [
        hashlib.sha256(json.dumps(described(pairs), sort_keys=True).encode()).hexdigest()[:16]
        for pairs in (data.pairs[TEXTS].to_numpy(), odd_pairs())
    ]
    assert digests == ["783b6773ff4dd05d", "383f2db7fc76b79e"]
    released = [0.868575, 0.059602, 0.772259, 0.379722, 0.05288, 0.190019]
    # Where the solver stops depends on the processor's rounding.
    np.testing.assert_allclose(scorer.predict(data.pairs)[::20], released, atol=1e-5)


@pytest.mark.slow
def test_scores_are_those_of_scikit_learn_in_any_number_of_tables(data, tmp_path, monkeypatch):
    made = pd.concat([data.pairs[TEXTS], pairs_of(*odd_pairs()[:-2])] * 3)
    made = made.assign(label=np.random.default_rng(0).random(len(made)) < 0.4)
    made.astype({"label": int}).to_csv(tmp_path / "t.csv", index=False)
    training = load_pairs(tmp_path / "t.csv").pairs
    assert len(training) >= 1000
    features, counts = zip(*described(training[TEXTS].to_numpy(), True), strict=True)
    named = CountVectorizer(analyzer=list, min_df=2, dtype=float).fit_transform(features)
    counted, labels = DictVectorizer(sparse=False).fit_transform(counts), training["label"]
    linear = LogisticRegression(C=0.1, solver="liblinear", tol=1e-6)
    folds = GroupKFold(5, shuffle=True, random_state=0).split(named, groups=training["group"])
    trees = GradientBoostingClassifier(
        init="zero",
        learning_rate=0.06,
        n_estimators=150,
        subsample=0.5,
        max_depth=None,
        max_leaf_nodes=16,
        min_samples_leaf=15,
        max_features=0.2,
        random_state=0,
    )
    with threadpool_limits(1):
        rough = LogisticRegression(C=0.1, solver="liblinear", tol=1e-3)
        unseen = cross_val_predict(rough, named, labels, cv=folds, method="decision_function")
        logits = linear.fit(named, labels).decision_function(named)
        expected = trees.fit(np.c_[unseen, counted], labels).predict_proba(np.c_[logits, counted])[
            :, 1
        ]
    monkeypatch.setattr(alignment, "_TABLE_SIZE", 2_000_000)
    assert len(list(alignment.aligned(training[TEXTS].to_numpy()))) > 1
    for _ in ("trained", "read from the cache"):
        scorer = load_scorer("edits", train=tmp_path / "t.csv")
        np.testing.assert_allclose(scorer.predict(training), expected, rtol=0, atol=1e-9)
    alone = [scorer.predict(training.iloc[[row]]).item() for row in range(100, 140)]
    np.testing.assert_allclose(alone, expected[100:140], rtol=0, atol=1e-9)


def test_a_released_pickle_with_trees_gives_its_old_scores():
    folder = ROOT / "tests" / "released" / "edits_model"
    pairs, scorer = pd.read_csv(folder / "scores.csv"), joblib.load(folder / "edits.joblib")
    np.testing.assert_allclose(score_pairs(scorer, pairs)["score"], pairs["score"], atol=1e-12)


@pytest.fixture
def fit(monkeypatch):
    """Count the times that a model is trained."""
    monkeypatch.setattr(_edits, "fit", Mock(wraps=_edits.fit))
    return _edits.fit


def test_it_is_trained_again_only_when_the_model_could_change(data, tmp_path, monkeypatch, fit):
    def trains(pairs, split=data, **options):
        pairs.to_csv(file := tmp_path / f"{len(list(tmp_path.iterdir()))}.csv", index=False)
        fit.reset_mock()
        load_scorer("edits", split, train=file, options=options)
        return fit.called

    pairs = load_pairs("sample", "train").pairs.head(20)
    assert trains(pairs)
    assert not trains(pairs, load_pairs("sample", "dev"))
    assert trains(pairs, regularisation=3)
    assert trains(pairs.assign(label=1 - pairs["label"]))
    assert trains(pairs.assign(sentence2=pairs["sentence2"] + " too"))
    # Ids name the groups, and so decide the folds.
    assert trains(pairs.assign(id=pairs["id"] + "a"))
    assert not trains(pairs)
    monkeypatch.setattr(_edits, "_CODE", "a later release")
    assert trains(pairs)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[:900] + bytes([content[900] ^ 1]) + content[901:],
    ],
)
def test_a_damaged_model_is_trained_again_and_replaced(data, scorer, fit, damage):
    load_scorer("edits", data)
    (file,) = (cache_dir() / "edits").iterdir()
    file.write_bytes(damage(file.read_bytes()))
    for _ in ("trained", "read from the cache"):
        again = load_scorer("edits", data)
        assert fit.call_count == 2
        assert again.predict(data.pairs).tolist() == scorer.predict(data.pairs).tolist()
        assert again.tables["strongest_features"].equals(scorer.tables["strongest_features"])


def test_a_cache_that_cannot_be_written_does_not_stop_training(data, scorer):
    (cache_dir() / "edits").write_text("not a folder")
    assert load_scorer("edits", data).predict(data).tolist() == scorer.predict(data).tolist()


def test_runs_at_the_same_time_leave_one_whole_model(data, fit):
    with threadpool_limits(1), ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: load_scorer("edits", data), range(3)))
    assert len(list((cache_dir() / "edits").iterdir())) == 1
    fit.reset_mock()
    load_scorer("edits", data)
    assert not fit.called


def test_it_learns_from_the_sample_and_repeats_itself(data, scorer):
    scores = scorer.predict(data.pairs)
    assert accuracy(data.pairs["label"], scores) > 0.7
    again = load_scorer("edits", data)
    assert again.predict(data.pairs).tolist() == scores.tolist()
    assert again.predict(data.pairs.tail(3)).tolist() == scores[-3:].tolist()
    weights = scorer.tables["strongest_features"]["weight"]
    assert weights.iloc[0] > 0 > weights.iloc[-1]
    assert scorer.trained_on == "sample/train"
    assert f"PyStemmer {version('PyStemmer')}" in " ".join(scorer.notes)


def test_the_weights_are_shown_as_edits_with_a_pair_that_has_each(data):
    names = [("Ann", "Bo"), ("Cy", "Di"), ("Ed", "Flo"), ("Gus", "Hal")]
    rows = [
        (f"We know {a} {word} {b} well", f"We know {b} {word} {a} well", int(word == "and"))
        for a, b in names
        for word in ("and", "before")
    ]
    train = load_pairs(pd.DataFrame(rows, columns=[*TEXTS, "label"]))
    tables = load_scorer("edits", train=train).tables
    edits = tables["learnt_edits"].set_index("edit")
    for word, favours in (("and", "paraphrase"), ("before", "no paraphrase")):
        row = edits.loc[f'words swap places around "{word}"']
        assert (row["favours"], row["training_pairs"]) == (favours, 4)
        assert row["example"] == f"We know Ann {word} Bo well → We know Bo {word} Ann well"
        assert (row["weight"] > 0) == (favours == "paraphrase")
    assert all(table.attrs["caption"] for table in tables.values())
    restricted = load_scorer("edits", train=replace(train, name="my_paws_qqp.tsv"))
    assert "Ann" not in restricted.tables["learnt_edits"].to_csv()


def test_a_pickled_scorer_knows_what_it_has_seen_but_holds_no_training_pair(data, scorer):
    pickled, train = pickle.dumps(scorer), load_pairs("sample", "train")
    seen = scorer.has_seen(train)
    assert (~seen).sum() == scorer.training_pairs_dropped == 4
    assert not scorer.has_seen(data).any()
    assert pickle.loads(pickled).has_seen(train).tolist() == seen.tolist()
    # The table of examples quotes a few.
    assert sum(text.encode() in pickled for text in train.pairs["sentence1"].unique()) < 10


def test_long_sentences_are_read_around_their_edits(data):
    scorer = load_scorer("edits", data)
    filler = "cat " * 2000
    edited = [
        (f"{filler}Ann {w} Bo {filler}", f"{filler}Bo {w} Ann {filler}") for w in ("and", "saw")
    ]
    assert np.ptp(scorer.predict(pairs_of(*edited))) > 0
    found = score_pairs(scorer, pairs_of((f"Ann {filler} Bo", f"Bo {filler} Ann"))).attrs
    assert found["warnings"] == ["In 1 pair, edits past the first 200 words are ignored."]


def test_two_pairs_are_enough_but_one_label_is_not(tmp_path, data):
    file = tmp_path / "train.csv"
    file.write_text("sentence1,sentence2,label\nred cat,cat red,1\nbig dog,small hen,1\n")
    with pytest.raises(InputError, match="needs both labels"):
        load_scorer("edits", data, train=str(file))
    file.write_text("sentence1,sentence2,label\nred cat,cat red,1\nbig dog,small hen,0\n")
    assert np.isfinite(load_scorer("edits", data, train=str(file)).predict(data.pairs)).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("dataset", "train", "least"),
    [("paws_wiki", "paws_wiki/dev", (0.86, 0.90)), ("paws_qqp", "paws_qqp/train", (0.89, 0.87))],
)
def test_it_reaches_its_targets_on_paws(data_dir, dataset, train, least):
    data = load_pairs(dataset, "", data_dir)
    scores = load_scorer("edits", data, train=train, data_dir=data_dir).predict(data.pairs)
    assert accuracy(data.pairs["label"], scores) >= least[0]
    assert pr_auc(data.pairs["label"], scores) >= least[1]
