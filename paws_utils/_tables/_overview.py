"""The list of a table's columns that a question shows."""

from collections.abc import Iterable, Mapping

import pandas as pd

from paws_utils._tables._json import leaves

_SHOWN_COLUMNS = 40
_SHOWN_CHARACTERS = 40
_SAMPLED_ROWS = 100


def overview(frame: pd.DataFrame, names: Mapping[str, str], source: str) -> str:
    """List the columns by their `names`, each with a few values. One of JSON shows its paths."""
    samples: dict[str, list[str]] = {}
    for key in frame.columns[:_SHOWN_COLUMNS]:
        cells = frame[key].head(_SAMPLED_ROWS)
        fields = leaves(cells, names[key], source)
        if fields.empty:
            samples[names[key]] = cells.tolist()
        for path, pattern in _path_patterns(fields.columns).items():
            samples.setdefault(pattern, []).extend(fields[path])
    shown = list(samples)[:_SHOWN_COLUMNS]
    width = min(max(map(len, shown)), _SHOWN_CHARACTERS)
    lines = [f"  {name:{width}}  {_first_values(samples[name])}" for name in shown]
    if more := len(frame.columns[_SHOWN_COLUMNS:]) + len(samples) - len(shown):
        lines.append(f"  and {more:,} more")
    if any(".*" in name for name in shown):
        lines.append("  (In a path, * stands for each position in a list: 0, 1 and so on.)")
    return "\n".join(lines)


def _path_patterns(paths: Iterable[str]) -> dict[str, str]:
    """Map each path to its pattern, which has * for a position in a list of several entries."""
    steps_of = {path: path.split(".") for path in paths}
    long_lists = {
        tuple(steps[:depth])
        for steps in steps_of.values()
        for depth, step in enumerate(steps)
        if step == "1"
    }
    return {
        path: ".".join(
            "*" if step.isdecimal() and tuple(steps[:depth]) in long_lists else step
            for depth, step in enumerate(steps)
        )
        for path, steps in steps_of.items()
    }


def _first_values(cells: list[str]) -> str:
    values = list(dict.fromkeys(filter(None, cells)))[:3]
    return ", ".join(repr(_shortened(text)) for text in values) or "(blank)"


def _shortened(text: str) -> str:
    return text if len(text) <= _SHOWN_CHARACTERS else text[: _SHOWN_CHARACTERS - 3] + "..."
