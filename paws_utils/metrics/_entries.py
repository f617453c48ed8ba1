"""From runs to a leaderboard's rows: a model's seeds share a row, and no two rows share a name."""

from collections import Counter
from collections.abc import Callable, Sequence

from paws_utils._fingerprint import fingerprint
from paws_utils.metrics._stored import Run


def seed_of(run: Run) -> int:
    """Return the run's `seed` parameter."""
    return int(run.metrics["resampling"]["seed"])


def _settings(run: Run) -> dict[str, object]:
    # A column of a predictions file may well be a seed; the run's name then says whose.
    is_named = run.metrics["name"] != run.metrics["model"]
    ignored = ("seed", "column") if is_named else ("seed",)
    return {key: value for key, value in run.metrics["settings"].items() if key not in ignored}


def entries(runs: Sequence[Run]) -> dict[str, list[Run]]:
    """Group runs on one split that differ in their seed alone, under a name of their own."""
    families: dict[str, list[Run]] = {}
    for run in runs:
        key = fingerprint(run.metrics["name"], run.metrics["trained_on"], _settings(run))
        families.setdefault(key, []).append(run)
    rows: list[list[Run]] = []
    for family in families.values():
        are_seeds = len(set(map(seed_of, family))) == len(family)
        rows += [family] if are_seeds else [[run] for run in family]
    return dict(zip(_distinct_names([row[0] for row in rows]), rows, strict=True))


def _distinct_names(runs: list[Run]) -> list[str]:
    def differing_settings(run: Run, namesakes: list[Run]) -> str:
        own = run.metrics["settings"].items()
        shared = [other.metrics["settings"].items() for other in namesakes]
        return ", ".join(f"{k}={v}"[:40] for k, v in own if any((k, v) not in s for s in shared))

    details: list[Callable[[Run, list[Run]], str]] = [
        lambda run, _: run.metrics["trained_on"],
        differing_settings,
        lambda run, _: run.folder.rpartition("/")[2],
        lambda run, _: str(runs.index(run) + 1),
    ]
    names = [str(run.metrics["name"]) for run in runs]
    for detail in details:
        for name in [name for name, uses in Counter(names).items() if uses > 1]:
            places = [place for place, other in enumerate(names) if other == name]
            texts = [detail(runs[place], [runs[other] for other in places]) for place in places]
            if len(set(texts)) > 1:
                for place, text in zip(places, texts, strict=True):
                    names[place] += f" ({text})" if text else ""
    return names
