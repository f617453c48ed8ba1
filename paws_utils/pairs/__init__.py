"""Labelled sentence pairs: loading a split, and describing it."""

from paws_utils.pairs._datasets import SPLIT_ALIASES as SPLIT_ALIASES
from paws_utils.pairs._datasets import SPLITS as SPLITS
from paws_utils.pairs._datasets import split_name as split_name
from paws_utils.pairs._describe import (
    describe_split,
    export_pairs,
    find_oddities,
    plot_by_label,
    word_measures,
)
from paws_utils.pairs._groups import SENTENCES as SENTENCES
from paws_utils.pairs._groups import link_groups as link_groups
from paws_utils.pairs._groups import sentence_numbers as sentence_numbers
from paws_utils.pairs._groups import shares_sentence as shares_sentence
from paws_utils.pairs._load import load_entry as load_entry
from paws_utils.pairs._load import load_pairs
from paws_utils.pairs._load import load_training as load_training
from paws_utils.pairs._qqp.rebuild import rebuild_paws_qqp
from paws_utils.pairs._read import USUAL_NAMES as USUAL_NAMES
from paws_utils.pairs._read import named_column as named_column
from paws_utils.pairs._split import Split

__all__ = [
    "Split",
    "describe_split",
    "export_pairs",
    "find_oddities",
    "load_pairs",
    "plot_by_label",
    "rebuild_paws_qqp",
    "word_measures",
]
