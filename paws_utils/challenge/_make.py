"""From sentences to pairs.

A rule takes a parsed text and yields each edit that it is sure of. Where it is unsure it yields
nothing, since a wrong label costs more than a missing pair.
"""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils._core.checks import Names, Text, Whole, checked
from paws_utils._core.errors import InputError, count, unknown
from paws_utils._core.notes import warn
from paws_utils._tables import Source
from paws_utils.challenge import _changes, _moves, _negation, _swaps, _wording
from paws_utils.challenge._balance import balance
from paws_utils.challenge._parser import parser
from paws_utils.pairs import load_sentences

Rule = Callable[[Any], Iterator[str]]

# Each rule with the label of its pairs.
RULES: dict[Rule, int] = {
    _swaps.swap_roles: 0,
    _swaps.swap_phrases: 0,
    _swaps.swap_words: 0,
    _negation.negate: 0,
    _changes.change_number: 0,
    _changes.change_name: 0,
    _changes.opposite: 0,
    _moves.swap_conjuncts: 1,
    _moves.swap_apposition: 1,
    _moves.swap_owner: 1,
    _moves.move_source: 1,
    _moves.move_adverbial: 1,
    _moves.move_particle: 1,
    _moves.change_voice: 1,
    _wording.contract: 1,
    _wording.spell_number: 1,
    _wording.synonym: 1,
    _wording.reword: 1,
    _wording.add_filler: 1,
    _wording.add_link: 1,
}
COLUMNS = ["id", "sentence1", "sentence2", "label", "rule"]
_NOT_ENGLISH = (
    'These sentences may not be English: few of their words are ones such as "the" and "of". The '
    "rules suit only English."
)


@checked
def make_challenge(
    sentences: Source | list[str],
    *,
    seed: Whole = 0,
    column: Text = "",
    data_dir: str | Path = "",
    encoding: Text = "",
    max_sentences: Whole = 2000,
    part: Text = "",
    rules: Mapping[Rule, int] = RULES,
    leave_out: Names = (),
) -> pd.DataFrame:
    """Make the table of challenge.csv: pairs whose overlap and length do not tell their label.

    Parameters
    ----------
    sentences : a list, a text file with one a line, a table or `dataset/split`
    seed : decides every draw at random
    column : a table's column of sentences, if its name does not tell
    data_dir : where the data sets are; empty for $PAWS_DATA_DIR, else the cache
    encoding : that of a file that is not Unicode, such as cp1252, if the guess is wrong
    max_sentences : of more sentences, this many are drawn at random; 0 takes all
    part : "train" or "test", for two sets that share no sentence
    rules : each rule with the label of its pairs
    leave_out : names of rules that are not to be used

    Examples
    --------
    >>> float(make_challenge("sample/train", part="test")["label"].mean())
    0.5
    """
    reading: dict[str, Any] = {"column": column, "encoding": encoding, "part": part}
    source = load_sentences(sentences, data_dir, limit=max_sentences, seed=seed, **reading)
    made = apply_rules(source, rules, seed=seed, leave_out=leave_out)
    warn(*source.attrs["warnings"], *made.attrs.pop("warnings"))
    return balance(made, seed=seed)


def short_hash(text: str) -> str:
    """Name a text, in the same way in every run, and so that no spreadsheet sees a number."""
    return "s" + hashlib.sha256(text.encode()).hexdigest()[:10]


@checked
def apply_rules(
    sentences: "pd.Series[str]",
    rules: Mapping[Rule, int] = RULES,
    *,
    seed: Whole = 0,
    leave_out: Names = (),
) -> pd.DataFrame:
    """Make at most one pair for each rule and each sentence from `load_sentences`.

    The other parameters are those of `make_challenge`. The table's `attrs` hold `warnings`.

    Examples
    --------
    >>> from paws_utils.pairs import load_sentences
    >>> pairs = apply_rules(load_sentences(["Turn on the lights."]))
    >>> pairs.loc[pairs["rule"] == "opposite", "sentence2"].item()
    'Turn off the lights.'
    """
    names = [rule.__name__ for rule in rules]
    if strangers := set(leave_out) - set(names):
        raise unknown("rule", min(strangers), names)
    rules = {rule: label for rule, label in rules.items() if rule.__name__ not in leave_out}
    rows: list[list[object]] = []
    function_words = []
    for doc in parser().pipe(sentences, batch_size=100):
        function_words += [token.is_stop for token in doc if token.is_alpha]
        rows += _pairs(doc, rules, seed)
    made = pd.DataFrame(rows, columns=COLUMNS)
    made = made.drop_duplicates("id").sort_values(["label", "rule"], ignore_index=True)
    is_restricted = sentences.attrs.get("terms")
    made["provenance"] = "rule-made (text from paws_qqp)" if is_restricted else "rule-made"
    if made["label"].nunique() < 2:
        raise InputError(
            f"The rules made {count(len(made), 'pair')} from {sentences.name}, but a challenge set "
            "needs both paraphrases and other pairs. Give more sentences in English, or add a rule."
        )
    is_english = sum(function_words) >= 0.2 * len(function_words)
    made.attrs["warnings"] = [] if is_english else [_NOT_ENGLISH]
    return made


def _pairs(doc: Any, rules: Mapping[Rule, int], seed: int) -> Iterator[list[object]]:
    """Yield a row of COLUMNS for each rule that can edit a parsed text."""
    text = doc.text
    for rule, label in rules.items():
        if edits := set(rule(doc)) - {text}:
            # A draw by hash stays the same when other sentences or rules come and go.
            edit = min(edits, key=lambda edit: short_hash(f"{seed}{edit}"))
            yield [f"{short_hash(text)}-{short_hash(edit)[1:7]}", text, edit, label, rule.__name__]
