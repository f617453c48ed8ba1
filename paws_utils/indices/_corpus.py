"""The documents of a corpus file, for LSA."""

from pathlib import Path

from paws_utils._errors import InputError, count, some
from paws_utils._fingerprint import record_input
from paws_utils._tables import read_table
from paws_utils._tables._encoding import to_utf8
from paws_utils._tables._limits import check_limit
from paws_utils._text import words
from paws_utils._workspace import resolve, shown_path

_TEXT_COLUMNS = (
    *("text", "document", "paragraph", "sentence", "target", "response"),
    *("sentence1", "sentence2", "question1", "question2"),
)
_FEWEST_WORDS = 3
_FIX = "Give a .txt file with one document a line, or a table with a column named text."


def read_corpus(path: str | Path) -> tuple[list[str], list[str]]:
    """Return the documents, and notes on what was read.

    They are the lines of a .txt file, or the cells of a table's columns of text.
    """
    file, source = resolve(path), shown_path(path)
    if file.name.lower().endswith(".txt.gz"):
        raise InputError(f"{source} is packed. Unpack it, and name the .txt file.")
    # The table reader would take the commas of prose for delimiters.
    is_prose = file.suffix.lower() in (".txt", "") and file.is_file()
    cells, notes = _lines(file, source) if is_prose else _cells(file)
    documents = [text for text in cells if words(text)]
    if len(set(documents)) < 2:
        raise InputError(f"{source} holds fewer than two documents, too few for LSA. {_FIX}")
    notes.append(
        f"Read {count(len(documents), 'document')} from {source}, and left out "
        f"{len(cells) - len(documents):,} with no word."
    )
    return documents, notes


def _lines(file: Path, source: str) -> tuple[list[str], list[str]]:
    check_limit(source, file.stat().st_size, "bytes")
    try:
        content, notes = to_utf8(record_input(file).read_bytes(), source)
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}. Check its permissions.") from None
    return content.decode().removesuffix("\n").split("\n"), notes


def _cells(file: Path) -> tuple[list[str], list[str]]:
    table = read_table(file, expected=_TEXT_COLUMNS)
    named = [column for name in _TEXT_COLUMNS if (column := table.column(name))]
    columns = named or [
        str(name)
        for name, cells in table.frame.items()
        if cells.head(1000).map(lambda text: len(words(text))).median() >= _FEWEST_WORDS
    ]
    if not columns:
        raise InputError(f"{table.source} has no column of text. {_FIX}")
    notes = [*table.notes, f"Each cell under {some(columns)} is one document for LSA."]
    return [text for column in columns for text in table.frame[column].tolist()], notes
