"""Slices, rankings and probes, and what the findings say of them."""

import re
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta, linregress
from sklearn.metrics import roc_auc_score

from lab_support import Lab
from paws_utils import InputError, load_run
from paws_utils.diagnosis import (
    findings,
    overlap_reliance,
    plot_diagnosis,
    plot_slices,
    probe_view,
    ranking_table,
    slice_columns,
    slice_table,
)
from paws_utils.pairs import load_pairs, word_measures
from run_support import make_run, noisy
from support import ROOT

NO_PROBES = pd.DataFrame()
PROBES = pd.DataFrame(
    {"probe": ["itself", "negated", "mine"], "n": [40, 40, 8], "as_expected": [0.9, 0.25, 0]}
)


def unigrams(first, second):
    return word_measures(pd.DataFrame({"sentence1": [first], "sentence2": [second]}))["overlap"][0]


def made_up(label, score, is_reordered=False):
    """Pairs with their word measures."""
    pairs = pd.DataFrame({"label": label, "score": score, "same_words": is_reordered})
    return pairs.assign(overlap=0.9, inversion=0.2)


def summary(pairs, slices=None, probes=NO_PROBES):
    table = slice_table(pairs, pairs[[]] if slices is None else slices, resamples=200)
    reliance = overlap_reliance(pairs, pairs.drop(columns=["label", "score"]), resamples=200)
    return " ".join(findings(table, reliance, probes, ranking=ranking_table(pairs, resamples=200)))


def test_slices_part_the_pairs_and_agree_with_a_group_by():
    data = load_pairs("sample")
    extra = {
        "topic": ["a", "b", ""] * 40,
        "year": [str(1900 + n) for n in range(120)],
        "note": list(map(chr, range(200, 320))),
    }
    data = replace(data, pairs=data.pairs.assign(**extra))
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


def test_slices_follow_a_given_threshold():
    scores = pd.DataFrame({"label": [0, 0, 1, 1], "score": [0.6, 0.95, 0.7, 0.9]})
    overall = slice_table(scores, scores[[]], threshold=0.9, resamples=20).iloc[0]
    assert (overall["answered_yes"], overall["accuracy"]) == (0.5, 0.5)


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
    assert table["verdict"].tolist() == ["typical", "typical", "too small"]


def test_a_slice_is_weak_for_its_answers_and_not_for_its_share_of_paraphrases():
    label = np.r_[[1] * 180, [0] * 20, [1] * 20, [0] * 180, [0] * 100]
    topics = pd.DataFrame({"topic": ["alike"] * 200 + ["unlike"] * 200 + ["law"] * 100})
    always_no = made_up(label, 0.0)
    table = slice_table(always_no, topics, resamples=200).set_index("value")
    assert table.loc["alike", ["accuracy", "expected"]].tolist() == pytest.approx([0.1, 0.1])
    assert set(table["verdict"]) == {"typical"}
    assert "topic" not in summary(always_no, topics)

    # Accuracy is still lowest on "alike", but only on "law" do the other pairs go wrong.
    wrong_on_law = made_up(label, np.r_[[0.0] * 450, [1.0] * 50])
    assert "“topic: law”. It is right on 50.0%" in summary(wrong_on_law, topics)


def test_areas_agree_with_scikit_learn_and_rank_unanswered_pairs_last():
    generator = np.random.default_rng(0)
    label = generator.integers(2, size=300)
    score = (label + generator.normal(size=300)).round(1)
    pairs = made_up(label, np.where(np.arange(300) % 7, score, np.nan), np.arange(300) % 2 == 0)
    pairs["rule"] = np.where(label, "keep", generator.choice(["a", "b"], 300))

    def area(rows):
        return roc_auc_score(label[rows], pairs["score"].fillna(-99)[rows])

    kinds = [label == 0, pairs["same_words"], pairs["rule"] == "a", pairs["rule"] == "b"]
    table = ranking_table(pairs, resamples=50)
    assert table["roc_area"].tolist() == pytest.approx([area(k | (label == 1)) for k in kinds])
    assert table["n"].tolist() == [(kind & (label == 0)).sum() for kind in kinds]
    reliance = overlap_reliance(pairs, pairs[["overlap", "inversion", "same_words"]], resamples=50)
    assert reliance.at["reordered_roc_auc", "scores"] == pytest.approx(area(pairs["same_words"]))


