from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta, linregress

from lab_support import Lab
from paws_utils import InputError, load_run
from paws_utils.diagnosis import (
    confident_errors,
    error_browser,
    findings,
    overlap_reliance,
    slice_columns,
    slice_table,
)
from paws_utils.pairs import load_pairs, word_measures
from run_support import make_run, noisy
from support import ROOT


def unigrams(first, second):
    return word_measures(pd.DataFrame({"sentence1": [first], "sentence2": [second]}))["overlap"][0]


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


@pytest.mark.slow
def test_the_probes_find_out_a_bag_of_words_and_an_asymmetric_model(tmp_path):
    lab = Lab(ROOT / "notebooks" / "04_diagnose.ipynb")

    def passed(model):
        lab.cells[0].source += f"\nimport paws_utils\nrun = paws_utils.evaluate({model})"
        lab.run()
        return pd.read_csv(tmp_path / "probes.csv", index_col="probe")["as_expected"]

    try:
        lab.set(output_dir=str(tmp_path), resamples=20)
        bag = passed("lambda a, b: len(set(a.split()) & set(b.split())) / len(set(a.split()))")
        assert bag[["itself", "shuffled", "negated"]].tolist() == [1, 0, 0]
        assert bag["unrelated"] > 0.9
        assert passed("lambda a, b: a <= b")["exchanged"] == 0
    finally:
        lab.close()


def test_no_other_model_than_the_runs_is_probed(tmp_path):
    make_run(unigrams).save(tmp_path)
    with pytest.raises(InputError, match="was a Python object"):
        load_run(tmp_path).load_scorer()
    with pytest.raises(InputError, match="no longer gives"):
        load_run(tmp_path).load_scorer(model="majority")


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


def test_moved_words_are_told_from_changed_ones():
    texts = {
        "sentence1": "Rain on the hills feeds rivers",
        "sentence2": "Rivers on the slopes feeds rain",
    }
    pairs = pd.DataFrame([{"id": "1", "label": 0, "score": 0.9, **texts}])
    (error,) = confident_errors(pairs, pairs).itertuples()
    assert (error.moved, error.changed) == ("Rain rivers Rivers rain", "hills slopes")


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
