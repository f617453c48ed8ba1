"""Does 13_label_audit find flipped labels, and do its intervals hold?

Usage: label_audit.py DATA_DIR RUNS_DIR [paws_wiki | mrpc]. It needs cleanlab and the extra for
transformers. Each model is scored once, and its run is kept in RUNS_DIR.

The published labels count as right, and 2, 5 or 10% of them are flipped in three ways:

- random: every pair is as likely as any other
- unsure: in proportion to p (1 - p), averaged over the scores p of edits and the NLI model
- wrong: in proportion to those two models' mean distance from the right label

The first table is the percentage of flipped labels among as many top suspects as there are flips.
cleanlab gets the single model that serves it best. Some published labels contradict each other,
and the audit lists those first although nobody flipped them. So the table is given twice: with
those pairs, and without them for every method. The last table has the coverage and the mean
width of the 95% intervals, in percent, from 300 re-checks.
"""

import ast
import sys
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import nbformat
import numpy as np
import pandas as pd
from cleanlab.rank import get_label_quality_scores

import paws_utils as paws
from paws_utils.audit import find_suspects
from paws_utils.metrics import Comparison
from paws_utils.pairs import Split, draw_to_label

NOTEBOOK = Path(__file__).parents[1] / "notebooks" / "13_label_audit.ipynb"
MODELS = {
    "edits": "edits",
    "bow": "bow",
    "embedding": "embedding:sentence-transformers/all-MiniLM-L6-v2",
    "nli": "nli:cross-encoder/nli-deberta-v3-xsmall",
}
TRAINING = {"paws_wiki": "paws_wiki/dev", "mrpc": "mrpc/train"}
SHARES, WAYS = (0.02, 0.05, 0.1), ("random", "unsure", "wrong")
# The labels are flipped FLIPS times in each setting, and each time DRAWS sheets are drawn.
BUDGET, FLIPS, DRAWS = 300, 20, 10


def notebook_functions() -> dict[str, Any]:
    cells = [cell.source for cell in nbformat.read(NOTEBOOK, 4).cells if cell.cell_type == "code"]
    kinds = (ast.Import, ast.ImportFrom, ast.FunctionDef)
    definitions = [node for node in ast.parse("\n".join(cells)).body if isinstance(node, kinds)]
    names: dict[str, Any] = {}
    exec(compile(ast.Module(definitions, []), NOTEBOOK, "exec"), names)
    return names


def load_test_split(dataset: str, data_dir: Path) -> Split:
    if dataset == "paws_wiki":
        return paws.load_pairs(dataset, "test", data_dir)
    suite = paws.load_pairs("paraphrasus", data_dir=data_dir).pairs
    pairs = suite.loc[suite["set"] == "MRPC", ["id", "sentence1", "sentence2", "label"]]
    return paws.load_pairs(pairs, name="MRPC test")


def score_once(data: Split, train: str, data_dir: Path, folder: Path) -> Comparison:
    for name, model in MODELS.items():
        if not (folder / name).exists():
            settings: dict[str, Any] = {"train": train} if name == "edits" else {}
            if ":" in model:
                settings["options"] = {"precision": "auto"}
            run = paws.evaluate(model, data, name=name, data_dir=data_dir, resamples=1, **settings)
            run.save(folder / name)
    return paws.compare([paws.load_run(folder / name) for name in MODELS], resamples=1)[0]


def flip_chances(way: str, scores: pd.DataFrame, labels: pd.Series) -> pd.Series:
    good = scores[["edits", "nli"]]
    weights = {
        "random": pd.Series(1.0, labels.index),
        "unsure": (good * (1 - good)).mean(axis=1),
        "wrong": good.sub(labels, axis=0).abs().mean(axis=1),
    }[way]
    return weights / weights.sum()


def hit_rates(
    suspicions: dict[str, pd.Series],
    scores: pd.DataFrame,
    labels: pd.Series,
    flipped: pd.Series,
    among: pd.Series,
) -> pd.Series:
    """Give the share of flipped labels among the top suspects of each method."""
    methods = suspicions | {"mean distance": scores.sub(labels, axis=0).abs().mean(axis=1)}
    for model, chance in scores.clip(0, 1).items():
        quality = get_label_quality_scores(labels.to_numpy(), np.c_[1 - chance, chance])
        methods[f"cleanlab, {model}"] = pd.Series(-quality)
    number = flipped[among].sum()
    top = {name: suspicion[among].nlargest(number).index for name, suspicion in methods.items()}
    return pd.Series({name: flipped[rows].mean() for name, rows in top.items()})


