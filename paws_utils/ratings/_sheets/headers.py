"""What the headers of a ratings sheet mean: a role such as item, or a dimension and its rater."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import takewhile

import pandas as pd

from paws_utils._core.errors import unknown
from paws_utils._core.parameters import as_list, as_mapping
from paws_utils._tables import Sheet, Table, id_key, parse_numbers, row_list, to_table
from paws_utils.ratings._rubric import Rubric, header_key

# The usual headers for each role, the likeliest first.
ROLES = {
    "item": "item itemid itemno responseid pairid answerid id index",
    "rater": "rater raterid ratername annotator annotatorid judge coder grader worker workerid",
    "dimension": "dimension criterion aspect variable",
    "value": "value rating score grade",
    "group": "group groupid targetid questionid",
    "target": "target cleantargetsentence targetsentence sentence1 referenceanswer original",
    "response": "response cleanutterance utterance sentence2 studentanswer answer paraphrase",
    "provenance": "provenance",
}
# A column or sheet with one of these words is worked out from the ratings, or remarks on them.
_NO_RATER = re.compile(
    r"(?<![^\W\d_])(bin|binary|mean|avg|average|median|mode|sd|std|var|sum|total|diff|"
    r"difference|gap|gold|final|consensus|adjudicated|resolved|provisional|agree|agreement|summary|"
    r"zscore|notes?|comments?|reason|explanation|confidence|time)(?![^\W\d_])",
    re.IGNORECASE,
)
_RATER = re.compile(r"(?i:rater|annotator|judge|coder|grader)[\W_]*(\d+|[^\W\d_])|[Rr][\W_]?\d+")
# "Meaning score (1-5)" says no more than "Meaning".
_SCALE = re.compile(r"[(\[]\s*-?\d+\s*(-|–|to|\.\.|/)\s*\+?\d+\s*[)\]]")
_FILLER = re.compile(rf"{_SCALE.pattern}|(?<![^\W_])(score|rating)s?(?![^\W\d_])", re.IGNORECASE)
_EDGES = " _-.:/()[],\n"
_BREAK = re.compile(r"[\W_]+|(?<=[^\W\d])(?=\d)|(?<=[a-z\d])(?=[A-Z])")
_TOTALS = ("total", "totals", "sum", "mean", "means", "average", "avg", "median", "sd", "stdev")
_SEARCHED_ROWS = 50


@dataclass(frozen=True)
class Column:
    """A column's letter in a spreadsheet, its header, and the header above where there are two."""

    letter: str
    name: str
    above: str = ""

    @property
    def label(self) -> str:
        """Name the column in a message, as in "C (R1 meaning)"."""
        header = f"{self.above} {self.name}".strip()
        return f"{self.letter} ({header})" if header else self.letter

    def is_called(self, text: object) -> bool:
        """Tell whether a user's text names this column: by its headers, or as in "column C"."""
        both = (self.above + self.name, self.name + self.above)
        spellings = (self.name, *both, self.label, f"column {self.letter}")
        return header_key(text) in set(map(header_key, spellings)) - {""}


@dataclass(frozen=True)
class Choices:
    """The `columns` parameter: headers by role, and headers of ratings with dimension and rater."""

    roles: dict[str, list[str]]
    ratings: list[tuple[str, str, str]]

    @property
    def headers(self) -> list[str]:
        """Every header that the user named."""
        return [h for each in self.roles.values() for h in each] + [r[0] for r in self.ratings]


def parse_choices(columns: object, rubric: Rubric) -> Choices:
    """Check the `columns` parameter."""
    choices = Choices({}, [])
    for key, value in as_mapping(columns, "columns").items():
        if key in (*ROLES, "ignore"):
            choices.roles[key] = [str(header) for header in as_list(value, key)]
            continue
        dimension = rubric.find(key)
        if not dimension and key != "raters":
            names = [*ROLES, "raters", "ignore", *(each.name for each in rubric.dimensions)]
            raise unknown("entry in columns", key, names)
        if isinstance(value, dict):
            by_rater = value
        elif isinstance(value, list) and dimension:
            by_rater = {f"rater {place}": header for place, header in enumerate(value, 1)}
        else:
            by_rater = {"" if dimension else header: header for header in as_list(value, key)}
        name = dimension.name if dimension else ""
        choices.ratings.extend((str(head), name, str(rater)) for rater, head in by_rater.items())
    return choices


def is_derived(text: str) -> bool:
    """Tell whether a name marks a mean, a comment or the like, and so cannot be a rater's."""
    return bool(_NO_RATER.search(text))


def _bare(header: str) -> str:
    return _FILLER.sub("", header).strip(_EDGES)


def is_rater(header: str) -> bool:
    """Tell whether a header is no more than a rater's name, such as "Rater 2" or "R2"."""
    return bool(_RATER.fullmatch(_bare(header)))


def splits(header: str) -> list[tuple[str, str]]:
    """List each way to read a header as a name and the rest, the longest name first."""
    found = []
    for text in dict.fromkeys((header, _SCALE.sub("", header), _bare(header))):
        found.append((text, ""))
        for gap in [] if _SCALE.search(text) or len(text) > 200 else _BREAK.finditer(text):
            before, after = text[: gap.start()], text[gap.end() :]
            found += [(before.strip(_EDGES), _bare(after)), (after.strip(_EDGES), _bare(before))]
    return sorted(found, key=lambda split: -len(split[0]))


