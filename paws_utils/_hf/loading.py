"""Finding and loading a Hugging Face model, and choosing where it runs."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paws_utils._core.errors import InputError, count, import_extra, some, unknown
from paws_utils._core.fingerprint import fingerprint, record_input
from paws_utils._core.parameters import as_flag, as_integer
from paws_utils._core.paths import resolve, shown_path
from paws_utils._core.text import sentence_key
from paws_utils.pairs import Split

_PRECISIONS = ("auto", "float32", "bfloat16")
# What a tokenizer's limit is taken to be where neither it nor the model states one.
_USUAL_LENGTH = 512


@dataclass(frozen=True)
class Source:
    """One exact model. `revision` is a hub commit, or the fingerprint of a folder's content.

    `location` and `options` are the arguments of `from_pretrained`. `name` is for reports.
    """

    location: str
    name: str
    revision: str
    options: dict[str, Any]


def find_model(name: str, revision: object = "", trust_remote_code: object = False) -> Source:
    """Pin a folder or a hub name to its present content, and record it as an input of the run."""
    with warnings.catch_warnings():
        # In a notebook, the hub's client asks for widgets that its progress bars can do without.
        warnings.filterwarnings("ignore", "IProgress not found")
        for module in ("tqdm.auto", "torch", "transformers"):
            import_extra(module, "models")
    options: dict[str, Any] = {"trust_remote_code": as_flag(trust_remote_code, "trust_remote_code")}
    folder = resolve(name)
    if folder.is_dir():
        if revision:
            raise InputError(f"{shown_path(folder)} is a folder, so leave out the option revision.")
        if not any((folder / file).is_file() for file in ("config.json", "modules.json")):
            hint = f"{name}/model" if (folder / "model").is_dir() else "the folder that holds it"
            raise InputError(f"{shown_path(folder)} has no config.json. Name {hint}.")
        return Source(
            str(folder), shown_path(folder), fingerprint(record_input(folder))[:12], options
        )
    snapshot = _snapshot(name, str(revision or "main"))
    record_input(snapshot.parents[1] / "refs" / str(revision or "main"))
    return Source(name, name, snapshot.name, {**options, "revision": snapshot.name})


def _snapshot(name: str, revision: str) -> Path:
    from huggingface_hub import hf_hub_download

    problems = []
    for file in ("config.json", "modules.json"):
        try:
            return Path(hf_hub_download(name, file, revision=revision)).parent
        except Exception as error:  # The hub's client passes on those of its HTTP library.
            problems.append(error)
    raise InputError(
        f"Cannot find the model {name}: it is no folder, and the Hugging Face hub did not give its "
        f"revision {revision} ({type(problems[0]).__name__}). Check the name and the connection; "
        "for a private or gated model, run `hf auth login`."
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
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"Cannot load {source.name}: {reason} Check that its files are whole, and that it is "
            "a model of this kind."
        ) from error


def load_part(source: Source, auto_class: str, **options: Any) -> Any:
    """Call `from_pretrained` of one of transformers' Auto classes."""
    loader = getattr(import_extra("transformers", "models"), auto_class)
    with loading(source):
        return loader.from_pretrained(source.location, **source.options, **options)


def load_trained(source: Source, auto_class: str, fix: str, dtype: str = "float32") -> Any:
    """Load a model whole. transformers would fill in missing weights at random."""
    model, found = load_part(source, auto_class, dtype=dtype, output_loading_info=True)
    if missing := sorted(found["missing_keys"]):
        raise InputError(
            f"{source.name} has no weights for {some(missing, 2)}, so its scores would be "
            f"random. {fix}"
        )
    return model.eval()


def load_tokenizer(source: Source, config: Any) -> Any:
    """Load the tokenizer, and make it and the model's config agree on a token to pad with."""
    tokenizer = load_part(source, "AutoTokenizer")
    check_tokenizer(source, tokenizer)
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token
    if getattr(config, "pad_token_id", None) is None:
        config.pad_token_id = tokenizer.pad_token_id
    return tokenizer


