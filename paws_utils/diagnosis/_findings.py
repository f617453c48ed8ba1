"""What a diagnosis amounts to: the verdicts on its probes, and sentences that stand alone."""

from typing import NamedTuple

import pandas as pd

from paws_utils._core.errors import count
from paws_utils._stats.measures import THRESHOLD, is_right
from paws_utils.diagnosis import _ranking, _slices
from paws_utils.metrics import CLASSES, figure_text, joined, percent

# The share of the scores' variance from which a model is said to lean on word overlap.
_LEANS_FROM = 0.2
_USE_OF_ORDER = {
    _ranking.GOOD: "It makes good use of word order",
    _ranking.WEAK: "It makes only weak use of word order",
    _ranking.CHANCE: "It shows no sign of using word order",
    _ranking.INVERTED: "It is misled by word order",
}
_OUTSCORES = "a paraphrase gets a higher score than a non-paraphrase"
PASS_MARK = 0.9
_ACCEPTED = "were wrongly called paraphrases"


class _Wording(NamedTuple):
    """What a reader knows a probe as, the pairs that it makes, and what its answers mean."""

    name: str
    pairs: str = "made-up pairs"
    fault: str = "got the wrong answer"
    merit: str = ""


_WORDING = {
    "exchanged": _Wording(
        "symmetry",
        "pairs",
        "got another answer with their sentences exchanged",
        "keeps its answer when the two sentences change places",
    ),
    "itself": _Wording(
        "identity",
        "pairs of identical sentences",
        "were wrongly rejected",
        "accepts identical sentences",
    ),
    "shuffled": _Wording(
        "shuffle", "sentences with their words shuffled", _ACCEPTED, "rejects shuffled words"
    ),
    "unrelated": _Wording(
        "relatedness", "pairs of unrelated sentences", _ACCEPTED, "rejects unrelated sentences"
    ),
    "negated": _Wording("negation", "negated sentences", _ACCEPTED, "notices a negation"),
    "other number": _Wording(
        "number", "sentences with a changed number", _ACCEPTED, "notices a changed number"
    ),
}


def findings(
    slices: pd.DataFrame,
    reliance: pd.DataFrame,
    probes: pd.DataFrame,
    *,
    ranking: pd.DataFrame | None = None,
    suite_error: float | None = None,
) -> list[str]:
    """Sum up a diagnosis, in a sentence or two for each finding.

    Args:
        slices, reliance, ranking: The results of `slice_table`, `overlap_reliance` and
            `ranking_table`.
        probes: The probes of 04_diagnose, as in probes.csv. It may have no rows.
        suite_error: A run's overall error on a suite, where accuracy means nothing.

    >>> from paws_utils import evaluate
    >>> from paws_utils.diagnosis import overlap_reliance, slice_table
    >>> from paws_utils.pairs import word_measures
    >>> run = evaluate("majority", "sample")
    >>> slices = slice_table(run.scores, run.scores[[]])
    >>> reliance = overlap_reliance(run.scores, word_measures(run.load_pairs().pairs))
    >>> findings(slices, reliance, pd.DataFrame())[1]
    'It answers no to nearly every pair, so its accuracy only reflects how common each label is.'
    """
    sentences = [_overall(slices, suite_error)]
    answer = slices.attrs.get("one_answer")
    if answer is not None:
        sentences.append(
            f"It answers {('no', 'yes')[answer]} to nearly every pair, so its accuracy only "
            "reflects how common each label is."
        )
    if len(probes):
        sentences += _failed_probes(probes)
        if answer is None:  # Always answering no would pass most probes.
            sentences.append(_passed_probes(probes))
    sentences += [_overlap(reliance), _word_order(reliance)]
    if ranking is not None:
        sentences.append(_inverted_ranking(ranking))
    sentences.append(_weakest_slice(slices))
    return [sentence for sentence in sentences if sentence]


