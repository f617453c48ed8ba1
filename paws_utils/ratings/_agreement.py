"""Every agreement coefficient for every dimension, with intervals from shared resamples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core.checks import Count, Whole, checked
from paws_utils._core.display import table_bundle, with_intervals
from paws_utils._core.errors import InputError, count, few_groups, unknown
from paws_utils._core.parameters import parse_yaml
from paws_utils._stats import Floats
from paws_utils._stats import agreement as formulas
from paws_utils._stats.bootstrap import RESAMPLES, Units, resampling_units
from paws_utils.ratings._ratings import Ratings
from paws_utils.ratings._rubric import Dimension, Rubric

_FEW_SHARED_ITEMS = 10
# These ask only whether two ratings are equal, so they alone suit categories.
_UNWEIGHTED = ("kappa", "exact", "fleiss_kappa", "gwet_ac1", "alpha_nominal")
# Coefficients whose names start so take a rating between two points as it is.
_UNROUNDED = ("kappa_quadratic", "pearson_r", "alpha_interval", "leniency", "icc")
_NEED_IDENTITY = ("kappa", "pearson_r", *formulas.TWO_WAY_ICCS)
Weights = str | Sequence[Any] | Mapping[str, Any] | Floats | None
_FORMS = (
    'Give "printed", a list with one weight for each gap from 0 up, such as [0, 1, 3, 6], a '
    "square matrix, or a mapping from dimensions to any of these."
)

# A dimension, a coefficient, and the one or two raters that it is about, if any.
Key = tuple[str, str, str, str]
KEY_COLUMNS = ["dimension", "coefficient", "rater_a", "rater_b"]


@dataclass(frozen=True, eq=False)
class Agreement:
    """How well raters agree, as `measure_agreement` returns it.

    `table` has a row for each dimension and coefficient: its value, the ends low and high of its
    95% interval, n (the items behind it) and a note (why it is undefined, or what it leaves out).
    `pairs` has the same for each pair of raters. `leniency` says how far each rater's ratings lie
    above the other raters' on the same items.
    """

    table: pd.DataFrame = field(repr=False)
    pairs: pd.DataFrame = field(repr=False)
    leniency: pd.DataFrame = field(repr=False)
    ratings: Ratings
    notes: list[str]
    warnings: list[str]
    _draws: dict[Key, Floats] = field(repr=False)

    def rows(self, dimension: Dimension) -> pd.DataFrame:
        """Return one dimension's rows of `table`, indexed by coefficient."""
        return self.table[self.table["dimension"] == dimension.name].set_index("coefficient")

    def main_kappa(self, dimension: Dimension) -> str:
        """Name the coefficient that sums up a dimension: Fleiss' where the raters are unknown."""
        return f"fleiss_{dimension.kappa}" if self.ratings.anonymous else dimension.kappa

    @property
    def finding(self) -> str:
        """Say how far the main kappa ranges over the dimensions."""
        rubric = self.ratings.rubric
        measure = "kappa" if rubric.has_categories else "quadratic kappa"
        measure = f"Fleiss' {measure}" if self.ratings.anonymous else measure.capitalize()
        kappas = {x.name: self.rows(x)["value"][self.main_kappa(x)] for x in rubric.dimensions}
        ranked = pd.Series(kappas).dropna().sort_values()
        phrases = [f"{value:.2f} on {name}" for name, value in ranked.items()]
        if len(phrases) > 1:
            return f"{measure} runs from {phrases[0]} to {phrases[-1]}."
        return f"{measure} is {phrases[0] if phrases else 'undefined'}."

    def view(self, coefficients: Sequence[str]) -> pd.DataFrame:
        """Show those of the named coefficients that suit a dimension, as text with intervals.

        Categories have only the unweighted ones. A fine scale, such as 0 to 100, shows none that
        asks for equal or adjacent ratings.
        """
        rows = suited_rows(self)
        rows = rows[rows["coefficient"].isin(coefficients)]
        measured = [name for name in coefficients if name in set(rows["coefficient"])]
        return _as_text(rows)[measured].fillna("")

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        names = ["kappa_linear", "kappa_quadratic", "alpha_ordinal", "exact"]
        if self.ratings.rubric.has_categories:
            names = ["kappa", "alpha_nominal", *names]
        caption = " ".join([*self.notes, *self.ratings.warnings, *self.warnings])
        return table_bundle(self.view(names).reset_index(), caption)


def suited_rows(agreement: Agreement) -> pd.DataFrame:
    """Leave out of the table what says little on a fine scale."""
    table, scales = agreement.table, agreement.ratings.rubric.scales
    is_fine = table["dimension"].isin([scale.name for scale in scales if scale.is_fine])
    return table[~(is_fine & table["coefficient"].isin([*_UNWEIGHTED, "adjacent"]))]


