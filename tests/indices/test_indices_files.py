"""Gold and new responses as people save them, and gold beside the ratings that it was made from."""

import doctest
import gzip
import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest

from case_support import FOLDER, ONE, delimited, save, workbook
from paws_utils import InputError, MissingDataError, indices
from paws_utils._core.files import csv_text
from paws_utils.indices import load_gold, load_items
from paws_utils.ratings import adjudicate, gold_table, load_ratings
from support import ROOT

GOLD = "item,target,response,meaning\n007,Ice melts.,Ice thaws.,4.5\n8,Café burns.,NA,1\n"
ROWS = [line.split(",") for line in GOLD.splitlines()]
RIGHT = [["007", "Ice thaws.", 4.5], ["8", "NA", 1]]


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("PAWS_WORKSPACE", str(tmp_path))


def rows_of(gold):
    return gold.items[["response"]].join(gold.values).reset_index().to_numpy().tolist()


def filled_in(error, *answers):
    """Return the parameters that an error prints, with its blanks filled in one after another."""
    lines, answers = re.search(r"(?ms)^\w+ = .*^}", str(error))[0], iter(answers)
    exec(re.sub(r"\.\.\.", lambda _: repr(next(answers)), lines), {}, parameters := {})
    return parameters


def as_frame():
    return pd.DataFrame(ROWS[1:], columns=ROWS[0])


SAVED_AS = {
    "tabs": lambda: delimited(ROWS, "\t", quoting=1),
    "bars, with CR": lambda: delimited(ROWS, "|", lineterminator="\r"),
    "decimal commas": lambda: delimited(ROWS, ";").replace("4.5", "4,5").encode("utf-8-sig"),
    "UTF-16": lambda: GOLD.encode("utf-16"),
    "Windows-1252": lambda: GOLD.encode("cp1252"),
    "a title": lambda: "My file, final\n\n" + GOLD,
    "blank rows and columns": lambda: delimited(
        [["", row[0], "", *row[1:], ""] for row in ROWS], lineterminator="\n\n,,\n"
    ),
    "loud headers": lambda: [[f" {name.upper()} " for name in ROWS[0]], *ROWS[1:]],
    "two files joined": lambda: [*ROWS[:2], ROWS[0], *ROWS[2:]],
    "an index from pandas": lambda: as_frame().to_csv(),
    "gzip": lambda: gzip.compress(GOLD.encode()),
    "JSON Lines": lambda: as_frame().to_json(orient="records", lines=True),
    "Parquet": lambda: as_frame().to_parquet(),
    "xlsx": lambda: workbook({"about": [["Read me"], ["First"]], "data": [["Title"], [], *ROWS]}),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_how_a_file_is_saved_makes_no_difference(tmp_path, way):
    file = save(SAVED_AS[way](), tmp_path / "file")
    assert rows_of(gold := load_gold(file, ONE)) == RIGHT
    assert load_items(file).items.equals(gold.items[["target", "response"]])


@pytest.mark.parametrize(
    "text",
    [
        GOLD + "Mean,,,2.75\n",
        "item,target,response,meaning_A,meaning_B\n007,a,Ice thaws.,4,5\n8,b,NA,1,1",
        "item,rater,target,response,meaning\n007,A,a,Ice thaws.,4.5\n8,B,b,NA,1",
        "item,target,response,meaning,meaning_n,meaning_sd\n007,a,Ice thaws.,4.5,2,1\n8,b,NA,1,3,2",
    ],
    ids=["a row of means", "two raters", "one rater an item", "further columns"],
)
def test_other_layouts_give_the_same_gold(tmp_path, text):
    assert rows_of(load_gold(save(text, tmp_path / "file"), ONE)) == RIGHT


@pytest.mark.parametrize("columns", ["", "{meaning: D}"])
def test_a_dimension_may_have_a_suffix_or_go_by_its_letter(columns):
    gold = load_gold(FOLDER / "gold_score_suffix.tsv", ONE, columns=columns)
    labels = pd.read_csv(FOLDER / "pairs.csv")["label"]
    assert gold.values["meaning"].tolist() == (1.5 + 3 * labels).tolist()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("4.5", "45", r"off the scale.*'45' \(line 2\)"),
        ("4.5", "good", r"found 'good' \(line 2\)"),
        ("007", "8.0", r"'8' \(line 2\), '8' \(line 3\)"),
    ],
)
def test_a_faulty_cell_is_named(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=f"{cause}.*Correct"):
        load_gold(save(GOLD.replace(old, new), tmp_path / "file"), ONE)


