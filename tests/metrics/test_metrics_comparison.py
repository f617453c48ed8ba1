import json
import shutil
import subprocess
from dataclasses import replace

import mistune
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.api import OLS

from paws_utils import InputError, evaluate
from paws_utils.metrics import (
    accuracy,
    compare,
    hard_pairs,
    language_table,
    leaderboard_view,
    load_run,
    load_runs,
    pairwise_view,
    plot_leaderboard,
    published_results,
    to_latex,
    to_markdown,
    transfer_table,
)
from paws_utils.pairs import load_pairs
from run_support import make_run, noisy
from support import ROOT, require, run_notebook

HOSTILE = [
    "<script>alert(1)</script>",
    r"$x$ 50% a_b & #1 {c} \input ~^",
    "[x](y) | *z*",
    "=1+1",
    "Ü 模型 α",
]


def test_identical_models_cannot_be_told_apart():
    (both,) = compare([make_run(noisy(1), name=name) for name in "ab"])
    test = both.pairwise.iloc[0]
    assert test[["accuracy_p", "pr_auc_p", "accuracy_p_holm", "mcnemar_p"]].tolist() == [1] * 4
    assert test["right_to_wrong"] == 0
    groups = both.runs["a"][0].scores["group"].nunique()
    none_seen = stats.binomtest(0, groups).proportion_ci().high
    assert [-test["accuracy_low"], test["accuracy_high"]] == pytest.approx([none_seen] * 2)
    assert both.leaderboard["among_best"].all()


def test_the_best_and_its_equals_are_marked():
    best = noisy(0.5)
    nearly = np.r_[1 - best[:2], best[2:]]
    scores = {"poor": noisy(5), "nearly": nearly, "best": best}
    (result,) = compare([make_run(values, name=name) for name, values in scores.items()])
    assert result.leaderboard["model"].tolist() == ["best", "nearly", "poor"]
    assert result.leaderboard["among_best"].tolist() == [True, True, False]
    assert result.pairwise.iloc[0][["right_to_wrong", "wrong_to_right"]].tolist() == [2, 0]


def test_the_paired_test_agrees_with_a_cluster_robust_regression(data_dir):
    data = load_pairs("paws_wiki", data_dir=data_dir)
    groups = pd.factorize(data.pairs["group"])[0]
    # Noise shared within a group makes rows far from independent.
    a, b = (np.random.default_rng(seed).random(groups.max() + 1)[groups] for seed in (1, 2))
    (result,) = compare([make_run(a, data=data, name="a"), make_run(b, data=data, name="b")])
    first, second = ((scores >= 0.5) == data.pairs["label"].to_numpy() for scores in (a, b))
    gain = first.astype(float) - second
    fit = OLS(gain, np.ones(len(gain))).fit(cov_type="cluster", cov_kwds={"groups": groups})
    test = result.pairwise.iloc[0]
    assert test["accuracy_p"] == pytest.approx(fit.pvalues[0], abs=0.02)
    assert test["accuracy_high"] - test["accuracy_low"] == pytest.approx(
        3.92 * fit.bse[0], rel=0.07
    )
    assert published_results(result)["accuracy"].tolist() == [0.558, 0.904, 0.919]


def test_runs_on_different_data_are_never_paired():
    data = load_pairs("sample")
    edited = replace(data, pairs=data.pairs.assign(sentence1=data.pairs["sentence1"] + "!"))
    results = compare([make_run("bow"), make_run("bow", data=edited)])
    assert [len(result.pairwise) for result in results] == [0, 0]
    assert len({result.title for result in results}) == len({result.key for result in results}) == 2


def test_seeds_share_a_row_and_other_namesakes_do_not():
    seeds = [make_run(noisy(1, seed), name="m", seed=seed) for seed in range(3)]
    other = make_run(noisy(2), name="m", seed=7, trained_on="more")
    twins = [make_run(noisy(3, seed), name="twin") for seed in range(2)]
    (result,) = compare([*seeds, other, *twins])
    board = result.leaderboard.set_index("model")
    assert board["seeds"].to_dict() == {
        "m (unknown)": 3,
        "m (more)": 1,
        "twin (3)": 1,
        "twin (4)": 1,
    }
    values = [run.metrics["accuracy"] for run in seeds]
    assert board.at["m (unknown)", "accuracy"] == pytest.approx(np.mean(values))
    assert board.at["m (unknown)", "accuracy_sd"] == pytest.approx(np.std(values, ddof=1))
    assert "±" in leaderboard_view(result)[0]["Accuracy"][0]


