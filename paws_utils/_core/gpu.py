"""The runs of a study take turns on a GPU, since several models would not fit in its memory."""

import os
import socket
from pathlib import Path

from filelock import FileLock

from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.folder import IN_STUDY
from paws_utils._core.progress import tell_runner

# A run has a process of its own, which keeps the lock until it ends, as it does the GPU's memory.
_lock: FileLock | None = None


def wait_for_gpu(device: str) -> None:
    """Wait until no other run of this study uses the device, such as "cuda:0" or "mps".

    Call it before a model is put there. On the CPU, and outside a study, it returns at once.
    """
    global _lock
    kind, _, number = device.partition(":")
    study = os.environ.get(IN_STUDY)
    # A run never waits for a second GPU: two runs could then wait for each other.
    if kind == "cpu" or not study or _lock:
        return
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", "")
    gpu = fingerprint(socket.gethostname(), visible, kind, number or "0")
    tell_runner("waiting for the GPU", at_once=True)
    _lock = FileLock(Path(study, f".gpu-{gpu}.lock"))
    _lock.acquire()
    tell_runner("on the GPU", at_once=True)