def dimension_and_rater(column: Column, rubric: Rubric) -> tuple[str, str] | None:
    """Read a column as a dimension's ratings. The rater is empty where the header names none."""
    for text, other in ((column.name, column.above), (column.above, column.name)):
        for name, rest in splits(text):
            if dimension := rubric.find(name):
                return dimension.name, id_key(f"{_bare(other)} {rest}")
    return None


def find_table(sheet: Sheet, rubric: Rubric, choices: Choices) -> tuple[Table, list[Column]]:
    """Find one or two rows of headers, and give the rows beneath under each column's label."""
    top = sheet.cells.head(_SEARCHED_ROWS)
    roles = set(" ".join(ROLES.values()).split())
    roles |= {header_key(header) for headers in choices.roles.values() for header in headers}
    upper, lower = (0, 0) if sheet.named else _header_rows(top, rubric, roles)
    high, low = (top.iloc[at].str.strip().tolist() for at in (upper, lower))
    columns = []
    for place, over, own, name in zip(top.columns, _spread(high), high, low, strict=True):
        letter = _letters(int(place))
        if not name or name == over or header_key(name) in roles - set(ROLES["value"].split()):
            columns.append(Column(letter, name or own))
        else:
            columns.append(Column(letter, name, over))

    body = sheet.cells.iloc[lower + 1 :]
    again = body.index[(body == top.iloc[lower]).all(axis=1)]
    header = pd.DataFrame([[c.label for c in columns]], top.index[[lower]], top.columns, "str")
    notes = list(sheet.notes)
    totals = list(takewhile(lambda row: _is_total(body.loc[row]), reversed(body.index)))[::-1]
    for what, skipped in (
        ("above the table", list(top.index[:upper])),
        ("as headers again", list(again)),
        ("as totals or means below the table", totals),
    ):
        if skipped:
            notes.append(f"Skipped {what} in {sheet.source}: {row_list(sheet.unit, skipped)}.")
    cells = pd.concat([header, body.drop([*again, *totals])])
    if len(cells) == 1:
        return Table(body.iloc[:0, :0], sheet.source, notes, sheet.unit), []
    table = to_table(replace(sheet, cells=cells, notes=notes, named=True))
    return table, [column for column in columns if column.label in table.frame]


def _is_total(row: "pd.Series[str]") -> bool:
    """Tell a row such as "Mean, 3.5, 4" from an item's: its one word says so."""
    words = row[(row != "") & parse_numbers(row).isna()]
    return len(words) == 1 and header_key(words.iloc[0]) in _TOTALS


def _header_rows(top: pd.DataFrame, rubric: Rubric, roles: set[str]) -> tuple[int, int]:
    """Return the positions of the upper and the lower header row, which may be the same."""

    def is_known(text: str) -> bool:
        dimension = len(text) < 80 and dimension_and_rater(Column("", text), rubric)
        return bool(dimension) or header_key(text) in roles or is_rater(text)

    rows = top.to_numpy().tolist()
    numbers = top.apply(parse_numbers).notna()
    # A row of data may name a rater and a dimension too, so its numbers count against it.
    scores = [sum(map(is_known, set(row))) for row in rows] - numbers.sum(axis=1).to_numpy()
    if scores.max() > 1:
        found = int((scores > max(1, scores.max() / 2)).argmax())
    else:
        found = int(top.mask(numbers | (top == "")).nunique(axis=1).argmax())
    if found + 2 < len(rows) and _divides(rows[found], rows[found + 1]):
        return found, found + 1
    if found and _completes(rows[found - 1], rows[found], roles):
        return found - 1, found
    return found, found


def _spread(row: list[str]) -> list[str]:
    """Carry each upper header rightwards, since CSV keeps only the first of merged cells."""
    return pd.Series(row).replace("", None).ffill().fillna("").tolist()


def _stacked(upper: list[str], lower: list[str]) -> list[tuple[str, str]]:
    pairs = zip(_spread(upper), lower, strict=True)
    return [(over, name.strip()) for over, name in pairs if name and name != over]


def _divides(header: list[str], below: list[str]) -> bool:
    """Tell a second header row, which divides wide headers into columns, from a row of data."""
    pairs = _stacked(header, below)
    widths = Counter(over for over, _ in pairs)
    parts = [pair for pair in pairs if pair[0] and widths[pair[0]] > 1]
    worded = parse_numbers(pd.Series([name for _, name in pairs], dtype="str")).isna().all()
    # Raters may be numbered, but then the row has no item of its own.
    numbered = below[0] in ("", header[0]) and len(set(parts)) == len(parts)
    return len({name for _, name in parts}) > 1 and (bool(worded) or numbered)


def _completes(above: list[str], header: list[str], roles: set[str]) -> bool:
    """Tell an upper header row from a title: it tells equal headers apart, or fills in a blank."""
    pairs = _stacked(above, header)
    fills = any(
        not name and header_key(over) in roles for over, name in zip(above, header, strict=True)
    )
    return fills or len(set(pairs)) > len({name for _, name in pairs})


def _letters(place: int) -> str:
    """Name a column as a spreadsheet does."""
    return (_letters(place // 26 - 1) if place >= 26 else "") + chr(ord("A") + place % 26)
