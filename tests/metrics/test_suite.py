"""PARAPHRASUS, MRPC and STS-B; graded and named files; samples; and 09_suite."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import paws_utils as paws
from paws_utils.finetune import training_pairs
from paws_utils.metrics import metric_table
from paws_utils.pairs import limited, soft_labels
from run_support import noisy
from support import run_notebook

FEW = {"resamples": 20}
ORDINARY = ["paws_wiki/dev", "mrpc/train", "stsb/train"]
SIZES = {"STS-H": 338, "MRPC": 1725, "SNLI": 13264, "ANLI": 1596}
SIZES |= {"STS": 706, "SICK": 2305, "TRUE": 167, "SIMP": 600}


@pytest.fixture(scope="module")
def suite(data_dir):
    return paws.load_pairs("paraphrasus", data_dir=data_dir)


def test_the_suite_has_its_published_sets(suite, data_dir):
    pairs = suite.pairs.set_index("id")
    assert pairs["set"].value_counts().to_dict() == SIZES
    assert (pairs["label"].sum(), suite.warnings) == (2023, [])
    labels = pairs.groupby("objective")["label"].agg(set).to_dict()
    assert labels == {"classify": {0, 1}, "minimize": {0}, "maximize": {1}}
    records = list(json.loads((data_dir / "paraphrasus/ms-mrpc.json").read_text()).values())
    assert pairs.loc["ms-mrpc:7", "sentence2"] == records[6]["sentence2"]


@pytest.mark.parametrize(
    ("name", "pairs", "paraphrases"),
    [
        ("mrpc/train", 4076, 2753),
        ("mrpc", 1725, 1147),
        ("stsb/dev", 1500, 264),
        ("stsb", 1379, 338),
    ],
)
def test_ordinary_pairs_load_by_name(data_dir, name, pairs, paraphrases):
    split = paws.load_pairs(name, data_dir=data_dir)
    assert (len(split.pairs), split.pairs["label"].sum(), split.warnings) == (
        pairs,
        paraphrases,
        [],
    )


def test_stsb_takes_another_cut_and_other_data_sets_ignore_it(data_dir):
    pairs = paws.load_pairs("stsb/dev", data_dir=data_dir, columns={"cut": 3}).pairs
    grades = pd.read_csv(data_dir / "stsb/stsb-en-dev.csv", header=None)[2]
    assert pairs["label"].tolist() == (grades >= 3).tolist()
    assert paws.load_pairs("sample", columns={"cut": 0}).pairs["label"].sum() == 56


def test_training_leaves_out_all_overlap_with_the_suite(suite, data_dir):
    training = training_pairs(ORDINARY, evaluate_on=["paws_wiki/test", suite], data_dir=data_dir)
    assert len(training.pairs) == 8000 + (4076 - 349) + (5749 - 1128)
    graded = soft_labels(training.pairs).between(0, 1, inclusive="neither")
    assert set(training.pairs["id"][graded].str[0]) == {"3"}


def test_evaluate_on_gives_two_splits_one_model():
    splits = ["sample/test", "sample/suite"]
    revisions = [
        {paws.evaluate("edits", s, options=options, **FEW).metrics["revision"] for s in splits}
        for options in ({}, {"evaluate_on": splits})
    ]
    assert list(map(len, revisions)) == [2, 1]


def test_the_suite_has_no_training_pairs_of_its_own(suite):
    with pytest.raises(paws.InputError, match="Set train to"):
        paws.load_scorer("edits", suite)


def test_a_damaged_or_missing_suite_file_is_named(data_dir, tmp_path, offline):
    folder = tmp_path / "paraphrasus"
    shutil.copytree(data_dir / "paraphrasus", folder, copy_function=shutil.copyfile)
    folder.chmod(0o755)
    (folder / "sickr-sts.json").write_text('{"a1": {"sentence1": "a", "sentence2": "b"}}')
    with pytest.raises(paws.InputError, match=r"sickr-sts\.json is not the suite's file"):
        paws.load_pairs("paraphrasus", data_dir=tmp_path)
    (folder / "sickr-sts.json").unlink()
    with pytest.raises(paws.MissingDataError, match=r"no .*sickr-sts\.json, and the download"):
        paws.load_pairs("paraphrasus", data_dir=tmp_path)


def graded(*grades):
    texts = [f"text {number}" for number in range(len(grades))]
    return pd.DataFrame(
        {"sentence1": texts, "sentence2": [f"{t}b" for t in texts], "score": grades}
    )


def test_a_cut_makes_labels_of_grades():
    split = paws.load_pairs(
        graded("5", "4,5", "4", "3.5", "", "0"), columns="{label: score, cut: 4}"
    )
    assert split.pairs["label"].tolist() == [1, 1, 1, 0, 0]
    assert soft_labels(split.pairs).tolist() == [1, 0.75, 0.5, 0.25, 0]
    assert "Left out 1 row" in split.warnings[0]
    below_zero = paws.load_pairs(graded(-2, -1, 0, 2), columns={"label": "score", "cut": 0})
    assert below_zero.pairs["label"].tolist() == [0, 0, 1, 1]


def test_grades_are_never_cut_silently():
    with pytest.raises(paws.InputError, match="cut: 4"):
        paws.load_pairs(graded(0, 2.5), columns={"label": "score"})
    with pytest.raises(paws.InputError, match="cannot be a label: 'high'"):
        paws.load_pairs(graded(1, "high"), columns={"label": "score", "cut": 1})
    rescaled = paws.load_pairs(graded(0.2, 0.9), columns={"label": "score", "cut": 4})
    assert "the same label" in rescaled.warnings[0]
    own = paws.load_pairs(graded(0, 1).assign(soft_label=0.3), columns={"label": "score"})
    assert soft_labels(own.pairs).tolist() == [0, 1]


def test_a_file_goes_by_the_name_that_it_is_given(tmp_path):
    file = tmp_path / "export_v2.csv"
    graded(0, 5, 1).to_csv(file, index=False)
    given = {"columns": {"label": "score", "cut": 4}, **FEW}
    paws.evaluate("bow", file, dataset_name="Tickets", **given).save(tmp_path / "run")
    run = paws.load_run(tmp_path / "run")
    assert (run.title, run.load_pairs().name) == ("bow on Tickets", "Tickets")
    assert "export_v2" not in run.metrics["signature"]
    with pytest.raises(paws.InputError, match="one of the kit's data sets"):
        paws.evaluate("bow", file, dataset_name="paws_wiki/test", **given)


@pytest.mark.parametrize("limit", [50, 1000])
def test_a_sample_of_the_suite_keeps_groups_whole_and_sets_in_proportion(suite, limit):
    sample = limited(suite, limit, 0).pairs
    assert 0.95 * limit <= len(sample) <= limit
    assert sample["group"].value_counts().le(limit).all()
    assert suite.pairs["group"].isin(sample["group"]).sum() == len(sample) or limit < 100
    for name, size in SIZES.items():
        taken = (sample["set"] == name).sum()
        assert taken > 0
        assert abs(taken - limit * size / 20701) <= 2


@given(st.lists(st.tuples(st.integers(0, 60), st.sampled_from("aab"))), st.integers(2, 50))
def test_a_sample_never_exceeds_its_limit_or_loses_a_set(rows, limit):
    pairs = pd.DataFrame(rows, columns=["group", "set"]).astype(str)
    sample = limited(paws.pairs.Split(pairs, "", "", "mine"), limit, 0).pairs
    assert min(limit, len(pairs)) / 2 <= len(sample) <= limit
    assert set(sample["set"]) == set(pairs["set"])


def test_a_sample_never_passes_for_the_full_split(tmp_path):
    full, run, again, other = (
        paws.evaluate(noisy(1), limit=limit, seed=seed, **FEW)
        for limit, seed in ((500, 0), (40, 0), ("40", 0), (40, 1))
    )
    assert "limit" not in full.metrics["signature"]
    assert "limit:40 of 120" in run.metrics["signature"]
    assert run.scores.equals(again.scores)
    assert run.scores.equals(full.scores.merge(run.scores["id"]))
    assert paws.compare([run, other], **FEW)[0].leaderboard["seeds"].tolist() == [2]
    titles = [each.title for each in paws.compare([full, run], **FEW)]
    assert titles == ["sample/test", "sample/test (sample of 40)"]
    paws.evaluate("edits", limit=40, **FEW).save(tmp_path)
    stored = paws.load_run(tmp_path)
    assert stored.load_pairs().pairs["id"].tolist() == run.scores["id"].tolist()
    assert stored.load_scorer().revision == paws.evaluate("edits", **FEW).metrics["revision"]


def test_a_stored_sample_keeps_the_pairs_that_its_seed_drew(tmp_path):
    drawn = limited(paws.load_pairs("sample"), 40, 7)
    run = paws.evaluate("bow", limit=40, **FEW)
    about = run.metrics | {"fingerprint": drawn.fingerprint, "limit": {"asked": 40, "seed": 7}}
    assert paws.Run(run.scores, about, "old").load_pairs().pairs.equals(drawn.pairs)


def test_a_sample_of_paws_qqp_keeps_its_terms(data_dir):
    run = paws.evaluate(
        "bow", data_dir / "as_found/paws_qqp_dev_byte_literals.tsv", limit=30, **FEW
    )
    assert "may not be redistributed" in run.terms
    assert run.load_pairs().terms == run.terms


def test_a_run_on_a_suite_shows_no_pooled_accuracy():
    run = paws.evaluate("majority", "sample/suite", **FEW)
    assert metric_table(run.metrics)["value"].tolist() == pytest.approx([(0.55 + 0 + 1) / 3])
    assert "pooled" in " ".join(run.warnings)
    assert "pooled" not in " ".join(paws.compare([run], resamples=20).warnings)


@pytest.mark.slow
def test_the_llamas_get_their_published_errors(suite, shared, data_dir, tmp_path):
    published = pd.read_csv(shared / "reference/paraphrasus_published.csv")
    published = published[
        (published["published_in"] == "repository") & published["set"].isin(SIZES)
    ]
    model = f"file:{data_dir}/predictions/llama_paraphrasus.csv"
    for name in published["model"].unique():
        given = {"options": {"column": name}, "name": name, "data_dir": data_dir}
        paws.evaluate(model, suite, **given, **FEW).save(tmp_path / "runs" / name)
    shown = run_notebook("09_suite", tmp_path / "out", runs=tmp_path / "runs", resamples=200)
    found = pd.read_csv(tmp_path / "out/suite.csv")
    assert list(found) == ["model", "objective", "set", "n", "error", "low", "high"]
    both = published.merge(found)
    assert len(both) == 16
    np.testing.assert_allclose(100 * both["error"], both["error_percent"], atol=0.0501)
    overall = found[found["objective"] == "overall"].sort_values("error")
    assert overall["error"].tolist() == pytest.approx([0.1714, 0.2097], abs=5e-5)
    assert found.eval("(low <= error) & (error <= high) & (low < high)").all()
    table = pd.read_csv(tmp_path / "out/by_set.csv", index_col="model")
    assert table["overall"]["XLM-RoBERTa-EN-ORIG (published)"] == pytest.approx(31.0, abs=0.05)
    assert "Every other model is significantly worse" in shown


def test_a_comparison_on_a_suite_ranks_by_the_overall_error(suite):
    runs = [paws.evaluate(model, suite, **FEW) for model in ("majority", "bow")]
    (result,) = found = paws.compare(runs, **FEW)
    assert result.leaderboard["model"].tolist() == ["bow", "majority"]
    assert result.leaderboard["suite_error"].tolist() == pytest.approx([0.281, 0.498], abs=5e-4)
    assert "0.902" not in repr(found)


@pytest.mark.slow
def test_only_training_data_and_pretrained_models_put_a_run_in_domain(tmp_path):
    pairs = paws.load_pairs("sample/suite").pairs
    pairs["set"] = pairs["objective"].map(
        {"classify": "MRPC", "minimize": "SNLI", "maximize": "STS"}
    )
    expected = {
        ("nli:facebook/bart-large-mnli", "unknown"): "not known",
        ("nli:someone/xnli-multilingual-nli", "unknown"): "not known",
        ("file:snli/mrpc_answers.csv", "unknown"): "not known",
        ("edits", "multi_nli.csv + stsomething.csv"): "none",
        ("edits", "mrpc/train"): "MRPC",
        ("nli:cross-encoder/nli-deberta-v3-small", "unknown"): "SNLI",
        ("classifier:cross-encoder/stsb-roberta-base", "unknown"): "STS",
    }
    for number, (model, trained_on) in enumerate(expected):
        run = paws.evaluate("bow", pairs, name=f"m{number}", **FEW)
        run.metrics.update(model=model, trained_on=trained_on)
        run.save(tmp_path / "runs" / str(number))
    run_notebook("09_suite", tmp_path / "out", runs=tmp_path / "runs", **FEW)
    found = pd.read_csv(tmp_path / "out/overall.csv").sort_values("model")
    assert found["in_domain"].tolist() == list(expected.values())
