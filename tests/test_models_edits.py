from importlib.metadata import version
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paws_utils import InputError
from paws_utils.metrics import accuracy, pr_auc, transfer_table
from paws_utils.pairs import load_pairs
from paws_utils.scorers import load_scorer, score_pairs
from paws_utils.scorers._edits.features import blocks, describe, tokenise

WORDS = ["Ann", "Bo", "and", "the", "of", "saw", "cats", "cat", ",", "1999", "猫", "", "|"]
sentences = st.lists(st.sampled_from(WORDS), max_size=14).map(" ".join) | st.text(max_size=20)


@pytest.fixture(scope="module")
def data():
    return load_pairs("sample")


@pytest.fixture(scope="module")
def scorer(data):
    return load_scorer("edits", data)


def pairs_of(*pairs):
    return pd.DataFrame(pairs, columns=["sentence1", "sentence2"])


@given(sentences, sentences)
def test_any_pair_gets_one_probability_in_both_orders(scorer, first, second):
    forward, backward = scorer.predict(pairs_of((first, second), (second, first)))
    assert 0 < forward == backward < 1


@given(sentences, sentences)
def test_blocks_link_all_equal_words_one_to_one(first, second):
    left, right, _ = tokenise(first, second)
    links = [(i + k, j + k) for i, j, size in blocks(left, right) for k in range(size)]
    assert all(left[i].stem == right[j].stem for i, j in links)
    assert len(dict(links)) == len({j for _, j in links}) == len(links)
    spare = {token.stem for i, token in enumerate(left) if i not in dict(links)}
    assert all(t.stem not in spare or j in dict(links).values() for j, t in enumerate(right))


def test_features_name_what_lies_between_swapped_words():
    assert "swapped across: and" in describe("Ann and Bo sang", "Bo and Ann sang").features
    assert "swapped across: to" in describe("from Oslo to Rome", "from Rome to Oslo").features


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


def test_the_transfer_table_puts_each_run_in_its_column():
    def comparison(data, *results):
        runs = [
            SimpleNamespace(
                metrics={
                    "name": name,
                    "data": data,
                    "trained_on": train,
                    "accuracy": x,
                    "pr_auc": x,
                }
            )
            for name, train, x in results
        ]
        return SimpleNamespace(title=data, runs={"all": runs})

    both = "qqp.tsv + paws_qqp/train"
    on_paws = comparison(
        "paws_qqp/dev", ("edits", "qqp.tsv", 0.3), ("edits", both, 0.8), ("bow", "nothing", 0.2)
    )
    on_qqp = comparison("test.tsv", ("edits", "qqp.tsv", 0.7))
    table = transfer_table([on_qqp, on_paws]).set_index("model")
    assert table.columns[1::2].tolist() == [
        f"{condition}: accuracy" for condition in ("QQP → QQP", "QQP → PAWS", "QQP + PAWS → PAWS")
    ]
    assert table.loc["edits"].tolist() == ["this run", 0.7, 0.7, 0.3, 0.3, 0.8, 0.8]
    assert table.loc["BERT"].tolist() == ["published", 0.905, 0.963, 0.335, 0.351, 0.85, 0.831]
    assert "bow" not in table.index
    assert transfer_table([on_qqp]).empty
    assert transfer_table([comparison("paws_qqp/dev", ("edits", both, 0.8))]).empty
