"""From runs to a paper: the table across data sets, the power of its tests, and the folder."""

import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from statsmodels.api import OLS

import paws_utils as paws
from paws_utils.metrics import hard_pairs, measure_suite, pairwise_view, paper_files
from run_support import make_run, noisy
from support import require, run_notebook, shell

FEW = {"resamples": 50}


def independent(labels):
    """Make pairs that share no sentence."""
    rows = [(f"first {n}", f"second {n}", label) for n, label in enumerate(labels)]
    return paws.load_pairs(pd.DataFrame(rows, columns=["sentence1", "sentence2", "label"]))


def right_on(right, data, **given):
    """Make a run that is right on just these pairs."""
    says_yes = data.pairs["label"].to_numpy() == right
    return paws.evaluate(np.where(says_yes, 0.9, 0.1), data, resamples=5, **given)


def test_one_table_covers_all_data_sets_under_the_figures_names():
    splits = [paws.load_pairs(name) for name in ("sample", "sample/dev")]
    runs = [make_run(noisy(1, data=data), data=data, name="nli:org/small") for data in splits]
    runs += [make_run("majority", data=data) for data in splits]
    comparisons = paws.compare(runs, **FEW)
    header, _, best, constant, *_ = comparisons.to_markdown(
        metric="accuracy", intervals=True
    ).splitlines()
    assert header == "| Model | Sample | Sample dev | Mean |"
    board = 100 * comparisons[1].leaderboard.filter(like="accuracy").iloc[0]
    cell = "{accuracy:.1f} [{accuracy_low:.1f}, {accuracy_high:.1f}]".format(**board)
    assert best.startswith("| small |")
    assert f"| **{cell}** |" in best
    assert (best.count("§"), constant.count("§")) == (0, 3)
    assert "§" not in comparisons.to_markdown(metric="roc_auc")
    assert rf"\textbf{{{board['accuracy']:.2f}$^{{\dagger}}$}}" in comparisons.to_latex(
        decimals=2, baseline="majority"
    )
    assert "‡" in comparisons.to_markdown(baseline="small")
    assert comparisons[0].plot().axes[0].get_yticklabels()[0].get_text() == "small"
    assert (
        [*comparisons[0].curves][:1] == pairwise_view(comparisons[0])["A"].tolist()[:1] == ["small"]
    )


def test_a_model_with_one_answer_does_not_decide_the_hard_pairs():
    data = independent([0, 1] * 50)
    wrong_on = ([0, 1, 2], [0, 1, 3])
    runs = [right_on(~np.isin(range(100), rows), data, name=str(rows)) for rows in wrong_on]
    yes = make_run(np.r_[0.1, np.full(99, 0.9)], data=data, name="yes")
    (comparison,) = paws.compare([*runs, yes], **FEW)
    assert comparison.leaderboard["one_answer"].tolist() == [False, False, True]
    pairs, sentence = hard_pairs(comparison)
    assert sorted(pairs["sentence1"]) == ["first 0", "first 1"]
    assert "other than yes" in sentence


def test_a_good_model_on_rare_paraphrases_is_not_marked():
    assert right_on(np.ones(200, bool), independent([1] * 4 + [0] * 196)).one_answer() == ""


def test_the_detectable_gap_is_that_of_a_cluster_robust_regression(data_dir):
    data = paws.load_pairs("paws_wiki", data_dir=data_dir)
    groups = pd.factorize(data.pairs["group"])[0]
    a, b = (np.random.default_rng(seed).random(8000)[groups] < 0.8 for seed in (1, 2))
    runs = [right_on(right, data, name=name) for right, name in ((a, "a"), (b, "b"))]
    test = paws.compare(runs)[0].pairwise.iloc[0]
    fit = OLS(a * 1.0 - b, np.ones(8000)).fit(cov_type="cluster", cov_kwds={"groups": groups})
    assert test["accuracy_detectable"] == pytest.approx(2.80 * fit.bse[0], rel=0.05)
    needed = 8000 * (test["accuracy_detectable"] / fit.params[0]) ** 2
    assert test["accuracy_pairs_needed"] == pytest.approx(needed, abs=1)


def test_the_pairs_needed_find_the_gap_four_times_in_five():
    kinds = np.repeat([1, -1, 0], [30, 20, 150])
    data = independent([0, 1] * 100)
    runs = [right_on(kinds >= 0, data, name="a"), right_on(kinds <= 0, data, name="b")]
    (comparison,) = paws.compare(runs)
    size = int(comparison.pairwise["accuracy_pairs_needed"][0])
    assert f"would need about {round(size, -1)} pairs" in comparison.verdict
    gains = np.random.default_rng(0).choice(kinds, (2000, size))
    found = gains.mean(axis=1) > 1.96 * gains.std(axis=1) / np.sqrt(size)
    assert found.mean() == pytest.approx(0.8, abs=0.04)


