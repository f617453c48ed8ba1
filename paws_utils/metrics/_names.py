"""Which runs count as one model, and what tables and figures call it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from paws_utils._core.fingerprint import fingerprint
from paws_utils.metrics._run import Run
from paws_utils.pairs import SPLITS

# The settings that go with a prompt: the length of its replies, and how they are read.
_OF_PROMPT = {"prompt", "request", "max_tokens", "max_length", "pattern", "words"}
_TITLES = {"paws_wiki": "PAWS-Wiki", "paws_qqp": "PAWS-QQP", "stsb": "STS-B", "sample": "Sample"}
NAMED_SPLIT = re.compile(rf"(?<![\w/.-])({'|'.join(SPLITS)})/([a-z]+)(?![\w/.-])")
_SCORER = re.compile(r"^(file|python|classifier|nli|embedding|llm|api|index):(?=\S)")
# A file's path: folders, which may hold spaces, and a name with an extension.
_EXTENSION = re.compile(r"\.([ct]sv|txt|jsonl?|parquet|xls.?|ods|npy)(\.gz|\.zip)?\b")
_PATH = re.compile(rf"[^\s()+,=][^()+,=]*?{_EXTENSION.pattern}")


def _settings(run: Run) -> dict[str, object]:
    # A column of a predictions file may well be a seed; the run's name then says whose.
    is_named = run.metrics["name"] != run.metrics["model"]
    ignored = ("seed", "column") if is_named else ("seed",)
    return {key: value for key, value in run.metrics["settings"].items() if key not in ignored}


def model_rows(runs: Sequence[Run]) -> dict[str, list[Run]]:
    """Group runs on one split that differ in their seed or prompt alone, each under a name."""
    rows = _joined([[run] for run in runs], set(), lambda run: run.metrics["resampling"]["seed"])
    rows = _joined(rows, _OF_PROMPT, lambda run: run.metrics["settings"].get("prompt"))
    return dict(zip(_distinct_names([row[0] for row in rows]), rows, strict=True))


def _joined(
    rows: list[list[Run]], ignored: set[str], variant: Callable[[Run], object]
) -> list[list[Run]]:
    """Join the rows that are alike but for `ignored` settings, if no `variant` occurs twice."""
    families: dict[str, list[list[Run]]] = {}
    for row in rows:
        about = row[0].metrics
        settings = {key: value for key, value in _settings(row[0]).items() if key not in ignored}
        key = fingerprint(about["name"], about["trained_on"], settings)
        families.setdefault(key, []).append(row)
    joined: list[list[Run]] = []
    for family in families.values():
        runs = [run for row in family for run in row]
        joined += [runs] if len(set(map(variant, runs))) == len(runs) else family
    return joined


def variants(runs: Sequence[Run]) -> list[object]:
    """Return what tells the runs of one row apart: their seeds, or else their prompts."""
    seeds = [run.metrics["resampling"]["seed"] for run in runs]
    is_seeds = len(set(seeds)) == len(runs)
    return seeds if is_seeds else [run.metrics["settings"]["prompt"] for run in runs]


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


def paper_names(names: Iterable[str]) -> dict[str, str]:
    """Shorten the names of models or splits for a paper, as far as leaves them distinct.

    >>> list(paper_names(["file:runs/a/{seed}.csv", "nli:org/small", "paws_x_de/test"]).values())
    ['a', 'small', 'PAWS-X de']
    """

    def title(match: re.Match[str]) -> str:
        dataset, split = match.groups()
        name = _TITLES.get(dataset) or re.sub(
            "PAWS_X_.*", f"PAWS-X {dataset[-2:]}", dataset.upper()
        )
        return name if split == SPLITS[dataset][0] else f"{name} {split}"

    def short(name: str, depth: int) -> str:
        def last_parts(path: str) -> str:
            path = re.sub(r"[-_.]?(seed[-_]?)?\{\w+\}", "", _EXTENSION.sub("", path))
            parts = [p.strip("-_") for p in path.split("/") if p.strip("-_.") not in ("", "model")]
            return " ".join(parts[-depth:]) or "predictions"

        model, bracket, detail = name.partition(" (")
        model = last_parts(_SCORER.sub(r"\1/", model)) if _SCORER.match(model) else model
        return _PATH.sub(
            lambda path: last_parts(path[0]), NAMED_SPLIT.sub(title, model + bracket + detail)
        )

    depths = dict.fromkeys(names, 1)
    while True:
        found = {name: short(name, depth) if depth < 9 else name for name, depth in depths.items()}
        uses = Counter(found.values())
        if not (shared := [name for name in found if uses[found[name]] > 1]):
            return found
        depths |= {name: depths[name] + 1 for name in shared}
