"""Text in old encodings reads intact, and other programs' data files are named."""

import gzip
import io
import pickle

import pandas as pd
import pytest
from pandas.io.sas import sas_constants

from paws_utils import InputError
from paws_utils._tables import read_table

WESTERN = ["Café au lait", "It’s fine", "naïve", "Åsa går på ön", "perché è così", "€10", "„Gruß“"]
TEXTS = [
    *(("cp1252", text) for text in WESTERN),
    *(("mac_roman", text) for text in ("Die Bäume blühen", "naïve", "don’t — won’t")),
    ("cp1250", "Kočka honí psa přes řeku. Děti včera večer četly knížku."),
    ("cp1250", "Kot goni psa, a pies śpi na łóżku."),
    *((name, "Кошка гонится за собакой.") for name in ("cp1251", "koi8_r", "cp866")),
    ("cp1253", "Η γάτα κυνηγά τον σκύλο."),
    ("big5", "從臺北到高雄的火車在晚上出發。"),
    ("cp932", "猫が犬を追いかけました。"),
]


def read(folder, content):
    (folder / "table.csv").write_bytes(content)
    return read_table(folder / "table.csv", expected=["id", "text"])


@pytest.mark.parametrize("plain_rows", [0, 300])
@pytest.mark.parametrize(("encoding", "text"), TEXTS)
def test_one_sentence_is_enough_wherever_it_stands(tmp_path, encoding, text, plain_rows, said):
    content = "id\ttext\n" + "1\tThe cat sat on the mat.\n" * plain_rows + f"2\t{text}\n"
    table = read(tmp_path, content.encode(encoding))
    assert table.frame["text"].iloc[-1] == text
    assert "which is a guess" in said.notes[0]


@pytest.mark.parametrize(("encoding", "note"), [("utf-8", ""), ("cp1250", "as Windows-1250")])
def test_accents_that_come_after_megabytes(tmp_path, encoding, note, said):
    text = "Kočka honí psa přes řeku. Děti včera večer četly knížku."
    content = "id\ttext\n" + f"1\t{'plain words ' * 100}\n" * 2000 + f"2\t{text}\n"
    table = read(tmp_path, content.encode(encoding))
    assert table.frame["text"].iloc[-1] == text
    assert [note in told for told in said.notes] == [True] * bool(note)


@pytest.mark.parametrize(
    "case", ["de cp1252", "fr mac_roman", "zh gbk", "ja cp932", "ja euc_jp", "ko cp949"]
)
def test_excerpts_of_paws_x(tmp_path, data_dir, case):
    language, encoding = case.split()
    header, *lines = (data_dir / f"paws_x/{language}/dev_2k.tsv").read_bytes().splitlines(True)
    for start in range(0, 200, 20):
        old = (header + b"".join(lines[start : start + 20])).decode().encode(encoding, "ignore")
        assert read(tmp_path, old).frame.equals(read(tmp_path, old.decode(encoding).encode()).frame)


def stata(version):
    pd.DataFrame({"id": [1]}).to_stata(content := io.BytesIO(), version=version)
    return content.getvalue()


@pytest.mark.parametrize(
    ("program", "content"),
    [
        ("SPSS", b"$FL2@(#) SPSS DATA FILE" + bytes(200)),
        ("Stata", stata(114)),
        ("Stata", stata(118)),
        ("SAS", sas_constants.magic + bytes(200)),
        ("SAS", b"HEADER RECORD*******LIBRARY HEADER RECORD!!!!!!!"),
        ("R data", gzip.compress(b"X\n\0\0\0\3\0\4\3\1")),
        ("R data", gzip.compress(b"RDX3\nX\n\0\0\0\3")),
        ("pickle", pickle.dumps({"id": [1]})),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_programs_file_is_named(tmp_path, program, content):
    with pytest.raises(InputError, match=rf"table\.csv is not a table.* {program}.*as CSV"):
        read(tmp_path, content)
