"""The notebooks as people use them: in a live kernel, with cells edited and run out of order."""

import json
import random
import re

import nbformat
import openpyxl
import pandas as pd
import papermill
import pytest

import paws_utils as paws
from lab_support import IMPORTS, LAST, PARAMETERS, Lab
from ratings_support import edit_queue, read_queue
from support import ROOT, run_notebook

ONE_DIMENSION = "{dimensions: {entailment: {min: 1, max: 6}}}"


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("PAWS_WORKSPACE", str(tmp_path))
    return tmp_path


@pytest.fixture
def open_notebook():
    opened = []

    def open_notebook(stem, started_in=None, draws=False, **parameters):
        opened.append(Lab(ROOT / "notebooks" / f"{stem}.ipynb", started_in))
        opened[-1].set(**parameters)
        if not draws:
            opened[-1].skip_drawing()
        return opened[-1]

    yield open_notebook
    for lab in opened:
        lab.close()


def files(folder):
    paths = [path for path in folder.iterdir() if path.is_file() and path.name != "run.json"]
    return {path.name: path.read_bytes() for path in paths}


def pasted(lab):
    """Give the parameters that a notebook's last cell hands on."""
    exec(lab.run("report.hand_on("), {}, given := {})
    return given


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb"))[1:], ids=lambda p: p.stem)
def test_a_notebook_tells_its_report_of_every_parameter(path):
    cells = [cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    told = set(re.findall(r"\w+", cells[1]))
    assert set(papermill.inspect_notebook(path)) <= told


def test_no_order_of_cells_loses_or_mixes_a_run(open_notebook, workspace):
    lab, saved = open_notebook("02_score", resamples=20), workspace / "outputs" / "02_score"
    lab.run()
    whole = files(saved)
    for cells in (["paws.evaluate("], [IMPORTS], [IMPORTS, "plot_scores("]):
        lab.set(output_dir=f"copy{len(cells[-1])}")
        lab.run(PARAMETERS, *cells, LAST)
        assert files(workspace / f"copy{len(cells[-1])}") == whole

    lab.set(model="edits", output_dir="outputs/other")
    assert "Nothing was saved: model changed" in lab.run(PARAMETERS, LAST, fails=True)
    assert "Nothing was saved" in lab.run("paws.evaluate(", "plot_scores(", LAST, fails=True)
    assert not (workspace / "outputs" / "other").exists()

    lab.set(output_dir="outputs/02_score")
    lab.insert("report.table(scores.head(2), 'middle')", after="plot_scores(")
    lab.run()
    assert paws.load_run(saved).metrics["model"] == "edits"
    assert (saved / "middle.csv").exists()
    assert [files(earlier) for earlier in (saved / "earlier").iterdir()] == [whole]
    # Only a probability has a reliability plot, and it must not stay behind.
    assert "reliability.png" in files(saved)
    lab.set(model="bow")
    lab.run()
    assert files(saved).keys() == {*whole, "middle.csv"}


@pytest.mark.slow
def test_cells_of_ones_own_are_saved_and_start_no_other_run(open_notebook, workspace):
    lab = open_notebook("02_score", draws=True, resamples=20)
    saved = workspace / "outputs" / "02_score"
    lab.run()
    whole = files(saved)
    manual = re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs/jupyterlab.md").read_text())[1]
    lab.insert(manual, after="run.plot()")
    for _ in range(2):
        lab.run()
        assert files(saved)["pr_curve.png"] != whole["pr_curve.png"]
    lab.edit('"pr_curve")  # shown', '"mine")  # shown')
    lab.run('"mine"', LAST)
    assert {"mine.png", "pr_curve.png"} <= files(saved).keys()
    lab.run()
    assert files(saved)["pr_curve.png"] == whole["pr_curve.png"]

    lab.insert("report.table(scores.head(1), 'extra')\nreport.save(scores.head(1), 'more.csv')")
    for rows, cells in ((2, ["'extra'"]), (3, ["'extra'"]), (4, [])):
        lab.edit(f"head({rows - 1}), 'extra'", f"head({rows}), 'extra'")
        lab.edit(f"head({rows - 1}), 'more", f"head({rows}), 'more")
        lab.run(*cells)
        assert [len(pd.read_csv(saved / name)) for name in ("extra.csv", "more.csv")] == [rows] * 2
    assert not (saved / "earlier").exists()

    whole = files(saved)
    lab.set(model="majority")
    lab.run()
    assert pd.read_csv(saved / "extra.csv")["score"].tolist() == [0] * 4
    assert [files(earlier) for earlier in (saved / "earlier").iterdir()] == [whole]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stem", "quick", "wrong"),
    [
        ("06_agreement", {"rubric": ONE_DIMENSION, "resamples": 20}, {"ratings": "absent.csv"}),
        ("06_agreement", {"rubric": ONE_DIMENSION, "resamples": 20}, {"weights": "odd"}),
        ("07_gold", {"rubric": ONE_DIMENSION}, {"ratings": "absent.csv"}),
        ("10_challenge", {"max_sentences": 40}, {"sentences": "absent.txt"}),
        ("11_machine_raters", {"resamples": 20}, {"ratings": "absent.csv"}),
    ],
)
def test_a_failed_cell_saves_no_earlier_result(open_notebook, workspace, stem, quick, wrong):
    lab = open_notebook(stem, **quick)
    lab.run()
    lab.set(**wrong, output_dir="new")
    lab.run(fails=True)
    refusal = lab.run(LAST, fails=True)
    assert "Nothing was saved" in refusal
    assert ("agreement" if "weights" in wrong else next(iter(wrong))) in refusal
    assert not (workspace / "new").exists()


