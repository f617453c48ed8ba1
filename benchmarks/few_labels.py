"""Do the estimates of 12_few_labels hold, and how many labels do they save?

Usage: few_labels.py DATA_DIR [draws | thresholds | ppi | million]. It draws from real pairs whose
labels are hidden. `ppi` needs ppi-python, and `million` times the whole notebook.
A saving is the labels that a random sample needs for the same mean width, over the budget. That
sample gets Wilson's interval, narrowed for the share of the log that it covers.
"""

import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import accuracy_score, precision_score, recall_score

import paws_utils as paws
from paws_utils.pairs import draw_to_label, estimate_from_labels, threshold_from_labels
from timing import ROOT, run_module

NOTEBOOK = ROOT / "notebooks" / "12_few_labels.ipynb"
# The threshold takes longer and gets fewer draws, as does the second model, at one budget.
BUDGETS, DRAWS, FEWER = (100, 300, 1000), 500, 300
Model = tuple[pd.Series, float]


def settings(data: Path) -> Iterator[tuple[str, pd.Series, Model, Model]]:
    """Yield a name, the labels, the model that draws, and a second one."""
    generator, columns = np.random.default_rng(0), ["sentence1", "sentence2", "label"]
    quora = paws.load_pairs(data / "qqp" / "quora-dev.csv").pairs[columns]
    others, same = (quora[quora["label"] == label] for label in (0, 1))
    logs = {}
    for share in (0.05, 0.2):
        kept = same.sample(frac=1, random_state=0).head(round(len(others) * share / (1 - share)))
        logs[f"Quora {share:.0%}"] = pd.concat([others, kept]).sample(frac=1, random_state=0)
    logs["PAWS-Wiki"] = paws.load_pairs("paws_wiki", "test", data).pairs[columns]
    for log, pairs in logs.items():
        labels, is_paws = pairs["label"].reset_index(drop=True), log == "PAWS-Wiki"
        good = "edits" if is_paws else "embedding:sentence-transformers/all-MiniLM-L6-v2"
        given = {"train": "paws_wiki/dev", "data_dir": data, "resamples": 1}
        scores = {m: paws.evaluate(m, pairs, **given).scores["score"] for m in ("bow", good)}
        if log == "Quora 5%":
            scores["simulated"] = expit(3 * labels - 2 + generator.normal(size=len(labels)))
        # Each accepts as many pairs as the log has paraphrases.
        models = {m[-12:]: (s, s.quantile(1 - labels.mean())) for m, s in scores.items()}
        if log == "Quora 5%":
            models["bow at 0.5"] = scores["bow"], 0.5
        for name, model in models.items():
            second = models[good[-12:] if name.startswith("bow") else "bow"]
            yield f"{log}, {name}", labels, model, second


def truth(labels: pd.Series, model: Model) -> np.ndarray:
    accepted = model[0] >= model[1]
    rates = [score(labels, accepted) for score in (precision_score, recall_score, accuracy_score)]
    return np.array([labels.mean(), *rates[:2], accepted[labels == 0].mean(), rates[2]])


def savings(widths: np.ndarray, labels: pd.Series, model: Model, budget: int) -> np.ndarray:
    def counts(cells: np.ndarray) -> np.ndarray:
        (tn, fp, fn, tp), size = cells.T, cells.sum(axis=-1)
        return np.array([[tp + fn, tp, tp, fp, tp + tn], [size, tp + fp, tp + fn, fp + tn, size]])

    cells = np.bincount(2 * labels + (model[0] >= model[1]), minlength=4)
    sizes, means = np.unique(np.geomspace(10, len(labels), 100).astype(int)), []
    for size in sizes:
        part, whole = counts(
            np.random.default_rng(0).multivariate_hypergeometric(cells, size, 1000)
        )
        share, whole = part / np.fmax(whole, 1), np.fmax(whole, 1e-9)
        unit = 1.96**2 * np.fmax(1 / whole - 1 / counts(cells)[1][:, None], 0)
        means.append((np.sqrt(4 * share * (1 - share) * unit + unit**2) / (1 + unit)).mean(axis=1))
    curves = zip(widths, np.transpose(means), strict=True)
    return np.array([np.interp(-width, -curve, sizes) for width, curve in curves]) / budget


def coverage(intervals: list, true: np.ndarray) -> np.ndarray:
    low, high = np.moveaxis(np.array(intervals, dtype=float)[..., -2:], -1, 0)
    return 100 * ((low <= true + 1e-12) & (true <= high + 1e-12)).mean(axis=0)


def mean_widths(intervals: list) -> np.ndarray:
    return np.nanmean(np.diff(np.array(intervals, dtype=float)[..., -2:])[..., 0], axis=0)


def samples(
    labels: pd.Series, model: Model, **design: bool
) -> Iterator[tuple[int, list[pd.DataFrame]]]:
    """Yield each budget with many draws, in which that many pairs have their label."""
    plans = [draw_to_label(*model, seed, **design) for seed in range(1000, 1000 + DRAWS)]
    for budget in BUDGETS:
        yield budget, [plan.assign(label=labels.where(plan["turn"] <= budget)) for plan in plans]


