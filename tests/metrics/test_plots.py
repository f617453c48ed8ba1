"""Every public plot: the data that it draws, `ax=`, its labels, and how it shows in a notebook."""

import importlib
import io
from dataclasses import replace
from functools import partial
from itertools import combinations

import matplotlib.pyplot as plt
import nbclient
import nbformat
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from sklearn.metrics import confusion_matrix, precision_recall_curve

from paws_utils import InputError, diagnosis, finetune, indices, metrics, pairs, ratings
from ratings_support import study
from run_support import make_run, noisy

LONG = "an organisation/a model with a very long name, {} of its kind, tuned on much more data"
HISTORY = pd.DataFrame(
    {
        "step": [1, 2, 3],
        "training_loss": [0.9, 0.5, 0.6],
        "running_mean": [0.9, 0.7, 0.65],
        "validation_loss": [np.nan, 0.8, 0.75],
    }
)
PROBES = pd.DataFrame({"probe": ["itself", "shuffled"], "as_expected": [1, 0.25]})
PANELS = {
    "by_label": 1,
    "confusion": 1,
    "cross_ratings": 2,
    "diagnosis": 3,
    "dimension_correlations": 2,
    "index_correlations": 1,
    "kappas": 1,
    "leaderboard": 2,
    "loss": 1,
    "machine_kappas": 1,
    "pr_curves": 1,
    "pr_panels": 2,
    "predictions": 2,
    "rater_kappas": 2,
    "reliability": 2,
    "scores": 1,
    "slices": 1,
}


@pytest.fixture(scope="module")
def plots():
    """Give each plot with its arguments, on the sample under long names."""
    runs = [make_run(noisy(n), name=LONG.format(f"number {n}")) for n in (1, 4)]
    scores, (compared,) = runs[0].scores, metrics.compare(runs, resamples=50)
    measures = pairs.word_measures(pairs.load_pairs("sample").pairs)
    kinds = pd.DataFrame({LONG: [LONG.format(n % 3) for n in range(120)]})
    rated = ratings.load_ratings("sample")
    kept = ["entailment", "paraphrase_quality"]
    table = rated.table[rated.table["dimension"].isin(kept)]
    rated = replace(
        rated,
        table=table.assign(rater="annotator_" + table["rater"] + "_of_the_second_round"),
        rubric=replace(rated.rubric, dimensions=tuple(rated.rubric[name] for name in kept)),
    )
    agreement = ratings.measure_agreement(rated, resamples=50)
    machines = ratings.measure_machines(
        ratings.load_ratings("sample", machines="sample"), resamples=20
    )
    gold = indices.load_gold()
    gold = replace(gold, values=gold.values[kept])
    found = indices.compute_indices(gold.items, entailer=False)
    predicted = gold.values.melt(var_name="dimension", value_name="gold").dropna()
    gold_table = ratings.gold_table(ratings.adjudicate(rated))
    curves = {run.metrics["name"]: metrics.pr_curve(run.scores) for run in runs}
    calls = [
        partial(pairs.plot_by_label, measures, scores["label"], "overlap"),
        partial(finetune.plot_loss, HISTORY),
        partial(metrics.plot_pr_curves, curves, title="sample"),
        partial(metrics.plot_pr_panels, {"both": curves, "one": dict([*curves.items()][1:])}),
        partial(metrics.plot_confusion, metrics.confusion_table(scores)),
        partial(metrics.plot_scores, scores),
        partial(metrics.plot_reliability, metrics.calibration(scores)[1]),
        partial(metrics.plot_leaderboard, compared.leaderboard, title="sample"),
        partial(diagnosis.plot_diagnosis, scores, measures, PROBES),
        partial(diagnosis.plot_slices, diagnosis.slice_table(scores, kinds, resamples=50)),
        partial(ratings.plot_kappas, agreement),
        partial(ratings.plot_rater_kappas, agreement),
        partial(ratings.plot_machine_kappas, machines.table),
        partial(ratings.plot_cross_ratings, ratings.cross_ratings(rated), rated),
        partial(
            ratings.plot_dimension_correlations,
            ratings.dimension_correlations(gold_table, rated.rubric),
            rated,
        ),
        partial(
            indices.plot_index_correlations, gold, found, indices.correlate_indices(gold, found)
        ),
        partial(indices.plot_predictions, gold, predicted.assign(predicted=predicted["gold"] / 2)),
    ]
    return {call.func.__name__.removeprefix("plot_"): call for call in calls}


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def same(found, expected):
    np.testing.assert_allclose(np.ma.filled(found, np.nan), np.asarray(expected, dtype=float))


def texts(labels):
    return [label.get_text() for label in labels]


