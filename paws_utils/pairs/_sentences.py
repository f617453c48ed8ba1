"""A user's own sentences, from which 10_challenge makes pairs."""

import re
import zlib
from pathlib import Path
from string import digits

import pandas as pd

from paws_utils import _tables as tables
from paws_utils._core.checks import Whole, checked
from paws_utils._core.errors import InputError, count, list_some, unknown
from paws_utils._core.notes import note, remarks, warn
from paws_utils._core.text import sentence_key, words
from paws_utils.pairs._datasets import SPLITS
from paws_utils.pairs._groups import SENTENCES
from paws_utils.pairs._load import read_split
from paws_utils.pairs._roles import PAIR_ROLES
from paws_utils.pairs._split import sharing_terms

_NAMES = "sentence sentences > text question questions query queries prompt utterance > response"
_LONGEST = 1000
_SEARCHED_LINES = 5
# A spreadsheet puts quotation marks around a line that holds a comma, and doubles those inside.
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


@checked
def load_sentences(
    sentences: tables.Source | list[str],
    data_dir: str | Path = "",
    *,
    column: str = "",
    limit: Whole = 0,
    seed: Whole = 0,
    encoding: str = "",
    part: str = "",
) -> "pd.Series[str]":
    """Load distinct sentences.

    Args:
        sentences: A text file with one a line, a table, a list, or a split such as "sample/dev".
        data_dir: The folder that holds the data sets.
        column: The table's column that holds the sentences, if its header does not say so.
        limit: Draw this many at random; 0 keeps all.
        seed: The seed of that draw.
        encoding: The encoding of a file that is not Unicode, such as "cp1254".
        part: "test" keeps a quarter of the sentences, and "train" the rest. A sentence's words
            decide, in any order, so it falls in the same part whatever its source.

    Returns:
        The sentences, under the source's name. Their `attrs` hold `notes`, `warnings` and `terms`
        (why they may not be shared, if so).

    >>> load_sentences(["Stop.", "", "Go on. ", "Stop."]).tolist()
    ['Stop.', 'Go on.']
    """
    with remarks() as reading:
        read, name, terms = _read(sentences, data_dir, column, encoding)
        # In one column, only a header's name tells it, and any titles above it, from sentences.
        names = tables.aliases(_NAMES)
        is_name = [text.strip().lower() in names for text in read[:_SEARCHED_LINES]]
        start = is_name.index(True) + 1 if any(is_name) else 0
        if start:
            note(f"Skipped as a header: {list_some(map(repr, read[:start]))}.")
        worded = (text.strip() for text in read[start:] if sentence_key(text).strip(digits))
        texts = pd.Series(worded, dtype="str")
        distinct = texts.drop_duplicates()
        size = count(len(texts), "sentence")
        note(f"Read {size} from {name}, {len(distinct):,} of them distinct.")
        if (too_long := distinct.str.len() > _LONGEST).any():
            warn(f"Left out {count(too_long.sum(), 'text')} of over {_LONGEST:,} characters.")
        usable = _part(distinct[~too_long], part)
        if usable.empty:
            raise InputError(f"{name} has no sentences. Write one a line, or one a row.")
        if 0 < limit < len(usable):
            usable = usable.sample(limit, random_state=seed).sort_index()
            note(f"Drew {limit:,} of them at random.")
    usable = usable.reset_index(drop=True).rename(name)
    usable.attrs = {"notes": reading.notes, "warnings": reading.warnings, "terms": terms}
    return usable


def _part(texts: "pd.Series[str]", part: str) -> "pd.Series[str]":
    if not part:
        return texts
    if part not in ("train", "test"):
        raise unknown("part", part, ("train", "test"))
    draws = texts.map(lambda text: zlib.crc32(" ".join(sorted(words(text))).encode()))
    chosen = texts[(draws % 4 == 0) == (part == "test")]
    note(f"The {part} part has {len(chosen):,} of them.")
    return chosen


def _read(
    source: tables.Source | list[str], data_dir: str | Path, column: str, encoding: str
) -> tuple[list[str], str, str]:
    """Return every text, the source's name, and its terms."""
    if isinstance(source, list | tuple | pd.Series):
        return pd.Series(source).dropna().astype(str).tolist(), "the list", ""
    name = tables.shown_source(source)
    path = Path("table.csv" if isinstance(source, pd.DataFrame) else str(source).strip())
    if not path.parts:
        raise InputError("sentences is empty. Name a text file, a table or dataset/split.")
    if path.suffix or path.parts[0] not in SPLITS:
        if path.suffix.lower() in ("", ".txt") and not column:
            lines = list(filter(None, map(str.strip, tables.read_lines(path, encoding))))
            if 2 * sum("\t" in line for line in lines) <= len(lines):
                return [*map(_unquoted, lines)], name, sharing_terms(name, "")
        sides = [PAIR_ROLES[side] for side in SENTENCES]
        expected = [column, *tables.aliases(_NAMES, PAIR_ROLES["id"], *sides)]
        table = tables.read_table(source, expected=expected, encoding=encoding)
        if column or not all(tables.candidates(table, side) for side in sides):
            return table.frame[_column(table, column)].tolist(), name, sharing_terms(name, "")
    try:
        split = read_split(source, "", data_dir, {"encoding": encoding}, labelled=False)
    except InputError:  # Ids and labels serve here only to recognise a split, and so its terms.
        columns = {"id": "", "label": "", "encoding": encoding}
        split = read_split(source, "", data_dir, columns, labelled=False)
    warn(*split.warnings)
    return split.pairs[SENTENCES].to_numpy().ravel().tolist(), split.name, split.terms


def _unquoted(line: str) -> str:
    return quoted[1].replace('""', '"') if (quoted := _QUOTED.fullmatch(line)) else line


def _column(table: tables.Table, column: str) -> str:
    keys = [table.column(column)] if column else tables.candidates(table, _NAMES)
    keys = keys or list(table.columns)
    if len(keys) > 1:
        problem = (
            "which column holds the sentences? If each whole line is one sentence, end the file's "
            "name in .txt."
        )
        raise tables.ask_for_columns(table, problem, {}, column=tables.Blank("the sentences"))
    if table.has_header:
        note(f"The sentences are those in the column {keys[0]!r}.")
    return keys[0]