def test_no_number_of_pairs_settles_a_gap_within_the_seeds_spread():
    data = independent([0, 1] * 500)
    runs = [
        right_on(np.arange(1000) < right, data, name=name, seed=seed)
        for name, seeds in (("a", (840, 973, 848)), ("b", (856, 860, 878)))
        for seed, right in enumerate(seeds)
    ]
    test = paws.compare(runs, **FEW)[0].pairwise.iloc[0]
    assert np.isnan(test["accuracy_pairs_needed"])
    assert test["accuracy_detectable"] > 2.80 * np.std([0.84, 0.973, 0.848], ddof=1) / np.sqrt(3)
    twins = paws.compare([make_run(noisy(1), name=name) for name in "ab"], **FEW)[0].pairwise
    assert twins[["accuracy_detectable", "accuracy_pairs_needed"]].isna().all(axis=None)


def test_the_methods_are_true_of_the_runs():
    tuned = paws.evaluate("edits", threshold_split="dev", limit=60, **FEW)
    seeds = [paws.evaluate(noisy(1, n), name="mine", seed=n, limit=60, **FEW) for n in range(2)]
    summary = paws.compare([tuned, *seeds], own_threshold=True, seed=3, resamples=70).summary()
    files = paper_files(summary)
    for fact in (
        f"Of these, {tuned.scores['label'].sum()} (46.7%) are paraphrases",
        "random sample of its 120 pairs",
        "model-labelled",
        "trained on Sample train",
        f"own threshold is {tuned.threshold:.6g}, which was chosen on Sample dev",
        "averaged over 2 seeds",
        f"70 bootstrap resamples (seed 3) from {tuned.scores['group'].nunique()} groups",
    ):
        assert fact in files["methods.md"]
    cited = set(re.findall(r"\[@(\w+)\]", files["methods.md"]))
    assert cited == set(re.findall(r"@\w+\{(\w+),", files["references.bib"]))
    assert "holm1979simple" in cited


def test_sentences_never_become_a_tables_columns():
    run = make_run("bow", data=independent([0, 1] * 5))
    with pytest.raises(paws.InputError, match="holds sentences"):
        paws.compare([run], **FEW).summary(by="sentence1")


@pytest.mark.parametrize(
    ("on_paws", "on_suite", "answer"),
    [
        (0.95, 0.5, "of m does not hold"),
        (0.8, 1, "of m holds"),
        (0.9, 0.8, "of m may hold"),
        (0.55, 1, "m has no PAWS score to keep"),
    ],
)
def test_the_suite_says_whether_a_paws_score_holds(on_paws, on_suite, answer):
    runs = []
    for name, share in (("sample", on_paws), ("sample/suite", on_suite)):
        data = paws.load_pairs(name)
        runs.append(right_on(np.arange(len(data.pairs)) * 0.618 % 1 < share, data, name="m"))
    (finding,) = measure_suite(runs, resamples=200).findings
    assert answer in finding
    assert "no PAWS score to hold the suite against" in measure_suite(runs[1:], **FEW).findings[0]


@pytest.mark.slow
def test_the_paper_compiles_and_holds_no_sentence(tmp_path, data_dir):
    require(shutil.which("pdflatex") and shutil.which("bibtex"), "needs pdflatex and bibtex")
    splits = [paws.load_pairs(name, data_dir=data_dir) for name in ("paws_qqp", "paws_x_de")]
    for at, data in enumerate(splits):
        models = {"bow": "bow", "a_&_α": noisy(2, 1, data), "nli:org/b": noisy(2, 2, data)}
        for number, (name, model) in enumerate(models.items()):
            run = paws.evaluate(model, data, name=name, data_dir=data_dir, resamples=5)
            run.save(tmp_path / "runs" / f"{at}{number}")
    run_notebook("03_compare", out := tmp_path / "out", runs=tmp_path / "runs", **FEW)
    assert "paper holds no sentence" in (out / "DO_NOT_SHARE.txt").read_text()
    assert "paper/methods.md" in json.loads((out / "run.json").read_text())["files"]
    paper = out / "paper"
    text = "".join(path.read_text() for path in paper.iterdir() if path.suffix != ".pdf")
    sentences = pd.concat([data.pairs[["sentence1", "sentence2"]].stack() for data in splits])
    assert not [sentence for sentence in set(sentences) - {"NS"} if sentence in text]
    assert tmp_path.name not in text
    latex = "pdflatex -halt-on-error -interaction=nonstopmode paper"
    log = shell(f"{latex} >/dev/null; bibtex paper >/dev/null; {latex} >/dev/null; {latex}", paper)
    assert not re.search("Overfull|undefined|too large", log)
    assert "PAWS-X" in (paper / "paper.bbl").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("notebook", ["01_load_data", "02_score"])
def test_a_guessed_encoding_is_on_the_first_screen(notebook, tmp_path):
    pairs = paws.load_pairs("sample").pairs.assign(note="café")
    pairs.to_csv(tmp_path / "pairs.csv", index=False, encoding="cp1252")
    given = {"dataset": tmp_path / "pairs.csv"}
    if notebook == "02_score":
        scores = pairs[["id", "note"]].assign(score=noisy(1))
        scores.to_csv(tmp_path / "scores.csv", index=False, encoding="cp1252")
        given |= {"model": f"file:{tmp_path}/scores.csv", **FEW}
    shown = run_notebook(notebook, tmp_path / "out", **given)
    files = re.findall(r"(?m)^Warning: .*?(\w+)\.csv is not Unicode", shown)
    assert files == (["pairs", "scores"] if "model" in given else ["pairs"])
