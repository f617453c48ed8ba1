"""Challenge sets: labelled pairs that rules make from any English sentences."""

from paws_utils.challenge._balance import balance, cues
from paws_utils.challenge._corrections import apply_corrections
from paws_utils.challenge._grammar import rewrite
from paws_utils.challenge._make import RULES, apply_rules, make_challenge
from paws_utils.challenge._parser import parser

__all__ = [
    "RULES",
    "apply_corrections",
    "apply_rules",
    "balance",
    "cues",
    "make_challenge",
    "parser",
    "rewrite",
]
