"""Tables and sentences as HTML and plain text. Whatever a user wrote is shown as text."""

import copy
import html
import re
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core.files import render

_LONGEST_CELL = 600
# A figure between double stars is set in bold, as in Markdown.
BOLD = re.compile(r"\*\*(-?\d[-\d. ±†‡§\[\],]*)\*\*")
_ESTIMATE = re.compile(r"[-\d. ±*†‡§]*(\[[-\d., ]+\]\**|± [\d.]+[†‡§*]*)")
# What has to stay on one line: a word or a number, or a part of a long name such as a model's.
_UNBROKEN = re.compile(r"\S{1,20}(?!\S)|\S{1,30}?[-/:_](?=[^\W\d])|\S{1,40}")
# Tables that people read have plain headers, while files keep the kit's column names.
_HEADERS = {
    "adjacent": "Adjacent agreement",
    "alpha_interval": "Interval alpha",
    "alpha_nominal": "Nominal alpha",
    "alpha_ordinal": "Ordinal alpha",
    "alpha_ratio": "Ratio alpha",
    "re-examine": "Re-examine",
    "cannot be told from it": "Not significantly worse",
    "clear": "Significant",
    "exact": "Exact agreement",
    "f1": "F1",
    "fleiss_kappa": "Fleiss' kappa",
    "fleiss_kappa_quadratic": "Fleiss' kappa, quadratic",
    "guess_rmse": "RMSE of the mean",
    "gwet_ac1": "Gwet's AC1",
    "gwet_ac2": "Gwet's AC2",
    **{f"icc_{form}_{of}": f"ICC({form},{of})" for form in "123" for of in "1k"},
    "kappa_custom": "Kappa, custom weights",
    "kappa_linear": "Linear kappa",
    "kappa_printed": "Kappa, printed weights",
    "kappa_quadratic": "Quadratic kappa",
    "model_a": "A",
    "model_b": "B",
    "p_holm": "p (Holm)",
    "model_r": "Model's r",
    "pearson_r": "Pearson's r",
    "pr_auc": "PR-AUC",
    "prmse": "PRMSE",
    "qwk": "Quadratic kappa",
    "smd": "SMD",
    "raters_r": "Other raters' r",
    "rmse": "RMSE",
    "sd": "SD",
}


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
    texts = []
    for estimate, spread, low, high in table.reindex(columns=columns).to_numpy(dtype=float):
        text = cell_text(estimate)
        if pd.notna(spread):
            text += f" ± {cell_text(spread)}"
        if pd.notna(estimate) and pd.notna(low):
            text += f" {cell_text([low, high])}"
        texts.append(text)
    return texts


def model_view(figures: pd.DataFrame) -> pd.DataFrame:
    """Join each figure with its interval, which is in the columns NAME_low and NAME_high."""
    texts = {
        name: with_intervals(figures, name) for name in figures.columns if f"{name}_low" in figures
    }
    ends = [f"{name}_{end}" for name in texts for end in ("low", "high")]
    return figures.assign(**texts).drop(columns=ends)


def table_text(table: pd.DataFrame) -> list[list[str]]:
    """Format each cell of a table for reading, with the header as the first row."""

    def text(value: Any) -> str:
        if pd.api.types.is_float(value) and 0 < abs(float(value)) < 0.001:
            return f"{value:.2g}"
        # A whole number may be a year or an id.
        return str(value) if pd.api.types.is_integer(value) else cell_text(value)

    body = [[text(value) for value in row] for row in table.astype(object).to_numpy()]
    return [[str(name) for name in table.columns], *body]


def with_row_labels(table: pd.DataFrame) -> pd.DataFrame:
    """Turn an index into columns, unless it counts the rows from 0, once or in several runs."""
    if isinstance(table.columns, pd.MultiIndex):
        table = table.set_axis([" ".join(map(str, name)).strip() for name in table.columns], axis=1)
    if any(table.index.names):
        return table.reset_index(allow_duplicates=True)
    if pd.api.types.is_integer_dtype(table.index) and not table.index.hasnans:
        labels = table.index.to_numpy(int)
        if ((labels == 0) | (np.diff(labels, prepend=-1) == 1)).all():
            return table
    return table.reset_index(names=[""] * table.index.nlevels, allow_duplicates=True)


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """Give columns plain headers, and join the two ends of an interval that follow a value."""
    columns, position = [], 0
    while position < table.shape[1]:
        if _starts_interval(table, position):
            ends = table.iloc[:, position : position + 2].to_numpy().tolist()
            cells = [cell_text(None if pd.isna(low) else [low, high]) for low, high in ends]
            columns.append(pd.Series(cells, table.index, name="95% CI"))
            position += 2
        else:
            column = table.iloc[:, position]
            columns.append(column.rename(plain_name(str(column.name))))
            position += 1
    return pd.concat(columns, axis=1)


def _starts_interval(table: pd.DataFrame, position: int) -> bool:
    """Tell whether the columns from here on are `low` and `high`, or NAME_low and NAME_high."""
    names = [str(name) for name in table.columns[position : position + 2]]
    low = re.fullmatch(r"(.*_|)low", names[0])
    if not low or position == 0 or names[1:] != [f"{low[1]}high"]:
        return False
    value_and_ends = table.dtypes.iloc[position - 1 : position + 2]
    return all(pd.api.types.is_float_dtype(dtype) for dtype in value_and_ends)


