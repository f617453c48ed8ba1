"""A row is one model: versions stay apart, and stored scores keep their provenance."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import SGDClassifier
from sklearn.metrics import accuracy_score

import paws_utils as paws
from paws_utils import metrics
from run_support import noisy

FEW = {"resamples": 20}


def version(level):
    def mine(sentence1, sentence2):
        return len(sentence1) / (len(sentence1) + len(sentence2)) + level

    return mine


def test_two_versions_of_a_function_share_no_row_on_one_data_set_or_across_them():
    seeds = [paws.evaluate(version(0.1), name="m", seed=seed, **FEW) for seed in (0, 1)]
    assert paws.compare(seeds, **FEW)[0].leaderboard["seeds"].tolist() == [2]
    changed = paws.evaluate(version(-0.1), name="m", seed=2, **FEW)
    assert sorted(paws.compare([*seeds, changed], **FEW)[0].leaderboard["seeds"]) == [1, 2]
    elsewhere = paws.evaluate(version(-0.1), "sample/dev", name="m", **FEW)
    table = paws.compare([seeds[0], elsewhere], **FEW).summary().table
    assert table["mean"].isna().tolist() == [True, True]


def test_a_paws_score_does_not_vouch_for_another_version():
    runs = [
        paws.evaluate(version(level), data, name="m", **FEW)
        for level, data in ((0.1, "sample/test"), (0.2, "sample/suite"))
    ]
    assert metrics.measure_suite(runs, **FEW).points.empty


def test_a_model_that_is_trained_here_keeps_one_row_over_seeds_and_data_sets():
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    def pipeline(seed):
        text = FunctionTransformer(lambda pairs: pairs["sentence1"] + " " + pairs["sentence2"])
        return make_pipeline(text, CountVectorizer(), SGDClassifier("log_loss", random_state=seed))

    runs = [
        paws.evaluate(model, data, name=name, train="sample/train", seed=seed, **FEW)
        for data in ("sample/test", "sample/suite")
        for seed in (0, 1)
        for name, model in (("sgd", pipeline(seed)), ("edits", "edits"))
    ]
    comparisons = paws.compare(runs, **FEW)
    assert [each.leaderboard["seeds"].tolist() for each in comparisons] == [[2, 2], [2, 2]]
    assert set(comparisons.summary().table.index) == {"sgd", "edits"}


def test_seeds_that_were_each_run_at_two_thresholds_make_two_rows():
    runs = [
        paws.evaluate(noisy(1, seed), name="m", seed=seed, threshold=threshold, **FEW)
        for seed in (0, 1)
        for threshold in (0.6, 0.8)
    ]
    board = paws.compare(runs, **FEW)[0].leaderboard.set_index("model")
    assert board["seeds"].to_dict() == {"m (threshold 0.6)": 2, "m (threshold 0.8)": 2}


def test_prompts_with_different_seeds_are_not_called_seeds():
    def judge(sentence1, sentence2, prompt):
        return len(sentence1) % len(prompt) == 0

    runs = [paws.evaluate(judge, options={"prompt": p}, seed=len(p), **FEW) for p in ("ab", "abc")]
    assert "averaged over 2 prompts" in methods_of(*runs)


def test_one_seed_that_gives_one_answer_does_not_speak_for_the_others():
    runs = [
        paws.evaluate(s, name="m", seed=n, **FEW) for n, s in enumerate([noisy(1), [0.9] * 120])
    ]
    (comparison,) = paws.compare([*runs, paws.evaluate(noisy(1, 5), name="o", **FEW)], **FEW)
    assert not comparison.leaderboard["one_answer"].any()
    assert "nearly every pair" not in comparison.verdict
    assert "too few seeds" in comparison.verdict  # The detectable gap is over 100 points.
    assert "other than m" not in metrics.hard_pairs(comparison)[1]


def test_one_model_at_two_thresholds_has_one_paws_score_beside_the_suite():
    runs = [
        paws.evaluate("bow", data, threshold=threshold, **FEW)
        for data in ("sample/test", "sample/suite")
        for threshold in (None, 0.8)
    ]
    suite = metrics.measure_suite(runs, **FEW)
    accuracy = runs[0].metrics["accuracy"]
    assert suite.points["accuracy"].to_dict() == {"bow": accuracy, "bow (threshold 0.8)": accuracy}
    assert "45.8%" in suite.findings[0]


def test_a_warning_on_the_first_pairs_is_not_stated_of_others():
    run = paws.evaluate("bow", limit=60, **FEW)
    again = paws.evaluate(run, run.load_pairs().pairs.head(30), **FEW)
    (warning,) = [text for text in again.warnings if "sample of 60" in text]
    assert warning.startswith("On the pairs that were first scored")


def test_a_summary_says_where_its_baseline_is_missing():
    runs = [
        paws.evaluate(*given, **FEW) for given in (["bow"], ["majority"], ["bow", "sample/dev"])
    ]
    caption = paws.compare(runs, **FEW).summary(baseline="majority").caption
    assert "Nothing was tested on Sample dev" in caption


@pytest.fixture
def stored(tmp_path):
    """A run on a file of the user's, and the pairs in that file."""
    pairs = paws.load_pairs("sample").pairs.drop(columns="group")
    pairs.to_csv(tmp_path / "pairs.csv", index=False)
    given = {"train": "sample/train", "threshold": 0.7, "seed": 3, "name": "mine", **FEW}
    paws.evaluate("edits", tmp_path / "pairs.csv", **given).save(tmp_path / "run")
    return paws.load_run(tmp_path / "run"), pairs


