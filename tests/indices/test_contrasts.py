"""The kinds of word that two texts differ in."""

import re
from pathlib import Path

import pytest

from paws_utils._text_indices import contrasts
from support import require

WORDNET = Path("/usr/share/wordnet")


def antonyms():
    """Make opposites.txt: the licence, then each two single words that WordNet opposes."""
    lines = {}
    for part in ("adj", "adv", "noun", "verb"):
        text = (WORDNET / f"data.{part}").read_text().splitlines()
        synsets = {line[:8]: line.split(" | ")[0].split() for line in text if line[0] != " "}
        inflected = (WORDNET / f"{part}.exc").read_text().splitlines()
        forms = {}
        for form, base, *_ in map(str.split, inflected):
            forms.setdefault(base, []).append(form)
        for fields in synsets.values():
            for target, one, other in re.findall(r"! (\d{8}) \w (\w\w)(\w\w)", " ".join(fields)):
                pair = fields[2 + 2 * int(one, 16)], synsets[target][2 + 2 * int(other, 16)]
                pair = sorted(word.partition("(")[0] for word in pair)
                if re.fullmatch("[a-z]+", "".join(pair)):
                    sides = ("/".join([word, *forms.get(word, [])]) for word in pair)
                    lines[" ".join([part, *sides])] = None
    licence = [f"# {line[4:].strip()}".strip() for line in text if line[0] == " "]
    return "\n".join([*licence, *sorted(lines)]) + "\n"


def test_the_opposites_are_wordnets():
    require(WORDNET.is_dir(), "needs WordNet: apt install wordnet-base")
    assert Path(contrasts.__file__).with_name("opposites.txt").read_text() == antonyms()


@pytest.mark.parametrize(
    ("first", "second", "kinds"),
    [
        ("He is guilty.", "He is not guilty.", "negations"),
        ("It works.", "It doesn’t work.", "negations"),
        ("A dog barks and a cat runs.", "No dog barks and no cat runs.", "negations"),
        ("It is neither red nor blue.", "It is red or blue.", "negations"),
        ("I can't go.", "I cannot go.", ""),
        ("I wo n't go .", "I will not go.", ""),
        ("She never calls.", "She does not call.", ""),
        ("He is not guilty.", "He is innocent.", ""),
        ("It is possible.", "It is not impossible.", ""),
        ("It is not true that he did not pay.", "It is true that he did pay.", ""),
        ("He did not know that it was not so.", "He knew that it was so.", "negations"),
        ("It is not only red.", "It is red.", ""),
        ("He is guilty.", "He is innocent.", "opposites"),
        ("He is not guilty.", "He is not innocent.", "opposites"),
        ("They bought the larger one.", "They sold the smaller one.", "opposites"),
        ("The list is sorted.", "The list is unsorted.", "opposites"),
        ("There is no man.", "There is a woman.", "negations opposites"),
        ("Wait 10 minutes.", "Wait 13 minutes.", "numbers"),
        ("Pay 1,000 for two.", "Pay 1000 for 2.", ""),
        ("It opens on Friday.", "It opens on Monday.", "names"),
        ("It opens in Kyiv.", "It opens in Kiyiv.", ""),
        ("You may go.", "You must go.", "modals"),
        ("You may go.", "You can go.", ""),
        ("All birds fly.", "Some birds fly.", "quantifiers"),
        ("Each bird flies.", "Every bird flies.", ""),
        ("", "猫", ""),
    ],
)
def test_each_kind_is_found_in_either_order(first, second, kinds):
    found = contrasts.contrast(first, second)
    assert " ".join(kind for kind in contrasts.KINDS if found[kind]) == kinds
    assert contrasts.contrast(second, first) == found
