"""Short names of models and splits, for tables and figures."""

import re
from collections import Counter
from collections.abc import Iterable

from paws_utils.pairs import SPLITS

NAMED_SPLIT = re.compile(rf"(?<![\w/.-])({'|'.join(SPLITS)})/([a-z]+)(?![\w/.-])")
_TITLES = {"paws_wiki": "PAWS-Wiki", "paws_qqp": "PAWS-QQP", "stsb": "STS-B", "sample": "Sample"}
_KIND_OF_MODEL = re.compile(r"^(file|python|classifier|nli|embedding|llm|api|index):(?=\S)")
_EXTENSION = re.compile(r"\.([ct]sv|txt|jsonl?|parquet|xls.?|ods|npy)(\.gz|\.zip)?\b")
# A file's path: folders, which may hold spaces, and a name with an extension.
_PATH = re.compile(rf"[^\s()+,=][^()+,=]*?{_EXTENSION.pattern}")
_PLACEHOLDER = re.compile(r"[-_.]?(seed[-_]?)?\{\w+\}")
_MOST_FOLDERS = 8


def paper_names(names: Iterable[str]) -> dict[str, str]:
    """Shorten the names of models or splits for a paper, as far as leaves them distinct.

    >>> list(paper_names(["file:runs/a/{seed}.csv", "nli:org/small", "paws_x_de/test"]).values())
    ['a', 'small', 'PAWS-X de']
    """
    path_parts = dict.fromkeys(names, 1)
    while True:
        short = {name: short_name(name, parts) for name, parts in path_parts.items()}
        uses = Counter(short.values())
        clashing = [name for name in short if uses[short[name]] > 1]
        if not clashing:
            return short
        for name in clashing:
            path_parts[name] += 1


def short_name(name: str, path_parts: int = 1) -> str:
    """Give the kit's splits their titles, and keep only the last parts of any path."""
    if path_parts > _MOST_FOLDERS:
        return name
    model, bracket, detail = name.partition(" (")
    if _KIND_OF_MODEL.match(model):
        model = _end_of_path(_KIND_OF_MODEL.sub(r"\1/", model), path_parts)
    titled = NAMED_SPLIT.sub(_split_title, model + bracket + detail)
    return _PATH.sub(lambda path: _end_of_path(path[0], path_parts), titled)


def _split_title(match: re.Match[str]) -> str:
    dataset, split = match.groups()
    title = _TITLES.get(dataset, dataset.upper())
    if dataset.startswith("paws_x_"):
        title = f"PAWS-X {dataset.removeprefix('paws_x_')}"
    is_usual_split = split == SPLITS[dataset][0]
    return title if is_usual_split else f"{title} {split}"


def _end_of_path(path: str, parts: int) -> str:
    names = _PLACEHOLDER.sub("", _EXTENSION.sub("", path)).split("/")
    telling = [name.strip("-_") for name in names if name.strip("-_.") not in ("", "model")]
    return " ".join(telling[-parts:]) or "predictions"
