"""The edits between two sentences, and their effects on a score."""

import html
import pickle
import re
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import paws_utils as paws
from paws_utils.scorers import Scorer

# Twelve places to edit, kept apart by words that stay.
FIRST = " ".join(f"old{n} stays{n}" for n in range(12))


def with_edits(numbers):
    return " ".join(f"{'new' if n in numbers else 'old'}{n} stays{n}" for n in range(12))


def scorer_of(value, batches=None):
    """A model whose score is a function of the set of places that were edited."""

    def score(pairs):
        if batches is not None:
            batches.append(pairs)
        made = (frozenset(map(int, re.findall(r"new(\d+)", text))) for text in pairs["sentence2"])
        return np.array([value(numbers) for numbers in made], dtype=float)

    return Scorer(score, "similarity")


def test_effects_are_the_mean_change_over_all_orders():
    def value(numbers):
        return np.random.default_rng(sum(2**n for n in numbers)).random()

    expected = np.zeros(5)
    for order in permutations(range(5)):
        for place, edit in enumerate(order):
            expected[edit] += (value(order[: place + 1]) - value(order[:place])) / 120
    table = paws.explain(scorer_of(value), FIRST, with_edits(range(5)))
    assert table["effect"].to_numpy() == pytest.approx(expected)
    assert table["before"].tolist() == [f"old{n}" for n in range(5)]


def test_many_edits_are_explained_from_a_sample_of_the_orders():
    def value(numbers):
        return 1 - 0.5 * (3 in numbers) - 0.2 * ({5, 9} <= numbers)

    batches = []
    table = paws.explain(scorer_of(value, batches), FIRST, with_edits(range(12)))
    assert table["effect"].to_numpy() == pytest.approx(
        [0, 0, 0, -0.5, 0, -0.1, 0, 0, 0, -0.1, 0, 0]
    )
    assert len(batches[0]) < 400


TEXTS = st.lists(st.sampled_from([*"abcdAB中", "not", "12", " ", " ", " ", ", ", ".", "<", "\n"]))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(TEXTS.map("".join), TEXTS.map("".join))
def test_effects_add_up_to_the_pairs_score_and_the_view_shows_both_sentences(first, second):
    def noise(a, b):
        return np.random.default_rng(list(f"{a}|{b}".encode())).random()

    def score(pairs):
        return np.array(list(map(noise, pairs["sentence1"], pairs["sentence2"])))

    table = paws.explain(Scorer(score, "probability"), first, second)
    assert table["effect"].sum() == pytest.approx(noise(first, second) - noise(first, first))
    lines = re.findall(r"(?s)<div>(.*?)</div>", table._repr_html_())
    shown = [html.unescape(re.sub(r"<sup>\d+</sup>|</?span[^>]*>", "", line)) for line in lines]
    assert shown == [first, second]
    assert not any(re.search(r"<(?!/?s(pan|up))", line) for line in lines)


@pytest.mark.parametrize(
    ("first", "second", "edits"),
    [
        (
            "Flights from New York to Florida are cheap.",
            "Flights from Florida to New York are cheap.",
            [("New York to Florida", "Florida to New York", "swapped names")],
        ),
        (
            "The dog chased the cat up a tree.",
            "The cat chased the dog up a tree.",
            [("dog chased the cat", "cat chased the dog", "swapped words")],
        ),
        (
            "Yesterday the price of olive oil in the north fell.",
            "The price of olive oil in the north fell yesterday.",
            [("Yesterday the …", "The … yesterday", "moved words")],
        ),
        (
            "It is open on 12 days.",
            "It is not open on 15 days!",
            [
                ("", "not", "a negation"),
                ("12", "15", "a changed number"),
                (".", "!", "case or punctuation"),
            ],
        ),
        ("We do not know.", "We don't know.", [("do not", "don't", "replaced words")]),
        ("我喜欢猫", "我很喜欢猫", [("", "很", "added or removed words")]),
        ("Café open", "Cafe\u0301 open", []),
    ],
)
def test_the_edits_are_those_that_a_reader_sees(first, second, edits):
    table = paws.explain("bow", first, second)
    assert list(table[["before", "after", "kind"]].itertuples(index=False, name=None)) == edits


def test_all_pairs_go_in_one_batch_and_a_paid_model_is_counted_first(capsys):
    batches, printed = [], []

    def value(numbers):
        printed.append(capsys.readouterr().out)
        return 1 - len(numbers) / 4

    scorer = scorer_of(value, batches)
    scorer.count_requests = lambda pairs: len(pairs) - 1
    pairs = pd.DataFrame({"one": FIRST, "two": [with_edits({0, 1}), with_edits({1})]}, ["a", "b"])
    table = paws.explain(scorer, pairs["one"], pairs["two"])
    assert [len(batch) for batch in batches] == [4]
    assert "3 requests" in printed[0]
    assert table.groupby("pair")["effect"].sum().to_dict() == {"a": -0.5, "b": -0.25}


def test_an_unanswered_variant_leaves_the_effects_unknown():
    scorer = scorer_of(lambda numbers: np.nan if numbers == {1} else 1)
    table = paws.explain(scorer, FIRST, with_edits({0, 1}))
    assert table["effect"].isna().all()
    assert "nan" not in table._repr_html_()


def test_an_explanation_stays_a_data_frame():
    table = paws.explain(lambda a, b: len(a) == len(b), "a dog ran far", "a cat ran away")
    assert table["effect"].tolist() == [0, -1]
    assert "<table" in table.sort_values("effect")._repr_html_()
    assert pickle.loads(pickle.dumps(table))._repr_html_() == table._repr_html_()
    assert paws.explain("bow", [], []).empty


@pytest.mark.parametrize(
    ("scorer", "first", "second", "message"),
    [
        ("bow", ["a", "b"], ["a"], "equally long"),
        ("bow", ["a", None], ["a", "b"], "lacks a sentence"),
        ("bow", "a x " * 300, "b x " * 300, "300 places.*Split them"),
        (Scorer(len, "label", scores_new_pairs=False), "a", "b", "elsewhere.*the model itself"),
    ],
    ids=["lengths", "missing", "document", "predictions"],
)
def test_what_cannot_be_explained_is_refused(scorer, first, second, message):
    with pytest.raises(paws.InputError, match=message):
        paws.explain(scorer, first, second)
