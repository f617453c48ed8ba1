"""Tables and sentences as HTML and plain text. Whatever a user wrote is shown as text."""

import html
import re
from typing import Any

import pandas as pd

# MathJax in JupyterLab would typeset anything between two dollar signs.
_WRAPPER = '<div class="paws-{} tex2jax_ignore mathjax_ignore"{}>{}</div>'
_WARNING_STYLE = ' style="border-left:4px solid #E69F00;background:#E69F0020;padding:.4em .8em"'
_LONGEST_CELL = 600
_ESTIMATE = re.compile(r"[-\d. ±]+\[[-\d., ]+\]")


def cell_text(value: Any) -> str:
    """Format a value for reading: floats to three decimals, and a dash where it is undefined."""
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(cell_text, value)) + "]"
    if pd.isna(value):
        return "–"
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if pd.api.types.is_integer(value):
        return f"{value:,}"
    if pd.api.types.is_float(value):
        return f"{value:z.3f}"
    text = str(value)
    return text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "…"


def with_intervals(table: pd.DataFrame, value: str, *ends: str) -> list[str]:
    """Format a column as "0.500 ± 0.010 [0.400, 0.600]", leaving out the parts that it lacks.

    The spread is the column VALUE_sd. The ends are VALUE_low and VALUE_high, unless named.
    """
    columns = [value, f"{value}_sd", *(ends or (f"{value}_low", f"{value}_high"))]
    return [
        cell_text(estimate)
        + ("" if pd.isna(spread) else f" ± {cell_text(spread)}")
        + ("" if pd.isna(estimate + low) else f" {cell_text([low, high])}")
        for estimate, spread, low, high in table.reindex(columns=columns).to_numpy(dtype=float)
    ]


def table_text(table: pd.DataFrame) -> list[list[str]]:
    """Format each cell of a table for reading, with the header as the first row."""
    body = [[cell_text(value) for value in row] for row in table.astype(object).to_numpy()]
    return [[str(name) for name in table.columns], *body]


def _html(cell: str) -> str:
    """Escape a cell, and keep a value on one line with its interval."""
    return html.escape(cell).replace(" ", "&nbsp;" if _ESTIMATE.fullmatch(cell) else " ")


def table_bundle(table: pd.DataFrame, caption: str) -> dict[str, str]:
    """Render a table for a notebook's output."""
    header, *body = rows = table_text(table)
    numeric = [pd.api.types.is_numeric_dtype(dtype) for dtype in table.dtypes]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]

    def as_html(row: list[str], tag: str) -> str:
        cells = (
            f'<{tag} style="text-align:{"right" if right else "left"}">{_html(text)}</{tag}>'
            for text, right in zip(row, numeric, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>\n"

    def as_plain(row: list[str]) -> str:
        cells = zip(row, widths, numeric, strict=True)
        return "  ".join(t.rjust(w) if right else t.ljust(w) for t, w, right in cells).rstrip()

    markup = (
        f"<table><thead>{as_html(header, 'th')}</thead>"
        f"<tbody>{''.join(as_html(row, 'td') for row in body)}</tbody></table>"
        f"<small>{html.escape(caption)}</small>"
    )
    return {
        "text/plain": "\n".join(map(as_plain, rows)),
        "text/html": _WRAPPER.format("table", "", markup),
    }


def sentence_bundle(text: str, kind: str = "note") -> dict[str, str]:
    """Render a note, a warning or a heading for a notebook's output."""
    markup = html.escape(text).replace("\n", "<br>")
    if kind == "warning":
        markup = _WRAPPER.format(kind, _WARNING_STYLE, f"<b>Warning.</b> {markup}")
        return {"text/plain": f"Warning: {text}", "text/html": markup}
    tag = "h3" if kind == "heading" else "p"
    return {"text/plain": text, "text/html": _WRAPPER.format(kind, "", f"<{tag}>{markup}</{tag}>")}
