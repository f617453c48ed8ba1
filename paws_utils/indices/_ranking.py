"""What Tables 7 and 8 share: a row for each dimension and index, ranked within the dimension."""

import numpy as np
import pandas as pd

# The paper shows this many indices for each dimension.
BEST = 5


def ranked(table: pd.DataFrame, merit: "pd.Series[float]") -> pd.DataFrame:
    """Add `rank` and sort each dimension by it. Ties keep their order, and NaN goes last."""
    by_dimension = merit.round(12).groupby(table["dimension"])
    rank = by_dimension.rank(method="first", ascending=False, na_option="bottom").astype(int)
    order = np.lexsort((rank, pd.factorize(table["dimension"])[0]))
    return table.assign(rank=rank).iloc[order].reset_index(drop=True)


def best_rows(table: pd.DataFrame, merit: str, number: int = BEST) -> pd.DataFrame:
    """Return each dimension's first rows, without those whose `merit` is undefined."""
    return table[(table["rank"] <= number) & table[merit].notna()]
