"""Where the files of a named split are: in `data_dir`, among earlier downloads, or online."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from paws_utils._core.downloads import DownloadBar, import_hub
from paws_utils._core.errors import MissingDataError
from paws_utils._core.files import write_file
from paws_utils._core.fingerprint import record_input
from paws_utils._core.paths import cache_dir, data_folder
from paws_utils._core.progress import tell_runner
from paws_utils.pairs._datasets import REBUILD_QQP, packaged_rows, sample_file

GITHUB = "https://raw.githubusercontent.com"
_PAWS = ("google-research-datasets/paws", "161ece9501cf0a11f3e48bd356eaa82de46d6a09")
_PAWS_X = ("google-research-datasets/paws-x", "4cd8187c404bda33cb1f62b49b001115862acf37")
_REPOSITORIES = {
    "paraphrasus": ("impresso/paraphrasus", "80aba4d87048f4d373170a506586a7ded4cae235"),
    "mrpc": ("nyu-mll/glue", "bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c"),
    "stsb": ("PhilipMay/stsb-multi-mt", "30de0dec4ee199b7f42351d3f1a0b19592955385"),
}
_WIKI_TEST_SHA256 = "ae342ff12bb84b84b95f468abf5db6cb7c7bd578271299fe9c99be75b8132f4d"
_EXTENSIONS = (".tsv", ".parquet", ".tsv.gz")


@dataclass(frozen=True)
class RemoteFile:
    """A Parquet file on the Hub, or any other on GitHub. `local` is its place in `data_dir`."""

    repository: str
    revision: str
    path: str
    local: str
    sha256: str = ""

    @property
    def is_on_hub(self) -> bool:
        return self.path.endswith(".parquet")

    @property
    def url(self) -> str:
        if not self.is_on_hub:
            return f"{GITHUB}/{self.repository}/{self.revision}/{self.path}"
        place = {"repo_type": "dataset", "revision": self.revision}
        return str(import_hub().hf_hub_url(self.repository, self.path, **place))

    @property
    def folder(self) -> Path:
        return cache_dir() / "downloads" / self.repository / self.revision

    def cached(self) -> Path | None:
        """Return an earlier download, by the kit or by any other program that uses the Hub."""
        return self._if_sound(self.folder / self.path) or self._in_hub_cache(self.revision)

    def download(self) -> Path:
        """Fetch the file into the cache. Any failure is a ConnectionError with the cause."""
        tell_runner(f"downloading {self.path}", at_once=True)
        (self.folder / self.path).unlink(missing_ok=True)  # The client would keep a damaged one.
        try:
            self._fetch()
        except Exception as error:  # The HTTP library, and so its errors, vary with the Hub client.
            # Most programs fetch main. Like any copy, it is then compared with the known split.
            if copy := self._in_hub_cache("main"):
                return copy
            cause = error.__cause__ or error
            reason = str(cause).strip().partition("\n")[0] or repr(cause)
            if not self.is_on_hub:
                reason += "; this file is on GitHub, which HF_ENDPOINT does not cover"
            raise ConnectionError(reason) from error
        if not (copy := self.cached()):
            raise ConnectionError("what arrived has the wrong checksum")
        return copy

    def _fetch(self) -> None:
        hub = import_hub()
        if self.is_on_hub:
            hub.hf_hub_download(
                self.repository,
                self.path,
                repo_type="dataset",
                revision=self.revision,
                local_dir=self.folder,
                tqdm_class=DownloadBar,
            )
        else:
            from huggingface_hub.utils import http_backoff

            response = http_backoff("GET", self.url, timeout=60).raise_for_status()
            write_file(self.folder / self.path, response.content)

    def _in_hub_cache(self, revision: str) -> Path | None:
        if not self.is_on_hub:
            return None
        copy = import_hub().try_to_load_from_cache(
            self.repository, self.path, revision=revision, repo_type="dataset"
        )
        return self._if_sound(Path(copy)) if isinstance(copy, str) else None

    def _if_sound(self, copy: Path) -> Path | None:
        """Return a file that exists, unless it has another checksum than the known one."""
        if not copy.is_file():
            return None
        return copy if self.sha256 in ("", hashlib.sha256(copy.read_bytes()).hexdigest()) else None


# The paths in `data_dir` that may each hold a whole split, and the files of its download.
Places = tuple[list[str], list[RemoteFile]]


def find_files(dataset: str, split: str, data_dir: str | Path) -> list[Path]:
    """Find all of a split in `data_dir` or among earlier downloads, without the network."""
    if dataset == "sample":
        return [sample_file(split)]
    (names, remote), folder = _places(dataset, split), data_folder(data_dir)
    if names and not (folder / names[0]).exists():
        record_input(folder / names[0])  # so that a study runs again when a file appears there
    for name in names:
        if (folder / name).is_file():
            return [folder / name]
    parts = [path for file in remote if (path := _at_hand(file, folder))]
    return parts if len(parts) == len(remote) else []


def get_files(dataset: str, split: str, data_dir: str | Path) -> list[Path]:
    """Find a split, or else download it."""
    if files := find_files(dataset, split, data_dir):
        return files
    (names, remote), folder = _places(dataset, split), data_folder(data_dir)
    missing = f"{dataset}/{split} is missing: there is no"
    if not remote:
        raise MissingDataError(
            f"{missing} {folder / names[0]}. If you have it, set data_dir. {REBUILD_QQP}"
        )
    for file in remote:
        try:
            files.append(_at_hand(file, folder) or file.download())
        except ConnectionError as error:
            raise MissingDataError(
                f"{missing} {folder / (names[0] if names else file.local)}, and the download "
                f"failed ({error}). Run again when the network is back, set data_dir to the folder "
                f"that holds the data, or fetch {file.url} elsewhere and save it as "
                f"{folder / file.local}."
            ) from None
    return files


def _at_hand(file: RemoteFile, folder: Path) -> Path | None:
    local = record_input(folder / file.local)
    return local if local.is_file() else file.cached()


def _places(dataset: str, split: str) -> Places:
    if dataset in _REPOSITORIES:
        return _listed_places(dataset, split)
    remote: list[RemoteFile]
    if dataset == "paws_qqp":
        stems, remote = [f"paws_qqp/{'dev_and_test' if split == 'dev' else split}"], []
    elif dataset == "paws_wiki":
        stems, remote = _wiki_places(split)
    else:
        stems, remote = _paws_x_places(dataset.removeprefix("paws_x_"), split)
    return [stem + extension for stem in stems for extension in _EXTENSIONS], remote


def _listed_places(dataset: str, split: str) -> Places:
    remote = [
        RemoteFile(*_REPOSITORIES[dataset], path, f"{dataset}/{Path(path).name}", sha256)
        for name, path, sha256 in packaged_rows("known_files.csv")
        if name == f"{dataset}/{split}"
    ]
    names = [f"mrpc/msr_paraphrase_{split}.txt"] if dataset == "mrpc" else []
    if (dataset, split) == ("mrpc", "test"):
        names.append("paraphrasus/ms-mrpc.json")  # The suite holds all of this split.
    return names, remote


def _shard(split: str) -> str:
    return f"{'validation' if split == 'dev' else split}-00000-of-00001"


def _wiki_places(split: str) -> Places:
    in_archive, on_hub = {
        "swap": ("swap/train", "labeled_swap/train-00000-of-00001"),
        "unlabeled": ("unlabeled/final/train", "unlabeled_final/train-00000-of-00001"),
    }.get(split, (f"final/{split}", f"labeled_final/{_shard(split)}"))
    stems = [f"paws_wiki/{split}", in_archive, f"paws_wiki/{in_archive}"]
    stems += [f"paws_wiki/{_shard(split)}", on_hub, f"paws/{on_hub}"]
    sha256 = _WIKI_TEST_SHA256 if split == "test" else ""
    return stems, [RemoteFile(*_PAWS, f"{on_hub}.parquet", f"{stems[0]}.parquet", sha256)]


def _paws_x_places(language: str, split: str) -> Places:
    train = "train" if language == "en" else "translated_train"
    names = (train if split == "train" else f"{split}_2k", split, _shard(split))
    folders = ("paws_x", "x-final", "paws_x/x-final", "paws-x")
    stems = [f"{folder}/{language}/{name}" for folder in folders for name in names]
    on_hub = f"{language}/{_shard(split)}.parquet"
    return stems, [RemoteFile(*_PAWS_X, on_hub, f"{stems[0]}.parquet")]
