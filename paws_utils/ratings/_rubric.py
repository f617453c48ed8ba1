"""Rubrics, which give each rated dimension its scale, and the ratings that follow one."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from paws_utils._core.display import summary_bundle
from paws_utils._core.errors import InputError, unknown
from paws_utils._core.parameters import as_list, as_mapping, locate, read_yaml
from paws_utils._core.paths import resolve, shipped, shown_path
from paws_utils._stats import Bools, Floats, Ints
from paws_utils._tables import name_key

MOST_POINTS = 101
# gold.csv has these columns beside the dimensions, and a ratings sheet has the others.
_RESERVED = ("item", "group", "target", "response", "provenance", "rater", "dimension")
_SETTINGS = ("min", "max", "step", "cut", "review_gap", "short", "aliases", "high_means")
_EXAMPLE = "dimensions: {correctness: {min: 0, max: 5}}"


@dataclass(frozen=True)
class Dimension:
    """One thing that is rated, from `min` to `max` in steps of `step`.

    Gold is high from `cut` up. Ratings that lie `review_gap` or more apart need a decision.
    """

    name: str
    min: float
    max: float
    step: float
    cut: float
    review_gap: float
    short: str
    aliases: tuple[str, ...] = ()
    high_means: str = ""

    @property
    def points(self) -> Floats:
        """Every rating that the scale allows."""
        size = round((self.max - self.min) / self.step) + 1
        return np.linspace(self.min, self.max, size).round(9)

    @property
    def scale(self) -> str:
        """Describe the scale, as in "1 to 6"."""
        steps = "" if self.step == 1 else f" in steps of {self.step:g}"
        return f"{self.min:g} to {self.max:g}{steps}"

    def allows(self, values: ArrayLike) -> Bools:
        """Tell which values are points of the scale."""
        steps = (np.asarray(values, dtype=float) - self.min) / self.step
        nearest = np.clip(np.round(steps), 0, len(self.points) - 1)
        return np.asarray(np.abs(steps - nearest) < 1e-6)

    def positions(self, values: ArrayLike) -> Ints:
        """Number points of the scale from 0."""
        steps = (np.asarray(values, dtype=float) - self.min) / self.step
        return np.asarray(np.round(steps), dtype=np.int64)


@dataclass(frozen=True)
class Rubric:
    """A named list of dimensions, in the order that tables show them."""

    name: str
    dimensions: tuple[Dimension, ...]

    def find(self, header: object) -> Dimension | None:
        """Return the dimension that a header names, by its name, short name or an alias."""
        return self._by_key.get(name_key(str(header)))

    @cached_property
    def _by_key(self) -> dict[str, Dimension]:
        return {key: each for each in reversed(self.dimensions) for key in _keys(each)}

    def __getitem__(self, name: str) -> Dimension:
        if dimension := self.find(name):
            return dimension
        raise unknown("dimension", name, (each.name for each in self.dimensions))


def _keys(dimension: Dimension) -> set[str]:
    return {name_key(name) for name in (dimension.name, dimension.short, *dimension.aliases)}


def load_rubric(rubric: str | Path | Mapping[str, Any] | Rubric = "ulpc") -> Rubric:
    """Load `ulpc`, `mohler`, `sulem`, a YAML file, or a mapping shaped like such a file."""
    if isinstance(rubric, Rubric):
        return rubric
    if isinstance(rubric, Mapping) or str(rubric).lstrip().startswith(("{", "dimensions:")):
        return _parse(as_mapping(rubric, "rubric"), "rubric", "The parameter rubric")
    built_in = {path.stem: path for path in sorted(shipped("parameters").glob("rubrics/*.yaml"))}
    path = built_in.get(str(rubric).strip().lower() or "ulpc") or resolve(rubric)
    if not path.is_file() and not path.suffix:
        raise InputError(f"{unknown('rubric', str(rubric), built_in)} Or name a YAML file.")
    return _parse(read_yaml(path), path.stem, shown_path(path))


def _parse(content: Mapping[Any, Any], name: str, source: str) -> Rubric:
    for key in content:
        if key not in ("name", "dimensions"):
            error = unknown("setting", key, ("name", "dimensions"))
            raise InputError(f"{locate(source, content, key)}: {error} Example: {_EXAMPLE}")
    entries = content.get("dimensions")
    if not isinstance(entries, Mapping) or not entries:
        where = locate(source, content, "dimensions")
        raise InputError(f"{where}: expected each dimension with its scale, as in {_EXAMPLE}")
    taken = dict.fromkeys(_RESERVED, "a column of the kit's tables")
    dimensions = []
    for key, settings in entries.items():
        where = locate(source, entries, key)
        dimensions.append(_dimension(str(key), settings, source, where))
        for spelling in sorted(_keys(dimensions[-1])):
            if not spelling or spelling in taken:
                fault = f"already names {taken[spelling]}" if spelling else "has no letter or digit"
                raise InputError(f"{where}: a name or alias of {key!r} {fault}. Choose another.")
            taken[spelling] = f"the dimension {key!r}"
    return Rubric(str(content.get("name") or name), tuple(dimensions))


def _dimension(name: str, settings: object, source: str, where: str) -> Dimension:
    if not isinstance(settings, Mapping):
        raise InputError(f"{where}: expected the scale of {name!r}, as in {{min: 1, max: 6}}.")

    def at(key: str) -> str:
        line = locate(source, settings, key)
        return where if line == source else line

    def number(key: str, default: float | None = None) -> float:
        value = settings.get(key, default)
        if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)", str(value).strip()):
            found = "nothing" if value is None else repr(value)
            raise InputError(f"{at(key)}: expected a number as {key} of {name!r}, found {found}.")
        return float(value)

    def expect(holds: bool, key: str, expected: str) -> None:
        if not holds:
            raise InputError(f"{at(key)}: expected {key} of {name!r} to {expected}.")

    for key in settings:
        if key not in _SETTINGS:
            raise InputError(f"{at(key)}: {unknown('setting', key, _SETTINGS)}")
    low, high, step = number("min"), number("max"), number("step", 1)
    expect(low < high, "max", f"lie above its min, {low:g}")
    expect(step > 0, "step", "be positive")
    steps = round((high - low) / step, 6)
    expect(steps < MOST_POINTS, "step", f"leave at most {MOST_POINTS} points on the scale")
    expect(steps >= 1 and steps.is_integer(), "step", f"lead from {low:g} to exactly {high:g}")
    cut = number("cut", (low + high) / 2)
    expect(low < cut <= high, "cut", f"lie above {low:g} and not above {high:g}")
    review_gap = number("review_gap", math.ceil(steps * 3 / 5) * step)
    expect(review_gap > 0, "review_gap", "be positive")
    return Dimension(
        name,
        low,
        high,
        step,
        cut,
        review_gap,
        short=str(settings.get("short") or name),
        aliases=tuple(map(str, as_list(settings.get("aliases"), "aliases"))),
        high_means=str(settings.get("high_means") or ""),
    )


# What a sheet can say about an item beside its ratings, in the order of gold.csv.
ITEM_FACTS = ("target", "response", "group", "provenance")


@dataclass(frozen=True, eq=False)
class Ratings:
    """Checked ratings.

    `table` has one row a rating: item, rater, dimension and value. `items` has one row an item:
    item, and target, response, group and provenance where given. `rubric` holds only the
    dimensions that were rated. `notes` account for every row that was read.
    """

    table: pd.DataFrame = field(repr=False)
    items: pd.DataFrame = field(repr=False)
    rubric: Rubric = field(repr=False)
    name: str
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def raters(self) -> list[str]:
        """The raters in order of their names, with R2 before R10."""
        return sorted(
            self.table["rater"].unique(),
            key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()),
        )

    @property
    def coded(self) -> pd.DataFrame:
        """`table` with each item and rater as its place in `items` and `raters`."""
        return self.table.assign(
            item=pd.Index(self.items["item"]).get_indexer(pd.Index(self.table["item"])),
            rater=pd.Index(self.raters).get_indexer(pd.Index(self.table["rater"])),
        )

    @property
    def provenance(self) -> str:
        """What the sheet says of its own origin, such as "model-labelled"; else empty."""
        if "provenance" not in self.items:
            return ""
        return "; ".join(text for text in self.items["provenance"].unique() if text)

    def wide(self, dimension: str) -> pd.DataFrame:
        """Return one dimension with a row an item and a column a rater; NaN is not rated."""
        rows = self.table[self.table["dimension"] == self.rubric[dimension].name]
        values = rows.set_index(["item", "rater"])["value"].unstack()
        return values.reindex(index=pd.Index(self.items["item"]), columns=self.raters)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        table = self.table.groupby("dimension").agg(
            items=("item", "nunique"),
            raters=("rater", "nunique"),
            ratings=("value", "size"),
            mean=("value", "mean"),
        )
        scales = pd.Series({each.name: each.scale for each in self.rubric.dimensions}, name="scale")
        return summary_bundle(
            scales.to_frame().join(table).rename_axis("dimension"), self.name, self.warnings
        )
