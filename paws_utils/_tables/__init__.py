"""The one reader for the tables that users bring. Every cell stays text until a caller asks."""

from paws_utils._tables._cells import (
    class_of,
    each_cell,
    id_key,
    id_keys,
    is_absent,
    name_key,
    parse_classes,
    parse_labels,
    parse_numbers,
    read_words,
    runs_backwards,
    translate,
    word_key,
)
from paws_utils._tables._columns import (
    Column,
    Table,
    aliases,
    assign_roles,
    candidates,
    fits,
    pattern_matches,
    rivals,
)
from paws_utils._tables._formats import Source, read_content, read_sheets, read_text, shown_source
from paws_utils._tables._header import read_table, repeated_headers, to_table
from paws_utils._tables._sheet import LIMITS, Sheet, check_limit, row_list
