"""A diagnosis as shown: a few sentences, two figures, and the errors with their edits marked."""

from collections import Counter

import numpy as np
import pandas as pd
from IPython.display import HTML
from markupsafe import Markup, escape
from matplotlib.figure import Figure
from rapidfuzz.distance import LCSseq

from paws_utils._core.checks import (
    Whole,
    checked,
)
from paws_utils._core.display import cell_text
from paws_utils._core.errors import count
from paws_utils._core.figures import BLUE, GREY, ORANGE, Canvas, OwnAxes, inches, literals
from paws_utils._core.files import render
from paws_utils._core.text import WORD
from paws_utils._stats.measures import THRESHOLD, is_right
from paws_utils.diagnosis._measures import answered_and_reordered
from paws_utils.metrics import CLASSES, error_table

# Where a figure turns into a verdict. Each sentence gives the figure too.
_OVERLAP_LED = 0.2
_USE_OF_ORDER = ((0.8, "good"), (0.6, "some"), (0, "little"))
_MOSTLY = 0.9
_FEWEST_PAIRS = 10
_MOST_POINTS = 2000
_FAILURES = {
    "itself": ("rejects", "sentences paired with themselves"),
    "unrelated": ("accepts", "unrelated sentences"),
    "negated": ("accepts", "sentences paired with their negation"),
    "other number": ("accepts", "sentences in which a number was changed"),
}


def findings(
    slices: pd.DataFrame,
    reliance: pd.DataFrame,
    probes: pd.DataFrame,
    *,
    ranking: pd.DataFrame | None = None,
    suite_error: float | None = None,
) -> list[str]:
    """Sum up `slice_table`, `overlap_reliance`, 04_diagnose's probes and `ranking_table`.

    A run's `suite_error` takes the place of its accuracy, which means nothing on a suite.
    """
    overall = slices.iloc[0]
    said = [
        f"The model is correct on {overall['accuracy']:.1%} of {count(overall['n'], 'pair')}. "
        f"It says yes to {overall['answered_yes']:.1%}, "
        f"and {overall['paraphrases']:.1%} are paraphrases."
    ]
    if suite_error is not None:
        said = [f"The overall error at {THRESHOLD} is {suite_error:.1%}."]
    overlap, order = (reliance.T[name] for name in ("overlap_r2", "reordered_roc_auc"))
    if pd.notna(overlap["scores"]):
        leans = overlap["scores"] >= _OVERLAP_LED
        subject = "It leans on word overlap, which" if leans else "Word overlap"
        share = f"{overlap['scores']:.0%} of the variance of its scores"
        if pd.notna(overlap["labels"]):
            share += f", against {overlap['labels']:.0%} for the labels"
        said.append(f"{subject} explains {share}.")
    if pd.notna(order["scores"]) and order["n"] >= _FEWEST_PAIRS:
        use = next(word for least, word in _USE_OF_ORDER if order["scores"] >= least)
        said.append(
            f"It makes {use} use of word order: on the {order['n']:,} pairs that differ in "
            f"nothing else, its ROC AUC is {order['scores']:.2f}, where 0.5 is chance."
        )
    passed = dict(zip(probes["probe"], probes["as_expected"], strict=True))
    if "shuffled" in passed:
        said.append(
            f"It rejects {passed['shuffled']:.0%} of sentences paired with their shuffled words."
        )
    if passed.get("exchanged", 1) < 1:
        said.append(
            f"Swapping the two sentences changes {1 - passed['exchanged']:.1%} of its answers."
        )
    said += [
        f"It {verb} {1 - passed[name]:.0%} of {pairs}."
        for name, (verb, pairs) in _FAILURES.items()
        if passed.get(name, 1) < _MOSTLY
    ]
    weak = slices[(slices["high"] < overall["accuracy"]) & (slices["slice"] != "label")]
    if len(weak):
        worst = weak.sort_values("accuracy", kind="stable").iloc[0]
        said.append(
            f"Its weakest slice is “{worst['slice']}: {worst['value']}”, with "
            f"{worst['accuracy']:.1%} accuracy on {count(worst['n'], 'pair')}."
        )
    if ranking is not None and len(below := ranking[ranking["high"] < 0.5]):
        kinds = ", ".join(f"{row.against} ({row.roc_area:.2f})" for row in below.itertuples())
        said.append(
            "Its ranking is inverted, which no threshold can mend. True paraphrases tend to score "
            f"below these (ROC area in brackets): {kinds}."
        )
    return said


