"""Views of a gold table: how its dimensions correlate (the ULPC's Table 6), and repeated texts."""

from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betainc

from paws_utils._core.errors import InputError
from paws_utils._core.paths import PACKAGE
from paws_utils._core.text import sentence_key
from paws_utils.ratings._rubric import Rubric

_PAIR = ["dimension_a", "dimension_b"]
_FIGURES = ["r", "p", "stars", "n"]


def _decided_and_filled(gold: pd.DataFrame, rubric: Rubric) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the gold values without the undecided ones, and with the raters' mean for those."""
    names = [scale.name for scale in rubric.scales]
    provisional = gold.reindex(columns=[f"{name}_provisional" for name in names])
    provisional = provisional.set_axis(names, axis="columns").astype(float)
    values = gold[names].astype(float)
    return values.mask(provisional.notna()), values.fillna(provisional)


def _correlation(pair: pd.DataFrame) -> tuple[float, float, str, int]:
    """Return two columns' r, its two-sided p, its stars and n. It needs spread and three items."""
    values = pair.dropna().to_numpy().T
    n = values.shape[1]
    if n < 3 or np.ptp(values, axis=1).min() < 1e-9:
        return np.nan, np.nan, "", n
    r = float(np.corrcoef(*values)[0, 1])
    p = float(betainc((n - 2) / 2, 0.5, 1 - r**2))  # Student's t test; scipy.stats loads slowly
    if p < 0.01:
        return r, p, "**", n
    return r, p, "*" if p < 0.05 else "", n


def dimension_correlations(gold: pd.DataFrame, rubric: Rubric) -> pd.DataFrame:
    """Correlate every two dimensions of a table from `gold_table`.

    Each pair of dimensions gets Pearson's r, p, stars (* for p < .05, ** for p < .01) and n, which
    leave out undecided values. While there are any, the same four columns with the suffix
    _provisional take the raters' mean for those. The ulpc rubric adds the paper's r_published and
    stars_published.
    """
    decided, filled = _decided_and_filled(gold, rubric)
    versions = {"": decided}
    if (decided.count() < filled.count()).any():
        versions["_provisional"] = filled
    pairs = [list(pair) for pair in combinations(decided.columns, 2)]
    table = pd.DataFrame(pairs, columns=_PAIR)
    for suffix, values in versions.items():
        figures = pd.DataFrame([_correlation(values[pair]) for pair in pairs], columns=_FIGURES)
        table = table.join(figures.add_suffix(suffix))
    if rubric.name != "ulpc" or table.empty:
        return table
    paper = pd.read_csv(PACKAGE / "published" / "ulpc_table6_dimension_correlations.csv")
    paper["stars"] = paper["stars"].map({0: "", 1: "*", 2: "**"})
    swapped = paper.rename(columns={"dimension_a": "dimension_b", "dimension_b": "dimension_a"})
    published = pd.concat([paper, swapped]).set_index(_PAIR).add_suffix("_published")
    return table.join(published, on=_PAIR)


def lower_triangle(
    correlations: pd.DataFrame, values: Iterable[Any], rubric: Rubric
) -> pd.DataFrame:
    """Lay out one value for each pair of dimensions, with the dimensions' short names on top."""
    cells = correlations.set_index(["dimension_b", "dimension_a"]).assign(cell=list(values))["cell"]
    names = [scale.name for scale in rubric.scales]
    table = cells.unstack().reindex(index=names[1:], columns=names[:-1])
    table = table.rename(columns={scale.name: scale.short for scale in rubric.scales})
    return table.rename_axis(index="dimension", columns=None)


def correlation_table(
    correlations: pd.DataFrame, rubric: Rubric, *, basis: str = ""
) -> pd.DataFrame:
    """Lay out `dimension_correlations` for reading, with cells such as "0.412** (120)".

    `basis` is "" for the decided gold, "provisional" for the gold with undecided values filled in,
    or "published" for the ULPC paper's. The table is empty if the correlations lack that basis.
    """
    if basis not in ("", "provisional", "published"):
        raise InputError(f'basis must be "", "provisional" or "published", not {basis!r}.')
    suffix = f"_{basis}" if basis else ""
    if correlations.empty or f"r{suffix}" not in correlations:
        return pd.DataFrame({"dimension": []})

    def cell(r: float, stars: str, n: int) -> str:
        if basis == "published":
            return "–" if np.isnan(r) else f"{r:z.2f}{stars}"
        return f"– ({n:,})" if np.isnan(r) else f"{r:z.3f}{stars} ({n:,})"

    cells = map(
        cell,
        correlations[f"r{suffix}"],
        correlations[f"stars{suffix}"],
        correlations.get(f"n{suffix}", correlations["n"]),
    )
    table = lower_triangle(correlations, cells, rubric).fillna("")
    if basis == "published":  # the paper leaves two of its dimensions out of this table
        has_figure = ~table.isin(["", "–"])
        return table.loc[has_figure.any(axis=1), has_figure.any()]
    return table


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
    by = [keys.loc[repeated, name] for name in texts]
    copies = gold[repeated].groupby(by, sort=False)
    values = _decided_and_filled(gold, rubric)[1][repeated].groupby(by, sort=False)
    table = copies[texts].first()
    table["copies"] = copies.size()
    table["largest_gap"] = (values.max() - values.min()).max(axis=1)
    table["items"] = copies["item"].agg(", ".join)
    table = table.sort_values(["largest_gap", "copies"], ascending=False, kind="stable")
    return table.reset_index(drop=True)[columns]
