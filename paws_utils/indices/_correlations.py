"""The paper's Table 7: how closely each index follows the gold. Table 8 is ranked as this is."""

import numpy as np
import pandas as pd

from paws_utils._core.checks import Text, Whole, checked
from paws_utils._core.display import with_intervals
from paws_utils._core.errors import unknown
from paws_utils._core.paths import PACKAGE
from paws_utils._stats import Floats
from paws_utils._stats.bootstrap import Units
from paws_utils._stats.correlation import correlate, correlation, weighted_spearman
from paws_utils._text_indices import Indices
from paws_utils.indices._gold_table import GoldTable

# The paper shows this many indices for each dimension.
BEST = 5
MEASURES = {"r": "Pearson's r", "spearman": "Spearman's rho"}
_PLACES = ("first", "second", "third", "fourth", "fifth")


@checked
def correlate_indices(
    gold: GoldTable, indices: Indices, *, rank_by: Text = "pearson", seed: Whole = 0
) -> pd.DataFrame:
    """Return Table 7: a row for each dimension and index, with the largest |r| first.

    `low` and `high` are the 95% interval of `r`, which is NaN where the index or the gold is
    constant. `gap` is how far |r| falls short of the best index's. Its interval allows for all
    comparisons within the dimension, and where it reaches 0, `as_good_as_best` is true.
    With `rank_by="spearman"`, ranks and gaps go by that correlation, which gets an interval too.

    >>> gold = load_gold("sample")
    >>> table = correlate_indices(gold, compute_indices(gold.items, entailer=False))
    >>> table.query("dimension == 'syntactic_similarity'")["index"].iloc[0]
    'med_v'
    """
    if rank_by.lower() not in ("pearson", "spearman"):
        raise unknown("value of rank_by", rank_by, ("pearson", "spearman"))
    by_ranks = rank_by.lower() == "spearman"
    values = indices.values.loc[gold.items.index].to_numpy(dtype=float)
    parts = []
    for dimension, truth, known in gold.dimensions():
        names = pd.DataFrame({"dimension": dimension.name, "index": indices.values.columns})
        figures = correlation_figures(
            truth[known], values[known], gold.units(known), seed, by_ranks
        )
        parts.append(names.join(figures))
    table = pd.concat(parts, ignore_index=True)
    return ranked(table, table[ranked_by(table)].abs())


def correlation_figures(
    truth: Floats, columns: Floats, units: Units, seed: int, by_ranks: bool = False
) -> pd.DataFrame:
    """Return one dimension's figures of Table 7, with a row for each column."""
    deciding = correlate(truth, columns, units, seed)
    table = pd.DataFrame({"r": deciding.values})
    table["low"], table["high"] = deciding.interval()
    table["spearman"] = correlation(truth, columns, weighted_spearman)
    if by_ranks:
        deciding = correlate(truth, columns, units, seed, weighted_spearman)
        table["spearman_low"], table["spearman_high"] = deciding.interval()
    gap, margin = deciding.gaps_to_best()
    return table.assign(
        n=(~np.isnan(columns)).sum(axis=0),
        gap=gap,
        gap_low=np.maximum(gap - margin, -1),
        gap_high=np.minimum(gap + margin, 1),
        as_good_as_best=gap - margin <= 1e-12,
    )


def ranked_by(correlations: pd.DataFrame) -> str:
    """Name the column that a table of correlations is ranked by."""
    return "spearman" if "spearman_low" in correlations else "r"


def top_five(correlations: pd.DataFrame, *, decimals: int = 3) -> pd.DataFrame:
    """Lay out `correlate_indices`'s table as the paper does: five indices for each dimension."""
    measure = ranked_by(correlations)
    best = best_rows(correlations, measure)
    cells = [f"{name} {r:z.{decimals}f}" for name, r in best[["index", measure]].to_numpy()]
    table = best.assign(cell=cells).pivot(index="dimension", columns="rank", values="cell")
    dimensions = pd.Index(correlations["dimension"].unique(), name="dimension")
    return table.reindex(index=dimensions, columns=range(1, BEST + 1)).set_axis(_PLACES, axis=1)


def describe_correlations(gold: GoldTable, indices: Indices, correlations: pd.DataFrame) -> str:
    """Name the index and the dimension that match best in `correlate_indices`'s table."""
    measure = ranked_by(correlations)
    if correlations[measure].isna().all():
        return "No correlation is defined, as the gold or the indices do not vary."
    best = correlations.iloc[correlations[measure].abs().argmax()]
    opening = f"{gold.caption}, the" if gold.caption else "The"
    return (
        f"{opening} closest match is between {best['dimension']} and the index {best['index']} "
        f"({indices.definitions[best['index']]}): {MEASURES[measure]} is {best[measure]:.2f}."
    )


def correlation_view(correlations: pd.DataFrame) -> pd.DataFrame:
    """Show each dimension's five best rows of `correlate_indices`'s table, with their intervals."""
    best = best_rows(correlations, "r")
    gaps = np.where(best["rank"] > 1, with_intervals(best, "gap"), "")
    view = best.assign(r=with_intervals(best, "r", "low", "high"), gap_to_best=gaps)
    if ranked_by(correlations) == "spearman":
        view["spearman"] = with_intervals(best, "spearman")
    return view[["dimension", "index", "r", "spearman", "gap_to_best", "n"]].reset_index(drop=True)


def ties_with_best(correlations: pd.DataFrame) -> pd.DataFrame:
    """From `correlate_indices`'s table, name the best indices and those not significantly worse."""
    rows: list[tuple[object, ...]] = []
    for dimension, table in correlations.groupby("dimension", sort=False):
        if names := list(table.loc[table["as_good_as_best"], "index"]):
            rows.append((dimension, names[0], ", ".join(names[1:]) or "none"))
        else:
            rows.append((dimension, None, None))
    return pd.DataFrame(rows, columns=["dimension", "best", "cannot be told from it"])


def ranked(table: pd.DataFrame, merit: "pd.Series[float]") -> pd.DataFrame:
    """Add `rank` and sort each dimension by it. Ties keep their order, and NaN goes last."""
    by_dimension = merit.round(12).groupby(table["dimension"])
    rank = by_dimension.rank(method="first", ascending=False, na_option="bottom").astype(int)
    order = np.lexsort((rank, pd.factorize(table["dimension"])[0]))
    return table.assign(rank=rank).iloc[order].reset_index(drop=True)


def best_rows(table: pd.DataFrame, merit: str, number: int = BEST) -> pd.DataFrame:
    """Return each dimension's first rows, without those whose `merit` is undefined."""
    return table[(table["rank"] <= number) & table[merit].notna()]


def published_tables(gold: GoldTable) -> dict[str, pd.DataFrame]:
    """Return the paper's Tables 7 and 8 by file name, or nothing if `gold` has another rubric."""
    if gold.rubric.name != "ulpc":
        return {}
    correlations = pd.read_csv(PACKAGE / "published" / "ulpc_table7_index_correlations.csv")
    classes = pd.read_csv(PACKAGE / "published" / "ulpc_table8_classification.csv")
    return {
        "published_table7": top_five(correlations, decimals=2),
        "published_table8": classes.drop(columns="rank").map(
            lambda cell: f"{cell:.2f}" if isinstance(cell, float) else cell
        ),
    }
