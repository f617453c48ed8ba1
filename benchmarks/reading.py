"""Time to read a file through the kit, against pandas' own reader followed by the same call.

Usage: python benchmarks/reading.py [PAIRS ...]

For example, `load_pairs("pairs.csv")` is compared with `load_pairs(pd.read_csv("pairs.csv"))`.
A third of the first sentences hold a comma and quotation marks, so the CSV has to be quoted.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from paws_utils import load_pairs, load_scorer
from scaling import write_pairs

# pandas takes minutes to write a larger workbook.
LARGEST_WORKBOOK = 50_000
FORMATS = {
    "csv": (partial(pd.DataFrame.to_csv, index=False), pd.read_csv),
    "tsv": (partial(pd.DataFrame.to_csv, index=False, sep="\t"), partial(pd.read_csv, sep="\t")),
    "jsonl": (
        partial(pd.DataFrame.to_json, orient="records", lines=True),
        partial(pd.read_json, lines=True),
    ),
    "parquet": (pd.DataFrame.to_parquet, pd.read_parquet),
    "xlsx": (
        partial(pd.DataFrame.to_excel, index=False),
        partial(pd.read_excel, engine="calamine"),
    ),
}


def compare(name: str, path: Path, read: Callable, load: Callable, repeats: int = 5) -> None:
    """Print the least CPU time of each way, taken in turns."""
    seconds = np.zeros((repeats, 2))
    for repeat in range(repeats):
        for way, task in enumerate((lambda: load(path), lambda: load(read(path)))):
            start = time.process_time()
            task()
            seconds[repeat, way] = time.process_time() - start
    kit, with_pandas = seconds.min(axis=0)
    print(f"{name:32}{kit:8.3f}{with_pandas:8.3f}{kit / with_pandas:8.2f}", flush=True)


def run(folder: Path, size: int) -> None:
    pairs = pd.read_csv(write_pairs(folder / "generated.tsv", size), sep="\t")
    pairs.loc[::3, "sentence1"] += ' , and "so" on'
    for suffix, (write, read) in FORMATS.items():
        if suffix != "xlsx" or size <= LARGEST_WORKBOOK:
            write(pairs, path := folder / f"pairs.{suffix}")
            compare(f"{size:,} pairs, {suffix}", path, read, load_pairs)
    split = load_pairs(pairs)
    scores = pairs["label"] / 5 + np.random.default_rng(0).uniform(0, 0.8, size)
    replies = np.where(scores > 0.5, "Yes, they mean the same.", "No.")

    def load_predictions(data: Path | pd.DataFrame) -> None:
        load_scorer(f"file:{data}" if isinstance(data, Path) else data, split)

    for column, values, suffix in (("score", scores, "csv"), ("response", replies, "jsonl")):
        write, read = FORMATS[suffix]
        write(pairs[["id", "label"]].assign(**{column: values}), path := folder / f"a.{suffix}")
        compare(f"{size:,} {column}s, {suffix}", path, read, load_predictions)


if __name__ == "__main__":
    print(f"{'CPU seconds':32}{'kit':>8}{'pandas':>8}{'ratio':>8}")
    with tempfile.TemporaryDirectory() as name:
        for size in list(map(int, sys.argv[1:])) or (200, 8_000, 400_000):
            run(Path(name), size)
