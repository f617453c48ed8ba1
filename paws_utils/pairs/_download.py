"""Files of data sets at a pinned revision, fetched once into the cache."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from paws_utils._core.downloads import DownloadBar, import_hub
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
