"""Which runs are one model, and so share a row of a table."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from paws_utils._core.fingerprint import fingerprint
from paws_utils.metrics._run import Run
from paws_utils.metrics._threshold import threshold_text

# The settings that go with a prompt: the length of its replies, and how they are read.
_PROMPT_SETTINGS = {"prompt", "request", "max_tokens", "max_length", "pattern", "words"}
_LONGEST_DETAIL = 40


def _settings(run: Run, ignored: Iterable[str] = ()) -> dict[str, Any]:
    ignored = {*ignored, "seed"}
    if run.name != run.metrics["model"]:
        ignored.add("column")  # A file's column may be a seed, and the run's name then says whose.
    return {key: value for key, value in run.metrics["settings"].items() if key not in ignored}


def versioned_names(runs: Sequence[Run]) -> dict[Run, str]:
    """Give each run its name, and add its revision where that name stands for several."""
    families = defaultdict(list)
    for run in runs:
        # Predictions made elsewhere have a revision for each seed and data set.
        if run.metrics["scores_new_pairs"]:
            model = run.metrics["model"]
            source = "function" if model.startswith(("function ", "python:")) else model
            settings = _settings(run, _PROMPT_SETTINGS)
            families[fingerprint(run.name, source, run.metrics["trained_on"], settings)].append(run)
    names = {run: run.name for run in runs}
    for family in filter(_has_several_versions, families.values()):
        names |= {run: f"{run.name} (revision {run.metrics['revision'][:6]})" for run in family}
    return names


def _has_several_versions(family: list[Run]) -> bool:
    revisions = defaultdict(set)
    for run in family:
        about = run.metrics
        revisions[about["fingerprint"]].add(about["revision"])
        # A model that is trained without the evaluated sentences differs by data set on purpose.
        if about["model"] != "edits" and not about.get("training_pairs_dropped"):
            revisions["all data sets"].add(about["revision"])
    return any(len(found) > 1 for found in revisions.values())


def model_rows(runs: Sequence[Run], names: Mapping[Run, str]) -> dict[str, list[Run]]:
    """Group the runs on one split that differ only in seed or prompt, under distinct names."""
    rows = [[run] for run in runs]
    rows = _join(rows, names, set(), lambda run: run.seed)
    rows = _join(rows, names, _PROMPT_SETTINGS, lambda run: run.metrics["settings"].get("prompt"))
    return dict(zip(_distinct_names([row[0] for row in rows], names), rows, strict=True))


def _join(
    rows: list[list[Run]],
    names: Mapping[Run, str],
    ignored: set[str],
    variant: Callable[[Run], object],
) -> list[list[Run]]:
    """Join the rows that are alike but for `ignored` settings, if no `variant` occurs twice."""
    families = defaultdict(list)
    for row in rows:
        run = row[0]
        key = fingerprint(names[run], run.metrics["trained_on"], _settings(run, ignored))
        families[key].append(row)
    joined = []
    for family in families.values():
        runs = [run for row in family for run in row]
        if len(set(map(variant, runs))) == len(runs):
            joined.append(runs)
        else:
            joined.extend(family)
    return joined


def differ_by_prompt(runs: Sequence[Run]) -> bool:
    """Tell whether the runs of one row have different prompts, and not different seeds."""
    return len({run.seed for run in runs}) < len(runs)


def variants(runs: Sequence[Run]) -> list[object]:
    """Return what tells the runs of one row apart: their seeds, or else their prompts."""
    if differ_by_prompt(runs):
        return [run.metrics["settings"].get("prompt") for run in runs]
    return [run.seed for run in runs]


def _distinct_names(runs: list[Run], first_names: Mapping[Run, str]) -> list[str]:
    """Add details to the names that clash, until none does."""
    details: list[Callable[[Run, list[Run]], str]] = [
        lambda run, _: run.metrics["trained_on"],
        _differing_settings,
        lambda run, _: _own_threshold(run),
        lambda run, _: run.folder.rpartition("/")[2],
    ]
    names = [first_names[run] for run in runs]
    for detail in details:
        for places in _clashes(names):
            namesakes = [runs[place] for place in places]
            texts = [detail(run, namesakes) for run in namesakes]
            for place, text in zip(places, texts, strict=True):
                if text and len(set(texts)) > 1:
                    names[place] += f" ({text})"
    for places in _clashes(names):
        for place in places:
            names[place] += f" ({place + 1})"
    return names


def _clashes(names: list[str]) -> list[list[int]]:
    places = defaultdict(list)
    for place, name in enumerate(names):
        places[name].append(place)
    return [clash for clash in places.values() if len(clash) > 1]


def _differing_settings(run: Run, namesakes: list[Run]) -> str:
    return ", ".join(
        f"{key}={value}"[:_LONGEST_DETAIL]
        for key, value in run.metrics["settings"].items()
        if any((key, value) not in other.metrics["settings"].items() for other in namesakes)
    )


def _own_threshold(run: Run) -> str:
    return f"threshold {threshold_text(run.metrics)}" if run.has_own_threshold else ""