def _overall(slices: pd.DataFrame, suite_error: float | None) -> str:
    if suite_error is None:
        text = _accuracy(slices)
    else:
        text = f"The model's overall error at {THRESHOLD} is {percent(suite_error)}%."
    if "yes_for" in slices.attrs:
        text += f" In this diagnosis, {slices.attrs['yes_for']} counts as a yes."
    return text


def _accuracy(slices: pd.DataFrame) -> str:
    overall = slices.iloc[0]
    text = f"The model is right on {percent(overall['accuracy'])}% of {count(overall['n'], 'pair')}"
    by_label = slices[slices["slice"] == "label"].set_index("value")["accuracy"]
    if set(by_label.index) == set(CLASSES):
        others, paraphrases = (percent(by_label[name]) for name in CLASSES)
        text += f": on {paraphrases}% of the paraphrases and on {others}% of the other pairs"
    return f"{text}."


def _overlap(reliance: pd.DataFrame) -> str:
    row = reliance.to_dict("index")["overlap_r2"]
    of_scores, of_labels = row["scores"], row["labels"]
    if pd.isna(of_scores):
        return ""
    if of_scores < 0.01:
        return "It does not lean on word overlap: its scores hardly depend on the shared words."
    verb = "leans" if of_scores >= _LEANS_FROM else "does not lean"
    text = (
        f"It {verb} on word overlap: how many words the two sentences share explains "
        f"{percent(of_scores, 0)}% of the variance of its scores"
    )
    if pd.notna(of_labels):
        text += f", against {percent(of_labels, 0)}% for the true labels"
    return f"{text}."


def _word_order(reliance: pd.DataFrame) -> str:
    row = reliance.to_dict("index")["reordered_roc_auc"]
    verdict = _ranking.area_verdict(row["scores"], row["low"], row["high"])
    if verdict not in _USE_OF_ORDER:
        return ""
    return (
        f"{_USE_OF_ORDER[verdict]}: among the {row['n']:,} pairs that differ only in order, "
        f"{_OUTSCORES} {percent(row['scores'], 0)}% of the time, where chance is 50%."
    )


def _inverted_ranking(ranking: pd.DataFrame) -> str:
    inverted = ranking[ranking["verdict"] == _ranking.INVERTED]
    if inverted.empty:
        return ""
    overall = percent(ranking["roc_area"].iloc[0], 0)
    if _ranking.ALL_OTHERS in inverted["against"].tolist():
        return (
            f"Its ranking is inverted, which no threshold can mend: {_OUTSCORES} "
            f"only {overall}% of the time, where chance is 50%."
        )
    rates = [
        f"{percent(area, 0)}% of the time against {kind}"
        for kind, area in zip(inverted["against"], inverted["roc_area"], strict=True)
    ]
    return (
        f"Over all pairs, {_OUTSCORES} {overall}% of the time, but it does so only "
        f"{joined(rates)}. So a threshold that rejects most of those rejects most paraphrases too."
    )


def _weakest_slice(slices: pd.DataFrame) -> str:
    """Name the slice that most surely falls short of what its mix of labels would give."""
    weak = slices[(slices["verdict"] == _slices.WEAK) & (slices["slice"] != "label")]
    if weak.empty:
        return ""
    worst = weak.iloc[(weak["expected"] - weak["high"]).to_numpy().argmax()]
    return (
        "Among the kinds of pair in the data, it falls furthest short on the "
        f"{count(worst['n'], 'pair')} with “{worst['slice']}: {worst['value']}”. It is right on "
        f"{percent(worst['accuracy'])}% of them, where {percent(worst['expected'])}% would be "
        "expected of pairs with their share of paraphrases."
    )


def _wording(probe: str) -> _Wording:
    return _WORDING.get(probe, _Wording(f"“{probe}”", merit=f"passes the test “{probe}”"))


def probe_names(probes: pd.DataFrame) -> list[str]:
    """Name each probe for a reader."""
    return [_wording(probe).name for probe in probes["probe"]]


