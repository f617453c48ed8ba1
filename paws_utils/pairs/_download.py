"""Files of data sets at a pinned revision, fetched once into the cache."""

import hashlib
import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from paws_utils._core.files import write_files
from paws_utils._core.paths import cache_dir
from paws_utils._core.progress import tell_runner

_GITHUB = "https://raw.githubusercontent.com"
_SECONDS_TO_CONNECT_AND_TO_ANSWER = (4.0, 10.0)


@dataclass(frozen=True)
class RemoteFile:
    """A Parquet file on the Hub, or any other on GitHub. `local` is its place in `data_dir`."""

    repository: str
    revision: str
    path: str
    local: str
    sha256: str = ""

    @property
    def on_hub(self) -> bool:
        return self.path.endswith(".parquet")

    @property
    def url(self) -> str:
        if self.on_hub:
            return f"{_endpoint()}/datasets/{self.repository}/resolve/{self.revision}/{self.path}"
        return f"{_GITHUB}/{self.repository}/{self.revision}/{self.path}"

    @property
    def copy(self) -> Path:
        return cache_dir() / "downloads" / self.repository / self.revision / self.path

    @property
    def checksum(self) -> Path:
        return self.copy.with_suffix(".sha256")


def _endpoint() -> str:
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")


def cached_copy(file: RemoteFile) -> Path | None:
    """Return an earlier download, unless it has been damaged since."""
    try:
        digest = hashlib.sha256(file.copy.read_bytes()).hexdigest()
        return file.copy if digest.encode() == file.checksum.read_bytes() else None
    except OSError:
        return None


def download(file: RemoteFile) -> Path:
    """Fetch a file into the cache. Any failure is a ConnectionError with the cause."""
    if os.environ.get("HF_HUB_OFFLINE", "").lower() in {"1", "true", "yes", "on"}:
        raise ConnectionError("HF_HUB_OFFLINE is set")
    tell_runner(f"downloading {file.path}", at_once=True)
    try:
        content, announced = _fetch(file)
    except Exception as error:  # The HTTP library, and so its errors, vary with the Hub client.
        cause = error.__cause__ or error
        raise ConnectionError(str(cause).strip().partition("\n")[0] or repr(cause)) from error
    digest = hashlib.sha256(content).hexdigest()
    if file.on_hub and not (content.startswith(b"PAR1") and content.endswith(b"PAR1")):
        raise ConnectionError("what arrived is not a whole Parquet file")
    if digest != (file.sha256 or announced or digest):
        raise ConnectionError("what arrived has the wrong checksum")
    write_files({file.copy: content, file.checksum: digest})
    return file.copy


def _fetch(file: RemoteFile) -> tuple[bytes, str]:
    """Return a file's content, and its SHA-256 where the Hub announces one."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils import build_hf_headers, http_backoff

    timeout = _SECONDS_TO_CONNECT_AND_TO_ANSWER
    if not file.on_hub:
        response = http_backoff("GET", file.url, max_retries=1, timeout=timeout)
        response.raise_for_status()
        return response.content, ""
    # With no network, the download would go on trying for minutes. Any answer will do here.
    http_backoff(
        "HEAD",
        file.url,
        max_retries=1,
        retry_on_status_codes=(),
        timeout=timeout,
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
