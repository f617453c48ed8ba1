"""What the data and the models are, in words, from the runs' metrics.

Reports open with these sentences, and a paper's methods use the same ones.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from paws_utils._core.errors import count
from paws_utils._stats.measures import THRESHOLD
from paws_utils.metrics._names import NAMED_SPLIT, short_name
from paws_utils.metrics._wording import joined, percent

if TYPE_CHECKING:
    from paws_utils.metrics._run import Run

Metrics = Mapping[str, Any]
# One model's runs, by the title of their data.
RunsByData = Mapping[str, Sequence["Run"]]

TASK = (
    "The task is to say whether two sentences mean the same, in which case they are paraphrases. "
    f"A model gives each pair a score, and a score of {THRESHOLD} or more counts as a yes."
)
# By the start of a data set's name.
_CONTENTS = {
    "paws_wiki": "Wikipedia sentences that share nearly all their words",
    "paws_qqp": "Quora questions that share nearly all their words",
    "paws_x": "Wikipedia sentences that share nearly all their words, in one of seven languages",
    "paraphrasus": "ordinary sentences from eight sources",
    "mrpc": "sentences from news articles",
    "stsb": "captions, headlines and forum posts",
    "sample": "example sentences that come with Paws Eval",
}


def describe_data(metrics: Metrics) -> str:
    """Say what a run's pairs are, how many, and how they were prepared."""
    name, pairs = short_name(metrics["data"]), count(metrics["n"], "pair")
    if named := NAMED_SPLIT.match(metrics["data"]):
        contents = next(text for start, text in _CONTENTS.items() if named[1].startswith(start))
        pairs += f" of {contents}, from the data set's {named[2]} split"
    sentences = [f"{name}: {pairs}."]
    if "positives" in metrics:
        share = percent(metrics["positives"] / metrics["n"])
        sentences.append(f"Of these, {metrics['positives']:,} ({share}%) are paraphrases.")
    if "limit" in metrics:
        sentences.append(f"They are a random sample of its {metrics['limit']['of']:,} pairs.")
    return " ".join(sentences + _preparation(metrics.get("preparation", {})))


def _preparation(facts: Metrics) -> list[str]:
    sentences = []
    if (grade := facts.get("paraphrase_from_grade")) is not None:
        sentences.append(f"The labels were made from grades: {grade:g} or more is a paraphrase.")
    reasons = {"unlabelled_rows": "no label", "placeholder_rows": "an untranslated sentence"}
    for key, reason in reasons.items():
        if rows := facts.get(key):
            sentences.append(f"We left out {count(rows, 'row')} with {reason}.")
    return sentences


def describe_model(by_data: RunsByData) -> str:
    """Say what a model is and what it learnt from, given its runs on each data set."""
    first = next(iter(by_data.values()))[0].metrics
    sentences = [first.get("description", "")]
    if "base_model" in first:
        sentences.append(f"It was fine-tuned from {Path(first['base_model']).name}.")
    if sources := training_sources(by_data):
        sentences.append(f"It was trained {sources}.")
    elif first["trained_on"] == "unknown":
        sentences.append("Its training data was not recorded.")
    elif "train" not in sentences[0]:
        sentences.append("It was not trained.")
    return " ".join(filter(None, sentences))


def training_sources(by_data: RunsByData) -> str:
    """Word a model's training data by scored data set, as "on X". Empty if none is known."""
    trained_on = {data: runs[0].metrics["trained_on"] for data, runs in by_data.items()}
    known = {
        short_name(data): short_name(source)
        for data, source in trained_on.items()
        if source not in ("unknown", "nothing")
    }
    if known and len(set(trained_on.values())) == 1:
        return f"on {min(known.values())}"
    return joined(f"on {source} (when scored on {data})" for data, source in known.items())
