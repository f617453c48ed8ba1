"""A diagnosis in a few sentences."""

import pandas as pd

from paws_utils._errors import count

# Where a figure turns into a verdict. Each sentence gives the figure too.
_OVERLAP_LED = 0.2
_USE_OF_ORDER = ((0.8, "good"), (0.6, "some"), (0, "little"))
_MOSTLY = 0.9
_FEWEST_PAIRS = 10


def findings(slices: pd.DataFrame, reliance: pd.DataFrame, probes: pd.DataFrame) -> list[str]:
    """Sum up the tables from `slice_table`, `overlap_reliance` and `run_probes`."""
    overall = slices.iloc[0]
    said = [
        f"The model is right on {overall['accuracy']:.1%} of {count(overall['n'], 'pair')}. "
        f"It says yes to {overall['answered_yes']:.1%}, "
        f"and {overall['paraphrases']:.1%} are paraphrases."
    ]
    overlap, order = (reliance.T[name] for name in ("overlap_r2", "reordered_roc_auc"))
    if pd.notna(overlap["scores"]):
        leans = overlap["scores"] >= _OVERLAP_LED
        subject = "It leans on word overlap, which" if leans else "Word overlap"
        labels = (
            ""
            if pd.isna(overlap["labels"])
            else f", against {overlap['labels']:.0%} for the labels"
        )
        said.append(
            f"{subject} explains {overlap['scores']:.0%} of the variance of its scores{labels}."
        )
    if pd.notna(order["scores"]) and order["n"] >= _FEWEST_PAIRS:
        use = next(word for least, word in _USE_OF_ORDER if order["scores"] >= least)
        said.append(
            f"It makes {use} use of word order: on the {order['n']:,} pairs that differ in "
            f"nothing else, its ROC area is {order['scores']:.2f}, where 0.5 is chance."
        )
    passed = dict(zip(probes["probe"], probes["as_expected"], strict=True))
    if "shuffled" in passed:
        said.append(
            f"It rejects {passed['shuffled']:.0%} of sentences paired with their shuffled words."
        )
    if passed.get("exchanged", 1) < 1:
        said.append(
            f"Exchanging the two sentences changes {1 - passed['exchanged']:.1%} of its answers."
        )
    if passed.get("itself", 1) < _MOSTLY:
        said.append(f"It accepts only {passed['itself']:.0%} of sentences paired with themselves.")
    if passed.get("unrelated", 1) < _MOSTLY:
        said.append(f"It rejects only {passed['unrelated']:.0%} of unrelated sentences.")
    weak = slices[(slices["high"] < overall["accuracy"]) & (slices["slice"] != "label")]
    if len(weak):
        worst = weak.sort_values("accuracy", kind="stable").iloc[0]
        said.append(
            f"Its weakest slice is “{worst['slice']}: {worst['value']}”, with "
            f"{worst['accuracy']:.1%} right of {count(worst['n'], 'pair')}."
        )
    return said