@pytest.mark.slow
def test_run_all_with_an_unchanged_function_moves_nothing(open_notebook, workspace):
    saved = workspace / "outputs" / "02_score"
    function = "\ndef model(first, second):\n    return float(len(first) > len(second))"
    for _ in range(2):  # The second kernel stands for the next day.
        lab = open_notebook("02_score", resamples=20)
        lab.cells[0].source += function
        lab.run()
    lab.run()
    assert not (saved / "earlier").exists()
    assert json.loads((saved / "run.json").read_text())["parameters"]["model"] == "<function model>"
    before = files(saved)
    lab.edit("len(first) > len", "len(first) < len")
    lab.run()
    assert [files(earlier) for earlier in (saved / "earlier").iterdir()] == [before]


@pytest.mark.slow
def test_a_changed_summary_renews_the_files_for_the_paper(open_notebook, workspace):
    lab, saved = open_notebook("03_compare", resamples=20), workspace / "outputs" / "03_compare"
    lab.run()
    before = (saved / "paper" / "summary.md").read_text()
    lab.edit("comparisons.summary(", "comparisons.summary(decimals=2, ")
    shown = lab.run("comparisons.summary(", LAST)
    for text in (
        shown,
        *((saved / name).read_text() for name in ("summary.md", "paper/summary.md")),
    ):
        assert "83.33" in text
    assert [file.read_text() for file in saved.glob("earlier/*/paper/summary.md")] == [before]

    # What a cell no longer shows leaves the folder too.
    lab.edit('report.save(summary.figures, "summary_figures.csv")', "")
    lab.run("comparisons.summary(")
    assert not (saved / "summary_figures.csv").exists()
    assert list(saved.glob("earlier/*/summary_figures.csv"))