def test_forty_models_keep_the_power_to_tell_and_a_short_table():
    data = load_pairs("sample")
    runs = [make_run(noisy(0.3 + 0.2 * n, n, data), data=data, name=f"m{n}") for n in range(40)]
    (result,) = compare(runs, resamples=200)
    assert (len(result.pairwise), len(pairwise_view(result))) == (780, 3 * 39)
    assert not result.leaderboard["among_best"].iloc[-1]


def test_shared_errors_come_with_their_sentences():
    right = noisy(0.01)
    flipped = [
        np.where(np.isin(np.arange(120), rows), 1 - right, right) for rows in ([3, 5], [5, 9])
    ]
    (result,) = compare([make_run(scores, name=str(n)) for n, scores in enumerate(flipped)])
    pairs, sentence = hard_pairs(result)
    assert pairs["sentence1"].tolist() == [load_pairs("sample").pairs["sentence1"][5]]
    assert "wrong on 1 of 120" in sentence


def test_the_mean_over_languages_needs_all_of_them(data_dir):
    splits = [load_pairs(f"paws_x_{language}", data_dir=data_dir) for language in ("de", "zh")]
    runs = [make_run("bow", data=data) for data in splits] + [make_run("majority", data=splits[0])]
    table = language_table(compare(runs, resamples=20)).set_index("model")
    assert table.at["bow", "zh"] == runs[1].metrics["accuracy"]
    assert table.at["bow", "mean"] == pytest.approx(
        np.mean([r.metrics["accuracy"] for r in runs[:2]])
    )
    assert np.isnan(table.at["majority", "mean"])


def test_names_stay_text_in_markdown():
    results = compare([make_run(noisy(1), name=name) for name in HOSTILE], resamples=20)
    page = mistune.create_markdown(escape=False, plugins=["table", "math"])(to_markdown(results))
    for name in HOSTILE:
        assert f"<td>{mistune.escape(name)}</td>" in page


def test_the_latex_compiles_whatever_the_names(tmp_path):
    require(shutil.which("pdflatex"), "needs pdflatex")
    runs = [make_run(noisy(1), name=name) for name in HOSTILE] + [make_run("majority")]
    (tmp_path / "table.tex").write_text(to_latex(compare(runs, resamples=20)), encoding="utf-8")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table}\end{document}"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0, done.stdout.decode(errors="replace")
    assert r"\$x\$ 50\% a\_b" in (tmp_path / "table.tex").read_text(encoding="utf-8")


def test_a_stored_run_reads_back_exactly(tmp_path):
    data = load_pairs("sample")
    data.pairs.loc[:3, "id"] = ["007", "=A1", "1.10", "NA"]
    run = make_run(np.r_[np.nan, 1e-300, 0.1 + 0.2, noisy(1)[3:]], data=data)
    run.save(tmp_path)
    pd.testing.assert_frame_equal(load_run(tmp_path).scores, run.scores, check_exact=True)


def test_a_run_of_format_version_1_opens():
    run = load_run(ROOT / "tests" / "released" / "run_v1")
    assert (run.metrics["format_version"], len(run.scores)) == (1, 120)
    assert compare([run])[0].leaderboard["accuracy"][0] == pytest.approx(55 / 120)
    assert run.load_pairs().name == "sample/test"


@pytest.mark.parametrize(
    ("file", "change", "reason"),
    [
        ("UNFINISHED.txt", lambda text: "", "did not finish"),
        ("scores.csv", lambda text: text[: text.rindex("\n", 0, -1)], "does not match"),
        ("metrics.json", lambda text: text[:40], "metrics.json is damaged"),
        ("metrics.json", lambda text: text.replace('version": 1', 'version": 2'), "newer"),
    ],
)
def test_an_unsound_run_is_left_out_by_name(tmp_path, file, change, reason):
    for name in ("good", "bad"):
        make_run("bow").save(tmp_path / name)
    path = tmp_path / "bad" / file
    path.touch()
    path.write_text(change(path.read_text()))
    found, (left_out,) = load_runs(tmp_path)
    assert [run.folder.rpartition("/")[2] for run in found] == ["good"]
    assert reason in left_out
    assert "bad" in left_out


