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
from importlib.util import find_spec
from pathlib import Path

import nbformat
import psutil
import pytest
from yaml import safe_dump

from paws_utils.__main__ import main
from support import ROOT, require, shell, wait_until

CELLS = [
    'model = ""\nruns = ""\noutput_dir = ""',
    """
import os, sys, time
from pathlib import Path
from paws_utils import MissingDataError
from paws_utils._core.fingerprint import record_input
from paws_utils.report import Report

report = Report(output_dir)
with open("started.log", "a") as log:
    print(model or "gather", os.getpid(), os.environ["MKL_NUM_THREADS"], sys.prefix, file=log)
orders = record_input(Path(f"{model}.txt").absolute())
order = orders.read_text() if orders.exists() else "fine"
report.save(order, "result.txt")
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
def test_only_what_changed_runs_again(capsys):
    write_study(["a"], "{scores}")
    assert run() == (0, ["a", "gather"])
    printed = capsys.readouterr().out
    assert "Result of gather" in printed
    assert "Result of a" not in printed
    page = Path("out/scores/a/report.html").read_text()
    assert "Result of a: fine" in page
    assert "record_input" not in page
    assert run() == (0, [])
    write_study(["a", "b"], "{scores}")
    assert run() == (0, ["b", "gather"])
    Path("a.txt").write_text("other data")
    assert run() == (0, ["a", "gather"])


@pytest.mark.slow
def test_whatever_can_change_a_result_runs_it_again(monkeypatch):
    write_study(["a"])
    run()
    Path("toy.ipynb").write_text(Path("toy.ipynb").read_text().replace("Result", "Outcome"))
    assert run() == (0, ["a"])
    Path("out/scores/a/result.txt").unlink()
    assert run() == (0, ["a"])
    assert run("--force") == (0, ["a"])
    monkeypatch.setenv("OPENAI_BASE_URL", "another server")
    assert run() == (0, ["a"])

    shutil.copytree(ROOT / "paws_utils", "paws_utils")  # `python -m` takes this copy
    assert "1 unchanged" in shell("python -m paws_utils run s.yaml", ".")
    Path("paws_utils/sample/test.tsv").write_text("changed")
    assert "1 done" in shell("python -m paws_utils run s.yaml", ".")


@pytest.mark.slow
def test_failures_are_named_and_the_rest_goes_on(capsys):
    orders = ["raise", "die", "exit", "absent"]
    for order in orders:
        Path(f"{order}.txt").write_text(order)
    write_study([*orders, "good"], "{scores}/raise/result.txt")
    assert run() == (1, sorted([*orders, "good"]))
    errors = capsys.readouterr().err
    for cause in (
        "<b>the cause</b>",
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
def test_a_report_says_when_its_folder_has_moved_on():
    def are_marked():
        return ["Out of date" in page.read_text() for page in Path("out").rglob("report.*")]

    write_study(["a"])
    run()
    Path("a.txt").write_text("raise")
    assert run() == (1, ["a"])
    assert are_marked() == [True, True]
    Path("a.txt").write_text("fine")
    assert run() == (0, ["a"])
    assert are_marked() == [False, False]

    Path("b.txt").write_text("other")
    plain = "papermill toy.ipynb out.ipynb -k python3 -p model b -p output_dir out/scores/a"
    shell(plain, ".", MKL_NUM_THREADS="1")
    assert are_marked() == [True, True]
    assert run() == (0, ["a"])
    assert are_marked() == [False, False]


@pytest.mark.slow
def test_a_study_runs_alike_from_any_folder_of_its_workspace(tmp_path):
    for name in ("notebooks", "parameters"):
        Path(name).mkdir()
    write_study(["a"])
    assert "1 done" in shell("python -m paws_utils run ../s.yaml", "notebooks")
    assert "1 unchanged" in shell("python -m paws_utils run s.yaml", "parameters")
    assert (tmp_path / "out/scores/a/result.txt").exists()


@pytest.mark.slow
def test_a_page_that_somebody_wrote_or_edited_is_kept(capsys):
    def kept():
        return {path.name: path.read_text() for path in Path("out").glob("**/earlier/*/*")}

    write_study(["a"])
    Path("out/scores/a").mkdir(parents=True)
    for name in ("index.html", "scores/step.json", "scores/a/failed.ipynb"):
        Path("out", name).write_text("mine")
    assert run() == (0, ["a"])
    assert "index.html that you had can be found in out/earlier/001" in capsys.readouterr().out
    assert kept() == dict.fromkeys(["index.html", "step.json", "failed.ipynb"], "mine")

    page, file = Path("out/scores/a/report.html"), Path("out/scores/a/report.ipynb")
    notebook = nbformat.read(file, 4)
    notebook.metadata.language_info = {"name": "as JupyterLab saves it"}
    nbformat.write(notebook, file)
    assert run() == (0, [])
    assert run("--force") == (0, ["a"])
    assert len(kept()) == 3
    notebook.cells[0].source = "My notes"
    nbformat.write(notebook, file)
    page.write_text(page.read_text().replace("fine", "checked"))
    assert run("--force") == (0, ["a"])
    assert "checked" in kept()["report.html"]
    assert "My notes" in kept()["report.ipynb"]
    assert "Result of a: fine" in page.read_text()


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
def test_a_cluster_gives_the_local_results_though_a_worker_is_killed():
    steps = {
        "toy": {"notebook": "toy", "grid": {"model": ["a"]}},
        "scores": {"notebook": "02_score", "grid": {"model": ["majority", "bow"]}},
        "compare": {"notebook": "03_compare", "parameters": {"runs": "{scores}"}},
    }
    Path("s.yaml").write_text(safe_dump({"steps": steps}, sort_keys=False))
    assert run("-p", "output_dir", "local") == (0, ["a"])

    Path("a.hold").touch()
    with cluster() as (address, _):
        flags = ["--scheduler", address, "-p", "output_dir", "cluster"]
        with background("paws_utils", "run", "s.yaml", *flags) as study:
            wait_until(lambda: len(started()) == 2)
            kernel = started()[1][1]
            psutil.Process(int(kernel)).parent().kill()
            wait_until(lambda: has_ended(kernel) and len(started()) == 3)
            Path("a.hold").unlink()
            assert study.wait(300) == 0
    results = [
        path
        for path in Path("local").rglob("*")
        if path.suffix in (".csv", ".txt") or path.name == "metrics.json"
    ]
    assert len(results) > 15
    for path in results:
        theirs = Path("cluster", *path.parts[1:]).read_bytes()
        assert path.read_bytes() == theirs.replace(b",cluster/scores/", b",local/scores/")
