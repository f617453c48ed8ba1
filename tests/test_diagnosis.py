from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import beta, linregress

from paws_utils._core.text import count_cosine, words
from paws_utils.diagnosis import (
    confident_errors,
    error_browser,
    findings,
    overlap_reliance,
    run_probes,
    slice_columns,
    slice_table,
)
from paws_utils.diagnosis._measures import shuffle_words
from paws_utils.diagnosis._views import edit_marks
from paws_utils.pairs import load_pairs, word_measures
from run_support import make_run, noisy


def unigrams(first, second):
    return count_cosine(words(first), words(second))


def test_slices_part_the_pairs_and_agree_with_a_group_by():
    data = load_pairs("sample")
    own = {
        "topic": ["a", "b", ""] * 40,
        "year": [str(1900 + n) for n in range(120)],
        "note": list(map(chr, range(200, 320))),
    }
    data = replace(data, pairs=data.pairs.assign(**own))
    run = make_run(noisy(2), data=data)
    kinds, notes = slice_columns(run, data, word_measures(data.pairs))
    table = slice_table(run.scores, kinds, resamples=200).set_index(["slice", "value"])
    assert set(table.groupby("slice")["n"].sum()) == {120}
    assert table.loc["year"].index[0] == "1900 to 1929"
    assert table.loc["sentence in train", "yes"]["n"] > 0
    assert "occur once: note" in notes[-1]
    right = (run.scores["score"] >= 0.5) == run.scores["label"]
    for name, column in kinds.items():
        for value, expected in right.groupby(column).mean().items():
            assert table.loc[name, value]["accuracy"] == pytest.approx(expected)


def test_slices_and_errors_follow_a_given_threshold():
    scores = pd.DataFrame(
        {"id": list("abcd"), "label": [0, 0, 1, 1], "score": [0.6, 0.95, 0.7, 0.9]}
    )
    whole = slice_table(scores, scores[[]], threshold=0.9, resamples=20).iloc[0]
    assert (whole["answered_yes"], whole["accuracy"]) == (0.5, 0.5)
    errors = confident_errors(scores, scores.assign(sentence1="x", sentence2="y"), threshold=0.9)
    assert errors["id"].tolist() == ["c", "b"]


def test_slices_need_no_groups():
    scores = pd.DataFrame({"label": 1, "score": [0.9] * 30 + [0.1] * 10})
    slices = pd.DataFrame({"half": ["first"] * 20 + ["second"] * 20})
    assert slice_table(scores, slices).equals(slice_table(scores.assign(group=range(40)), slices))


def test_a_perfect_slice_keeps_its_doubt_and_a_tiny_one_has_no_interval():
    scores = pd.DataFrame({"group": range(40), "label": 1, "score": 0.9})
    table = slice_table(scores, pd.DataFrame({"size": ["large"] * 37 + ["small"] * 3}))
    assert table["low"][1] == pytest.approx(beta.ppf(0.025, 37.25, 0.75))
    assert table["high"][1] == 1
    assert np.isnan(table["low"][2])


def test_a_bag_of_words_is_found_out():
    run, data = make_run(unigrams), load_pairs("sample")
    measures = word_measures(data.pairs)
    reliance = overlap_reliance(run.scores, measures)
    assert reliance["scores"][["overlap_r2", "reordered_roc_auc"]].tolist() == pytest.approx(
        [1, 0.5]
    )
    expected = linregress(measures["overlap"], data.pairs["label"]).rvalue ** 2
    assert reliance.at["overlap_r2", "labels"] == pytest.approx(expected)
    probes, _ = run_probes(run, data, model=unigrams, resamples=20)
    passed = probes.set_index("probe")["as_expected"]
    assert passed[["exchanged", "itself", "shuffled"]].tolist() == [1, 1, 0]
    assert passed["unrelated"] > 0.9


def test_an_asymmetric_model_fails_the_exchange():
    def model(first, second):
        return first <= second

    probes, _ = run_probes(make_run(model), load_pairs("sample"), model=model, resamples=20)
    assert probes["as_expected"][0] == 0


def test_no_probes_are_run_on_another_model_than_the_runs():
    run, data = make_run(unigrams), load_pairs("sample")
    assert "was a Python object" in run_probes(run, data)[1][0]
    probes, (reason,) = run_probes(run, data, model="majority")
    assert probes.empty
    assert "no longer gives" in reason


@pytest.mark.slow
def test_bow_and_edits_get_opposite_verdicts_on_real_data(data_dir):
    data = load_pairs("paws_wiki", data_dir=data_dir)
    measures, verdicts = word_measures(data.pairs), {}
    for model in ("bow", "edits"):
        run = make_run(model, data=data, train=data_dir / "paws_wiki" / "dev.tsv")
        slices = slice_table(run.scores, measures[[]], resamples=20)
        no_probes = pd.DataFrame(columns=["probe", "as_expected"])
        verdicts[model] = " ".join(
            findings(slices, overlap_reliance(run.scores, measures), no_probes)
        )
    assert "It leans on word overlap" in verdicts["bow"]
    assert "makes little use of word order" in verdicts["bow"]
    assert "Word overlap explains 0%" in verdicts["edits"]
    assert "It makes good use of word order" in verdicts["edits"]


@given(st.text("ab Cß,.河流7", max_size=20))
def test_a_shuffle_keeps_the_words_and_changes_their_order(text):
    shuffled = shuffle_words(text, np.random.default_rng(0))
    if len(set(words(text))) < 2:
        assert shuffled is None
    else:
        assert sorted(words(shuffled)) == sorted(words(text))
        assert words(shuffled) != words(text)


def test_moved_words_are_told_from_changed_ones():
    marks = edit_marks("Rain on the hills feeds rivers", "Rivers on the slopes feeds rain")
    assert marks[0] == marks[1] == ["moved", "", "", "changed", "", "moved"]


def test_errors_come_surest_first_and_as_text():
    pairs = pd.DataFrame({"sentence1": ["<script>a b", "c", "d", "e"], "sentence2": "b a <script>"})
    scores = pd.DataFrame(
        {"id": ["<i>", "2", "3", "4"], "label": [0, 1, 1, 1], "score": [0.6, 0.1, np.nan, 0.9]}
    )
    errors = confident_errors(scores, pairs)
    assert errors["error"].tolist() == ["false no", "false yes", "unanswered"]
    page = error_browser(errors).data
    assert page.count("<script") == error_browser(errors.head(0)).data.count("<script")
    assert "&lt;i&gt;" in page
