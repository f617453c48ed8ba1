"""Sentence pairs: loading a split, describing it, and having some of it labelled."""

from paws_utils.pairs._describe import (
    describe_split,
    export_pairs,
    find_oddities,
    plot_by_label,
    word_measures,
)
from paws_utils.pairs._labelling import Labelling, collect_labels
from paws_utils.pairs._load import load_pairs
from paws_utils.pairs._qqp import rebuild_paws_qqp
from paws_utils.pairs._sentences import load_sentences
from paws_utils.pairs._split import Split

__all__ = [name for name in dir() if not name.startswith("_")]

# For the kit's other packages only.
from paws_utils.pairs._datasets import KNOWN, SPLIT_ALIASES, SPLITS, split_name
from paws_utils.pairs._groups import (
    SENTENCES,
    english_originals,
    link_groups,
    need_originals,
    sentence_numbers,
    shares_sentence,
)
from paws_utils.pairs._labelling import refuse_drawn
from paws_utils.pairs._load import (
    grouped,
    load_entries,
    load_training,
    need_labels,
    read_split,
    renamed,
)
from paws_utils.pairs._read import PAIR_ROLES, soft_labels
from paws_utils.pairs._sample import limited
from paws_utils.pairs._split import Preparation, sharing_terms
