import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paws_utils import InputError
from paws_utils.ratings import load_ratings, load_rubric
from ratings_support import write_book, write_rows

RUBRIC = {"dimensions": {"meaning": {"min": 1, "max": 5}, "ease": {"min": -2, "max": 2}}}
ONE = {"dimensions": {"meaning": {"min": 1, "max": 5}}}
DIMENSIONS, RATERS = ("meaning", "ease"), ("Ann", "Bo")
# Each item's ratings: Ann's meaning and ease, then Bo's.
STUDY = {"007": (1, -2, 2, 0), "1.10": (5, 2, "", 1), "1.1": (3, 0, 3, -1), "NA": (4, 1, 5, "")}
CELLS = [(rater, dimension) for rater in RATERS for dimension in DIMENSIONS]


def long_rows(study):
    return [
        [item, *cell, value]
        for item, row in study.items()
        for cell, value in zip(CELLS, row, strict=True)
    ]


def wide_rows(study):
    return [[item, *row] for item, row in study.items()]


def own_rows(study, rater):
    start = 2 * RATERS.index(rater)
    return [
        ["item", *DIMENSIONS],
        *([item, *row[start : start + 2]] for item, row in study.items()),
    ]


def by_rater(study):
    rows = [[rater, *row] for rater in RATERS for row in own_rows(study, rater)[1:]]
    return [["Annotator", " Item ID", "MEANING (1-5)", "Ease score"], *rows]


def two_rows(study, upper, lower):
    return [["Ratings, spring term"], upper, lower, *wide_rows(study)]


def by_dimension(study):
    rows = [
        [item, name, row[at], row[at + 2]]
        for item, row in study.items()
        for at, name in enumerate(DIMENSIONS)
    ]
    return [["item", "criterion", *RATERS], *rows]


def swapped(study):
    return {item: (a, c, b, d) for item, (a, b, c, d) in study.items()}


GRIDS = {
    "a row a rating": lambda s: [["item", "rater", "dimension", "rating"], *long_rows(s)],
    "a row an item and rater": by_rater,
    "rater as suffix": lambda s: [["item", *(f"{d}_{r}" for r, d in CELLS)], *wide_rows(s)],
    "rater as prefix": lambda s: [["id", *(f"{r}: {d.title()}" for r, d in CELLS)], *wide_rows(s)],
    "rater over dimension": lambda s: two_rows(
        s, ["item", "Ann", "", "Bo", ""], ["", *DIMENSIONS * 2]
    ),
    "item in the lower row": lambda s: two_rows(
        s, ["", "Ann", "", "Bo", ""], ["item", *DIMENSIONS * 2]
    ),
    "dimension over rater": lambda s: two_rows(
        swapped(s), ["item", "meaning", "", "ease", ""], ["", *RATERS * 2]
    ),
    "a caption over the dimensions": lambda s: [
        ["rater", "item", "Ratings", ""],
        ["", "", *DIMENSIONS],
        *by_rater(s)[1:],
    ],
}


def triples(ratings):
    return sorted(ratings.table[["item", "rater", "dimension", "value"]].to_numpy().tolist())


def expected(study=STUDY):
    return sorted(row for row in long_rows(study) if row[-1] != "")


def load(tmp_path, rows, rubric=RUBRIC, **options):
    return load_ratings(write_rows(tmp_path / "r.csv", rows), rubric, **options)


def refusal(tmp_path, rows, rubric=RUBRIC, **options):
    with pytest.raises(InputError) as caught:
        load(tmp_path, rows, rubric, **options)
    return str(caught.value)


