"""No two views of one comparison differ in a figure, a mark or a rounding."""

import re
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import paws_utils as paws
from paws_utils import metrics
from paws_utils.metrics import percent
from run_support import make_run, noisy

FEW = {"resamples": 60}
TITLES = {"accuracy": "Accuracy", "pr_auc": "PR-AUC", "average_precision": "Average precision"}
MODEL = st.fixed_dictionaries(
    {
        "noise": st.sampled_from([0.4, 0.9, 1.1, 1.5, 4]),
        "decimals": st.sampled_from([0, 1, 12]),
        "seeds": st.integers(1, 2),
        "unanswered": st.sampled_from([0, 0, 7]),
    }
)


@pytest.fixture(scope="module")
def sample():
    return paws.load_pairs("sample")


def runs_of(models, data):
    for number, model in enumerate(models):
        for seed in range(model["seeds"]):
            scores = noisy(model["noise"], 2 * number + seed, data).round(model["decimals"])
            scores[: model["unanswered"]] = np.nan
            yield paws.evaluate(scores, data, name=f"m{number}", seed=seed, **FEW)


def numbers(text):
    return re.findall(r"-?\d+\.\d", text)


def markdown_rows(text):
    lines = [line for line in text.splitlines() if line.startswith("| ")]
    header, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines)
    return pd.DataFrame(rows, columns=header)


@settings(max_examples=6)
@given(models=st.lists(MODEL, min_size=3, max_size=4))
def test_all_views_show_the_same_figures_and_marks(sample, models):
    comparisons = paws.compare(runs_of(models, sample), **FEW)
    (comparison,) = comparisons
    board, best = comparison.leaderboard.set_index("model"), next(iter(comparison.runs))
    summary = comparisons.summary(metric=list(TITLES), baseline=best, intervals=True)
    view = metrics.leaderboard_view(comparison)[0].set_axis(board.index)
    pairwise = comparison.pairwise.query("model_a == @best").set_index("model_b")
    for metric, title in TITLES.items():
        table, tests = metrics.breakdown(comparison, metric=metric, baseline=best)
        table, tests = table.set_index("model"), tests.set_index("model_a")
        figures = summary.figures.query("metric == @metric").set_index("model")
        expected = board[[metric, f"{metric}_low", f"{metric}_high"]].to_numpy()
        for other in (table, figures):
            np.testing.assert_array_equal(
                other.loc[board.index, ["value", "low", "high"]], expected
            )
        for p_values in (tests["p_holm"], figures["p_holm"]):
            np.testing.assert_array_equal(p_values[pairwise.index], pairwise[f"{metric}_p_holm"])

        for model, runs in comparison.runs.items():
            cell = summary.view.at[model, title]
            assert numbers(cell) == numbers(view.at[model, title])
            assert numbers(cell)[:1] == numbers(percent(board.at[model, metric]))
            assert ("§" in cell) == ("§" in view.at[model, title])
            if len(runs) == 1:
                alone = metrics.metric_view(runs[0].metrics)[0].set_index("Metric")["Percent"]
                assert numbers(alone.filter(like=title).iloc[0]) == numbers(cell)

    for model in board.index[1:]:
        is_close = board.at[model, "among_best"]
        assert ("‡" not in summary.view.at[model, "Accuracy"]) == is_close
        assert ("*" in view.at[model, "Accuracy"]) == is_close
        named = re.search(r"%\. (.*) not significantly worse", comparison.verdict)
        assert bool(named and model in named[1]) == is_close
    assert percent(board["accuracy"].iloc[0]) in comparison.verdict


def test_the_paper_has_the_figures_of_the_screen(sample):
    models = [{"noise": x, "decimals": 12, "seeds": 1, "unanswered": 0} for x in (0.5, 1, 3)]
    comparisons = paws.compare(runs_of(models, sample), **FEW)
    summary = comparisons.summary()
    files = metrics.paper_files(summary)
    assert next(iter(files)) == "summary.md"
    assert files["summary.md"] == summary.to_markdown()
    on_screen = metrics.leaderboard_view(comparisons[0])[0]
    in_paper = markdown_rows(files["leaderboard_sample_test.md"].replace("\\", ""))
    assert in_paper.equals(on_screen[in_paper.columns].astype("str"))
    assert numbers(files["summary.tex"])[:6] == numbers(files["summary.md"])[:6]


def test_a_gap_that_only_a_smaller_family_of_tests_would_find_is_marked_nowhere(sample):
    labels = sample.pairs["label"].to_numpy()
    errors = {"best": 3, "a": 10, "b": 10, "c": 10}
    runs = [
        make_run(np.where(np.arange(120) < wrong, 1 - labels, labels) * 0.8 + 0.1, name=name)
        for name, wrong in errors.items()
    ]
    comparisons = paws.compare(runs, resamples=200)
    test = comparisons[0].pairwise.iloc[0]
    assert 3 * test["accuracy_p"] < 0.05 <= test["accuracy_p_holm"]
    assert "a, b and c are not significantly worse" in comparisons[0].verdict
    assert "‡" not in "".join(comparisons.summary(baseline="best").view["Accuracy"])