def test_runs_that_a_study_no_longer_has_are_left_out(tmp_path):
    for name in ("kept", "dropped"):
        make_run("bow", name=name).save(tmp_path / name)
    (tmp_path / "step.json").write_text(json.dumps({"runs": ["kept"]}))
    found, (left_out,) = load_runs(tmp_path)
    assert [run.metrics["name"] for run in found] == ["kept"]
    assert "dropped" in left_out


def test_a_threshold_comes_from_the_other_split_alone():
    run, dev = evaluate("bow", threshold_split="dev"), evaluate("bow", "sample/dev")
    tuned, scores, dev_scores = run.metrics["tuned"], run.scores, dev.scores

    def at(cut, table):
        return accuracy(table["label"], table["score"], threshold=cut)

    assert at(tuned["threshold"], dev_scores) == max(
        at(cut, dev_scores) for cut in [*dev_scores["score"], 2]
    )
    assert tuned["accuracy"] == at(tuned["threshold"], scores)
    with pytest.raises(InputError, match="other sentences"):
        evaluate("bow", threshold_split="test")


def test_a_predictions_file_is_not_reused_for_the_threshold(tmp_path):
    data, dev = load_pairs("sample"), load_pairs("sample", "dev")
    for split in (data, dev):
        made = split.pairs[["id", "label"]].assign(score=0.7 + 0.2 * split.pairs["label"])
        made.to_csv(tmp_path / f"{split.split}.csv", index=False)
    given = {"model": f"file:{tmp_path}/test.csv", "threshold_split": "dev", "resamples": 5}
    with pytest.raises(InputError, match="threshold_model"):
        evaluate(**given)
    tuned = evaluate(**given, threshold_model=f"file:{tmp_path}/dev.csv").metrics["tuned"]
    assert (tuned["threshold"], tuned["accuracy"]) == pytest.approx((0.8, 1))


@pytest.mark.slow
def test_the_three_notebooks_cope_with_one_class_and_no_answers(tmp_path):
    (tmp_path / "pairs.tsv").write_text("sentence1\tsentence2\tlabel\na b\tb a\t1\nc d\td c\t1\n")
    (tmp_path / "answers.csv").write_text("id,answer\n1,yes\n2,maybe\n")
    model = f"file:{tmp_path}/answers.csv"
    run = tmp_path / "run"
    run_notebook("02_score", run, dataset=tmp_path / "pairs.tsv", model=model, name=HOSTILE[1])
    metrics = json.loads((run / "metrics.json").read_text())
    assert [metrics[key] for key in ("accuracy", "unanswered", "pr_auc", "pr_auc_ci")] == [
        0.5,
        1,
        None,
        None,
    ]
    assert str(tmp_path) not in metrics["signature"]
    assert "undefined" in run_notebook("03_compare", tmp_path / "compare", runs=run)
    assert "No probes were run" in run_notebook("04_diagnose", tmp_path / "diagnose", run=run)


def test_runs_that_were_never_saved_can_be_compared():
    runs = [replace(make_run(noisy(noise), name="m"), folder="") for noise in (1, 3)]
    results = compare(iter(runs), resamples=20)
    assert isinstance(results, list)
    assert results[0].leaderboard["model"].tolist() == ["m (1)", "m (2)"]
    turned = replace(make_run("bow"), folder="", scores=runs[0].scores[::-1])
    with pytest.raises(InputError, match="rows of bow and m differ"):
        compare([runs[0], turned])


def test_compare_says_what_it_takes():
    run = make_run("bow")
    wrong = [(run, "Run"), ("outputs", "str"), (["outputs"], "str"), (([run], []), "list")]
    for given, found in [*wrong, ({"a": run}, "dict"), (run.scores, "DataFrame"), (None, "None")]:
        with pytest.raises(InputError, match=f"takes a list of runs.* of type {found}"):
            compare(given)


