"""Finding and loading a Hugging Face model, choosing where it runs, and reading its config."""

import hashlib
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest.mock import patch

from paws_utils._core.errors import InputError, import_extra, list_some, unknown
from paws_utils._core.fingerprint import fingerprint, record_input
from paws_utils._core.paths import resolve, shown_path

_PRECISIONS = ("auto", "float32", "bfloat16")
_CONFIGS = ("config.json", "modules.json")
_ADAPTER = "adapter_config.json"
# Where a CrossEncoder that was saved without modules.json keeps its activation function.
CROSS_ENCODER_SETTINGS = ("sentence_transformers", "sbert_ce_default_activation_function")
# What a tokenizer's limit is taken to be where neither it nor the model states one.
_USUAL_LENGTH = 512
_SHORTEST_LENGTH = 8


@dataclass(frozen=True)
class ModelOptions:
    """The options that all local transformers share, in scoring and in fine-tuning."""

    revision: str = ""
    trust_remote_code: bool = False
    max_length: int = 0
    precision: str = "float32"
    device: str = "auto"
    batch_tokens: int = 0

    def resolved(self) -> "ModelOptions":
        """Choose what was left open. On a CPU, small batches stay in the processor's cache."""
        device = _choose_device(self.device)
        precision = choose_precision(self.precision, device)
        tokens = self.batch_tokens or (1024 if device == "cpu" else 16384)
        return replace(self, device=device, precision=precision, batch_tokens=tokens)


@dataclass(frozen=True)
class Source:
    """One exact model, and how to run it. `revision` is a hub commit, or a fingerprint.

    `location` and `pinned` are the arguments of `from_pretrained`. `name` is for reports.
    """

    location: str
    name: str
    revision: str
    pinned: dict[str, Any]
    options: ModelOptions

    def text_of(self, file: str) -> str | None:
        """Read a file that comes with the model, if it has one of that name."""
        from transformers.utils import cached_file

        with suppress(OSError, ValueError):
            path = cached_file(self.location, file, revision=self.pinned.get("revision"))
            return Path(path).read_text(encoding="utf-8") if path else None
        return None


def find_model(name: str, options: ModelOptions) -> Source:
    """Pin a folder or a hub name to its present content, and record it as an input of the run."""
    with warnings.catch_warnings():
        # In a notebook, the hub's client asks for widgets that its progress bars can do without.
        warnings.filterwarnings("ignore", "IProgress not found")
        for module in ("tqdm.auto", "torch", "transformers"):
            import_extra(module, "models")
    if not (is_folder := (folder := resolve(name)).is_dir()):
        folder = _snapshot(name, options.revision or "main")
    elif options.revision:
        raise InputError(f"{shown_path(folder)} is a folder, so leave out the option revision.")
    shown = shown_path(folder) if is_folder else name
    has_config = any((folder / file).is_file() for file in _CONFIGS)
    # Without peft, transformers would ignore the adapter and load any weights beside it.
    if (folder / _ADAPTER).is_file() and not (has_config and find_spec("peft")):
        raise InputError(
            f"{shown} is a LoRA adapter, not a whole model. With peft installed, load it, "
            "call merge_and_unload().save_pretrained(FOLDER) with a new folder, save the "
            "tokenizer there too, and name that folder."
        )
    if not has_config:
        hint = f"{name}/model" if (folder / "model").is_dir() else "the folder that holds it"
        raise InputError(f"{shown} has no config.json. Name {hint}.")
    pinned: dict[str, Any] = {"trust_remote_code": options.trust_remote_code}
    if is_folder:
        revision = fingerprint(record_input(folder))[:12]
        return Source(str(folder), shown, revision, pinned, options.resolved())
    record_input(folder.parents[1] / "refs" / (options.revision or "main"))
    return Source(name, name, folder.name, pinned | {"revision": folder.name}, options.resolved())


def describe_loaded(model: Any, location: str, options: ModelOptions) -> Source:
    """Identify a model in memory by its weights. By default it stays on its device."""
    if options.revision:
        raise InputError("This model is already loaded, so leave out the option revision.")
    weights = hashlib.sha256()
    for tensor in model.state_dict().values():
        weights.update(tensor.cpu().float().contiguous().numpy())
    if options.device == "auto":
        options = replace(options, device=str(model.device))
    name = shown_path(location) if location and Path(location).is_dir() else location
    # The printed model shows its pooling, which has no weights.
    revision = fingerprint(weights.hexdigest(), str(model))[:12]
    return Source(location, name, revision, {}, options.resolved())


def _snapshot(name: str, revision: str) -> Path:
    from huggingface_hub import hf_hub_download

    problems = []
    for file in (*_CONFIGS, _ADAPTER):
        try:
            return Path(hf_hub_download(name, file, revision=revision)).parent
        except Exception as error:  # The hub's client passes on those of its HTTP library.
            problems.append(error)
    raise InputError(
        f"Cannot find the model {name}: it is not a folder, and the Hugging Face Hub did not give "
        f"its revision {revision} ({type(problems[0]).__name__}). Check the name and the "
        "connection; for a private or gated model, run `hf auth login`."
    ) from problems[0]


