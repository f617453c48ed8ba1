"""A model's wrong answers, as a table and as a page to search."""

from html import escape

import pandas as pd
from IPython.display import HTML
from markupsafe import Markup

from paws_utils._core.checks import Whole, checked
from paws_utils._core.display import cell_text
from paws_utils._core.errors import count
from paws_utils._core.files import render
from paws_utils._stats.measures import THRESHOLD
from paws_utils.diagnosis._alignment import CHANGED, MOVED, Sentence, align
from paws_utils.metrics import error_table, own_unit, scale_of
from paws_utils.pairs import SENTENCES

_USUAL_COLUMNS = ["id", "error", "label", "score", *SENTENCES, MOVED, CHANGED, "group"]
_TAGS = {MOVED: "u", CHANGED: "b"}
_LONGEST_SENTENCE = 1000
# A page with more rows than these is too large for a browser.
_MOST_ROWS = 50_000


def accepted_scores(scores: pd.DataFrame, threshold: float) -> str:
    """Say in a model's own units which pairs get a yes, as in "a distance of 0.15 or less"."""
    scale = scale_of(scores.attrs)
    unit, value = own_unit(scale) or "score", scale.from_score(float(threshold))
    return f"a {unit} of {value:z.6g} or {'less' if scale.reverse else 'more'}"


def confident_errors(
    scores: pd.DataFrame, pairs: pd.DataFrame, *, threshold: float = THRESHOLD
) -> pd.DataFrame:
    """Return every pair that a model gets wrong, the farthest from the threshold first.

    Args:
        scores: A run's `scores`, with id, label and score.
        pairs: The sentences that it scored, in the same order.
        threshold: On the scale of `scores`. For a run's own, give its `score_threshold`.

    Returns:
        The columns of `Run.errors`, then the words that `moved` and that `changed` between the two
        sentences, and last any other column of `pairs` that has several values.

    >>> from paws_utils import evaluate
    >>> run = evaluate("bow", "sample")
    >>> errors = confident_errors(run.scores, run.load_pairs().pairs, threshold=run.score_threshold)
    >>> list(errors)
    ['id', 'error', 'label', 'score', 'sentence1', 'sentence2', 'moved', 'changed']
    """
    errors = error_table(scores, pairs, threshold)
    # One pair at a time, because the alignments of a large split would fill the memory.
    aligned = map(align, errors["sentence1"].tolist(), errors["sentence2"].tolist())
    words = [(_marked_words(pair, MOVED), _marked_words(pair, CHANGED)) for pair in aligned]
    errors[MOVED] = [moved for moved, _ in words]
    errors[CHANGED] = [changed for _, changed in words]
    extra = [name for name in pairs if name not in _USUAL_COLUMNS and pairs[name].nunique() > 1]
    taken = {name: f"{name} (own column)" for name in errors}
    errors = errors.join(pairs[extra].rename(columns=taken).set_index(scores["id"]), on="id")
    errors.attrs = {
        "yes_for": accepted_scores(scores, threshold),
        "scale": scores.attrs.get("scale", {}),
    }
    return errors


def _marked_words(sentences: tuple[Sentence, Sentence], mark: str) -> str:
    words = [pieces[at] for pieces, marks in sentences for at in marks if marks[at] == mark]
    return " ".join(dict.fromkeys(words))


@checked
def error_browser(errors: pd.DataFrame, *, rows: Whole = 200) -> HTML:
    """Show errors with their moved and changed words marked, and a field to search them.

    Args:
        errors: The result of `confident_errors`, or some of its rows.
        rows: How many to show at first. The search covers up to 50,000. With 0, the page holds
            no sentences.

    >>> from paws_utils import evaluate
    >>> run = evaluate("bow", "sample")
    >>> page = error_browser(confident_errors(run.scores, run.load_pairs().pairs))
    >>> "a score of 0.5 or more" in page.data
    True
    """
    unit = own_unit(scale_of(errors.attrs)) or "score"
    listed = errors.head(max(rows, _MOST_ROWS) if rows else 0)
    numbers = list(dict.fromkeys([unit, "score"]))
    extra = [name for name in errors.columns if name not in (*_USUAL_COLUMNS, unit)]

    def cells(columns: list[str]) -> list[list[str]]:
        return [list(map(cell_text, row)) for row in listed[columns].to_numpy(object)]

    sentences = map(_marked_pair, listed["sentence1"].tolist(), listed["sentence2"].tolist())
    columns = listed["id"].tolist(), listed["error"].tolist(), cells(numbers), cells(extra)
    page = render(
        "errors.html",
        rows=zip(*columns, sentences, strict=True),
        numbers=numbers,
        extra=extra,
        kinds=sorted(listed["error"].unique()),
        yes_for=errors.attrs.get("yes_for"),
        total=count(len(errors), "error"),
        listed=len(listed),
        is_complete=len(listed) == len(errors),
        shown=min(rows, len(listed)),
    )
    return HTML(page)


def _marked_pair(first: str, second: str) -> Markup:
    sentences = align(_shortened(first), _shortened(second))
    return Markup(" <br>".join(map(_marked_sentence, sentences)))


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_SENTENCE else text[:_LONGEST_SENTENCE] + "…"


def _marked_sentence(sentence: Sentence) -> str:
    pieces, parts, start = sentence.pieces, [], 0
    for place, mark in sentence.marks.items():
        # A word holds only letters and digits, so it needs no escaping.
        before, tag = escape("".join(pieces[start:place])), _TAGS[mark]
        parts.append(f"{before}<{tag}>{pieces[place]}</{tag}>")
        start = place + 1
    return "".join(parts) + escape("".join(pieces[start:]))
