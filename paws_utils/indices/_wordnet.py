"""Synonyms from WordNet's plain index files, which NLTK's reader opens only with all the others."""

import os
from dataclasses import dataclass
from pathlib import Path

from paws_utils._errors import InputError, MissingDataError
from paws_utils._fingerprint import fingerprint, record_input
from paws_utils._parameters import as_flag
from paws_utils._workspace import resolve

_DEBIAN_FOLDER = "/usr/share/wordnet"
# Universal parts of speech, and the index file of each.
_FILES = {"NOUN": "index.noun", "VERB": "index.verb", "ADJ": "index.adj", "ADV": "index.adv"}


@dataclass(frozen=True, eq=False)
class WordNet:
    """The lines of the index files, by part of speech and lemma. `revision` identifies them."""

    lines: dict[str, dict[str, str]]
    revision: str

    def synsets(self, lemma: str, part_of_speech: str) -> list[tuple[str, str]]:
        """Return a word's sets of synonyms. Two words are synonyms when they share one."""
        fields = self.lines.get(part_of_speech, {}).get(lemma, "").split()
        # The third field counts the synsets, whose numbers end the line.
        return [(part_of_speech, at) for at in fields[-int(fields[2]) :]] if fields else []


def load_wordnet(wordnet: object) -> WordNet | None:
    """Read the `wordnet` option: false, true for the system's copy, or a folder."""
    try:
        if not as_flag(wordnet or False, "wordnet"):
            return None
        folder = Path(os.environ.get("WNSEARCHDIR") or _DEBIAN_FOLDER)
    except InputError:
        folder = resolve(str(wordnet))
    files = {part: record_input(folder / name) for part, name in _FILES.items()}
    lines = {part: _read_index(file) for part, file in files.items()}
    return WordNet(lines, fingerprint(files)[:12])


def _read_index(file: Path) -> dict[str, str]:
    try:
        text = file.read_text(encoding="utf-8", errors="replace")
    except OSError as error:
        raise MissingDataError(
            f"Cannot read WordNet's {file}: {error.strerror}. On Debian or Ubuntu run "
            "`apt install wordnet-base`; elsewhere set wordnet to the folder that holds index.noun."
        ) from None
    lines = {}
    for number, line in enumerate(text.splitlines(), 1):
        # The licence at the top is indented.
        if line and not line.startswith(" "):
            fields = line.split(" ", 3)
            if len(fields) < 4 or not fields[2].isdecimal():
                raise InputError(
                    f"{file}, line {number}: this is not an entry of a WordNet index. "
                    "Set wordnet to an undamaged copy of WordNet's dict folder."
                )
            lines[fields[0]] = line
    return lines
