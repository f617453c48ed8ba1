"""The properties of the packaged pairs that notebooks and other tests rely on."""

from collections import Counter
from statistics import mean

import pytest

from paws_utils._core.paths import PACKAGE
from paws_utils._core.text import count_cosine, sentence_key, words

SIZES = {"train": 200, "dev": 60, "test": 120}


def lines(path):
    return [line.split("\t") for line in path.read_bytes().decode().split("\n")[:-1]]


def pairs(split):
    return [row[1:] for row in lines(PACKAGE / "sample" / f"{split}.tsv")[1:]]


def keys(rows):
    return Counter(sentence_key(sentence) for row in rows for sentence in row[:2])


def cosines(split, *, bigrams=False):
    return [
        (count_cosine(words(first), words(second), bigrams=bigrams), label)
        for first, second, label in pairs(split)
    ]


@pytest.mark.parametrize("split", SIZES)
def test_layout_and_balance(split):
    header, *rows = lines(PACKAGE / "sample" / f"{split}.tsv")
    assert header == ["id", "sentence1", "sentence2", "label"]
    assert [row[0] for row in rows] == [str(number + 1) for number in range(SIZES[split])]
    assert {row[3] for row in rows} == {"0", "1"}
    assert 0.42 <= mean(row[3] == "1" for row in rows) <= 0.48
    assert len({frozenset(map(sentence_key, row[1:3])) for row in rows}) == len(rows)


@pytest.mark.parametrize("split", SIZES)
@pytest.mark.parametrize("label", "01")
def test_both_classes_share_most_words(split, label):
    assert mean(cosine for cosine, own in cosines(split) if own == label) > 0.9


@pytest.mark.parametrize("split", SIZES)
def test_most_pairs_share_a_sentence_with_another(split):
    uses = keys(pairs(split))
    assert mean(any(uses[key] > 1 for key in keys([pair])) for pair in pairs(split)) > 0.75


def test_only_four_train_pairs_leak():
    train, dev, test = (keys(pairs(split)).keys() for split in SIZES)
    assert sum(bool(keys([pair]).keys() & test) for pair in pairs("train")) == 4
    assert not dev & (train | test)


def test_some_test_pairs_lie_on_and_below_the_threshold():
    # With bigrams a text has an odd number of terms, so both squared norms are odd and the
    # cosine is never 1/2. Only the cosine of single words can lie on the threshold.
    assert [label for cosine, label in cosines("test") if cosine == 0.5] == ["0"] * 3
    assert {label for cosine, label in cosines("test", bigrams=True) if cosine < 0.5} == {"0", "1"}


def test_no_sentence_comes_from_the_real_data(data_dir):
    files = [*data_dir.glob("paws_wiki/*.tsv"), *data_dir.glob("paws_qqp/*.tsv")]
    real = keys(row[1:] for file in files for row in lines(file))
    assert len(real) > 10_000
    assert not any(keys(pairs(split)).keys() & real.keys() for split in SIZES)
