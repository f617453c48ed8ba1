"""The one parser of free-text answers. A reply that could be read in two ways gets no verdict."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from paws_utils._core.errors import InputError
from paws_utils._core.text import composed
from paws_utils._stats import Floats
from paws_utils._tables import read_words
from paws_utils.scorers._context import Verbatim

# A token of a reply, and the likeliest tokens in its place, each with its log-probability.
Token = tuple[str, Sequence[tuple[str, float]]]
# The words among which a model chooses when it is asked in one way, and what each stands for.
Choice = Mapping[str, float]

# Why a pair is unanswered.
REFUSED, FAILED, CUT_OFF, TOO_LONG, UNCLEAR = "refused", "failed", "cut off", "too long", "unclear"
# If none of so many answers has a verdict, the model or the parser is set up wrongly.
STOP_AFTER = 20

_CLASSES = {
    f"{before}{name}": float("no" not in before)
    for name in ("paraphrase", "paraphrases", "duplicate", "duplicates", "equivalent")
    for before in ("", "a ", "not ", "not a ", "non ", "no ")
}
_USUAL: list[Choice] = [{"yes": 1, "no": 0}, {"true": 1, "false": 0}, {"1": 1, "0": 0}, _CLASSES]

_THINKING = re.compile(
    r"(?i)[<\[◁](?P<end>/?)(?:think(?:ing)?|thought|reasoning)[>\]▷]"
    r"|<\|channel\|>(?:analysis|(?P<final>final<\|message\|>))"
)
_FIELD = re.compile(
    r"""[{,]\s*["'](?P<key>[^"'\n]{1,80})["']\s*:\s*"""
    r"""(?P<value>"(?:[^"\\]|\\.)*+"?|'[^']*'|-?[\w.]+)?"""
)
_WEAK = (
    r"decision|judge?ment|label|prediction|classification|conclusion|result|response|output"
    r"|(?:is|are)?.?(?:paraphrases?|duplicate|equivalent)|(?:is|has|have)?.?same(?:.?meaning)?"
)
_COLON = r"(?: ?\([^()\n]*\))?[*_ ]*[:：]"
# What comes before a label that only repeats the instruction, or tries out an answer.
_SUPPOSED = re.compile(
    r"(?i)\b(?:(?:if|whether|unless|otherwise|else)\b[^.!?\n]*"
    r"|(?:or|wrong|incorrect|initial|first|preliminary|tentative|possible|example)[\"'“*_ ]*)\Z"
)
# A clause in which the model speaks for itself. Any other may deny or doubt what follows.
_CLAUSE = r"(?:^|[.,;:!] |\b(?:so|thus|hence|therefore|but|and|overall|clearly) )[*_]*"
_BELIEF = (
    r"(?:(?:I|we)(?:['’]d| would| will| do| must)?(?: have to| therefore| strongly)? "
    r"(?:think|believe|say|conclude|answer|guess|go with)|I(?:['’]m| am) (?:sure|confident|certain)"
    r"|it (?:seems|appears|follows|is clear)|(?:this|that|which) means)(?: that)?"
)
# "Paraphrases, such as these, ..." starts an essay.
_TOPIC = re.compile(r"(?i)(?:a )?paraphrases?(?:,| \()")
# A base model goes on to make up the next question, and answers that too.
_NEXT_QUESTION = re.compile(r"(?im)^(?:sentence 1|question|q):")
_MARKS = r"(?:```[a-z]*\n|\\text(?:bf)?\{|[^\w{~]|_)*?"
# What may follow a word that is an answer, as against "No words differ" or "A cat sat".
_ALONE = r"""
    (?:(?<=\d)(?=[*_`"'\])}$]*+(?:\.?[*_ \t\r]*(?:\n|\Z)|[ ]\(|<))
      |(?<!\d)(?!(?<=no)\.[ ]\d|\W+wait\b)(?:
        (?=[*_`"'”’»」\])}$]*+[ \t\r]*+(?:\n|\Z|[^\w?？:：=/|&*`"'“‘«$~\[-]|-(?!\w)))
        |(?=[*_`)\]]*[ \t]+(?:(?:they|it|the|this|these|those|there|both|because|since|not|i)\b
          |meanings?[*_.]*(?:\n|\Z)|[*_]*(?:explanation|reason(?:ing)?)[*_]*:))
        |(?:(?<=yes)|(?<=no))(?=[*_]*:)
        |(?<=yes)(?=[ ](?!(?:or|and|if|unless|when|for|means|would|is|to|vs|no)\b)\w)))
"""
_AFTERTHOUGHT = (
    r"""(?:[^\w\s:*"'“‘]|\n"""
    r"""|\b(?:or|and|but|so|wait|actually|maybe|perhaps|rather|i mean|answer is))[ \t*_"'“‘]*"""
)