@pytest.mark.slow
def test_more_labels_renew_the_estimates(open_notebook, workspace):
    lab, saved = open_notebook("12_few_labels"), workspace / "outputs" / "12_few_labels"
    lab.run()
    labels = paws.load_pairs("sample").pairs.set_index("id")["label"]

    def label(rows):
        sheet = pd.read_excel(saved / "to_label.xlsx", dtype={"id": str}, engine="openpyxl")
        book = openpyxl.load_workbook(saved / "to_label.xlsx")
        for row, name in enumerate(sheet["id"].head(rows), 2):
            book.worksheets[0].cell(row, list(sheet).index("label") + 1, int(labels[name]))
        book.save(saved / "to_label.xlsx")

    label(30)
    lab.run()
    before = (saved / "estimates.csv").read_text()
    label(60)
    shown = lab.run("collect_labels(", "estimates = pd.DataFrame()", LAST)
    assert "from 60 labels" in shown
    assert (saved / "estimates.csv").read_text() != before
    assert all(f"{x:.3f}" in shown for x in pd.read_csv(saved / "estimates.csv")["low"].dropna())
    assert sorted(saved.glob("earlier/*/estimates.csv"))[-1].read_text() == before


SEQUENCES = {
    "02_score": (
        {"resamples": 20, "limit": 40},
        [
            {"model": "bow", "seed": 0},
            {"model": "majority", "seed": 0},
            {"model": "bow", "seed": 1},
        ],
        [{"model": "absent", "seed": 0}],
        {"paws.evaluate(": "scores", "plot_scores(": "results", LAST: "scores.tail()"},
    ),
    "07_gold": (
        {"rubric": ONE_DIMENSION},
        [
            {"ratings": "sample", "rule": "paper", "exclude_raters": ""},
            {"ratings": "sample", "rule": "mean", "exclude_raters": ""},
            {"ratings": "sample", "rule": "mean", "exclude_raters": "A"},
        ],
        [{"ratings": "absent.csv"}, {"rule": "absent"}],
        {"load_ratings(**": "rated.table", "gold_table(adj": "gold", LAST: "record"},
    ),
}


def tables(folder):
    return {name: text for name, text in files(folder).items() if name.endswith((".csv", ".json"))}


def saved_tables(workspace, clean_runs):
    """Give all that was saved, and check that no folder mixes two runs."""
    found = set()
    for record in workspace.glob("out/**/run.json"):
        saved = tables(record.parent).items()
        assert any(saved <= run.items() for run in clean_runs), f"{record.parent} is mixed"
        found |= set(saved)
    return found


@pytest.mark.slow
@pytest.mark.parametrize("stem", SEQUENCES)
def test_random_sequences_leave_only_what_a_clean_run_gives(open_notebook, workspace, stem):
    fixed, sound, faulty, own = SEQUENCES[stem]
    cells = [(f"report.table({x}, 'own{n}')", after) for n, (after, x) in enumerate(own.items())]
    clean = []
    lab = open_notebook(stem, **fixed)
    for cell in cells:
        lab.insert(*cell)
    lab.insert("%reset -f\nimport paws_utils.report\npaws_utils.report._results.clear()")
    for number, parameters in enumerate(sound):
        lab.set(**parameters, output_dir=f"clean{number}")
        lab.run()
        clean.append(tables(workspace / f"clean{number}"))

    draw, lab = random.Random(0), open_notebook(stem, **fixed, **sound[0], output_dir="out/a")
    lab.run()
    chosen, folder, held, outcomes = sound[0], "out/a", set(), set()
    for _ in range(50):
        sources = [cell.source for cell in lab.cells]
        action = draw.choices(["set", "some", "rest", "all", "insert"], [4, 6, 1, 1, 1])[0]
        if action == "set":
            chosen, folder = draw.choice(sound * 2 + faulty), draw.choice(["out/a", "out/b"])
            lab.set(**chosen, output_dir=folder)
            lab.run(PARAMETERS, *draw.choice([[], ["report.title("]]), fails=None)
        elif action == "insert" and cells:
            lab.insert(*cells.pop(0))
        elif action == "all":
            lab.run(fails=chosen in faulty)
            if chosen in sound:
                lacking = clean[sound.index(chosen)].keys() - tables(workspace / folder).keys()
                assert len(lacking) <= len(cells)
                assert all(any(name[:-4] in cell for cell, _ in cells) for name in lacking)
        else:
            start = draw.randrange(len(sources))
            lab.run(*sources[start:] if action == "rest" else draw.sample(sources, 4), fails=None)
        if draw.random() < 0.5:
            outcomes.add(is_saved := "The files are in" in lab.run(LAST, fails=None))
            if is_saved:
                assert tables(workspace / folder).items() <= clean[sound.index(chosen)].items()

        now = saved_tables(workspace, clean)
        assert held <= now, "a result was lost"
        held = now
    assert outcomes == {True, False}
    assert list(workspace.glob("out/*/earlier"))


