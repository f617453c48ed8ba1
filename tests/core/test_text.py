import itertools
import unicodedata

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics.pairwise import cosine_similarity

from paws_utils._core.text import count_cosine, inversion_rate, sentence_key, words
from paws_utils.pairs import load_pairs
from paws_utils.scorers import load_scorer

SENTENCES = st.lists(st.sampled_from("abcde"), min_size=1, max_size=12)


def test_words_are_folded_runs_and_single_chinese_or_japanese_characters():
    assert words("Große Straße, no. 12!") == ["grosse", "strasse", "no", "12"]
    assert words("河流はNile川 강은 길다") == ["河", "流", "は", "nile", "川", "강은", "길다"]


def test_an_accent_stored_apart_from_its_letter_changes_nothing():
    apart = unicodedata.normalize("NFD", "Un élève")
    assert words(apart) == ["un", "élève"]
    assert sentence_key(apart) == sentence_key("un élève .")


@pytest.mark.parametrize("model", ["bow", "edits", "index:med_v", "index:lsa"])
def test_decomposed_accents_change_no_score_in_training_or_in_scoring(model):
    def spelt(split, form):
        pairs = load_pairs("sample", split).pairs
        texts = pairs[["sentence1", "sentence2"]].replace("e", "é", regex=True)
        texts = texts.map(lambda text: unicodedata.normalize(form, text))
        return pd.concat([texts, pairs["label"]], axis=1)

    forms = ["NFC", "NFD"]
    scorers = [load_scorer(model, train=[load_pairs(spelt("train", form))]) for form in forms]
    scores = {tuple(scorer.predict(spelt("dev", form))) for scorer in scorers for form in forms}
    assert len(scores) == 1


@given(SENTENCES, SENTENCES, st.booleans())
def test_the_cosine_agrees_with_scikit_learn(first, second, bigrams):
    counter = CountVectorizer(token_pattern=r"\w+", ngram_range=(1, 1 + bigrams))
    expected = cosine_similarity(counter.fit_transform([" ".join(first), " ".join(second)]))[0, 1]
    assert count_cosine(first, second, bigrams=bigrams) == pytest.approx(expected)


@given(SENTENCES, SENTENCES)
def test_the_inversion_rate_counts_crossing_links(first, second):
    def numbered(sentence):
        return [(word, sentence[:place].count(word)) for place, word in enumerate(sentence)]

    targets = [numbered(second).index(word) for word in numbered(first) if word in numbered(second)]
    crossings = [a > b for a, b in itertools.combinations(targets, 2)] or [0]
    assert inversion_rate(first, second) == pytest.approx(sum(crossings) / len(crossings))
