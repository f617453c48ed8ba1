"""The datasets that have names: their splits, what they should hold, and how to get them."""

import csv
import hashlib
import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from paws_utils._core.errors import InputError, MissingDataError, unknown
from paws_utils._core.files import write_files
from paws_utils._core.fingerprint import record_input
from paws_utils._core.paths import PACKAGE, cache_dir, data_folder
from paws_utils._core.progress import tell_runner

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
_KNOWN_ROWS = Path(__file__).with_name("known_splits.csv").read_text("utf-8").split()[1:]
KNOWN = {split: (int(size), digest) for split, size, digest in csv.reader(_KNOWN_ROWS)}

REBUILD_QQP = (
    "PAWS-QQP may not be redistributed, so each user rebuilds it: run the notebook 01_load_data "
    "with dataset paws_qqp, qqp_index (Google's index files) and qqp_questions (Quora's or GLUE's "
    "question file). docs/paws-qqp.md has the steps."
)
_SECONDS_TO_CONNECT_AND_TO_ANSWER = (4.0, 10.0)


@dataclass(frozen=True)
class HubFile:
    """A file of a data set on the Hub, at a pinned revision."""

    repository: str
    revision: str
    path: str
    sha256: str = ""

    @property
    def url(self) -> str:
        return f"{_endpoint()}/datasets/{self.repository}/resolve/{self.revision}/{self.path}"

    @property
    def copy(self) -> Path:
        return cache_dir() / "downloads" / self.repository / self.revision / self.path

    @property
    def checksum(self) -> Path:
        return self.copy.with_suffix(".sha256")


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


def _source(dataset: str, split: str) -> tuple[list[str], HubFile | None]:
    """List the paths in `data_dir` that may hold a split, less the extension, and its Hub copy."""
    shard = f"{'validation' if split == 'dev' else split}-00000-of-00001"
    if dataset == "paws_qqp":
        return [f"paws_qqp/{'dev_and_test' if split == 'dev' else split}"], None
    if dataset == "paws_wiki":
        googles, on_hub = {
            "swap": ("swap/train", "labeled_swap/train-00000-of-00001"),
            "unlabeled": ("unlabeled/final/train", "unlabeled_final/train-00000-of-00001"),
        }.get(split, (f"final/{split}", f"labeled_final/{shard}"))
        stems = (f"paws_wiki/{split}", googles, f"paws_wiki/{googles}", f"paws_wiki/{shard}")
        hub = HubFile(*_PAWS, f"{on_hub}.parquet", _WIKI_TEST_SHA256 if split == "test" else "")
        return [*stems, on_hub, f"paws/{on_hub}"], hub
    language = dataset.removeprefix("paws_x_")
    train = "train" if language == "en" else "translated_train"
    names = (train if split == "train" else f"{split}_2k", split, shard)
    folders = ("paws_x", "x-final", "paws_x/x-final", "paws-x")
    hub = HubFile(*_PAWS_X, f"{language}/{shard}.parquet")
    return [f"{top}/{language}/{name}" for top in folders for name in names], hub


def find_file(dataset: str, split: str, data_dir: str | Path) -> Path | None:
    """Find a split in `data_dir`, or among earlier downloads. This never uses the network."""
    if dataset == "sample":
        return PACKAGE / "sample" / f"{split}.tsv"
    (stems, hub), folder = _source(dataset, split), data_folder(data_dir)
    if not (usual := folder / f"{stems[0]}.tsv").exists():
        record_input(usual)  # so that a study runs again when a file appears there
    paths = (folder / f"{stem}{extension}" for stem in stems for extension in _EXTENSIONS)
    found = next((path for path in paths if path.is_file()), None)
    return found or (_cached_copy(hub) if hub else None)


def get_file(dataset: str, split: str, data_dir: str | Path) -> Path:
    """Find a split, or else download it."""
    if found := find_file(dataset, split, data_dir):
        return found
    stems, hub = _source(dataset, split)
    usual = data_folder(data_dir) / f"{stems[0]}.tsv"
    missing = f"{dataset}/{split} is missing: there is no {usual}"
    if hub is None:
        raise MissingDataError(f"{missing}. If you have it, set data_dir. {REBUILD_QQP}")
    try:
        return _download(hub)
    except ConnectionError as error:
        raise MissingDataError(
            f"{missing}, and the download failed ({error}). Run again when the network is back, "
            f"set data_dir to the folder that holds the data, or fetch {hub.url} elsewhere "
            f"and save it as {usual.with_suffix('.parquet')}."
        ) from None


def _endpoint() -> str:
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")


def _cached_copy(file: HubFile) -> Path | None:
    """Return an earlier download, unless it has been damaged since."""
    try:
        digest = hashlib.sha256(file.copy.read_bytes()).hexdigest()
        return file.copy if digest.encode() == file.checksum.read_bytes() else None
    except OSError:
        return None


def _download(file: HubFile) -> Path:
    """Fetch a Parquet file into the cache. Any failure is a ConnectionError with the cause."""
    if os.environ.get("HF_HUB_OFFLINE", "").lower() in {"1", "true", "yes", "on"}:
        raise ConnectionError("HF_HUB_OFFLINE is set")
    tell_runner(f"downloading {file.path}", at_once=True)
    try:
        content, announced = _fetch(file)
    except Exception as error:  # The HTTP library, and so its errors, vary with the Hub client.
        cause = error.__cause__ or error
        raise ConnectionError(str(cause).strip().partition("\n")[0] or repr(cause)) from error
    digest = hashlib.sha256(content).hexdigest()
    if not (content.startswith(b"PAR1") and content.endswith(b"PAR1")):
        raise ConnectionError("what arrived is not a whole Parquet file")
    if digest != (file.sha256 or announced or digest):
        raise ConnectionError("what arrived has the wrong checksum")
    write_files({file.copy: content, file.checksum: digest})
    return file.copy


def _fetch(file: HubFile) -> tuple[bytes, str]:
    """Return a file's content, and its SHA-256 where the Hub announces one."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils import build_hf_headers, http_backoff

    # With no network, the download would go on trying for minutes. Any answer will do here.
    http_backoff(
        "HEAD",
        file.url,
        max_retries=1,
        retry_on_status_codes=(),
        timeout=_SECONDS_TO_CONNECT_AND_TO_ANSWER,
        headers=build_hf_headers(),
        follow_redirects=False,
    )
    with tempfile.TemporaryDirectory() as scratch:
        path = hf_hub_download(
            file.repository,
            file.path,
            repo_type="dataset",
            revision=file.revision,
            endpoint=_endpoint(),
            local_dir=scratch,
            tqdm_class=tqdm,
        )
        # The client notes the Hub's checksum, but does not compare it.
        noted = "".join(record.read_text() for record in Path(scratch).rglob("*.metadata"))
        return Path(path).read_bytes(), "".join(re.findall(r"[0-9a-f]{64}", noted))