def assert_is_measured_again(again, run, pairs):
    scores = run.scores.set_index("id")["score"][pairs["id"]]
    assert again.metrics["accuracy"] == accuracy_score(pairs["label"], scores >= 0.5)
    at_own = again.metrics["operating_point"]["accuracy"]
    assert at_own == accuracy_score(pairs["label"], scores >= 0.7)
    for key in ("name", "model", "revision", "trained_on", "settings", "score_kind"):
        assert again.metrics[key] == run.metrics[key]
    assert again.seed == 3
    assert run.metrics["fingerprint"] in again.metrics["signature"]


def test_stored_scores_meet_labels_that_were_corrected_in_the_same_file(stored, tmp_path):
    run, pairs = stored
    pairs.loc[:9, "label"] ^= 1
    pairs[::-1].to_csv(tmp_path / "pairs.csv", index=False)
    for model in (run, f"file:{tmp_path}/run/scores.csv"):
        assert_is_measured_again(paws.evaluate(model, tmp_path / "pairs.csv", **FEW), run, pairs)


def test_stored_scores_are_found_by_their_sentences_in_a_part_with_other_ids(stored):
    run, pairs = stored
    part = pairs.sample(50, random_state=0)
    assert_is_measured_again(paws.evaluate(run, part.drop(columns="id"), **FEW), run, part)


def test_scores_of_unlabelled_pairs_are_measured_once_the_labels_come():
    pairs = paws.load_pairs("sample").pairs
    later = paws.evaluate(paws.evaluate("bow", pairs.drop(columns="label")), pairs, **FEW)
    assert later.metrics["accuracy"] == paws.evaluate("bow", **FEW).metrics["accuracy"]
    assert "no labels" not in " ".join(later.warnings)


def test_a_stored_score_is_never_given_to_other_sentences(stored):
    run, pairs = stored
    pairs.loc[4, "sentence2"] = "Something else."
    with pytest.raises(paws.InputError, match=r"no score for 1 pair .*id 5"):
        paws.evaluate(run, pairs, **FEW)


def test_corrected_pairs_of_paws_qqp_keep_their_terms(data_dir):
    run = paws.evaluate("bow", "paws_qqp", data_dir=data_dir, **FEW)
    assert paws.evaluate(run, run.load_pairs().pairs.head(50), **FEW).terms == run.terms != ""


def test_a_full_run_and_a_limited_one_are_compared_on_the_pairs_that_they_share():
    full, limited = (
        paws.evaluate("edits", threshold=0.7, **FEW),
        paws.evaluate("bow", limit=40, **FEW),
    )
    comparisons = paws.compare([full, limited], **FEW)
    direct = paws.compare([paws.evaluate("edits", threshold=0.7, limit=40, **FEW), limited], **FEW)
    (comparison,) = comparisons
    pd.testing.assert_frame_equal(comparison.pairwise, direct[0].pairwise)
    assert comparison.runs["edits"][0].errors().equals(direct[0].runs["edits"][0].errors())
    assert "edits" in comparisons.notes[0]
    both = paws.compare([full, paws.evaluate("majority", **FEW), limited], **FEW)
    assert [len(each.runs) for each in both] == [2, 3]


def test_areas_that_left_out_unanswered_pairs_are_measured_again_on_loading(tmp_path):
    scores = noisy(1)
    run = paws.evaluate(np.where(abs(scores - 0.5) < 0.2, np.nan, scores), **FEW)
    run.save(tmp_path)
    released = run.metrics | {"kit_version": "0.1.0", "pr_auc": 1.0, "average_precision": 1.0}
    (tmp_path / "metrics.json").write_text(json.dumps(released))
    assert paws.load_run(tmp_path).metrics["pr_auc"] == run.metrics["pr_auc"] < 0.95


def methods_of(*runs, **options):
    summary = paws.compare(runs, **FEW).summary(**options)
    return metrics.paper_files(summary)["methods.md"].replace("\\", "")


def test_the_methods_tell_of_odd_data_and_training():
    pairs = paws.load_pairs("sample").pairs
    graded = pairs[["sentence1", "sentence2"]].assign(
        grade=(5.0 * pairs["label"]).mask(pairs.index < 3), topic=pairs["group"]
    )
    columns = {"label": "grade", "cut": 4, "group": "topic"}
    given = {"train": ["sample/train", pairs.tail(8)], "columns": columns, **FEW}
    kept = paws.evaluate("edits", graded, options={"drop_overlap": False}, name="kept", **given)
    dropped = paws.evaluate("edits", graded, name="dropped", **given)
    text = methods_of(kept, dropped)
    seen = kept.metrics["pairs_seen_in_training"]
    assert min(seen, dropped.metrics["training_pairs_dropped"]) >= 8
    for fact in (
        "grades: 4 or more is a paraphrase",
        "left out 3 rows with no label",
        "a value in the column topic",
        f"{seen} of the scored pairs share a sentence with its training data",
        f"left out {dropped.metrics['training_pairs_dropped']} training pairs",
    ):
        assert fact in text


def test_the_methods_name_only_what_the_folder_holds():
    alone = methods_of(paws.evaluate(noisy(1), **FEW))
    on_suite = methods_of(*(paws.evaluate(m, "sample/suite", **FEW) for m in ("bow", "majority")))
    for absent in (
        "Holm",
        "Detectable",
        "own threshold",
        "unanswered",
        "seeds",
        "tied scores lift",
    ):
        assert absent not in alone
        assert absent not in on_suite
    assert "PR-AUC" in alone
    assert "PR-AUC" not in on_suite
