"""Ratings from several files, their faults, and rubrics. The layouts have their own file."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paws_utils import InputError
from paws_utils.ratings import kappa_table, load_ratings, load_rubric, measure_agreement
from ratings_support import FOLDER, ONE, blanks, coefficients, filled_in, write_book, write_rows

RUBRIC = {"dimensions": {"meaning": {"min": 1, "max": 5}, "ease": {"min": -2, "max": 2}}}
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


def write(path, rows):
    if path.suffix == ".xlsx":
        return write_book(path, {"Sheet1": rows})
    if path.suffix == ".ods":
        pd.DataFrame(map(pd.Series, rows), dtype=object).fillna("").to_excel(
            path, header=False, index=False
        )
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
    constant = {"constant": RATERS}
    path = write(tmp_path_factory.mktemp("any") / f"r{suffix}", GRIDS[layout](study))
    assert triples(load_ratings(path, RUBRIC, columns=constant)) == expected(study)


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
    frames = [
        pd.DataFrame(rows[1:], columns=rows[0]) for rows in (own_rows(STUDY, x) for x in RATERS)
    ]
    assert load_ratings(frames, RUBRIC).raters == ["table 1", "table 2"]


@pytest.mark.parametrize(
    ("file", "columns", "coefficient", "value"),
    [
        ("mturk_rejected.csv", "", "alpha_interval", 0.827),
        ("count_table.csv", "", "fleiss_kappa", 0.229),
        ("parallel_user_lists.jsonl", "{meaning: meaning.value.*}", "pearson_r", 0.854),
        ("parallel_user_lists.jsonl", "", "pearson_r", 0.854),
        ("rater_attribute_before_ratings.csv", "{item: sentence_no}", "alpha_interval", 0.349),
        ("form_row_per_rater.csv", "", "alpha_interval", 0.898),
        (
            "nested_annotations.json",
            {"meaning": "annotations.*.result.0.value.rating"},
            "alpha_interval",
            0.839,
        ),
        ("rounds.tsv", "{item: [identifier1, identifier2]}", "alpha_interval", 0.491),
    ],
)
def test_a_tools_export_gives_the_right_agreement(file, columns, coefficient, value):
    rubric = {"dimensions": {"meaning": {"min": 0, "max": 4}}} if "count" in file else ONE
    ratings = load_ratings(FOLDER / file, rubric, columns=columns)
    assert coefficients(ratings)[coefficient] == pytest.approx(value, abs=5e-4)
    assert ("as rejected" in " ".join(ratings.notes)) == ("mturk" in file)


def test_ratings_by_unknown_raters_get_only_the_coefficients_that_need_no_identity():
    votes = [[1, 2, 2], [5, 4, 5], [3, 3, 1], [4, 2, 4]]
    named = load_ratings(pd.DataFrame(votes, columns=["R1", "R2", "R3"]), ONE)
    ratings = load_ratings(pd.DataFrame({"item": range(4), "meaning": votes}), ONE)
    known, found = coefficients(named), pd.Series(coefficients(ratings))
    assert set(found.index[found.isna()]) == {
        *("kappa", "kappa_linear", "kappa_quadratic", "pearson_r"),
        *("icc_2_1", "icc_2_k", "icc_3_1", "icc_3_k"),
    }
    assert found.dropna().to_dict() == {name: known[name] for name in found.dropna().index}
    agreement = measure_agreement(ratings, resamples=2)
    assert agreement.pairs.empty and agreement.leniency.empty
    assert list(kappa_table(agreement)) == ["fleiss_kappa", "fleiss_kappa_quadratic", "n"]


@pytest.mark.parametrize(
    ("file", "rubric", "proven", "shown"),
    [
        ("class_several_questions.csv", "ulpc", {}, "Out of"),
        ("class_several_questions.csv", ONE, {}, "Out of"),
        ("nested_annotations.json", ONE, {"item": "id"}, "annotations.*.result.0.value.rating"),
        ("rounds.tsv", ONE, {}, "round"),
        ("rounds.tsv", "mohler", {"rater": "annotator"}, "round"),
    ],
)
def test_a_question_fills_in_only_what_the_headers_prove(file, rubric, proven, shown):
    with pytest.raises(InputError) as question:
        load_ratings(FOLDER / file, rubric)
    asked = blanks(question.value)
    assert {role: x for role, x in asked["columns"].items() if x not in (..., [...])} == proven
    assert {"item", "target", "response"} <= set(asked["columns"])
    assert shown in str(question.value)
    if rubric == "ulpc":
        assert asked["rubric"] == {"dimensions": {"rating": {"min": ..., "max": ...}}}
    for name, unfilled in asked.items():
        with pytest.raises(InputError, match=rf"{name} still has \.\.\."):
            load_ratings(FOLDER / file, **{"rubric": rubric, name: unfilled})


def test_a_class_with_several_questions_is_read_after_one_question():
    file = FOLDER / "class_several_questions.csv"
    with pytest.raises(InputError) as question:
        load_ratings(file)
    columns = {"raters": ["KL", "MB"], "target": "Model answer", "response": "Pupil answer"}
    rubric = {"dimensions": {"rating": {"min": 0, "max": 5}}}
    ratings = load_ratings(file, **filled_in(question.value, columns, rubric))
    assert (len(ratings.items), ratings.warnings) == (9, [])
    assert coefficients(ratings)["kappa_quadratic"] == pytest.approx(0.920, abs=5e-4)


def test_a_wide_survey_is_read_after_one_question():
    with pytest.raises(InputError) as question:
        load_ratings(FOLDER / "wide_survey.csv", ONE)
    answer = filled_in(question.value, {"rater": "ResponseId", "meaning": "Q-*"})
    ratings = load_ratings(FOLDER / "wide_survey.csv", ONE, **answer)
    sheet = pd.read_csv(FOLDER / "wide_survey.csv", index_col=0)
    assert (len(ratings.raters), len(ratings.table)) == (len(sheet), sheet.count().sum())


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


def test_every_row_is_accounted_for(tmp_path):
    rows = [["item", "rater", "dimension", "value"], *long_rows(STUDY)]
    rows += [["007", "ann", "Meaning", "1,0"], ["x", "Bo", "ease", ""]]
    ratings = load(tmp_path, rows)
    assert triples(ratings) == expected()
    told = " ".join(ratings.notes + ratings.warnings)
    assert "has 18 rows" in told
    assert "counted once: .../" in told
    assert "nobody rated the item: line 19" in told
    assert "2 ratings had no second rating" in told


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
        (
            "dimensions:\n  a:\n    min: one\n    max: 5",
            "line 3: min of 'a' must be a number, not 'one'",
        ),
        ("dimensions:\n  a:\n    min: 1", "line 2: max of 'a' must be a number, not None"),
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