def rule_findings(pairs: pd.DataFrame, *, threshold: float = THRESHOLD) -> list[str]:
    """Name the rules on which over a third of the answers are wrong, the worst first.

    `pairs` has label, score and, as those of 10_challenge do, `rule`. Without it, nothing is said.
    """
    if "rule" not in pairs:
        return []
    wrong = pairs.assign(wrong=~is_right(pairs["label"], pairs["score"], threshold))
    wrong["rule"] = wrong["rule"].replace("", "(blank)")
    said = []
    for label, fault in enumerate(["misses changes of meaning", "rejects harmless edits"]):
        counts = (
            wrong[wrong["label"] == label].groupby("rule")["wrong"].agg(["sum", "size", "mean"])
        )
        failed = counts[(counts["mean"] > 1 / 3) & (counts["sum"] > 1)]
        failed = failed.sort_values(["mean", "size"], ascending=False)
        if listed := [f"{rule} ({errors} of {n})" for rule, errors, n, _ in failed.itertuples()]:
            said.append(f"It {fault} made by {', '.join(listed)}.")
    return said or ["No rule has more than one error and over a third of its answers wrong."]


def plot_diagnosis(
    scores: pd.DataFrame,
    measures: pd.DataFrame,
    probes: pd.DataFrame,
    *,
    threshold: float = THRESHOLD,
    ax: OwnAxes = None,
) -> Figure:
    """Draw the scores against word overlap, the scores of reordered pairs, and any probes.

    `ax` takes three Axes, or two where there are no probes.
    """
    number = 3 if len(probes) else 2
    description = "The model's scores against word overlap and word order, by label."
    canvas = Canvas(ax, description, (3.4 * number, 3.5), number, ncols=number)
    panels = canvas.panels
    pairs, reordered = answered_and_reordered(scores, measures)
    ends = np.r_[pairs["score"], 0, 1, threshold]
    limits = ends.min() - 0.03, ends.max() + 0.03
    views = (
        (pairs, "overlap", "Word overlap", "All pairs"),
        (reordered, "inversion", "Inversion rate", "Same words reordered"),
    )
    for axes, (chosen, column, name, title) in zip(panels, views, strict=False):
        chosen = chosen.sample(min(len(chosen), _MOST_POINTS), random_state=0)
        size, alpha = (22, 0.8) if len(chosen) < 300 else (9, 0.45)
        for label, (colour, marker) in enumerate([(ORANGE, "x"), (BLUE, ".")]):
            x, y = chosen.loc[chosen["label"] == label, [column, "score"]].to_numpy().T
            axes.scatter(x, y, size, colour, marker=marker, alpha=alpha, lw=1, label=CLASSES[label])
        axes.axhline(threshold, color=GREY, ls=":", label=f"threshold {threshold:.4g}")
        axes.set(xlabel=name, ylabel="Score", title=title, ylim=limits)
    canvas.legend(ncols=3, markerscale=1.6)
    if len(probes):
        bars = panels[2].barh(probes["probe"], probes["as_expected"], color=GREY, height=0.6)
        panels[2].bar_label(bars, fmt="{:.0%}", padding=3)
        panels[2].set(
            xlabel="Share answered as expected", title="Probes", xlim=(0, 1.18), xticks=[0, 0.5, 1]
        )
        panels[2].invert_yaxis()
    return canvas.figure


def plot_slices(
    slices: pd.DataFrame, *, threshold: float = THRESHOLD, ax: OwnAxes = None
) -> Figure:
    """Draw each slice's accuracy and interval against the overall accuracy."""
    overall, parts = slices.iloc[0], slices.iloc[1:]
    gaps = (parts["slice"] != parts["slice"].shift()).cumsum().to_numpy()
    rows = np.arange(len(parts)) + 0.6 * gaps
    named = zip(literals(parts["slice"], 32), literals(parts["value"], 32), parts["n"], strict=True)
    names = [f"{name}: {value} ({n:,})" for name, value, n in named]
    description = "Accuracy on each slice of the pairs, with 95% intervals."
    canvas = Canvas(ax, description, (4.6 + inches(names), 1.3 + 0.21 * rows.max(initial=1)))
    axes = canvas.axes
    axes.axvline(
        overall["accuracy"], color=GREY, ls=":", label=f"all pairs ({overall['accuracy']:.3f})"
    )
    axes.hlines(rows, parts["low"], parts["high"], color=BLUE)
    axes.plot(parts["accuracy"], rows, "o", color=BLUE, ms=5)
    if (few := parts["low"].isna().to_numpy()).any():
        hollow = "too few groups for an interval"
        axes.plot(
            parts["accuracy"][few], rows[few], "o", color=BLUE, mfc="white", ms=5, label=hollow
        )
    axes.set_yticks(rows, names, size=9)
    axes.set(xlabel=f"Accuracy at {threshold:.4g}, with 95% CI", ylabel="Slice (pairs)")
    axes.set_xlim(-0.02, 1.02)
    axes.set_ylim(rows.max(initial=1) + 0.8, -0.2)
    axes.grid(axis="y", color="#EEEEEE")
    axes.set_axisbelow(True)
    canvas.legend(at="upper right", ncols=2)
    return canvas.figure


