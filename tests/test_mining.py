"""Mined pairs, against plain cosines and against sentence-transformers."""

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

import paws_utils as paws
from paws_utils import mining
from paws_utils.pairs import load_sentences


@pytest.mark.parametrize("neighbours", [1, 3])
def test_each_text_meets_its_nearest_others_and_each_pair_comes_once(neighbours):
    texts = load_sentences("sample/train").tolist()
    vectors = TfidfVectorizer(token_pattern=r"\w+").fit_transform(texts).toarray()
    cosines = vectors @ vectors.T - 9 * np.eye(len(texts))
    pairs = paws.mine_pairs([*texts, texts[0]], neighbours=neighbours)
    first, second = (pairs[side].map(texts.index).to_numpy() for side in ("sentence1", "sentence2"))
    assert (first < second).all()
    assert not pairs.duplicated(["sentence1", "sentence2"]).any()
    assert pairs["similarity"].is_monotonic_decreasing
    np.testing.assert_allclose(pairs["similarity"], cosines[first, second], atol=1e-5)
    found = np.zeros_like(cosines)
    found[first, second] = found[second, first] = pairs["similarity"]
    nearest = np.sort(cosines)[:, -neighbours:]
    np.testing.assert_allclose(np.sort(found)[:, -neighbours:], nearest, atol=1e-5)
    assert len(pairs) <= neighbours * len(texts)


def test_texts_in_any_script_are_paired_and_one_like_no_other_is_counted():
    pairs = paws.mine_pairs(["我的订单在哪里", "Stop!", "订单在哪", "I", "i."], neighbours=9)
    assert pairs.iloc[:, :2].to_numpy().tolist() == [["I", "i."], ["我的订单在哪里", "订单在哪"]]
    assert "Left out 1 text " in pairs.attrs["notes"][-1]
    assert len(paws.evaluate("bow", pairs).scores) == 2


@pytest.mark.parametrize(
    ("texts", "settings", "message"),
    [
        (["Hi.", "Hi."], {}, "1 distinct text"),
        (["a", "b", "c", "d"], {}, "4 distinct texts.*at most 3"),
        (["a", "b"], {"neighbours": 26}, "at most 25"),
        (["a", "b"], {"model": "edits"}, "embedding:ID"),
        (["a", "b"], {"model": lambda a, b: 1}, "embedding:ID"),
    ],
)
def test_what_cannot_be_mined_is_refused(monkeypatch, texts, settings, message):
    monkeypatch.setattr(mining, "MOST_TEXTS", 3)
    with pytest.raises(paws.InputError, match=message):
        paws.mine_pairs(texts, **settings)


@pytest.mark.slow
def test_an_embedding_model_gives_the_pairs_of_paraphrase_mining(tiny_bert):
    from sentence_transformers import SentenceTransformer, util

    name, texts = str(tiny_bert(head=False)), load_sentences("sample/test").tolist()
    peer = util.paraphrase_mining(SentenceTransformer(name, device="cpu"), texts, top_k=1)
    pairs = paws.mine_pairs(texts, f"embedding:{name}", options={"precision": "float32"})
    # A text may have two equally near neighbours, so compare how near its nearest is.
    expected = {texts[row]: score for score, *rows in sorted(peer) for row in rows}
    found = pairs.melt("similarity").groupby("value")["similarity"].max().to_dict()
    assert found == pytest.approx(expected, abs=1e-5)
