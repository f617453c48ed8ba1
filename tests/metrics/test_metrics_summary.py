"""The table for a paper: its figures against scikit-learn, its names, and its LaTeX."""

import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import paws_utils as paws
from paws_utils._core.export import latex_table, markdown_table
from paws_utils.metrics import breakdown, paper_names, pr_auc
from run_support import make_run, noisy
from support import require, run_notebook, shell

FEW = {"resamples": 100}
ORACLES = {
    "accuracy": lambda labels, scores: sk.accuracy_score(labels, scores >= 0.5),
    "F1": lambda labels, scores: sk.f1_score(labels, scores >= 0.5),
    "PR-AUC": pr_auc,
    "average precision": sk.average_precision_score,
    "roc_auc": sk.roc_auc_score,
}
BY = pd.DataFrame({"half": np.arange(120) // 90, "third": np.arange(120) % 3})


@pytest.fixture(scope="module")
def comparison():
    seeds = [make_run(noisy(2, seed), name="seeded", seed=seed) for seed in range(3)]
    return paws.compare([*seeds, make_run(noisy(0.5), name="good"), make_run("majority")], **FEW)[0]


@pytest.mark.parametrize("metric", ORACLES)
def test_each_part_and_mean_is_scikit_learns(comparison, metric):
    if metric != "PR-AUC":  # the others hold with ties too
        tied = [make_run(noisy(2, seed).round(1), name="seeded", seed=seed) for seed in range(3)]
        (comparison,) = paws.compare(tied, **FEW)
    table = breakdown(comparison, metric=metric, by=BY, **FEW)[0]
    table = table[table["model"] == "seeded"].set_index(["half", "third"])
    by_seed = pd.DataFrame(
        {key: ORACLES[metric](part["label"], part["score"]) for key, part in parts}
        for parts in (run.scores.groupby([BY.half, BY.third]) for run in comparison.runs["seeded"])
    )
    for (half, third), values in by_seed.items():
        row = table.loc[(str(half), str(third))]
        assert (row["value"], row["sd"]) == pytest.approx((values.mean(), values.std()))
    overall = table.loc[("mean", "mean")]
    assert (overall["value"], overall["n"]) == pytest.approx((by_seed.mean(axis=None), 120))
    assert table.eval("(low < value) & (value <= high)").all()


def test_a_whole_split_agrees_with_the_leaderboard(comparison):
    table, tests = breakdown(comparison, **FEW)
    board, pairwise = comparison.leaderboard, comparison.pairwise
    ours = table[["value", "low", "high"]]
    np.testing.assert_allclose(ours, board[["accuracy", "accuracy_low", "accuracy_high"]])
    np.testing.assert_allclose(tests["p_holm"], pairwise["accuracy_p_holm"])
    against = breakdown(comparison, baseline="seeded", **FEW)[1]
    assert against[["model_a", "model_b"]].to_numpy().tolist() == [
        ["good", "seeded"],
        ["majority", "seeded"],
    ]
    assert against["difference"][0] == pytest.approx(pairwise["accuracy_difference"][0])


def test_one_models_ties_cost_only_that_model_its_pr_auc():
    runs = [make_run(noisy(1), name="fine"), make_run(np.full(120, 0.4), name="constant")]
    (comparison,) = paws.compare(runs, **FEW)
    trapezoids = breakdown(comparison, metric="pr_auc")[0]["value"]
    assert trapezoids.tolist() == pytest.approx([runs[0].metrics["pr_auc"], np.nan], nan_ok=True)
    expected = [
        sk.average_precision_score(run.scores["label"], run.scores["score"]) for run in runs
    ]
    steps = breakdown(comparison, metric="average_precision")[0]["value"]
    assert steps.tolist() == pytest.approx(expected)


def test_areas_are_undefined_for_a_constant_and_for_one_class(comparison):
    table = breakdown(comparison, metric="pr_auc", **FEW)[0].set_index("model")
    assert table["value"].isna().to_dict() == {"good": False, "seeded": False, "majority": True}
    labels = comparison.runs["good"][0].scores[["label"]]
    assert breakdown(comparison, metric="roc_auc", by=labels, **FEW)[0]["value"].isna().all()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"metric": "auc"}, "Unknown metric"),
        ({"baseline": "god"}, "Did you mean 'good'"),
        ({"by": BY.head()}, "a row for each"),
        ({"by": BY.rename(columns={"half": "model_a"})}, "its own column 'model_a'"),
        ({"by": pd.DataFrame({"id": range(120)})}, "too many"),
    ],
)
def test_a_faulty_breakdown_is_refused(comparison, given, message):
    with pytest.raises(paws.InputError, match=message):
        breakdown(comparison, **given)


def test_names_for_a_paper_hold_no_paths_and_stay_distinct():
    names = {
        "file:.../my runs/bert_{dataset}_seed{seed}.csv": "bert",
        "file:a/scores.csv": "a scores",
        "file:b/scores.csv": "b scores",
        "classifier:outputs/tuned/wiki/model": "wiki",
        "nli:org/small": "nli org small",
        "classifier:org/small": "classifier org small",
        "api:llama3:8b": "llama3:8b",
        "edits (paws_wiki/dev + .../data/more pairs.tsv)": "edits (PAWS-Wiki dev + more pairs)",
        "BERT w/o PAWS": "BERT w/o PAWS",
        "paws_qqp/dev": "PAWS-QQP",
        "paraphrasus/test (sample of 50)": "PARAPHRASUS (sample of 50)",
        "outputs/study/set/challenge.csv": "challenge",
    }
    assert paper_names(names) == names


