"""The summary's caption: what it measures, what each mark means, and where the data is from."""

import re
from collections.abc import Sequence

from paws_utils._stats.measures import THRESHOLD
from paws_utils.metrics import _wording
from paws_utils.metrics._comparison import Comparison
from paws_utils.metrics._descriptions import training_sources
from paws_utils.metrics._estimates import OWN
from paws_utils.metrics._leaderboard import ONE_ANSWER_MEANS, spread_means
from paws_utils.metrics._published import PUBLISHED_MEANS
from paws_utils.metrics._summary_layout import UNANSWERED, Layout
from paws_utils.metrics._threshold import threshold_text
from paws_utils.metrics._wording import DEFINITIONS, TITLES, in_a_sentence, joined

_FEW_PAIRS = 30


def summary_caption(
    layout: Layout, comparisons: list[Comparison], baseline: str, by: str, intervals: bool
) -> str:
    """Write the caption, with only the sentences that apply to this table."""
    metrics = list(dict.fromkeys(metric.removesuffix(OWN) for metric in layout.metrics))
    first, *others = (TITLES[metric] for metric in metrics)
    data = joined(comparison.names[comparison.title] for comparison in comparisons)
    subject = f"{joined([first, *map(in_a_sentence, others)])} on {data}"
    if by:
        subject += f" by {by}"
    sentences = [f"{subject}, in percent; higher is better."]
    sentences += [DEFINITIONS[metric] for metric in metrics]
    if intervals:
        sentences.append(_wording.BRACKETS)
    if any(metric.endswith(OWN) for metric in layout.metrics):
        sentences.append(_own_thresholds(comparisons))
    sentences += _legend(layout, comparisons, baseline)
    sentences += provenance(comparisons)
    for comparison in comparisons:
        if comparison.is_suite and not by:
            title = comparison.names[comparison.title]
            sentences.append(f"Accuracy on {title} is 100 minus its overall error.")
    if len(layout.published):
        sentences += [PUBLISHED_MEANS, *layout.published_training]
    return " ".join(dict.fromkeys(sentences))


def _own_thresholds(comparisons: list[Comparison]) -> str:
    thresholds: dict[str, dict[str, None]] = {}
    for comparison in comparisons:
        for model, runs in comparison.runs.items():
            texts = dict.fromkeys(threshold_text(run.metrics) for run in runs)
            thresholds.setdefault(comparison.names[model], {}).update(texts)
    listed = [f"{' or '.join(texts)} for {name}" for name, texts in thresholds.items()]
    return (
        f"A threshold is the score from which a pair counts as a paraphrase. The protocol's is "
        f"{THRESHOLD}; the models' own are {joined(listed)}."
    )


def _legend(layout: Layout, comparisons: list[Comparison], baseline: str) -> list[str]:
    cells = set(layout.view(intervals=False).to_numpy().ravel())
    text = "".join(cells)
    sizes = {c.data: c.cells["n"].iloc[0] for c in layout.columns if c.metric != UNANSWERED}
    small = [f"{data} ({size:.0f})" for data, size in sizes.items() if size < _FEW_PAIRS]
    sentences = []
    if "**" in text:
        sentences.append("Bold is the highest figure of a column among the models that were run.")
    if layout.shows_mean:
        sentences.append("The mean gives each column of its metric the same weight.")
    if small:
        sentences.append(f"These have under {_FEW_PAIRS} pairs: {', '.join(small)}.")
    if "±" in text:
        sentences.append(spread_means(comparisons))
    if baseline:
        sentences.append(
            f"† is significantly better and ‡ significantly worse than {baseline} (paired test at "
            "the 5% level, corrected by Holm's method for all pairs of models in a column)."
        )
    if "§" in text:
        sentences.append(ONE_ANSWER_MEANS)
    if _wording.TIED in cells:
        sentences.append(_wording.TIED_MEANS)
    if _wording.UNDEFINED in cells:
        sentences.append("A dash means that there is no such figure for that model.")
    if any(column.metric == UNANSWERED for column in layout.columns):
        sentences.append(_wording.UNANSWERED_MEANS)
    return sentences


def provenance(comparisons: Sequence[Comparison]) -> list[str]:
    """Say what a reader has to know of the data, and what the models were trained on."""
    sentences = [text for comparison in comparisons for text in data_caveats(comparison)]
    trained_on: dict[str, dict[str, str]] = {}
    for comparison in comparisons:
        for model, runs in comparison.runs.items():
            by_data = trained_on.setdefault(comparison.names[model], {})
            by_data[comparison.title] = runs[0].metrics["trained_on"]
    models: dict[str, list[str]] = {}
    for name, by_data in trained_on.items():
        if sources := training_sources(by_data):
            models.setdefault(sources, []).append(name)
    for sources, names in models.items():
        verb = "was" if len(names) == 1 else "were"
        sentences.append(f"{joined(names)} {verb} trained {sources}.")
    return sentences


def data_caveats(comparison: Comparison) -> list[str]:
    """Say if the pairs are not the published ones, or if their labels were not made by people."""
    caveats = [text for text in comparison.warnings if re.search("rule-made|model-labelled", text)]
    if comparison.is_changed:
        title = comparison.names[comparison.title]
        caveats.append(f"This copy of {title} differs from the published one.")
    return caveats