def test_an_area_needs_both_labels_and_its_interval_ten_groups_of_each():
    assert ranking_table(made_up([1, 1], [0.2, 0.4])).empty
    assert ranking_table(made_up([0, 0], [0.2, 0.4])).empty
    few = ranking_table(made_up([1] * 50 + [0] * 9, np.linspace(0, 1, 59)), resamples=50)
    assert few.loc[0, ["roc_area", "verdict"]].tolist() == [0, "too few pairs"]


def test_a_ranking_is_called_inverted_only_if_it_is_so_over_all_pairs():
    label = [1] * 100 + [0] * 100
    fooled_by_swaps = made_up(label, [0.6] * 100 + [0.9] * 20 + [0.1] * 80, np.arange(200) < 120)
    assert ranking_table(fooled_by_swaps)["verdict"].tolist() == ["good", "inverted"]
    assert "inverted" not in summary(fooled_by_swaps)
    assert "0% of the time against word swaps" in summary(fooled_by_swaps)
    assert "ranking is inverted" in summary(made_up(label, [0.2] * 100 + [0.8] * 100))


def test_a_probe_passes_or_fails_and_one_answer_earns_no_pass():
    label = [1, 0] * 20
    text = summary(made_up(label, label), probes=PROBES)
    assert "fails the negation test: 30 of 40" in text
    assert "fails the “mine” test: all 8" in text
    assert "passes 1 test" in text
    assert "no answer" not in text
    assert "no answer" in summary(made_up(label, label), probes=PROBES.assign(unanswered=3))
    assert "passes" not in summary(made_up(label, 0.0), probes=PROBES)
    columns = dict.fromkeys(["expected", "low", "high", "mean_score", "mean_change"], np.nan)
    view, _ = probe_view(PROBES.assign(**columns))
    assert view["Verdict"].tolist() == ["passes", "fails", "fails"]


def test_a_bag_of_words_is_found_out():
    run, data = make_run(unigrams), load_pairs("sample")
    measures = word_measures(data.pairs)
    reliance = overlap_reliance(run.scores, measures, resamples=20)
    assert reliance["scores"][["overlap_r2", "reordered_roc_auc"]].tolist() == pytest.approx(
        [1, 0.5]
    )
    expected = linregress(measures["overlap"], data.pairs["label"]).rvalue ** 2
    assert reliance.at["overlap_r2", "labels"] == pytest.approx(expected)


def test_the_diagnosis_draws_scores_against_word_measures():
    scores, measures = make_run(noisy(1)).scores, word_measures(load_pairs("sample").pairs)
    overlap, order, probes = plot_diagnosis(scores, measures, PROBES).axes
    plt.close()
    table = scores.join(measures)
    reordered = table.query("same_words and inversion > 0")
    for axes, rows, column in ((overlap, table, "overlap"), (order, reordered, "inversion")):
        for label, points in enumerate(axes.collections):
            expected = rows.loc[rows["label"] == label, [column, "score"]].to_numpy().tolist()
            assert sorted(points.get_offsets().tolist()) == sorted(expected)
    assert [bar.get_width() for bar in probes.patches] == PROBES["as_expected"].tolist()


def test_a_slice_is_not_strong_where_the_model_misses_its_rare_label():
    topic = pd.DataFrame({"topic": ["easy"] * 400 + ["mixed"] * 400})
    labels = np.r_[np.ones(380), np.zeros(20), np.arange(400) % 2].astype(int)
    answers = np.r_[np.ones(400), np.where(np.arange(400) < 120, 1 - labels[400:], labels[400:])]
    table = slice_table(pd.DataFrame({"label": labels, "score": answers}), topic, resamples=50)
    assert table.loc[1, "low"] > table.loc[1, "expected"]
    assert table.loc[1, "verdict"] == "one-sided"


