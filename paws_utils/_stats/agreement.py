"""Agreement coefficients. The first axis runs over resamples, and NaN is undefined.

Each is made from sums that are kept apart for each resampled unit, so that a resample costs one
matrix product. Ratings come as three arrays of equal length, all counting from 0: the item, the
rater, and the position on the scale. A position between two points counts exactly in the
coefficients that rest on sums of squares, and as the nearest point in the others.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from paws_utils._stats import Floats, Ints
from paws_utils._stats.bootstrap import Units, bootstrap, interval, variance

# Up to here a dense product is quicker. Crowds of raters give wide tallies that are mostly zero.
_DENSE_CELLS = 20_000_000
# Sums per block of resamples: this bounds the memory.
_BLOCK_CELLS = 2_000_000
# A crowd has tens of thousands of pairs. Those that share the most items get an interval each.
MOST_PAIR_INTERVALS = 200
TWO_WAY_ICCS = ("icc_2_1", "icc_2_k", "icc_3_1", "icc_3_k")


@dataclass(frozen=True)
class Tallies:
    """Named sums, side by side in `by_unit`. `pairs` lists the raters who share an item."""

    by_unit: Any
    shapes: dict[str, tuple[int, ...]]
    pairs: Ints

    def totals(self, weights: Floats) -> dict[str, Floats]:
        """Add up the units once for each row of weights."""
        ends = np.cumsum([np.prod(shape) for shape in self.shapes.values()])
        parts = np.split(np.ascontiguousarray(weights @ self.by_unit), ends[:-1], axis=1)
        return {
            name: part.reshape(len(weights), *shape)
            for (name, shape), part in zip(self.shapes.items(), parts, strict=True)
        }

    def unit_counts(self) -> dict[str, Floats]:
        """Count the units that add to each sum."""
        present = replace(self, by_unit=self.by_unit != 0)
        return present.totals(np.ones((1, self.by_unit.shape[0])))


def paired_ratings(items: Ints, raters: Ints) -> tuple[Ints, Ints]:
    """Index every two ratings of one item, with the earlier rater first."""
    order = np.lexsort((raters, items))
    firsts, seconds = [order[:0]], [order[:0]]
    for distance in range(1, np.bincount(items).max()):
        first, second = order[:-distance], order[distance:]
        same_item = items[first] == items[second]
        firsts.append(first[same_item])
        seconds.append(second[same_item])
    return np.concatenate(firsts), np.concatenate(seconds)


def tally(
    items: Ints,
    raters: Ints,
    positions: Floats,
    *,
    size: int,
    gaps: Mapping[str, Floats],
    units: Units,
) -> Tallies:
    """Tally one dimension with `size` points. `gaps` names the matrices of disagreement weights."""
    blocks, shapes = [], {}

    def add(name: str, of_item: Ints, amounts: ArrayLike, *axes: tuple[Ints, int]) -> None:
        indices, shape = zip(*axes or [(np.zeros_like(of_item), 1)], strict=True)
        where = units.of_row[of_item], np.ravel_multi_index(indices, shape)
        values = np.broadcast_to(np.asarray(amounts, dtype=float), of_item.shape)
        blocks.append(sparse.csr_array((values, where), shape=(units.size, np.prod(shape))))
        shapes[name] = shape if axes else (1,)

    rater_count = int(raters.max()) + 1
    # For each rating: how many its item has, and their sum.
    ratings_of_item = np.bincount(items)[items]
    item_sum = np.bincount(items, positions)[items]
    nearest = np.round(positions).astype(np.int64)
    add("shares", items, 1 / ratings_of_item, (nearest, size))

    first, second = paired_ratings(items, raters)
    item, left, right = items[first], nearest[first], nearest[second]
    raters_of_item = ratings_of_item[first]
    codes, pair = np.unique(raters[first] * rater_count + raters[second], return_inverse=True)
    by_pair = (pair, len(codes))
    add("shared", item, 1, by_pair)
    x, y = positions[first], positions[second]
    add("disputed", item, x != y)
    add("left", item, 1, by_pair, (left, size))
    add("right", item, 1, by_pair, (right, size))
    for name, amounts in {"x": x, "y": y, "xx": x * x, "yy": y * y, "xy": x * y}.items():
        add(name, item, amounts, by_pair)
    add("squared_gaps", item, (x - y) ** 2 / (raters_of_item - 1))
    for name, matrix in gaps.items():
        add(f"gap_{name}", item, matrix[left, right], by_pair)
    # Krippendorff gives each rating the same weight; Fleiss and Gwet give it to each item.
    add("by_rating", item, 1 / (raters_of_item - 1), (left, size), (right, size))
    add("by_item", item, 1 / (raters_of_item * (raters_of_item - 1)), (left, size), (right, size))

    rated = np.unique(items, return_index=True)[1]
    # The sums of squares come twice: over items with any two raters, and with all of them.
    for design, included in (("any", ratings_of_item > 1), ("all", ratings_of_item == rater_count)):
        once = rated[included[rated]]
        add(f"{design}_items", items[once], 1)
        add(f"{design}_sizes_squared", items[once], ratings_of_item[once] ** 2)
        add(f"{design}_between", items[once], item_sum[once] ** 2 / ratings_of_item[once])
        add(f"{design}_squares", items[included], positions[included] ** 2)
        add(f"{design}_counts", items[included], 1, (raters[included], rater_count))
        add(f"{design}_sums", items[included], positions[included], (raters[included], rater_count))
    others = (item_sum - positions) / np.maximum(ratings_of_item - 1, 1)
    above_others = np.where(ratings_of_item > 1, positions - others, 0)
    add("above_others", items, above_others, (raters, rater_count))

    by_unit = sparse.hstack(blocks, format="csr")
    if np.prod(by_unit.shape) <= _DENSE_CELLS:
        by_unit = by_unit.toarray()
    return Tallies(by_unit, shapes, np.column_stack(np.divmod(codes, rater_count)))


Totals = Mapping[str, Floats]
# These two count disagreements as they are. All other gaps give a kappa.
_SHARES = ("exact", "adjacent")
_UNWEIGHTED = ("fleiss_kappa", "alpha_nominal")
# Sums of whole numbers that should cancel can leave this much rounding noise.
_NOISE = 1e-9


def scale_steps(size: int) -> Floats:
    """Return the distance in steps between every two points of a scale."""
    points = np.arange(size, dtype=float)
    return np.abs(points[:, None] - points)


def standard_gaps(size: int) -> dict[str, Floats]:
    """Return the disagreement weights behind each standard coefficient for a pair of raters."""
    steps = scale_steps(size)
    return {
        "kappa_linear": steps / (size - 1),
        "kappa_quadratic": (steps / (size - 1)) ** 2,
        "kappa": np.sign(steps),
        "exact": np.sign(steps),
        "adjacent": (steps > 1).astype(float),
    }


def _ratio(above: Floats, below: Floats) -> Floats:
    return above / np.where(below > _NOISE, below, np.nan)


def _less(total: Floats, part: Floats) -> Floats:
    """Subtract one sum of squares from another, and leave no rounding noise where they cancel."""
    return np.where(total - part > 1e-12 * total, total - part, 0)


def _pair_coefficients(totals: Totals, gaps: Mapping[str, Floats]) -> dict[str, Floats]:
    """Return Cohen's kappas, the shares of agreement and Pearson's r for each pair of raters."""
    left, right = totals["left"], totals["right"]
    shared = totals["shared"]
    results = {}
    for name, matrix in gaps.items():
        expected = shared
        if name not in _SHARES:
            expected = _ratio(np.einsum("rpk,rpk->rp", left @ matrix, right), shared)
        results[name] = 1 - _ratio(totals[f"gap_{name}"], expected)
    x, y = totals["x"], totals["y"]
    spreads = _less(shared * totals["xx"], x**2), _less(shared * totals["yy"], y**2)
    covariance = shared * totals["xy"] - x * y
    results["kappa_quadratic"] = _ratio(2 * covariance, spreads[0] + spreads[1] + (x - y) ** 2)
    results["pearson_r"] = _ratio(covariance, np.sqrt(spreads[0] * spreads[1]))
    return results


def _both_ways(table: Floats) -> Floats:
    return table + table.swapaxes(1, 2)


def _fleiss_and_gwet(totals: Totals) -> dict[str, Floats]:
    """Return Fleiss' kappa and Gwet's AC, in Gwet's form that allows missing ratings."""
    shares = totals["shares"] / totals["shares"].sum(axis=1, keepdims=True)
    size = shares.shape[1]
    gaps = standard_gaps(size)
    results = {}
    for fleiss, gwet, gap in (
        ("fleiss_kappa", "gwet_ac1", gaps["kappa"]),
        ("fleiss_kappa_quadratic", "gwet_ac2", gaps["kappa_quadratic"]),
    ):
        observed = (_both_ways(totals["by_item"]) * gap).sum(axis=(1, 2))
        observed = _ratio(observed, totals["any_items"][:, 0])
        results[fleiss] = 1 - _ratio(observed, (shares @ gap * shares).sum(axis=1))
        chance = (1 - gap).sum() / (size * (size - 1)) * (shares * (1 - shares)).sum(axis=1)
        results[gwet] = 1 - _ratio(observed, 1 - chance)
    return results


