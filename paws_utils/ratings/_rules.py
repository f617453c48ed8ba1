"""The rules that give a cell its gold value, or leave it to people."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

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
    cells = _summarise_cells(ratings)
    if rule == "paper":
        applies, values = _paper_rules(cells), cells["mean"]
    else:
        is_voted = cells["is_category"] | (rule == "majority")
        values = _majority(ratings.table).reindex(cells.index).where(is_voted, cells.get(rule))
        applies = np.select([values.isna(), is_voted], [RE_EXAMINE, "majority"], rule)
        if cells["is_category"].any() and rule != "majority":
            note(f"Categories have no {rule}, so they go by their majority.")
    applies = np.where(cells["size"] == 1, SINGLE, applies)
    is_disputed, stays_within = np.isin(applies, DISPUTES), applies == ONE_RATER
    record = pd.DataFrame(
        {
            "ratings": cells["ratings"],
            "gap": cells["gap"].mask(cells["is_category"]),
            "mean": cells["mean"].mask(cells["is_category"]),
            "rule": applies,
            "lowest": cells["min"].where(stays_within, cells["scale_min"]).where(is_disputed),
            "highest": cells["max"].where(stays_within, cells["scale_max"]).where(is_disputed),
            "value": values.mask(is_disputed),
        }
    )
    if standardise:
        is_numeric = ratings.table["dimension"].isin(
            [scale.name for scale in ratings.rubric.scales]
        )
        record[["z", "value"]] = _standardised(ratings.table[is_numeric], rule).reindex(cells.index)
        record["value"] = record["value"].fillna(values)
        note(
            "Each rater's ratings were given the mean and spread of all ratings, which assumes "
            "that all saw items of like quality. Gold may then lie beyond the ends of the scale. "
            "The column z of gold_record.csv has the plain z-scores."
        )
    return record.reset_index()


def _summarise_cells(ratings: Ratings) -> pd.DataFrame:
    """Give each cell its ratings as text, their summary figures, and the facts of its scale."""
    scales = ratings.rubric.dimensions
    positions = {scale.name: position for position, scale in enumerate(scales)}
    spellings = ratings.table[["dimension", "value"]].drop_duplicates()
    spellings["text"] = [ratings.rubric[name].label(value) for name, value in spellings.to_numpy()]
    table = (
        ratings.table.assign(
            row=ratings.coded["item"], column=ratings.table["dimension"].map(positions)
        )
        .merge(spellings)
        .sort_values(["row", "column", "rater"])
    )
    grouped = table.assign(text=table["rater"] + ": " + table["text"] + "; ").groupby(
        _CELL, sort=False
    )
    cells = grouped["value"].agg(["size", "min", "max", "mean", "median"])
    cells["gap"] = (cells["max"] - cells["min"]).round(9)
    cells["ratings"] = grouped["text"].sum().str.removesuffix("; ")
    facts = pd.DataFrame(
        {
            "scale_min": scale.min,
            "scale_max": scale.max,
            "review_gap": scale.review_gap,
            "is_binary": len(scale.points) == 2,
            "is_category": bool(scale.categories),
        }
        for scale in scales
    )
    return cells.join(facts.iloc[grouped["column"].first()].set_axis(cells.index))


def _paper_rules(cells: pd.DataFrame) -> NDArray[np.str_]:
    """Name the paper's rule for each cell: the first of these that fits it."""
    beyond_review = (cells["gap"] - cells["review_gap"]).round(9)
    cases = {
        "unanimous": cells["is_category"] & (cells["gap"] == 0),
        "mean": beyond_review < 0,
        RE_EXAMINE: cells["is_category"] | cells["is_binary"],
        ONE_RATER: beyond_review == 0,
    }
    applies = np.select(list(cases.values()), list(cases), TWO_RATERS)
    if cells["size"].mean() > _MOST_RATERS and np.isin(applies, DISPUTES).any():
        better = "majority" if cells["is_category"].all() else "mean"
        warn(
            "The paper's rules suit two or three raters, and a cell here has "
            f"{cells['size'].mean():.1f} ratings on average. The more there are, the more cells "
            f"stay undecided. In 07_gold, set rule to {better}."
        )
    return applies


def _majority(table: pd.DataFrame) -> "pd.Series[float]":
    """Return the commonest rating of each cell that has just one."""
    votes = table.groupby([*_CELL, "value"], as_index=False).size()
    leading = votes[votes["size"] == votes.groupby(_CELL)["size"].transform("max")]
    return leading.drop_duplicates(_CELL, keep=False).set_index(_CELL)["value"]


def _standardised(table: pd.DataFrame, average: str) -> pd.DataFrame:
    """Return each cell's average z-score, and the same in the units of its scale."""
    by_rater = table.groupby(["dimension", "rater"])["value"]
    everyone = table.groupby("dimension")["value"]
    mean, spread = everyone.transform("mean"), everyone.transform("std")
    usable = (by_rater.transform("size") >= _FEWEST_TO_STANDARDISE) & (
        by_rater.transform("nunique") > 1
    )
    if len(left_alone := table.loc[~usable, "rater"].unique()):
        warn(
            "These raters were not standardised on some dimension, as they gave it fewer than "
            f"{_FEWEST_TO_STANDARDISE} ratings, or always the same: {list_some(left_alone, 10)}."
        )
    z = (table["value"] - by_rater.transform("mean")) / by_rater.transform("std")
    z = z.where(usable, (table["value"] - mean) / spread).fillna(0)
    rescaled = table.assign(z=z, value=mean + z * spread.fillna(0))
    return pd.DataFrame(rescaled.groupby(_CELL)[["z", "value"]].agg(average))