def write(path, rows):
    if path.suffix == ".xlsx":
        return write_book(path, {"Sheet1": rows})
    if path.suffix == ".ods":
        pd.DataFrame(rows).fillna("").to_excel(path, header=False, index=False)
    elif path.suffix == ".xls":
        import xlwt

        book = xlwt.Workbook()
        sheet = book.add_sheet("Sheet1")
        for number, row in enumerate(rows):
            for place, cell in enumerate(row):
                sheet.write(number, place, cell)
        book.save(path)
    else:
        write_rows(path, rows, {".csv": ",", ".tsv": "\t", ".txt": ";"}[path.suffix])
    return path


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("layout", GRIDS)
def test_each_layout_gives_the_same_ratings(tmp_path, layout, suffix):
    ratings = load_ratings(write(tmp_path / f"r{suffix}", GRIDS[layout](STUDY)), RUBRIC)
    assert triples(ratings) == expected()
    assert "Read 14 ratings of 4 items on 2 dimensions, by 2 raters" in ratings.notes[0]
    assert any("2 cells blank" in note for note in ratings.notes)


@settings(max_examples=15)
@given(
    st.dictionaries(
        st.text("abc019 ,;\"'é=", min_size=1, max_size=5).map(lambda text: f"i{text}x"),
        st.tuples(*[st.sampled_from(v) for v in ([1, 3, 5], [-2, 0, ""], [2, 4], [-1, 2, ""])]),
        min_size=2,
        max_size=6,
    ),
    st.sampled_from(list(GRIDS)),
    st.sampled_from([".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods"]),
)
def test_any_study_reads_back(tmp_path_factory, study, layout, suffix):
    study = {" ".join(item.split()): row for item, row in study.items()}
    path = write(tmp_path_factory.mktemp("any") / f"r{suffix}", GRIDS[layout](study))
    assert triples(load_ratings(path, RUBRIC)) == expected(study)


def test_merged_headers_and_an_item_named_by_two_columns(tmp_path):
    rows = [
        ["Sentence", "System", "Ann", "", "Bo", ""],
        ["", "", *DIMENSIONS * 2],
        *(
            [number, system, 1, 0, 2, 1]
            for number, system in [(1, "x"), (2, ""), (1, "y"), (2, "")]
        ),
    ]
    merges = ["A1:A2", "B1:B2", "C1:D1", "E1:F1", "B3:B4", "B5:B6"]
    book = write_book(tmp_path / "r.xlsx", {"all": rows}, merges)
    for ratings in (load_ratings(book, RUBRIC), load(tmp_path, rows)):
        assert ratings.items["item"].tolist() == ["1 / x", "2 / x", "1 / y", "2 / y"]
        assert ratings.wide("ease").to_dict("list") == {"Ann": [0] * 4, "Bo": [1] * 4}
    grouped = load_ratings(book, RUBRIC, columns="{item: [Sentence, System], group: Sentence}")
    assert grouped.items["group"].tolist() == ["1", "2", "1", "2"]


def test_numbered_raters_under_a_dimension(tmp_path):
    rows = two_rows(swapped(STUDY), ["item", "meaning", "", "ease", ""], ["", 1, 2, 1, 2])
    assert load(tmp_path, rows).wide("ease").loc["007"].to_dict() == {"1": -2, "2": 0}


def test_a_sheet_for_each_rater(tmp_path):
    sheets = {"Read me": [["Rate each item."]], **{r: own_rows(STUDY, r) for r in RATERS}}
    sheets["Bo"][1:] = sheets["Bo"][:0:-1]
    book = write_book(tmp_path / "r.xlsx", {**sheets, "Mean": own_rows(STUDY, "Ann")})
    ratings = load_ratings(book, RUBRIC)
    assert triples(ratings) == expected()
    assert any("'Read me' was not read" in note for note in ratings.notes)
    assert "'Mean' was not read" in ratings.warnings[0]
    assert load_ratings(book, RUBRIC, sheets="[Ann, Mean]").raters == ["Ann", "Mean"]
    with pytest.raises(InputError, match="Did you mean 'Ann'"):
        load_ratings(book, RUBRIC, sheets="[Anne, Bo]")


