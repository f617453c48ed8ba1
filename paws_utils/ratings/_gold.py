"""What is built on a gold standard: Table 6, the undecided cells' effect, and repeated texts."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import pearsonr

from paws_utils._core.errors import InputError
from paws_utils._core.paths import PACKAGE
from paws_utils._core.text import sentence_key
from paws_utils._stats import Floats
from paws_utils.ratings._rubric import Rubric

_FIGURES = ("r", "p", "stars", "n")


def _both_ways(gold: pd.DataFrame, name: str) -> tuple["pd.Series[float]", "pd.Series[float]"]:
    """Return a dimension without its undecided cells, and with their provisional means."""
    provisional = gold.get(f"{name}_provisional", pd.Series(np.nan, gold.index))
    return gold[name].mask(provisional.notna()), gold[name].fillna(provisional)


def undecided_effect(gold: pd.DataFrame, rubric: Rubric) -> pd.DataFrame:
    """Compare the undecided cells with the rest, on each dimension that has any."""
    rows = []
    for dimension in rubric.dimensions:
        known, every = _both_ways(gold, dimension.name)
        waiting = every[known.isna()].dropna()
        if len(waiting):
            lows = [int((values < dimension.cut).sum()) for values in (waiting, every)]
            rows.append((dimension.name, len(waiting), waiting.mean(), known.mean(), *lows))
    columns = ["undecided", "their_mean", "mean_of_rest", "low_undecided", "low_in_all"]
    return pd.DataFrame(rows, columns=["dimension", *columns])


def _starred(first: Floats, second: Floats) -> tuple[float, float, str, int]:
    """Return r, its two-sided p, its stars and N. Without spread or three items, r is undefined."""
    both = ~np.isnan(first + second)
    first, second, n = first[both], second[both], int(both.sum())
    if n < 3 or min(np.ptp(first), np.ptp(second)) < 1e-9:
        return np.nan, np.nan, "", n
    r, p = map(float, pearsonr(first, second))
    return r, p, "*" * ((p < 0.05) + (p < 0.01)), n


def dimension_correlations(gold: pd.DataFrame, rubric: Rubric) -> pd.DataFrame:
    """Correlate every two dimensions of a gold table: Pearson's r, with p, stars and n.

    These leave out undecided cells. While there are any, the same four with the suffix
    _provisional use their means. The ulpc rubric adds r_published and stars_published.
    """
    ways = {each.name: _both_ways(gold, each.name) for each in rubric.dimensions}
    undecided = any(known.count() < every.count() for known, every in ways.values())
    suffixes = ["", "_provisional"][: 1 + undecided]
    rows = []
    for first, second in combinations(ways, 2):
        row: list[object] = [first, second]
        for way in range(len(suffixes)):
            row += _starred(*(np.asarray(ways[name][way], np.float64) for name in (first, second)))
        rows.append(row)
    pair = ["dimension_a", "dimension_b"]
    table = pd.DataFrame(rows, columns=[*pair, *(f + end for end in suffixes for f in _FIGURES)])
    if rubric.name != "ulpc" or table.empty:
        return table
    paper = pd.read_csv(PACKAGE / "published" / "ulpc_table6_dimension_correlations.csv")
    paper["stars"] = ["*" * stars for stars in paper["stars"]]
    paper = pd.concat([paper, paper.rename(columns=dict(zip(pair, pair[::-1], strict=True)))])
    return table.join(paper.set_index(pair).add_suffix("_published"), on=pair)


def square(correlations: pd.DataFrame, values: Iterable[object], rubric: Rubric) -> pd.DataFrame:
    """Lay one value for each pair of dimensions out as a lower triangle."""
    cells = correlations.assign(cell=pd.Series(list(values), correlations.index)).set_index(
        ["dimension_b", "dimension_a"]
    )["cell"]
    names = [each.name for each in rubric.dimensions]
    table = cells.unstack().reindex(index=names[1:], columns=names[:-1])
    table = table.rename(columns={each.name: each.short for each in rubric.dimensions})
    return table.rename_axis(index="dimension", columns=None)


def correlation_table(
    correlations: pd.DataFrame, rubric: Rubric, *, basis: str = ""
) -> pd.DataFrame:
    """Return Table 6 as text, "r stars (N)". `basis` may be "provisional" or "published".

    It is empty where the correlations do not have that basis.
    """
    if basis not in ("", "provisional", "published"):
        raise InputError(f'basis must be "", "provisional" or "published", not {basis!r}.')
    end = f"_{basis}" if basis else ""
    if correlations.empty or f"r{end}" not in correlations:
        return pd.DataFrame({"dimension": []})
    sizes = [f" ({n:,})" for n in correlations.get(f"n{end}", [])] or [""] * len(correlations)
    cells = [
        ("–" if np.isnan(r) else f"{r:z.{2 if basis == 'published' else 3}f}{stars}") + size
        for r, stars, size in zip(
            correlations[f"r{end}"], correlations[f"stars{end}"], sizes, strict=True
        )
    ]
    table = square(correlations, cells, rubric).fillna("")
    # The paper leaves two of its dimensions out of this table.
    told = ~table.isin(["", "–"])
    return table.loc[told.any(axis=1), told.any()] if basis == "published" else table


def repeated_texts(gold: pd.DataFrame, rubric: Rubric) -> pd.DataFrame:
    """List each pair of texts that several items share, ignoring case, spaces and punctuation.

    `largest_gap` is the most that the copies' gold values, provisional ones included, differ by.
    """
    texts = [name for name in ("target", "response") if name in gold]
    columns = [*texts, "copies", "largest_gap", "items"]
    if "response" not in texts:
        return pd.DataFrame(columns=columns)
    # Text with no letter or digit, such as "???", is compared as it stands.
    keys = gold[texts].map(lambda text: sentence_key(text) or text.strip())
    repeated = keys.duplicated(keep=False) & (keys != "").any(axis=1)
    values = pd.concat([_both_ways(gold, each.name)[1] for each in rubric.dimensions], axis=1)
    by = [keys.loc[repeated, name] for name in texts]
    copies, spread = (
        gold[repeated].groupby(by, sort=False),
        values[repeated].groupby(by, sort=False),
    )
    table = copies[texts].first()
    table["copies"] = copies.size()
    table["largest_gap"] = (spread.max() - spread.min()).max(axis=1)
    table["items"] = copies["item"].agg(", ".join)
    table = table.reset_index(drop=True)
    return table.sort_values(["largest_gap", "copies"], ascending=False, kind="stable")[columns]