def test_one_question_asks_for_the_gold_its_scale_and_the_texts_and_guesses_none(tmp_path):
    file = save(GOLD.replace("target,response,meaning", "Prompt,Essay,Mark"), tmp_path / "file")
    with pytest.raises(InputError, match="which column holds the gold") as question:
        load_gold(file)
    assert "'Ice thaws.'" in str(question.value)
    answer = filled_in(question.value, "Mark", "Prompt", "Essay", 1, 5)
    assert rows_of(load_gold(file, answer["rubric"], columns=answer["gold_columns"])) == RIGHT
    with pytest.raises(InputError, match=r"gold_columns still has \.\.\."):
        load_gold(file, ONE, columns={"meaning": ...})


def test_a_question_fills_in_only_what_the_headers_prove(tmp_path):
    file = save(GOLD.replace("response", "Essay"), tmp_path / "file")
    with pytest.raises(MissingDataError, match="has no response") as question:
        load_gold(file, ONE)
    columns = filled_in(question.value, "Essay")["gold_columns"]
    assert columns == {"target": "target", "response": "Essay"}
    assert rows_of(load_gold(file, ONE, columns=columns)) == RIGHT


MARKS = {"dimensions": {"mark": {"min": 0, "max": 5}}}
CLASS_COLUMNS = {"raters": ["KL", "MB"], "target": "Model answer", "response": "Pupil answer"}
CLASS = pd.DataFrame(
    {
        "id": ["S1", "S2", "S3", "S4"],
        "Model answer": ["Ice floats.", "Ice floats.", "Heat rises.", "Heat rises."],
        "Pupil answer": ["It floats.", "It sinks.", "Warm air rises.", "=1+1"],
        "KL": [5, 0, 4, 0],
        "MB": [4, 1, 5, 4],
    }
)


def make_gold(folder, sheet=CLASS, columns=CLASS_COLUMNS, **options):
    """Save the sheet, and what 07_gold saves of it."""
    ratings = load_ratings(save(sheet, folder / "marks.csv"), MARKS, columns=columns)
    adjudication, gold = adjudicate(ratings, **options), folder / "gold"
    gold.mkdir()
    save(csv_text(gold_table(adjudication)), gold / "gold.csv")
    save(csv_text(adjudication.record), gold / "gold_record.csv")
    save(json.dumps(ratings.source), gold / "source.json")
    return gold


def ratings_now(folder):
    return load_ratings(folder / "marks.csv", MARKS, columns=CLASS_COLUMNS)


@pytest.mark.parametrize(
    "edited",
    [
        CLASS.assign(KL=[1, 0, 4, 0]),
        CLASS.assign(KL=CLASS["MB"], MB=CLASS["KL"]),
        CLASS.assign(MB=[4, None, 5, 4]),
        CLASS[1:],
    ],
    ids=["a rating", "the raters, with the same means", "a rating deleted", "an item deleted"],
)
def test_ratings_that_changed_since_the_gold_stop_the_run(tmp_path, edited):
    folder = make_gold(tmp_path)
    gold = load_gold(folder)
    assert gold.ratings.raters == ["KL", "MB"]
    assert gold.name == "the gold in gold/gold.csv, made from marks.csv"
    save(edited, tmp_path / "marks.csv")
    cause_and_fix = r"marks.csv are not those.*item 'S\d' had \(KL: .*Run 07_gold again"
    with pytest.raises(InputError, match=cause_and_fix):
        load_gold(folder)
    with pytest.raises(InputError, match=cause_and_fix):
        load_gold(folder / "gold.csv", MARKS, ratings=ratings_now(tmp_path))
    assert load_gold(folder / "gold.csv", MARKS).values.equals(gold.values)


def test_a_sheet_that_was_only_sorted_or_added_to_still_fits(tmp_path):
    folder = make_gold(tmp_path)
    save(pd.concat([CLASS[::-1], CLASS[:1].assign(id="S5")]), tmp_path / "marks.csv")
    gold = load_gold(folder)
    assert list(gold.items.index) == list(CLASS["id"])
    assert "rests on the 4 items" in " ".join(gold.warnings)


