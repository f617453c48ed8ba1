"""What the headers of a ratings sheet mean: a role such as item, or a dimension and its rater."""

import re
from collections import Counter
from dataclasses import dataclass, replace

import pandas as pd

from paws_utils._errors import unknown
from paws_utils._parameters import as_list, as_mapping
from paws_utils._tables import Sheet, Table, id_key, parse_numbers, to_table
from paws_utils._tables._sheet import row_list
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
    r"(?<![^\W\d_])(bin|binary|mean|avg|average|median|mode|sd|std|var|min|max|sum|total|diff|"
    r"difference|gap|gold|final|consensus|adjudicated|resolved|provisional|agree|agreement|summary|"
    r"z|zscore|notes?|comments?|reason|explanation|confidence|time)(?![^\W\d_])",
    re.IGNORECASE,
)
_RATER = re.compile(r"(?i:rater|annotator|judge|coder|grader)[\W_]*(\d+|[^\W\d_])|[Rr][\W_]?\d+")
# "Meaning score (1-5)" says no more than "Meaning".
_FILLER = re.compile(
    r"[(\[]\s*-?\d+\s*(-|–|to|\.\.|/)\s*\+?\d+\s*[)\]]|(?<![^\W_])(score|rating)(?![^\W\d_])",
    re.IGNORECASE,
)
_EDGES = " _-.:/()[],\n"
_BREAK = re.compile(r"[\W_]+|(?<=[^\W\d])(?=\d)|(?<=[a-z\d])(?=[A-Z])")
_SEARCHED_ROWS = 50


@dataclass(frozen=True)
class Column:
    """A column's header, the header above that where there are two, and its name in messages."""

    name: str
    above: str
    label: str

    def is_called(self, text: object) -> bool:
        """Tell whether a user's text names this column, by one header row or by both."""
        spellings = (self.name, self.above + self.name, self.name + self.above, self.label)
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


def is_rater(header: str) -> bool:
    """Tell whether a header is no more than a rater's name, such as "Rater 2" or "R2"."""
    return bool(_RATER.fullmatch(_FILLER.sub("", header).strip(_EDGES)))


def splits(header: str) -> list[tuple[str, str]]:
    """List each way to read a header as a name and the rest, the longest name first."""
    header = _FILLER.sub("", header[:200]).strip(_EDGES)
    found = [(header, "")]
    for gap in _BREAK.finditer(header):
        before, after = header[: gap.start()].strip(_EDGES), header[gap.end() :].strip(_EDGES)
        found += [(before, after), (after, before)]
    return sorted(found, key=lambda split: -len(split[0]))


def dimension_and_rater(column: Column, rubric: Rubric) -> tuple[str, str] | None:
    """Read a column as a dimension's ratings. The rater is empty where the header names none."""
    for text, other in ((column.name, column.above), (column.above, column.name)):
        for name, rest in [(text, ""), *splits(text)]:
            if dimension := rubric.find(name):
                return dimension.name, id_key(f"{other} {rest}")
    return None


def find_table(sheet: Sheet, rubric: Rubric, choices: Choices) -> tuple[Table, list[Column]]:
    """Find one or two rows of headers, and give the rows beneath under each column's label."""
    top = sheet.cells.head(_SEARCHED_ROWS)
    known = set(" ".join(ROLES.values()).split()) | set(map(header_key, choices.headers))

    def is_known(text: str) -> bool:
        dimension = len(text) < 80 and dimension_and_rater(Column(text, "", ""), rubric)
        return bool(dimension) or header_key(text) in known or is_rater(text)

    numbers = top.apply(parse_numbers).notna()
    rows = top.to_numpy().tolist()
    # Headers lie above the first row that holds a rating; raters may be numbered in the last one.
    last = next((at for at, n in enumerate(numbers.sum(axis=1)) if n and at), len(rows) - 1)
    scores = [(sum(map(is_known, set(row))), len(set(row) - {""})) for row in rows[: max(last, 1)]]
    scores += [(sum(map(is_known, set(row))), 0) for row in rows[len(scores) :]]
    first = 0 if sheet.named else _best(scores)
    upper = lower = first
    if not sheet.named:
        if first + 2 < len(rows) and _subdivides(rows[first], rows[first + 1]):
            lower += 1
        elif first and _subdivides(rows[first - 1], rows[first], repeats=True):
            upper -= 1
    above = _spread(rows[upper]) if upper < lower else [""] * top.shape[1]
    columns = []
    for place, over, own, name in zip(top.columns, above, rows[upper], rows[lower], strict=True):
        over, name = over.strip(), name.strip()
        if not name or name == over or header_key(name) in ROLES:
            over, name = "", name or own.strip()
        shown = f" ({f'{over} {name}'.strip()})" if name else ""
        columns.append(Column(name, over, _letters(int(place)) + shown))

    body = sheet.cells.iloc[lower + 1 :]
    repeats = body.index[(body == top.iloc[lower]).all(axis=1)]
    header = pd.DataFrame([[c.label for c in columns]], top.index[[lower]], top.columns, "str")
    notes = list(sheet.notes)
    for what, skipped in (("above the table", top.index[:upper]), ("as headers again", repeats)):
        if len(skipped):
            notes.append(f"Skipped {what} in {sheet.source}: {row_list(sheet.unit, skipped)}.")
    cells = pd.concat([header, body.drop(repeats)])
    if len(cells) == 1:
        return Table(body.iloc[:0, :0], sheet.source, notes, sheet.unit), []
    table = to_table(replace(sheet, cells=cells, notes=notes, named=True))
    return table, [column for column in columns if column.label in table.frame]


def _best(scores: list[tuple[int, int]]) -> int:
    """Choose the first row with nearly the most known headers, else the fullest row of words."""
    most = max(known for known, _ in scores)
    if most > 1:
        return next(at for at, (known, _) in enumerate(scores) if known > max(1, most / 2))
    return max(range(len(scores)), key=lambda at: scores[at][1])


def _spread(row: list[str]) -> list[str]:
    """Carry each upper header rightwards, since CSV keeps only the first of merged cells."""
    return pd.Series(row).replace("", None).ffill().fillna("").tolist()


def _subdivides(upper: list[str], lower: list[str], *, repeats: bool = False) -> bool:
    """Tell whether the lower row holds headers that divide the upper row's into columns."""
    pairs = [
        (over, name.strip())
        for over, name in zip(_spread(upper), lower, strict=True)
        if name.strip() and name != over
    ]
    blocks = Counter(over for over, _ in pairs)
    shared = [pair for pair in pairs if pair[0] and blocks[pair[0]] > 1]
    names = Counter(name for _, name in shared)
    if repeats:
        # Above a whole header, a row is a title unless it tells equal headers apart.
        names = Counter(name for _, name in pairs)
        return len(set(pairs)) > len(names)
    # Under a header, a row is data unless it has words, or leaves the item's own columns blank.
    worded = parse_numbers(pd.Series([name for _, name in pairs], dtype="str")).isna().all()
    numbered = lower[0] in ("", upper[0]) and len(set(shared)) == len(shared)
    return len(names) > 1 and (bool(worded) or numbered)


def _letters(place: int) -> str:
    """Name a column as a spreadsheet does."""
    return (_letters(place // 26 - 1) if place >= 26 else "") + chr(ord("A") + place % 26)