_LONGEST_SHOWN = 1000
# A page with more rows than these is too large for a browser.
_MOST_SEARCHED = 50_000
_TAGS = {"moved": "<u>{}</u>", "changed": "<b>{}</b>"}
_USUAL = ["id", "error", "label", "score", "sentence1", "sentence2", "moved", "changed", "group"]


def edit_marks(first: str, second: str) -> tuple[list[str], list[str]]:
    """Say of each word of each sentence whether it "moved", "changed" or stayed ("")."""
    sides = [[word.casefold() for word in WORD.findall(text)] for text in (first, second)]
    marks = ["changed"] * len(sides[0]), ["changed"] * len(sides[1])
    for block in LCSseq.editops(*sides).as_matching_blocks():
        for marked, start in zip(marks, (block.a, block.b), strict=True):
            marked[start : start + block.size] = [""] * block.size
    loose = [
        Counter(word for word, mark in zip(side, marked, strict=True) if mark)
        for side, marked in zip(sides, marks, strict=True)
    ]
    for side, marked in zip(sides, marks, strict=True):
        moved = loose[0] & loose[1]
        for place, word in enumerate(side):
            if marked[place] and moved[word]:
                marked[place] = "moved"
                moved[word] -= 1
    return marks


def confident_errors(
    scores: pd.DataFrame, pairs: pd.DataFrame, *, threshold: float = THRESHOLD
) -> pd.DataFrame:
    """Return every wrong pair with its moved and changed words, the most confident first.

    A word outside the longest common subsequence has moved if the other sentence has it too.
    Last come the pairs' own columns, such as `rule`, but for those with a single value.
    """
    table = error_table(scores, pairs, threshold)
    own = [name for name in pairs if name not in _USUAL and pairs[name].nunique() > 1]
    found: dict[str, list[str]] = {"moved": [], "changed": []}
    for first, second in zip(table["sentence1"], table["sentence2"], strict=True):
        left, right = edit_marks(first, second)
        marked = list(zip(WORD.findall(first) + WORD.findall(second), left + right, strict=True))
        for kind, column in found.items():
            column.append(" ".join(dict.fromkeys(word for word, mark in marked if mark == kind)))
    return table.assign(**found).join(pairs.set_index(scores["id"])[own], on="id")


def _highlighted(text: str, marks: list[str]) -> Markup:
    parts, done = [], 0
    for word, mark in zip(WORD.finditer(text), marks, strict=True):
        if mark:
            parts += [escape(text[done : word.start()]), _TAGS[mark].format(escape(word[0]))]
            done = word.end()
    return Markup("".join(parts)) + text[done:]


@checked
def error_browser(errors: pd.DataFrame, *, rows: Whole = 200) -> HTML:
    """Show `confident_errors` with highlights: the first `rows`, with a search of all."""
    shown = min(rows, len(errors))
    searched = errors.head(max(shown, _MOST_SEARCHED) if shown else 0).to_dict("records")
    own = [name for name in errors if name not in _USUAL]
    for pair in searched:
        texts = [pair[name] for name in ("sentence1", "sentence2")]
        texts = [text[:_LONGEST_SHOWN] + "…" * (len(text) > _LONGEST_SHOWN) for text in texts]
        pair |= {name: cell_text(pair[name]) for name in ("score", *own)}
        pair["sentences"] = map(_highlighted, texts, edit_marks(*texts))
    return HTML(render("errors.html", rows=searched, own=own, shown=shown, total=len(errors)))
