"""Which exact model a name or an object stands for, and where and how it runs."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from paws_utils._core.checks import Flag, Text, Whole
from paws_utils._core.downloads import DownloadBar, import_hub
from paws_utils._core.errors import InputError, import_extra, unknown
from paws_utils._core.fingerprint import fingerprint, record_input
from paws_utils._core.gpu import wait_for_gpu
from paws_utils._core.paths import resolve, shown_path

_CONFIGS = ("config.json", "modules.json")
_ADAPTER = "adapter_config.json"
# On a CPU, small batches stay in the processor's cache.
_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 1024, 16384
_PRECISIONS = ("auto", "float32", "bfloat16")


@dataclass(frozen=True)
class ModelOptions:
    """The options that all local transformers share, in scoring and in fine-tuning."""

    revision: Text = ""
    trust_remote_code: Flag = False
    max_length: Whole = 0
    precision: Text = ""
    device: Text = "auto"
    batch_tokens: Whole = 0


class NotCachedError(InputError):
    """The Hub cannot be reached, and its cache does not tell whether a model has some file."""


@dataclass(frozen=True)
class Source:
    """One exact model, and how to run it.

    `name` is for reports. `revision` is a commit on the Hub, or a fingerprint of the content.
    `location` is a name on the Hub or a folder, and None for a model that was already loaded.
    """

    location: str | Path | None
    name: str
    revision: str
    trust_remote_code: bool
    device: str
    precision: str
    batch_tokens: int

    @property
    def pinned(self) -> dict[str, Any]:
        """The arguments with which the libraries load this very model."""
        revision = self.revision if isinstance(self.location, str) else None
        return {"revision": revision, "trust_remote_code": self.trust_remote_code}

    def read(self, file: str) -> str | None:
        """Return the text of a file that comes with the model, or None if it has no such file."""
        if isinstance(self.location, str):
            path = _hub_file(self.location, self.revision, file)
        else:
            path = self.location and self.location / file
        return path.read_text(encoding="utf-8") if path and path.is_file() else None

    def cache_key(
        self, family: str, settings: dict[str, Any], variants: list[str]
    ) -> list[Any] | None:
        """Name all that decides a score. A model in memory has no key, as code may have changed it.

        `variants` are ways of computing in which an earlier release gave other scores.
        """
        return [[family, self.revision, *variants], dict(settings)] if self.location else None

    def model_name(self, family: str) -> str:
        """Name the model for a report: "nli:ID", or an object's class and where it came from."""
        return f"{family}:{self.name}" if self.location else self.name


def find_model(name: str, options: ModelOptions) -> Source:
    """Pin a folder or a name on the Hub to its present content, and record it as an input."""
    import_hub()
    for module in ("torch", "transformers"):
        import_extra(module, "models")
    if (folder := resolve(name)).is_dir():
        if options.revision:
            raise InputError(f"{shown_path(folder)} is a folder, so leave out the option revision.")
        _check_is_model(folder, shown_path(folder))
        revision = fingerprint(record_input(folder))[:12]
        return _source(folder, shown_path(folder), revision, options, options.device)
    snapshot = _snapshot(name, options.revision or "main")
    _check_is_model(snapshot, name)
    record_input(snapshot.parents[1] / "refs" / (options.revision or "main"))
    return _source(name, name, snapshot.name, options, options.device)


def identify_model(model: Any, kind: type, origin: str, options: ModelOptions) -> Source:
    """Identify a model in memory by its weights. By default it stays on its device.

    It is named after `kind`, the class of the user's object, and after where it was loaded from.
    """
    if options.revision:
        raise InputError("This model is already loaded, so leave out the option revision.")
    weights = hashlib.sha256()
    for tensor in model.state_dict().values():
        weights.update(tensor.cpu().float().contiguous().numpy())
    # The printed model shows its pooling, which has no weights.
    revision = fingerprint(weights.hexdigest(), str(model))[:12]
    origin = shown_path(origin) if origin and Path(origin).is_dir() else origin
    device = str(model.device) if options.device == "auto" else options.device
    return _source(None, f"{kind.__name__} {origin}".strip(), revision, options, device)


