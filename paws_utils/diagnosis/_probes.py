"""What the probes of 04_diagnose amount to. The notebook itself makes and scores their pairs."""

from typing import NamedTuple

import pandas as pd

from paws_utils._core.errors import count
from paws_utils.metrics import figure_text, joined

PASS_MARK = 0.9
_ACCEPTED = "were wrongly called paraphrases"


class _Wording(NamedTuple):
    """What a reader knows a probe as, the pairs that it makes, and what a wrong answer means."""

    name: str
    pairs: str = "made-up pairs"
    fault: str = "got the wrong answer"


_WORDING = {
    "exchanged": _Wording("symmetry", "pairs", "got another answer with their sentences exchanged"),
    "itself": _Wording("identity", "pairs of identical sentences", "were wrongly rejected"),
    "shuffled": _Wording("shuffle", "sentences with their words shuffled", _ACCEPTED),
    "unrelated": _Wording("relatedness", "pairs of unrelated sentences", _ACCEPTED),
    "negated": _Wording("negation", "negated sentences", _ACCEPTED),
    "other number": _Wording("number", "sentences with a changed number", _ACCEPTED),
}


def _wording(probe: str) -> _Wording:
    return _WORDING.get(probe, _Wording(f"“{probe}”"))


def probe_names(probes: pd.DataFrame) -> list[str]:
    """Name each probe for a reader."""
    return [_wording(probe).name for probe in probes["probe"]]


def passes(probes: pd.DataFrame) -> pd.Series:
    """Mark the probes in which nearly all pairs got the expected answer."""
    return probes["as_expected"] >= PASS_MARK


def failed_probes(probes: pd.DataFrame) -> list[str]:
    """Give a sentence on each probe that a model fails, the worst first."""
    sentences = []
    failed = probes[~passes(probes)].sort_values("as_expected", kind="stable")
    for probe, n, share in zip(failed["probe"], failed["n"], failed["as_expected"], strict=True):
        name, pairs, fault = _wording(probe)
        wrong = round(n * (1 - share))
        amount = f"all {n:,}" if wrong == n > 1 else f"{wrong:,} of {n:,}"
        sentences.append(f"It fails the {name} test: {amount} {pairs} {fault}.")
    return sentences


def passed_probes(probes: pd.DataFrame) -> str:
    """Give one sentence on the probes that a model passes, or "" if there are none."""
    names = probe_names(probes[passes(probes)])
    if not names:
        return ""
    return (
        f"It passes {count(len(names), 'test')} on made-up pairs, with at least {PASS_MARK:.0%} "
        f"right answers: {joined(names)}."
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
        "Mean change": probes["mean_change"],
    }
    caption = (
        f"A model passes a test with at least {PASS_MARK:.0%} right answers. Brackets hold 95% "
        "confidence intervals. The mean change is how far the score moved, up or down, from that "
        "of the original pair."
    )
    return pd.DataFrame(view), caption