def test_a_file_for_each_rater(tmp_path):
    files = [
        write(tmp_path / name, own_rows(STUDY, name.split(".")[0]))
        for name in ("Ann.csv", "Bo.xlsx")
    ]
    (tmp_path / "~$Bo.xlsx").write_bytes(b"a lock file")
    assert (
        triples(load_ratings(files, RUBRIC))
        == triples(load_ratings(tmp_path, RUBRIC))
        == expected()
    )
    assert load_ratings({"R10": files[0], "R2": files[1]}, RUBRIC).raters == ["R2", "R10"]
    with pytest.raises(InputError, match="No item has ratings from two raters"):
        load_ratings(files[0], RUBRIC)


def test_columns_that_are_raters(tmp_path):
    ratings = load(tmp_path, by_dimension(STUDY), columns={"raters": list(RATERS)})
    assert triples(ratings) == expected()
    ratings = load(tmp_path, [["item", "Grader 1", "Grader 2"], ["a", 1, 2], ["b", 3, 4]], ONE)
    assert ratings.wide("meaning").to_dict("list") == {"Grader 1": [1, 3], "Grader 2": [2, 4]}


def test_named_columns(tmp_path):
    rows = [["Essay", "Who", "What", "Mark"], *long_rows(STUDY)]
    columns = "{item: essay, rater: Who, dimension: What, value: Mark}"
    assert triples(load(tmp_path, rows, columns=columns)) == expected()
    assert "Did you mean 'Essay'" in refusal(
        tmp_path, rows, columns=columns.replace("essay", "Esay")
    )
    rows = [["item", "meaning", "ease", "meaning", "ease"], *wide_rows(STUDY)]
    assert "cannot tell whose ratings are in B (meaning)" in refusal(tmp_path, rows)
    columns = "{meaning: {Ann: column B, Bo: column D}, ease: {Ann: column C, Bo: column E}}"
    assert triples(load(tmp_path, rows, columns=columns)) == expected()


def test_derived_columns_are_no_raters(tmp_path):
    header = [
        "item",
        "meaning_Max",
        "meaning_Z",
        "meaning",
        "meaning_avg",
        "Meaning_bin",
        "meanng_R3",
    ]
    ratings = load(tmp_path, [header, ["a", 1, 3, 2, 2, 0, 1], ["b", 4, 4, 4, 4, 1, 1]], ONE)
    assert ratings.raters == ["Max", "Z"]
    assert "Columns not read: D (meaning), E (meaning_avg), F (Meaning_bin)" in ratings.notes[1]
    assert "G (meanng_R3)" in ratings.warnings[0]
    header = ["item", "meaning", "meaning.1", "meaning.2"]
    assert "cannot tell" in refusal(tmp_path, [header, ["a", 1, 2, 3], ["b", 1, 2, 3]], ONE)


def test_the_ulpc_spreadsheet_s_headers_and_short_names(tmp_path):
    header = ["Index", "Clean_Target_Sentence", "clean_utterance"]
    header += ["Garbage_Content_R1", "Gar_R2", "SemR1", "R2 Semantic_Completeness"]
    ratings = load(
        tmp_path, [header, [1, "t", "None", 1, 2, 3, 4], [2, "t", "null", 1, 2, 3, 4]], "ulpc"
    )
    assert ratings.wide("Sem").loc["1"].to_dict() == {"R1": 3, "R2": 4}
    assert ratings.wide("garbage").loc["2"].to_dict() == {"R1": 1, "R2": 2}
    assert ratings.items["response"].tolist() == ["None", "null"]
    assert "no ratings: frozen_expressions" in ratings.warnings[0]


def test_one_file_is_not_given_to_two_raters():
    with pytest.raises(InputError, match=r"b\.csv to both Bo and Cy"):
        load_ratings({"Ann": "a.csv", "Bo": "b.csv", "Cy": "./b.csv"}, RUBRIC)