def _alphas(totals: Totals, points: Floats) -> dict[str, Floats]:
    """Return Krippendorff's alpha at each level of measurement."""
    coincidences = _both_ways(totals["by_rating"])
    counts = coincidences.sum(axis=2)
    expected = counts[:, :, None] * counts[:, None, :] / (counts.sum(axis=1) - 1)[:, None, None]
    ranks = counts.cumsum(axis=1) - counts / 2
    steps = scale_steps(len(points))
    sums = points[:, None] + points
    ratios = (points[:, None] - points) / np.where(sums == 0, 1, sums)
    distances = {
        "alpha_nominal": np.sign(steps),
        "alpha_ordinal": (ranks[:, :, None] - ranks[:, None, :]) ** 2,
        "alpha_ratio": ratios**2 if points[0] >= 0 else np.full_like(steps, np.nan),
    }
    alphas = {
        name: 1 - _ratio((coincidences * far).sum(axis=(1, 2)), (expected * far).sum(axis=(1, 2)))
        for name, far in distances.items()
    }
    _, ratings, between, within = _sums_of_squares(totals, "any")
    seen = totals["squared_gaps"][:, 0] * (ratings - 1)
    return alphas | {"alpha_interval": 1 - _ratio(seen, ratings * (between + within))}


def _sums_of_squares(totals: Totals, design: str) -> tuple[Floats, Floats, Floats, Floats]:
    """Return the items, the ratings, and the squares between and within items."""
    ratings = totals[f"{design}_counts"].sum(axis=1)
    between = totals[f"{design}_between"][:, 0]
    level = _ratio(totals[f"{design}_sums"].sum(axis=1) ** 2, ratings)
    within = _less(totals[f"{design}_squares"][:, 0], between)
    return totals[f"{design}_items"][:, 0], ratings, _less(between, level), within