def passes(probes: pd.DataFrame) -> pd.Series:
    """Mark the probes in which nearly all pairs got the expected answer."""
    return probes["as_expected"] >= PASS_MARK


def _failed_probes(probes: pd.DataFrame) -> list[str]:
    """Give a sentence on each probe that a model fails, the worst first."""
    sentences = []
    failed = probes[~passes(probes)].sort_values("as_expected", kind="stable")
    for probe in failed.to_dict("records"):
        name, pairs, fault, _ = _wording(probe["probe"])
        if probe.get("unanswered"):
            fault += ", or got no answer"
        n, wrong = probe["n"], round(probe["n"] * (1 - probe["as_expected"]))
        amount = f"all {n:,}" if wrong == n > 1 else f"{wrong:,} of {n:,}"
        sentences.append(f"It fails the {name} test: {amount} {pairs} {fault}.")
    return sentences


def _passed_probes(probes: pd.DataFrame) -> str:
    """Give one sentence on the probes that a model passes, or "" if there are none."""
    merits = [_wording(probe).merit for probe in probes.loc[passes(probes), "probe"]]
    if not merits:
        return ""
    return (
        f"It passes {count(len(merits), 'test')} on made-up pairs, with at least {PASS_MARK:.0%} "
        f"right answers: it {joined(merits)}."
    )


def probe_view(probes: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """Return the probes of 04_diagnose as text with a verdict, and a caption that explains it.

    Args:
        probes: A table with the columns of probes.csv.

    >>> row = {"probe": "negated", "expected": "no", "n": 40, "as_expected": 0.25}
    >>> probes = pd.DataFrame([row]).assign(low=0.1, high=0.4, mean_score=0.7, mean_change=0.1)
    >>> probe_view(probes)[0].iloc[0, :4].tolist()
    ['negation', 'fails', 'no', '25.0 [10.0, 40.0]']
    """
    shares = probes.assign(value=probes["as_expected"]).to_dict("records")
    view = {
        "Test": probe_names(probes),
        "Verdict": passes(probes).map({True: "passes", False: "fails"}),
        "Right answer": probes["expected"],
        "Percent right": list(map(figure_text, shares)),
        "Pairs": probes["n"],
        "Mean score": probes["mean_score"],
    }
    caption = (
        f"A model passes a test with at least {PASS_MARK:.0%} right answers. Brackets hold 95% "
        "confidence intervals. The mean score is that of the made-up pairs."
    )
    return pd.DataFrame(view), caption


def rule_findings(pairs: pd.DataFrame, *, threshold: float = THRESHOLD) -> list[str]:
    """Name the rules of a challenge set on which over a third of a model's answers are wrong.

    Args:
        pairs: Each pair's label, score and `rule`. Without that column, there are no sentences.
        threshold: On the scale of the scores.

    >>> rule_findings(pd.DataFrame({"rule": "negate", "label": 0, "score": [0.9, 0.8, 0.1]}))
    ['It misses changes of meaning made by these rules, with its wrong answers: negate (2 of 3).']
    """
    if "rule" not in pairs:
        return []
    answers = pairs.assign(
        rule=pairs["rule"].replace("", "(blank)"),
        is_wrong=~is_right(pairs["label"], pairs["score"], threshold),
    )
    sentences = []
    for label, fault in enumerate(["misses changes of meaning", "rejects harmless edits"]):
        by_rule = answers[answers["label"] == label].groupby("rule")["is_wrong"]
        rules = by_rule.agg(wrong="sum", n="size", share="mean")
        failed = rules[(rules["share"] > 1 / 3) & (rules["wrong"] > 1)]
        failed = failed.sort_values(["share", "n"], ascending=False)
        if names := [f"{rule} ({wrong} of {n})" for rule, wrong, n, _ in failed.itertuples()]:
            listed = ", ".join(names)
            sentences.append(f"It {fault} made by these rules, with its wrong answers: {listed}.")
    return sentences or [
        "On no rule that made these pairs is it wrong more than once and over a third of the time."
    ]
