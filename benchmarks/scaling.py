"""Time and peak memory of 02_score with `bow` as the number of pairs grows.

Usage: python benchmarks/scaling.py

The pairs are generated with the length and the repeats of PAWS-Wiki's. Each size runs through
papermill. A run on 100 pairs gives the fixed cost, which is taken off before sizes are compared.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from paws_utils._tables import LIMITS
from timing import ROOT

SMALL, SIZES = 100, (8_000, 80_000, 650_000)
MEMORY_LIMIT = 2e9


def write_pairs(path: Path, size: int, long_sentence: bool = False) -> Path:
    """Write pairs of 22 words, of which every five share a first sentence."""
    generator = random.Random(0)
    letters = "etaoinshrdlucmfw" * 30 + "é"
    vocabulary = ["".join(generator.choices(letters, k=2 + n % 5)) for n in range(30_000)]
    with path.open("w", encoding="utf-8") as file:
        file.write("id\tsentence1\tsentence2\tlabel\n")
        for number in range(size):
            if number % 5 == 0:
                first = generator.choices(vocabulary, k=22)
            second = list(first)
            left, right = generator.sample(range(22), 2)
            second[left], second[right] = second[right], second[left]
            texts = " ".join(first), " ".join(second)
            if long_sentence and number == 0:
                text = " ".join(vocabulary)[: LIMITS["characters in one sentence"]]
                texts = text, " ".join(reversed(text.split()))
            file.write(f"{number}\t{texts[0]}\t{texts[1]}\t{generator.randrange(2)}\n")
    return path


def measure(pairs: Path, notebook: str = "02_score") -> tuple[float, float]:
    """Return a run's seconds, and the peak bytes of papermill and its kernel together."""
    output = pairs.with_name(f"{pairs.stem}-{notebook}")
    parameters = {"dataset": str(pairs), "output_dir": str(output)}
    parameters |= {"model": "bow"} if notebook == "02_score" else {}
    command = [sys.executable, "-m", "papermill", ROOT / "notebooks" / f"{notebook}.ipynb"]
    command += [output.with_suffix(".ipynb"), "-y", json.dumps(parameters)]
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as log:
        process = psutil.Popen(command, stdout=log, stderr=subprocess.STDOUT)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = (process, *process.children(recursive=True))
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.02)
        if process.returncode:
            log.seek(0)
            sys.exit(log.read())
    return time.perf_counter() - start, peak


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small = write_pairs(folder / "small.tsv", SMALL)
        fixed_seconds, fixed_bytes = min(measure(small) for _ in range(2))
        print(f"Fixed cost: {fixed_seconds:.1f} s and {fixed_bytes / 1e6:,.0f} MB")
        runs = {size: measure(write_pairs(folder / f"{size}.tsv", size)) for size in SIZES}
        # The smallest size is too near the fixed cost to serve as the unit.
        unit = SIZES[1]
        print(f"\nBeyond the fixed cost, as a multiple of {unit:,} pairs:")
        print("  pairs  seconds  peak MB    size    time  memory")
        for size, (seconds, peak) in runs.items():
            slower = (seconds - fixed_seconds) / (runs[unit][0] - fixed_seconds)
            larger = (peak - fixed_bytes) / (runs[unit][1] - fixed_bytes)
            print(
                f"{size:7,} {seconds:8.1f} {peak / 1e6:8,.0f} {size / unit:7.2f} {slower:7.2f} "
                f"{larger:7.2f}"
            )
        print(f"The largest run peaks at {runs[SIZES[-1]][1] / MEMORY_LIMIT:.0%} of 2 GB.\n")
        long = write_pairs(folder / "long.tsv", SMALL, long_sentence=True)
        for notebook in ("01_load_data", "02_score"):
            ratio = measure(long, notebook)[0] / measure(small, notebook)[0]
            print(f"{notebook} takes {ratio:.2f} times as long with one pair at the length limit.")


if __name__ == "__main__":
    main()