def _source(
    location: str | Path | None, name: str, revision: str, options: ModelOptions, device: str
) -> Source:
    device = _choose_device(device)
    wait_for_gpu(device)
    precision = choose_precision(options.precision or "float32", device)
    tokens = options.batch_tokens or (_CPU_BATCH_TOKENS if device == "cpu" else _GPU_BATCH_TOKENS)
    return Source(location, name, revision, options.trust_remote_code, device, precision, tokens)


def _check_is_model(folder: Path, name: str) -> None:
    has_config = any((folder / file).is_file() for file in _CONFIGS)
    # Without peft, transformers would ignore the adapter and load any weights beside it.
    if (folder / _ADAPTER).is_file() and not (has_config and find_spec("peft")):
        raise InputError(
            f"{name} is a LoRA adapter, not a whole model. With peft installed, load it, "
            "call merge_and_unload().save_pretrained(FOLDER) with a new folder, save the "
            "tokenizer there too, and name that folder."
        )
    if not has_config:
        hint = f"{name}/model" if (folder / "model").is_dir() else "the folder that holds it"
        raise InputError(f"{name} has no config.json. Name {hint}.")


def _snapshot(name: str, revision: str) -> Path:
    """Return the cache's folder for a revision, which is named after its commit."""
    from huggingface_hub import hf_hub_download

    problems = []
    for file in (*_CONFIGS, _ADAPTER):
        try:
            path = hf_hub_download(name, file, revision=revision, tqdm_class=DownloadBar)
            return Path(path).parent
        except Exception as error:  # The Hub's client passes on those of its HTTP library.
            problems.append(error)
    raise InputError(
        f"Cannot find the model {name}: it is not a folder, and the Hugging Face Hub did not give "
        f"its revision {revision} ({type(problems[0]).__name__}). Check the name and the "
        "connection; for a private or gated model, run `hf auth login`."
    ) from problems[0]


def _hub_file(name: str, commit: str, file: str) -> Path | None:
    """Offline, the libraries take a file that is not cached for one that does not exist."""
    import huggingface_hub as hub
    from huggingface_hub.errors import CachedRepoTreeNotFoundError, RemoteEntryNotFoundError

    if hub.try_to_load_from_cache(name, file, revision=commit) is hub._CACHED_NO_EXIST:
        return None
    with suppress(CachedRepoTreeNotFoundError):
        if file not in [entry.path for entry in hub.get_cached_repo_tree(name, revision=commit)]:
            return None
    try:
        return Path(hub.hf_hub_download(name, file, revision=commit, tqdm_class=DownloadBar))
    except RemoteEntryNotFoundError:
        return None
    except OSError as error:
        raise NotCachedError(
            f"Cannot tell how {name} computes its scores: the Hugging Face Hub cannot be reached, "
            f"and its cache lacks {file}. Load the model once while online, or run `hf download "
            f"{name}` on a machine that shares the cache."
        ) from error


def _choose_device(device: str) -> str:
    """Return the device that was asked for, or for "auto" a GPU where there is one."""
    torch = import_extra("torch", "models")
    if device == "auto":
        gpus = torch.accelerator
        return str(gpus.current_accelerator()) if gpus.is_available() else "cpu"
    try:
        torch.zeros(1, device=device)
    except (RuntimeError, AssertionError, ImportError):
        raise InputError(
            f"torch cannot use the device {device!r} here. Choose auto, cpu, or a GPU that this "
            "machine and this build of torch have, such as cuda:0 or mps."
        ) from None
    return device


def choose_precision(precision: str, device: str) -> str:
    """Return the precision that was asked for, or for "auto" bfloat16 where it is native."""
    if precision not in _PRECISIONS:
        raise unknown("precision", precision, _PRECISIONS)
    if precision != "auto":
        return precision
    torch = import_extra("torch", "models")
    if device.startswith("cuda"):
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        # torch's public check also says yes to emulation, which is slower than float32.
        checks = ("_is_amx_tile_supported", "_is_avx512_bf16_supported")
        is_native = device == "cpu" and any(getattr(torch.cpu, name, bool)() for name in checks)
    return "bfloat16" if is_native else "float32"
