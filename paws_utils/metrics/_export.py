"""Leaderboards as Markdown and as booktabs LaTeX. Whatever a user wrote stays text."""

import re
import unicodedata
from collections.abc import Sequence

from paws_utils._core.display import table_text
from paws_utils.metrics._comparison import Comparison
from paws_utils.metrics._views import leaderboard_view

_LEGEND = (
    "Accuracy is at a threshold of 0.5; brackets hold 95% bootstrap intervals. A star marks the "
    "best accuracy and those that cannot be told from it (paired test, Holm-corrected, 5% level)."
)
_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    **{sign: sign + r"\allowbreak{}" for sign in "/:"},
    "±": r"$\pm$",
    "–": "--",
    "…": r"\ldots{}",
    # After a line break, a bare bracket or star would be read as part of the command.
    **{sign: f"{{{sign}}}" for sign in "[]*"},
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
}
_LATEX_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True)
)
_MOST_ROWS_A_TABLE = 20
# The model and its training data wrap, so that long names leave room for the figures.
_NAME_COLUMNS = r"@{}p{0.18\linewidth}p{0.15\linewidth}"


def _contents(comparison: Comparison) -> tuple[list[list[str]], list[str]]:
    view, warnings = leaderboard_view(comparison)
    legend = _LEGEND + (" ± is the standard deviation over seeds." if "Seeds" in view else "")
    numbered = [f"({number}) {text}" for number, text in warnings.to_numpy()]
    return table_text(view), [legend, *comparison.warnings, *numbered]


def _markdown(text: str) -> str:
    text = " ".join(text.split()).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"([\\`*_|$~#!]|\](?=[(\[:]))", r"\\\1", text)


def to_markdown(comparisons: Sequence[Comparison]) -> str:
    """Return one table for each split, with its legend and warnings."""
    blocks = []
    for comparison in comparisons:
        (header, *body), notes = _contents(comparison)
        rows = [f"| {' | '.join(map(_markdown, row))} |" for row in (header, *body)]
        rows.insert(1, "|---" * len(header) + "|")
        blocks += [f"## {_markdown(comparison.title)}", "\n".join(rows), *map(_markdown, notes)]
    return "\n\n".join(blocks) + "\n"


def _latex_character(character: str) -> str:
    if character in _LATEX or character.isascii():
        return _LATEX.get(character, character)
    parts = unicodedata.normalize("NFD", character)
    if parts[0].isascii() and parts[0].isalpha() and parts[1:] in _LATEX_ACCENTS:
        return f"\\{_LATEX_ACCENTS[parts[1:]]}{{{parts[0]}}}"
    # pdfLaTeX stops at a character that its fonts lack.
    return character if character in "ßæÆøØœŒłŁ" else f"{{[}}U+{ord(character):04X}{{]}}"


def _latex(text: str) -> str:
    printable = "".join(filter(str.isprintable, " ".join(text.split())))
    return "".join(map(_latex_character, printable))


def to_latex(comparisons: Sequence[Comparison]) -> str:
    """Return table environments to input into a document that loads booktabs."""
    lines = [r"% Needs \usepackage{booktabs}."]
    for comparison in comparisons:
        (header, *body), notes = _contents(comparison)
        for start in range(0, len(body), _MOST_ROWS_A_TABLE):
            part = (header, *body[start : start + _MOST_ROWS_A_TABLE])
            rows = [" & ".join(map(_latex, row)) + r" \\" for row in part]
            title = _latex(comparison.title) + (", continued" if start else "")
            is_last = start + _MOST_ROWS_A_TABLE >= len(body)
            lines += [
                r"\begin{table}\centering\scriptsize\setlength{\tabcolsep}{2pt}",
                rf"\caption{{Results on {title}.}}",
                rf"\begin{{tabular}}{{{_NAME_COLUMNS}{'l' * (len(header) - 2)}@{{}}}}",
                r"\toprule",
                rows[0],
                r"\midrule",
                *rows[1:],
                r"\bottomrule",
                r"\end{tabular}",
                rf"\par\smallskip\raggedright {_latex(' '.join(notes)) if is_last else ''}",
                r"\end{table}",
            ]
    return "\n".join(lines) + "\n"
