"""The one way in for users' files: bytes to text, text to rows, and rows to named roles.

Every cell stays text until a caller asks. A reader acts on evidence, and asks about the rest.
"""

from paws_utils._tables._cells import (
    as_text,
    each_cell,
    id_key,
    id_keys,
    is_absent,
    is_among,
    name_key,
    once_for_each,
    parse_classes,
    parse_labels,
    parse_numbers,
    positions,
    read_words,
    runs_backwards,
    shared_start,
    translate,
    word_key,
)
from paws_utils._tables._columns import Meaning, aliases, assign_roles, candidates, fits
from paws_utils._tables._formats import Source, read_content, read_lines, read_sheets, shown_source
from paws_utils._tables._header import find_header, read_table, to_table
from paws_utils._tables._questions import (
    Blank,
    answers_go_in,
    ask_for_columns,
    paste,
    question,
    refuse_unfilled,
    rewriting_answers,
)
from paws_utils._tables._sheet import LIMITS, Sheet, check_limit, check_sentences, row_list
from paws_utils._tables._table import Column, Table
