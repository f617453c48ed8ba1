"""The command line. It imports nothing heavy before it has work to do."""

import argparse
import io
import shutil
import signal
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from paws_utils import __version__
from paws_utils._core.errors import InputError, count, list_some
from paws_utils._core.paths import enter_workspace, from_root, shipped, workspace_root


def main(arguments: Sequence[str] | None = None) -> int:
    """Run `paws-eval`, and return its exit code."""
    for stream in (sys.stdout, sys.stderr):
        # Redirected on Windows, the output has a code page that lacks many characters.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    parser = _parser()
    options, others = parser.parse_known_args(arguments)
    if options.command == "lab":
        return _lab(others)
    if others:
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    # A cluster's time limit should end a study as tidily as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if options.command == "init":
            return _init(Path(options.folder))
        return _run(options)
    except InputError as error:
        print(f"paws-eval: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\npaws-eval: interrupted. The same command finishes the job.", file=sys.stderr)
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="paws-eval", description="Evaluate paraphrase identification with notebooks."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    run = commands.add_parser(
        "run",
        help="run a study file, and write its reports",
        epilog="The exit code is 1 if a run failed, 2 for bad input and 130 if interrupted.",
    )
    run.add_argument("study", metavar="STUDY.yaml")
    run.add_argument(
        "-p",
        dest="parameters",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set output_dir, or a parameter in every step whose notebook has it; this replaces a "
        "grid's axis of that name, and '[a, b]' is a list",
    )
    run.add_argument(
        "--jobs",
        metavar="N",
        help="runs at a time (default: one a core; use 1 for large models or a GPU); they share "
        "the cores, unless OMP_NUM_THREADS is set",
    )
    run.add_argument("--scheduler", default="", metavar="ADDRESS", help="run on a Dask cluster")
    run.add_argument("--force", action="store_true", help="also redo the unchanged runs")
    init = commands.add_parser("init", help="copy the notebooks, studies and manual to a folder")
    init.add_argument("folder", metavar="DIR")
    commands.add_parser("lab", help="open the workspace in JupyterLab, which takes any flags")
    return parser


def _lab(flags: list[str]) -> int:
    from jupyterlab.labapp import LabApp

    # Given the notebook as a file, JupyterLab would show nothing outside notebooks/.
    start = "--LabApp.default_url=/lab/tree/notebooks/00_start.ipynb"
    LabApp.launch_instance([f"--ServerApp.root_dir={workspace_root()}", start, *flags])
    return 0


def _init(folder: Path) -> int:
    from paws_utils._core.files import write_files

    copies = {
        folder / file.relative_to(source.parent): file
        for source in map(shipped, ("notebooks", "parameters", "docs"))
        for file in sorted(source.rglob("*"))
        if file.suffix in (".ipynb", ".yaml", ".md", ".png") and file.parent.name[0] != "."
    }
    new = {
        copy: file.read_bytes()
        for copy, file in copies.items()
        if not copy.is_symlink() and not copy.exists()
    }
    write_files(new)
    print(f"Copied {len(new)} files to {folder}, and left {len(copies) - len(new)} as they were.")
    print("Next, in that folder: paws-eval lab, or paws-eval run parameters/quickstart.yaml")
    return 0


def _run(options: argparse.Namespace) -> int:
    from paws_utils._core.checks import Count, typed
    from paws_utils._core.folder import MANIFEST, read_record
    from paws_utils._core.parameters import parse_argument
    from paws_utils._runner.pages import headline, headline_tasks, is_comparison
    from paws_utils._runner.schedule import run_study
    from paws_utils._runner.study import load_study
    from paws_utils._runner.tasks import INDEX, INDEX_NOTEBOOK

    # jsonschema takes seconds to import this optional checker of addresses, unused here.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    jobs = 0 if options.jobs is None else typed(options.jobs, Count, "--jobs")
    overrides = {name: parse_argument(value, name) for name, value in options.parameters}
    given = Path(options.study)
    file = given.absolute() if given.is_file() else given
    enter_workspace()
    study = load_study(file, overrides)
    for sentence in study.warnings:
        print(f"Warning: {sentence}", flush=True)
    outcomes = run_study(study, jobs=jobs, scheduler=options.scheduler, force=options.force)

    summaries = headline_tasks(outcomes)
    shown = [task for task in summaries if is_comparison(task)][:3] or summaries[:4]
    width, height = shutil.get_terminal_size((120, 30))
    for task in shown:
        record = read_record(task.folder / MANIFEST)
        room = (min(max(height, 24), 40) - 5) // len(shown) - 2
        print(f"\n== {record.get('title') or task.title}")
        print(*_fitted(headline(task), max(width, 40), room), sep="\n")
    troubles: dict[tuple[str, str], list[str]] = {}
    for task, outcome in outcomes.items():
        if not outcome.has_results:
            troubles.setdefault((outcome.status, outcome.cause), []).append(task.title)
    for (status, cause), titles in troubles.items():
        stream = sys.stdout if status == "skipped" else sys.stderr
        print(f"\n{status.capitalize()}: {list_some(titles)}\n  {cause}", file=stream)
    tally = Counter(outcome.status for outcome in outcomes.values())
    print("\nRuns:", ", ".join(f"{number} {status}" for status, number in tally.items()))
    print(f"Report: {from_root(study.folder / INDEX)}")
    print(f"In JupyterLab: {from_root(study.folder / INDEX_NOTEBOOK)}")
    return 1 if tally["failed"] else 0


def _fitted(blocks: list[str], width: int, height: int) -> list[str]:
    """Keep as many whole lines of the sentences and tables as fit on a screen."""
    lines = [line for block in blocks for line in block.splitlines()]
    for number, line in enumerate(lines):
        if (height := height - len(line) // width - 1) < 1 and 0 < number < len(lines) - 1:
            warnings = sum(rest.startswith("Warning") for rest in lines[number:])
            among = f", with {count(warnings, 'warning')}" if warnings else ""
            return [*lines[:number], f"... and more in the report{among}."]
    return lines
