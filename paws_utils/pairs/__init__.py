"""Labelled sentence pairs: loading a split, and describing it."""

from paws_utils.pairs._describe import describe_split, export_pairs, find_oddities
from paws_utils.pairs._load import load_pairs
from paws_utils.pairs._measures import word_measures
from paws_utils.pairs._plots import plot_by_label
from paws_utils.pairs._rebuild import rebuild_paws_qqp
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