@pytest.mark.slow
def test_the_kit_and_pandas_read_a_path_alike(open_notebook, workspace, monkeypatch):
    monkeypatch.delenv("PAWS_WORKSPACE")
    for name in ("notebooks", "parameters"):
        (workspace / name).mkdir()
    paws.load_pairs("sample").pairs.to_csv(workspace / "notebooks" / "mine.csv", index=False)
    (workspace / "notebooks" / "beside.py").touch()
    lab = open_notebook("02_score", workspace / "notebooks", resamples=20, dataset="mine.csv")
    lab.insert("pd.read_csv(dataset)", after=IMPORTS)
    said = lab.run(PARAMETERS, IMPORTS, "pd.read_csv(dataset)", "paws.evaluate(", fails=True)
    assert re.search("(?s)No such file.*There is no file", said)
    lab.set(dataset="notebooks/mine.csv")
    lab.insert(
        "import beside\nlen(pd.read_csv(dataset).merge(pd.read_csv(f'{output_dir}/scores.csv')))"
    )
    assert lab.run().endswith("\n120")
    shown = "".join(output.get("data", {}).get("text/html", "") for output in lab.outputs)
    linked = {(workspace / "notebooks" / to).resolve() for to in re.findall('href="(.*?)"', shown)}
    assert linked == set(workspace.glob("outputs/02_score/*"))


@pytest.mark.slow
def test_the_next_notebooks_take_the_users_models(open_notebook, workspace):
    score = open_notebook("02_score", resamples=20, name="mine")
    score.run()
    score.set(model="majority", name="other")
    score.run()
    score.set(model="edits", name="elsewhere", output_dir="outputs/elsewhere")
    score.run(PARAMETERS, *(cell.source for cell in score.cells[2:]))
    assert paws.load_run("outputs/elsewhere").metrics["name"] == "elsewhere"
    assert paws.load_run("outputs/02_score").metrics["name"] == "other"

    compare = open_notebook("03_compare", resamples=20)
    assert "demonstration" not in compare.run()
    board = pd.read_csv(workspace / "outputs" / "03_compare" / "leaderboard.csv")
    assert sorted(board["model"]) == ["mine", "other"]

    folders = pd.read_csv(workspace / "outputs" / "03_compare" / "runs.csv", index_col="model")
    for name, folder in folders["folder"].items():
        assert paws.load_run(folder).metrics["name"] == name

    diagnose = open_notebook("04_diagnose", resamples=20, run="mine")
    assert "Diagnosis of mine on sample/test" in diagnose.run()
    diagnose.set(run="mina")
    assert "Did you mean 'mine'" in diagnose.run(PARAMETERS, "report.title(", fails=True)
    diagnose.set(run="")
    diagnose.edit(
        '"itself": ("yes", itself),', '"itself": ("yes", itself), "again": ("yes", itself),'
    )
    diagnose.edit(
        '"has a number":', '"asks": pairs["sentence1"].str.endswith("?"), "has a number":'
    )
    assert "Diagnosis of other on sample/test" in diagnose.run()
    folder = workspace / "outputs" / "04_diagnose"
    assert "again" in set(pd.read_csv(folder / "probes.csv")["probe"])
    assert "asks" in set(pd.read_csv(folder / "slices.csv")["slice"])


