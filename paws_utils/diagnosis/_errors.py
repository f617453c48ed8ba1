"""The most confident errors, with the moved and the changed words marked."""

from collections import Counter

import pandas as pd
from IPython.display import HTML
from rapidfuzz.distance import LCSseq

from paws_utils._core.display import cell_text
from paws_utils._core.files import render
from paws_utils._core.parameters import as_integer
from paws_utils._core.text import WORD
from paws_utils.metrics import error_table

_LONGEST_SHOWN = 1000
# A page with more rows than these is too large for a browser.
_MOST_SEARCHED = 50_000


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
    table = error_table(scores, pairs)
    found: dict[str, list[str]] = {"moved": [], "changed": []}
    for first, second in zip(table["sentence1"], table["sentence2"], strict=True):
        left, right = edit_marks(first, second)
        marked = list(zip(WORD.findall(first) + WORD.findall(second), left + right, strict=True))
        for kind, column in found.items():
            column.append(" ".join(dict.fromkeys(word for word, mark in marked if mark == kind)))
    return table.assign(**found)


def _pieces(text: str, marks: list[str]) -> list[tuple[str, str]]:
    """Cut a sentence into its words, each with its mark, and the gaps around them."""
    *gaps, end = WORD.split(text)
    words = zip(gaps, WORD.findall(text), marks, strict=True)
    return [*(piece for gap, word, mark in words for piece in ((gap, ""), (word, mark))), (end, "")]


def error_browser(errors: pd.DataFrame, *, rows: int | str = 200) -> HTML:
    """Show `confident_errors` with highlights: `rows` at a time, with a search of all."""
    shown = min(as_integer(rows, "shown_errors"), len(errors))
    searched = errors.head(max(shown, _MOST_SEARCHED) if shown else 0).to_dict("records")
    for pair in searched:
        texts = [pair[name] for name in ("sentence1", "sentence2")]
        texts = [text[:_LONGEST_SHOWN] + "…" * (len(text) > _LONGEST_SHOWN) for text in texts]
        pair["sentences"] = map(_pieces, texts, edit_marks(*texts))
        pair["score"] = cell_text(pair["score"])
    return HTML(render("errors.html", rows=searched, shown=shown, total=len(errors)))
