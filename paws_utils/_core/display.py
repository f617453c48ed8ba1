"""Tables and sentences as HTML and plain text. Whatever a user wrote is shown as text."""

import re
from typing import Any

import pandas as pd

from paws_utils._core.files import render

_LONGEST_CELL = 600
# A figure between double stars is set in bold, as in Markdown.
BOLD = re.compile(r"\*\*(-?\d[-\d. ±†‡]*)\*\*")
_ESTIMATE = re.compile(r"[-\d. ±*]*(\[[-\d., ]+\]|± [\d.]+[†‡*]*)")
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
    "p (area)": "p (PR-AUC)",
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


def with_row_labels(table: pd.DataFrame) -> pd.DataFrame:
    """Turn an index into columns, unless it only numbers the rows."""
    if isinstance(table.columns, pd.MultiIndex):
        table = table.set_axis([" ".join(map(str, name)).strip() for name in table.columns], axis=1)
    if any(table.index.names):
        return table.reset_index(allow_duplicates=True)
    if pd.api.types.is_integer_dtype(table.index):
        return table
    return table.reset_index(names=[""] * table.index.nlevels, allow_duplicates=True)


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """Give columns plain headers, and join the two ends of an interval that follow a value."""
    names = [str(name) for name in table.columns]
    floats = [pd.api.types.is_float_dtype(dtype) for dtype in table.dtypes]
    columns, at = [], 0
    while at < len(names):
        stem = names[at].removesuffix("low")
        is_interval = names[at : at + 2] == [f"{stem}low", f"{stem}high"] and stem[-1:] in "_"
        if is_interval and at and all(floats[at - 1 : at + 2]):
            ends = table.iloc[:, at : at + 2].to_numpy().tolist()
            cells = [cell_text(None if pd.isna(low) else [low, high]) for low, high in ends]
            columns.append(pd.Series(cells, table.index, name="95% CI"))
            at += 2
        else:
            columns.append(table.iloc[:, at].rename(plain_name(names[at])))
            at += 1
    return pd.concat(columns, axis=1)


def plain_name(name: str) -> str:
    """Name a column or a coefficient for a reader. A code, such as len_t, stays as it is."""
    if name in _HEADERS or not re.fullmatch(r"[a-z]{2,}[12]?([ _][a-zA-Z][a-z0-9]+)*", name):
        return _HEADERS.get(name, name)
    return name[0].upper() + name[1:].replace("_", " ").replace("f1", "F1")


def table_bundle(table: pd.DataFrame, caption: str, *, rows: int = 200) -> dict[str, str]:
    """Render a table's first rows for a notebook's output."""
    if len(table) > rows:
        caption = f"The first {rows:,} of {len(table):,} rows. {caption}"
    view = readable(with_row_labels(table).head(rows).reset_index(drop=True))
    cells = table_text(view)
    numeric = [pd.api.types.is_numeric_dtype(dtype) for dtype in view.dtypes]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]

    def as_plain(row: list[str]) -> str:
        parts = zip(row, widths, numeric, strict=True)
        return "  ".join(t.rjust(w) if right else t.ljust(w) for t, w, right in parts).rstrip()

    patterns = {"estimate": _ESTIMATE, "bold": BOLD}
    markup = render("table.html", rows=cells, numeric=numeric, caption=caption, **patterns)
    return {"text/plain": "\n".join(map(as_plain, cells)), "text/html": markup}


def sentence_bundle(text: str, kind: str = "note") -> dict[str, str]:
    """Render a note, a warning or a heading for a notebook's output."""
    plain = f"Warning: {text}" if kind == "warning" else text
    return {"text/plain": plain, "text/html": render("sentence.html", text=text, kind=kind)}


def summary_bundle(table: pd.DataFrame, caption: str, warnings: list[str]) -> dict[str, str]:
    """Render an object for a notebook's output: a small table, and any warnings beneath."""
    parts = [
        table_bundle(table, caption, rows=12),
        *(sentence_bundle(w, "warning") for w in warnings),
    ]
    return {kind: "\n".join(part[kind] for part in parts) for kind in parts[0]}
