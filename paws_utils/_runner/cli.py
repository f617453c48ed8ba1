"""The command line. It imports nothing heavy before it has work to do."""

import argparse
import io
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from paws_utils import __version__
from paws_utils._core.errors import InputError
from paws_utils._core.paths import enter_workspace, shipped, workspace_root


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
        help="how many runs go at once (default: one for each core; use 1 for large models); "
        "they share the cores unless OMP_NUM_THREADS is set, and take turns on a GPU",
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
    from paws_utils._core.parameters import parse_argument
    from paws_utils._runner.schedule import run_study
    from paws_utils._runner.study import load_study
    from paws_utils._runner.terminal import print_summary

    # jsonschema takes seconds to import this optional checker of addresses, unused here.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    jobs = 0 if options.jobs is None else typed(options.jobs, Count, "--jobs")
    overrides = {name: parse_argument(value, name) for name, value in options.parameters}
    file = Path(options.study)
    if file.is_file():  # Otherwise it counts from the workspace's root.
        file = file.absolute()
    enter_workspace()
    study = load_study(file, overrides)
    for sentence in study.warnings:
        print(f"Warning: {sentence}", flush=True)
    outcomes = run_study(study, jobs=jobs, scheduler=options.scheduler, force=options.force)

    print_summary(study, outcomes)
    return 1 if any(outcome.status == "failed" for outcome in outcomes.values()) else 0