def check_intervals(
    suspicion: pd.Series, flipped: pd.Series, first: pd.Series, second: pd.Series, seed: int
) -> pd.Series:
    """Re-check one draw. `first` and `second` mark where two models disagree with the labels."""
    draw = draw_to_label(suspicion, 0.5, seed)
    draw["label"] = flipped.astype(float).where(draw["turn"] <= BUDGET)
    true_first, true_second = (first == flipped).mean(), (second == flipped).mean()
    estimates = {
        "error rate": (METHOD["error_rate"](draw), flipped.mean()),
        "edits": (METHOD["accuracy"](draw, [first]), true_first),
        "nli": (METHOD["accuracy"](draw, [second]), true_second),
        "gap": (METHOD["gap"](draw, [first], [second]), true_first - true_second),
    }
    figures = {}
    for name, (row, truth) in estimates.items():
        figures["coverage", name] = float(row["low"] - 1e-9 <= truth <= row["high"] + 1e-9)
        figures["width", name] = row["high"] - row["low"]
    return pd.Series(figures)


def simulate(data: Split, comparison: Comparison, way: str, share: float) -> list[pd.Series]:
    """Return the mean hit rates, and the mean coverage and width, of one setting."""
    scores = pd.DataFrame({name: runs[0].scores["score"] for name, runs in comparison.runs.items()})
    truth, generator = data.pairs["label"], np.random.default_rng(0)
    chances = flip_chances(way, scores, truth)
    alone = replace(comparison, runs={"edits": comparison.runs["edits"]})
    is_consistent = ~find_suspects(data, alone).pairs["reason"].str.contains("copy|identical")
    every_pair = pd.Series(True, truth.index)
    hits, consistent_hits, intervals = [], [], []
    for flip in range(FLIPS):
        rows = generator.choice(len(truth), round(share * len(truth)), replace=False, p=chances)
        flipped = pd.Series(truth.index.isin(rows))
        labels = truth.mask(flipped, 1 - truth)
        noisy = replace(data, pairs=data.pairs.assign(label=labels))
        suspicions = {
            "all four": find_suspects(noisy, comparison).pairs["suspicion"],
            "edits alone": find_suspects(noisy, alone).pairs["suspicion"],
        }
        hits.append(hit_rates(suspicions, scores, labels, flipped, every_pair))
        consistent_hits.append(hit_rates(suspicions, scores, labels, flipped, is_consistent))
        first, second = (
            ((scores[name] >= 0.5) != labels).astype(float) for name in ("edits", "nli")
        )
        for seed in range(flip * DRAWS, (flip + 1) * DRAWS):
            intervals.append(check_intervals(suspicions["all four"], flipped, first, second, seed))
    return [100 * pd.DataFrame(rows).mean() for rows in (hits, consistent_hits, intervals)]


def beside_best_peer(hits: pd.DataFrame) -> str:
    peers = hits.filter(like="cleanlab")
    best = {"cleanlab": peers.max(axis=1), "its model": peers.idxmax(axis=1)}
    return hits.drop(columns=peers.columns).assign(**best).round(1).to_string()


def main(data_dir: str, runs_dir: str, *datasets: str) -> None:
    for dataset in datasets or TRAINING:
        data = load_test_split(dataset, Path(data_dir))
        comparison = score_once(data, TRAINING[dataset], Path(data_dir), Path(runs_dir, dataset))
        results = {
            setting: simulate(data, comparison, *setting) for setting in product(WAYS, SHARES)
        }
        hits, consistent_hits, intervals = (
            pd.DataFrame({setting: tables[part] for setting, tables in results.items()}).T
            for part in range(3)
        )
        print(data.name, beside_best_peer(hits), sep="\n")
        print("Without the published contradictions", beside_best_peer(consistent_hits), sep="\n")
        print(intervals.sort_index(axis=1).round(1).to_string(), flush=True)


METHOD = notebook_functions()

if __name__ == "__main__":
    main(*sys.argv[1:])
