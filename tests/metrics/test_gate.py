"""`Comparisons.check`: a new model must be sure to be nearly as accurate as the old one."""

import json

import numpy as np
import pandas as pd
import pytest

import paws_utils as paws
from support import run_notebook

FEW = {"resamples": 200}
SIZE = 400
PAIRS = pd.DataFrame(
    [(f"first {n}", f"second {n}", n % 2) for n in range(SIZE)],
    columns=["sentence1", "sentence2", "label"],
)


def wrong_on(rows, name, shift=0.0, **given):
    says_yes = (PAIRS["label"] == 1) != np.isin(range(SIZE), rows)
    return paws.evaluate(
        np.where(says_yes, 0.6, 0.3) + shift, PAIRS, name=name, resamples=5, **given
    )


def check(new_errors, tolerance):
    runs = [wrong_on(range(20), "old"), wrong_on(new_errors, "new")]
    return paws.compare(runs, **FEW).check(baseline="old", tolerance=tolerance)


def test_a_better_model_passes():
    assert len(check(range(10), 0.01)) == 1


def test_a_worse_model_fails_and_its_new_errors_are_named():
    with pytest.raises(AssertionError, match="worse by more than") as failure:
        check(range(50), 0.01)
    assert "newly gets 30 pairs wrong" in str(failure.value)
    assert "'first 20' / 'second 20'" in str(failure.value)
    assert "'first 19'" not in str(failure.value)


def test_the_lower_end_of_the_interval_decides():
    runs = [wrong_on(range(20), "old"), wrong_on(range(10, 30), "new")]
    comparisons = paws.compare(runs, **FEW)
    tests = comparisons[0].tests.query("model_a == 'new' and metric == 'accuracy'")
    margin = -tests["low"].item()
    assert margin == pytest.approx(1.96 * np.sqrt(20) / SIZE, rel=0.2)
    comparisons.check("old", margin + 1e-9)
    with pytest.raises(AssertionError, match="too few to tell"):
        comparisons.check("old", margin)


def test_each_run_counts_at_its_own_threshold():
    old = wrong_on(range(20), "old")
    paws.compare([old, wrong_on([], "new", 0.3, threshold=0.8)], **FEW).check("old", 0.01)
    with pytest.raises(AssertionError, match=r"threshold 0\.7"):
        paws.compare([old, wrong_on([], "new", threshold=0.7)], **FEW).check("old", 0.01)


def test_an_unchanged_model_passes_against_its_stored_run(tmp_path):
    paws.evaluate("bow", **FEW).save(tmp_path)
    now = paws.evaluate("bow", **FEW)
    for baseline in (tmp_path, str(tmp_path), paws.load_run(tmp_path)):
        assert len(paws.compare([now], **FEW).check(baseline, 0)) == 1
    with pytest.raises(AssertionError):
        paws.compare([paws.evaluate("bow", threshold=0, **FEW)], **FEW).check(tmp_path, 0)


@pytest.mark.parametrize(
    ("others", "baseline", "tolerance", "message"),
    [
        ([], "bow", 0.01, "no model to check"),
        ([("majority", "sample")], "bwo", 0.01, "Unknown baseline"),
        ([("majority", "sample")], "", 0.01, "needs a baseline"),
        ([("majority", "sample")], "bow", 1, "0.01 for one point"),
        ([("majority", "sample/dev")], "bow", 0.01, "no run on the pairs of sample/dev"),
    ],
)
def test_a_check_that_would_pass_in_vain_is_refused(others, baseline, tolerance, message):
    runs = [paws.evaluate(*given, resamples=5) for given in [("bow", "sample"), *others]]
    with pytest.raises(paws.InputError, match=message):
        paws.compare(runs, resamples=5).check(baseline, tolerance)


def test_sentences_that_may_not_be_shared_stay_out_of_the_log(data_dir):
    runs = [paws.evaluate(m, "paws_qqp", data_dir=data_dir, **FEW) for m in ("majority", "bow")]
    with pytest.raises(AssertionError, match="id ") as failure:
        paws.compare(runs, **FEW).check("majority", 0.01)
    assert "?" not in str(failure.value)


@pytest.mark.slow
def test_the_notebook_saves_its_report_and_then_fails(tmp_path):
    wrong_on(range(20), "mine").save(tmp_path / "old")
    wrong_on(range(50), "mine").save(tmp_path / "new")
    given = {"runs": tmp_path / "new", "baseline": tmp_path / "old", "tolerance": 0.01, **FEW}
    with pytest.raises(Exception, match="newly gets 30 pairs wrong"):
        run_notebook("03_compare", tmp_path / "out", **given)
    assert len(pd.read_csv(tmp_path / "out" / "summary.csv")) == 2
    assert "It fails" in json.loads((tmp_path / "out" / "run.json").read_text())["warnings"][-1]
    assert not (tmp_path / "out" / "UNFINISHED.txt").exists()


def test_new_runs_are_never_taken_for_seeds_of_the_baseline():
    old, good = wrong_on(range(20), "mine"), wrong_on([], "good")
    new = [wrong_on(range(100 + seed), "mine", seed=seed) for seed in (1, 2)]
    for runs in ([*new, good], [old, *new, good]):
        with pytest.raises(AssertionError, match=r"mine .* mine \(baseline\).* of 1 point\."):
            paws.compare(runs, **FEW).check(old, 0.01)


def test_a_wide_spread_over_seeds_is_not_blamed_on_the_pairs():
    new = [wrong_on(range(wrong), "new", seed=wrong) for wrong in (1, 60)]
    with pytest.raises(AssertionError, match="Add seeds"):
        paws.compare([wrong_on(range(20), "old"), *new], **FEW).check("old", 0.01)


def test_a_stored_baseline_may_cover_several_data_sets_but_not_several_models(tmp_path):
    splits = ("sample/test", "sample/dev")
    for number, split in enumerate(splits):
        for model in ("majority", "bow"):  # The second replaces the first.
            paws.evaluate(model, split, resamples=5).save(tmp_path / str(number))
    new = paws.compare([paws.evaluate("bow", split, resamples=5) for split in splits], resamples=5)
    assert len(new.check(tmp_path, 0)) == 2
    paws.evaluate("majority", resamples=5).save(tmp_path / "other")
    with pytest.raises(paws.InputError, match="one model"):
        new.check(tmp_path, 0)
