"""Small inputs that would expand without end are refused before they do."""

import gzip
import io
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import xlwt
from pyarrow import parquet

from case_support import workbook
from paws_utils import InputError
from paws_utils._core.checks import Options, Values, typed
from paws_utils._core.parameters import parse_argument, read_yaml
from paws_utils._tables import LIMITS, _workbooks
from paws_utils.pairs import load_pairs, load_sentences

LONG = "x" * 30_000
PAIRS = pd.DataFrame({"sentence1": [*"abc"], "sentence2": "d", "label": 1})
SAVED = {
    "text": PAIRS.to_csv().encode(),
    "gzip": gzip.compress(PAIRS.to_csv().encode()),
    "json": PAIRS.to_json(orient="records").encode(),
    "json lines": PAIRS.to_json(orient="records", lines=True).encode(),
    "parquet": PAIRS.to_parquet(),
    "xlsx": workbook({"a": [[*PAIRS], *PAIRS.to_numpy()]}),
}


def edited(book, edits, added=()):
    """Return a zipped workbook with pieces of its XML replaced."""
    with zipfile.ZipFile(book) as old, zipfile.ZipFile(new := io.BytesIO(), "w") as archive:
        for name in old.namelist():
            content = old.read(name)
            for before, after in edits.items():
                content = content.replace(before.encode(), after.encode())
            archive.writestr(name, content)
        for name, content in dict(added).items():
            archive.writestr(name, content)
    return new.getvalue()


def xlsx(rows, after="", first="id"):
    """The sheet declares itself to be A1:A1, whatever the rows say."""
    book = openpyxl.Workbook()
    book.active["A1"] = first
    book.save(content := io.BytesIO())
    strings = {"xl/sharedStrings.xml": f"<sst><si><t>{LONG}</t></si></sst>"}
    return edited(content, {"</sheetData>": f"{rows}</sheetData>{after}"}, strings)


def ods(text, rows=1, columns=1, before=""):
    pd.DataFrame({"id": [1]}).to_excel(content := io.BytesIO(), engine="odf", index=False)
    row = (
        f'<table:table-row table:number-rows-repeated="{rows}"><table:table-cell '
        f'table:number-columns-repeated="{columns}" office:value-type="string">'
        f"<text:p>{text}</text:p></table:table-cell></table:table-row>"
    )
    return edited(content, {"</table:table>": f"{before}{row}</table:table>"})


def xls(cells):
    sheet = (book := xlwt.Workbook()).add_sheet("a")
    for (row, column), value in cells.items():
        sheet.write(row, column, value)
    book.save(content := io.BytesIO())
    return content.getvalue()


def read(folder, content):
    (folder / "book").write_bytes(content)
    return load_pairs(folder / "book").pairs


GAP = '<table:table-row table:number-rows-repeated="900000"><table:table-cell/></table:table-row>'
PAST = {
    "shared string": (lambda: xlsx('<row><c t="s"><v>0</v></c></row>' * 20_000), "repeated text"),
    "shared string, with addresses": (
        lambda: xlsx("".join(f'<c r="A{row}" t="s"><v>0</v></c>' for row in range(2, 20_000))),
        "repeated text",
    ),
    "xls string": (lambda: xls({(row, 0): LONG for row in range(20_000)}), "repeated text"),
    "ods repeats": (lambda: ods(LONG, rows=1_000_000), "repeated text"),
    "ods short repeats": (lambda: ods("x", 1_000_000, 90), "repeated text"),
    "ods spaces": (lambda: ods('<text:s text:c="2000000000"/>'), "repeated text"),
    "ods columns": (lambda: ods("x", columns=10**9), "columns"),
    "far cell": (lambda: xlsx('<row><c r="Z1048576"><v>1</v></c></row>'), "to Z1048576"),
    "farthest cell": (lambda: xlsx("<row><c s='0' r='XFD999'><v>1</v></c></row>"), "to XFD999"),
    "far cell, with a prefix": (lambda: xlsx('<x:c r="Z1048576"><v>1</v></x:c>'), "to Z1048576"),
    "far row": (lambda: xlsx(f'<row r="999999">{"<c/>" * 25}<c><v>1</v></c></row>'), "Z999999"),
    "xls far cell": (lambda: xls({(0, 0): 1, (65535, 255): 1}), "to IV65536"),
    "ods far cell": (lambda: ods("x", columns=26, before=GAP), "to Z900003"),
}


