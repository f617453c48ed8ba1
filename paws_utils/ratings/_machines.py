"""Machine raters against the people, with one verdict for each machine and dimension."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from paws_utils._core.checks import Count, Names, Whole, checked
from paws_utils._core.display import cell_text, model_view
from paws_utils._core.errors import InputError, list_some, unknown
from paws_utils._stats import Bools, Floats, Ints
from paws_utils._stats import machines as formulas
from paws_utils._stats.bootstrap import RESAMPLES
from paws_utils.ratings._agreement import measure_agreement
from paws_utils.ratings._ratings import Ratings
from paws_utils.ratings._rubric import Dimension

Allowance = Annotated[float, "from 0 to below 1, such as 0.1", Field(ge=0, lt=1)]
_FIGURES = ("r", "qwk", "smd", "prmse", "exact", "kappa_single", "advantage", "people_kappa")
_SUFFIXES = {"value": "", "low": "_low", "high": "_high"}
_PASSING_RATE = 0.5
_HEADERS = {
    "n": "Items",
    "kappa_single": "Kappa with a person",
    "people_kappa": "Kappa between people",
    "exact": "Exact agreement with a person",
    "people_exact": "Exact agreement between people",
    "winning_rate_rounded": "Winning rate after rounding",
    "winning_rate_unrounded": "Winning rate before rounding",
}
_VERDICTS = {
    "can stand in": "{machine} can stand in for a person on {dimensions}.",
    "cannot stand in": "{machine} cannot stand in for a person on {dimensions}.",
    "cannot tell": "The test cannot tell for {machine} on {dimensions}. There, always giving the "
    "same rating would pass it too.",
    "too few items": "{machine} cannot be tested on {dimensions}, as no rater shares "
    f"{formulas.FEWEST_ITEMS} items with it and with another rater.",
}


@dataclass(frozen=True, eq=False)
class MachineRaters:
    """Machines measured against people, as `measure_machines` returns them.

    `table` has a row for each dimension and machine, and `by_subgroup` one for each subgroup too.
    `verdicts` say in sentences where each machine can stand in for a person.
    """

    table: pd.DataFrame = field(repr=False)
    by_subgroup: pd.DataFrame = field(repr=False)
    verdicts: list[str]
    warnings: list[str]

    def view(self, columns: Sequence[str]) -> pd.DataFrame:
        """Show those of the columns that have a value, with their intervals.

        With "subgroup" among them, the rows are those of `by_subgroup`. "winning_rate" is the rate
        that decided the verdict. Where the machine's ratings were rounded for that,
        "winning_rate_unrounded" has the rate before.
        """
        table = self.by_subgroup if "subgroup" in columns else self.table
        rounded = table["winning_rate_rounded"]
        table = table.assign(
            winning_rate=rounded.fillna(table["winning_rate"]),
            winning_rate_unrounded=table["winning_rate"].where(rounded.notna()),
        )
        filled = [name for name in columns if name in table and table[name].notna().any()]
        shown = model_view(table).reindex(columns=["dimension", "machine", *filled])
        return shown.rename(columns=_HEADERS)


@checked
def measure_machines(
    ratings: Ratings,
    *,
    epsilon: Allowance = 0.1,
    by: Names = (),
    resamples: Count = RESAMPLES,
    seed: Whole = 0,
) -> MachineRaters:
    """Measure each machine against the people, on the items that it rated.

    Parameters
    ----------
    ratings : What `load_ratings` returns when it is given `machines`.
    epsilon : The lead that a person may have over the machine in the alt-test, as a share of the
        items: 0.2 against experts, 0.15 against skilled raters, and 0.1 against a crowd.
    by : Columns of `ratings.items`. Each of their values is a subgroup, measured by itself too.
    resamples, seed : For the intervals.

    Examples
    --------
    >>> from paws_utils.ratings import load_ratings
    >>> found = measure_machines(load_ratings("sample", machines="sample"), resamples=20)
    >>> found.table.loc[0, "verdict"]
    'cannot tell'
    """
    ratings.require_raters("the alt-test")
    if ratings.machines.empty:
        raise InputError("There is no machine to measure. Name one in machines or in judges.")
    if absent := [name for name in by if name not in ratings.items]:
        error = unknown("column to divide the items by", absent[0], ratings.items.columns)
        raise InputError(f"{error} To bring in another column, name it in load_ratings(keep=...).")
    groups = ratings.groups
    has_groups = groups.max() + 1 >= formulas.FEWEST_GROUPS
    units = groups if has_groups else np.arange(len(groups))

    def measure(chosen: Bools) -> pd.DataFrame:
        rows = [
            row
            for dimension in ratings.rubric.dimensions
            for row in _rows(ratings, dimension, chosen, units, epsilon, resamples, seed)
        ]
        return _in_order(pd.DataFrame(rows)).assign(epsilon=epsilon)

    table = measure(np.ones(len(ratings.items), bool))
    parts = {
        (name, value or "(blank)"): measure((ratings.items[name] == value).to_numpy())
        for name in by
        for value in sorted(ratings.items[name].unique())
    }
    by_subgroup = table[:0]
    if parts:
        by_subgroup = pd.concat(parts, names=["by", "subgroup"]).reset_index(["by", "subgroup"])
        by_subgroup = by_subgroup.sort_values(["dimension", "machine"], kind="stable")
    warnings = _warnings(table, ratings, has_groups)
    return MachineRaters(table, by_subgroup.reset_index(drop=True), _verdicts(table), warnings)


def _rows(
    ratings: Ratings,
    dimension: Dimension,
    chosen: Bools,
    units: Ints,
    epsilon: float,
    resamples: int,
    seed: int,
) -> list[dict[str, Any]]:
    """Return each machine's figures for one dimension, on the chosen items that it rated."""
    wide = ratings.wide(dimension.name)
    chosen = chosen & wide.notna().any(axis=1).to_numpy()
    by_machines = ratings.machines[ratings.machines["dimension"] == dimension.name]
    among_people: dict[bytes, dict[str, Any]] = {}  # most machines rate the same items
    rows = []
    for name, its_ratings in by_machines.groupby("rater", sort=False):
        machine = its_ratings.set_index("item")["value"].reindex(wide.index).to_numpy(float)
        if not (used := chosen & np.isfinite(machine)).any():
            continue
        if (items := used.tobytes()) not in among_people:
            among_people[items] = _among_people(ratings, dimension, used, resamples, seed)
        people, machine = wide.to_numpy(float)[used], machine[used]
        figures = formulas.with_intervals(
            people,
            machine,
            pd.factorize(units[used])[0],
            points=dimension.points,
            categories=bool(dimension.categories),
            resamples=resamples,
            seed=seed,
        )
        row = {"dimension": dimension.name, "machine": name}
        sizes = {"n": used.sum(), "unrated": (chosen & ~used).sum()}
        rows.append(
            row
            | sizes
            | among_people[items]
            | figures
            | _alt_test(people, machine, dimension, epsilon)
        )
    return rows


