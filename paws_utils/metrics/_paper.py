"""What a co-author needs of a comparison: tables, figures, a methods section and its references.

None of it comes from the pairs' text, or from a warning that could quote it, so it may be shared.
"""

import re
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from paws_utils import __version__
from paws_utils._core import export
from paws_utils._core.display import shown_cells
from paws_utils._core.figures import as_pdf
from paws_utils.metrics import _leaderboard
from paws_utils.metrics._captions import provenance
from paws_utils.metrics._curves import plot_pr_panels
from paws_utils.metrics._methods import methods
from paws_utils.metrics._summary import Summary
from paws_utils.metrics._wording import BRACKETS, in_a_sentence

_CITATION = re.compile(r" \[@(\w+)\]")
# LaTeX holds back only so many tables and figures before it has to place them.
_FLOATS_AT_A_TIME = 8


def paper_files(summary: Summary) -> dict[str, str | bytes]:
    """Return the content of 03_compare's folder `paper`, by file name.

    Each table is there as Markdown and LaTeX, and each figure as PDF. `methods.md` describes these
    runs, citing `references.bib` as pandoc does. `paper.tex` sets all of it as one document.
    """
    tables, figures, paragraphs = _tables(summary), _figures(summary), methods(summary)
    captions = {name: str(figure.get_label()) for name, figure in figures.items()}
    files: dict[str, str | bytes] = {}
    for name, (view, caption) in tables.items():
        cells = shown_cells(view)[0]
        files[f"{name}.md"] = export.markdown_with_caption(cells, caption)
        files[f"{name}.tex"] = export.latex_table(cells, caption, name)
    files |= {f"{name}.pdf": as_pdf(figure) for name, figure in figures.items()}
    return files | {
        "methods.md": "\n\n".join(map(export.markdown, paragraphs)) + "\n",
        "references.bib": _references(paragraphs),
        "paper.tex": _document(paragraphs, list(tables), captions),
    }


def _tables(summary: Summary) -> dict[str, tuple[pd.DataFrame, str]]:
    tables = {"summary": (summary.view, summary.caption)}
    if not summary.view.equals(summary._with_intervals):
        tables["summary_intervals"] = summary._with_intervals, f"{summary.caption} {BRACKETS}"
    for comparison in summary.comparisons:
        if comparison.is_suite:
            continue
        view = _leaderboard.leaderboard_view(comparison)[0]
        caption = " ".join(
            [_leaderboard.leaderboard_caption(comparison), *provenance([comparison])]
        )
        view = view.drop(columns=["Notes", "Trained on"], errors="ignore")
        tables[f"leaderboard_{comparison.key}"] = view, caption
        if len(tests := _leaderboard.pairwise_view(comparison)):
            # One column names the test, since a table that is too wide repeats only its first.
            metrics = tests.pop("Metric").map(in_a_sentence)
            tests.insert(0, "Test", tests.pop("A") + " − " + tests.pop("B") + ", " + metrics)
            tables[f"pairwise_{comparison.key}"] = tests, _leaderboard.pairwise_caption(comparison)
    return tables


def _figures(summary: Summary) -> dict[str, Figure]:
    comparisons = [comparison for comparison in summary.comparisons if not comparison.is_suite]
    if not comparisons:
        return {}
    curves = plot_pr_panels({each._data_name: each.curves for each in comparisons})
    return {"pr_curves": curves} | {f"leaderboard_{each.key}": each.plot() for each in comparisons}


def _references(paragraphs: list[str]) -> str:
    cited = set(_CITATION.findall(" ".join(paragraphs)))
    entries = Path(__file__).with_name("references.bib").read_text("utf-8").strip().split("\n\n")
    used = [entry for entry in entries if re.split("[{,]", entry)[1] in cited]
    return "\n\n".join(used).replace("VERSION", __version__) + "\n"


def _latex_paragraph(text: str) -> str:
    pieces = []
    for place, piece in enumerate(_CITATION.split(text)):
        is_key = place % 2 == 1
        if is_key:
            pieces.append(rf"~\cite{{{piece}}}")
        else:
            space = " " if piece.startswith(" ") else ""
            pieces.append(space + export.latex(piece))
    return "".join(pieces) + "\n"


def _document(paragraphs: list[str], tables: list[str], captions: dict[str, str]) -> str:
    figures = [
        rf"\begin{{figure}}\centering\includegraphics[width=\linewidth,height=0.8\textheight,"
        rf"keepaspectratio]{{{name}}}\caption{{{export.latex(caption)}}}\end{{figure}}"
        for name, caption in captions.items()
    ]
    lines = [r"\documentclass{article}", r"\usepackage{booktabs,graphicx}", r"\begin{document}"]
    for floats in ([rf"\input{{{name}}}" for name in tables], figures):
        for start in range(0, len(floats), _FLOATS_AT_A_TIME):
            lines += [*floats[start : start + _FLOATS_AT_A_TIME], r"\clearpage"]
    lines += [r"\sloppy\section*{Methods}", *map(_latex_paragraph, paragraphs)]
    lines += [r"\bibliographystyle{plain}\bibliography{references}", r"\end{document}"]
    return "\n".join(lines) + "\n"
