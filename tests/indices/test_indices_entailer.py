"""The Entailer, on real parses and the real WordNet."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paws_utils import InputError, MissingDataError
from paws_utils._text_indices import entailer
from paws_utils._text_indices.entailer import load_wordnet
from paws_utils.indices import compute_indices
from support import require

CHASE = "The dog chased the cat."


@pytest.fixture(scope="module")
def entail():
    require(entailer.parser_present(), "needs the parser; run `make parser`")

    def scores(target, response, wordnet=None):
        return entailer.entailer_indices([target], [response], wordnet).iloc[0].tolist()

    return scores


@pytest.fixture(scope="module")
def wordnet():
    folder = Path(os.environ.get("WNSEARCHDIR") or "/usr/share/wordnet")
    require((folder / "index.noun").is_file(), "needs WordNet; install wordnet-base")
    return load_wordnet("true")


def test_a_passive_is_entailed_and_swapped_roles_are_not(entail):
    assert entail(CHASE, "The cat was chased by the dog.") == [1, 1, 1]
    assert entail(CHASE, "The cat chased the dog.") == [0.5, 0.5, 0.5]


def test_the_two_directions_differ(entail):
    # The response adds one vertex to three, and one edge to two.
    reverse = (3 / 4 + 2 / 3) / 2
    expected = [reverse, 1, (1 + reverse) / 2]
    assert entail(CHASE, "The big dog chased the cat.") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("target", "response"),
    [
        ("The dog chased the cat and the mouse.", "The dog chased the mouse and the cat."),
        ("She gave the boy a book.", "She gave a book to the boy."),
        ("The dog's tail is long.", "The tail of the dog is long."),
        ("The dog did not chase the cat.", "No dog chased the cat."),
        ("The bird can't fly.", "The bird cannot fly."),
        ("The caf\u00e9 closed.", "The cafe\u0301 closed."),
        (CHASE, "  The dog\n chased   the cat"),
    ],
)
def test_rewordings_entail_each_other(entail, target, response):
    assert entail(target, response) == [1, 1, 1]


@pytest.mark.parametrize(
    "target",
    [
        "The dog that chased the cat ran home.",
        "The cat that the dog chased ran home.",
        "I saw the cat which was chased by the dog.",
        "The dog barked and chased the cat.",
        "The dog chased the cat, but it did not catch it.",
        "The dog not only chased the cat but also barked.",
    ],
)
def test_a_clause_is_found_inside_a_longer_sentence(entail, target):
    forward, reverse, _ = entail(target, CHASE)
    assert forward == 1 > reverse


def test_prepositions_keep_their_direction(entail):
    assert entail("We flew from Paris to Rome.", "We flew from Rome to Paris.")[0] == 0.5


@pytest.mark.parametrize(
    ("plain", "negated"),
    [
        (CHASE, "The dog didn't chase the cat."),
        (CHASE, "The dog never chased the cat."),
        (CHASE, "No dog chased the cat."),
        ("The water is cold.", "The water is not cold."),
        ("The snake has legs.", "The snake has no legs."),
    ],
)
def test_an_unmatched_negation_cancels_both_directions(entail, plain, negated):
    assert entail(plain, negated) == [0, 0, 0]
    assert entail(negated, negated) == [1, 1, 1]


@pytest.mark.parametrize("response", ["", " ", "?! ...", "asdfgh jkjkjk", "Собака бежит", "狗追猫"])
def test_a_response_with_nothing_in_common_scores_zero(entail, response):
    assert entail(CHASE, response) == [0, 0, 0]


@given(
    text=st.lists(st.sampled_from("no not dog that and of by is ran , n't 猫 ?".split()))  # noqa: SIM905
)
def test_any_words_give_a_score_in_range(entail, text):
    assert all(0 <= score <= 1 for score in entail(CHASE, " ".join(text)))
    assert entail(" ".join(text), " ".join(text)) in ([0, 0, 0], [1, 1, 1])


def test_each_distinct_text_is_parsed_once(entail, monkeypatch):
    parser, seen = entailer.load_parser(), []
    pipe = parser.pipe

    def watched(texts, **options):
        seen.extend(texts)
        return pipe(seen, **options)

    monkeypatch.setattr(parser, "pipe", watched)
    responses = ["Ice melts.", CHASE, "Ice melts."]
    scores = entailer.entailer_indices([CHASE] * 3, responses)
    assert sorted(seen) == ["Ice melts.", CHASE]
    assert np.array_equal(scores["ent_a"], [0, 1, 0])


def test_synonyms_match_only_with_wordnet_and_the_notes_say_so(entail, wordnet):
    items = pd.DataFrame(
        {
            "target": "The doctor bought a car.",
            "response": ["The physician purchased an automobile."],
        }
    )
    plain, with_synonyms = compute_indices(items), compute_indices(items, wordnet=True)
    assert (plain.values.loc[0, "ent_a"], with_synonyms.values.loc[0, "ent_a"]) == (0, 1)
    assert "without synonyms" in plain.notes[-1]
    assert f"WordNet synonyms (files {wordnet.revision})" in with_synonyms.notes[-1]
    assert entail("The doctor bought a car.", "The doctor did not purchase a car.", wordnet)[0] == 0
    assert entail("The doctor bought a car.", "The doctor sold a horse.", wordnet)[
        0
    ] == pytest.approx(1 / 6)


def test_synonyms_are_of_one_part_of_speech(wordnet):
    assert set(wordnet.synsets("buy", "VERB")) & set(wordnet.synsets("purchase", "VERB"))
    assert not set(wordnet.synsets("buy", "VERB")) & set(wordnet.synsets("bargain", "NOUN"))
    assert len(wordnet.synsets("car", "NOUN")) == 5
    assert wordnet.synsets("asdfgh", "NOUN") == wordnet.synsets("car", "PROPN") == []


def test_a_folder_that_is_not_wordnet_is_refused(tmp_path):
    items = pd.DataFrame({"target": [CHASE], "response": [CHASE]})
    assert load_wordnet("false") is load_wordnet("") is None
    with pytest.raises(MissingDataError, match="wordnet-base"):
        compute_indices(items, wordnet=tmp_path)
    (tmp_path / "index.noun").write_text("  1 licence\ncar automobile\n")
    with pytest.raises(InputError, match=r"index\.noun, line 2"):
        compute_indices(items, wordnet=tmp_path)
