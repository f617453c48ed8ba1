"""Machine raters against the people, with one verdict for each machine and dimension."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from paws_utils._core.checks import Count, Names, Whole, checked
from paws_utils._core.display import model_view
from paws_utils._core.errors import InputError
from paws_utils._stats import Bools, Floats
from paws_utils._stats.bootstrap import RESAMPLES
from paws_utils.ratings._agreement import measure_agreement
from paws_utils.ratings._ratings import Ratings
from paws_utils.ratings._rubric import Dimension

Allowance = Annotated[float, "from 0 to below 1, such as 0.1", Field(ge=0, lt=1)]
_FIGURES = ("r", "qwk", "smd", "prmse", "exact", "kappa_single", "advantage", "people_kappa")
_ENDS = {"value": "", "low": "_low", "high": "_high"}
_HEADERS = {
    "kappa_single": "Kappa with a person",
    "people_kappa": "Kappa between people",
    "people_exact": "The same between people",
    "winning_rate_rounded": "Rounded",
}
_VERDICTS = {
    "can stand in": "{} can stand in for a person on {}.",
    "cannot stand in": "{} cannot stand in for a person on {}.",
    "cannot tell": "The test cannot tell for {} on {}, where a constant answer passes too.",
    "too few items": "{} shares too few items with the raters to be tested on {}.",
}


@dataclass(frozen=True, eq=False)
class MachineRaters:
    """`table` has a row for each dimension and machine, and `by_subgroup` one for each part too.

    `verdicts` are sentences, with the kappas where the test cannot tell.
    """

    table: pd.DataFrame = field(repr=False)
    by_subgroup: pd.DataFrame = field(repr=False)
    verdicts: list[str]
    warnings: list[str]

    def view(self, columns: Sequence[str]) -> pd.DataFrame:
        """Show those of the columns that have a value, with intervals. "subgroup" divides them."""
        table = self.by_subgroup if "subgroup" in columns else self.table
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
    """Measure each of `ratings.machines` against the people, on the items that it rated.

    `epsilon` is the alt-test's allowance, and `by` names columns of `ratings.items`.

    >>> from paws_utils.ratings import load_ratings
    >>> found = measure_machines(load_ratings("sample", machines="sample"), resamples=20)
    >>> found.table.loc[0, "verdict"]
    'cannot tell'
    """
    # scipy.stats loads slowly, and the other notebooks on ratings do without it.
    from paws_utils._stats import machines as formulas

    ratings.require_raters("the alt-test")
    if ratings.machines.empty:
        raise InputError("There is no machine to measure. Name one in machines or in judges.")
    for name in (name for name in by if name not in ratings.items):
        raise InputError(f"The ratings have no column {name!r} to divide the items by.")
    has_groups = ratings.groups.max() + 1 >= formulas.FEWEST_GROUPS
    units = ratings.groups if has_groups else np.arange(len(ratings.items))
    draws: dict[str, Any] = {"resamples": resamples, "seed": seed}

    def measure(chosen: Bools) -> pd.DataFrame:
        rows = []
        for scale in ratings.rubric.dimensions:
            wide, beside = ratings.wide(scale.name), {}
            wanted = chosen & wide.notna().any(axis=1).to_numpy()
            given = ratings.machines[ratings.machines["dimension"] == scale.name]
            for name, own in given.groupby("rater", sort=False):
                machine = own.set_index("item")["value"].reindex(wide.index).to_numpy(float)
                if not (used := wanted & np.isfinite(machine)).any():
                    continue
                if (items := used.tobytes()) not in beside:  # most machines rate the same items
                    beside[items] = _among_people(ratings, scale, used, **draws)
                people, machine = wide.to_numpy(float)[used], machine[used]
                figures = formulas.with_intervals(
                    people,
                    machine,
                    pd.factorize(units[used])[0],
                    points=scale.points,
                    categories=bool(scale.categories),
                    **draws,
                )
                row = {"dimension": scale.name, "machine": name, "n": used.sum()}
                row |= {"unrated": (wanted & ~used).sum()} | beside[items] | figures
                rows.append(row | _alt_test(people, machine, scale, epsilon))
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
    cautions = _cautions(table, ratings, has_groups)
    return MachineRaters(table, by_subgroup.reset_index(drop=True), _verdicts(table), cautions)


def _among_people(
    ratings: Ratings, scale: Dimension, chosen: Bools, *, resamples: int, seed: int
) -> dict[str, Any]:
    """Return the people's agreement with each other on these items."""
    items, rubric = ratings.items[chosen], replace(ratings.rubric, dimensions=(scale,))
    own = ratings.table[ratings.table["item"].isin(items["item"])]
    if (own := own[own["dimension"] == scale.name])["item"].is_unique:
        return {}
    part = replace(ratings, table=own, items=items, rubric=rubric)
    table = measure_agreement(part, resamples=resamples, seed=seed).table.set_index("coefficient")
    names = {"kappa": "kappa_quadratic", "alpha": "alpha_interval", "r": "pearson_r"}
    if scale.categories:
        names = {"kappa": "kappa", "alpha": "alpha_nominal", "exact": "exact"}
    return {f"people_{n}{_ENDS[end]}": table.loc[names[n], end] for n in names for end in _ENDS}