def ends(lines):
    return [segment[:, 0] for segment in lines.get_segments()]


def test_every_public_plot_is_tested():
    modules = ("pairs", "metrics", "diagnosis", "finetune", "ratings", "indices")
    names = [name for m in modules for name in importlib.import_module(f"paws_utils.{m}").__all__]
    assert sorted(name[5:] for name in names if name.startswith("plot_")) == list(PANELS)


@pytest.mark.parametrize("name", PANELS)
def test_given_axes_are_all_that_a_plot_touches(plots, name):
    figure = Figure()
    other, *given = figure.subplots(1, PANELS[name] + 1)

    def outside():
        places = [axes.get_position().bounds for axes in figure.axes]
        return figure.get_children(), other.get_children(), figure.get_label(), places

    before = outside()
    assert plots[name](ax=given[0] if len(given) == 1 else np.array(given)) is figure
    assert outside() == before
    assert all(axes.has_data() for axes in given)
    assert any(axes.get_legend() for axes in given) == bool(plots[name]().legends)
    with pytest.raises(InputError, match=r"plt\.subplots"):
        plots[name](ax=given[1:])


@pytest.mark.parametrize("name", PANELS)
def test_a_restyled_figure_saves_again_with_readable_labels(plots, name):
    figure = plots[name]()
    assert figure.get_label().endswith(".")
    figure.savefig(io.BytesIO(), dpi=30)
    figure.axes[0].set_ylabel("A new\nand taller\nlabel", size=13)
    figure.savefig(io.BytesIO(), dpi=figure.dpi)
    drawn = figure.get_tightbbox().extents
    assert min(drawn[:2]) >= 0
    assert (drawn[2:] <= figure.get_size_inches()).all()
    assert not [text for text in texts(figure.findobj(Text)) if "kappa_" in text]
    for axes in figure.axes:
        for labels in (axes.get_xticklabels(), axes.get_yticklabels()):
            assert len(set(texts(labels))) == len(labels)
            boxes = [label.get_window_extent() for label in labels if not label.get_rotation()]
            assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


@pytest.mark.parametrize("name", PANELS)
def test_pyplot_goes_on_with_a_plot(plots, name):
    figure = plots[name]()
    assert plt.title("Mine").figure is plt.gcf() is figure
    assert plt.gca().has_data()


def test_a_model_keeps_its_colour_from_panel_to_panel(plots):
    both, one = plots["pr_panels"]().axes
    assert both.lines[0].get_color() != both.lines[2].get_color() == one.lines[0].get_color()
    same(one.lines[0].get_xydata(), both.lines[2].get_xydata())


def test_recall_runs_along_and_precision_up(plots):
    scores = plots["scores"].args[0]
    precision, recall, _ = precision_recall_curve(scores["label"], scores["score"])
    (axes,) = plots["pr_curves"]().axes
    curve, dot, _, _, chance, _ = axes.lines
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("Recall", "Precision")
    same(curve.get_xydata(), np.c_[recall, precision])
    yes, true = scores["score"] >= 0.5, scores["label"] == 1
    same(dot.get_xydata(), [[yes[true].mean(), true[yes].mean()]])
    same(chance.get_ydata(), [true.mean()] * 2)


def test_confusion_has_a_row_for_each_label(plots):
    scores = plots["scores"].args[0]
    (axes,) = plots["confusion"]().axes
    expected = confusion_matrix(scores["label"], scores["score"] >= 0.5)
    assert expected[0, 1] != expected[1, 0]
    same(axes.images[0].get_array(), expected)
    assert texts(axes.texts) == list(map(str, expected.flat))
    assert texts(axes.get_yticklabels()) == ["not a paraphrase", "paraphrase"]


def test_histograms_count_each_label(plots):
    scores, measures = plots["scores"].args[0], plots["by_label"].args[0]
    outlines = {patch.get_label(): patch for patch in plots["scores"]().axes[0].patches}
    steps = plots["by_label"]().axes[0].patches
    for label, name in enumerate(["not a paraphrase", "paraphrase"]):
        chosen = scores["label"] == label
        counts = np.histogram(scores["score"][chosen], 25, (0, 1))[0]
        same(outlines[name].get_xy()[1:50:2, 1], counts)
        (step,) = [step for step in steps if step.get_label().lower().startswith(name)]
        counts = np.histogram(measures["overlap"][chosen], 25, (0, 1))[0]
        same(step.get_data().values, counts / chosen.sum())


def test_reliability_draws_the_share_against_the_score(plots):
    (bins,), (top, bottom) = plots["reliability"].args, plots["reliability"]().axes
    same(top.lines[1].get_xydata(), bins[["mean_score", "paraphrase_share"]])
    same([bar.get_height() for bar in bottom.patches], bins["pairs"])


