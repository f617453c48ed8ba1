"""The one reader for the tables that users bring. Every cell stays text until a caller asks."""

from paws_utils._tables._cells import (
    id_key,
    id_keys,
    is_absent,
    name_key,
    parse_labels,
    parse_numbers,
)
from paws_utils._tables._delimited import read_delimited as read_delimited
from paws_utils._tables._encoding import to_utf8 as to_utf8
from paws_utils._tables._formats import read_sheets
from paws_utils._tables._header import Table, read_table, to_table
from paws_utils._tables._sheet import LIMITS as LIMITS
from paws_utils._tables._sheet import Sheet
from paws_utils._tables._sheet import check_limit as check_limit
from paws_utils._tables._sheet import row_list as row_list

__all__ = [
    "Sheet",
    "Table",
    "id_key",
    "id_keys",
    "is_absent",
    "name_key",
    "parse_labels",
    "parse_numbers",
    "read_sheets",
    "read_table",
    "to_table",
]
