"""The notebooks as people use them: in a live kernel, with cells edited and run out of order."""

import shutil
from queue import Empty

import nbformat
import pandas as pd
import papermill
import pytest
import yaml
from jupyter_client.manager import start_new_kernel

import paws_utils as paws
from paws_utils.indices import compute_indices, load_gold, predict_gold
from ratings_support import edit_queue, read_queue
from support import ROOT, run_notebook
from test_released_notebooks import (
    EARLIER_RUNS,
    RELEASED,
    RUNS,
    assert_holds_the_record,
    assert_holds_the_table,
)

ONE_DIMENSION = "{dimensions: {entailment: {min: 1, max: 6}}}"


class Lab:
    """One open notebook. It sends each cell with its id, as JupyterLab does."""

    def __init__(self, path):
        cells = nbformat.read(path, 4).cells
        self.cells = [cell for cell in cells if cell.cell_type == "code"]
        self.manager, self.client = start_new_kernel()

    def find(self, text):
        return next(cell for cell in self.cells if text in cell.source)

    def set(self, **parameters):
        self.cells[0].source += "".join(f"\n{k} = {v!r}" for k, v in parameters.items())

    def edit(self, old, new):
        cell = self.find(old)
        cell.source = cell.source.replace(old, new)

    def append(self, source):
        self.cells.append(nbformat.v4.new_code_cell(source))

    def run(self, *texts, fails=False):
        """Run the cells that hold these texts, or else all, and return what they showed."""
        shown = []
        for cell in map(self.find, texts) if texts else self.cells:
            request = {"code": cell.source, "silent": False, "allow_stdin": True}
            message = self.client.session.msg(
                "execute_request", request, metadata={"cellId": cell.id}
            )
            self.client.shell_channel.send(message)
            shown += self._outputs(message["header"]["msg_id"])
        assert any("traceback" in output for output in shown) == fails, shown[-1:]
        return "\n".join(output.get("data", {}).get("text/plain", "") for output in shown)

    def _outputs(self, request):
        while True:
            try:
                reply = self.client.get_iopub_msg(timeout=600)
            except Empty:
                pytest.fail("the kernel hangs")
            if reply["parent_header"].get("msg_id") == request:
                if reply["content"].get("execution_state") == "idle":
                    return
                yield reply["content"]


PARAMETERS, IMPORTS, LAST = "output_dir = ", "Report(output_dir)", "report.finish("


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("PAWS_WORKSPACE", str(tmp_path))
    return tmp_path


@pytest.fixture
def open_notebook():
    opened = []

    def open_notebook(stem, folder=ROOT / "notebooks", **parameters):
        opened.append(Lab(folder / f"{stem}.ipynb"))
        opened[-1].set(**parameters)
        return opened[-1]

    yield open_notebook
    for lab in opened:
        lab.client.stop_channels()
        lab.manager.shutdown_kernel(now=True)


def files(folder):
    paths = [path for path in folder.iterdir() if path.is_file() and path.name != "run.json"]
    return {path.name: path.read_bytes() for path in paths}


@pytest.mark.parametrize(
    "folder",
    [
        ROOT / "notebooks",
        pytest.param(RELEASED / "workspace" / "notebooks", marks=pytest.mark.slow),
    ],
    ids=["today's", "a user's copy"],
)
def test_no_order_of_cells_loses_or_mixes_a_run(open_notebook, workspace, folder):
    lab, saved = open_notebook("02_score", folder, resamples=20), workspace / "outputs" / "02_score"
    lab.run()
    whole = files(saved)
    scoring = ["paws.evaluate("] if folder == ROOT / "notebooks" else ["load_scorer(", "scores.csv"]
    for cells in ([IMPORTS], [IMPORTS, LAST], [IMPORTS, "plot_scores(", LAST]):
        lab.run(*cells)
        assert files(saved) == whole

    lab.set(model="no such model")
    lab.run(PARAMETERS, scoring[0], fails=True)
    lab.run(LAST)
    assert files(saved) == whole

    lab.set(model="edits")
    assert "Nothing was saved" in lab.run(PARAMETERS, *scoring, "plot_scores(", LAST)
    assert files(saved) == whole

    lab.run()
    assert paws.load_run(saved).metrics["model"] == "edits"
    assert [files(earlier) for earlier in (saved / "earlier").iterdir()] == [whole]
    # Only a probability has a reliability plot, and it must not stay behind.
    assert "reliability.png" in files(saved)
    lab.set(model="bow")
    lab.run()
    assert files(saved).keys() == whole.keys()


