"""Time reading ratings from a file, against letting pandas read it first.

python benchmarks/ratings_speed.py
"""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from paws_utils.ratings import load_ratings

RUBRIC = {"dimensions": {"meaning": {"min": 1, "max": 5}, "grammar": {"min": 1, "max": 5}}}
WRITERS = {
    "csv": partial(pd.DataFrame.to_csv, index=False),
    "jsonl": partial(pd.DataFrame.to_json, orient="records", lines=True),
    "xlsx": partial(pd.DataFrame.to_excel, index=False),
}
READERS = {
    "csv": pd.read_csv,
    "jsonl": partial(pd.read_json, lines=True),
    "xlsx": partial(pd.read_excel, engine="calamine"),
}


def layouts(items: int) -> dict[str, pd.DataFrame]:
    """Make one study, with three raters and two dimensions, in three layouts."""
    generator = np.random.default_rng(0)
    texts = pd.DataFrame({"item": [f"i{number}" for number in range(items)]})
    texts["target"] = [f"The sentence {number // 8} was to be put anew." for number in range(items)]
    texts["response"] = [f"This is how pupil {number} put it." for number in range(items)]
    ratings = {
        (dimension, rater): generator.integers(1, 6, items)
        for dimension in RUBRIC["dimensions"]
        for rater in "ABC"
    }
    by_rater = pd.concat(
        texts.assign(
            rater=rater, meaning=ratings["meaning", rater], grammar=ratings["grammar", rater]
        )
        for rater in "ABC"
    ).reset_index(drop=True)
    return {
        "item": texts.assign(**{"_".join(key): values for key, values in ratings.items()}),
        "item and rater": by_rater,
        "rating": by_rater.melt(["item", "rater"], ["meaning", "grammar"], "dimension"),
    }


def best_times(*jobs: Callable[[], object]) -> list[float]:
    """Run the jobs in turn, three times, and return the least CPU time of each."""
    times = np.empty((3, len(jobs)))
    for turn, place in np.ndindex(times.shape):
        start = time.process_time()
        jobs[place]()
        times[turn, place] = time.process_time() - start
    return list(times.min(axis=0))


def measure(frame: pd.DataFrame, path: Path) -> dict[str, float]:
    """Time one file by its path, and by way of pandas."""
    kind = path.suffix[1:]
    WRITERS[kind](frame, path)
    by_path, by_pandas = best_times(
        lambda: load_ratings(path, RUBRIC), lambda: load_ratings(READERS[kind](path), RUBRIC)
    )
    return {"seconds": by_path, "over pandas first": by_path / by_pandas}


def main() -> None:
    """Print a row for each format, size and layout."""
    sizes = {"csv": (100, 70_000), "jsonl": (100, 20_000), "xlsx": (100, 3_000)}
    with tempfile.TemporaryDirectory() as folder:
        rows = [
            {"format": kind, "ratings": 6 * items, "a row for each": layout}
            | measure(frame, Path(folder) / f"ratings.{kind}")
            for kind in sizes
            for items in sizes[kind]
            for layout, frame in layouts(items).items()
        ]
    print(pd.DataFrame(rows).round(3).to_string(index=False))


if __name__ == "__main__":
    main()
