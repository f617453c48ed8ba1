"""The rules that give a cell its gold value, or leave it to people."""

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError, list_some, unknown
from paws_utils._core.notes import note, warn
from paws_utils.ratings._ratings import Ratings

RULES = ("paper", "mean", "median", "majority")
SINGLE, ONE_RATER, TWO_RATERS = "single rating", "one rater decides", "two raters decide"
RE_EXAMINE = "re-examine"
DISPUTES = (ONE_RATER, TWO_RATERS, RE_EXAMINE)
_CELL = ["item", "dimension"]
# The gap grows with the number of raters, so the paper's rules suit no more than this.
_MOST_RATERS = 3
_FEWEST_TO_STANDARDISE = 10


def apply_rules(ratings: Ratings, rule: str = "paper", standardise: bool = False) -> pd.DataFrame:
    """Return one row a cell, in the order of the items and then of the rubric.

    Its `value` is NaN where people decide, from `lowest` to `highest`.
    """
    if rule not in RULES:
        raise unknown("rule", rule, RULES)
    if standardise and rule not in ("mean", "median"):
        raise InputError(f"standardise goes with the rule mean or median, and not with {rule}.")
    if standardise:
        ratings.require_raters("standardise")
    table, scales = ratings.table, ratings.rubric.dimensions
    distinct = table[["dimension", "value"]].drop_duplicates()
    distinct["text"] = [f": {ratings.rubric[name].label(v)}; " for name, v in distinct.to_numpy()]
    table = (
        table.assign(
            row=ratings.coded["item"],
            column=table["dimension"].map({scale.name: at for at, scale in enumerate(scales)}),
        )
        .merge(distinct)
        .sort_values(["row", "column", "rater"])
    )
    grouped = table.assign(text=table["rater"] + table["text"]).groupby(_CELL, sort=False)
    cells = grouped["value"].agg(["size", "min", "max", "mean", "median"])
    settings = [(x.min, x.max, x.review_gap, len(x.points), bool(x.categories)) for x in scales]
    scale = pd.DataFrame(settings, columns=["min", "max", "review_gap", "points", "nominal"])
    scale = scale.iloc[grouped["column"].first()].set_axis(cells.index)
    nominal, gap = scale["nominal"], (cells["max"] - cells["min"]).round(9)
    if rule == "paper":
        beyond = (gap - scale["review_gap"]).round(9)
        cases = {"unanimous": nominal & (gap == 0), "mean": beyond < 0}
        cases |= {RE_EXAMINE: nominal | (scale["points"] == 2), ONE_RATER: beyond == 0}
        applies = np.select(list(cases.values()), list(cases), TWO_RATERS)
        values = cells["mean"]
        if cells["size"].mean() > _MOST_RATERS and np.isin(applies, DISPUTES).any():
            warn(
                "The paper's rules suit two or three raters, and a cell here has "
                f"{cells['size'].mean():.1f} ratings on average. The more there are, the more "
                "cells stay undecided. In 07_gold, set rule to "
                + ("majority." if nominal.all() else "mean.")
            )
    else:
        voted = nominal | (rule == "majority")
        values = _majority(table).reindex(cells.index).where(voted, cells.get(rule))
        applies = np.select([values.isna(), voted], [RE_EXAMINE, "majority"], rule)
        if nominal.any() and rule != "majority":
            note(f"Categories have no {rule}, so they go by their majority.")
    applies = np.where(cells["size"] == 1, SINGLE, applies)
    disputed = np.isin(applies, DISPUTES)
    record = pd.DataFrame(
        {
            "ratings": grouped["text"].sum().str.removesuffix("; "),
            "gap": gap.mask(nominal),
            "mean": cells["mean"].mask(nominal),
            "rule": applies,
            "lowest": cells["min"].where(applies == ONE_RATER, scale["min"]).where(disputed),
            "highest": cells["max"].where(applies == ONE_RATER, scale["max"]).where(disputed),
            "value": values.mask(disputed),
        }
    )
    if standardise:
        numbers = table[table["dimension"].isin([each.name for each in ratings.rubric.scales])]
        record[["z", "value"]] = _standardised(numbers, rule).reindex(cells.index)
        note(
            "Each rater's ratings were given the mean and spread of all ratings, which assumes "
            "that all saw items of like quality. Gold may then lie beyond the ends of the scale. "
            "The column z of gold_record.csv has the plain z-scores."
        )
        record["value"] = record["value"].fillna(values)
    return record.reset_index()


def _majority(table: pd.DataFrame) -> "pd.Series[float]":
    """Return the commonest rating of each cell that has just one."""
    votes = table.groupby([*_CELL, "value"], as_index=False).size()
    leading = votes[votes["size"] == votes.groupby(_CELL)["size"].transform("max")]
    return leading.drop_duplicates(_CELL, keep=False).set_index(_CELL)["value"]


def _standardised(table: pd.DataFrame, average: str) -> pd.DataFrame:
    """Return each cell's average z-score, and the same in the units of its scale."""
    own, everyone = (table.groupby(by)["value"] for by in (["dimension", "rater"], "dimension"))
    mean, spread = everyone.transform("mean"), everyone.transform("std")
    usable = (own.transform("size") >= _FEWEST_TO_STANDARDISE) & (own.transform("nunique") > 1)
    if len(kept := table.loc[~usable, "rater"].unique()):
        warn(
            f"Not standardised on a dimension where they gave under {_FEWEST_TO_STANDARDISE} "
            f"ratings, or always the same: {list_some(kept, 10)}."
        )
    z = (table["value"] - own.transform("mean")) / own.transform("std")
    z = z.where(usable, (table["value"] - mean) / spread).fillna(0)
    rescaled = table.assign(z=z, value=mean + z * spread.fillna(0))
    return pd.DataFrame(rescaled.groupby(_CELL)[["z", "value"]].agg(average))
