import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paws_utils._core.paths import cache_dir
from paws_utils._hf.batching import batches, excerpt, settle_near_threshold
from paws_utils.scorers import _cache
from paws_utils.scorers._cache import cached_scores


def table(numbers):
    return pd.DataFrame({"sentence1": [str(n) for n in numbers], "sentence2": "x"})


class Model:
    """Scores a pair by its number, flags the odd ones, and remembers what it was asked."""

    def __init__(self, interrupt_at=None):
        self.asked, self.interrupt_at = [], interrupt_at

    def __call__(self, pairs):
        for position, (first, _) in enumerate(pairs):
            if int(first) == self.interrupt_at:
                raise KeyboardInterrupt
            self.asked.append(int(first))
            yield [position], [int(first) / 7], [int(first) % 2]


def test_each_pair_is_computed_once_whatever_its_row():
    model = Model()
    cached_scores(model, "m", table([1, 2, 2, 3]))
    scores, flags = cached_scores(model, "m", table([4, 3, 1, 3]))
    assert model.asked == [1, 2, 3, 4]
    assert scores.tolist() == [4 / 7, 3 / 7, 1 / 7, 3 / 7]
    assert flags.tolist() == [0, 1, 1, 1]
    assert cached_scores(model, "m", table([]))[0].shape == (0,)


def test_another_key_or_order_gets_no_old_score_and_no_key_keeps_none():
    model = Model()
    pairs = pd.DataFrame({"sentence1": ["1"], "sentence2": ["2"]})
    cached_scores(model, "m", pairs)
    cached_scores(model, "m", pairs.set_axis(["sentence2", "sentence1"], axis=1))
    for key in ("other", None, None, "m"):
        cached_scores(model, key, pairs)
    assert model.asked == [1, 2, 1, 1, 1]


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-5], lambda b: b[:48], lambda b: b[:35] + b"!" + b[36:]]
)
def test_a_damaged_entry_is_recomputed(damage):
    cached_scores(Model(), "m", table([1, 2]))
    (file,) = cache_dir().rglob("*.scores")
    cached_scores(Model(), "m", table([3]))
    file.write_bytes(damage(file.read_bytes()))
    model = Model()
    for _ in range(2):
        assert cached_scores(model, "m", table([1, 2, 3]))[0].tolist() == [1 / 7, 2 / 7, 3 / 7]
    assert model.asked == [1, 2]


def test_ctrl_c_keeps_what_was_done():
    with pytest.raises(KeyboardInterrupt):
        cached_scores(Model(interrupt_at=3), "m", table(range(5)))
    model = Model()
    cached_scores(model, "m", table(range(5)))
    assert model.asked == [3, 4]


def test_progress_counts_what_the_cache_had(tmp_path, monkeypatch):
    monkeypatch.setenv("PAWS_PROGRESS_FILE", str(tmp_path / "progress"))
    cached_scores(Model(), "m", table(range(3)))
    assert (tmp_path / "progress").read_text() == "3/3"
    with pytest.raises(KeyboardInterrupt):
        cached_scores(Model(interrupt_at=3), "m", table(range(5)))
    assert (tmp_path / "progress").read_text() == "3/5"


WRITER = f"""
import os, sys, pandas as pd
from {_cache.__package__} import _cache
_cache.SECONDS_BETWEEN_SAVES = 0
def compute(pairs):
    print(flush=True), input()
    for position, (first, _) in enumerate(pairs):
        yield [position], [int(first) / 7], [0]
numbers = range(*map(int, sys.argv[1:]))
_cache.cached_scores(compute, "m", pd.DataFrame(dict(sentence1=map(str, numbers), sentence2="x")))
"""


@pytest.mark.slow
def test_two_writers_at_once_and_a_kill_leave_a_sound_cache():
    writers = [
        subprocess.Popen(
            [sys.executable, "-c", WRITER, "0", end], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        for end in ("40", "5000")
    ]
    with writers[0] as short, writers[1] as long:
        for writer in writers:
            writer.stdout.readline()
        for writer in writers:
            writer.stdin.write(b"\n")
            writer.stdin.flush()
        assert short.wait() == 0
        long.kill()
        assert long.wait() == -signal.SIGKILL
    model = Model()
    assert cached_scores(model, "m", table(range(5000)))[0].tolist() == [n / 7 for n in range(5000)]
    assert min(model.asked) >= 40


@given(st.lists(st.integers(0, 90)), st.integers(1, 200))
def test_batches_hold_each_input_once_within_the_budget(lengths, tokens):
    drawn = list(batches(lengths, tokens))
    assert sorted(row for rows in drawn for row in rows) == list(range(len(lengths)))
    assert all(len(r) == 1 or len(r) * max(lengths[i] for i in r) <= tokens for r in drawn)


def test_the_margin_grows_for_a_rough_model():
    rough, exact = np.array([0.52, 0.7, 0.99, np.nan]), np.array([0.4, 0.49, 0.98, 0.2])
    assert settle_near_threshold(rough, range(4), exact.__getitem__, 0.05).tolist()[3] == 0.2
    settled = settle_near_threshold(rough[:3], range(3), exact.__getitem__, 0.05)
    assert settled.tolist() == [0.4, 0.49, 0.99]


def test_an_excerpt_keeps_the_edits_and_their_context():
    assert excerpt(("a b c X d Y e f", "a b c Y d X e f"), 1) == ("c X d Y e", "c Y d X e")
    assert excerpt(("a a a", "a a a a"), 1) == ("a", "a a")
    assert excerpt(("a  b", "a b"), 0) == ("a  b", "a b")