def _among_people(
    ratings: Ratings, dimension: Dimension, chosen: Bools, resamples: int, seed: int
) -> dict[str, Any]:
    """Return the people's agreement with each other on the chosen items."""
    items, table = ratings.items[chosen], ratings.table
    table = table[(table["dimension"] == dimension.name) & table["item"].isin(items["item"])]
    if table["item"].is_unique:
        return {}
    rubric = replace(ratings.rubric, dimensions=(dimension,))
    part = replace(ratings, table=table, items=items, rubric=rubric)
    rows = measure_agreement(part, resamples=resamples, seed=seed).rows(dimension)
    coefficients = {"kappa": "kappa_quadratic", "alpha": "alpha_interval", "r": "pearson_r"}
    if dimension.categories:
        coefficients = {"kappa": "kappa", "alpha": "alpha_nominal", "exact": "exact"}
    return {
        f"people_{name}{suffix}": rows.loc[coefficient, column]
        for name, coefficient in coefficients.items()
        for column, suffix in _SUFFIXES.items()
    }


def _alt_test(
    people: Floats, machine: Floats, dimension: Dimension, epsilon: float
) -> dict[str, Any]:
    """Return the test as published, and the verdict, which rests on points of the scale."""

    def winning_rate(answers: Floats) -> float:
        return formulas.winning_rate(people, answers, bool(dimension.categories), epsilon)

    rate = deciding_rate = winning_rate(machine)
    rounded_rate = np.nan
    if not (dimension.slider or dimension.allows(machine).all()):
        nearest = dimension.points[dimension.positions(machine.clip(dimension.min, dimension.max))]
        rounded_rate = deciding_rate = winning_rate(nearest)
    constant_passes = any(
        winning_rate(np.full(len(people), point)) >= _PASSING_RATE for point in dimension.points
    )
    if np.isnan(deciding_rate):
        verdict = "too few items"
    elif constant_passes:
        verdict = "cannot tell"
    else:
        verdict = "can stand in" if deciding_rate >= _PASSING_RATE else "cannot stand in"
    return {
        "verdict": verdict,
        "winning_rate": rate,
        "winning_rate_rounded": rounded_rate,
        "constant_passes": constant_passes,
        "raters_tested": len(formulas.tested_raters(people)),
    }


def _in_order(table: pd.DataFrame) -> pd.DataFrame:
    figures = [name + suffix for name in _FIGURES for suffix in _SUFFIXES.values()]
    first = ["dimension", "machine", "verdict", "n", "unrated", *figures, "winning_rate"]
    table = table.reindex(columns=[*first, *table.columns.difference(first)])
    rate = table["winning_rate"]
    return table.assign(passes=(rate >= _PASSING_RATE).astype("boolean").mask(rate.isna()))


def _verdicts(table: pd.DataFrame) -> list[str]:
    """Give a sentence for each machine and verdict, those that the test could decide first."""
    sentences = []
    for machine, its_rows in table.groupby("machine", sort=False):
        for verdict, wording in _VERDICTS.items():
            if (rows := its_rows[its_rows["verdict"] == verdict]).empty:
                continue
            sentence = wording.format(machine=machine, dimensions=list_some(rows["dimension"], 30))
            if verdict == "cannot tell" and len(rows) == 1:
                its_kappa, peoples = rows.iloc[0][["kappa_single", "people_kappa"]].map(cell_text)
                sentence += (
                    f" Its kappa with a person is {its_kappa}; between people it is {peoples}."
                )
            sentences.append(sentence)
    return sentences


def _warnings(table: pd.DataFrame, ratings: Ratings, has_groups: bool) -> list[str]:
    sizes = table.groupby("machine", sort=False)[["n", "unrated"]].sum()
    warnings = [
        f"{name} did not give {unrated:,} of the {rated + unrated:,} ratings that it could have. "
        "Its figures and verdicts are for the rest, and a person still has to rate what it skips."
        for name, rated, unrated in sizes.itertuples()
        if unrated
    ]
    if not has_groups:
        warnings.append(
            f"The items fall into fewer than {formulas.FEWEST_GROUPS} groups, such as questions or "
            "targets. The intervals hold for more items of these groups, and not for new groups."
        )
    if len(ratings.raters) < 3:
        warnings.append(
            "With two raters, the test compares the machine and each rater with only one other "
            "person, so its verdict is weak."
        )
    return warnings
