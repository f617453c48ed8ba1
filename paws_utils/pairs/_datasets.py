"""The datasets that have names: their splits, what they should hold, and how to get them."""

import csv
from pathlib import Path

from paws_utils._core.errors import InputError, MissingDataError, unknown
from paws_utils._core.fingerprint import record_input
from paws_utils._core.paths import PACKAGE, data_folder
from paws_utils.pairs._download import RemoteFile

PAWS_X = tuple(f"paws_x_{language}" for language in ("de", "en", "es", "fr", "ja", "ko", "zh"))
# The benchmark's own split comes first.
SPLITS = {
    "sample": ("test", "dev", "train", "suite"),
    "paws_wiki": ("test", "dev", "train", "swap", "unlabeled"),
    "paws_qqp": ("dev", "train"),
    **dict.fromkeys(PAWS_X, ("test", "dev", "train")),
    "paraphrasus": ("test",),
    "mrpc": ("test", "train"),
    "stsb": ("test", "dev", "train"),
}
SPLIT_ALIASES = {"validation": "dev", "dev_and_test": "dev", "dev_2k": "dev", "test_2k": "test"}

_PAWS = ("google-research-datasets/paws", "161ece9501cf0a11f3e48bd356eaa82de46d6a09")
_PAWS_X = ("google-research-datasets/paws-x", "4cd8187c404bda33cb1f62b49b001115862acf37")
_REPOSITORIES = {
    "paraphrasus": ("impresso/paraphrasus", "80aba4d87048f4d373170a506586a7ded4cae235"),
    "mrpc": ("nyu-mll/glue", "bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c"),
    "stsb": ("PhilipMay/stsb-multi-mt", "30de0dec4ee199b7f42351d3f1a0b19592955385"),
}
_WIKI_TEST_SHA256 = "ae342ff12bb84b84b95f468abf5db6cb7c7bd578271299fe9c99be75b8132f4d"
_EXTENSIONS = (".tsv", ".parquet", ".tsv.gz")


def _rows(name: str) -> list[list[str]]:
    return list(csv.reader(Path(__file__).with_name(name).read_text("utf-8").split()[1:]))


# The number of pairs and the fingerprint. An empty one is not known, so only the size is checked.
KNOWN = {split: (int(size), digest) for split, size, digest in _rows("known_splits.csv")}

REBUILD_QQP = (
    "PAWS-QQP may not be redistributed, so each user rebuilds it: run the notebook 01_load_data "
    "with dataset paws_qqp, qqp_index (Google's index files) and qqp_questions (Quora's or GLUE's "
    "question file). docs/paws-qqp.md has the steps."
)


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


def _source(dataset: str, split: str) -> tuple[list[str], list[RemoteFile]]:
    """List the paths in `data_dir` that may hold a whole split, and the files of its download."""
    if dataset in _REPOSITORIES:
        remote = [
            RemoteFile(*_REPOSITORIES[dataset], path, f"{dataset}/{Path(path).name}", sha256)
            for name, path, sha256 in _rows("known_files.csv")
            if name == f"{dataset}/{split}"
        ]
        # The suite holds all of MRPC's test split.
        in_suite = ["paraphrasus/ms-mrpc.json"] * (split == "test")
        return [f"mrpc/msr_paraphrase_{split}.txt", *in_suite] * (dataset == "mrpc"), remote
    shard = f"{'validation' if split == 'dev' else split}-00000-of-00001"
    if dataset == "paws_qqp":
        stems, remote = [f"paws_qqp/{'dev_and_test' if split == 'dev' else split}"], []
    elif dataset == "paws_wiki":
        googles, on_hub = {
            "swap": ("swap/train", "labeled_swap/train-00000-of-00001"),
            "unlabeled": ("unlabeled/final/train", "unlabeled_final/train-00000-of-00001"),
        }.get(split, (f"final/{split}", f"labeled_final/{shard}"))
        stems = [f"paws_wiki/{split}", googles, f"paws_wiki/{googles}", f"paws_wiki/{shard}"]
        stems += [on_hub, f"paws/{on_hub}"]
        sha256 = _WIKI_TEST_SHA256 if split == "test" else ""
        remote = [RemoteFile(*_PAWS, f"{on_hub}.parquet", f"{stems[0]}.parquet", sha256)]
    else:
        language = dataset.removeprefix("paws_x_")
        train = "train" if language == "en" else "translated_train"
        names = (train if split == "train" else f"{split}_2k", split, shard)
        folders = ("paws_x", "x-final", "paws_x/x-final", "paws-x")
        stems = [f"{top}/{language}/{name}" for top in folders for name in names]
        remote = [RemoteFile(*_PAWS_X, f"{language}/{shard}.parquet", f"{stems[0]}.parquet")]
    return [stem + extension for stem in stems for extension in _EXTENSIONS], remote


def find_files(dataset: str, split: str, data_dir: str | Path) -> list[Path]:
    """Find all of a split in `data_dir` or among earlier downloads, without the network."""
    if dataset == "sample":
        return [PACKAGE / "sample" / f"{split}.tsv"]
    (names, remote), folder = _source(dataset, split), data_folder(data_dir)
    if names and not (folder / names[0]).exists():
        record_input(folder / names[0])  # so that a study runs again when a file appears there
    if whole := next((folder / name for name in names if (folder / name).is_file()), None):
        return [whole]
    parts = [path for file in remote if (path := _at_hand(file, folder))]
    return parts if len(parts) == len(remote) else []


def _at_hand(file: RemoteFile, folder: Path) -> Path | None:
    local = record_input(folder / file.local)
    return local if local.is_file() else file.cached()


def get_files(dataset: str, split: str, data_dir: str | Path) -> list[Path]:
    """Find a split, or else download it."""
    if found := find_files(dataset, split, data_dir):
        return found
    (names, remote), folder = _source(dataset, split), data_folder(data_dir)
    missing = f"{dataset}/{split} is missing: there is no"
    if not remote:
        raise MissingDataError(
            f"{missing} {folder / names[0]}. If you have it, set data_dir. {REBUILD_QQP}"
        )
    for file in remote:
        try:
            found.append(_at_hand(file, folder) or file.download())
        except ConnectionError as error:
            raise MissingDataError(
                f"{missing} {folder / (names[0] if names else file.local)}, and the download "
                f"failed ({error}). Run again when the network is back, set data_dir to the folder "
                f"that holds the data, or fetch {file.url} elsewhere and save it as "
                f"{folder / file.local}."
            ) from None
    return found