@pytest.mark.slow
def test_gold_survives_agreement_and_its_decisions_reach_the_indices(open_notebook, workspace):
    folder = workspace / "outputs" / "07_gold"
    gold = open_notebook("07_gold", rubric=ONE_DIMENSION)
    gold.run()
    edit_queue(folder / "queue.xlsx", read_queue(folder / "queue.xlsx")["lowest"].to_dict())
    assert ", 0 undecided" in gold.run()
    whole = files(folder)
    run_notebook("06_agreement", folder, rubric=ONE_DIMENSION, resamples=20)
    assert whole.items() <= files(folder).items()

    indices = open_notebook("08_indices", entailer=False)
    assert "undecided" not in indices.run()
    saved = workspace / "outputs" / "08_indices" / "combined_predictions.csv"
    assert pd.read_csv(saved)["gold"].equals(pd.read_csv(folder / "gold.csv")["entailment"])
    assert len(pd.read_csv(saved.with_name("model_and_raters.csv"))) == 3

    indices.insert("from sklearn.dummy import DummyRegressor", after=IMPORTS)
    indices.run("import DummyRegressor")
    indices.edit("kit.combined_model(features, truth, groups, p.seed)", "DummyRegressor()")
    some = ["def make_estimator", "def cross_predict", LAST]
    assert "may be out of date" in indices.run(*some)
    indices.run(*indices.below("def make_estimator"))
    changed = pd.read_csv(saved)
    assert changed["predicted"].tolist() == pytest.approx(changed["guess"].tolist())


@pytest.mark.slow
def test_ones_own_ratings_go_from_the_sample_through_to_the_machines(open_notebook, workspace):
    queue = workspace / "outputs" / "07_gold" / "queue.xlsx"
    gold = open_notebook("07_gold", rubric=ONE_DIMENSION)
    gold.run()
    edit_queue(queue, read_queue(queue)["lowest"].head(3).to_dict())
    assert "3 decided" in gold.run()

    mine = pd.read_csv(ROOT / "paws_utils" / "sample" / "ratings.csv")
    mine = mine.assign(item="my-" + mine["item"], response=mine["response"] + " Mine.")
    mine.to_csv(workspace / "mine.csv", index=False)
    gold.set(ratings="mine.csv")
    assert "0 decided" in gold.run()
    edit_queue(queue, read_queue(queue)["lowest"].head(1).to_dict())
    for ratings, decided in (("sample", 3), ("mine.csv", 1)):
        gold.set(ratings=ratings)
        assert f"{decided} decided" in gold.run()

    indices = open_notebook("08_indices", entailer=False)
    indices.run()
    machines = open_notebook("11_machine_raters", **pasted(indices), resamples=20)
    assert re.search(r"Machines against .*mine\.csv", machines.run())


@pytest.mark.slow
def test_a_failed_batch_run_marks_the_results_before_it(workspace):
    run_notebook("02_score", workspace / "run", resamples=20)
    with pytest.raises(papermill.PapermillExecutionError):
        run_notebook("02_score", workspace / "run", model="no such model")
    with pytest.raises(paws.InputError, match="did not finish"):
        paws.load_run("run")


@pytest.mark.slow
def test_whatever_holds_sentences_of_paws_qqp_says_so(workspace, data_dir):
    # Each gives both answers, so that the comparison quotes hard pairs.
    for name, model in {
        "bow": "bow",
        "odd": [0, 1] * 338 + [0],
        "late": [0] * 377 + [1] * 300,
    }.items():
        run = paws.evaluate(model, "paws_qqp", name=name, data_dir=data_dir, resamples=20)
        run.save(f"runs/{name}")
    by_path = {"dataset": data_dir / "as_found" / "paws_qqp_dev_byte_literals.tsv"}
    for name, parameters in {
        "01_load_data": by_path,
        "03_compare": {"runs": "runs", "resamples": 20},
        "04_diagnose": {"run": "runs/bow", "resamples": 20, "probe_pairs": 0},
    }.items():
        assert "may not be redistributed" in run_notebook(name, workspace / name, **parameters)
        assert "PAWS-QQP" in (workspace / name / "DO_NOT_SHARE.txt").read_text()
    assert not list(workspace.glob("runs/*/DO_NOT_SHARE.txt"))
