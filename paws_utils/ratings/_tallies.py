"""The sums that every agreement coefficient is made from, kept apart for each resampled unit.

A resample's sums are then one matrix product, however many items there are. Ratings come as three
arrays of equal length, all counting from 0: the item, the rater, and the position on the scale.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from paws_utils._arrays import Floats, Ints
from paws_utils._bootstrap import Units

# Up to here a dense product is quicker. Crowds of raters give wide tallies that are mostly zero.
_DENSE_CELLS = 20_000_000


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
    positions: Ints,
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
    many = np.bincount(items)[items]
    item_sum = np.bincount(items, positions)[items]
    add("shares", items, 1 / many, (positions, size))

    first, second = paired_ratings(items, raters)
    item, left, right, among = items[first], positions[first], positions[second], many[first]
    codes, pair = np.unique(raters[first] * rater_count + raters[second], return_inverse=True)
    by_pair = (pair, len(codes))
    add("left", item, 1, by_pair, (left, size))
    add("right", item, 1, by_pair, (right, size))
    add("products", item, left * right, by_pair)
    for name, matrix in gaps.items():
        add(f"gap_{name}", item, matrix[left, right], by_pair)
    # Krippendorff gives each rating the same weight; Fleiss and Gwet give it to each item.
    add("by_rating", item, 1 / (among - 1), (left, size), (right, size))
    add("by_item", item, 1 / (among * (among - 1)), (left, size), (right, size))

    rated = np.unique(items, return_index=True)[1]
    for design, kept in (("any", many > 1), ("all", many == rater_count)):
        once = rated[kept[rated]]
        add(f"{design}_items", items[once], 1)
        add(f"{design}_sizes_squared", items[once], many[once] ** 2)
        add(f"{design}_between", items[once], item_sum[once] ** 2 / many[once])
        add(f"{design}_squares", items[kept], positions[kept] ** 2)
        add(f"{design}_counts", items[kept], 1, (raters[kept], rater_count))
        add(f"{design}_sums", items[kept], positions[kept], (raters[kept], rater_count))
    others = (item_sum - positions) / np.maximum(many - 1, 1)
    add("above_others", items, (positions - others) * (many > 1), (raters, rater_count))

    by_unit = sparse.hstack(blocks, format="csr")
    if np.prod(by_unit.shape) <= _DENSE_CELLS:
        by_unit = by_unit.toarray()
    return Tallies(by_unit, shapes, np.column_stack(np.divmod(codes, rater_count)))
