"""A fine-tuned model's folder, which may also hold the user's own files."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from paws_utils._core.errors import InputError, some
from paws_utils._core.files import json_text
from paws_utils._core.fingerprint import fingerprint, record_input
from paws_utils._core.folder import read_record
from paws_utils._core.paths import from_root, resolve, shown_path
from paws_utils._hf.loading import RECORD, SENTENCES, quiet
from paws_utils.finetune._train import FineTuned

# The fingerprint of each file that saving wrote. Hidden, so it is no part of the model's revision.
_WRITTEN = ".paws_files.json"
# Release 0.1.0 kept no such list. It wrote some of these files, and then SENTENCES.
_RELEASED_FILES = """config.json model.safetensors tokenizer.json tokenizer_config.json
    chat_template.jinja added_tokens.json special_tokens_map.json"""
_SECONDS_TO_COPY = 60


def save_model(tuned: FineTuned, folder: str | Path) -> str:
    """Write a Hugging Face folder, and return the `model` value that loads it.

    It replaces only the unchanged files of an earlier save. Others, such as a README, stay.
    """
    from safetensors import SafetensorError

    target = resolve(folder)
    setattr(tuned.model.config, RECORD, tuned.record)
    try:
        target.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(".partial", ".", target.parent) as temporary, quiet():
            new = Path(temporary)
            tuned.model.save_pretrained(new)
            tuned.tokenizer.save_pretrained(new)
            (new / SENTENCES).write_text("\n".join(sorted(tuned.sentence_digests)))
            written = {file.name: fingerprint(file) for file in new.iterdir()}
            (new / _WRITTEN).write_text(json_text({"format_version": 1, "files": written}))
            _move_in(new, target, list(written))
    except (OSError, SafetensorError) as error:
        raise InputError(
            f"Cannot write {shown_path(target)}: {error}. Free some space or choose another folder."
        ) from error
    # So that a study trains again when one of them is lost or changed.
    for name in written:
        record_input(target / name)
    return f"classifier:{from_root(target)}"


def _move_in(new: Path, target: Path, names: list[str]) -> None:
    earlier = _earlier_files(target)
    present = sorted(file.name for file in target.iterdir())
    if earlier or _WRITTEN in present:
        in_the_way = [name for name in present if not earlier.get(name, name not in names)]
    else:
        in_the_way = [name for name in present if not name.startswith((".", "README"))]
    if in_the_way:
        # Training may have taken hours.
        spare = mkdtemp(prefix=f"{target.name}_new_", dir=target.parent)
        shutil.copytree(new, spare, dirs_exist_ok=True)
        raise InputError(
            f"{shown_path(target)} has files that fine-tuning did not write or that were changed "
            f"since ({some(in_the_way)}), and saving would replace them. Move them away or choose "
            f"another folder. The new model was saved in {shown_path(spare)}."
        )
    # A folder without config.json is refused, so an interruption never leaves a mixed model.
    for name in sorted(earlier, key=lambda name: (name != "config.json", name == SENTENCES)):
        path = target / name
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    for name in [_WRITTEN, *sorted(names, key="config.json".__eq__)]:
        shutil.move(new / name, target / name)


def _earlier_files(folder: Path) -> dict[str, bool]:
    """Name the files of an earlier save that are still there, and say which are unchanged."""
    files = list(folder.iterdir())
    if listed := read_record(folder / _WRITTEN).get("files"):
        return {
            file.name: fingerprint(file) == listed[file.name]
            for file in files
            if file.name in listed
        }
    if not (folder / SENTENCES).is_file():
        return {}
    saved = (folder / SENTENCES).stat().st_mtime + _SECONDS_TO_COPY
    known = [*_RELEASED_FILES.split(), SENTENCES]
    return {file.name: file.stat().st_mtime <= saved for file in files if file.name in known}
