"""The tokeniser behind PAWS-QQP. The expected tokens are NLTK 3.2.5's, under Python 2.7."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paws_utils._tables import read_table
from paws_utils.pairs._qqp import FILE_NAMES, read_index, read_questions
from paws_utils.pairs._qqp.tokens import tokenize

CASES = [
    ("", ""),
    (
        "Don't they know we'll pay the tailor's $3.50, or 1,200 yen?",
        "Do n't they know we 'll pay the tailor 's $ 3.50 , or 1,200 yen ?",
    ),
    ('She said "stop" (twice) -- why?', "She said `` stop '' ( twice ) -- why ?"),
    ("“Curly” quotes aren’t ‘straight’.", "“ Curly ” quotes aren ’ t ‘ straight ’ ."),
    (
        "I cannot say; 'tis gonna rain, wanna bet?",
        "I can not say ; 't is gon na rain , wan na bet ?",
    ),
    ("Rain fell. Roads flooded. Why?", "Rain fell . Roads flooded . Why ?"),
    ("Is tea vs. coffee a U.S. quarrel?", "Is tea vs. coffee a U.S. quarrel ?"),
    ("We left the U.S. The voyage was long.", "We left the U.S . The voyage was long ."),
    ("We left the U.S. Carefully we packed.", "We left the U.S . Carefully we packed ."),
    ("Ask Mr. Quill or the ex-gov. about it.", "Ask Mr. Quill or the ex-gov . about it ."),
    ("Was it J. Quill or plan B. Nobody knows.", "Was it J. Quill or plan B . Nobody knows ."),
    ("Take vitamin C. Water helps.", "Take vitamin C. Water helps ."),
    (
        "It ranks 3. in size and came 2. Then it fell.",
        "It ranks 3. in size and came 2 . Then it fell .",
    ),
    ("Read section 5. International law applies.", "Read section 5. International law applies ."),
    ("Wait... The kettle... boils.. and then", "Wait ... The kettle ... boils.. and then"),
    ("(It rained.) We left.", "( It rained . ) We left ."),
    ('He wrote "go." Then he left.', "He wrote `` go . '' Then he left ."),
    ("He wrote “go.” Then he left.", "He wrote “ go. ” Then he left ."),
    ("Really?! Yes.No. maybe", "Really ? ! Yes.No . maybe"),
    ("a,,b at 10:30, then:", "a , ,b at 10:30 , then :"),
    ("One line.\nAnother line.", "One line . Another line ."),
    ("the twins' 'odd' hats", "the twins ' 'odd ' hats"),
    ("x,٣ and cannoté", "x , ٣ and can not é"),
    ("wanna\xa0go", "wanna go"),
]


@pytest.mark.parametrize(("text", "tokens"), CASES)
def test_tokens_are_those_of_the_old_nltk(text, tokens):
    assert tokenize(text) == tokens.split()


@given(st.lists(st.sampled_from([*" .,:?!'()-’é3\n", "U.S.", "n't", "The", "J", "cannot"])))
def test_only_white_space_changes(pieces):
    text = "".join(pieces)
    assert "".join(tokenize(text)) == "".join(text.split())


def test_every_word_that_the_index_takes_from_a_question_at_hand(data_dir):
    """Rows that cannot be rebuilt whole still show some tokens of the questions at hand."""
    texts = read_questions([data_dir / "qqp" / "dev.tsv", data_dir / "qqp" / "test.tsv"])
    expected = {}
    for split, index in read_index(data_dir / "paws_qqp_index").items():
        sound = read_table(data_dir / "paws_qqp" / FILE_NAMES[split]).frame
        for side in "12":
            columns = index["qid" + side], index["sentence" + side], sound["sentence" + side]
            for own, items, sentence in zip(*columns, strict=True):
                for item, word in zip(items.split("/"), sentence.split(), strict=True):
                    pieces = tuple(re.findall(r"(\d+),(\d+)", item) or [(own, item)])
                    if all(qid in texts for qid, _ in pieces):
                        expected[pieces] = word
    tokens = {qid: tokenize(texts[qid]) for qid in {q for pieces in expected for q, _ in pieces}}
    assert (len(tokens), len(expected)) == (1158, 13_731)
    found = {pieces: "".join(tokens[q][int(at)] for q, at in pieces) for pieces in expected}
    assert found == expected
