"""Every agreement coefficient for every dimension, with intervals from shared resamples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core.checks import Count, Whole, checked
from paws_utils._core.display import table_bundle, with_intervals
from paws_utils._core.errors import InputError, count, few_groups, unknown
from paws_utils._core.notes import note, remarks, warn
from paws_utils._core.parameters import parse_yaml
from paws_utils._stats import Floats
from paws_utils._stats import agreement as formulas
from paws_utils._stats.bootstrap import (
    RESAMPLES,
    Units,
    bootstrap,
    interval,
    resampling_units,
    variance,
)
from paws_utils.ratings._ratings import Ratings, item_groups
from paws_utils.ratings._rubric import Dimension, Rubric

# A crowd has tens of thousands of pairs. Those that share the most items get an interval each.
MOST_PAIR_INTERVALS = 200
FEW_SHARED_ITEMS = 10
_BLOCK_CELLS = 2_000_000
_MAIN = ["kappa_linear", "kappa_quadratic", "alpha_ordinal", "exact"]
# These ask only whether two ratings are equal, so they alone suit categories.
_NOMINAL = ("kappa", "exact", "fleiss_kappa", "gwet_ac1", "alpha_nominal")
_FROM_SQUARES = ("kappa_quadratic", "pearson_r", "alpha_interval", "leniency", "icc")
_TWO_WAY = ("icc_2_1", "icc_2_k", "icc_3_1", "icc_3_k")
_BY_IDENTITY = ("kappa", "pearson_r", *_TWO_WAY)
# The tally that counts the items behind a figure.
_SOURCES = {"pair": "shared", "rater": "any_counts"}

# A dimension, a coefficient, and the one or two raters that it is about, if any.
Key = tuple[str, str, str, str]
Weights = str | Sequence[Any] | Mapping[str, Any] | Floats | None
_KEY = ["dimension", "coefficient", "rater_a", "rater_b"]


@dataclass(frozen=True, eq=False)
class Agreement:
    """How well raters agree.

    `table` has dimension, coefficient, value, low, high, n (the items behind the value) and note
    (why it is undefined, or what it leaves out). `pairs` has the same for each pair of raters,
    and `leniency` how far each rater lies above the others on the same items.
    """

    table: pd.DataFrame = field(repr=False)
    pairs: pd.DataFrame = field(repr=False)
    leniency: pd.DataFrame = field(repr=False)
    ratings: Ratings
    notes: list[str]
    warnings: list[str]
    _draws: dict[Key, Floats] = field(repr=False)

    @property
    def finding(self) -> str:
        """Say how far the main kappa ranges over the dimensions."""
        rubric, prefix = self.ratings.rubric, "fleiss_" if self.ratings.anonymous else ""
        values = self.table.set_index(["dimension", "coefficient"])["value"]
        kappas = pd.Series({x.name: values[x.name, prefix + x.kappa] for x in rubric.dimensions})
        ends = kappas.dropna().sort_values().iloc[[0, -1] if kappas.count() > 1 else slice(None)]
        span = " to ".join(f"{value:.2f} on {name}" for name, value in ends.items())
        measure = "Quadratic kappa" if rubric.scales == rubric.dimensions else "Kappa"
        measure = f"Fleiss' {measure.lower()}" if prefix else measure
        return f"{measure} {'runs from' if len(ends) > 1 else 'is'} {span or 'undefined'}."

    def view(self, coefficients: Sequence[str]) -> pd.DataFrame:
        """Show, as text with intervals, those of the named coefficients that suit a dimension.

        Categories have only the unweighted ones. A fine scale, such as 0 to 100, shows none that
        asks for equal or adjacent ratings.
        """
        rows = suited_rows(self)
        rows = rows[rows["coefficient"].isin(coefficients)]
        measured = [name for name in coefficients if name in set(rows["coefficient"])]
        return coefficient_table(replace(self, table=rows), measured).fillna("")

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        has_categories = any(each.categories for each in self.ratings.rubric.dimensions)
        view = self.view(["kappa", "alpha_nominal"] * has_categories + _MAIN)
        caption = [*self.notes, *self.ratings.warnings, *self.warnings]
        return table_bundle(view.reset_index(), " ".join(caption))


def suited_rows(agreement: Agreement) -> pd.DataFrame:
    """Leave out of the table what says little on a fine scale."""
    table, scales = agreement.table, agreement.ratings.rubric.scales
    is_fine = table["dimension"].isin([each.name for each in scales if each.is_fine])
    return table[~(is_fine & table["coefficient"].isin([*_NOMINAL, "adjacent"]))]


def coefficient_table(agreement: Agreement, coefficients: list[str]) -> pd.DataFrame:
    """Show the named coefficients as text with their intervals, in one row a dimension."""
    rows = agreement.table.assign(text=with_intervals(agreement.table, "value", "low", "high"))
    table = rows.pivot(index="dimension", columns="coefficient", values="text")
    for name in coefficients:
        if name not in table:
            raise unknown("coefficient", name, table.columns)
    return table.reindex(rows["dimension"].unique())[coefficients].rename_axis(columns=None)


@checked
def measure_agreement(
    ratings: Ratings,
    *,
    weights: Weights = "",
    resamples: Count = RESAMPLES,
    seed: Whole = 0,
) -> Agreement:
    """Measure agreement on each dimension, with 95% confidence intervals.

    Items are resampled together where they share a group or, without one, a target.
    `weights` adds a kappa with other disagreement weights: "printed" for the list in the ULPC
    paper, a list by gap, a matrix whose rows belong to the rater whose name sorts first, or a
    mapping from dimensions to any of these.

    >>> from paws_utils.ratings import load_ratings
    >>> agreement = measure_agreement(load_ratings("sample"))
    >>> values = agreement.table.set_index(["dimension", "coefficient"])["value"]
    >>> print(f"{values['entailment', 'kappa_quadratic']:.2f}")
    0.91
    """
    if not isinstance(ratings, Ratings):
        raise InputError("Read the ratings first: measure_agreement(load_ratings(table, rubric)).")
    extra = _extra_gaps(weights, ratings.rubric)
    groups = item_groups(ratings.items)
    units = resampling_units(len(groups), groups)
    coded = ratings.coded
    names = np.array(ratings.raters, dtype=object)
    parts: list[pd.DataFrame] = []
    draws: dict[Key, Floats] = {}
    for dimension in ratings.rubric.dimensions:
        rows = coded[coded["dimension"] == dimension.name]
        gaps = formulas.standard_gaps(len(dimension.points)) | extra.get(dimension.name, {})
        part, drawn = _measure(rows, names, dimension, gaps, units, resamples, seed)
        parts.append(part)
        draws |= drawn
    found = pd.concat(parts, ignore_index=True)
    if ratings.anonymous:
        found = found[found["rater_a"] == ""].reset_index(drop=True)
        unknowable = found["coefficient"].str.startswith(_BY_IDENTITY)
        found.loc[unknowable, ["value", "low", "high"]] = np.nan
        found.loc[unknowable, "note"] = "undefined: the ratings do not say who gave which"
        draws = {key: drawn for key, drawn in draws.items() if not key[2]}
    overall, single = found["rater_a"] == "", found["coefficient"] == "leniency"
    pairs = found[~overall & ~single].reset_index(drop=True)
    leniency = found[single].rename(columns={"rater_a": "rater", "value": "leniency"})
    means = ratings.table.groupby(["dimension", "rater"])["value"].mean().rename("mean")
    leniency = leniency.join(means, on=["dimension", "rater"]).reset_index(drop=True)
    with remarks() as said:
        drawn_from = count(units.size, "group" if units.size < len(groups) else "item")
        note(f"Intervals are 95%, from {count(resamples, 'resample')} of {drawn_from}.")
        if units.size < len(groups) and "group" not in ratings.items:
            note("No column names the groups, so items that share a target form one.")
        if not units.by_group:
            warn(few_groups(groups))
        warn(_thin_pairs(pairs))
    return Agreement(
        found[overall].drop(columns=["rater_a", "rater_b"]).reset_index(drop=True),
        pairs,
        leniency[["dimension", "rater", "mean", "leniency", "low", "high", "n"]],
        ratings,
        said.notes,
        said.warnings,
        draws,
    )


def _thin_pairs(pairs: pd.DataFrame) -> str:
    shared = pairs.loc[pairs["coefficient"] == "kappa", "n"]
    if shared[shared < FEW_SHARED_ITEMS].sum() <= shared.sum() / 4:
        return ""
    return (
        f"Many pairs of raters share fewer than {FEW_SHARED_ITEMS} items. Cohen's kappa and "
        "Pearson's r are unstable on so few, and kappa is biased towards 0: rely on alpha."
    )


def _measure(
    rows: pd.DataFrame,
    names: np.ndarray,
    dimension: Dimension,
    gaps: dict[str, Floats],
    units: Units,
    resamples: int,
    seed: int,
) -> tuple[pd.DataFrame, dict[Key, Floats]]:
    """Return one dimension's rows, overall, by pair and by rater, and the resamples behind them."""
    present, raters = np.unique(rows["rater"], return_inverse=True)
    names = names[present]
    items = rows["item"].to_numpy()
    positions = ((rows["value"].to_numpy() - dimension.min) / dimension.step).round(9)
    size = len(dimension.points)
    tallies = formulas.tally(items, raters, positions, size=size, gaps=gaps, units=units)

    def compute(weights: Floats, pairs: np.ndarray) -> dict[tuple[str, str], Floats]:
        totals = tallies.totals(weights)
        overall, by_pair = formulas.coefficients(totals, gaps, dimension.points)
        return {
            **{("overall", name): values[:, None] for name, values in overall.items()},
            **{("pair", name): values[:, pairs] for name, values in by_pair.items()},
            ("rater", "leniency"): formulas.leniencies(totals) * dimension.step,
        }

    everything = np.ones((1, units.size))
    totals = {name: values[0] for name, values in tallies.totals(everything).items()}
    touched = {name: values[0] for name, values in tallies.unit_counts().items()}
    shared = totals["shared"]
    with np.errstate(divide="ignore", invalid="ignore"):
        values = compute(everything, np.arange(len(shared)))
    chosen = np.sort(np.argsort(-shared, kind="stable")[:MOST_PAIR_INTERVALS])
    draws = bootstrap(
        lambda weights: np.hstack(list(compute(weights, chosen).values())),
        units,
        resamples=resamples,
        seed=seed,
        block=max(1, _BLOCK_CELLS // max(tallies.by_unit.shape)),
    )

    by_point = totals["left"] + totals["right"]
    about = {"overall": [("", "")], "pair": names[tallies.pairs], "rater": [(a, "") for a in names]}
    records: list[tuple[object, ...]] = []
    resampled: dict[Key, Floats] = {}
    for (level, name), (numbers,) in values.items():
        source = _SOURCES.get(level, "all_items" if name in _TWO_WAY else "any_items")
        keys = [(dimension.name, name, first, second) for first, second in about[level]]
        kept = chosen if level == "pair" else np.arange(len(keys))
        own, draws = np.hsplit(draws, [len(kept)])
        resampled |= {keys[at]: column for at, column in zip(kept, own.T, strict=True)}
        counts, disputed = by_point.sum(axis=0), touched["disputed"]
        if level == "pair":
            counts, disputed = by_point[kept], touched["gap_exact"][kept]
        ends, behind = np.full((2, len(keys)), np.nan), touched[source][kept]
        if level == "rater":
            reach = dimension.max - dimension.min
            events = np.minimum(behind, disputed)
            ends = interval(numbers, variance(own), behind, events, (-reach, reach))
        else:
            sizes = {"units": behind, "items": totals[source][kept], "disputed": disputed}
            ends[:, kept] = formulas.coefficient_interval(
                name, numbers[kept], own, counts, gaps, **sizes
            )
        figures = zip(keys, numbers, *ends, totals[source].astype(int), strict=True)
        records += [(*key, *rest) for key, *rest in figures]
    table = pd.DataFrame(records, columns=[*_KEY, "value", "low", "high", "n"])
    table["note"] = _notes(table, dimension)
    if (positions % 1).any():
        is_rounded = ~table["coefficient"].str.startswith(_FROM_SQUARES) & (table["note"] == "")
        table.loc[is_rounded, "note"] = f"takes each rating as the nearest of {size} points"
    if dimension.categories:
        table = table[table["coefficient"].isin([*_NOMINAL, "kappa_custom"])]
    suited = set(table["coefficient"])
    return table, {key: drawn for key, drawn in resampled.items() if key[1] in suited}


def _notes(table: pd.DataFrame, dimension: Dimension) -> list[str]:
    """Say why each undefined value is so, and what a defined one leaves out."""
    most = table["n"].max()
    undefined = table.loc[table["value"].isna() & (table["rater_b"] != ""), "coefficient"]
    left_out = undefined.value_counts()

    def reason(name: str, rater: str, value: float, items: int) -> str:
        if not np.isnan(value):
            if name in _TWO_WAY and items < most:
                return f"uses only the {items:,} items that every rater rated"
            if not rater and name in left_out:
                pairs = count(left_out[name], "pair")
                return f"leaves out {pairs} of raters for which it is undefined"
            return ""
        if not most:
            return "undefined: no item was rated twice"
        if name in _TWO_WAY and items < 2:
            return "undefined: it needs two or more items that every rater rated"
        if name == "alpha_ratio" and dimension.min < 0:
            return "undefined: a scale with negative points has no ratios"
        if name == "pearson_r":
            return "undefined: a rater gave the same rating throughout"
        if name.startswith("icc"):
            return "undefined: the items' mean ratings vary too little"
        return "undefined: the ratings do not vary, so chance alone would give full agreement"

    return list(map(reason, table["coefficient"], table["rater_a"], table["value"], table["n"]))


_FORMS = (
    'Give "printed", a list with one weight for each gap from 0 up, such as [0, 1, 3, 6], a '
    "square matrix, or a mapping from dimensions to any of these."
)


def _extra_gaps(weights: Weights, rubric: Rubric) -> dict[str, dict[str, Floats]]:
    """Read the `weights` parameter into matrices, by dimension and then by coefficient."""
    if isinstance(weights, str):
        weights = parse_yaml(weights, "The parameter weights")
    if weights is None:
        return {}
    if isinstance(weights, Mapping):
        chosen: dict[str, dict[str, Floats]] = {}
        for name, value in weights.items():
            chosen |= _extra_gaps(value, Rubric(rubric.name, (rubric[name],)))
        return chosen
    sizes = {each.name: len(each.points) for each in rubric.dimensions}
    if isinstance(weights, str) and weights.lower() == "printed":
        # On six points this is 0, .36, .64, .84, .96, 1.
        return {
            name: {"kappa_printed": 1 - (1 - formulas.scale_steps(size) / (size - 1)) ** 2}
            for name, size in sizes.items()
        }
    matrix = _matrix(weights)
    if len(matrix) not in sizes.values():
        found = ", ".join(f"{name} has {size}" for name, size in sizes.items())
        raise InputError(f"The weights suit a scale of {len(matrix)} points, but {found}. {_FORMS}")
    return {name: {"kappa_custom": matrix} for name, size in sizes.items() if size == len(matrix)}


def _matrix(weights: Weights) -> Floats:
    try:
        matrix = np.array(weights, dtype=float)
    except (TypeError, ValueError):
        matrix = np.empty(())
    if matrix.ndim == 1:
        matrix = matrix[formulas.scale_steps(len(matrix)).astype(int)]
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"Cannot read the weights {weights!r}. {_FORMS}")
    if matrix.diagonal().any():
        raise InputError(
            "The weights count disagreement, so equal ratings must have the weight 0. "
            "If yours count agreement, subtract each from 1."
        )
    if not (np.isfinite(matrix).all() and matrix.min(initial=0) >= 0 and matrix.any()):
        raise InputError("The weights must be numbers from 0 up, and not all 0.")
    return np.asarray(matrix / matrix.max())