@pytest.mark.parametrize("kind", PAST)
def test_a_workbook_is_refused_before_it_is_loaded(tmp_path, monkeypatch, kind):
    monkeypatch.delattr(_workbooks, "CalamineWorkbook")
    make, cause = PAST[kind]
    with pytest.raises(InputError, match=f"book is past the limit.*{cause}"):
        read(tmp_path, make())


def test_a_merged_range_counts_as_repeated_text(tmp_path):
    merge = '<mergeCells><mergeCell ref="A1:XFD1048576"/></mergeCells>'
    with pytest.raises(InputError, match="Unmerge"):
        read(tmp_path, xlsx('<row><c r="B9000"><v>1</v></c></row>', merge, LONG))
    far = {"</sheetData>": f"</sheetData>{merge.replace('A1', 'D1')}"}
    assert len(read(tmp_path, edited(io.BytesIO(SAVED["xlsx"]), far))) == len(PAIRS)


def test_formatting_far_away_is_no_obstacle(tmp_path):
    far = '<row r="1048576"><c r="Y1048576" s="0"></c><c r="Z1048576" s="0"/></row>'
    book = edited(io.BytesIO(SAVED["xlsx"]), {"</sheetData>": f"{far}</sheetData>"})
    assert len(read(tmp_path, book)) == len(PAIRS)


@pytest.mark.parametrize("categorical", [False, True])
def test_a_parquet_column_of_one_long_value(tmp_path, categorical):
    column = pa.DictionaryArray.from_arrays([0] * 100_000, [LONG])
    parquet.write_table(pa.table({"text": column}), tmp_path / "t", store_schema=categorical)
    with pytest.raises(InputError, match="bytes when unpacked"):
        load_pairs(tmp_path / "t")


@pytest.mark.parametrize(
    ("unit", "form"),
    [
        ("bytes", "text"),
        *(("bytes when unpacked", form) for form in ("gzip", "xlsx", "parquet")),
        *((unit, form) for unit in ("rows", "columns", "cells") for form in SAVED),
    ],
)
def test_each_limit_holds_for_each_format(tmp_path, monkeypatch, unit, form):
    monkeypatch.setitem(LIMITS, unit, 2)
    with pytest.raises(InputError, match=rf"past the limit of 2 {unit}\."):
        read(tmp_path, SAVED[form])


@pytest.mark.parametrize("end", ["\n", "\r"])
def test_a_text_file_of_sentences_has_the_limit_on_lines(tmp_path, end):
    (tmp_path / "many.txt").write_text(f"a{end}" * 5_000_001, newline="")
    with pytest.raises(InputError, match="past the limit of 5,000,000 rows"):
        load_sentences(tmp_path / "many.txt")


def aliases(width, count):
    lists = (f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * width)}]" for n in range(1, count))
    return "{a0: &a0 [x], " + ", ".join(lists) + "}"


YAML = {
    "many aliases": (aliases(9, 12), "5,000,000 characters"),
    "aliases of a long text": (f"{{a: &a {LONG}, b: [{'*a,' * 200}]}}", "5,000,000 characters"),
    "a chain of aliases": (aliases(1, 600), "50 levels"),
    "an alias of itself": ("&a {a: [*a]}", "50 levels"),
    "nesting": ("{a: " * 600 + "}" * 600, "50 levels"),
    "a huge number": ("{a: " + "9" * 5000 + "}", "cannot be read"),
    "a wrong tag": ("{a: !!bool x}", "cannot be read"),
    "a set": ("{a: !!set {b}}", "could not determine"),
}


@pytest.mark.parametrize("kind", YAML)
def test_yaml_in_a_file_or_a_parameter(tmp_path, kind):
    text, cause = YAML[kind]
    (tmp_path / "study.yaml").write_text(text)
    with pytest.raises(InputError, match=rf"study\.yaml.*{cause}"):
        read_yaml(tmp_path / "study.yaml")
    for parse, value in (
        (lambda value, name: typed(value, Options, name), text),
        (lambda value, name: typed(value, Values, name), f"[{text}]"),
        (parse_argument, f"[{text}]"),
    ):
        with pytest.raises(InputError, match=f"parameter options.*{cause}"):
            parse(value, "options")


def test_ordinary_aliases_still_work():
    parsed = typed("{a: &a {x: [1]}, b: {<<: *a, y: 2}, c: *a}", Options, "options")
    assert parsed == {"a": {"x": [1]}, "b": {"x": [1], "y": 2}, "c": {"x": [1]}}