def _as_text(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.assign(text=with_intervals(rows, "value", "low", "high"))
    table = rows.pivot(index="dimension", columns="coefficient", values="text")
    return table.reindex(rows["dimension"].unique()).rename_axis(columns=None)


def coefficient_table(agreement: Agreement, coefficients: list[str]) -> pd.DataFrame:
    """Show the named coefficients as text with their intervals, with a row for each dimension.

    Unlike `Agreement.view`, this shows them whether or not they suit the dimension's scale.
    """
    table = _as_text(agreement.table)
    if absent := [name for name in coefficients if name not in table]:
        raise unknown("coefficient", absent[0], table.columns)
    return table[coefficients]


@checked
def measure_agreement(
    ratings: Ratings,
    *,
    weights: Weights = "",
    resamples: Count = RESAMPLES,
    seed: Whole = 0,
) -> Agreement:
    """Measure how well the raters agree on each dimension, with 95% confidence intervals.

    Parameters
    ----------
    ratings : What `load_ratings` returns.
    weights : The costs of disagreement for one further kappa: "printed" for the list in the ULPC
        paper, a list with a cost for each gap from 0 up, a matrix whose rows belong to the rater
        whose name sorts first, or a mapping from dimensions to any of these.
    resamples, seed : For the bootstrap. Items that share a group or, with no groups, a target are
        resampled together.

    Examples
    --------
    >>> from paws_utils.ratings import load_ratings
    >>> agreement = measure_agreement(load_ratings("sample"))
    >>> values = agreement.table.set_index(["dimension", "coefficient"])["value"]
    >>> print(f"{values['entailment', 'kappa_quadratic']:.2f}")
    0.91
    """
    if not isinstance(ratings, Ratings):
        raise InputError("Read the ratings first: measure_agreement(load_ratings(table, rubric)).")
    further = _read_weights(weights, ratings.rubric)
    groups = ratings.groups
    units = resampling_units(len(groups), groups)
    coded, names = ratings.coded, np.array(ratings.raters, dtype=object)
    parts: list[pd.DataFrame] = []
    draws: dict[Key, Floats] = {}
    for dimension in ratings.rubric.dimensions:
        rows = coded[coded["dimension"] == dimension.name]
        gaps = formulas.standard_gaps(len(dimension.points)) | further.get(dimension.name, {})
        part, part_draws = _measure(rows, names, dimension, gaps, units, resamples, seed)
        parts.append(part)
        draws |= part_draws
    found = pd.concat(parts, ignore_index=True)
    if ratings.anonymous:
        found = _without_identities(found)
        draws = {key: values for key, values in draws.items() if not key[2]}

    table = found[found["rater_a"] == ""].drop(columns=["rater_a", "rater_b"])
    pairs = found[found["rater_b"] != ""].reset_index(drop=True)
    leniency = _leniency(found[found["coefficient"] == "leniency"], ratings)
    notes = [_how_resampled(ratings, units, resamples)]
    warnings = [] if units.by_group else [few_groups(groups)]
    warnings += _thin_pairs(pairs)
    return Agreement(table.reset_index(drop=True), pairs, leniency, ratings, notes, warnings, draws)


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
    items, size, step = rows["item"].to_numpy(), len(dimension.points), dimension.step
    positions = ((rows["value"].to_numpy() - dimension.min) / step).round(9)
    tallies = formulas.tally(items, raters, positions, size=size, gaps=gaps, units=units)
    records, draws = formulas.estimate(
        tallies,
        gaps,
        dimension.points,
        step,
        names[present].tolist(),
        units,
        resamples=resamples,
        seed=seed,
    )
    table = pd.DataFrame(records, columns=[*KEY_COLUMNS[1:], "value", "low", "high", "n"])
    table.insert(0, "dimension", dimension.name)
    table["note"] = _notes(table, dimension)
    if (positions % 1).any():
        is_rounded = ~table["coefficient"].str.startswith(_UNROUNDED) & (table["note"] == "")
        table.loc[is_rounded, "note"] = f"takes each rating as the nearest of {size} points"
    if dimension.categories:
        table = table[table["coefficient"].isin([*_UNWEIGHTED, "kappa_custom"])]
    suited = set(table["coefficient"])
    return table, {(dimension.name, *key): x for key, x in draws.items() if key[0] in suited}


def _notes(table: pd.DataFrame, dimension: Dimension) -> list[str]:
    """Say why each undefined value is so, and what a defined one leaves out."""
    most_items = table["n"].max()
    is_undefined_pair = table["value"].isna() & (table["rater_b"] != "")
    undefined_pairs = table.loc[is_undefined_pair, "coefficient"].value_counts().to_dict()

    def note(name: str, rater: str, value: float, items: int) -> str:
        if not most_items:
            return "undefined: no item was rated twice"
        if np.isnan(value):
            return f"undefined: {_why_undefined(name, items, dimension)}"
        if name in formulas.TWO_WAY_ICCS and items < most_items:
            return f"uses only the {items:,} items that every rater rated"
        if not rater and name in undefined_pairs:
            pairs = count(undefined_pairs[name], "pair")
            return f"leaves out {pairs} of raters for which it is undefined"
        return ""

    return list(map(note, table["coefficient"], table["rater_a"], table["value"], table["n"]))


def _why_undefined(name: str, items: int, dimension: Dimension) -> str:
    if name in formulas.TWO_WAY_ICCS and items < 2:
        return "it needs two or more items that every rater rated"
    if name == "alpha_ratio" and dimension.min < 0:
        return "a scale with negative points has no ratios"
    if name == "pearson_r":
        return "a rater gave the same rating throughout"
    if name.startswith("icc"):
        return "the items' mean ratings vary too little"
    return "the ratings do not vary, so chance alone would give full agreement"


def _without_identities(found: pd.DataFrame) -> pd.DataFrame:
    """Keep what can be measured without knowing who gave which rating."""
    overall = found[found["rater_a"] == ""].copy()
    unknowable = overall["coefficient"].str.startswith(_NEED_IDENTITY)
    overall.loc[unknowable, ["value", "low", "high"]] = np.nan
    overall.loc[unknowable, "note"] = "undefined: the ratings do not say who gave which"
    return overall


def _leniency(rows: pd.DataFrame, ratings: Ratings) -> pd.DataFrame:
    means = ratings.table.groupby(["dimension", "rater"])["value"].mean().rename("mean")
    table = rows.rename(columns={"rater_a": "rater", "value": "leniency"})
    table = table.join(means, on=["dimension", "rater"]).reset_index(drop=True)
    return table[["dimension", "rater", "mean", "leniency", "low", "high", "n"]]


def _how_resampled(ratings: Ratings, units: Units, resamples: int) -> str:
    opening = f"The 95% intervals come from {count(resamples, 'bootstrap resample')} of"
    if units.size == len(ratings.items):
        return f"{opening} {count(units.size, 'item')}."
    shared = "its group in the sheet" if "group" in ratings.items else "its target"
    return f"{opening} {count(units.size, 'group')}: an item is drawn with all that share {shared}."


def _thin_pairs(pairs: pd.DataFrame) -> list[str]:
    shared = pairs.loc[pairs["coefficient"] == "kappa", "n"]
    if shared[shared < _FEW_SHARED_ITEMS].sum() <= shared.sum() / 4:
        return []
    return [
        f"Many pairs of raters share fewer than {_FEW_SHARED_ITEMS} items. Cohen's kappa and "
        "Pearson's r are unstable on so few, and kappa is biased towards 0. Rely on "
        "Krippendorff's alpha, which takes all raters at once."
    ]


def _read_weights(weights: Weights, rubric: Rubric) -> dict[str, dict[str, Floats]]:
    """Turn `weights` into matrices, by dimension and then by the name of their coefficient."""
    if isinstance(weights, str):
        weights = parse_yaml(weights, "The parameter weights")
    if weights is None:
        return {}
    if isinstance(weights, Mapping):
        matrices: dict[str, dict[str, Floats]] = {}
        for name, value in weights.items():
            matrices |= _read_weights(value, Rubric(rubric.name, (rubric[name],)))
        return matrices
    sizes = {dimension.name: len(dimension.points) for dimension in rubric.dimensions}
    if isinstance(weights, str) and weights.lower() == "printed":
        # On six points this is the ULPC paper's list: 0, .36, .64, .84, .96, 1.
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
    unreadable = InputError(f"Cannot read the weights {weights!r}. {_FORMS}")
    try:
        matrix = np.array(weights, dtype=float)
    except (TypeError, ValueError):
        raise unreadable from None
    if matrix.ndim == 1:
        matrix = matrix[formulas.scale_steps(len(matrix)).astype(int)]
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise unreadable
    if matrix.diagonal().any():
        raise InputError(
            "The weights count disagreement, so equal ratings must have the weight 0. "
            "If yours count agreement, subtract each from 1."
        )
    if not (np.isfinite(matrix).all() and matrix.min(initial=0) >= 0 and matrix.any()):
        raise InputError("The weights must be numbers from 0 up, and not all 0.")
    return np.asarray(matrix / matrix.max())