@pytest.mark.slow
def test_cells_added_below_the_last_are_saved_and_hold_up_nothing(open_notebook, workspace):
    lab, saved = open_notebook("02_score", resamples=20), workspace / "outputs" / "02_score"
    lab.run()
    lab.append("report.table(scores.head(2), 'extra')")
    lab.run("'extra'")
    whole = files(saved)
    assert "Nothing was saved" not in lab.run()
    assert files(saved) == whole
    assert not (saved / "earlier").exists()

    lab.set(model="majority")
    lab.run()
    assert pd.read_csv(saved / "extra.csv")["score"].tolist() == [0, 0]
    assert [files(earlier) for earlier in (saved / "earlier").iterdir()] == [whole]
    lab.edit("head(2), 'extra'", "head(3), 'extra'")
    lab.run("'extra'")
    assert len(pd.read_csv(saved / "extra.csv")) == 3

    whole = files(saved)
    lab.append("model = 'bow'  # a copy\n" + lab.find("paws.evaluate(").source)
    assert "Nothing was saved" in lab.run("# a copy", LAST)
    assert files(saved) == whole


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

    diagnose = open_notebook("04_diagnose", resamples=20)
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
    assert "No cell is undecided" in gold.run()
    whole = files(folder)
    run_notebook("06_agreement", folder, rubric=ONE_DIMENSION, resamples=20)
    assert whole.items() <= files(folder).items()

    indices = open_notebook("08_indices", rubric=ONE_DIMENSION, entailer=False)
    assert "No cell is undecided" in indices.run()
    saved = workspace / "outputs" / "08_indices" / "combined_predictions.csv"
    standard = load_gold(folder / "gold.csv", ONE_DIMENSION)
    expected = predict_gold(standard, compute_indices(standard.items, entailer=False))
    figures = ["fold", "gold", "predicted", "guess"]
    assert pd.read_csv(saved)[figures].to_numpy() == pytest.approx(expected[figures].to_numpy())

    # A ridge with such a penalty can only predict the mean.
    indices.edit('VotingRegressor([("ridge", ridge), ("trees", trees)])', "Ridge(1e12)")
    start = indices.cells.index(indices.find("def make_estimator"))
    indices.run(*(cell.source for cell in indices.cells[start:]))
    changed = pd.read_csv(saved)
    assert changed["predicted"].tolist() == pytest.approx(changed["guess"].tolist())


@pytest.mark.slow
def test_a_failed_batch_run_marks_the_results_before_it(workspace):
    run_notebook("02_score", workspace / "run", resamples=20)
    with pytest.raises(papermill.PapermillExecutionError):
        run_notebook("02_score", workspace / "run", model="no such model")
    with pytest.raises(paws.InputError, match="did not finish"):
        paws.load_run("run")


@pytest.mark.slow
def test_whatever_holds_sentences_of_paws_qqp_says_so(workspace, data_dir):
    for model in ("bow", "majority"):
        paws.evaluate(model, "paws_qqp", data_dir=data_dir, resamples=20).save(f"runs/{model}")
    by_path = {"dataset": data_dir / "as_found" / "paws_qqp_dev_byte_literals.tsv"}
    for name, parameters in {
        "01_load_data": by_path,
        "03_compare": {"runs": "runs", "resamples": 20},
        "04_diagnose": {"run": "runs/bow", "resamples": 20, "probe_pairs": 0},
    }.items():
        assert "may not be redistributed" in run_notebook(name, workspace / name, **parameters)
        assert "PAWS-QQP" in (workspace / name / "DO_NOT_SHARE.txt").read_text()
    assert not list(workspace.glob("runs/*/DO_NOT_SHARE.txt"))


@pytest.mark.slow
def test_todays_notebooks_write_the_released_results(workspace, monkeypatch):
    shutil.copytree(RELEASED / "workspace", workspace, dirs_exist_ok=True)
    monkeypatch.chdir(workspace)
    for name in sorted(RUNS, key=EARLIER_RUNS.__contains__):
        notebook, parameters = RUNS[name]
        run_notebook(notebook, f"new/{name}", **parameters)
        folder, tolerance = workspace / "new" / name, 1e-3 if name == "finetune" else 1e-5
        released = yaml.safe_load((RELEASED / "results" / f"{name}.yaml").read_text())
        assert [file for file in released["files"] if not (folder / file).is_file()] == []
        for file, record in released["records"].items():
            assert_holds_the_record(folder / file, record, tolerance)
        for file, table in released["tables"].items():
            # The probes draw other random pairs, and shuffle them otherwise.
            if file != "probes.csv":
                assert_holds_the_table(folder / file, table, tolerance)
        assert all(len(pd.read_csv(path)) for path in folder.glob("*.csv"))
