"""What holds for every kind of model: how it is called, its scale, and what it loads."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paws_utils import InputError, evaluate, load_pairs, load_scorer, score_pairs
from paws_utils.scorers import Scale, Scorer

DATA = load_pairs("sample")


def test_a_scorer_is_called_with_two_sentences_and_prints_as_one_line():
    scorer = load_scorer("edits", DATA)
    first, second = DATA.pairs.loc[3, ["sentence1", "sentence2"]]
    assert scorer(first, second) == score_pairs(scorer, DATA.pairs)["score"][3]
    assert repr(scorer).startswith("<Scorer edits@")
    assert len(repr(scorer)) < 100
    with pytest.raises(InputError, match="not text"):
        scorer(first, None)


def test_score_pairs_takes_any_model_and_a_list_a_table_or_a_split():
    pairs = [("a b", "b a"), ["a", "a"]]
    assert score_pairs("bow", pairs)["score"].tolist() == pytest.approx([2 / 3, 1])
    assert score_pairs(lambda a, b: a == b, pairs)["score"].tolist() == [0, 1]
    assert score_pairs("bow", []).empty
    assert score_pairs("edits", DATA).equals(score_pairs(load_scorer("edits", DATA), DATA.pairs))
    for not_pairs in (("ab", "cd"), [("a", "b", "c")], "ab"):
        with pytest.raises(InputError, match="Give the pairs as a list"):
            score_pairs("bow", not_pairs)


def test_a_scorers_function_may_give_answers_beside_its_scores():
    def reply(pairs):
        return pd.DataFrame({"score": 1.0, "answer": pairs["sentence1"]})

    run = evaluate(Scorer(reply, "label", model="echo"), DATA, resamples=1)
    assert run.answers["answer"].tolist() == DATA.pairs["sentence1"].tolist()
    assert run.metrics["accuracy"] == DATA.pairs["label"].mean()


def test_a_loaded_scorer_is_refused_on_pairs_that_it_has_learnt_from():
    scorer, train = load_scorer("edits", train="sample/dev"), load_pairs("sample", "dev")
    with pytest.raises(InputError, match=r"shares a sentence with 60 pairs.*drop_overlap: false"):
        load_scorer(scorer, train)
    allowed = load_scorer(scorer, train, options={"drop_overlap": False})
    assert "too high" in allowed.warnings[-1]
    assert "drop_overlap" in allowed.settings.keys() - scorer.settings.keys()
    assert load_scorer("bow").has_seen is None


@given(st.floats(-8, 8), st.booleans(), st.booleans(), st.sampled_from([1, 5]))
def test_a_scale_converts_both_ways_and_alike_for_a_number_and_an_array(value, logit, reverse, top):
    scale = Scale(logit, reverse, top)
    score = scale.to_score(value)
    assert scale.to_score(np.array([value])).tolist() == [score]
    assert scale.from_score(score) == pytest.approx(value, abs=1e-9)


def test_a_threshold_in_the_models_units_lands_exactly_on_its_pairs_score():
    logits = np.random.default_rng(0).normal(size=120) * 4
    for model in (logits, lambda pairs: logits, pd.DataFrame({"logit": logits})):
        options = {"kind": "logit"}
        scores = score_pairs(load_scorer(model, DATA, options=options), DATA)
        scale = Scale(**json.loads(json.dumps(scores.attrs["scale"])))
        assert [scale.to_score(value) for value in logits.tolist()] == scores["score"].tolist()


@pytest.mark.slow
def test_a_kind_of_model_is_loaded_only_when_asked_for_and_none_loads_the_graded_track():
    program = """import json, pkgutil, importlib, sys
import paws_utils as paws
paws.score_pairs("bow", [("a", "b")])
print(json.dumps(list(sys.modules)))
for module in pkgutil.walk_packages(paws.scorers.__path__, "paws_utils.scorers."):
    importlib.import_module(module.name)
print(json.dumps(list(sys.modules)))"""
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    for_bow, for_all = (set(json.loads(line)) for line in output.splitlines())
    kinds = "_judges _transformers _predictions _edits _function _answers _cache _index _estimator"
    assert {f"paws_utils.scorers.{kind}" for kind in kinds.split()} <= for_all - for_bow
    assert not for_all & {"paws_utils.ratings", "paws_utils.indices", "torch", "openai"}