def test_every_faulty_cell_is_listed_at_once(tmp_path):
    ann = [["item", *DIMENSIONS], ["a", 66, 0], ["b", 3.5, "two"], ["c", 1, 0], ["c", 2, 0]]
    bo = [["Bo's ratings"], [], ["item", *DIMENSIONS], ["a", 1, -3], ["", 2, ""]]
    with pytest.raises(InputError) as caught:
        load_ratings(write_book(tmp_path / "r.xlsx", {"Ann": ann, "Bo": bo}), RUBRIC)
    for line in (
        "7 ratings cannot be used",
        "sheet 'Ann', row 2, column B (meaning): '66' is off the scale of meaning, 1 to 5",
        "sheet 'Ann', row 3, column B (meaning): '3.5' is off the scale",
        "sheet 'Ann', row 3, column C (ease): 'two' is not a number",
        "sheet 'Ann', row 4, column B (meaning): '1' differs from another rating of item 'c'",
        "sheet 'Ann', row 5, column B (meaning): '2' differs",
        "sheet 'Bo', row 4, column C (ease): '-3' is off the scale",
        "sheet 'Bo', row 5, column B (meaning): '2' has no item",
    ):
        assert line in str(caught.value)


def test_what_spreadsheets_and_keyboards_add(tmp_path):
    rows = [
        ["item", "rater", "meaning"],
        ["a", "Zoe\u0308", "３"],
        ["b", "Ｚoë.", 1],
        ["a", "Bo", 2],
    ]
    ratings = load(tmp_path, [*rows, ["Mean", "", 2], ["SD", "", 1]], ONE)
    assert triples(ratings) == [
        ["a", "Bo", "meaning", 2],
        ["a", "Zoë", "meaning", 3],
        ["b", "Zoë", "meaning", 1],
    ]
    assert "totals or means below the table" in ratings.notes[2]
    assert "lines 5, 6" in ratings.notes[2]
    assert "a header but no rows" in refusal(tmp_path, rows[:1], ONE)


def test_codes_for_missing_ratings(tmp_path):
    rows = [["item", "meaning_1", "meaning_2"], ["a", 1, "NA"], ["b", "99.0", 2], ["c", 3, 3]]
    assert "missing: [NA]" in refusal(tmp_path, rows, ONE)
    assert len(load(tmp_path, rows, ONE, missing="[na, 99]").table) == 4


def test_every_row_is_accounted_for(tmp_path):
    rows = [["item", "rater", "dimension", "value"], *long_rows(STUDY)]
    rows += [["007", "ann", "Meaning", "1,0"], ["x", "Bo", "ease", ""], ["NA", "Bo", "meanig", 2]]
    ratings = load(tmp_path, rows)
    assert triples(ratings) == expected()
    told = " ".join(ratings.notes + ratings.warnings)
    assert "has 19 rows" in told
    assert "counted once: .../" in told
    assert "nobody rated the item: line 19" in told
    assert "no dimension 'meanig'. Left out for this: 1 rating" in told
    assert "Only one rating was given in 2 cells" in told


def test_texts_from_a_second_file(tmp_path):
    rows = [["item", "meaning_1", "meaning_2"], [12, 1, 2], ["007", 2, 2], [7, 3, 3]]
    texts = [
        ["Item", "Target", "Response", "Group"],
        ["007", "t", "NA", 1.10],
        ["12.0", "t", "=1+1", "g"],
        [9, "", "", ""],
    ]
    ratings = load(tmp_path, rows, ONE, texts=write_rows(tmp_path / "t.csv", texts))
    assert ratings.items["response"].tolist() == ["=1+1", "NA", ""]
    assert ratings.items["group"].nunique() == 3
    assert "no row for 1 item: 7" in ratings.warnings[0]
    assert "match no rated item: line 4" in " ".join(ratings.notes)
    other = write_rows(tmp_path / "u.csv", [["item", "response"], ["z", "text"]])
    assert "none of the rated items" in refusal(tmp_path, rows, ONE, texts=other)


def test_rows_of_one_item_must_have_the_same_text(tmp_path):
    rows = [["item", "response", "rater", "meaning"], [1, "a cat", "A", 1], [1, "a dog", "B", 2]]
    message = refusal(tmp_path, rows, ONE)
    assert "the response of item '1' is 'a cat' in" in message
    assert "line 3" in message


