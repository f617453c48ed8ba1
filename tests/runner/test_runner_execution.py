"""Studies run for real, on a small notebook that can be told to fail, hang or die."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from importlib.util import find_spec
from pathlib import Path

import nbformat
import psutil
import pytest
from yaml import safe_dump

from paws_utils.__main__ import main
from paws_utils._runner.study import load_study
from paws_utils._runner.tasks import Invocation, is_current
from paws_utils.report import Report
from support import ROOT, require, shell, wait_until

CELLS = [
    'model = ""\nruns = ""\noutput_dir = ""',
    """
import os, sys, time
from pathlib import Path
from IPython.display import HTML
from paws_utils import MissingDataError
from paws_utils._core.fingerprint import record_input
from paws_utils._core.gpu import wait_for_gpu
from paws_utils.report import Report

report = Report(output_dir)
if model.startswith("cuda"):
    Path(f"{model}.waiting").touch()
    wait_for_gpu(model[:-1])
with open("started.log", "a") as log:
    print(model or "gather", os.getpid(), os.environ["MKL_NUM_THREADS"], sys.prefix, file=log)
orders = record_input(Path(os.environ.get("ORDERS", ""), f"{model}.txt").absolute())
order = orders.read_text() if orders.exists() else "fine"
report.save(order, "result.txt")
report.save(HTML(os.environ.get("OPENAI_BASE_URL", "No server")), "errors.html")
while model and Path(f"{model}.hold").exists():
    time.sleep(0.05)
if order == "absent":
    raise MissingDataError("Put the data here.")
if order == "die":
    os._exit(1)
if order == "exit":
    sys.exit(0)
