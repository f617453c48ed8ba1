"""Downloads from the Hugging Face Hub that fail fast offline and never leave half a file."""

import hashlib
import os
import queue
import re
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from paws_utils._core.files import write_files
from paws_utils._core.paths import cache_dir
from paws_utils._core.progress import tell_runner

# The Hub client's own download retries for minutes, and no time-out of its covers a name look-up.
_SECONDS_TO_ANSWER = 5.0
_SECONDS_OF_SILENCE = 20.0

# The headers, then the content piece by piece, then None; or what went wrong.
Message = Mapping[str, str] | bytes | Exception | None


@dataclass(frozen=True)
class HubFile:
    """A file of a data set on the Hub, at a pinned revision."""

    repository: str
    revision: str
    path: str
    sha256: str = ""

    @property
    def url(self) -> str:
        endpoint = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
        return f"{endpoint}/datasets/{self.repository}/resolve/{self.revision}/{self.path}"

    @property
    def copy(self) -> Path:
        return cache_dir() / "downloads" / self.repository / self.revision / self.path

    @property
    def checksum(self) -> Path:
        return self.copy.with_suffix(".sha256")


def cached_copy(file: HubFile) -> Path | None:
    """Return an earlier download, unless it has been damaged since."""
    try:
        digest = hashlib.sha256(file.copy.read_bytes()).hexdigest()
        return file.copy if digest.encode() == file.checksum.read_bytes() else None
    except OSError:
        return None


def download(file: HubFile) -> Path:
    """Fetch a Parquet file into the cache. Any failure is a ConnectionError with the cause."""
    if os.environ.get("HF_HUB_OFFLINE", "").lower() in {"1", "true", "yes", "on"}:
        raise ConnectionError("HF_HUB_OFFLINE is set")
    content, announced = _fetch(file)
    digest = hashlib.sha256(content).hexdigest()
    if not (content.startswith(b"PAR1") and content.endswith(b"PAR1")):
        raise ConnectionError("what arrived is not a whole Parquet file")
    if digest != (file.sha256 or announced or digest):
        raise ConnectionError("what arrived has the wrong checksum")
    write_files({file.copy: content, file.checksum: digest})
    return file.copy


def _fetch(file: HubFile) -> tuple[bytes, str]:
    """Return a file's content, and its SHA-256 where the Hub announces one."""
    from huggingface_hub import get_session
    from tqdm import tqdm

    session = get_session()
    messages: queue.SimpleQueue[Message] = queue.SimpleQueue()

    def receive() -> None:
        try:
            with session.stream(
                "GET", file.url, follow_redirects=True, timeout=_SECONDS_OF_SILENCE
            ) as reply:
                if reply.status_code != 200:
                    raise ConnectionError(f"the server answered {reply.status_code}")
                hops = (*reply.history, reply)
                messages.put({name: text for hop in hops for name, text in hop.headers.items()})
                for piece in reply.iter_bytes():
                    messages.put(piece)
            messages.put(None)
        except Exception as error:  # the HTTP library, and so its errors, vary with the Hub client
            messages.put(error)

    def wait(seconds: float) -> Message:
        try:
            message = messages.get(timeout=seconds)
        except queue.Empty:
            raise ConnectionError(f"no answer in {seconds:g} seconds") from None
        if isinstance(message, Exception):
            raise ConnectionError(str(message) or type(message).__name__)
        return message

    threading.Thread(target=receive, daemon=True).start()
    headers = wait(_SECONDS_TO_ANSWER)
    assert isinstance(headers, Mapping)
    content = bytearray()
    size = int(headers.get("content-length", 0)) or None
    with tqdm(desc=file.path, total=size, unit="B", unit_scale=True) as progress:
        while isinstance(piece := wait(_SECONDS_OF_SILENCE), bytes):
            content += piece
            progress.update(len(piece))
            tell_runner(f"downloading {len(content) / 1e6:.1f} MB")
    announced = re.search(r"[0-9a-f]{64}", headers.get("x-linked-etag", ""))
    return bytes(content), announced[0] if announced else ""
