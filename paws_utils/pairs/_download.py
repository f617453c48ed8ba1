"""Files of data sets at a pinned revision, fetched once into the cache."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from paws_utils._core.files import write_file
from paws_utils._core.paths import cache_dir
from paws_utils._core.progress import tell_runner

GITHUB = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class RemoteFile:
    """A Parquet file on the Hub, or any other on GitHub. `local` is its place in `data_dir`."""

    repository: str
    revision: str
    path: str
    local: str
    sha256: str = ""

    @property
    def url(self) -> str:
        if self.path.endswith(".parquet"):
            repository = f"https://huggingface.co/datasets/{self.repository}/resolve"
            return f"{repository}/{self.revision}/{self.path}"
        return f"{GITHUB}/{self.repository}/{self.revision}/{self.path}"

    @property
    def folder(self) -> Path:
        return cache_dir() / "downloads" / self.repository / self.revision

    def cached(self) -> Path | None:
        """Return an earlier download, unless it has another checksum than the known one."""
        if not (copy := self.folder / self.path).is_file():
            return None
        return copy if self.sha256 in ("", hashlib.sha256(copy.read_bytes()).hexdigest()) else None

    def download(self) -> Path:
        """Fetch the file into the cache. Any failure is a ConnectionError with the cause."""
        from huggingface_hub import hf_hub_download
        from huggingface_hub.utils import http_backoff

        tell_runner(f"downloading {self.path}", at_once=True)
        (self.folder / self.path).unlink(missing_ok=True)  # The client would keep a damaged one.
        try:
            if self.url.startswith(GITHUB):
                response = http_backoff("GET", self.url, timeout=60).raise_for_status()
                write_file(self.folder / self.path, response.content)
            else:
                hf_hub_download(
                    self.repository,
                    self.path,
                    repo_type="dataset",
                    revision=self.revision,
                    local_dir=self.folder,
                    tqdm_class=tqdm,
                )
        except Exception as error:  # The HTTP library, and so its errors, vary with the Hub client.
            cause = error.__cause__ or error
            raise ConnectionError(str(cause).strip().partition("\n")[0] or repr(cause)) from error
        if not (copy := self.cached()):
            raise ConnectionError("what arrived has the wrong checksum")
        return copy
