"""Estimates for many scored pairs, from labels on a few that were drawn in strata of score.

A *draw* is a table with a row for each pair: its `stratum`, from 0 at the top, its `turn` to be
labelled, from 1, and later its `label`, which is NaN where it has none. The scores may be any that
make a label of 1 likelier, such as a model's, or how suspect a pair's earlier label is.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from paws_utils._stats import Bools, Floats, Ints

# Two equal strata lie above the threshold. The four below it end at these shares of their pairs.
_STRATA_ABOVE = 2
_ENDS_BELOW = np.array([0.08, 0.25, 0.55])
_LABELS_BELOW = np.array([0.23, 0.24, 0.24, 0.29])
_IMAGINED_LOGS = 2000
# Next to nothing, where a count or a risk has to be above zero.
_TINY = 1e-9
_ACCEPTED, _REJECTED, _UNANSWERED = 1, 0, -1
# The chance that a chosen threshold misses its target, and how it is searched for.
_RISK = 0.05
_MOST_CANDIDATES = 40
_LABELS_AT_FIRST_START = 25


def draw_to_label(
    scores: "pd.Series[float]", threshold: float, seed: int = 0, *, for_precision: bool = False
) -> pd.DataFrame:
    """Put pairs into six strata by score, and give each its turn to be labelled.

    A budget takes the first turns, so a larger one extends the sample. The pairs that reach the
    threshold get 25 to 50% of the turns, and every stratum gets some.

    Parameters
    ----------
    scores : a score for each pair, or NaN for one that is unanswered
    threshold : the score from which a pair is accepted
    seed : decides the order within each stratum
    for_precision : give those pairs 60% of the turns, as `threshold_from_labels` needs

    Examples
    --------
    >>> draw_to_label(pd.Series([0.9, 0.8, 0.4, 0.1]), 0.5)["stratum"].tolist()
    [0, 1, 4, 5]
    """
    accepted = int((scores >= threshold).sum())
    ends = [accepted / 2, accepted, *(accepted + (len(scores) - accepted) * _ENDS_BELOW)]
    ranks = scores.rank(method="first", ascending=False, na_option="bottom")
    strata = np.searchsorted(ends, ranks)

    above = 0.6 if for_precision else np.clip(3.5 * accepted / len(scores), 0.25, 0.5)
    shares = np.r_[above / 2, above / 2, (1 - above) * _LABELS_BELOW]
    shuffled = pd.Series(strata).sample(frac=1, random_state=seed)
    # A stratum with twice the share is due twice as often.
    due = shuffled.groupby(shuffled).cumcount() / shares[shuffled]
    turns = due.rank(method="first").astype(int).sort_index().to_numpy()
    return pd.DataFrame({"score": scores, "stratum": strata, "turn": turns})


@dataclass(frozen=True)
class _Cells:
    """The strata, each divided by the models' verdicts. Every array has an entry for each cell."""

    stratum: Ints
    verdicts: list[Ints]
    pairs: Ints
    labelled: Ints
    positive: Ints


def _tally(draw: pd.DataFrame, *verdicts: ArrayLike) -> _Cells:
    keys = [draw["stratum"].to_numpy(int)]
    keys += [np.nan_to_num(np.asarray(v, float), nan=_UNANSWERED).astype(int) + 1 for v in verdicts]
    shape = [keys[0].max() + 1, *(3 for _ in verdicts)]
    cell_of, labels = np.ravel_multi_index(keys, shape), draw["label"].to_numpy(float)
    pairs, labelled, positive = (
        np.bincount(cells, minlength=np.prod(shape))
        for cells in (cell_of, cell_of[~np.isnan(labels)], cell_of[labels == 1])
    )
    filled = np.flatnonzero(pairs)
    stratum, *by_model = np.unravel_index(filled, shape)
    return _Cells(
        stratum, [v - 1 for v in by_model], pairs[filled], labelled[filled], positive[filled]
    )