def test_a_constant_is_neither_shown_nor_tested_on_its_trapezoid(data_dir):
    data = load_pairs("paws_wiki", data_dir=data_dir)
    majority, bow = (make_run(model, data=data) for model in ("majority", "bow"))
    assert majority.metrics["pr_auc"] == pytest.approx(0.721)
    (result,) = compare([majority, bow], resamples=100)
    assert result.leaderboard["pr_auc"].isna().tolist() == [True, False]
    assert result.pairwise.filter(like="pr_auc").isna().all(axis=None)
    assert result.leaderboard["pr_auc"][1] == pytest.approx(0.5807, abs=5e-5)
    gap = result.pairwise["average_precision_difference"][0]
    assert gap == pytest.approx(0.442 - 0.5789, abs=1e-4)
    assert pairwise_view(result).set_index("Metric")["A − B"]["Average precision"][:5] == "-13.7"
    assert "72.1" not in to_markdown([result]) + to_latex([result])
    assert plot_leaderboard(result.leaderboard).axes[1].get_xlabel() == "PR-AUC"
    assert not result.is_changed
    (part,) = compare([make_run("bow", data=replace(data, pairs=data.pairs[:99]))], resamples=5)
    assert published_results(part).empty


def test_other_benchmarks_are_not_called_qqp():
    def runs_trained_on(first):
        data = replace(load_pairs("sample"), name="paws_qqp/dev")
        trained = first, f"{first} + paws_qqp/train"
        return [make_run(noisy(1), data=data, name="m", trained_on=each) for each in trained]

    assert "m" in set(transfer_table(compare(runs_trained_on("mine.tsv"), resamples=5))["model"])
    assert transfer_table(compare(runs_trained_on("paws_wiki/dev"), resamples=5)).empty


def test_ties_do_not_break_a_draw_in_accuracy():
    runs = [make_run("majority"), make_run(noisy(6) / 3, name="weak")]
    assert runs[0].metrics["pr_auc"] > runs[1].metrics["pr_auc"]
    assert list(compare(runs, resamples=5)[0].runs) == ["weak", "majority"]


@pytest.mark.parametrize("nothing", ["", " ", None, [], [""], iter([])])
def test_no_folder_gives_no_run(nothing):
    for load in (load_run, load_runs):
        with pytest.raises(InputError, match=r"Expected a run|No runs were given"):
            load(nothing)


def test_a_glob_gives_its_runs(tmp_path):
    make_run("bow").save(tmp_path / "a")
    assert [run.title for run in load_runs(tmp_path.glob("*"))[0]] == ["bow on sample/test"]


@pytest.fixture
def received(tmp_path, monkeypatch):
    """A run of a function that counts its calls in a file, opened by a user who did not make it."""
    (tmp_path / "theirs.py").write_text(
        "def score(a, b, level=0.2):\n    open('called', 'w').close()\n    return level\n"
    )
    monkeypatch.chdir(tmp_path)
    evaluate("python:theirs.score", options="{level: 0.3}", resamples=5).save("run")
    assert load_run("run").load_scorer().model == "python:theirs.score"
    (tmp_path / "called").unlink()
    monkeypatch.setenv("PAWS_CACHE_DIR", str(tmp_path / "another user"))
    return load_run("run")


def test_a_received_run_loads_its_model_only_when_asked(received, tmp_path):
    compare([received], resamples=5), received.errors()
    for given in ({}, {"model": "python:theirs.score"}):
        with pytest.raises(InputError, match=r"model='python:theirs.score', options=..level"):
            received.load_scorer(**given)
    assert not (tmp_path / "called").exists()
    received.load_scorer(model="python:theirs.score", options={"level": 0.3})
    assert (tmp_path / "called").exists()


@pytest.mark.slow
def test_04_diagnose_probes_a_received_run_only_when_asked(received, tmp_path):
    given = {"run": tmp_path / "run", "probe_pairs": 5, "resamples": 5}
    assert "If you trust it" in run_notebook("04_diagnose", tmp_path / "out", **given)
    assert not (tmp_path / "called").exists()
    asked = {"model": "python:theirs.score", "options": "{level: 0.3}"}
    run_notebook("04_diagnose", tmp_path / "out", **given, **asked)
    assert (tmp_path / "out" / "probes.csv").exists()
    # A constant has no variance, and yet 120 pairs cannot pin its area down.
    ranking = pd.read_csv(tmp_path / "out" / "ranking.csv").iloc[0]
    assert ranking["low"] < ranking["roc_area"] == 0.5 < ranking["high"]


@pytest.mark.parametrize("model", ["classifier:x", " embedding :x", "llm:x", "api:x", "nli:x"])
def test_no_model_that_can_run_code_or_call_a_server_loads_unasked(received, model):
    received.metrics["parameters"] |= {"model": model, "options": {}}
    with pytest.raises(InputError, match="not used in this workspace"):
        received.load_scorer()
