"""Text in the encodings that people's programs save, as UTF-8."""

import codecs
import re

from paws_utils._core.errors import InputError

# UTF-32's mark begins with UTF-16's, so it comes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_WESTERN = {"cp1252": "Windows-1252", "mac_roman": "Mac Roman"}
_SAMPLE = 1_000_000
_FIX = 'Save it again as UTF-8 (in Excel, "CSV UTF-8").'


def to_utf8(content: bytes, source: str) -> tuple[bytes, list[str]]:
    """Return the text as UTF-8 with plain line feeds, and a note where the encoding is a guess."""
    notes = []
    if wide := _wide_encoding(content):
        try:
            content = content.decode(wide).encode()
        except UnicodeDecodeError:
            raise InputError(f"{source} is damaged or cut short {wide.upper()}. {_FIX}") from None
    if (zero := content.find(0)) >= 0:
        line = content.count(b"\n", 0, zero) + 1
        raise InputError(
            f"{source}, line {line} holds zero bytes, so the file is damaged or in another format. "
            "Save it as CSV, TSV, JSON, JSON Lines, Parquet, xlsx, xls or ods."
        )
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if line := _first_line_not_utf8(content):
        encoding = _western_encoding(content, f"{source}, line {line}")
        content = content.decode(encoding).encode()
        notes.append(f"{source} is not UTF-8 and was read as {_WESTERN[encoding]}.")
    # Files that were joined end to end have a mark where each began.
    return content.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n"), notes


def _wide_encoding(content: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if content.startswith(mark):
            return encoding
    # With no mark, UTF-16 shows in the zero half of each digit, delimiter and Latin letter.
    even, odd = content[0:2000:2].count(0), content[1:2000:2].count(0)
    if max(even, odd) > 4 * min(even, odd) + len(content[:2000]) // 100:
        return "utf-16-be" if even > odd else "utf-16-le"
    return ""


def _first_line_not_utf8(content: bytes) -> int:
    start = 0
    while start < len(content):
        end = content.find(b"\n", start + _SAMPLE) + 1 or len(content)
        try:
            content[start:end].decode()
        except UnicodeDecodeError as error:
            return content.count(b"\n", 0, start + error.start) + 1
        start = end
    return 0


def _western_encoding(content: bytes, place: str) -> str:
    """Choose a Western encoding, or refuse: any bytes decode as one, and would do so silently."""
    runs = re.findall(rb"[\x80-\xff]+", content[: 20 * _SAMPLE])
    # German's ß before a closing quotation mark is valid UTF-8 by chance.
    valid = sum(run.decode(errors="ignore").encode() == run for run in runs if run[0] != 0xDF)
    if content.startswith(codecs.BOM_UTF8) or 10 * valid > len(runs):
        raise InputError(f"{place} is not UTF-8, though other parts of the file are. {_FIX}")
    # Accents stand alone or in twos, while other scripts fill whole words with such bytes.
    if 3 * sum(len(run) for run in runs if len(run) > 3) <= sum(map(len, runs)):
        inside_words = b"".join(re.findall(rb"(?<=[a-z])[\x80-\xff](?=[a-z])", content[:_SAMPLE]))
        readable = [name for name in _WESTERN if "\ufffd" not in content.decode(name, "replace")]
        return min(readable, key=lambda name: _oddness(inside_words.decode(name)))
    from charset_normalizer import from_bytes

    guess = from_bytes(content[:_SAMPLE]).best()
    hint = f"; it may be {guess.encoding}" if guess else ""
    raise InputError(f"{place} is not UTF-8, UTF-16 or Windows-1252 text{hint}. {_FIX}")


def _oddness(inside_words: str) -> int:
    return sum(not (char.islower() or char in "’‘´–—…·\xa0\xad") for char in inside_words)