def _best_guess(cells: _Cells) -> Floats:
    """Give each cell its likely number of positives.

    One with no label borrows a share from its stratum, and from the cells with its verdict.
    """
    counts = pd.DataFrame({"labelled": cells.labelled, "positive": cells.positive})
    pools = (counts.groupby(key).transform("sum") for key in (cells.stratum, cells.verdicts[0]))
    borrowed = pd.DataFrame([pool["positive"] / pool["labelled"] for pool in pools]).mean()
    shares = (counts["positive"] / counts["labelled"]).fillna(borrowed)
    return shares.to_numpy() * cells.pairs


def _imagine(cells: _Cells, ones: Floats | float, zeros: Floats) -> Ints:
    """Draw each cell's positives in many logs that could have given its labels.

    `ones` and `zeros` are parts of a label that are added to those of each cell.
    """
    generator = np.random.default_rng(0)
    shares = generator.beta(
        cells.positive + ones + _TINY,
        cells.labelled - cells.positive + zeros + _TINY,
        (_IMAGINED_LOGS, len(cells.pairs)),
    )
    return cells.positive + generator.binomial(cells.pairs - cells.labelled, shares)


def _possible_positives(cells: _Cells) -> Ints:
    """Imagine logs with half a label of doubt in each cell, as one with no positive may hold some.

    The doubt counts as a 1 in half of the logs and as a 0 in the others, so that it widens an
    interval without moving it. It shrinks down the rejected strata, as far as the labels above the
    threshold show that the scores mean something. Otherwise the large bottom stratum would drown
    a good model's recall in imagined positives.
    """
    is_top, is_accepted = cells.stratum < _STRATA_ABOVE, cells.verdicts[0] == _ACCEPTED
    share_at_top = cells.positive[is_top].sum() / max(cells.labelled[is_top].sum(), 1)
    shrinkage = max(1 - share_at_top, 0.55) ** np.fmax(cells.stratum - _STRATA_ABOVE, 0)
    doubt = 0.5 * np.where(is_accepted, 1, shrinkage)
    # The accepted and the other cells take their sides apart, in all four combinations.
    log = np.arange(_IMAGINED_LOGS)[:, None]
    counts_as_one = np.where(is_accepted, log % 2 == 1, log % 4 >= 2)
    return _imagine(cells, np.where(counts_as_one, doubt, 0), np.where(counts_as_one, 0, doubt))


def _measures(positives: Floats, pairs: Ints, verdicts: Ints) -> pd.DataFrame:
    """Compute the measures for each row of `positives`, which has a count for each cell."""
    total, accepted = positives.sum(axis=1), pairs[verdicts == _ACCEPTED].sum()
    hits = positives[:, verdicts == _ACCEPTED].sum(axis=1)
    rightly_rejected = (pairs - positives)[:, verdicts == _REJECTED].sum(axis=1)
    with np.errstate(invalid="ignore"):  # 0 of 0 is undefined
        return pd.DataFrame(
            {
                "prevalence": total / pairs.sum(),
                "precision": hits / accepted,
                "recall": hits / total,
                "false_positive_rate": (accepted - hits) / (pairs.sum() - total),
                "accuracy": (hits + rightly_rejected) / pairs.sum(),
            }
        )


def estimate_from_labels(
    draw: pd.DataFrame, verdicts: ArrayLike, baseline: ArrayLike | None = None
) -> pd.DataFrame:
    """Estimate a model's measures on all the pairs of a draw, with 95% intervals.

    The rows are prevalence, precision, recall, false_positive_rate and accuracy, and the columns
    `value`, `low` and `high`. A measure that would divide 0 by 0 is NaN.

    Parameters
    ----------
    draw : with `stratum` and `label`, as in `Labelling.draw`
    verdicts : for each pair in order, 1 if the model accepts it, 0 if not, and NaN if unanswered.
        The model need not be the one whose scores made the draw.
    baseline : another model's verdicts, to estimate the first one's measures minus this one's

    Examples
    --------
    >>> draw = pd.DataFrame({"stratum": [0, 0, 2, 2, 2, 2], "label": [1, 1, 1, 0, None, None]})
    >>> float(estimate_from_labels(draw, [1, 1, 0, 0, 0, 0])["value"]["recall"])
    0.5
    """
    cells = _tally(draw, verdicts) if baseline is None else _tally(draw, verdicts, baseline)
    positives = np.vstack([_best_guess(cells), _possible_positives(cells)])
    measures = _measures(positives, cells.pairs, cells.verdicts[0])
    if baseline is not None:
        measures -= _measures(positives, cells.pairs, cells.verdicts[1])
    low, high = measures.iloc[1:].quantile([0.025, 0.975]).to_numpy()
    return pd.DataFrame({"value": measures.iloc[0], "low": low, "high": high}).rename_axis(
        "measure"
    )


