"""The most confident errors, with the moved and the changed words marked."""

import html
from collections import Counter

import numpy as np
import pandas as pd
from IPython.display import HTML
from rapidfuzz.distance import LCSseq

from paws_utils._core.display import cell_text
from paws_utils._core.parameters import as_integer
from paws_utils._core.text import WORD
from paws_utils._stats.measures import THRESHOLD, is_right

_LONGEST_SHOWN = 1000
_MARKS = {
    "moved": "background:#56B4E955;text-decoration:underline",
    "changed": "background:#E69F0055;font-weight:bold",
}
# An inline handler, since the page may load no script. Every word typed must be in the row.
_FILTER = (
    "const kind=this.querySelector('select').value,"
    "terms=this.querySelector('input').value.toLowerCase().split(' ');"
    "for(const row of this.querySelectorAll('tbody tr'))"
    "row.hidden=!row.cells[1].textContent.includes(kind)||"
    "!terms.every(term=>row.textContent.toLowerCase().includes(term))"
)


def edit_marks(first: str, second: str) -> tuple[list[str], list[str]]:
    """Say of each word of each sentence whether it "moved", "changed" or stayed ("")."""
    sides = [[word.casefold() for word in WORD.findall(text)] for text in (first, second)]
    marks = ["changed"] * len(sides[0]), ["changed"] * len(sides[1])
    for block in LCSseq.editops(*sides).as_matching_blocks():
        for marked, start in zip(marks, (block.a, block.b), strict=True):
            marked[start : start + block.size] = [""] * block.size
    loose = [
        Counter(word for word, mark in zip(side, marked, strict=True) if mark)
        for side, marked in zip(sides, marks, strict=True)
    ]
    for side, marked in zip(sides, marks, strict=True):
        moved = loose[0] & loose[1]
        for place, word in enumerate(side):
            if marked[place] and moved[word]:
                marked[place] = "moved"
                moved[word] -= 1
    return marks


def confident_errors(scores: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
    """Return every wrong pair with its moved and changed words, the farthest from 0.5 first."""
    table = scores[["id", "label", "score"]].join(
        pairs[["sentence1", "sentence2"]].set_axis(scores.index)
    )
    table = table[~is_right(scores["label"], scores["score"])]
    table = table.sort_values("score", key=lambda s: -(s - THRESHOLD).abs(), kind="stable")
    kinds = np.where(table["label"] == 1, "false no", "false yes")
    table.insert(1, "error", np.where(table["score"].isna(), "unanswered", kinds))
    found: dict[str, list[str]] = {kind: [] for kind in _MARKS}
    for first, second in zip(table["sentence1"], table["sentence2"], strict=True):
        left, right = edit_marks(first, second)
        marked = list(zip(WORD.findall(first) + WORD.findall(second), left + right, strict=True))
        for kind, column in found.items():
            column.append(" ".join(dict.fromkeys(word for word, mark in marked if mark == kind)))
    return table.assign(**found).reset_index(drop=True)


def _marked(text: str, kind: str) -> str:
    escaped = html.escape(text)
    return f'<span class="{kind}" style="{_MARKS[kind]}">{escaped}</span>' if kind else escaped


def _highlight(text: str, marks: list[str]) -> str:
    gaps = [html.escape(gap) for gap in WORD.split(text)]
    parts = zip(gaps, WORD.findall(text), marks, strict=False)
    return "".join(gap + _marked(word, kind) for gap, word, kind in parts) + gaps[-1]


def error_browser(errors: pd.DataFrame, *, rows: int = 200) -> HTML:
    """Show the first rows of `confident_errors` with highlights, a search box and a filter."""
    shown = errors.head(as_integer(rows, "shown_errors"))
    lines = []
    for pair in shown.to_dict("records"):
        texts = [pair[name] for name in ("sentence1", "sentence2")]
        texts = [text[:_LONGEST_SHOWN] + "…" * (len(text) > _LONGEST_SHOWN) for text in texts]
        sentences = "<br>".join(map(_highlight, texts, edit_marks(*texts)))
        cells = (html.escape(pair["id"]), pair["error"], cell_text(pair["score"]), sentences)
        lines.append(
            "<tr>"
            + "".join(f'<td style="text-align:left">{cell} </td>' for cell in cells)
            + "</tr>"
        )
    kinds = "".join(f"<option>{kind}</option>" for kind in sorted(set(shown["error"])))
    header = "".join(
        f'<th style="text-align:left">{name}</th>' for name in ("id", "error", "score", "sentences")
    )
    body = "\n".join(lines)
    return HTML(
        f'<div class="paws-errors tex2jax_ignore mathjax_ignore" oninput="{_FILTER}">'
        f'<p><label>Search <input type="search"></label> <label>Show <select>'
        f'<option value="">all errors</option>{kinds}</select></label> '
        f"Words that {_marked('moved', 'moved')} and that "
        f"{_marked('changed', 'changed')}, in {len(shown):,} of {len(errors):,} errors.</p>"
        f'<div style="max-height:36em;overflow:auto"><table><thead><tr>{header}</tr></thead>'
        f"<tbody>{body}</tbody></table></div></div>"
    )
