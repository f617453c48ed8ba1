"""What the benchmarks share: timing side by side, and the bare notebook that they compare with."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import nbformat

ROOT = Path(__file__).resolve().parents[1]


def median_seconds(tasks: dict[str, Callable[[], object]], repeats: int = 5) -> dict[str, float]:
    """Time tasks in turns, after a warm-up, so that a change in load affects all alike."""
    seconds: dict[str, list[float]] = {name: [] for name in tasks}
    for _ in range(repeats + 1):
        for name, task in tasks.items():
            start = time.perf_counter()
            task()
            seconds[name].append(time.perf_counter() - start)
    return {name: statistics.median(times[1:]) for name, times in seconds.items()}


def run_module(*arguments: object) -> None:
    """Run `python -m ...` in the checkout, with compiled bytecode allowed."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    command = [sys.executable, "-m", *map(str, arguments)]
    subprocess.run(command, cwd=ROOT, env=environment, check=True, capture_output=True)


def bare_notebook(folder: Path) -> Callable[[], None]:
    """Return a task that runs, with papermill, a notebook that only imports the libraries."""
    cell = nbformat.v4.new_code_cell("import pandas, sklearn.metrics, matplotlib.pyplot")
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = nbformat.v4.new_notebook(cells=[cell], metadata={"kernelspec": kernel})
    nbformat.write(notebook, folder / "bare.ipynb")
    return lambda: run_module("papermill", folder / "bare.ipynb", folder / "bare.out.ipynb")
