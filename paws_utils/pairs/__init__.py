"""Sentence pairs: loading a split, describing it, and having some of it labelled."""

from typing import TYPE_CHECKING

from paws_utils._core.lazy import lazy_names
from paws_utils.pairs._datasets import KNOWN, SPLIT_ALIASES, SPLITS, split_name
from paws_utils.pairs._drawn import refuse_drawn
from paws_utils.pairs._groups import SENTENCES, link_groups, sentence_numbers
from paws_utils.pairs._load import load_pairs, need_labels, renamed
from paws_utils.pairs._overlap import english_originals, need_originals, shares_sentence
from paws_utils.pairs._roles import PAIR_ROLES
from paws_utils.pairs._sample import limited
from paws_utils.pairs._split import Preparation, Split, sharing_terms

if TYPE_CHECKING:
    from paws_utils._stats.strata import draw_to_label, estimate_from_labels, threshold_from_labels
    from paws_utils.pairs._describe import (
        describe_split,
        export_pairs,
        find_oddities,
        plot_by_label,
        word_measures,
    )
    from paws_utils.pairs._labelling import Labelling, collect_labels
    from paws_utils.pairs._qqp import rebuild_paws_qqp
    from paws_utils.pairs._sentences import load_sentences
    from paws_utils.pairs._training import load_entries, load_training, soft_labels
else:
    __getattr__ = lazy_names(
        __name__,
        {
            "_describe": [
                "describe_split",
                "export_pairs",
                "find_oddities",
                "plot_by_label",
                "word_measures",
            ],
            "_labelling": [
                "Labelling",
                "collect_labels",
                "draw_to_label",
                "estimate_from_labels",
                "threshold_from_labels",
            ],
            "_qqp": ["rebuild_paws_qqp"],
            "_sentences": ["load_sentences"],
            "_training": ["load_entries", "load_training", "soft_labels"],
        },
    )

# The public names. The others above are for the kit's other packages.
__all__ = [
    "Labelling",
    "Split",
    "collect_labels",
    "describe_split",
    "draw_to_label",
    "estimate_from_labels",
    "export_pairs",
    "find_oddities",
    "load_pairs",
    "load_sentences",
    "plot_by_label",
    "rebuild_paws_qqp",
    "threshold_from_labels",
    "word_measures",
]
