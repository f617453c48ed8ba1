"""Rubrics, which give each rated dimension its scale or its categories."""

import difflib
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from paws_utils._core.checks import Names, Number, Options, typed
from paws_utils._core.errors import InputError, unknown
from paws_utils._core.parameters import locate, read_yaml
from paws_utils._core.paths import resolve, shipped, shown_path
from paws_utils._stats import Bools, Floats, Ints
from paws_utils._tables import (
    name_key,
    once_for_each,
    parse_numbers,
    refuse_unfilled,
    translate,
    word_key,
)

# A scale with more points is a slider, whose ratings are tabulated on this many.
MOST_POINTS = 101
# With more points than this, two raters seldom choose the same, and a slider is the likely form.
_FEW_POINTS = 21
# gold.csv has these columns beside the dimensions, and a ratings sheet has the others.
_RESERVED = ("item", "group", "target", "response", "provenance", "rater", "dimension")
_SCALE = ("min", "max", "step", "cut", "review_gap")
_SETTINGS = (*_SCALE, "categories", "short", "aliases", "description", "high_means", "points")
_EXAMPLE = "dimensions: {correctness: {min: 0, max: 5}}"


@dataclass(frozen=True)
class Dimension:
    """One thing that is rated, from `min` to `max` in steps of `step`.

    Gold is high from `cut` up. Ratings that lie `review_gap` or more apart need a decision. A
    `slider` takes any value in its range. `categories` have no order, and are numbered from 1.
    `description` and `point_texts` tell a rater what is asked, and what some points stand for.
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
    description: str = ""
    point_texts: tuple[tuple[float, str], ...] = ()
    categories: tuple[str, ...] = ()
    slider: bool = False

    @property
    def points(self) -> Floats:
        """Every rating that the scale allows; of a slider, those on which it is tabulated."""
        size = round((self.max - self.min) / self.step) + 1
        return np.linspace(self.min, self.max, size).round(9)

    @property
    def is_fine(self) -> bool:
        """Whether the scale has so many points that exact agreement says little."""
        return not self.categories and len(self.points) > _FEW_POINTS

    @property
    def kappa(self) -> str:
        """The main coefficient: quadratic kappa or, for categories, the unweighted one."""
        return "kappa" if self.categories else "kappa_quadratic"

    @property
    def scale(self) -> str:
        """Describe the scale, as in "1 to 6" or "one of a, b, c"."""
        if self.categories:
            return f"one of {', '.join(self.categories)}"
        steps = "" if self.step == 1 or self.slider else f" in steps of {self.step:g}"
        return f"{self.min:g} to {self.max:g}{steps}"

    @property
    def guide(self) -> str:
        """All that the rubric tells a rater about this dimension, a line for each point."""
        lines = [self.description, self.high_means and f"High means {self.high_means}."]
        lines += [f"{self.label(point)}: {text}" for point, text in self.point_texts]
        return "\n".join(filter(None, map(str.strip, lines)))

    def allows(self, values: ArrayLike) -> Bools:
        """Tell which values are points of the scale."""
        steps = (np.asarray(values, dtype=float) - self.min) / self.step
        nearest = np.clip(steps if self.slider else np.round(steps), 0, len(self.points) - 1)
        return np.asarray(np.abs(steps - nearest) < 1e-6)

    def positions(self, values: ArrayLike) -> Ints:
        """Number the nearest points of the scale from 0."""
        steps = (np.asarray(values, dtype=float) - self.min) / self.step
        return np.asarray(np.round(steps), dtype=np.int64)

    def label(self, value: float) -> str:
        """Write a rating as people do: a number, or its category."""
        return self.categories[int(value) - 1] if self.categories else f"{value:zg}"

    def read(self, texts: "pd.Series[str]", words: Mapping[str, str] = {}) -> "pd.Series[float]":
        """Turn written ratings into values. What is no number, category or known word is NaN."""
        translated = translate(texts.str.normalize("NFKC"), words)
        if not self.categories:
            return parse_numbers(translated)
        places = {word_key(name): place for place, name in enumerate(self.categories, 1)}
        # A category may look like a worded point, as "1 - Same" does, so it goes first.
        as_written = texts.map(word_key).map(places).astype(float)
        return as_written.fillna(translated.map(word_key).map(places).astype(float))


@dataclass(frozen=True)
class Rubric:
    """A named list of dimensions, in the order that tables show them."""

    name: str
    dimensions: tuple[Dimension, ...]
    description: str = ""

    @property
    def scales(self) -> tuple[Dimension, ...]:
        """The dimensions whose ratings are numbers, and not categories."""
        return tuple(dimension for dimension in self.dimensions if not dimension.categories)

    @property
    def has_categories(self) -> bool:
        """Whether any dimension has categories, which have no order."""
        return len(self.scales) < len(self.dimensions)

    @property
    def overview(self) -> pd.DataFrame:
        """A row for each dimension, with its scale and whatever the rubric says of its meaning."""
        rows = {x.name: (x.scale, x.description, x.high_means) for x in self.dimensions}
        table = pd.DataFrame.from_dict(rows, "index", columns=["scale", "question", "high means"])
        return table.loc[:, (table != "").any()].rename_axis("dimension")

    def find(self, header: object) -> Dimension | None:
        """Return the dimension that a header names, by its name, short name or an alias."""
        return self._by_key.get(name_key(str(header)))

    def respell(self, names: "pd.Series[str]") -> "pd.Series[str]":
        """Spell each name of a dimension as the rubric does, and leave other words alone."""

        def spelling(text: str) -> str:
            return dimension.name if (dimension := self.find(text)) else text

        return once_for_each(names, lambda texts: texts.map(spelling).astype("str"))

    def resembling(self, text: str) -> Dimension | None:
        """Return a dimension whose name or alias the text spells with one slip: meanning."""
        typed_key = name_key(text)
        for key, dimension in self._by_key.items():
            # Among short names, one letter's difference makes another word.
            if len(key) >= 5 and abs(len(key) - len(typed_key)) <= 1:
                blocks = difflib.SequenceMatcher(None, key, typed_key).get_matching_blocks()
                if max(len(key), len(typed_key)) - sum(block.size for block in blocks) == 1:
                    return dimension
        return None

    @cached_property
    def _by_key(self) -> dict[str, Dimension]:
        return {key: x for x in reversed(self.dimensions) for key in _keys(x)}

    def __getitem__(self, name: str) -> Dimension:
        if dimension := self.find(name):
            return dimension
        raise unknown("dimension", name, (dimension.name for dimension in self.dimensions))


def read_values(
    texts: "pd.Series[str]", names: "pd.Series[str]", rubric: Rubric, words: Mapping[str, str] = {}
) -> "pd.Series[float]":
    """Read ratings of several dimensions, each by the dimension in `names`."""
    values = np.full(len(texts), np.nan)
    for dimension in rubric.dimensions:
        rows = (names == dimension.name).to_numpy()
        values[rows] = once_for_each(texts[rows], partial(dimension.read, words=words))
    return pd.Series(values, texts.index)


def written(
    values: "pd.Series[float]", names: "pd.Series[str]", rubric: Rubric
) -> "pd.Series[Any]":
    """Put categories in the place of their numbers. Other ratings stay numbers."""
    for dimension in rubric.dimensions:
        if dimension.categories:
            rows = names == dimension.name
            labels = values[rows].map(dimension.label, na_action="ignore")
            values = values.astype(object).mask(rows, labels)
    return values


def _keys(dimension: Dimension) -> set[str]:
    return {name_key(name) for name in (dimension.name, dimension.short, *dimension.aliases)}


def load_rubric(rubric: str | Path | Mapping[str, Any] | Rubric = "ulpc") -> Rubric:
    """Load a shipped rubric such as `ulpc`, a YAML file, or a mapping shaped like such a file.

    >>> rubric = load_rubric({"dimensions": {"meaning": {"min": 1, "max": 5}}})
    >>> rubric["meaning"].scale
    '1 to 5'
    """
    if isinstance(rubric, Rubric):
        return rubric
    if isinstance(rubric, Mapping) or str(rubric).lstrip().startswith(("{", "dimensions:")):
        refuse_unfilled("rubric", content := typed(rubric, Options, "rubric"))
        return _parse(content, "rubric", "The parameter rubric")
    built_in = {path.stem: path for path in sorted(shipped("parameters").glob("rubrics/*.yaml"))}
    path = built_in.get(str(rubric).strip().lower() or "ulpc") or resolve(rubric)
    if not path.is_file() and not path.suffix:
        raise InputError(f"{unknown('rubric', str(rubric), built_in)} Or name a YAML file.")
    return _parse(read_yaml(path), path.stem, shown_path(path))


def _parse(content: Mapping[Any, Any], name: str, source: str) -> Rubric:
    for key in content:
        if key not in (known := ("name", "description", "dimensions")):
            error = unknown("setting", key, known)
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
    name, description = (
        str(text) for text in (content.get("name") or name, content.get("description") or "")
    )
    return Rubric(name, tuple(dimensions), description)


def _dimension(name: str, settings: object, source: str, where: str) -> Dimension:
    if not isinstance(settings, Mapping):
        raise InputError(f"{where}: expected the scale of {name!r}, as in {{min: 1, max: 6}}.")

    def at(key: str) -> str:
        line = locate(source, settings, key)
        return where if line == source else line

    def number(key: str, default: float | None = None) -> float:
        return float(typed(settings.get(key, default), Number, f"{at(key)}: {key} of {name!r}"))

    def expect(holds: bool, key: str, expected: str) -> None:
        if not holds:
            raise InputError(f"{at(key)}: expected {key} of {name!r} to {expected}.")

    for key in settings:
        if key not in _SETTINGS:
            raise InputError(f"{at(key)}: {unknown('setting', key, _SETTINGS)}")
    wording: dict[str, Any] = {
        key: str(settings.get(key) or "") for key in ("description", "high_means")
    }
    wording["short"] = str(settings.get("short") or name)
    wording["aliases"] = tuple(typed(settings.get("aliases"), Names, "aliases"))
    if "categories" in settings:
        categories = tuple(typed(settings["categories"], Names, "categories"))
        size = len(set(map(word_key, categories)) - {""})
        expect(1 < size == len(categories), "categories", "be two or more different names")
        for key in _SCALE:
            expect(key not in settings, key, "be left out, since categories have no order")
        found = Dimension(name, 1, size, 1, math.inf, 1, categories=categories, **wording)
    else:
        low, high, step = number("min"), number("max"), number("step", 1)
        expect(low < high, "max", f"lie above its min, {low:g}")
        expect(step >= 0, "step", "be positive, or 0 for a slider")
        steps = round((high - low) / step, 6) if step else float(MOST_POINTS)
        expect(steps >= 1 and steps.is_integer(), "step", f"lead from {low:g} to exactly {high:g}")
        slider = steps >= (MOST_POINTS if "step" in settings else _FEW_POINTS)
        steps = min(steps, MOST_POINTS - 1)
        step = round((high - low) / steps, 12) if slider else step
        cut = number("cut", (low + high) / 2)
        expect(low < cut <= high, "cut", f"lie above {low:g} and not above {high:g}")
        review_gap = number("review_gap", math.ceil(steps * 3 / 5) * step)
        expect(review_gap > 0, "review_gap", "be positive")
        found = Dimension(name, low, high, step, cut, review_gap, slider=slider, **wording)
    texts = settings.get("points") or {}
    expect(isinstance(texts, Mapping), "points", "give texts, as in {1: unrelated, 6: the same}")
    points = found.read(pd.Series(list(map(str, texts)), dtype="str"))
    expect(bool(found.allows(points).all()), "points", f"lie on its scale, {found.scale}")
    return replace(
        found, point_texts=tuple(sorted(zip(points, map(str, texts.values()), strict=True)))
    )