def draws(data: Path) -> None:
    """Each list is prevalence, precision, recall, false positive rate and accuracy."""
    for name, labels, model, second in settings(data):
        true, true_second = truth(labels, model), truth(labels, second)
        verdicts, other = model[0] >= model[1], second[0] >= second[1]
        print(f"{name}: accepts {verdicts.mean():.1%}, truth {true}")
        for budget, logs in samples(labels, model):
            first = [estimate_from_labels(log, verdicts).to_numpy() for log in logs]
            saved = savings(mean_widths(first), labels, model, budget)
            print(f"{budget:6} covered {coverage(first, true)} saving {saved}", flush=True)
            if budget == 300:
                seconds = [estimate_from_labels(log, other).to_numpy()[1:] for log in logs[:FEWER]]
                gaps = [
                    estimate_from_labels(log, other, verdicts).to_numpy()[1:]
                    for log in logs[:FEWER]
                ]
                print(
                    f"       second model covered {coverage(seconds, true_second[1:])}",
                    f"its gap {coverage(gaps, (true_second - true)[1:])}",
                )


def flat_log(precision: float) -> tuple[str, pd.Series, Model, Model]:
    """The hardest kind of log: large, and no more precise at a stricter threshold."""
    generator = np.random.default_rng(0)
    scores = pd.Series(generator.random(40_000))
    labels = np.where(scores >= 0.93, precision, 0.02) > generator.random(len(scores))
    return "Simulated, flat", pd.Series(labels, dtype=int), (scores, 0.93), (scores, 0.93)


def thresholds(data: Path) -> None:
    """How often a threshold is found, and how often its true precision misses the target.

    One target lies 10 points below the true precision at the model's own threshold. The other lies
    just above it, which is the worst case: the own threshold then misses, by as little as can be.
    """
    for name, labels, model, _ in [*settings(data), flat_log(0.55), flat_log(0.95)]:
        scores, precision = model[0].to_numpy(), truth(labels, model)[1]
        print(f"{name}: precision {precision:.3f}")
        for budget, logs in samples(labels, model, for_precision=True):
            line = f"{budget:6}"
            for case, target in {"below": precision - 0.1, "above": precision + 1e-6}.items():
                chosen = [threshold_from_labels(log, *model, target)[0] for log in logs[:FEWER]]
                reached = np.array([labels[scores >= t].mean() for t in chosen if t is not None])
                line += f"  target {case}: found {len(reached) / FEWER:6.1%}"
                line += f", missed {(reached < target).sum() / FEWER:5.1%}"
            print(line, flush=True)


def ppi(data: Path) -> None:
    """It estimates means, which recall and the false positive rate are not."""
    from ppi_py import ppi_mean_ci

    def interval(value: np.ndarray, guess: np.ndarray, known: np.ndarray) -> np.ndarray:
        if known.sum() < 2:
            return np.array([0.0, 1.0])
        return np.ravel(ppi_mean_ci(value[known], guess[known], guess[~known], alpha=0.05))

    generator = np.random.default_rng(0)
    for name, labels, model, _ in settings(data):
        y, s = labels.to_numpy(float), model[0].to_numpy()
        hit, true, means = s >= model[1], truth(labels, model), [0, 1, 4]
        for budget in BUDGETS:
            found = np.zeros((FEWER, 5, 2))
            for row in found:
                known = generator.permutation(len(y)) < budget
                row[0], row[1] = interval(y, s, known), interval(y[hit], s[hit], known[hit])
                row[4] = interval(1.0 * (y == hit), np.where(hit, s, 1 - s), known)
            saved = savings(mean_widths(found.clip(0, 1)), labels, model, budget)[means]
            print(f"{name:30}{budget:6} covered {coverage(found, true)[means]} saving {saved}")


def million(data: Path) -> None:
    """Both runs of the notebook, from reading the log and its scores to saving the results."""
    pairs = paws.load_pairs(data / "qqp" / "quora-dev.csv").pairs
    pairs = pairs.sample(10**6, replace=True, random_state=0, ignore_index=True)
    scores = expit(3 * pairs["label"] - 2 + np.random.default_rng(0).normal(size=len(pairs)))
    with tempfile.TemporaryDirectory() as folder:
        log = pairs[["sentence1", "sentence2"]].apply(lambda texts: texts + texts.index.astype(str))
        log.rename_axis("id").to_csv(f"{folder}/log.csv")
        scores.rename("score").rename_axis("id").to_csv(f"{folder}/scores.csv")
        given = f"{{dataset: {folder}/log.csv, model: 'file:{folder}/scores.csv', budget: 1000, "
        given += f"target_precision: 0.9, output_dir: {folder}}}"
        for run in ("draw", "estimate"):
            start, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
            run_module("papermill", NOTEBOOK, f"{folder}/out.ipynb", "-y", given)
            used = resource.getrusage(resource.RUSAGE_CHILDREN)
            seconds, cpu = time.perf_counter() - start, sum(used[:2]) - sum(before[:2])
            print(f"{run}: {seconds:.0f} s, CPU {cpu:.0f} s, peak {used.ru_maxrss / 1e6:.2f} GB")
            sheet = pd.read_excel(f"{folder}/to_label.xlsx", engine="openpyxl")
            sheet["label"] = sheet["id"].map(pairs["label"])
            sheet.to_csv(f"{folder}/to_label.csv", index=False)


if __name__ == "__main__":
    np.set_printoptions(precision=2, suppress=True)
    parts = {"draws": draws, "thresholds": thresholds, "ppi": ppi, "million": million}
    parts[sys.argv[2] if len(sys.argv) > 2 else "draws"](Path(sys.argv[1]).resolve())