assert order != "raise", "<b>the cause</b>"
report.say(f"Result of {model or 'gather'}: {order}", headline=True)
report.finish()
""",
    'assert order != "too low", "It is below the baseline."',
]


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    cells = [nbformat.v4.new_code_cell(source) for source in CELLS]
    cells[0].metadata.tags = ["parameters"]
    kernel = {"name": "elsewhere", "display_name": "Elsewhere", "language": "python"}
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}),
        tmp_path / "toy.ipynb",
    )
    (tmp_path / "started.log").touch()
    monkeypatch.chdir(tmp_path)
    for library in ("OMP", "MKL"):
        monkeypatch.delenv(f"{library}_NUM_THREADS", raising=False)


def write_study(models, gather=""):
    steps = {"scores": {"notebook": "toy", "grid": {"model": models}}}
    if gather:
        steps["gather"] = {"notebook": "toy", "parameters": {"runs": gather}}
    Path("s.yaml").write_text(safe_dump({"output_dir": "out", "steps": steps}, sort_keys=False))


def started():
    return [line.split(maxsplit=3) for line in Path("started.log").read_text().splitlines()]


def run(*flags):
    """Run the study, and return its exit status and the runs that it started."""
    before = len(started())
    return main(["run", "s.yaml", *flags]), sorted(row[0] for row in started()[before:])


@contextlib.contextmanager
def background(*arguments):
    def heed_ctrl_c():
        # A shell's background job, as a test run may be, passes on that SIGINT is ignored.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen([sys.executable, "-m", *arguments], preexec_fn=heed_ctrl_c) as process:
        try:
            yield process
        finally:
            process.kill()


def has_ended(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.slow
def test_only_what_changed_runs_again_and_no_result_is_lost(capsys, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("ORDERS", str(outside := tmp_path_factory.mktemp("private")))
    write_study(["a"], "{scores}")
    assert run() == (0, ["a", "gather"])
    printed = capsys.readouterr().out
    assert "Result of gather" in printed
    assert "Result of a" not in printed
    page = Path("out/scores/a/report.html").read_text()
    assert "Result of a: fine" in page
    assert "record_input" not in page
    assert str(outside.parent) not in Path("out/scores/a/run.json").read_text()
    assert run() == (0, [])
    write_study(["a", "b"], "{scores}")
    assert run() == (0, ["b", "gather"])
    assert not list(Path("out").rglob("earlier"))
    (outside / "a.txt").write_text("other data")
    assert run() == (0, ["a", "gather"])
    assert Path("out/scores/a/earlier/001/result.txt").read_text() == "fine"
    assert "out/scores/a/earlier/001" in capsys.readouterr().out


@pytest.mark.slow
def test_whatever_can_change_a_result_runs_it_again(monkeypatch, tmp_path):
    for name in ("notebooks", "parameters"):
        Path(name).mkdir()
    write_study(["a"])
    assert "1 done" in shell("python -m paws_utils run ../s.yaml", "notebooks")
    assert "1 unchanged" in shell("python -m paws_utils run s.yaml", "parameters")
    (task,) = load_study("s.yaml", {}).steps["scores"]

    def is_up_to_date(force=False):
        return is_current(task, Invocation(tmp_path, force, time.time()))

    cleared = nbformat.read("out/scores/a/report.ipynb", 4)
    cleared.cells[-2].outputs = []
    changes = {
        "toy.ipynb": Path("toy.ipynb").read_text().replace("Result", "Outcome"),
        "out/scores/a/result.txt": "edited",
        "out/scores/a/errors.html": None,
        "out/scores/a/report.html": None,
        "out/scores/a/report.ipynb": nbformat.writes(cleared),
        "out/scores/a/run.json": "{",
    }
    for name, text in changes.items():
        assert is_up_to_date()
        aside = Path(name).rename("aside")
        if text:
            Path(name).write_text(text)
        assert not is_up_to_date(), name
        aside.replace(name)
    assert not is_up_to_date(force=True)
    for variable in ("OPENAI_BASE_URL", "WNSEARCHDIR", "PAWS_DATA_DIR"):
        with monkeypatch.context() as patch:
            patch.setenv(variable, "another")
            assert not is_up_to_date(), variable

    monkeypatch.setattr("paws_utils._runner.tasks.PACKAGE", tmp_path / "kit")
    shutil.copytree(ROOT / "paws_utils", "kit", ignore=shutil.ignore_patterns("*.pyc"))
    assert is_up_to_date()
    Path("kit/sample/test.tsv").write_text("changed")
    assert not is_up_to_date()


@pytest.mark.slow
def test_failures_are_named_and_the_rest_goes_on(capsys):
    orders = ["raise", "die", "exit", "absent"]
    for order in orders:
        Path(f"{order}.txt").write_text(order)
    write_study([*orders, "good"], "{scores}/raise/result.txt")
    assert run() == (1, sorted([*orders, "good"]))
    errors = capsys.readouterr().err
    for cause in (
        "1 run failed:\n  - scores (raise)\nReason: AssertionError: <b>the cause</b>",
        "kernel died",
        "SystemExit",
        "Put the data here",
        "needs the results",
    ):
        assert cause in errors
    assert [path.parent.name for path in Path("out").rglob("report.html")] == ["good"]
    assert Path("out/scores/raise/failed.ipynb").exists()
    assert "&lt;b&gt;the cause" in Path("out/index.html").read_text()


@pytest.mark.slow
def test_a_check_that_fails_after_saving_fails_the_study_and_keeps_the_report(capsys):
    Path("a.txt").write_text("too low")
    write_study(["a"])
    for _ in range(2):
        assert run() == (1, ["a"])
    assert "Result of a: too low" in capsys.readouterr().out
    assert not Path("out/scores/a/UNFINISHED.txt").exists()
    for name in ("index.html", "scores/a/report.html"):
        page = Path("out", name).read_text()
        assert page.index("It is below the baseline.") < page.index("Result of a: too low")
        assert "Traceback" not in page


@pytest.mark.slow
def test_every_page_says_when_its_folder_has_moved_on():
    def marked():
        pages = ("report.html", "report.ipynb", "errors.html")
        return [name for name in pages if "Out of date" in Path("out/scores/a", name).read_text()]

    write_study(["a"])
    run()
    Path("a.txt").write_text("raise")
    assert run() == (1, ["a"])
    assert marked() == ["report.html", "report.ipynb", "errors.html"]
    Path("a.txt").write_text("fine")
    assert run() == (0, ["a"])
    assert not marked()
    assert not Path("out/scores/a/earlier").exists()

    by_hand = Report("out/scores/a")
    by_hand.save("other", "result.txt")
    by_hand.finish()
    assert all("Out of date" in page.read_text() for page in Path("out").rglob("report.*"))
    assert run() == (0, ["a"])
    assert not marked()


@pytest.mark.slow
def test_a_file_that_somebody_wrote_or_edited_is_kept(capsys):
    def kept():
        return {path.name: path.read_text() for path in Path("out").glob("**/earlier/*/*")}

    write_study(["a"])
    Path("out/scores/a").mkdir(parents=True)
    for name in ("index.html", "scores/step.json", "scores/a/failed.ipynb"):
        Path("out", name).write_text("mine")
    assert run() == (2, [])
    assert "out/scores/step.json" in capsys.readouterr().err
    assert Path("out/scores/step.json").rename("mine.json").read_text() == "mine"
    assert run() == (0, ["a"])
    assert kept() == dict.fromkeys(["index.html", "failed.ipynb"], "mine")

    page, file = Path("out/scores/a/report.html"), Path("out/scores/a/report.ipynb")
    notebook = nbformat.read(file, 4)
    notebook.metadata.language_info = {"name": "as JupyterLab saves it"}
    nbformat.write(notebook, file)
    assert run() == (0, [])
    Path("out/scores/a/result.txt").write_text("corrected")
    assert run() == (0, ["a"])
    assert kept() == {"index.html": "mine", "failed.ipynb": "mine", "result.txt": "corrected"}
    notebook.cells[0].source = "My notes"
    nbformat.write(notebook, file)
    page.write_text(page.read_text().replace("fine", "checked"))
    assert run("--force") == (0, ["a"])
    assert "checked" in kept()["report.html"]
    assert "My notes" in kept()["report.ipynb"]
    assert "Result of a: fine" in page.read_text()


@pytest.mark.slow
def test_runs_take_turns_on_a_gpu():
    models, seen = ["cudaA", "cuda:0B", "cuda:1C"], []
    write_study(models)
    for model in models:
        Path(f"{model}.hold").touch()

    def release():
        try:
            wait_until(lambda: len(list(Path().glob("*.waiting"))) == 3 and len(started()) >= 2)
            time.sleep(1)  # for a third to go ahead, if nothing held it back
            seen.extend(row[0] for row in started())
        finally:
            for model in models:
                Path(f"{model}.hold").unlink()

    threading.Thread(target=release).start()
    assert run("--jobs", "3") == (0, sorted(models))
    assert len(seen) == 2
    assert "cuda:1C" in seen


@pytest.mark.slow
def test_a_step_waits_for_all_above_it_or_for_those_that_it_lists_or_names():
    settings = {
        "a": {},
        "b": {"after": []},
        "lists_b": {"after": "b"},
        "lists_a": {"after": ["b", "a"]},
        "names_a": {"after": [], "parameters": {"runs": "{a}/result.txt"}},
        "unsaid": {},
    }
    steps = {
        name: {"notebook": "toy", "grid": {"model": [name]}, **own}
        for name, own in settings.items()
    }
    steps["a"] = {"notebook": "toy", "parameters": {"model": "a"}}
    Path("s.yaml").write_text(safe_dump({"steps": steps}, sort_keys=False))
    Path("a.hold").touch()
    seen = []

    def release():
        try:
            wait_until(Path("outputs/s/lists_b/lists_b/report.html").exists)
            seen.extend(row[0] for row in started())
        finally:
            Path("a.hold").unlink()

    threading.Thread(target=release).start()
    assert run("--jobs", "6") == (0, sorted(steps))
    assert sorted(seen) == ["a", "b", "lists_b"]
    assert started()[-1][0] == "unsaid"


@pytest.mark.slow
def test_the_terminal_gets_one_screen_in_any_code_page():
    write_study(["a"])
    Path("a.txt").write_text("0.5 ± 0.1 – Kočka\n" * 200, "utf-8")
    printed = shell("python -m paws_utils run s.yaml", ".", PYTHONIOENCODING="ascii")
    assert "Ko\\u010dka" in printed
    assert "more in the report" in printed
    assert len(printed.splitlines()) <= 30


@pytest.mark.slow
def test_an_optional_run_without_its_data_is_a_notice(capsys):
    Path("a.txt").write_text("absent")
    write_study([{"model": "a", "optional": True}], "{scores}/a")
    assert run() == (0, ["a"])
    assert "Put the data here." in capsys.readouterr().out


@pytest.mark.slow
def test_kernels_are_this_environments_and_share_the_cores(monkeypatch):
    broken = Path("jupyter/kernels/python3")
    broken.mkdir(parents=True)
    spec = {"argv": ["false"], "display_name": "Broken", "language": "python"}
    (broken / "kernel.json").write_text(json.dumps(spec))
    monkeypatch.setenv("JUPYTER_PATH", os.fspath(Path("jupyter").absolute()))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(6), raising=False)
    write_study(["a", "b"])
    assert run() == (0, ["a", "b"])
    assert [row[2:] for row in started()] == [["3", sys.prefix]] * 2
    # torch heeds MKL's limit before OpenMP's.
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    write_study(["c"])
    assert run() == (0, ["c"])
    assert started()[-1][2] == "1"


@pytest.mark.slow
@pytest.mark.parametrize(
    "how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda s: s.name
)
def test_an_interrupted_study_loses_nothing_and_leaves_no_kernel(how, capsys):
    write_study(["a"])
    run()
    Path("a.txt").write_text("new")
    Path("a.hold").touch()
    with background("paws_utils", "run", "s.yaml") as study:
        wait_until(lambda: len(started()) == 2)
        assert run() == (2, [])
        assert "Another study is running" in capsys.readouterr().err
        study.send_signal(how)
        assert study.wait(60) == (-how if how == signal.SIGKILL else 130)
    wait_until(lambda: has_ended(started()[1][1]))
    assert Path("out/scores/a/result.txt").read_text() == "fine"
    assert Path("out/scores/a/UNFINISHED.txt").exists()
    assert "report.html" not in Path("out/index.html").read_text()
    Path("a.hold").unlink()
    assert run() == (0, ["a"])
    assert Path("out/scores/a/result.txt").read_text() == "new"
    assert not Path("out/scores/a/UNFINISHED.txt").exists()


@contextlib.contextmanager
def cluster():
    """Give the address and the process of a scheduler with two workers."""
    require(find_spec("distributed"), "needs the cluster extra")
    from distributed import Client

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["dask", "worker", address, "--nthreads", "1", "--no-nanny", *local]
    with (
        background("dask", "scheduler", "--port", str(port), *local) as scheduler,
        background(*worker),
        background(*worker),
    ):
        with Client(address, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, scheduler


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=lambda s: s.name)
def test_a_lost_scheduler_is_named_and_the_next_run_finishes(how, capfd):
    write_study(["a"], "{scores}")
    Path("a.hold").touch()
    with (
        cluster() as (address, scheduler),
        background("paws_utils", "run", "s.yaml", "--scheduler", address) as study,
    ):
        wait_until(started)
        scheduler.send_signal(how)
        assert study.wait(120) == 1
    assert "connection to the Dask scheduler was lost" in capfd.readouterr().err
    assert "scheduler was lost" in Path("out/index.html").read_text()
    Path("a.hold").unlink()
    assert run() == (0, ["a", "gather"])


@pytest.mark.slow
def test_a_cluster_gives_the_local_results_and_goes_by_its_workers_environment(monkeypatch):
    steps = {
        "toy": {"notebook": "toy", "grid": {"model": ["a"]}},
        "scores": {"notebook": "02_score", "parameters": {"resamples": 50}},
    }
    Path("s.yaml").write_text(safe_dump({"steps": steps}, sort_keys=False))
    assert run("-p", "output_dir", "local") == (0, ["a"])

    Path("a.hold").touch()
    monkeypatch.setenv("OPENAI_BASE_URL", "the workers' server")
    with cluster() as (address, _):
        monkeypatch.delenv("OPENAI_BASE_URL")
        flags = ["--scheduler", address, "-p", "output_dir", "cluster"]
        with background("paws_utils", "run", "s.yaml", *flags) as study:
            wait_until(lambda: len(started()) == 2)
            kernel = started()[1][1]
            psutil.Process(int(kernel)).parent().kill()
            wait_until(lambda: has_ended(kernel) and len(started()) == 3)
            Path("a.hold").unlink()
            assert study.wait(300) == 0
        with monkeypatch.context() as patch:
            patch.setenv("OPENAI_BASE_URL", "a server that no kernel sees")
            patch.setenv("PAWS_DATA_DIR", "a folder that no kernel sees")
            assert run(*flags) == (0, [])
    results = [*Path("local").rglob("*.csv"), *Path("local").rglob("metrics.json")]
    assert len(results) > 4
    for path in results:
        assert path.read_bytes() == Path("cluster", *path.parts[1:]).read_bytes()
    assert "the workers' server" in Path("cluster/toy/a/errors.html").read_text()
    del steps["scores"]
    Path("s.yaml").write_text(safe_dump({"steps": steps}))
    assert run("-p", "output_dir", "cluster") == (0, ["a"])