class Verdict(NamedTuple):
    """A word that answers the question, where it starts in the reply, and what it stands for."""

    word: str
    start: int
    value: float


class Parser:
    """Finds the verdict of a reply among some words, or with a regular expression.

    `labels` is a regular expression for the words that announce a verdict.

    >>> AnswerOptions().parser().read("No words differ. Final answer: **yes**")
    1.0
    """

    def __init__(
        self,
        choices: Sequence[Choice],
        pattern: re.Pattern[str] | None = None,
        labels: str = "answer|verdict",
    ) -> None:
        self.choices, self.pattern = choices, pattern
        self.values = {word: value for choice in choices for word, value in choice.items()}
        self._opening = re.compile(_MARKS + self._word(), re.IGNORECASE)
        self._later = re.compile(_AFTERTHOUGHT + self._word(), re.IGNORECASE)
        self._by_letters = {word.replace(" ", ""): word for word in self.values}
        self._key = re.compile(rf"(?i)(?P<final>final.?)?(?:(?P<strong>{labels})|{_WEAK})")
        self._strong_label = re.compile(
            rf"(?im)(?<![^\W_])(?:final.?)?(?:{labels}){_COLON}|<(?:final.?)?(?:{labels})>"
            rf"|\\boxed\{{|^[#*_ ]*(?:final )?(?:{labels})[*_ ]*(?:\r?$|[-–—=] )"
        )
        # These also lead into prose, so they count only where an answer follows.
        self._weak_label = re.compile(
            rf"(?im)(?:^|(?<=[.!] ))[-#*_ ]*(?:final )?(?:{_WEAK})(?:{_COLON}|\?)"
            rf"|{_CLAUSE}(?:{_BELIEF} )?(?:the|my) (?:final |correct |right |short )?(?:{labels})"
            r"(?: here| to \w+ question)? (?:is|(?:would|should|must|has to|seems to) be)"
            r"(?: (?:clearly|definitely|therefore))?:?"
            rf"|{_CLAUSE}{_BELIEF}"
        )

    def _word(self) -> str:
        """Return the regular expression for an answer that stands alone."""
        longest_first = sorted(self.values, key=len, reverse=True)
        spellings = "|".join(r"[ _-]?".join(map(re.escape, w.split())) for w in longest_first)
        return rf"(?<![^\W_])(?<![-−.](?=\d))(?P<word>{spellings})(?![^\W_])(?x:{_ALONE})"

    def read(self, text: str, *, cut_off: bool = False) -> float:
        """Return the verdict's value, or NaN."""
        verdict = self.find(text, cut_off=cut_off)
        return verdict.value if verdict else math.nan

    def find(self, text: str, *, cut_off: bool = False) -> Verdict | None:
        """Find the verdict. A reply that was `cut_off` may have been thinking aloud still."""
        text = _without_thinking(composed(text))
        if self.pattern:
            *_, last = None, *self.pattern.finditer(text)
            found = [self._verdict(last, last.lastindex or 0) if last else None]
        elif fields := list(self._in_json(text, cut_off)):
            rest = _FIELD.sub(lambda field: "{" * len(field[0]), text)
            found = [*fields, *filter(None, self._in_prose(rest, 0, len(rest), cut_off))]
        else:
            found = self._in_prose(text, 0, len(text), cut_off)
        values = {verdict and verdict.value for verdict in found}
        return found[0] if len(values) == 1 else None

    def weigh(self, text: str, verdict: Verdict, tokens: Sequence[Token]) -> float:
        """Return the mean value by the probabilities at the verdict, or NaN if there are none.

        For yes and no, that is P(yes) / (P(yes) + P(no)). A value with no word among the likeliest
        tokens gets the most that it can have.
        """
        chosen, listed = _token_at(composed(text), verdict, tokens)
        choice = next((choice for choice in self.choices if verdict.word in choice), {})

        def meaning(token: str) -> float | None:
            start = _bare(token)
            is_piece = start and (len(start) > 1 or start == _bare(chosen))
            begun = {value for word, value in choice.items() if is_piece and word.startswith(start)}
            return choice.get(start, begun.pop() if len(begun) == 1 else None)

        if len(listed) < 2 or meaning(chosen) != verdict.value:
            return math.nan
        chances: dict[float | None, float] = defaultdict(float)
        for token, logprob in listed:
            chances[meaning(token)] += math.exp(logprob)
        least = math.exp(min(logprob for _, logprob in listed))
        unlisted = min(least, max(0.0, 1 - sum(chances.values())))
        weights = {v: chances[v] or unlisted for v in choice.values() if not math.isnan(v)}
        total = sum(weights.values())
        return sum(v * weight for v, weight in weights.items()) / total if total else math.nan

    def _verdict(self, match: re.Match[str], group: str | int = "word") -> Verdict | None:
        word = self._by_letters.get(spelling(match[group]).replace(" ", ""))
        if word is None or math.isnan(self.values[word]):
            return None
        return Verdict(word, match.start(group), float(self.values[word]))

    def _in_json(self, text: str, cut_off: bool) -> Iterator[Verdict | None]:
        """Read the outermost fields that are named like a verdict. The JSON may be unfinished."""
        named, depth, end = [], 0, text.find("{")
        for field in _FIELD.finditer(text, end) if end >= 0 else ():
            gap, end = text[end : field.start() + 1], field.end()
            depth += gap.count("{") - gap.count("}") + 100 * (gap.count("[") - gap.count("]"))
            # The answers in a list are those of steps, and any inner one may be followed by more.
            is_outer = depth < (2 if cut_off else 100)
            if field["value"] and is_outer and (key := self._key.fullmatch(field["key"])):
                named.append(((not key["final"], depth), bool(key["strong"]), field.span("value")))
        best = min((rank for rank, _, _ in named), default=None)
        for rank, is_strong, span in named:
            if rank == best:
                found = self._in_prose(text, *span, cut_off=False)
                if found:
                    yield from found
                elif is_strong:
                    yield None

    def _in_prose(self, text: str, start: int, end: int, cut_off: bool) -> list[Verdict | None]:
        """List the last explicit verdict, or else the leading word, and any that follow it."""
        *_, strong = None, *self._strong_label.finditer(text, start, end)
        weak = self._weak_label.finditer(text, strong.end() if strong else start, end)
        found: list[Verdict | None] = []
        # A label of None stands for the start of the reply.
        for label in [strong, *weak]:
            answer = self._opening.match(text, label.end() if label else start, end)
            if not answer or (not label and _TOPIC.match(text, answer.start("word"))):
                continue
            before = text[start : label.start() if label else start]
            if _SUPPOSED.search(before[-200:]):
                found.append(None)
                continue
            found += [self._verdict(answer), *(() if found else self._afterthoughts(answer))]
            if label and "final" not in (before[-6:] + label[0]).lower():
                if cut_off and _bare(before) and _bare(text[answer.end() : end]):
                    found.append(None)
                if question := _NEXT_QUESTION.search(text, start, label.start()):
                    found[:0] = self._in_prose(text, start, question.start(), cut_off=False)
        return found

    def _afterthoughts(self, answer: re.Match[str]) -> Iterator[Verdict | None]:
        """Yield the answers that stand alone after one, as in "yes, no" or "Yes. Actually no"."""
        for later in self._later.finditer(answer.string, answer.end(), answer.endpos):
            if not later["word"].isdigit() or answer["word"].isdigit():
                yield self._verdict(later)