def check_tokenizer(source: Source, tokenizer: Any) -> None:
    """Refuse the empty tokenizer that transformers makes for a folder without its files."""
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise InputError(
            f"{source.name} has no tokenizer. Save one there with tokenizer.save_pretrained."
        )


def token_limit(max_length: object, tokenizer: Any, config: Any) -> int:
    """Return the most tokens in one input: the option, or what the model can take."""
    positions = getattr(config, "max_position_embeddings", None) or 0
    # RoBERTa and its kin keep the first two positions for padding.
    positions -= 2 * ("roberta" in config.model_type or config.model_type in {"camembert", "mpnet"})
    limit = min(
        (size for size in (tokenizer.model_max_length, positions) if 0 < size < 10**8),
        default=_USUAL_LENGTH,
    )
    wanted = as_integer(max_length, "max_length", least=8) if max_length else limit
    if wanted > max(limit, positions) and positions > 0:
        raise InputError(f"max_length is {wanted}, but this model takes {limit} tokens at most.")
    return int(wanted)


def choose_device(device: object) -> str:
    """Return the device that was asked for, or for "auto" the GPU where there is one."""
    torch = import_extra("torch", "models")
    if device == "auto":
        gpus = torch.accelerator
        return str(gpus.current_accelerator()) if gpus.is_available() else "cpu"
    try:
        torch.zeros(1, device=str(device))
    except (RuntimeError, AssertionError, ImportError):
        raise InputError(
            f"torch cannot use the device {device!r} here. Choose auto, cpu, or a GPU that this "
            "machine and this build of torch have, such as cuda:0 or mps."
        ) from None
    return str(device)


def choose_precision(precision: object, device: str) -> str:
    """Return the precision that was asked for, or for "auto" bfloat16 where it is native."""
    if precision not in _PRECISIONS:
        raise unknown("precision", precision, _PRECISIONS)
    if precision != "auto":
        return str(precision)
    torch = import_extra("torch", "models")
    if device.startswith("cuda"):
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        # torch's public check also says yes to emulation, which is slower than float32.
        checks = ("_is_amx_tile_supported", "_is_avx512_bf16_supported")
        native = device == "cpu" and any(getattr(torch.cpu, name, bool)() for name in checks)
    return "bfloat16" if native else "float32"


# The entry in config.json, and the file beside it with a digest of each training sentence.
RECORD = "paws_eval"
SENTENCES = "training_sentences.txt"
FORMAT_VERSION = 1


def sentence_digests(sentences: Iterable[str]) -> list[str]:
    """Identify sentences without their text; empty for one that links nothing."""
    return [key and fingerprint(key)[:12] for key in map(sentence_key, sentences)]


def training_record(source: Source, config: Any) -> dict[str, Any]:
    """Return the record with its `sentences`; empty for a model that was trained elsewhere."""
    from transformers.utils import cached_file

    record = getattr(config, RECORD, None)
    if record is None:
        return {}
    if record.get("format_version") != FORMAT_VERSION:
        raise InputError(f"{source.name} comes from a later release. Update Paws Eval.")
    with loading(source):
        file = cached_file(source.location, SENTENCES, revision=source.options.get("revision"))
        return {**record, "sentences": set(Path(file).read_text().split())}


def overlap_warnings(record: dict[str, Any], split: Split | None) -> list[str]:
    """Warn if the model was trained on sentences of the split that it is about to score."""
    if split is None or not record:
        return []
    sides = [sentence_digests(split.pairs[side]) for side in ("sentence1", "sentence2")]
    shared = sum(not record["sentences"].isdisjoint(pair) for pair in zip(*sides, strict=True))
    warning = (
        f"The model's training data shares a sentence with {count(shared, 'pair')} of "
        f"{split.name}, so the figures may be too high. Fine-tune with that split in evaluate_on."
    )
    return [warning] if shared else []
