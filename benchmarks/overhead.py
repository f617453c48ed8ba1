"""What the kit adds to a bare papermill run, and what an unchanged study costs.

Usage: python benchmarks/overhead.py DATA_DIR
"""

import sys
import tempfile
from pathlib import Path

from timing import bare_notebook, median_seconds, run_module


def main(data_dir: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        one = folder / "one.yaml"
        one.write_text("steps: {score: {notebook: 02_score, parameters: {dataset: paws_wiki}}}")

        def study(file: object, *flags: str) -> None:
            output = ("-p", "output_dir", folder / Path(str(file)).stem)
            run_module("paws_utils", "run", file, "-p", "data_dir", data_dir, *output, *flags)

        seconds = median_seconds(
            {"bare": bare_notebook(folder), "report": lambda: study(one, "--force")}
        )
        print(
            "02_score on 8,000 pairs with HTML: {report:.1f} s; the bare notebook: {bare:.1f} s; "
            "ratio {ratio:.2f}".format(**seconds, ratio=seconds["report"] / seconds["bare"])
        )
        paws = "parameters/paws.yaml"
        seconds = median_seconds(
            {"all": lambda: study(paws, "--force"), "unchanged": lambda: study(paws)}, repeats=1
        )
        print(
            "paws.yaml in full: {all:.1f} s; unchanged: {unchanged:.2f} s; "
            "ratio {ratio:.3f}".format(**seconds, ratio=seconds["unchanged"] / seconds["all"])
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
