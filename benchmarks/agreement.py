"""How long 06_agreement takes on a study of the ULPC's size, and on one ten times as large.

    python benchmarks/agreement.py [REPEATS]

Both are set against a notebook that only imports the libraries. The ratings are simulated. They
have no groups, so every item is resampled, which is the slower case.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from paws_utils.ratings import load_rubric
from timing import bare_notebook, median_seconds, run_module

ITEMS = 1998


def simulated_sheet(items: int) -> pd.DataFrame:
    """Let two of three raters rate each item on the ten dimensions, as in the paper."""
    generator = np.random.default_rng(0)
    item = np.repeat(np.arange(items), 2)
    sheet = pd.DataFrame({"item": item, "rater": (item + np.tile([0, 1], items)) % 3})
    sheet["target"] = [f"Target sentence number {n // 8} of a science text." for n in item]
    sheet["response"] = [f"What student {n} made of that sentence." for n in item]
    for dimension in load_rubric("ulpc").dimensions:
        seen = generator.random(items)[item] + generator.normal(0, 0.2, len(item))
        sheet[dimension.name] = (
            dimension.min + seen.clip(0, 1) * (dimension.max - dimension.min)
        ).round()
    return sheet


def main(repeats: int = 5) -> bool:
    """Print the times and their ratios, and tell whether both targets are met."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tasks = {"bare notebook": bare_notebook(folder)}
        for items in (ITEMS, 10 * ITEMS):
            sheet = folder / f"{items}.csv"
            simulated_sheet(items).to_csv(sheet, index=False)
            parameters = ("-p", "ratings", sheet, "-p", "output_dir", folder / str(items))
            notebooks = ("notebooks/06_agreement.ipynb", folder / "out.ipynb")
            tasks[f"{items:,} items"] = partial(run_module, "papermill", *notebooks, *parameters)
        seconds = median_seconds(tasks, repeats)
    for task, taken in seconds.items():
        print(f"{task:>14}: {taken:5.1f} s")
    bare, small, large = seconds.values()
    print(f"The paper's size takes {small / bare:.2f} times the bare notebook (target: at most 3).")
    print(f"Ten times the size takes {large / small:.2f} times that (target: at most 10).")
    return small <= 3 * bare and large <= 10 * small


if __name__ == "__main__":
    sys.exit(not main(*map(int, sys.argv[1:])))