@contextmanager
def quiet() -> Iterator[None]:
    """Keep transformers' load reports and progress bars out of a notebook."""
    logging = import_extra("transformers", "models").logging
    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()


@contextmanager
def loading(source: Source) -> Iterator[None]:
    """Load quietly, and turn a failure into a message."""
    from safetensors import SafetensorError

    try:
        with quiet():
            yield
    except (OSError, ValueError, RuntimeError, ImportError, SafetensorError) as error:
        if "trust_remote_code" in str(error):
            raise InputError(
                f"{source.name} comes with code of its own, which was not run. If you trust it, "
                "set trust_remote_code to true."
            ) from error
        if "Unrecognized configuration class" in str(error):
            raise InputError(
                f"transformers has no head of this kind for the architecture of {source.name}. "
                "Try another of llm:, embedding: and classifier:, or a newer transformers."
            ) from error
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"Cannot load {source.name}: {reason} Check that its files are complete, and that it "
            "is a model of this kind."
        ) from error


def load_part(source: Source, auto_class: str, **options: Any) -> Any:
    """Call `from_pretrained` of one of transformers' Auto classes."""
    loader = getattr(import_extra("transformers", "models"), auto_class)
    with loading(source):
        return loader.from_pretrained(source.location, **source.pinned, **options)


def load_trained(source: Source, auto_class: str, fix: str, dtype: str = "float32") -> Any:
    """Load a model whole. transformers would fill in missing weights at random."""
    model, found = load_part(source, auto_class, dtype=dtype, output_loading_info=True)
    if found["missing_keys"]:
        raise incomplete(source, found["missing_keys"], fix)
    return model.eval()


def load_modules(source: Source, class_name: str, **options: Any) -> tuple[Any, dict[str, Any]]:
    """Load a model of sentence-transformers. Return it, and the weights that it had to make up."""
    loader = getattr(import_extra("sentence_transformers", "models"), class_name)
    base = import_extra("transformers", "models").PreTrainedModel
    from_pretrained, missing = base.from_pretrained.__func__, {}

    # That library passes on nothing of what transformers finds on loading.
    def checking(*arguments: Any, **named: Any) -> Any:
        model, found = from_pretrained(*arguments, **named | {"output_loading_info": True})
        weights = model.state_dict(keep_vars=True)
        missing.update({name: weights[name] for name in weights.keys() & found["missing_keys"]})
        return (model, found) if named.get("output_loading_info") else model

    with loading(source), patch.object(base, "from_pretrained", classmethod(checking)):
        return loader(source.location, device="cpu", **source.pinned, **options), missing


def incomplete(source: Source, missing: Iterable[str], fix: str = "") -> InputError:
    """Build the error for weights that a checkpoint lacks."""
    return InputError(
        f"{source.name} has no weights for {list_some(sorted(missing), 2)}, so its scores would be "
        "random. If it was saved from a wrapper such as torch.compile's, which renames the "
        f"weights, save the model inside it. {fix}".strip()
    )


def check_tokenizer(source: Source, tokenizer: Any) -> Any:
    """Refuse the empty tokenizer that transformers makes for a folder without its files."""
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise InputError(
            f"{source.name} has no tokenizer. Save one there with tokenizer.save_pretrained."
        )
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token
    return tokenizer


def load_tokenizer(source: Source) -> Any:
    """Load the tokenizer, with a token to pad with."""
    return check_tokenizer(source, load_part(source, "AutoTokenizer"))


def token_limit(max_length: int, tokenizer: Any, config: Any) -> int:
    """Return the most tokens in one input: `max_length`, or for 0 what the model can take."""
    # A model that also reads images, such as Gemma 3, nests the config of its text model.
    positions = getattr(config.get_text_config(), "max_position_embeddings", None) or 0
    # RoBERTa and its kin keep the first two positions for padding.
    positions -= 2 * ("roberta" in config.model_type or config.model_type in {"camembert", "mpnet"})
    limit: int = min(
        (size for size in (tokenizer.model_max_length, positions) if 0 < size < 10**8),
        default=_USUAL_LENGTH,
    )
    if 0 < max_length < _SHORTEST_LENGTH:
        raise InputError(f"max_length must be at least {_SHORTEST_LENGTH}, not {max_length}.")
    if max_length > max(limit, positions) and positions > 0:
        raise InputError(f"max_length is {max_length}, but the model takes {limit} tokens at most.")
    return max_length or int(limit)


def _choose_device(device: str) -> str:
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
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        # torch's public check also says yes to emulation, which is slower than float32.
        checks = ("_is_amx_tile_supported", "_is_avx512_bf16_supported")
        native = device == "cpu" and any(getattr(torch.cpu, name, bool)() for name in checks)
    return "bfloat16" if native else "float32"
