"""Ratings as people and public tools save them, each with its right result or its refusal."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest

from case_support import Files, pasted, save, workbook
from paws_utils import InputError
from paws_utils.ratings import load_ratings
from ratings_support import FOLDER, ONE, filled_in


@dataclass
class Case:
    """A file, the parameters that it is `given`, and its `right` result.

    `refusal` is a pattern for the one error that comes first. `answer` then leads to the right
    result: the words above a line to paste, or what to fill the error's blanks with. `says` is a
    pattern for the notes and warnings.
    """

    file: Any
    right: Any = None
    given: dict = field(default_factory=dict)
    refusal: str = ""
    answer: str | dict | None = None
    says: str = ""


def columns(**settings):
    return {"columns": settings}


# The shipped files have three raters and six items.
MARKS = pd.read_csv(FOLDER / "form_row_per_rater.csv").iloc[:, 2:].to_numpy()
PEOPLE, STAMPS = ["Ash", "Birch", "Cedar"], [f"2031/05/0{n} 10:00" for n in (1, 2, 3)]
NUMBERED = [f"meaning_{n}" for n in range(1, 7)]
POINTS = np.array(["", "Different", "Mostly different", "Related", "Close", "Same"])
TWO = {"rubric": {"dimensions": {"meaning": {"min": 1, "max": 5}, "ease": {"min": -2, "max": 2}}}}
ULPC, MOHLER = {"rubric": "ulpc"}, {"rubric": "mohler"}


def by(*raters, marks=MARKS, dimension="meaning"):
    return {dimension: dict(zip(raters or PEOPLE, np.array(marks).tolist(), strict=True))}


def survey(headers, cells=MARKS, **leading):
    return pd.DataFrame(leading).join(pd.DataFrame(cells, columns=headers), how="right")


def wide(*raters, **more):
    sheet = survey([f"meaning_{rater}" for rater in raters or PEOPLE], MARKS.T, item=range(6))
    return sheet.assign(**more)


def columns_of(name, first, dimension, last=None):
    sheet = pd.read_csv(FOLDER / name).iloc[:, first:last]
    return {dimension: sheet.rename(columns=lambda x: x.split("_")[-1]).to_dict("list")}


# Each item's meaning and ease by Ann, then by Bo.
STUDY = [["007", 1, -2, 2, 0], ["1.10", 5, 2, "", 1], ["1.1", 3, 0, 3, -1], ["NA", 4, 1, 5, ""]]
SWAPPED = [[item, a, c, b, d] for item, a, b, c, d in STUDY]
CELLS = [(rater, dimension) for rater in ("Ann", "Bo") for dimension in ("meaning", "ease")]
LONG = [[row[0], *cell, value] for row in STUDY for cell, value in zip(CELLS, row[1:], strict=True)]
OWN = {
    rater: [["item", "meaning", "ease"], *([row[0], *row[at : at + 2]] for row in STUDY)]
    for rater, at in (("Ann", 1), ("Bo", 3))
}
STACKED = [[rater, *row] for rater in OWN for row in OWN[rater][1:]]
BOTH = {
    "meaning": {"Ann": [1, 5, 3, 4], "Bo": [2, "", 3, 5]},
    "ease": {"Ann": [-2, 2, 0, 1], "Bo": [0, 1, -1, ""]},
}
PAIRED = ["meaning", "ease"] * 2
LAYOUTS = {
    "a row a rating": [["item", "rater", "dimension", "rating"], *LONG],
    "a row an item and rater": [["Annotator", " Item ID", "MEANING (1-5)", "Ease score"], *STACKED],
    "rater as suffix": [["item", *(f"{d}_{r}" for r, d in CELLS)], *STUDY],
    "rater as prefix": [["id", *(f"{r}: {d}" for r, d in CELLS)], *STUDY],
    "rater over dimension": [["Term 1"], ["item", "Ann", "", "Bo", ""], ["", *PAIRED], *STUDY],
    "item in the lower row": [["", "Ann", "", "Bo", ""], ["item", *PAIRED], *STUDY],
    "dimension over rater": [["item", "meaning", "", "ease", ""], ["", *OWN, *OWN], *SWAPPED],
    "a caption": [["rater", "item", "Ratings", ""], ["", "", "meaning", "ease"], *STACKED],
}
BOOK = workbook({"Read me": [["Rate each item."]], **OWN})
MEANS = [["item", "meaning"], *enumerate(MARKS.mean(axis=0).round(2))]
SHEETS = {x: [["item", "meaning"], *enumerate(own)] for x, own in zip(PEOPLE, MARKS, strict=True)}
CLASS = pd.read_csv(FOLDER / "class_sheet.csv")
TRIALS = {"rater": np.repeat(PEOPLE, 6), "trial": [(n + n // 6) % 6 for n in range(18)]}
TEACHERS = {"raters": ["Maria", "Tom"]}
CLASS_TEXTS = {"target": "Original sentence", "response": "Student paraphrase"}
RATING = {"rubric": {"dimensions": {"rating": {"min": 1, "max": 5}}}}
QUESTIONS = pd.read_csv(FOLDER / "class_several_questions.csv")
MARK = {"rubric": {"dimensions": {"mark": {"min": 0, "max": 5}}}}
ANSWERS = {"target": "Model answer", "response": "Pupil answer"}
MARKED = {"mark": QUESTIONS[["KL", "MB"]].to_dict("list")}
WITH_TIME = [
    ["item", "rater", "dimension", "value"],
    *LONG,
    *([*x[:2], "time", 9] for x in LONG[::2]),
]
RATINGS = {
    **{name: Case(rows, BOTH, TWO, says="2 cells blank") for name, rows in LAYOUTS.items()},
    **{f"{x}, in xlsx": Case(workbook({"a": LAYOUTS[x]}), BOTH, TWO) for x in list(LAYOUTS)[4:]},
    **{
        f"{name}, with no rubric": Case(LAYOUTS[name], BOTH, ULPC, "of the rubric", TWO)
        for name in ("a row a rating", "rater as suffix", "rater over dimension")
    },
    "numbered raters under a dimension": Case(
        [["item", "meaning", ""], ["", 1, 2], *([n, *x] for n, x in enumerate(MARKS.T[:, :2]))],
        by("1", "2", marks=MARKS[:2]),
    ),
    "a sheet for each rater": Case(BOOK, BOTH, TWO, says="'Read me' was not read"),
    "a misspelt sheet": Case(BOOK, None, TWO | {"sheets": "[Anne, Bo]"}, "Did you mean 'Ann'"),
    "a sheet of means": Case(workbook(SHEETS | {"Final": MEANS}), by(), says="computed.*Final"),
    "a file for each rater": Case(
        Files({"Ann.csv": OWN["Ann"], "Bo.xlsx": workbook({"a": OWN["Bo"]}), "~$Bo.xlsx": "lock"}),
        BOTH,
        TWO,
    ),
    "one rater": Case(OWN["Ann"], None, TWO, "No item has ratings from two raters"),
    "graders": Case(
        survey(["Grader 1", "Grader 2", "R3"], MARKS.T), by("Grader 1", "Grader 2", "R3")
    ),
    "people's names": Case(
        survey(PEOPLE, MARKS.T, item=range(6)), by(), {}, "which columns", columns(raters=PEOPLE)
    ),
    "named columns": Case(
        [["Essay", "Who", "What", "Mark"], *LONG],
        BOTH,
        TWO | {"columns": "{item: essay, rater: Who, dimension: What, value: Mark}"},
    ),
    "a misspelt column": Case(wide(), None, columns(item="itme"), "Did you mean 'item'"),
    "repeated headers": Case(
        [["item", *PAIRED], *STUDY],
        {name: {"rater 1": x["Ann"], "rater 2": x["Bo"]} for name, x in BOTH.items()},
        TWO,
        r"whose ratings are in B \(meaning\)",
        "If each column is another",
    ),
    "a form": Case(FOLDER / "form_row_per_rater.csv", by()),
    "Qualtrics": Case(
        FOLDER / "qualtrics_three_headers.csv",
        by("R_0", "R_1", "R_2"),
        columns(item="pair", rater="ResponseId", meaning="Q1"),
    ),
    "Label Studio": Case(FOLDER / "label_studio_rating.csv", by(*"123")),
    "a path into JSON": Case(
        FOLDER / "label_studio_rating.csv", by(*"123"), columns(meaning="meaning.0.rating")
    ),
    "a survey with a rater column": Case(survey(NUMBERED, annotator=PEOPLE), by()),
    "a survey's ids": Case(survey(NUMBERED, StartDate=STAMPS, ResponseId=PEOPLE), by()),
    "a survey with only a time": Case(
        survey([f"Meaning [The {x} sat]" for x in "abcdef"], Timestamp=STAMPS),
        by(*(f"file line {n}" for n in (2, 3, 4))),
    ),
    "a survey of items alone": Case(survey([f"Item {n}" for n in range(6)], Email=PEOPLE), by()),
    "a survey by a pattern": Case(
        survey([f"QA{n}" for n in range(6)], age=[3, 4, 5], who=PEOPLE),
        by(),
        columns(rater="who", meaning="QA*"),
    ),
    "a survey with one header": Case(
        survey(["Same?"] * 6, who=PEOPLE), by(), columns(rater="who", meaning="Same*")
    ),
    "a survey with no marks": Case(
        survey(NUMBERED, record=PEOPLE), by(), {}, ".", columns(rater="record")
    ),
    "participants who rate": Case(
        survey(NUMBERED, participant=PEOPLE),
        by(),
        {},
        "items, or raters",
        columns(rater="participant"),
    ),
    "participants who are rated": Case(
        survey(NUMBERED, participant=PEOPLE),
        by(*"123456", marks=MARKS.T),
        {},
        ".",
        columns(item="participant"),
    ),
    "items with a date": Case(wide(day="2031-05-01"), by()),
    "worded points": Case(
        survey(NUMBERED, MARKS.astype(str) + " - " + POINTS[MARKS], rater=PEOPLE), by()
    ),
    "words": Case(
        survey(NUMBERED, POINTS[MARKS], rater=PEOPLE),
        by(),
        columns(words={word.lower(): point for point, word in enumerate(POINTS) if word}),
    ),
    "a rater called Bin": Case(
        FOLDER / "rater_named_bin.csv", columns_of("rater_named_bin.csv", 1, "correctness"), MOHLER
    ),
    **{
        f"a rater called {name}": Case(
            wide("Ash", name, "Cedar").iloc[:, [0, 1, 3, 2]], by("Ash", name, "Cedar")
        )
        for name in ("Count", "Bin", "Total", "Note")
    },
    "a rater called Gold": Case(
        wide().assign(meaning_Gold=[5, 5, 1, 1, 1, 4]),
        by(*PEOPLE, "Gold", marks=[*MARKS, [5, 5, 1, 1, 1, 4]]),
    ),
    "the highest and the lowest": Case(
        FOLDER / "derived_max_min.csv",
        columns_of("derived_max_min.csv", 1, "correctness", 3),
        MOHLER,
        "max, min may be no rater",
        "To leave out",
    ),
    "a mean under any name": Case(wide(meaning_Z=MARKS.mean(axis=0)), by(), says="computed.*Z"),
    "an adjudicated column": Case(wide(meaning_final=MARKS[1]), by(), {}, "final", "To leave out"),
    "a plain column": Case(wide(meaning=MARKS[1]), by(), {}, "may be no rater", "To leave out"),
    "a count": Case(wide(meaning_N=3), by(), refusal="N may be no rater", answer="To leave out"),
    "a count in JSON": Case(
        FOLDER / "count_column_as_rater.json",
        by("Ann1", "Ann2", "Ann3", dimension="annotations"),
        {"rubric": {"dimensions": {"annotations": {"min": 1, "max": 5}}}},
    ),
    "comments": Case(wide(meaning_comment=["Too short.", *[""] * 5]), by(), says="not read: E"),
    "a misspelt header": Case(
        wide(meanng_Dawn=MARKS[0]), by(), {}, r"E \(meanng_Dawn.*misspelt", "no ratings"
    ),
    "a misspelt header on one rater's sheet": Case(
        workbook(SHEETS | {"Dawn": [["item", "meening"], *enumerate(MARKS[0])]}),
        refusal="'Dawn'.*meening.*misspelt",
    ),
    "a misspelt header over a faulty rating": Case(wide(maening_Dawn=55), refusal="misspelt"),
    "columns that only start with a dimension's name": Case(
        {
            "item": 1,
            "rater": PEOPLE,
            "meaning": [1, 2, 5],
            "meaning_n": [1, 2, 3],
            "meaningful": [1, 1, 2],
        },
        by(marks=[[1], [2], [5]]),
    ),
    "another dimension with a similar name": Case(
        "item,semantic_similarity_A,semantic_similarity_B,syntactic_similarity_A\n1,1,2,3\n2,3,4,5",
        by("A", "B", marks=[[1, 3], [2, 4]], dimension="semantic_similarity"),
        {"rubric": {"dimensions": {"semantic_similarity": {"min": 1, "max": 5}}}},
    ),
    "raters named both in columns and in rows": Case(
        survey(PEOPLE, MARKS.T, Student=[*"abcdef"]),
        by(),
        columns(raters=PEOPLE, rater="Student"),
        "each row a rater",
        "has a column",
    ),
    "other numbers beside the ratings": Case(
        wide(other=MARKS[0]), by(), says=r"numbers.*E \(other"
    ),
    "a misspelt dimension": Case(
        FOLDER / "misspelt_dimension.csv", refusal=r"(?s)line 7.*'meanning'.*line 11.*aliases"
    ),
    "another word in a dimension's place": Case(
        [WITH_TIME[0], [*LONG[0][:2], "Sinn", 1], *LONG[1:]], None, TWO, "line 2.*'Sinn'"
    ),
    "a dimension that the rubric lacks": Case(WITH_TIME, BOTH, TWO, says="8 ratings.*'time'"),
    "such a dimension in the place of a rating": Case(
        [*WITH_TIME, ["x", "Bo", "time", 9]], BOTH, TWO | columns(ignore="time")
    ),
    "a constant beside the teachers": Case(
        FOLDER / "class_several_questions.csv",
        MARKED,
        MARK,
        "which columns",
        columns(raters=["KL", "MB"], **ANSWERS),
    ),
    "a constant named as a rater": Case(
        QUESTIONS,
        MARKED,
        MARK | columns(raters=["KL", "MB", "Out of"], **ANSWERS),
        "Out of' never vary",
        "To leave out",
    ),
    "a constant among mapped columns": Case(
        QUESTIONS,
        MARKED,
        MARK | columns(mark={"KL": 5, "MB": 6, "X": 7}, **ANSWERS),
        "X' never vary",
        "To leave out",
    ),
    "a constant under a dimension's header": Case(
        wide(meaning_possible=5).iloc[:, [0, 1, 4, 2]],
        by("Ash", "Birch", marks=MARKS[:2]),
        {},
        "possible' never vary",
        "To leave out",
    ),
    "a rater who really gave one rating": Case(
        wide(meaning_Ash=5), by(marks=[[5] * 6, *MARKS[1:]]), {}, "Ash' never vary", "are real"
    ),
    "a constant rater in the rows": Case(
        {"item": [*range(6)] * 2, "rater": [*"AAAAAABBBBBB"], "meaning": [5] * 6 + [*MARKS[0]]},
        by("A", "B", marks=[[5] * 6, MARKS[0]]),
    ),
    "ratings in words, under other headers": Case(
        survey(PEOPLE, POINTS[MARKS.T], item=range(6)), refusal="which columns hold the ratings"
    ),
    "the order of trials": Case(
        TRIALS | {"stimulus": [*range(6)] * 3, "meaning": MARKS.ravel()},
        by(),
        {},
        ".",
        columns(item="stimulus"),
    ),
    "a teacher's sheet": Case(
        FOLDER / "class_sheet.csv",
        columns_of("class_sheet.csv", 5, "meaning"),
        {},
        ".",
        columns(**TEACHERS, **CLASS_TEXTS),
    ),
    "a teacher's sheet with no rubric": Case(
        FOLDER / "class_sheet.csv",
        columns_of("class_sheet.csv", 5, "rating"),
        ULPC,
        ".",
        RATING | columns(**TEACHERS, **CLASS_TEXTS),
    ),
    "places in a list, named": Case(
        [{"item": item, "votes": list(votes)} for item, votes in enumerate(MARKS.T)],
        by(),
        columns(meaning={name: f"votes.{place}" for place, name in enumerate(PEOPLE)}),
    ),
    "a list of annotations": Case(
        [
            {
                "id": n,
                "annotations": [{"rater": a, "meaning": b} for a, b in zip(PEOPLE, x, strict=True)][
                    :: n % 2 or -1
                ],
            }
            for n, x in enumerate(MARKS.T)
        ],
        by(),
    ),
    "rejected rows that are to count": Case(
        {"item": 1, "WorkerId": PEOPLE, "meaning": [1, 2, 5], "AssignmentStatus": "Rejected"},
        by(marks=[[1], [2], [5]]),
        columns(status=None),
    ),
    "rejected rows in any tool": Case(
        {"item": 1, "rater": PEOPLE, "meaning": [1, 2, 5], "status": ["ok", "ok", "Rejected"]},
        by("Ash", "Birch", marks=[[1], [2]]),
        refusal="rejected",
        answer="To leave them out",
    ),
    "codes for no rating": Case(
        "item,meaning_1,meaning_2\na,1,NA\nb,99.0,2\nc,3,3",
        {"meaning": {"1": [1, "", 3], "2": ["", 2, 3]}},
        {"missing": "[na, 99]"},
    ),
    "a code that is not listed": Case(wide(meaning_Ash="NA"), refusal=r"missing: \[NA\]"),
    "keyboards and totals": Case(
        "item,rater,meaning\na,Zoe\u0308,３\nb,Ｚoë.,1\na,Bo,2\nMean,,2\nSD,,1",
        {"meaning": {"Bo": [2, ""], "Zoë": [3, 1]}},
        says="totals.*lines 5, 6",
    ),
    "a category that is named like its dimension": Case(
        "item,rater,correct\na,Ann,correct\na,Bo,correct\nb,Ann,wrong\nb,Bo,correct",
        {"correct": {"Ann": [1, 2], "Bo": [1, 1]}},
        {"rubric": {"dimensions": {"correct": {"categories": ["correct", "wrong"]}}}},
    ),
    "a rater who writes fractions": Case(
        wide(meaning_Dawn=[f"{n}/5" for n in range(6)]), refusal="meaning_Dawn.*'0/5' is not a num"
    ),
    "a rater who writes words": Case(
        wide(meaning_Dawn=["poor", "fair", "good", "good", "great", "weak"]),
        refusal="'poor' is not",
    ),
    "one column for both texts": Case(
        QUESTIONS,
        None,
        MARK | columns(raters=["KL", "MB"], target="Model answer", response="Model answer"),
        "'Model answer' is named for two roles",
    ),
    "a listed rater whom no header names": Case(
        wide(*"ABC"), None, columns(raters=["A", "b"]), "Unknown rater.*'b'.*A, B, C"
    ),
    "a summary and a constant, in one question": Case(
        wide(meaning_final=MARKS[1], meaning_possible=5).drop(columns="meaning_Cedar"),
        by("Ash", "Birch", marks=MARKS[:2]),
        refusal="final.*may be no rater.*'possible' never vary",
        answer="To leave out",
    ),
    "a second marker beside a column called score": Case(
        survey(["Score", "Second"], MARKS.T[:, :2], item=range(6)),
        by("Score", "Second", marks=MARKS[:2]),
        refusal="who gave the ratings",
        answer=columns(raters=["Score", "Second"]),
    ),
    "raters in rows, under another header": Case(
        {"item": [*range(6)] * 3, "Marker": np.repeat(PEOPLE, 6), "meaning": MARKS.ravel()},
        by(),
        refusal="who gave the ratings",
        answer=columns(rater="Marker"),
    ),
    "a class average": Case(
        "item,response,meaning_A,meaning_B\na,x,1,2\nb,y,3,4\nClass average,,2,3",
        by("A", "B", marks=[[1, 3], [2, 4]]),
        says="totals.*line 4",
    ),
    "closing rows of the highest and the lowest": Case(
        "item,meaning_A,meaning_B\na,1,2\nb,3,4\nMean,2,3\nMax,3,4\nMin,1,2",
        by("A", "B", marks=[[1, 3], [2, 4]]),
        says="totals.*lines 4, 5, 6",
    ),
    "a last pupil called Max": Case(
        "item,meaning_A,meaning_B\na,1,2\nb,3,4\nMax,3,4",
        by("A", "B", marks=[[1, 3, 3], [2, 4, 4]]),
    ),
    "only a header": Case("item,rater,meaning\n", refusal="a header but no rows"),
    "no item": Case({"rater": PEOPLE, "meaning": 1}, refusal="no column names the item"),
    "two texts for an item": Case(
        {"item": 1, "response": ["a cat", "a dog"], "rater": ["A", "B"], "meaning": 1},
        refusal="the response of item '1' is 'a cat' in .* line 3",
    ),
}
MERGED = [["Sentence", "System", "meaning", ""], ["", "", "Ann", "Bo"]]
MERGED += [[1, "x", 1, 2], [2, "", 1, 2], [1, "y", 1, 2], [2, "", 1, 2]]
JOINED = {"item": ["1 / x", "2 / x", "1 / y", "2 / y"]}
CLASS_ITEMS = {
    "item": (CLASS["Student"] + " / " + CLASS["Question"].astype(str)).tolist(),
    "target": CLASS["Original sentence"].tolist(),
    "response": CLASS["Student paraphrase"].tolist(),
}
ANSWERED = {role: QUESTIONS[header].tolist() for role, header in ANSWERS.items()}
ITEMS = {
    "two columns, merged": Case(workbook({"a": MERGED}, ["A1:A2", "B1:B2", "B3:B4"]), JOINED),
    "two columns, one a group": Case(
        MERGED,
        JOINED | {"group": ["1", "2", "1", "2"]},
        columns(item=["Sentence", "System"], group="Sentence"),
    ),
    "equal lists of ratings": Case(
        {"meaning": ["[1,2]", "[1,2]", "[3,3]"]},
        {"item": ["[1,2] / line 2", "[1,2] / line 3", "[3,3]"]},
    ),
    "no column at all": Case("meaning_1,meaning_2\n1,2\n1,2", {"item": ["line 2", "line 3"]}),
    "a rater's attribute": Case(
        FOLDER / "rater_attribute_before_ratings.csv",
        {"item": [*"123456"]},
        {},
        ".",
        columns(item="sentence_no"),
    ),
    "a teacher's sheet": Case(
        FOLDER / "class_sheet.csv",
        CLASS_ITEMS,
        ULPC,
        ".",
        RATING | columns(**TEACHERS, **CLASS_TEXTS, item=["Student", "Question"]),
    ),
    "a teacher's sheet with its raters": Case(
        FOLDER / "class_sheet.csv",
        CLASS_ITEMS,
        columns(**TEACHERS),
        "which hold its texts",
        columns(**CLASS_TEXTS, item=["Student", "Question"]),
    ),
    "several questions for each student": Case(
        QUESTIONS,
        {"item": (QUESTIONS["Student"] + " / " + QUESTIONS["Question"]).tolist()} | ANSWERED,
        MARK | columns(raters=["KL", "MB"], **ANSWERS),
    ),
    "a student's id as the item": Case(
        QUESTIONS,
        {"item": [f"S{n % 3 + 1} / line {n + 2}" for n in range(9)]} | ANSWERED,
        MARK | columns(raters=["KL", "MB"], item="Student", **ANSWERS),
        says="different rows have the same A",
    ),
    "remarks before the texts": Case(
        "Remark,response,meaning_A,meaning_B\n,a,1,2\nlate,b,2,2\n,c,3,3",
        {"item": ["line 2", "late", "line 4"], "response": [*"abc"]},
    ),
    "a row that was pasted twice": Case(
        "no,response,meaning_A,meaning_B\n1,a,1,2\n2,b,2,2\n1,a,1,2",
        {"item": ["1", "2"], "response": [*"ab"]},
        says="counted once",
    ),
    "rows that are said to be the items": Case(
        "Class,meaning_A,meaning_B\n7A,1,2\n7A,2,2",
        {"item": ["line 2", "line 3"]},
        columns(item=None),
    ),
    "the ULPC's headers": Case(
        "Index,Clean_Target_Sentence,clean_utterance,Gar_R2,Garbage_Content_R1\n1,t,None,1,2",
        {"item": ["1"], "target": ["t"], "response": ["None"]},
        ULPC,
        says="no ratings: frozen_expressions",
    ),
    "texts in a second file": Case(
        "item,meaning_1,meaning_2\n12,1,2\n007,2,2\n7,3,3",
        {"item": ["12", "007", "7"], "response": ["=1+1", "NA", ""]},
        {"texts": "Item,Response\n007,NA\n12.0,=1+1\n9,x"},
        says="no row for 1 item: 7",
    ),
    "texts under another key": Case(
        {"item": [1, 2], "prompt": ["b", "a"], "meaning_A": 1, "meaning_B": 2},
        {"item": ["1", "2"], "target": ["Two.", "One."]},
        {"texts": {"prompt": ["a", "b"], "target": ["One.", "Two."]}},
        "none of the rated items",
        "If 'prompt' matches",
    ),
}


def read(case, folder):
    file = case.file if isinstance(case.file, Path) else save(case.file, folder / "file")
    given = {"rubric": ONE} | case.given
    if "texts" in given:
        given["texts"] = save(given["texts"], folder / "texts.csv")
    if case.refusal:
        with pytest.raises(InputError, match=case.refusal) as refusal:
            load_ratings(file, **given)
        if case.answer is None:
            return None
        if isinstance(case.answer, str):
            given |= pasted(refusal.value, case.answer)
        else:
            given |= filled_in(refusal.value, **case.answer)
    ratings = load_ratings(file, **given)
    assert re.search(case.says, " ".join(ratings.notes + ratings.warnings))
    return ratings


@pytest.mark.parametrize("name", RATINGS)
def test_ratings(tmp_path, name):
    if ratings := read(RATINGS[name], tmp_path):
        wide = {x.name: ratings.wide(x.name).astype(object) for x in ratings.rubric.dimensions}
        assert {name: x.fillna("").to_dict("list") for name, x in wide.items()} == RATINGS[
            name
        ].right


@pytest.mark.parametrize("name", ITEMS)
def test_items(tmp_path, name):
    assert read(ITEMS[name], tmp_path).items.to_dict("list") == ITEMS[name].right
