"""The rules of a challenge set, and make_challenge."""

import csv
import doctest
import json
import os
import re
from importlib.util import find_spec

import pandas as pd
import pytest

import paws_utils as paws
from paws_utils.challenge import RULES, cues, parser, rewrite
from paws_utils.pairs import load_sentences
from support import require

# What each rule makes of a sentence; "" where it has to leave it alone.
EXAMPLES = {
    "swap_roles": {
        "The dog bit a postman.": "A postman bit the dog.",
        "Why did Google buy YouTube?": "Why did YouTube buy Google?",
        "Is Paris larger than Rome?": "Is Rome larger than Paris?",
        "Ann married Bob.": "",
    },
    "swap_phrases": {
        "Book a flight from Paris to Rome.": "Book a flight from Rome to Paris.",
        "How do I convert a string to an integer?": "How do I convert an integer to a string?",
        "Print the name of the owner.": "Print the owner of the name.",
        "The road runs from Paris to Rome.": "",
    },
    "swap_words": {
        "The teachers gave books to the pupils.": "The pupils gave books to the teachers.",
        "A red car hit a blue van.": "A blue car hit a red van.",
        "We sold 3 chairs and 5 tables.": "We sold 5 chairs and 3 tables.",
        "The cats and the dogs slept.": "",
        "The winners are the losers.": "",
    },
    "negate": {
        "The shop opens on Sundays.": "The shop does not open on Sundays.",
        "Delete my account.": "Do not delete my account.",
        "Which foods should I eat?": "Which foods should I not eat?",
        "The order was not shipped.": "The order was shipped.",
        "Is the shop open?": "Is the shop not open?",
        "Should I turn on the heater?": "Should I not turn on the heater?",
        "Does the plan include roaming?": "Does the plan not include roaming?",
        "how do i reset my password": "how do i not reset my password",
        "why does my phone get hot": "why does my phone not get hot",
        "if my card is lost what should i do": "if my card is lost what should i not do",
        "how to reset a password": "how not to reset a password",
        "why isn't my phone charging": "why is my phone charging",
        "delete account": "do not delete account",
        "dim the lights": "do not dim the lights",
        "don't cancel my order": "cancel my order",
        "how long does it take": "",
        "is it on or off": "",
        "isn't it late": "",
        "billing: what is the monthly fee": "",
        "upload speed is slow": "",
    },
    "change_number": {
        "Set a timer for 10 minutes.": "Set a timer for 13 minutes.",
        "Is there a five hour delay?": "Is there an eight hour delay?",
        "set an alarm for 11 am": "set an alarm for 4 am",
        "It takes about 100 days.": "",
    },
    "change_name": {
        "Will it rain in London on Friday?": "Will it rain in London on Monday?",
        "will it rain in london": "will it rain in paris",
        "Who was Alan Turing?": "Who was Kiran Nair?",
    },
    "opposite": {
        "Turn on the lights.": "Turn off the lights.",
        "Is the heating on?": "Is the heating off?",
        "is the gate open by default": "is the gate closed by default",
        "should i turn on the heater": "should i turn off the heater",
        "Is it safe or not?": "",
        "which is better tea or coffee": "",
        "Is this an open question?": "",
        "Where can I find a cheap hotel?": "Where can I find an expensive hotel?",
        "How large is the room?": "",
    },
    "swap_conjuncts": {
        "Cats and dogs are welcome.": "Dogs and cats are welcome.",
        "Should I learn Java or Python?": "Should I learn Python or Java?",
        "Ann and Bob are 30 and 40, respectively.": "",
        "We visited France, Spain and Italy.": "We visited Spain, France and Italy.",
        "Compare the Basic and Premium modes.": "",
        "She took the pill and fell ill.": "",
    },
    "swap_apposition": {
        "The mayor, Ann Lee, spoke first.": "Ann Lee, the mayor, spoke first.",
        "We met Ann Lee, the mayor, and a baker.": "",
    },
    "swap_owner": {
        "The firm's history is short.": "The history of the firm is short.",
        "The coast of Peru is dry.": "Peru's coast is dry.",
        "The city of Lima is dry.": "",
        "The firm's investigation ended.": "",
    },
    "move_source": {
        "The road was closed, the police said.": "The police said the road was closed.",
        "The police said that the road was closed.": "The road was closed, the police said.",
        "Ann said she was ill.": "",
    },
    "move_adverbial": {
        "She was born in Leeds in 1950.": "She was born in 1950 in Leeds.",
        "In 1999, the firm moved to Leeds.": "The firm moved to Leeds in 1999.",
        "What should I do if my card is lost?": "If my card is lost, what should I do?",
        "On Monday, Ann said that Bob had left.": "Ann, on Monday, said that Bob had left.",
        "Ann said that Bob had left on Monday.": "",
        "book a table at 8 pm": "",
    },
    "move_particle": {
        "Turn off the lights.": "Turn the lights off.",
        "Turn it off.": "",
    },
    "change_voice": {
        "The dog chased two cats.": "Two cats were chased by the dog.",
        "The novel was written by Jane Austen in 1813.": "Jane Austen wrote the novel in 1813.",
        "The room has a balcony.": "",
    },
    "contract": {
        "What is the capital of Peru?": "What's the capital of Peru?",
        "I don’t have a receipt.": "I do not have a receipt.",
        "It's been raining all day.": "It has been raining all day.",
        "where's my parcel been": "where has my parcel been",
        "That's a ladder.": "That is a ladder.",
        "It's closed now.": "",
        "what's it mean": "",
        "why don't you answer": "",
        "Why don't you answer?": "",
        "I know what it is.": "",
    },
    "spell_number": {
        "Set a timer for 10 minutes.": "Set a timer for ten minutes.",
        "How do I install Windows 10 updates?": "",
    },
    "synonym": {
        "Where can I buy a ticket?": "Where can I purchase a ticket?",
        "Show me a cheap hotel.": "Show me an inexpensive hotel.",
    },
    "reword": {
        "How do I close my account?": "How can I close my account?",
        "Turn off the lights.": "Switch off the lights.",
        "I need a cable that fits.": "I need a cable which fits.",
        "Which is the faster, Java or C?": "",
    },
    "add_filler": {
        "Turn on the lights.": "Please turn on the lights.",
        "How do I reset my password?": "How exactly do I reset my password?",
        "how do i reset my password": "how exactly do i reset my password",
        "How old is the car?": "",
    },
    "add_link": {
        "I think you sent the wrong size.": "I think that you sent the wrong size.",
        "What should I do to get a refund?": "What should I do in order to get a refund?",
        "Delete all the files.": "Delete all of the files.",
    },
}
SENTENCES = [sentence for examples in EXAMPLES.values() for sentence in examples]