@given(st.integers(0, 8000))
def test_an_accuracy_and_its_error_add_up_as_printed(right):
    accuracy = right / 8000
    assert float(percent(accuracy)) + float(percent(1 - accuracy)) == pytest.approx(100)
    assert float(percent(accuracy)) == pytest.approx(100 * accuracy, abs=0.05001)


def test_the_default_table_is_the_papers(data_dir):
    splits = [paws.load_pairs(name, data_dir=data_dir) for name in ("paws_wiki", "paws_qqp")]
    runs = [make_run(model, data=data) for data in splits for model in ("majority", "bow")]
    comparisons = paws.compare(runs, resamples=20)
    assert "of the 2 models that were run, majority" in comparisons[0].verdict
    summary = comparisons.summary()
    assert summary.view.at["bow", "PAWS-Wiki: PR-AUC"] == "**58.1**"
    assert "BOW network (published)" in summary.view.index
    view = summary.view.replace(r"[*§]", "", regex=True)
    assert list(view)[:4] == [
        f"{data}: {metric}"
        for data in ("PAWS-Wiki", "PAWS-QQP")
        for metric in ("Accuracy", "PR-AUC")
    ]
    assert view.loc["bow"].tolist()[:3] == ["44.2", "58.1", "28.2"]
    assert view.loc["majority"].tolist()[:4] == ["55.8", "n/a", "71.8", "n/a"]
    bert = view.loc["BERT (published)"].tolist()
    assert bert[:4] == ["90.4", "93.7", "85.0", "83.1"]
    assert view.at["BERT, QQP only (published)", "PAWS-QQP: Accuracy"] == "33.5"
    assert summary.table.index.tolist() == ["majority", "bow"]
    assert r"\multicolumn{2}{c}{PAWS-Wiki}" in summary.to_latex()
    assert summary.to_latex().count(r"\begin{tabular}") == 1


@pytest.mark.parametrize("metric", ["pr_auc", "roc_auc", ["f1", "PR-AUC"]])
def test_no_model_drops_out_of_a_table(sample, metric):
    only_yes = replace(sample, pairs=sample.pairs.query("label == 1"), name="yes")
    runs = [make_run("majority"), make_run(noisy(1), name="good")]
    runs.append(make_run("bow", data=replace(only_yes, name="sample/dev")))
    summary = paws.compare(runs, resamples=20).summary(metric=metric)
    assert set(summary.view.index) == set(summary.table.index) == {"majority", "good", "bow"}
    assert "undefined" in summary.notes[0]


def test_skipping_hard_pairs_earns_no_area_and_shows_everywhere(sample):
    scores = noisy(1.5)
    is_wrong = (scores >= 0.5) != sample.pairs["label"]
    runs = [
        make_run(scores, name="honest"),
        make_run(np.where(is_wrong, np.nan, scores), name="shy"),
    ]
    comparisons = paws.compare(runs, **FEW)
    (comparison,) = comparisons
    assert runs[1].metrics["average_precision"] < 0.95
    share = percent(is_wrong.mean())
    assert comparisons.summary().view.at["shy", "Unanswered"] == share
    assert metrics.metric_view(runs[1].metrics)[0]["Percent"].iloc[-1] == share
    views = [metrics.leaderboard_view(comparison)[0], metrics.pairwise_view(comparison)]
    ticks = comparison.plot().axes[0].get_yticklabels()
    for text in [
        *map(pd.DataFrame.to_csv, views),
        comparison.verdict,
        str(ticks),
        *comparison.curves,
    ]:
        assert ("shy" in text) == (f"shy ({share}% unanswered)" in text)


def test_a_constant_model_lies_at_chance_and_the_legend_names_each_line():
    curves = paws.compare([make_run("majority"), make_run(noisy(1), name="good")], **FEW)[0].curves
    ax = plt.subplots()[1]
    metrics.plot_pr_curves(curves, ax=ax)
    assert {"good", "majority", "chance"} <= {text.get_text() for text in ax.legend().get_texts()}
    lines = {line.get_label(): line for line in ax.lines}
    assert lines["good"].get_drawstyle() == "steps-post"
    assert set(lines["majority"].get_ydata()) == {56 / 120}
    recall, precision = lines["good"].get_path().vertices.T
    good = curves["good"]
    assert -np.trapezoid(precision, recall) == pytest.approx(
        -np.diff(good["recall"]) @ good["precision"][:-1]
    )


def test_each_panel_marks_the_best_of_its_own_metric(sample):
    labels = sample.pairs["label"].to_numpy()
    ranks_well = 0.01 + 0.1 * labels + np.arange(120) / 10_000  # but all below 0.5
    (comparison,) = paws.compare(
        [make_run(ranks_well, name="a"), make_run(noisy(1), name="b")], **FEW
    )
    assert list(comparison.runs) == ["b", "a"]
    best_rows = [
        [line.get_ydata().tolist() for line in axes.lines if line.get_marker() == "D"]
        for axes in comparison.plot().axes
    ]
    assert best_rows == [[[0]], [[1]]]