def test_the_leaderboard_draws_each_model_on_its_row(plots):
    (board,), panels = plots["leaderboard"].args, plots["leaderboard"]().axes
    for axes, name in zip(panels, ("accuracy", "pr_auc"), strict=True):
        best, worse = axes.lines[:2]
        same([*best.get_xydata(), *worse.get_xydata()], np.c_[board[name], [0, 1]])
        same(ends(axes.collections[0]), board[[f"{name}_low", f"{name}_high"]])
        assert worse.get_label() == "significantly worse"
    assert texts(panels[0].get_yticklabels()) == board["model"].tolist()


def test_the_losses(plots):
    columns = ["training_loss", "running_mean", "validation_loss"]
    for line, column in zip(plots["loss"]().axes[0].lines, columns, strict=True):
        same(line.get_xydata(), HISTORY[["step", column]].dropna())


def test_kappas_by_dimension_and_by_pair_of_raters(plots):
    (agreement,), (axes,) = plots["kappas"].args, plots["kappas"]().axes
    assert texts(axes.get_yticklabels()) == ["entailment", "paraphrase quality"]
    for at, weights in enumerate(["linear", "quadratic"]):
        rows = agreement.table[agreement.table["coefficient"] == f"kappa_{weights}"]
        assert axes.lines[at].get_label() == f"{weights.title()} kappa"
        same(axes.lines[at].get_xydata().round(9)[:, 0], rows["value"])
        same(ends(axes.collections[at]), rows[["low", "high"]])
    rows = agreement.pairs.query("coefficient == 'exact' and dimension == 'paraphrase_quality'")
    ab, ac, bc = rows["value"]
    matrix = plots["rater_kappas"](coefficient="exact").axes[1].images[0].get_array()
    same(matrix, [[np.nan, ab, ac], [ab, np.nan, bc], [ac, bc, np.nan]])
    with pytest.raises(InputError, match="Did you mean 'kappa'"):
        plots["rater_kappas"](coefficient="kapa")


def test_cross_ratings_have_a_row_for_each_rating_of_the_first_rater():
    rated = study([[1, 2], [1, 2], [2, 2]], 1, 2)
    (axes,) = ratings.plot_cross_ratings(ratings.cross_ratings(rated), rated).axes
    same(axes.images[0].get_array(), [[np.nan, 2], [np.nan, 1]])
    assert (axes.get_ylabel(), axes.get_xlabel()) == ("Rating by R1", "Rating by R2")


def test_correlations_and_predictions(plots):
    table, panels = plots["dimension_correlations"].args[0], plots["dimension_correlations"]().axes
    same([axes.images[0].get_array()[0] for axes in panels[:2]], table[["r", "r_provisional"]].T)
    gold, found, _ = plots["index_correlations"].args
    axes = plots["index_correlations"]().axes[0]
    assert texts(axes.get_xticklabels()) == list(found.values)
    same(axes.images[0].get_array(), [found.values.corrwith(gold.values[d]) for d in gold.values])
    for axes, name in zip(plots["predictions"]().axes, gold.values, strict=True):
        values = gold.values[name].dropna()
        same(axes.collections[0].get_offsets(), np.c_[values, values / 2])
        assert axes.get_title() == name.replace("_", " ")


@pytest.mark.slow
def test_results_show_once_when_they_end_a_cell():
    plots = [
        "from paws_utils import metrics, ratings\nrun = metrics.evaluate('bow')\nrun.plot()",
        "import matplotlib.pyplot as plt\nrun.plot(ax=plt.subplots()[1])",
        "run.plot(); plt.title('Mine');",
        "run.plot().show()",
        "run.plot(), len(run.errors())",
    ]
    results = [
        "metrics.compare([run], resamples=20)",
        "metrics.compare([run], resamples=20)[0]",
        "ratings.measure_agreement(ratings.load_ratings('sample'), resamples=20)",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, plots + results)))
    shown = [cell.outputs for cell in nbclient.execute(notebook).cells]
    pictures = [sum("image/png" in output.get("data", {}) for output in own) for own in shown]
    assert pictures == [1] * len(plots) + [0] * len(results)
    (boards,), (board,), (agreement,) = ([o.data for o in own] for own in shown[len(plots) :])
    assert boards["text/html"] == board["text/html"]
    for bundle, text in ((boards, "45.8"), (board, "45.8"), (agreement, "entailment")):
        assert "<table" in bundle["text/html"]
        assert text in bundle["text/html"]
        assert text in bundle["text/plain"]
