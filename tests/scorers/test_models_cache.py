"""The score cache, with a tiny model whose work is counted; and the arithmetic of batches."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from model_support import EXACT, scores_of
from paws_utils import load_scorer
from paws_utils.scorers._excerpt import excerpt
from paws_utils.scorers._transformers.batching import Batcher
from paws_utils.scorers._transformers.precision import settle_near_threshold
from support import cache_folder

# So that each pair is a step of its own.
ONE_BY_ONE = EXACT | {"batch_tokens": 1}


def table(numbers):
    return pd.DataFrame({"sentence1": ["the " * n for n in numbers], "sentence2": "a"})


@pytest.fixture
def model(hf, tiny_bert, monkeypatch):
    """`score` takes pairs by their lengths. `asked` has those that reached the network."""

    class Model:
        def __init__(self):
            self.asked, self.stop_at, self.folder = [], None, tiny_bert()
            self.scorer = load_scorer(f"classifier:{self.folder}", options=ONE_BY_ONE)

        def score(self, numbers):
            self.asked.clear()
            return scores_of(self.scorer, table(numbers)).tolist()

    def forward(network, input_ids, **given):
        if (number := input_ids.shape[1] - 4) == model.stop_at:
            raise KeyboardInterrupt
        model.asked.append(number)
        return usual(network, input_ids, **given)

    model, usual = Model(), hf.BertForSequenceClassification.forward
    monkeypatch.setattr(hf.BertForSequenceClassification, "forward", forward)
    return model


@pytest.mark.slow
def test_each_pair_is_computed_once_whatever_its_row(model):
    one, two, again, three = model.score([1, 2, 2, 3])
    assert (sorted(model.asked), two) == ([1, 2, 3], again)
    assert model.score([4, 3, 1, 3])[1:] == [three, one, three]
    assert model.asked == [4]
    assert model.score([]) == []


@pytest.mark.slow
def test_the_other_order_gets_no_old_score_and_a_loaded_model_keeps_none(hf, model):
    model.score([1])
    scores_of(model.scorer, table([1]).set_axis(["sentence2", "sentence1"], axis=1))
    assert model.asked == [1, 1]
    model.scorer = load_scorer(hf.pipeline("text-classification", str(model.folder), device="cpu"))
    for _ in range(2):
        model.score([1])
        assert model.asked == [1]


@pytest.mark.slow
def test_a_damaged_entry_is_recomputed(model):
    model.score([3])
    sound = set(cache_folder().rglob("*.scores"))
    scores = model.score([1, 2, 3])
    (file,) = set(cache_folder().rglob("*.scores")) - sound
    whole = file.read_bytes()
    for damaged in (b"", whole[:-5], whole[:48], whole[:35] + b"!" + whole[36:]):
        file.write_bytes(damaged)
        assert (model.score([1, 2, 3]), sorted(model.asked)) == (scores, [1, 2])


@pytest.mark.slow
def test_ctrl_c_keeps_what_was_done_and_progress_counts_it(model, tmp_path, monkeypatch):
    monkeypatch.setenv("PAWS_PROGRESS_FILE", str(tmp_path / "progress"))
    model.stop_at = 2
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            model.score(range(1, 6))
    assert (tmp_path / "progress").read_text() == "3/5"
    model.stop_at = None
    model.score(range(1, 6))
    assert model.asked == [2, 1]
    assert (tmp_path / "progress").read_text() == "5/5"


@pytest.mark.slow
def test_two_writers_at_once_leave_a_sound_cache(model):
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(model.score, (range(1, 40), range(20, 60)))
    assert (model.score(range(1, 60)), model.asked) == (first + second[20:], [])


@given(st.lists(st.integers(0, 90)), st.integers(1, 200))
def test_batches_hold_each_input_once_within_the_budget(lengths, tokens):
    drawn = [rows for rows, _ in Batcher(tokens).map(len, lengths)]
    assert sorted(row for rows in drawn for row in rows) == list(range(len(lengths)))
    assert all(len(r) == 1 or len(r) * max(lengths[i] for i in r) <= tokens for r in drawn)
    by_length = [rows for rows, _ in Batcher(tokens).map(len, lengths, kinds=lengths)]
    assert sorted(row for rows in by_length for row in rows) == list(range(len(lengths)))
    assert all(len({lengths[row] for row in rows}) == 1 for rows in by_length)


def test_the_margin_grows_for_a_rough_model():
    rough, exact = np.array([0.52, 0.7, 0.99, np.nan]), np.array([0.4, 0.49, 0.98, 0.2])
    assert settle_near_threshold(rough, range(4), exact.__getitem__, 0.05).tolist()[3] == 0.2
    settled = settle_near_threshold(rough[:3], range(3), exact.__getitem__, 0.05)
    assert settled.tolist() == [0.4, 0.49, 0.99]


def test_an_excerpt_keeps_the_edits_and_their_context():
    assert excerpt(("a b c X d Y e f", "a b c Y d X e f"), 1) == ("c X d Y e", "c Y d X e")
    assert excerpt(("a a a", "a a a a"), 1) == ("a", "a a")
    assert excerpt(("a  b", "a b"), 0) == ("a  b", "a b")