def _without_thinking(text: str) -> str:
    """Blank out the thinking, so that positions hold. If it never ends, nothing is left."""
    opened = None
    for tag in _THINKING.finditer(text):
        if tag["end"] or tag["final"]:
            start = opened or 0  # A chat template may have opened the block, in the prompt.
            text, opened = text[:start].ljust(tag.end(), "\n") + text[tag.end() :], None
        elif opened is None:
            opened = tag.start()
    return text if opened is None else ""


def _token_at(text: str, verdict: Verdict, tokens: Sequence[Token]) -> Token:
    """Find the token where the verdict starts.

    This counts from the end, since some servers list the hidden reasoning's tokens too. It ignores
    spaces, which some leave out of tokens.
    """
    pieces = [_unspaced(token) for token, _ in tokens]
    joined, rest = "".join(pieces), _unspaced(text[verdict.start :])
    needle = rest[: len(verdict.word.replace(" ", ""))]
    place = len(joined)
    for _ in range(rest.count(needle)):
        if (place := joined.rfind(needle, 0, place)) < 0:
            return "", ()
    for piece, token in zip(pieces, tokens, strict=True):
        if (place := place - len(piece)) < 0:
            return token
    return "", ()


def _unspaced(text: str) -> str:
    return re.sub(r"[\s▁ĠĊ]+", "", text)