@pytest.fixture(autouse=True)
def needs_the_parser():
    require(find_spec("en_core_web_sm"), "needs spaCy's en_core_web_sm")


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.__name__)
def test_a_rule_makes_its_examples(rule):
    for sentence, expected in EXAMPLES[rule.__name__].items():
        made = list(rule(parser()(sentence)))
        assert expected in made if expected else not made, (sentence, made)


def edits(doc):
    """Run every rule, and name the text if one fails."""
    try:
        return {(label, edit) for rule, label in RULES.items() for edit in rule(doc)}
    except Exception as error:
        error.add_note(f"The text was {doc.text!r}.")
        raise


@pytest.mark.parametrize(
    "text",
    [
        "Is the gate open by default?",
        "Should I turn on the heater?",
        "Does the plan include roaming?",
        "How do I close my account?",
        "When will the refund arrive?",
        "Where can I find the form?",
        "Compare the two modes.",
        "Book a flight from Paris to Rome.",
    ],
)
def test_a_question_or_command_gets_the_same_edits_however_it_is_typed(text):
    written = edits(parser()(text))
    assert any(label == 0 for label, _ in written)
    for typed in (str.lower, lambda text: text[:-1], lambda text: text[:-1].lower()):
        doc = parser()(typed(text))
        assert doc.text == typed(text)
        assert edits(doc) == {(label, typed(edit)) for label, edit in written}


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.__name__)
def test_a_rule_does_not_fail_whatever_role_the_parser_gives_a_word(rule):
    made = set()
    for doc in parser().pipe(["", "?", *EXAMPLES[rule.__name__]]):
        made.update(rule(doc))
        for token in doc:
            parsed_role = token.dep_
            for role in (*parser().get_pipe("parser").labels, parsed_role):
                token.dep_ = role
                made.update(rule(doc))
    assert made
    assert all(edit.strip() for edit in made)