def test_items_with_no_column_of_their_own(tmp_path):
    rows = [
        ["", "response", "rater", "meaning"],
        [0, "a", "A", 1],
        [1, "b", "A", 2],
        [2, "b", "B", 3],
    ]
    ratings = load(tmp_path, rows, ONE)
    assert ratings.wide("meaning").dropna().to_numpy().tolist() == [[2, 3]]
    assert "No column names the items" in ratings.warnings[0]
    ratings = load(tmp_path, [["meaning_1", "meaning_2"], [1, 2], [1, 2]], ONE)
    assert ratings.items["item"].tolist() == ["line 2", "line 3"]
    assert "no column that names the item" in refusal(
        tmp_path, [["rater", "meaning"], ["A", 1]], ONE
    )


@pytest.mark.parametrize("layout", ["a row a rating", "rater as suffix", "rater over dimension"])
def test_the_rubric_in_the_error_reads_the_sheet(tmp_path, layout):
    rows = GRIDS[layout](STUDY)
    message = refusal(tmp_path, rows, "ulpc")
    starter = load_rubric(message[message.index("dimensions:\n") :])
    assert [(each.name, each.scale) for each in starter.dimensions] == [
        ("meaning", "1 to 5"),
        ("ease", "-2 to 2"),
    ]
    assert triples(load(tmp_path, rows, starter)) == expected()


def test_a_wrong_scale_also_gets_a_rubric_to_start_from(tmp_path):
    rows = [["item", "meaning_R1", "meaning_R2"], *([n, n, n + 0.5] for n in range(8))]
    assert "meaning: {min: 0, max: 7.5, step: 0.5}" in refusal(tmp_path, rows, ONE)


@pytest.mark.parametrize(
    ("name", "rubric", "items", "ratings"),
    [("mohler.csv", "mohler", 2273, 4546), ("sulem2018_with_text.csv", "sulem", 1750, 21000)],
)
def test_real_sheets(data_dir, name, rubric, items, ratings):
    found = load_ratings(data_dir / "ratings" / name, rubric)
    assert (len(found.items), len(found.table), found.warnings) == (items, ratings, [])
    assert list(found.items) == ["item", "target", "response", "group"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dimensions:\n  a: {min: 1, max: 5\n  b: 3", "line 3: expected ',' or '}'"),
        ("dimensions:\n  a:\n    min: 1\n    maks: 5", "line 4: Unknown setting: 'maks'"),
        ("dimensions:\n  a:\n    min: one\n    max: 5", "line 3: expected a number as min"),
        ("dimensions:\n  a:\n    min: 1", "line 2: expected a number as max of 'a', found nothing"),
        ("dimensions:\n  a: 1-5", "line 2: expected the scale"),
        ("dimensions:\n  a: {min: 5, max: 1}", "line 2: expected max of 'a' to lie above"),
        ("dimensions:\n  a: {min: 1, max: 6, step: 2}", "line 2: expected step"),
        ("dimensions:\n  a: {min: 1, max: 6, cut: 9}", "line 2: expected cut"),
        ("dimensions:\n  a: {min: 1, max: 2}\n  A_: {min: 1, max: 2}", "line 3: .* already names"),
        ("dimensions:\n  group: {min: 1, max: 2}", "line 2: .* a column of the kit"),
        ("dimensions: [a, b]", "line 1: expected each dimension"),
        ("name: x\ndimension:\n  a: {min: 1, max: 2}", "line 2: .* Did you mean 'dimensions'"),
    ],
)
def test_a_slip_in_a_rubric_gives_its_line(tmp_path, text, message):
    (tmp_path / "rubric.yaml").write_text(text)
    with pytest.raises(InputError, match=f"rubric.yaml, {message}"):
        load_rubric(tmp_path / "rubric.yaml")


@pytest.mark.parametrize(
    ("low", "high", "gap"), [(1, 6, 3), (0, 5, 3), (1, 5, 3), (0, 1, 1), (0, 10, 6), (1, 7, 4)]
)
def test_the_default_review_gap(low, high, gap):
    assert load_rubric({"dimensions": {"x": {"min": low, "max": high}}})["x"].review_gap == gap
