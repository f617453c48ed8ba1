"""Labelled sentence pairs: loading a split, and describing it."""

from paws_utils.pairs._datasets import SPLIT_ALIASES, SPLITS, split_name
from paws_utils.pairs._describe import (
    describe_split,
    export_pairs,
    find_oddities,
    plot_by_label,
    word_measures,
)
from paws_utils.pairs._groups import SENTENCES, link_groups, sentence_numbers, shares_sentence
from paws_utils.pairs._load import grouped, load_entry, load_pairs, load_training, read_split
from paws_utils.pairs._qqp import rebuild_paws_qqp
from paws_utils.pairs._read import PAIR_ROLES
from paws_utils.pairs._split import Split, sharing_terms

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
