"""Measure 10_challenge's coverage and shortcuts on 500 sentences from each of three corpora.

    python benchmarks/challenge_coverage.py DATA FOLDER

FOLDER/sentences.csv gets all 1,500, for parameters/challenge.yaml. They may not be shared.
"""

import sys
from pathlib import Path

import pandas as pd
import papermill

from paws_utils.pairs import load_sentences

NOTEBOOK = Path(__file__).parents[1] / "notebooks" / "10_challenge.ipynb"
SIZE = 500

data, folder = (Path(path).absolute() for path in sys.argv[1:])
corpora = {
    "wiki": load_sentences("paws_wiki/dev", data, limit=SIZE),
    "qqp": load_sentences(data / "qqp" / "dev.tsv", limit=SIZE),
    "mohler": load_sentences(data / "ratings" / "mohler.csv", column="response", limit=SIZE),
}
folder.mkdir(parents=True, exist_ok=True)
pd.concat(corpora.values()).rename("sentence").to_csv(folder / "sentences.csv", index=False)
for name, sentences in corpora.items():
    parameters = {"sentences": sentences.tolist(), "output_dir": str(folder / name)}
    papermill.execute_notebook(NOTEBOOK, None, parameters, progress_bar=False)
    for file in ("all_pairs.csv", "challenge.csv"):
        pairs = pd.read_csv(folder / name / file)
        print(f"{name} {file}: {len(pairs)} pairs, {pairs['sentence1'].nunique() / SIZE:.1%}")
    print(pd.read_csv(folder / name / "shortcuts.csv").round(3), flush=True)