def cells(file):
    text = file.read_text(encoding="utf-8-sig")
    if file.suffix == ".json":
        return map(json.loads, re.findall(r'"(?:[^"\\]|\\.)*"', text))
    if file.suffix == ".csv" and "\t" not in text[:200]:
        return (cell for row in csv.reader(text.splitlines()) for cell in row)
    return re.split(r"[\t\r\n]", text)


@pytest.mark.slow
def test_no_real_sentence_makes_a_rule_fail(data_dir):
    """Parsing all takes minutes, so this takes every 10th unless PAWS_ALL_SENTENCES is set."""
    files = [f for f in data_dir.rglob("*") if f.suffix in (".tsv", ".csv", ".txt", ".json")]
    texts = {cell.strip() for file in files for cell in cells(file)}
    # Sentences of like length are parsed faster together.
    sentences = sorted((len(t), t) for t in texts if " " in t and re.search(r"[^\W\d]", t))
    assert len(sentences) > 150_000
    chosen = [text for _, text in sentences[:: 1 if os.environ.get("PAWS_ALL_SENTENCES") else 10]]
    edited = sum(bool(edits(doc)) for doc in parser().pipe(chosen, batch_size=128))
    assert edited > len(chosen) / 2


def test_a_seed_gives_one_balanced_set():
    first, again, other = (paws.make_challenge(SENTENCES, seed=seed) for seed in (1, 1, 2))
    assert list(first) == ["id", "sentence1", "sentence2", "label", "rule", "provenance"]
    assert first.equals(again)
    assert not first.equals(other)
    assert first["label"].mean() == 0.5
    assert set(first["sentence1"]) <= set(SENTENCES)


def test_the_two_parts_share_no_sentence_in_any_word_order():
    train, test = (paws.make_challenge(SENTENCES, part=part) for part in ("train", "test"))
    assert set(train["sentence1"]).isdisjoint(test["sentence1"])
    turned = {" ".join(text.split()[::-1]): text for text in SENTENCES}
    assert [turned[text] for text in load_sentences([*turned], part="test")] == list(
        load_sentences(SENTENCES, part="test")
    )
    with pytest.raises(paws.InputError, match="Unknown part"):
        paws.make_challenge(SENTENCES, part="dev")


def test_rules_can_be_left_out_by_name():
    used = set(paws.make_challenge(SENTENCES)["rule"])
    assert used - set(paws.make_challenge(SENTENCES, leave_out="opposite")["rule"]) >= {"opposite"}
    with pytest.raises(paws.InputError, match=r"Unknown rule.*negate"):
        paws.make_challenge(SENTENCES, leave_out=["negation"])


def test_sentences_that_the_rules_do_not_suit_are_named():
    with pytest.raises(paws.InputError, match="needs both paraphrases and other pairs"):
        paws.make_challenge(["Guten Morgen."])
    with pytest.warns(UserWarning, match="only English"):
        german = "Heute fahren wir wieder nach Hause, weil morgen Schule ist, Nummer "
        paws.make_challenge([*EXAMPLES["reword"], *(german + letter for letter in "bcdefgh")])


@pytest.mark.parametrize("function", [parser, rewrite, cues])
def test_the_examples_in_the_docstrings_run(function):
    names = {"parser": parser, "rewrite": rewrite, "cues": cues, "pd": pd}
    example = doctest.DocTestParser().get_doctest(function.__doc__, names, "example", None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted > failed == 0