def test_only_figures_are_set_in_bold():
    rows = [["Model", "a_b"], ["**mine** & co", "**91.0 ± 0.2†**"]]
    assert r"| \*\*mine\*\* &amp; co | **91.0 ± 0.2†** |" in markdown_table(rows)
    assert r"{*}{*} \& co & \textbf{91.0{\tiny$\pm$0.2}$^{\dagger}$}" in latex_table(rows, "", "x")


@pytest.mark.slow
def test_a_summary_of_three_models_three_seeds_and_five_data_sets(tmp_path):
    require(shutil.which("pdflatex"), "needs pdflatex")
    own = tmp_path / "my_pairs.tsv"
    paws.load_pairs("sample").pairs.head(70).to_csv(own, sep="\t", index=False)
    runs = []
    for number, dataset in enumerate(["sample", "sample/dev", "sample/train", "sample/suite", own]):
        data = paws.load_pairs(dataset)
        if dataset != own:  # as files of one's own, since the sample would be left out
            data.pairs.to_csv(dataset := tmp_path / f"{data.split}.tsv", sep="\t", index=False)
        for model, noise in (("good_&_α", 0.5), ("fair", 2), ("poor", 9)):
            for seed in range(3):
                scores = data.pairs[["id"]].assign(score=noisy(noise, seed, data))
                (folder := tmp_path / str(number) / model).mkdir(parents=True, exist_ok=True)
                scores.to_csv(folder / f"{seed}.csv", index=False)
                runs.append(
                    paws.evaluate(
                        f"file:{folder}/{{seed}}.csv", dataset, name=model, seed=seed, resamples=5
                    )
                )
                runs[-1].save(tmp_path / "runs" / str(len(runs)))
    out = tmp_path / "out"
    run_notebook(
        "03_compare", out, runs=tmp_path / "runs", baseline="fair", metric="accuracy", **FEW
    )
    found = pd.DataFrame(run.metrics for run in runs)
    found["value"] = 100 * (1 - found["suite_error"]).fillna(found["accuracy"])
    expected = found.pivot_table("value", "name", "data")
    summary = pd.read_csv(out / "summary.csv", index_col="model")
    assert summary.index.tolist() == ["good_&_α", "fair", "poor"]
    for model, row in summary.iterrows():
        wanted = [*sorted(expected.loc[model]), expected.loc[model].mean()]
        assert [*sorted(row.drop("mean")), row["mean"]] == pytest.approx(wanted)
    _, _, good, fair, poor, *_ = (text := (out / "summary.md").read_text()).splitlines()
    assert (good.count("**"), good.count("±")) == (12, 6)
    assert ("†" in good, "†" in fair + poor, "**" in fair + poor) == (True, False, False)
    for unwanted in (tmp_path.name, ".tsv", "unknown", "trapezoid"):
        assert unwanted not in text + (out / "summary.tex").read_text()
    assert not pd.read_csv(out / "leaderboard.csv")["data"].str.contains("suite.tsv").any()
    (out / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{summary}\end{document}"
    )
    assert "Overfull" not in shell("pdflatex -interaction=nonstopmode paper.tex", out)


def test_a_table_too_long_for_a_page_goes_on_over_several(tmp_path):
    require(shutil.which("pdflatex"), "needs pdflatex")
    rows = [["Index", *"ABCDEFGH"], *([f"row{n}x", *["0.123"] * 8] for n in range(100))]
    (tmp_path / "table.tex").write_text(text := latex_table(rows, "A caption.", "long"))
    assert [text.count(f"row{n}x") for n in range(100)] == [1] * 100
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table}\end{document}"
    )
    log = shell("pdflatex -halt-on-error paper.tex", tmp_path)
    assert "Overfull" not in log
    assert "too large" not in log


@pytest.mark.slow
def test_the_summary_ranks_on_real_data_that_the_models_share(tmp_path):
    first, second = (paws.load_pairs(name).pairs for name in ("sample/train", "sample/dev"))
    perfect = {"model": 0.7 + 0.2 * first["label"].to_numpy(), "threshold": 0.8, "dataset": first}
    runs = [
        {"model": "bow", "dataset": "sample"},
        {"model": "bow", "dataset": first, "dataset_name": "First", "limit": 50},
        {"model": "bow", "dataset": first, "dataset_name": "First"},
        {"model": "bow", "dataset": second, "dataset_name": "Second"},
        *({**perfect, "name": name, "dataset_name": "First"} for name in ("one", "two")),
    ]
    for number, given in enumerate(runs):
        paws.evaluate(**given, resamples=5).save(tmp_path / "runs" / str(number))
    given = {"runs": tmp_path / "runs", "own_threshold": True, "metric": "accuracy"}
    shown = run_notebook("03_compare", out := tmp_path / "out", **given, **FEW)
    summary = pd.read_csv(out / "summary.csv", index_col="model")
    assert [name for name in summary if "0.5" not in name] == ["First", "Second", "mean"]
    assert summary.index[-1] == "bow"
    assert summary["mean"].dropna().index.tolist() == ["bow"]
    assert "**" not in (out / "summary.md").read_text().splitlines()[4].split("|")[2]
    assert "other than bow are wrong on 0 of 200 pairs" in shown
    assert not list(out.glob("hard_pairs*first.csv"))


@pytest.mark.slow
@pytest.mark.parametrize("notebook", ["03_compare", "09_suite"])
def test_an_empty_list_of_runs_gives_no_demonstration(notebook, tmp_path):
    with pytest.raises(Exception, match="No runs were given"):
        run_notebook(notebook, tmp_path, runs=[])