def plain_name(name: str) -> str:
    """Name a column or a coefficient for a reader. A code, such as len_t, stays as it is."""
    if name in _HEADERS or not re.fullmatch(r"[a-z]{2,}[12]?([ _][a-zA-Z][a-z0-9]+)*", name):
        return _HEADERS.get(name, name)
    return name[0].upper() + name[1:].replace("_", " ").replace("f1", "F1")


def is_styler(table: object) -> bool:
    """Tell a pandas Styler from a table, without importing its class, which is slow."""
    return hasattr(type(table), "template_html")


def shown_cells(table: Any, rows: int | None = None) -> tuple[list[list[str]], list[list[str]]]:
    """Give the text and the CSS of each cell of a table or a Styler, with the header first."""
    if is_styler(table):
        return _styled_cells(table, rows)
    view = readable(with_row_labels(pd.DataFrame(table)).iloc[:rows].reset_index(drop=True))
    sides = ["right" if pd.api.types.is_numeric_dtype(dtype) else "left" for dtype in view.dtypes]
    return table_text(view), [[f"text-align:{side}" for side in sides]] * (len(view) + 1)


def _styled_cells(styler: Any, rows: int | None) -> tuple[list[list[str]], list[list[str]]]:
    # Its own HTML escapes nothing, so this takes what it hands to its template.
    passed: dict[str, Any] = {}
    styler = copy.copy(styler)
    styler.template_html = SimpleNamespace(render=lambda **values: passed.update(values) or "")
    styler.to_html(sparse_index=False, sparse_columns=False)
    css = {
        cell: "".join(f";{name}:{value}" for name, value in rule["props"])
        for rule in passed["cellstyle"]
        for cell in rule["selectors"]
    }
    head, body = (
        [[cell for cell in row if cell["is_visible"]] for row in part]
        for part in (passed["head"], passed["body"][:rows])
    )
    texts = [[html.unescape(str(cell["display_value"])) for cell in row] for row in head + body]
    header = [" ".join(names).strip() for names in zip(*texts[: len(head)], strict=True)]
    styles = [[f"text-align:right{css.get(cell.get('id'), '')}" for cell in row] for row in body]
    width = len(body[0])
    return [header or [""] * width, *texts[len(head) :]], [["text-align:right"] * width, *styles]


def table_bundle(
    table: Any,
    caption: str,
    *,
    rows: int = 200,
    file: tuple[str, str] = ("", ""),
    links: Mapping[str, str] | None = None,
) -> dict[str, str]:
    """Render a table's first rows for a notebook's output. `file` is a name and its address."""
    if len(table.index) > rows:
        caption = f"The first {rows:,} of {len(table.index):,} rows. {caption}"
    cells, styles = shown_cells(table, rows)
    columns = list(zip(*cells, strict=True))
    # What each column needs, in characters: its longest word, and more for sentences and names.
    longest = [max(map(len, _UNBROKEN.findall(" ".join(column))), default=0) for column in columns]
    room = [min(max(map(len, column[1:]), default=0) // 3, 24) for column in columns]
    markup = render(
        "table.html",
        rows=map(zip, cells, styles),
        room=room,
        characters=sum(map(max, longest, room)) + 2 * len(columns),
        caption=caption,
        file=file,
        links=links or {},
        estimate=_ESTIMATE,
        bold=BOLD,
        pieces=_pieces,
    )
    return {"text/plain": _plain_table(columns, styles[0]), "text/html": markup}


def _plain_table(columns: list[tuple[str, ...]], styles: list[str]) -> str:
    padded = []
    for column, style in zip(columns, styles, strict=True):
        pad = str.rjust if "right" in style else str.ljust
        width = max(map(len, column))
        padded.append([pad(text, width) for text in column])
    return "\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True))


def _pieces(text: str) -> list[str]:
    """Cut a text where a long name may go on in the next line."""
    ends = [piece.end() for piece in _UNBROKEN.finditer(text) if text[piece.end() :][:1].strip()]
    return [text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True)]


def sentence_bundle(text: str, kind: str = "note", href: str = "") -> dict[str, str]:
    """Render a note, a warning, a heading or some code for a notebook's output."""
    markup = render("sentence.html", text=text, kind=kind, href=href)
    return {"text/plain": f"Warning: {text}" if kind == "warning" else text, "text/html": markup}


def list_bundle(lines: list[str]) -> dict[str, str]:
    """Render a list with bullets for a notebook's output."""
    text = "\n".join(f"- {line}" for line in lines)
    return {"text/plain": text, "text/html": render("list.html", lines=lines)}


def summary_bundle(table: pd.DataFrame, caption: str, warnings: list[str]) -> dict[str, str]:
    """Render an object for a notebook's output: a small table, and any warnings beneath."""
    parts = [
        table_bundle(table, caption, rows=12),
        *(sentence_bundle(w, "warning") for w in warnings),
    ]
    return {kind: "\n".join(part[kind] for part in parts) for kind in parts[0]}