def spelling(word: str) -> str:
    """Reduce a word to the form that "Not_Paraphrase" and "not paraphrase" share."""
    return re.sub(r"(?<=\w)[\s_-]+(?=\w)", " ", composed(word).strip().casefold())


def _bare(token: str) -> str:
    return spelling(re.sub(r"\A[\W_ĠĊ]+|(?<=[^\W_])[\W_]+\Z", "", token))


@dataclass(frozen=True)
class AnswerOptions:
    """`pattern` is a regular expression whose group is the verdict. `words` maps more answers."""

    pattern: Verbatim = ""
    words: Any = None

    @property
    def settings(self) -> dict[str, str]:
        """Those that were given, for a run's signature."""
        options = {"pattern": self.pattern, "words": self.words}
        return {name: str(value) for name, value in options.items() if value}

    def user_words(self) -> dict[str, float]:
        """Return what each of the user's words stands for; NaN is no answer."""
        numbers = read_words(self.words).items()
        values = {spelling(word): float(n.replace(",", ".") or math.nan) for word, n in numbers}
        # What holds for yes holds for true, and the reverse: papermill's YAML makes true of yes.
        twins = {"yes": "true", "no": "false", "true": "yes", "false": "no"}
        lacking = [word for word in values if word in twins and twins[word] not in values]
        return values | {twins[word]: values[word] for word in lacking}

    def compiled(self) -> re.Pattern[str] | None:
        """Check the pattern, if there is one."""
        try:
            pattern = re.compile(composed(str(self.pattern))) if self.pattern else None
        except re.error as error:
            raise InputError(f"The option pattern is not a regular expression: {error}.") from None
        if pattern and pattern.groups > 1:
            raise InputError("The option pattern must have one group. Write the others as (?:...).")
        return pattern

    def parser(self, *, bounded: bool = False) -> Parser:
        """Make a parser of the usual words and the user's, which if `bounded` stand for 0..1."""
        added = self.user_words()
        if bounded and any(abs(value - 0.5) > 0.5 for value in added.values()):
            raise InputError("The option words must map to numbers in 0..1, such as {ja: 1}.")
        usual = [{word: added.get(word, choice[word]) for word in choice} for choice in _USUAL]
        # One word alone, such as "same" beside the usual "no", gives no choice to weigh.
        choices = [added, *usual] if {0, 1} <= set(added.values()) else [*usual, usual[0] | added]
        return Parser(choices, self.compiled())


def answer_table(texts: Sequence[str | None], scores: Floats) -> pd.DataFrame:
    """Lay out a scorer's results: `score` and, if any answer is text, `answer` and `problem`."""
    if not any(texts):
        return pd.DataFrame({"score": scores})
    answers = [text and valid_text(text) for text in texts]
    problems = [UNCLEAR if math.isnan(score) else None for score in scores]
    return pd.DataFrame({"score": scores, "answer": answers, "problem": problems})


def valid_text(text: str) -> str:
    """Replace half of a character, with which a reply that was cut off can end."""
    return text.encode(errors="replace").decode()
