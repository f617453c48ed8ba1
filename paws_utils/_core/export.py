"""Tables as Markdown and as LaTeX, ready to paste into a paper."""

import math
import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby

from paws_utils._core.display import BOLD

# Rows of text cells, with the header first.
Rows = Sequence[Sequence[str]]
_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    **{sign: sign + r"\allowbreak{}" for sign in "/:"},
    "±": r"$\pm$",
    "†": r"$^{\dagger}$",
    "‡": r"$^{\ddagger}$",
    "§": r"$^{\S}$",
    "−": "$-$",
    "→": r"$\to$",
    "–": "--",
    "“": "``",
    "”": "''",
    "…": r"\ldots{}",
    # After a line break, a bare bracket or star would be read as part of the command.
    **{sign: f"{{{sign}}}" for sign in "[]*"},
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
}
_LATEX_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True)
)
# The digits that fit on a line of the article class in each size of type, and between two columns.
_LINE = {"small": 75, "footnotesize": 82, "scriptsize": 88}
_GAP = 2
# The rows that fit on its page beneath a caption, in the largest of those sizes.
_PAGE = 42
_SPREAD = re.compile(r" \$\\pm\$ ([\d.]+)")
LATEX_NEEDS = r"% Needs \usepackage{booktabs}."


def markdown(text: str) -> str:
    text = " ".join(text.split()).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"([\\`*_|$~#!]|\](?=[(\[:]))", r"\\\1", text)


def markdown_table(rows: Rows) -> str:
    """Lay out a table, with the figures between double stars in bold."""
    cells = [[cell if BOLD.fullmatch(cell) else markdown(cell) for cell in row] for row in rows]
    header, *body = (f"| {' | '.join(row)} |" for row in cells)
    return "\n".join([header, "|---" * len(rows[0]) + "|", *body])


def markdown_with_caption(rows: Rows, caption: str) -> str:
    """Lay out a table, and its caption beneath."""
    return f"{markdown_table(rows)}\n\n{markdown(caption)}\n"


def _latex_character(character: str) -> str:
    if character in _LATEX or character.isascii():
        return _LATEX.get(character, character)
    parts = unicodedata.normalize("NFD", character)
    if parts[0].isascii() and parts[0].isalpha() and parts[1:] in _LATEX_ACCENTS:
        return f"\\{_LATEX_ACCENTS[parts[1:]]}{{{parts[0]}}}"
    # pdfLaTeX stops at a character that its fonts lack.
    return character if character in "ßæÆøØœŒłŁ" else f"{{[}}U+{ord(character):04X}{{]}}"


def latex(text: str) -> str:
    printable = "".join(filter(str.isprintable, " ".join(text.split())))
    return "".join(map(_latex_character, printable))


def latex_tabular(rows: Rows, columns: str) -> list[str]:
    """Lay out a table's lines, with the figures between double stars in bold."""

    def cell(text: str) -> str:
        return rf"\textbf{{{latex(text[2:-2])}}}" if BOLD.fullmatch(text) else latex(text)

    header = [_split_header(text)[1] for text in rows[0]]
    header_line, *body = (" & ".join(map(cell, row)) + r" \\" for row in [header, *rows[1:]])
    rules = [r"\toprule", *_group_lines(rows[0]), header_line, r"\midrule", *body, r"\bottomrule"]
    return [rf"\begin{{tabular}}{{@{{}}{columns}@{{}}}}", *rules, r"\end{tabular}"]


def _split_header(text: str) -> tuple[str, str]:
    """Part a header such as "PAWS-Wiki: Accuracy" into its group of columns and its own title."""
    group, _, title = text.rpartition(": ")
    return group, title


def _group_lines(header: Sequence[str]) -> list[str]:
    """Set the groups of columns above their titles, each over a rule of its own."""
    groups = [_split_header(text)[0] for text in header]
    if not any(groups):
        return []
    cells, rules, first = [], [], 1
    for group, members in groupby(groups):
        span = len(list(members))
        cells.append(rf"\multicolumn{{{span}}}{{c}}{{{latex(group)}}}")
        if group:
            rules.append(rf"\cmidrule(lr){{{first}-{first + span - 1}}}")
        first += span
    return [" & ".join(cells) + r" \\", "".join(rules)]


def latex_table(rows: Rows, caption: str, label: str) -> str:
    """Make a table that fits the page: in smaller type, in several blocks, or on several pages."""
    widths = _column_widths(rows)
    size = next((size for size, room in _LINE.items() if sum(widths) <= room), "scriptsize")
    blocks, (header, *body) = _blocks(widths, _LINE[size]), rows
    length = math.ceil(len(body) / math.ceil(len(body) / max(_PAGE // len(blocks) - 2, 10)))
    title = rf"\caption{{{latex(caption)}}}\label{{tab:{re.sub('[^A-Za-z0-9]', '-', label)}}}"
    lines = [LATEX_NEEDS]
    for start in range(0, len(body), length):
        lines.append(rf"\begin{{table}}\centering\{size}\setlength{{\tabcolsep}}{{4pt}}")
        lines.append(r"Table~\thetable, continued" if start else title)
        for block in blocks:
            cells = [[row[at] for at in block] for row in (header, *body[start : start + length])]
            # A triangle of correlations has rows with nothing in its later blocks.
            cells = [row for row in cells if any(row[1:]) or block is blocks[0]]
            tabular = latex_tabular(cells, "l" * len(block))
            lines += [r"\par\medskip", *(_SPREAD.sub(r"{\\tiny$\\pm$\1}", x) for x in tabular)]
        lines.append(r"\end{table}")
    return "\n".join(lines) + "\n"


def _column_widths(rows: Rows) -> list[float]:
    """Estimate each column's width, in digits. The columns of a group share its name's width."""
    groups, titles = zip(*map(_split_header, rows[0]), strict=True)
    widths = []
    for group, cells in zip(groups, zip(titles, *rows[1:], strict=True), strict=True):
        widths.append(max(_width(group) / groups.count(group), *map(_width, cells)) + _GAP)
    return widths


def _width(cell: str) -> float:
    text = re.sub(r" ± [\d.]+", "0000", re.sub("[†‡§–−]", "0", cell.strip("*")))
    text = re.sub("[^ -ɏ]", "[U+0000]", text)
    width = sum(map(_character_width, text))
    return width + 0.6 if BOLD.fullmatch(cell) else width


def _character_width(character: str) -> float:
    if character.isupper():
        return 1.5
    return 0.6 if character in " .-ijlft" else 1.05


def _blocks(widths: list[float], room: float) -> list[list[int]]:
    """Divide the columns among blocks that fit, each led by the first."""
    blocks = [[0]]
    for at in range(1, len(widths)):
        if len(blocks[-1]) > 1 and sum(widths[each] for each in [*blocks[-1], at]) > room:
            blocks.append([0])
        blocks[-1].append(at)
    return blocks
