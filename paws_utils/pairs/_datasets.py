"""The datasets that have names: their splits, where their files lie and what they should hold."""

from dataclasses import dataclass
from pathlib import Path

from paws_utils._core.errors import InputError, MissingDataError, unknown
from paws_utils._core.fingerprint import record_input
from paws_utils._core.paths import PACKAGE, data_folder
from paws_utils.pairs._download import HubFile, cached_copy, download

PAWS_X = tuple(f"paws_x_{language}" for language in ("de", "en", "es", "fr", "ja", "ko", "zh"))
# The benchmark's own split comes first.
SPLITS = {
    "sample": ("test", "dev", "train"),
    "paws_wiki": ("test", "dev", "train", "swap", "unlabeled"),
    "paws_qqp": ("dev", "train"),
    **dict.fromkeys(PAWS_X, ("test", "dev", "train")),
}
SPLIT_ALIASES = {"validation": "dev", "dev_and_test": "dev", "dev_2k": "dev", "test_2k": "test"}

_PAWS = ("google-research-datasets/paws", "161ece9501cf0a11f3e48bd356eaa82de46d6a09")
_PAWS_X = ("google-research-datasets/paws-x", "4cd8187c404bda33cb1f62b49b001115862acf37")
_WIKI_TEST_SHA256 = "ae342ff12bb84b84b95f468abf5db6cb7c7bd578271299fe9c99be75b8132f4d"
_EXTENSIONS = (".tsv", ".parquet", ".tsv.gz")

# The number of pairs and the fingerprint. An empty one is not known, so only the size is checked.
KNOWN = {
    "paws_wiki/train": (49_401, ""),
    "paws_wiki/swap": (30_397, ""),
    "paws_wiki/unlabeled": (645_652, ""),
    "paws_wiki/dev": (8_000, "fbad6966b21d"),
    "paws_wiki/test": (8_000, "6709e78a2682"),
    "paws_qqp/train": (11_988, "43a11d390b57"),
    "paws_qqp/dev": (677, "ac6376060ee9"),
    "paws_x_de/dev": (2_000, "218589347561"),
    "paws_x_de/test": (2_000, "3ee2dc7a3c28"),
    "paws_x_en/dev": (2_000, "6bccb3ec4ad2"),
    "paws_x_en/test": (2_000, "c3cb8e7c08c9"),
    "paws_x_es/dev": (2_000, "2c23e89e8033"),
    "paws_x_es/test": (2_000, "ceb27eca234b"),
    "paws_x_fr/dev": (2_000, "1db36ab865e8"),
    "paws_x_fr/test": (2_000, "dc921a2fe69b"),
    "paws_x_ja/dev": (2_000, "5f0601ac050e"),
    "paws_x_ja/test": (2_000, "8d03a95b8515"),
    "paws_x_ko/dev": (2_000, "34178af3dcb9"),
    "paws_x_ko/test": (2_000, "1b5c8178042c"),
    "paws_x_zh/dev": (2_000, "fd3e992baea9"),
    "paws_x_zh/test": (2_000, "3113b916877b"),
}

REBUILD_QQP = (
    "PAWS-QQP may not be redistributed, so each user rebuilds it: run the notebook 01_load_data "
    "with dataset paws_qqp, qqp_index (Google's index files) and qqp_questions (Quora's or GLUE's "
    "question file). docs/paws-qqp.md has the steps."
)


@dataclass(frozen=True)
class _Source:
    """The paths in `data_dir` that may hold a split, less the extension, and its public copy."""

    stems: tuple[str, ...]
    hub: HubFile | None = None


def split_name(dataset: str, split: str) -> str:
    """Return the usual name of a dataset's split. An empty one means the benchmark's own."""
    name = split.strip().lower() or SPLITS[dataset][0]
    name = SPLIT_ALIASES.get(name, name)
    if (dataset, name) == ("paws_qqp", "test"):
        raise InputError(
            "PAWS-QQP has no test split: results are reported on dev (dev_and_test.tsv). "
            "Leave split empty, or set it to dev."
        )
    if name not in SPLITS[dataset]:
        raise unknown(f"split of {dataset}", split, SPLITS[dataset])
    return name


def _source(dataset: str, split: str) -> _Source:
    shard = f"{'validation' if split == 'dev' else split}-00000-of-00001"
    if dataset == "paws_qqp":
        return _Source((f"paws_qqp/{'dev_and_test' if split == 'dev' else split}",))
    if dataset == "paws_wiki":
        googles, on_hub = {
            "swap": ("swap/train", "labeled_swap/train-00000-of-00001"),
            "unlabeled": ("unlabeled/final/train", "unlabeled_final/train-00000-of-00001"),
        }.get(split, (f"final/{split}", f"labeled_final/{shard}"))
        stems = (f"paws_wiki/{split}", googles, f"paws_wiki/{googles}", f"paws_wiki/{shard}")
        hub = HubFile(*_PAWS, f"{on_hub}.parquet", _WIKI_TEST_SHA256 if split == "test" else "")
        return _Source((*stems, on_hub, f"paws/{on_hub}"), hub)
    language = dataset.removeprefix("paws_x_")
    train = "train" if language == "en" else "translated_train"
    names = (train if split == "train" else f"{split}_2k", split, shard)
    folders = ("paws_x", "x-final", "paws_x/x-final", "paws-x")
    hub = HubFile(*_PAWS_X, f"{language}/{shard}.parquet")
    return _Source(tuple(f"{top}/{language}/{name}" for top in folders for name in names), hub)


def find_file(dataset: str, split: str, data_dir: str | Path) -> Path | None:
    """Find a split in `data_dir`, or among earlier downloads. This never uses the network."""
    if dataset == "sample":
        return PACKAGE / "sample" / f"{split}.tsv"
    source, folder = _source(dataset, split), data_folder(data_dir)
    if not (usual := folder / f"{source.stems[0]}.tsv").exists():
        record_input(usual)  # so that a study runs again when a file appears there
    paths = (folder / f"{stem}{extension}" for stem in source.stems for extension in _EXTENSIONS)
    found = next((path for path in paths if path.is_file()), None)
    return found or (cached_copy(source.hub) if source.hub else None)


def get_file(dataset: str, split: str, data_dir: str | Path) -> Path:
    """Find a split, or else download it."""
    if found := find_file(dataset, split, data_dir):
        return found
    source = _source(dataset, split)
    usual = data_folder(data_dir) / f"{source.stems[0]}.tsv"
    missing = f"{dataset}/{split} is missing: there is no {usual}"
    if source.hub is None:
        raise MissingDataError(f"{missing}. If you have it, set data_dir. {REBUILD_QQP}")
    try:
        return download(source.hub)
    except ConnectionError as error:
        raise MissingDataError(
            f"{missing}, and the download failed ({error}). Run again when the network is back, "
            f"set data_dir to the folder that holds the data, or fetch {source.hub.url} elsewhere "
            f"and save it as {usual.with_suffix('.parquet')}."
        ) from None