def threshold_from_labels(
    draw: pd.DataFrame, scores: ArrayLike, threshold: float, target: float
) -> tuple[float | None, float]:
    """Find the lowest threshold whose precision reaches a target with 95% confidence.

    Returns that threshold, or None, and the highest target for which one would be found.

    Thresholds are tested from high to low, in sequences that each stop at their first failure.
    Half of the 5% risk goes to the sequence that starts at `threshold`. The other half is shared
    by those that start where 25, 50, 100, ... labelled pairs are accepted. A sequence that reaches
    the start of another adds its share to that one's (Wiens' fallback procedure). A threshold that
    accepts only labelled pairs has a known precision, and is always tested.

    Parameters
    ----------
    draw : with `stratum` and `label`, as in `Labelling.draw`
    scores : a score for each pair in order, or NaN for one that is unanswered
    threshold : the one in use, chosen without seeing the labels
    target : the precision to reach

    Examples
    --------
    >>> draw = pd.DataFrame({"stratum": [0, 0, 2, 2], "label": [1, 1, 1, 0]})
    >>> threshold_from_labels(draw, [0.9, 0.8, 0.4, 0.1], 0.5, target=0.9)
    (0.4, 1.0)
    """
    scores = np.asarray(scores, float)
    lowest, highest_target, risk = None, 0.0, 0.0

    @cache
    def bound(candidate: float, risk: float) -> float:
        is_accepted = scores >= candidate
        if not is_accepted.any():
            return 0.0
        strict = _precision_bound(draw[is_accepted], risk)
        if candidate != threshold:
            return strict
        # The interval that the user sees is itself a test at this sequence's share of the risk.
        return float(max(strict, estimate_from_labels(draw, is_accepted)["low"]["precision"]))

    for candidate, new_risk in _candidates(
        scores, draw["label"].notna().to_numpy(), threshold
    ).items():
        if new_risk:
            highest_target = max(highest_target, bound(candidate, new_risk))
        risk += new_risk
        if risk and bound(candidate, risk) >= target:
            lowest = candidate
        else:
            risk = 0.0
    return lowest, highest_target


def _candidates(scores: Floats, is_labelled: Bools, threshold: float) -> dict[float, float]:
    """List the thresholds to test, falling, each with the risk of any sequence that it starts."""
    is_answered = ~np.isnan(scores)
    falling = np.sort(scores[is_labelled & is_answered])[::-1].tolist()
    spaced = falling[:: len(falling) // _MOST_CANDIDATES + 1] + falling[-1:]
    highest_unlabelled = scores[~is_labelled & is_answered].max(initial=-np.inf)
    risks = {score: _TINY if score > highest_unlabelled else 0.0 for score in spaced}

    sizes, size = [], min(_LABELS_AT_FIRST_START, len(falling) // 2)
    while 0 < size <= len(falling) / 2:
        sizes.append(size)
        size *= 2
    starts = [(falling[size - 1], _RISK / 2 / len(sizes)) for size in sizes]
    for start, risk in [*starts, (threshold, _RISK / 2)]:
        risks[start] = risks.get(start, 0.0) + risk
    return dict(sorted(risks.items(), reverse=True))


def _precision_bound(accepted: pd.DataFrame, risk: float) -> float:
    """Return the precision that the accepted pairs miss only with this risk.

    The doubt is a whole label, always against the model, and goes where most pairs are unseen.
    """
    cells = _tally(accepted)
    unseen = (cells.pairs - cells.labelled) / (cells.labelled + 1) + _TINY
    hits = _imagine(cells, ones=0.0, zeros=unseen / unseen.sum()).sum(axis=1)
    return float(np.quantile(hits, risk) / cells.pairs.sum())
