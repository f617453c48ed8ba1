"""Files as people have them read as clean ones do, or are refused with the place and cause."""

import gzip
import io
import json
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from paws_utils import InputError, MissingDataError
from paws_utils._tables import id_key, id_keys, parse_numbers, read_sheets, read_table
from paws_utils._tables._sheet import LIMITS

NAMES = ["id", "text", "label"]
ROWS = [["007", "Café au lait", "1"], ["1.10", "None", "0"], ["3", "NA", "1"], ["4", "null", "0"]]


def lines(delimiter=",", rows=(NAMES, *ROWS), end="\n"):
    return "".join(delimiter.join(row) + end for row in rows)


@pytest.fixture
def read(tmp_path):
    def read(content, expected=NAMES, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, expected=expected, **options)

    return read


def workbook(sheets, merge=""):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if merge:
        sheet.merge_cells(merge)
    book.save(content := io.BytesIO())
    return content.getvalue()


FRAME = pd.DataFrame(ROWS, columns=NAMES)
ORDINARY = {
    "tab": lines("\t"),
    "semicolon": lines(";"),
    "bar": lines("|"),
    "space after comma": lines(", "),
    "crlf": lines(end="\r\n"),
    "cr": lines(end="\r"),
    "csv module on Windows": lines(end="\r\r\n"),
    "no last line break": lines().rstrip(),
    **{name: lines().encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32")},
    "cp1252": lines().encode("cp1252"),
    "title": "My pairs, final\n\n" + lines(),
    "padded title": "My pairs;;\nMade in May;;\n;;\n" + lines(";"),
    "sep line": "sep=;\n" + lines(";"),
    "blank rows": lines(end="\n\n,,\n"),
    "blank columns": lines(rows=[["", *row[:2], "", row[2], ""] for row in (NAMES, *ROWS)]),
    "header case": lines(rows=[[" ID", "Text ", "LABEL"], *ROWS]),
    "repeated header": lines(rows=[NAMES, *ROWS[:2], NAMES, *ROWS[2:]]),
    "pandas index": FRAME.to_csv(),
    "pandas index saved again": "Unnamed: 0" + FRAME.to_csv(),
    "R row names": lines("\t", [NAMES, *([str(n), *row] for n, row in enumerate(ROWS, 1))]),
    "all quoted": FRAME.to_csv(index=False, sep="\t", quoting=1),
    "gzip": gzip.compress(lines().encode()),
    **{
        f"json {orient}": FRAME.to_json(orient=orient)
        for orient in ("records", "columns", "index", "split")
    },
    "json table": FRAME.to_json(orient="table", index=False),
    "json lists": json.dumps(FRAME.to_dict("list"), indent=1),
    "json lines": FRAME.to_json(orient="records", lines=True),
    "commented json": "// made in May\n" + FRAME.to_json(orient="records", lines=True),
    "code fence": f"```csv\n{lines()}```\n",
    "parquet": FRAME.to_parquet(),
    "xlsx": workbook({"about": [["Read me"]], "pairs": [["Title"], [], NAMES, *ROWS]}),
}


@pytest.mark.parametrize("variant", ORDINARY)
def test_an_ordinary_file_reads_as_the_clean_one(read, variant):
    table = read(ORDINARY[variant])
    assert table.frame.to_numpy().tolist() == ROWS
    assert [table.column(name) for name in NAMES] == list(table.frame)


def test_rows_keep_the_numbers_that_the_user_sees(read, said):
    table = read('Title\n\nid,text,label\n1,"two\nlines",0\n\n2,b,1\n')
    assert list(table.frame.index) == [4, 7]
    assert said.notes == ["Skipped above the table: line 1 ('Title')."]


@pytest.mark.parametrize("label", ["1", "yes", "TRUE"])
def test_with_no_header_the_first_row_is_kept(read, label):
    table = read(f"One cat.\tA cat.\t{label}\nTwo dogs.\tA dog.\t{label}\n")
    assert not table.has_header
    assert table.frame["column 1"].tolist() == ["One cat.", "Two dogs."]


@pytest.mark.parametrize(
    "texts",
    [
        ['"Opens here', "plain", 'closes here"'],  # well-formed CSV too, with two rows fewer
        ['"Opens here', "plain", "never closes"],
        ['"A whole quotation"', "plain", "plain"],
        ['"Stop," she said', '"Yes, a quotation"', 'a 5" nail'],
    ],
)
def test_lone_quotation_marks_are_text(read, texts):
    rows = [[str(n), text, str(n % 2)] for n, text in enumerate(texts)]
    assert read(lines("\t", [NAMES, *rows])).frame.to_numpy().tolist() == rows


@pytest.mark.parametrize("text", ['Say "hi"', '"All of it"', "a\ttab", "a\nbreak"])
def test_quoted_tab_files_are_unquoted(read, text):
    frame = FRAME.assign(text=[text, "b", "c", "d"])
    assert read(frame.to_csv(sep="\t", index=False)).frame["text"].iloc[0] == text


def test_with_no_header_an_unlabelled_first_row_is_kept(read):
    assert len(read("A cat.\tA dog.\t\nB\tC\t1\nD\tE\t0\n").frame) == 3


def test_byte_literals_are_decoded_with_a_notice(read, said):
    texts = ["It's é", 'a "b" \\']
    table = read(lines("\t", [["id", "text"], *(["1", repr(t.encode())] for t in texts)]))
    assert table.frame["text"].tolist() == texts
    assert "b'...' literals" in said.notes[0]


def test_json_numbers_keep_their_spelling(read):
    assert read('{"id": 1.10, "a": {"b": null, "c": true}}\n{"id": 12}').frame.to_dict("list") == {
        "id": ["1.10", "12"],
        "a.b": ["", ""],
        "a.c": ["true", ""],
    }


def test_a_short_line_is_reported(read, said):
    read("id,text,label\n1,a,1\n2,b\n3,c,0\n")
    assert "line 3" in said.notes[0]


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_merged_cells_are_filled(tmp_path, suffix):
    index = pd.MultiIndex.from_product([["a", "b"], ["x", "y"]], names=["system", "item"])
    pd.DataFrame({"n": [1.0, 2.5, 3, 4]}, index).to_excel(path := tmp_path / f"m.{suffix}")
    (sheet,) = read_sheets(path)
    assert sheet.cells[0].tolist() == ["system", "a", "a", "b", "b"]
    assert sheet.cells[2].tolist() == ["n", "1", "2.5", "3", "4"]


def test_a_sheet_is_never_chosen_by_chance(read):
    content = workbook({"dev": [NAMES, ROWS[0]], "test": [NAMES, ROWS[1]]})
    with pytest.raises(InputError, match=r"several sheets.*dev, test"):
        read(content)
    assert read(content, sheet="Test").frame.iat[0, 0] == "1.10"


def npy(array):
    np.save(content := io.BytesIO(), array)
    return content.getvalue()


def archive():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as file:
        file.writestr("a.csv", lines())
    return content.getvalue()


REFUSED = {
    "is empty": " \n\n",
    "header but no rows": "id,text,label\n",
    "line 3: more cells": "id,text,label\n1,a,1\n2,b, and c,0\n3,d,1\n",
    "line 2: a quotation mark opens": 'id,text,label\n1,"a, b,1\n2,c,0\n',
    "line 4: a quotation mark opens": 'id\ttext\n1\t"a ""b"""\n2\t"""c"" d"\n3\t"""cut',
    "line 2: a quoted cell runs on": 'id\ttext\tlabel\n1\t"a\t1\n2\tb\n3\tc"\t0\n4\td\t1\n',
    "line 2: not valid JSON": '{"id": 1}\n{"id": 2',
    "line 2: this is not the same kind": '{"id": 1}\n[2]\n',
    "several sheets or lists.*: dev, test": '{"dev": [{"id": 1}], "test": [{"id": 1}]}',
    "half of a": '{"id": "\\ud83d"}',
    "line 3 is not UTF-8, though": "id,text\n1,é\n".encode() + "2,é\n".encode("cp1252"),
    "cut short UTF-16": lines().encode("utf-16")[:-1],
    "zero bytes": lines().encode() + bytes(100),
    "incomplete gzip": gzip.compress(lines().encode())[:-9],
    "incomplete Parquet": FRAME.to_parquet()[:-9],
    "not a workbook": workbook({"a": ROWS})[:-99],
    "If it is an archive": archive(),
    "Python objects": npy(np.array([{}])),
    "shape": npy(np.zeros((2, 2, 2))),
    "Git LFS": "version https://git-lfs.github.com/spec/v1\n",
    "web page": "<!DOCTYPE html><html>",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(read, cause):
    with pytest.raises(InputError, match=rf"table\.csv.*{cause}"):
        read(REFUSED[cause])


def test_a_missing_file_gets_a_hint_and_is_watched(inputs, tmp_path):
    (tmp_path / "pairs.csv").touch()
    with pytest.raises(MissingDataError, match=r"Did you mean 'pairs\.csv'"):
        read_table(tmp_path / "pairs.tsv")
    assert tmp_path / "pairs.tsv" in inputs.read
    with pytest.raises(InputError, match="folder"):
        read_table(tmp_path)


@pytest.mark.parametrize(
    ("unit", "variant"),
    [
        ("bytes", "tab"),
        *(("bytes when unpacked", variant) for variant in ("gzip", "xlsx", "parquet")),
        *(("rows", name) for name in ("tab", "json lines", "json records", "xlsx", "parquet")),
        *((unit, name) for unit in ("columns", "cells") for name in ("tab", "xlsx", "parquet")),
    ],
)
def test_each_limit_is_enforced(read, monkeypatch, unit, variant):
    monkeypatch.setitem(LIMITS, unit, 2)
    with pytest.raises(InputError, match=rf"past the limit of 2 {unit}\."):
        read(ORDINARY[variant])


def test_ids_join_across_a_spreadsheet_and_otherwise_stay():
    keys = {"12.0": "12", " 12,00": "12", "007": "007", "1.10": "1.10", "007.0": "007.0"}
    assert list(map(id_key, keys)) == id_keys(pd.Series(list(keys))).tolist() == list(keys.values())


def test_numbers_take_either_decimal_mark_and_nothing_else():
    cells = pd.Series(["0,25", " 1e-3", "−2", "+.5", "", "NaN", "inf", "1e999", "1,2,3", "5%"])
    np.testing.assert_array_equal(parse_numbers(cells), [0.25, 0.001, -2, 0.5, *[np.nan] * 6])