def _one_way_iccs(totals: Totals) -> dict[str, Floats]:
    """Return Shrout and Fleiss's ICC(1), which lets each item have its own raters."""
    items, ratings, between, within = _sums_of_squares(totals, "any")
    between, within = _ratio(between, items - 1), _ratio(within, ratings - items)
    # The analysis of variance's stand-in for the ratings an item has, where that number varies.
    per_item = _ratio(ratings - totals["any_sizes_squared"][:, 0] / ratings, items - 1)
    return {
        "icc_1_1": _ratio(between - within, between + (per_item - 1) * within),
        "icc_1_k": _ratio(between - within, between),
    }


def _two_way_iccs(totals: Totals) -> dict[str, Floats]:
    """Return ICC(2) and ICC(3), over the items that every rater rated."""
    items, _, between, within = _sums_of_squares(totals, "all")
    sums = totals["all_sums"]
    raters = sums.shape[1]
    by_rater = _ratio(sums.var(axis=1) * raters, items)
    error = _ratio(within - by_rater, (items - 1) * (raters - 1))
    between = _ratio(between, items - 1)
    bias = (by_rater / (raters - 1) - error) / items
    return {
        "icc_2_1": _ratio(between - error, between + (raters - 1) * error + raters * bias),
        "icc_2_k": _ratio(between - error, between + bias),
        "icc_3_1": _ratio(between - error, between + (raters - 1) * error),
        "icc_3_k": _ratio(between - error, between),
    }


