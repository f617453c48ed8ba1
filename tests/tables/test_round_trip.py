"""A table written in any supported way reads back the same, or is clearly refused."""

import contextlib
import csv
import gzip
import io
import json

import openpyxl
import pandas as pd
import pytest
import xlwt
from hypothesis import example, given, settings
from hypothesis import strategies as st

from paws_utils import InputError
from paws_utils._core.files import FORMULA, csv_text
from paws_utils._tables import read_content
from paws_utils.pairs import load_pairs
from paws_utils.scorers import load_scorer

NAMES = ["id", "sentence1", "sentence2", "label"]
PIECES = ["cat", "None", "NA", "007", "1.10", "0,5", "é", "猫", "<b>", "$x$", *" ,;|\"'=+-@\\\t\n"]


def tables(pieces=PIECES):
    text = st.lists(st.sampled_from(pieces), min_size=1, max_size=6).map("".join).filter(str.strip)
    rows = st.lists(st.tuples(text, text, st.sampled_from("01")), min_size=1, max_size=6)
    return rows.map(lambda found: [[str(n), *row] for n, row in enumerate(found, 1)])


@pytest.fixture(scope="module")
def read_back(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table"

    def read_back(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_pairs(path).pairs[NAMES].astype("str").to_numpy().tolist()

    return read_back


def looks_guarded(rows):
    return any(cell[0] == "'" and FORMULA.match(cell[1:]) for row in rows for cell in row)


@given(
    rows=tables().filter(lambda rows: not looks_guarded(rows)),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    title=st.sampled_from(["", "My pairs\n\n"]),
    pack=st.sampled_from([bytes, gzip.compress]),
)
def test_quoted_text(read_back, rows, delimiter, quoting, end, encoding, title, pack):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=end).writerows(
        [NAMES, *rows]
    )
    content = pack((title + text.getvalue()).encode(encoding))
    # Only a tab file whose cells hold tabs and line breaks together can be ambiguous.
    ambiguous = delimiter == "\t" and any({"\t", "\n"} <= set(c) for row in rows for c in row)
    with contextlib.suppress(InputError) if ambiguous else contextlib.nullcontext():
        assert read_back(content) == rows


@given(tables([piece for piece in PIECES if piece not in "\t\n"]))
@example([["1", '"a', "b", "1"], ["2", 'c"', "d", "0"]])
@example([["1", '"a', 'b"', "1"], ["2", "c", "d", "0"]])
def test_unquoted_tabs(read_back, rows):
    rows = [*rows, ["9", 'A "stray" mark shows that', "no CSV writer made this", "0"]]
    assert read_back("".join("\t".join(row) + "\n" for row in [NAMES, *rows])) == rows


@given(tables())
@example([["1", ";", "\n;", "0"], ["2", ";;", "\n;", "0"]])
@example([[str(n), "cat", "cat\t", "0"] for n in range(9)])
@example([["1", "=A1", "'=A1", "1"], ["2", "''@x", "-5", "0"]])
def test_the_kits_own_csv(read_back, rows):
    assert read_back(csv_text(pd.DataFrame(rows, columns=NAMES))) == rows


@given(
    st.lists(st.lists(st.sampled_from(["", "a", "b,c", 'd"', "e\nf"]), max_size=5), max_size=30),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_ragged_rows_get_the_lines_and_widths_of_the_csv_module(rows, quoting):
    text = io.StringIO()
    csv.writer(text, quoting=quoting, lineterminator="\n").writerows([NAMES] * 80 + rows)
    reader, expected, line = csv.reader(io.StringIO(text.getvalue())), {}, 1
    for row in reader:
        if any(row):
            expected[line] = ({place: cell for place, cell in enumerate(row) if cell}, len(row))
        line = reader.line_num + 1
    (sheet,) = read_content(text.getvalue().encode(), "file")
    assert expected == {
        line: ({place: cell for place, cell in row.items() if cell}, sheet.widths[line])
        for line, row in sheet.cells.to_dict("index").items()
    }


@pytest.mark.parametrize("shift", range(3))
def test_a_character_may_straddle_the_end_of_what_the_detector_reads(read_back, shift):
    rows = [[str(number), "猫" * 30_000, "b", "1"] for number in range(25)]
    rows[0][2] += "b" * shift
    assert read_back("".join(",".join(row) + "\n" for row in [NAMES, *rows])) == rows


def as_json(rows):
    return json.dumps([dict(zip(NAMES, row, strict=True)) for row in rows])


def as_json_lines(rows):
    return pd.DataFrame(rows, columns=NAMES).to_json(orient="records", lines=True)


def as_parquet(rows):
    return pd.DataFrame(rows, columns=NAMES).astype({"id": float, "label": int}).to_parquet()


def as_xlsx(rows):
    book = openpyxl.Workbook()
    for number, row in enumerate([NAMES, *rows], 1):
        for place, text in enumerate(row, 1):
            book.active.cell(number, place, text).data_type = "s"
    book.save(content := io.BytesIO())
    return content.getvalue()


def as_xls(rows):
    book = xlwt.Workbook()
    sheet = book.add_sheet("pairs")
    for number, row in enumerate([NAMES, *rows]):
        for place, text in enumerate(row):
            sheet.write(number, place, float(text) if number and place in (0, 3) else text)
    book.save(content := io.BytesIO())
    return content.getvalue()


def as_ods(rows):
    pd.DataFrame(rows, columns=NAMES).to_excel(content := io.BytesIO(), engine="odf", index=False)
    return content.getvalue()


@pytest.mark.parametrize("write", [as_json, as_json_lines, as_parquet, as_xlsx, as_xls, as_ods])
@settings(max_examples=12)
@given(rows=tables())
def test_typed_formats(read_back, write, rows):
    assert read_back(write(rows)) == rows


@given(st.lists(st.floats(-1e300, 1e300), min_size=1, max_size=8), st.sampled_from(".,"))
def test_numbers_keep_every_bit(numbers, mark):
    split = load_pairs(
        pd.DataFrame({"sentence1": "a", "sentence2": "b", "label": [1] * len(numbers)})
    )
    cells = pd.DataFrame({"score": [repr(number).replace(".", mark) for number in numbers]})
    scorer = load_scorer(cells, split, options={"kind": "similarity"})
    assert scorer.predict(split.pairs).tolist() == numbers
