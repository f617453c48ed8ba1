"""Which runs are one model, and so share a row of a table."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from paws_utils._core.fingerprint import fingerprint
from paws_utils.metrics._run import Run
from paws_utils.metrics._threshold import threshold_record, thresholds_text

# The settings that go with a prompt: the length of its replies, and how they are read.
_PROMPT_SETTINGS = {"prompt", "request", "max_tokens", "max_length", "pattern", "words"}
_LONGEST_DETAIL = 40


def _seed(run: Run) -> object:
    return run.seed


def _prompt(run: Run) -> object:
    return run.metrics["settings"].get("prompt")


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
    # Seeds whose thresholds were set alike come first, in case each seed was run in several ways.
    rows = _join(rows, names, lambda run: [_settings(run), _threshold_rule(run)], _seed)
    rows = _join(rows, names, _settings, _seed)
    rows = _join(rows, names, lambda run: _settings(run, _PROMPT_SETTINGS), _prompt)
    return dict(zip(_distinct_names(rows, names), rows, strict=True))


def _threshold_rule(run: Run) -> object:
    """Return how a run's threshold was chosen, or else the one that was given."""
    record = threshold_record(run.metrics)
    return record.get("chosen_on", record.get("threshold")), record.get("target_precision")


def _join(
    rows: list[list[Run]],
    names: Mapping[Run, str],
    alike: Callable[[Run], object],
    variant: Callable[[Run], object],
) -> list[list[Run]]:
    """Join the rows of one name and training that are `alike`, if no `variant` occurs twice."""
    families = defaultdict(list)
    for row in rows:
        run = row[0]
        key = fingerprint(names[run], run.metrics["trained_on"], alike(run))
        families[key].append(row)
    joined = []
    for family in families.values():
        runs = [run for row in family for run in row]
        if len(set(map(variant, runs))) == len(runs):
            joined.append(runs)
        else:
            joined.extend(family)
    return joined


def what_varies(runs: Sequence[Run]) -> str:
    """Say whether the runs of one row are "prompts" or "seeds"."""
    return "prompts" if len(set(map(_prompt, runs))) > 1 else "seeds"


def variants(runs: Sequence[Run]) -> list[object]:
    """Return what tells the runs of one row apart: their prompts, or else their seeds."""
    return list(map(_prompt if what_varies(runs) == "prompts" else _seed, runs))


def _distinct_names(rows: list[list[Run]], first_names: Mapping[Run, str]) -> list[str]:
    """Add details to the names that clash, until none does."""
    details: list[Callable[[list[Run], list[Run]], str]] = [
        lambda row, _: row[0].metrics["trained_on"],
        lambda row, namesakes: _differing_settings(row[0], namesakes),
        lambda row, _: f"threshold {thresholds_text(row)}" if row[0].has_own_threshold else "",
        lambda row, _: row[0].folder.rpartition("/")[2],
    ]
    names = [first_names[row[0]] for row in rows]
    for detail in details:
        for places in _clashes(names):
            namesakes = [rows[place][0] for place in places]
            texts = [detail(rows[place], namesakes) for place in places]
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