def coefficients(
    totals: Totals, gaps: Mapping[str, Floats], points: Floats
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """Return every coefficient over all raters, and those that each pair of raters has."""
    by_pair = _pair_coefficients(totals, gaps)
    overall = {}
    for name, values in by_pair.items():
        # The mean of the pairs for which it is defined, by the items that each shares.
        shared = np.where(np.isnan(values), 0, totals["shared"])
        overall[name] = _ratio(np.nansum(values * shared, axis=-1), shared.sum(axis=-1))
    overall |= _fleiss_and_gwet(totals) | _alphas(totals, points)
    return overall | _one_way_iccs(totals) | _two_way_iccs(totals), by_pair


def kappa_interval(
    kappa: Floats,
    spread: Floats,
    *,
    units: Floats | int,
    items: Floats | int,
    disputed: Floats | int,
    chance: Floats,
) -> Floats:
    """Return the interval of a chance-corrected coefficient, from its bootstrap variance.

    Such a coefficient rests on the units where chance would give a disagreement, and they are few
    when one rating prevails. `chance` is an item's probability of that, and `disputed` counts the
    units with an actual one. A group's items count as their square root in independent ones.
    """
    informative = units * (1 - (1 - chance) ** np.sqrt(items / np.maximum(units, 1)))
    # The rarer outcome is a disagreement, or agreement on a rare rating: by chance or beyond it.
    events = np.minimum(disputed, informative * (2 * chance**2 + kappa.clip(0)))
    low, high = interval(kappa, spread, informative, events, scale=(-1, 1))
    # Where chance seldom disagrees, raters cannot do much worse than chance.
    return np.array([np.maximum(low, np.minimum(-2 * chance, kappa - 3 * np.sqrt(spread))), high])


def chance_disagreement(counts: Floats, gaps: Floats) -> Floats:
    """Return how often chance disagrees, from counts by point; less where a few gaps weigh most."""
    mean, square = ((counts @ gaps**power * counts).sum(axis=-1) for power in (1, 2))
    return _ratio(mean**2, square * counts.sum(axis=-1) ** 2)


def _coefficient_interval(
    name: str,
    values: Floats,
    draws: Floats,
    counts: Floats,
    gaps: Mapping[str, Floats],
    **sizes: Floats,
) -> Floats:
    """Return any coefficient's interval, given its ratings by point and kappa_interval's sizes."""
    if name in _SHARES:
        return interval(values, variance(draws), sizes["units"])
    gap = gaps.get(name, gaps["kappa" if name in _UNWEIGHTED else "kappa_quadratic"])
    # Gwet's coefficients stay steady when one rating prevails.
    chance = np.ones(1) if name.startswith("gwet") else chance_disagreement(counts, gap)
    if not name.endswith("_k"):
        return kappa_interval(values, variance(draws), chance=chance, **sizes)
    # The ICC of a mean has no lower bound. By Spearman and Brown, that of half the raters has one.
    spread = variance(draws / (2 - draws))
    half = kappa_interval(values / (2 - values), spread, chance=chance, **sizes)
    low, high = 2 * half / (1 + half)
    return np.array([np.minimum(low, values), np.maximum(high, values)])


def estimate(
    tallies: Tallies,
    gaps: Mapping[str, Floats],
    points: Floats,
    step: float,
    raters: Sequence[str],
    units: Units,
    *,
    resamples: int,
    seed: int,
) -> tuple[list[tuple[Any, ...]], dict[tuple[str, str, str], Floats]]:
    """Measure each coefficient overall and by pair, and each rater's leniency, in one bootstrap.

    Return rows of (name, rater, other rater, value, low, high, items), and the resamples by the
    first three of these. A rater is "" where the figure is about fewer than two.
    """

    def figures(totals: Totals, pairs: Ints) -> dict[tuple[str, str], Floats]:
        overall, by_pair = coefficients(totals, gaps, points)
        return {
            **{("overall", name): values[:, None] for name, values in overall.items()},
            **{("pair", name): values[:, pairs] for name, values in by_pair.items()},
            ("rater", "leniency"): _ratio(totals["above_others"], totals["any_counts"]) * step,
        }

    totals, unit_counts = tallies.totals(np.ones((1, units.size))), tallies.unit_counts()
    busiest = np.sort(np.argsort(-totals["shared"][0], kind="stable")[:MOST_PAIR_INTERVALS])
    with np.errstate(divide="ignore", invalid="ignore"):
        observed = figures(totals, np.arange(len(tallies.pairs)))
    side_by_side = bootstrap(
        lambda weights: np.hstack(list(figures(tallies.totals(weights), busiest).values())),
        units,
        resamples=resamples,
        seed=seed,
        block=max(1, _BLOCK_CELLS // max(tallies.by_unit.shape)),
    )
    by_point, disputed = (totals["left"] + totals["right"])[0], unit_counts["disputed"][0]
    rows: list[tuple[Any, ...]] = []
    draws_by_key: dict[tuple[str, str, str], Floats] = {}
    for (level, name), (values,) in observed.items():
        resampled = busiest if level == "pair" else np.arange(len(values))
        draws, side_by_side = np.hsplit(side_by_side, [len(resampled)])
        source = _item_tally(level, name)
        items, behind = totals[source][0], unit_counts[source][0]
        if level == "overall":
            keys = [(name, "", "")]
            sizes = {"units": behind, "items": items, "disputed": disputed}
            ends = _coefficient_interval(name, values, draws, by_point.sum(axis=0), gaps, **sizes)
        elif level == "pair":
            keys = [(name, raters[first], raters[second]) for first, second in tallies.pairs]
            ends = np.full((2, len(values)), np.nan)
            sizes = {"units": behind, "items": items, "disputed": unit_counts["gap_exact"][0]}
            sizes = {size: by_pair[busiest] for size, by_pair in sizes.items()}
            ends[:, busiest] = _coefficient_interval(
                name, values[busiest], draws, by_point[busiest], gaps, **sizes
            )
        else:
            keys, reach = [(name, rater, "") for rater in raters], points[-1] - points[0]
            events = np.minimum(behind, disputed)
            ends = interval(values, variance(draws), behind, events, (-reach, reach))
        numbers = zip(values, *ends, items.astype(int), strict=True)
        rows += [(*key, *its_numbers) for key, its_numbers in zip(keys, numbers, strict=True)]
        draws_by_key |= {keys[at]: column for at, column in zip(resampled, draws.T, strict=True)}
    return rows, draws_by_key


def _item_tally(level: str, name: str) -> str:
    """Name the tally that counts the items behind a figure."""
    if level == "overall":
        return "all_items" if name in TWO_WAY_ICCS else "any_items"
    return "shared" if level == "pair" else "any_counts"