def test_a_gold_opens_when_its_sheet_is_gone(tmp_path):
    folder = make_gold(tmp_path)
    (tmp_path / "marks.csv").unlink()
    gold = load_gold(folder)
    assert gold.ratings is None
    assert "not compared with the raters" in gold.warnings[0]
    assert len(load_items(CLASS, like=gold).items) == len(CLASS)


@pytest.mark.parametrize(
    "options", [{}, {"rule": "median"}, {"rule": "majority"}, {"rule": "mean", "standardise": True}]
)
def test_a_gold_with_no_record_has_to_follow_from_the_ratings_by_some_rule(options):
    sheet = pd.read_csv(ROOT / "paws_utils" / "sample" / "ratings.csv")
    rubric = {"dimensions": {"entailment": {"min": 1, "max": 6}}}
    ratings = load_ratings(sheet, rubric)
    table = gold_table(adjudicate(ratings, **options))
    assert load_gold(table, rubric, ratings=ratings).ratings is ratings
    sheet.loc[sheet["item"] == "t01-1", "entailment"] -= 1
    with pytest.raises(InputError, match="item 't01-1' has the gold"):
        load_gold(table, rubric, ratings=load_ratings(sheet, rubric))


@pytest.mark.parametrize(
    ("workspace_name", "gold", "rubric"),
    [
        ("workspace", "outputs/gold", "parameters/rubric.yaml"),
        ("workspace_f41dde4", "outputs/study/gold", "rubric.yaml"),
    ],
)
def test_released_gold_opens_and_is_checked(tmp_path, workspace_name, gold, rubric):
    shutil.copytree(ROOT / "tests" / "released" / workspace_name, tmp_path, dirs_exist_ok=True)
    assert load_gold(gold, rubric).ratings is None
    assert load_gold(gold, rubric, ratings=load_ratings("ratings.csv", rubric)).ratings
    sheet = pd.read_csv(tmp_path / "ratings.csv")
    sheet.loc[sheet["item"] == "t01-1", "entailment"] -= 1
    with pytest.raises(InputError, match="'t01-1'"):
        load_gold(gold, rubric, ratings=load_ratings(sheet, rubric))


@pytest.mark.parametrize("by_letter", [False, True])
def test_new_responses_need_no_option_under_the_rated_sheets_or_the_usual_headers(
    tmp_path, by_letter
):
    columns = {"raters": ["D", "E"], "target": "B", "response": "C"} if by_letter else CLASS_COLUMNS
    gold = load_gold(make_gold(tmp_path, columns=columns))
    texts = CLASS[["Model answer", "Pupil answer"]].set_axis(["target", "response"], axis=1)
    sheet = CLASS.assign(id=["S5", "S6", "S5", ""], KL="", MB="")
    new = load_items(save(sheet, tmp_path / "new.csv"), like=gold)
    assert list(new.items.index) == ["S5 / line 2", "S6 / line 3", "S5 / line 4", "line 5"]
    assert new.other.frame["id"].tolist() == sheet["id"].tolist()
    for found in (new, load_items(texts.assign(pupil="Ann"), like=gold)):
        assert found.items.to_dict("list") == texts.to_dict("list")


def test_the_question_about_new_responses_leaves_the_golds_columns_alone(tmp_path):
    gold = load_gold(make_gold(tmp_path))
    sheet = CLASS.rename(columns={"Pupil answer": "Essay"})
    with pytest.raises(InputError, match="has no response") as question:
        load_items(sheet, like=gold)
    answer = filled_in(question.value, "Essay")
    assert list(answer) == ["new_columns"]
    new = load_items(sheet, columns=answer["new_columns"], like=gold)
    assert new.items["response"].tolist() == sheet["Essay"].tolist()


def test_a_header_that_new_responses_lack_gives_way_to_the_usual_one():
    table = pd.DataFrame({"id": ["007"], "Prompt": "Ice melts.", "answer": "", "x": 3})
    found = load_items(table, columns="{target: Prompt, response: Essay, x: Mark}")
    assert found.items.to_dict("index") == {"007": {"target": "Ice melts.", "response": ""}}


@pytest.mark.parametrize("name", [n for n in indices.__all__ if ">>>" in vars(indices)[n].__doc__])
def test_the_examples_in_the_docstrings_run(name):
    names = vars(indices) | {"np": np, "pd": pd}
    (examples,) = doctest.DocTestFinder(recurse=False).find(names[name], globs=names)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted > failed == 0
