"""Text in the encodings that people's programs save, as UTF-8."""

import codecs
import re

import chardet

from paws_utils._core.errors import InputError
from paws_utils._core.notes import note

_WESTERN = ("cp1252", "mac-roman")
_OTHER_LATIN = ("mac-roman", "cp1250", "cp1254")
_OTHER_SCRIPTS = (
    *("cp1251", "koi8-r", "cp866", "cp1253", "cp1255", "cp1256", "cp874"),
    *("gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949"),
)
_SAMPLE = 1_000_000
_FIX = 'Save it again as UTF-8 (in Excel, "CSV UTF-8").'


def to_utf8(content: bytes, source: str) -> bytes:
    """Return the text as UTF-8 with plain line feeds, and a note where the encoding is a guess."""
    if wide := _wide_encoding(content):
        content = _recode(content, wide, source)
    if (zero := content.find(0)) >= 0:
        raise InputError(
            f"{source}, line {_line(content, zero)} holds zero bytes, so the file is damaged or in "
            "another format. Save it as CSV, TSV, JSON, JSON Lines, Parquet, xlsx, xls or ods."
        )
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if (first := _first_byte_not_utf8(content)) is not None:
        _refuse_mixture(content, f"{source}, line {_line(content, first)}")
        encoding = _legacy_encoding(content, first)
        content = _recode(content, encoding, source)
        name = encoding.replace("cp12", "Windows-12").replace("mac-roman", "Mac Roman")
        note(
            f"{source} is not UTF-8 and was read as {name}, which is a guess. "
            "If any letters look wrong, save it again as UTF-8."
        )
    # Files that were joined end to end have a mark where each began.
    return content.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")


def _wide_encoding(content: bytes) -> str:
    if content.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    # With no mark, UTF-16 shows in the zero half of each digit, delimiter and Latin letter.
    even, odd = content[0:2000:2].count(0), content[1:2000:2].count(0)
    if max(even, odd) > 4 * min(even, odd) + len(content[:2000]) // 100:
        return "utf-16-be" if even > odd else "utf-16-le"
    return ""


def _legacy_encoding(content: bytes, first: int) -> str:
    # Only the bytes beyond ASCII and their neighbours tell the encoding, and they may come late.
    sample = content[content.rfind(b" ", 0, max(first - 30, 0)) + 1 : first + _SAMPLE]
    sample = re.sub(rb"([\0-\x7f]{30})[\0-\x7f]+([\0-\x7f]{30})", rb"\1 \2", sample)
    candidates = _candidates(content, sample)
    found = chardet.detect(
        sample,
        include_encodings=candidates,
        no_match_encoding=candidates[0],
        prefer_superset=True,
        compat_names=False,
    )
    return found["encoding"] or candidates[0]


def _candidates(content: bytes, sample: bytes) -> tuple[str, ...]:
    """Name the encodings there is evidence for: given all, chardet reads "Café" as Greek."""
    inside_words = b"".join(re.findall(rb"(?<=[a-z])[\x80-\xff](?=[a-z])", sample))
    western = min(
        (name for name in _WESTERN if "\ufffd" not in content.decode(name, "replace")),
        key=lambda name: sum(
            not (char.islower() or char in "’‘´–—…·\xa0\xad") for char in inside_words.decode(name)
        ),
    )
    beyond_ascii = re.sub(rb"[\0-\x7f]+", b"", sample)
    # Accents stand alone or in twos, while other scripts fill whole words with such bytes.
    has_words = re.search(rb"[\x80-\xff]{4}|([\x80-\xff][@-\xff]){4}", sample)
    # English with a few foreign names has far fewer accents than Czech, Polish or Turkish.
    has_many_accents = len(set(beyond_ascii)) > 3 and 30 * len(beyond_ascii) > len(sample)
    others = (_OTHER_LATIN if has_many_accents else ()) + (_OTHER_SCRIPTS if has_words else ())
    return western, *others


def _recode(content: bytes, encoding: str, source: str) -> bytes:
    try:
        return content.decode(encoding).encode()
    except UnicodeDecodeError:
        raise InputError(f"{source} is damaged or cut short {encoding.upper()}. {_FIX}") from None


def _line(content: bytes, position: int) -> int:
    return content.count(b"\n", 0, position) + 1


def _first_byte_not_utf8(content: bytes) -> int | None:
    start = 0
    while start < len(content):
        end = content.find(b"\n", start + _SAMPLE) + 1 or len(content)
        try:
            content[start:end].decode()
        except UnicodeDecodeError as error:
            return start + error.start
        start = end
    return None


def _refuse_mixture(content: bytes, place: str) -> None:
    runs = re.findall(rb"[\x80-\xff]+", content[: 20 * _SAMPLE])
    # German's ß before a closing quotation mark is valid UTF-8 by chance.
    valid = [run for run in runs if run[0] != 0xDF and run.decode(errors="ignore").encode() == run]
    if content.startswith(codecs.BOM_UTF8) or 6 * sum(map(len, valid)) > sum(map(len, runs)):
        raise InputError(f"{place} is not UTF-8, though other parts of the file are. {_FIX}")
