"""Labelled sentence pairs: loading a split, and describing it."""

from paws_utils.pairs._load import load_pairs
from paws_utils.pairs._measures import word_measures
from paws_utils.pairs._split import Split

__all__ = ["Split", "load_pairs", "word_measures"]