def test_slices_stand_beside_their_names_in_the_style_of_their_verdicts():
    pairs = made_up(1, [0.9] * 50 + [0.1] * 30)
    table = slice_table(pairs, pd.DataFrame({"topic": ["a"] * 40 + ["b"] * 40}), resamples=200)
    (axes,) = plot_slices(table).axes
    plt.close()
    first, second = axes.get_yticks()
    assert [label.get_text() for label in axes.get_yticklabels()] == ["a (40)", "b (40)"]
    assert {line.get_label(): line.get_xydata().round(9).tolist() for line in axes.lines} == {
        "expected": [[62.5, first], [62.5, second]],
        "weak": [[25, second]],
        "strong": [[100, first]],
    }
    weak = axes.collections[0].get_segments()[0][:, 0]
    assert weak == pytest.approx(100 * table.loc[2, ["low", "high"]].to_numpy(float))


@pytest.fixture
def diagnose(tmp_path):
    """Give a function that runs 04_diagnose on `evaluate` of some arguments."""
    lab = Lab(ROOT / "notebooks" / "04_diagnose.ipynb")

    def diagnose(arguments, **parameters):
        lab.set(output_dir=str(tmp_path), resamples=20, **parameters)
        lab.cells[0].source += f"\nimport paws_utils\nrun = paws_utils.evaluate({arguments})"
        return lab.run()

    yield diagnose
    lab.close()


@pytest.mark.slow
def test_the_probes_find_out_a_bag_of_words_and_an_asymmetric_model(diagnose, tmp_path):
    def passed(model):
        diagnose(model)
        return pd.read_csv(tmp_path / "probes.csv", index_col="probe")["as_expected"]

    bag = passed("lambda a, b: len(set(a.split()) & set(b.split())) / len(set(a.split()))")
    assert bag[["itself", "shuffled", "negated"]].tolist() == [1, 0, 0]
    assert bag["unrelated"] > 0.9
    assert passed("lambda a, b: a <= b")["exchanged"] == 0


@pytest.mark.slow
def test_the_notebook_takes_the_runs_own_threshold_or_warns(diagnose, tmp_path):
    pairs = load_pairs("sample").pairs
    logits = pairs["sentence1"].str.len() / 10
    run = "lambda a, b: len(a) / 10, options={'kind': 'logit'}, threshold=5.55"

    def wrong_ids():
        return set(pd.read_csv(tmp_path / "errors.csv", dtype=str)["id"])

    assert "a logit of 5.55 or more" in diagnose(run, probe_pairs=0)
    assert wrong_ids() == set(pairs["id"][(logits >= 5.55) != pairs["label"]])
    assert "not at the model's own threshold of 5.55" in diagnose(run, own_threshold=False)
    assert wrong_ids() == set(pairs["id"][pairs["label"] == 0])


@pytest.mark.slow
def test_the_notebook_names_the_edit_behind_the_errors(diagnose, tmp_path):
    rows = [
        (f"Ann paid Bo {n} euros for fish.", second, label)
        for n in range(10, 16)
        for second, label in [
            (f"Ann paid Bo {n + 10} euros for some fish.", 0),
            (f"Ann gave Bo {n} euros for some fish.", 1),
        ]
    ]
    pairs = pd.DataFrame(rows, columns=["sentence1", "sentence2", "label"])
    pairs.to_csv(file := tmp_path / "pairs.tsv", sep="\t", index=False)
    shown = diagnose(f"lambda a, b: 'gave' not in b, {str(file)!r}", shown_errors=0, probe_pairs=5)
    causes = pd.read_csv(tmp_path / "causes.csv").value_counts(["error", "kind", "effect"])
    assert causes.to_dict() == {
        ("false no", "replaced words", -1): 6,
        ("false yes", "a changed number", 0): 6,
    }
    assert re.search("wrongly says no: in 6 of its 6 .* replaced words", shown)
    assert "gave" not in shown
    assert "no edit is to blame" in diagnose(f"'majority', {str(file)!r}")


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
        verdicts[model] = summary(run.scores.join(measures))
    assert "It leans on word overlap" in verdicts["bow"]
    assert "against word swaps" in verdicts["bow"]
    assert "inverted" not in verdicts["bow"]
    assert "It does not lean on word overlap" in verdicts["edits"]
    assert "It makes good use of word order" in verdicts["edits"]