def _alt_test(people: Floats, machine: Floats, scale: Dimension, epsilon: float) -> dict[str, Any]:
    """Return the test as published, and the verdict."""
    from paws_utils._stats.machines import tested_raters, winning_rate

    def rate_of(answers: Floats) -> float:
        return winning_rate(people, answers, bool(scale.categories), epsilon)

    found = {"winning_rate": (rate := rate_of(machine)), "winning_rate_rounded": np.nan}
    if not (scale.slider or scale.allows(machine).all()):
        nearest = scale.points[scale.positions(machine.clip(scale.min, scale.max))]
        rate = found["winning_rate_rounded"] = rate_of(nearest)
    hollow = any(rate_of(np.full(len(people), point)) >= 0.5 for point in scale.points)
    cases = {"too few items": np.isnan(rate), "cannot tell": hollow, "can stand in": rate >= 0.5}
    verdict = next((name for name in cases if cases[name]), "cannot stand in")
    tested = len(tested_raters(people))
    return found | {"constant_passes": hollow, "verdict": verdict, "raters_tested": tested}


def _in_order(table: pd.DataFrame) -> pd.DataFrame:
    named = [name + end for name in _FIGURES for end in _ENDS.values()]
    first = ["dimension", "machine", "verdict", "n", "unrated", *named, "winning_rate"]
    table = table.reindex(columns=[*first, *table.columns.difference(first)])
    rate = table["winning_rate"]
    return table.assign(passes=(rate >= 0.5).astype("boolean").mask(rate.isna()))


def _verdicts(table: pd.DataFrame) -> list[str]:
    kappas = table[["kappa_single", "people_kappa"]].map("{:z.2f}".format).replace("nan", "–")
    beside = " (kappa " + kappas.agg(", people ".join, axis=1) + ")"
    told = table["dimension"] + beside.where(table["verdict"] == "cannot tell", "")
    parts = told.groupby([table["machine"], table["verdict"]], sort=False)
    return [_VERDICTS[str(verdict)].format(name, ", ".join(x)) for (name, verdict), x in parts]


def _cautions(table: pd.DataFrame, ratings: Ratings, has_groups: bool) -> list[str]:
    cells = table.groupby("machine", sort=False)[["n", "unrated"]].sum()
    cautions = [
        f"{name} has no rating in {left:,} of {n + left:,} cells, which its figures leave out."
        for name, n, left in cells.itertuples()
        if left
    ]
    if not has_groups:
        cautions.append("The groups are too few to resample, so intervals hold only for these.")
    if len(ratings.raters) < 3:
        cautions.append("With two raters, the alt-test sets each against one other, which is weak.")
    return cautions
