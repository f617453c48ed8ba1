import os
import shutil
import subprocess
from itertools import combinations

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.stats import pearsonr

from paws_utils import InputError
from paws_utils._core.fingerprint import fingerprint
from paws_utils.ratings import (
    adjudicate,
    correlation_table,
    dimension_correlations,
    gold_table,
    load_ratings,
    repeated_texts,
    rule_counts,
    save_queue,
)
from ratings_support import edit_queue, read_queue, study, write_book, write_rows
from support import require

RUBRIC = {"dimensions": {"x": {"min": 1, "max": 6}}}
ROWS = {
    "close": ("fine", 2, 4),
    "007": ("=1+1", 2, 5),
    "1.10": ("@all <b>$x$</b> _x0041_", 1, 5),
    "=A1": ("-tab\x0bbed\nline", 1, 6),
    "12": ("+1", 6, 3),
}


@pytest.fixture
def queue(tmp_path):
    return tmp_path / "out" / "queue.xlsx"


@pytest.fixture
def run(tmp_path, queue):
    """Do what the notebook does, and return each item's gold value where it has one."""

    def run(decisions="", changed=None):
        rows = [[item, "t", *row] for item, row in (ROWS | (changed or {})).items() if row]
        sheet = write_rows(
            tmp_path / "r.csv", [["item", "target", "response", "x_A", "x_B"], *rows]
        )
        run.last = adjudicate(
            load_ratings(sheet, RUBRIC), decisions=decisions, output_dir=queue.parent
        )
        save_queue(run.last)
        return gold_table(run.last).set_index("item")["x"].dropna().to_dict()

    run()
    return run


def test_the_rules():
    rows = [[3, 3, None], [1, 3, 2], [2, 5, 4], [2, 6, None], [1, 6, 6], [None, 4, None]]
    record = adjudicate(study(rows)).record.fillna(0)
    assert record[["rule", "lowest", "highest", "value"]].to_numpy().tolist() == [
        ["mean", 0, 0, 3],
        ["mean", 0, 0, 2],
        ["one rater decides", 2, 5, 0],
        ["two raters decide", 1, 6, 0],
        ["two raters decide", 1, 6, 0],
        ["single rating", 0, 0, 4],
    ]
    assert adjudicate(study([[0, 1], [1, 1]], 0, 1)).record["rule"].tolist() == [
        "re-examine",
        "mean",
    ]
    strict = adjudicate(study([[0.1, 0.3], [0.4, 0.7]], 0, 1, step=0.1, review_gap=0.2))
    assert strict.record["rule"].tolist() == ["one rater decides", "two raters decide"]


def test_the_sample_reaches_every_rule_and_stays_marked():
    adjudication = adjudicate(load_ratings("sample"))
    assert {"mean", "one rater decides", "two raters decide", "re-examine"} <= set(
        rule_counts(adjudication)
    )
    gold = gold_table(adjudication)
    assert (len(gold), set(gold["provenance"])) == (120, {"model-written and model-labelled"})


def test_mohler(data_dir):
    ratings = load_ratings(data_dir / "ratings" / "mohler.csv", "mohler")
    adjudication = adjudicate(ratings)
    assert rule_counts(adjudication).iloc[0].tolist() == [2071, 123, 79, 202]


def test_undecided_cells_stay_empty_unless_filled_on_request():
    adjudication = adjudicate(study([[1, 2], [1, 6]]))
    for fill, second in (("false", 0), ("true", 3.5)):
        gold = gold_table(adjudication, fill_with_mean=fill).fillna(0)
        assert gold.to_numpy().tolist() == [["0", 1.5, 0], ["1", second, 3.5]]


def test_the_queue_has_text_as_text_and_validation(run, queue):
    rows = read_queue(queue)
    assert rows.loc["007"].tolist()[:8] == [
        "x",
        "t",
        "=1+1",
        "A: 2; B: 5",
        "one rater decides",
        2,
        5,
        None,
    ]
    assert list(rows.index) == ["007", "1.10", "=A1", "12"]
    sheet = openpyxl.load_workbook(queue)["queue"]
    assert not [cell for row in sheet.rows for cell in row if cell.data_type == "f"]
    (check,) = sheet.data_validations.dataValidation
    assert (str(check.sqref), check.type, check.formula1, check.formula2) == (
        "I2:I5",
        "whole",
        "$G2",
        "$H2",
    )
    assert [sheet[f"{letter}1"].value for letter in "GHI"] == ["lowest", "highest", "decision"]


@pytest.mark.parametrize("named", [False, True])
def test_the_queue_filled_in_place_is_read_and_left_untouched(run, queue, named):
    before = edit_queue(queue, {"007": 4, "=A1": "6"}).read_bytes()
    for _ in range(2):
        assert run(queue if named else "") == {"close": 3, "007": 4, "=A1": 6}
    assert queue.read_bytes() == before
    assert run.last.record.set_index("item").loc["007", "decided_in"].endswith("'queue', row 2")


def test_a_study_sees_people_s_changes_and_not_the_run_s_own(inputs, run, queue, tmp_path):
    assert inputs.read[queue] == fingerprint(queue)
    run(edit_queue(queue, {"007": 4}, save_as=tmp_path / "filled.xlsx"))
    assert inputs.read[queue] == fingerprint(queue)
    edit_queue(queue, {"12": 4})
    assert inputs.read[queue] != fingerprint(queue)


def test_decisions_in_parts_sorted_and_as_csv_add_up(run, queue, tmp_path):
    first = edit_queue(queue, {"007": 3}, save_as=tmp_path / "first.xlsx")
    edit_queue(first, {"007": "=a remark", "12": "ask Bo"}, column="note")
    rows = [
        ["Decision", "ratings", "Dimension", "item"],
        ["5.0", "A: 6; B: 3", "X", "12.0"],
        [1, "", "x", "1.10"],
    ]
    edit_queue(queue, {"=A1": 2})
    run(first)
    run(write_rows(tmp_path / "second.csv", rows, ";"))
    assert "gives no ratings beside 1 decision" in run.last.warnings[0]
    assert run() == {"close": 3, "007": 3, "1.10": 1, "=A1": 2, "12": 5}
    assert read_queue(queue).loc["12", "note"] == "ask Bo"
    assert not run.last.record["status"].eq("undecided").any()


def test_a_queue_split_over_sheets(run, tmp_path):
    header = ["item", "dimension", "decision"]
    sheets = {"Ann": [header, ["007", "x", 2]], "Bo": [header, ["12", "x", 3]], "Cy": [header]}
    assert run(write_book(tmp_path / "d.xlsx", sheets)) == {"close": 3, "007": 2, "12": 3}


def test_faulty_decisions_are_refused_together_and_nothing_changes(run, queue):
    before = edit_queue(queue, {"007": 6, "1.10": 3.5, "=A1": "high", "12": 4}).read_bytes()
    with pytest.raises(InputError) as caught:
        run()
    for text in (
        "Refused 3 decisions",
        "row 2, item '007' on x, decision '6': It must be a rating from 2 to 5",
        "row 3, item '1.10' on x, decision '3.5'",
        "row 4, item '=A1' on x, decision 'high'",
    ):
        assert text in str(caught.value)
    assert queue.read_bytes() == before


@pytest.mark.parametrize(
    ("now", "message"),
    [
        (("=1+1", 1, 5), "'A: 2; B: 5'.*'A: 1; B: 5'.*empty the decision"),
        (("=1+1", 4, 5), "'A: 2; B: 5'.*'A: 4; B: 5'.*needs no decision"),
        ((), "Nothing with this item.*remove it"),
    ],
)
def test_a_decision_for_ratings_that_changed_is_refused(run, queue, now, message):
    before = edit_queue(queue, {"007": 4, "12": 3}).read_bytes()
    with pytest.raises(InputError, match=f"item '007' on x.*{message}"):
        run(changed={"007": now})
    assert queue.read_bytes() == before
    edit_queue(queue, {"007": None})
    assert run(changed={"007": now})["12"] == 3
    assert read_queue(queue).loc["12", "decision"] == 3


def test_a_decision_can_be_confirmed_for_new_ratings(run, queue):
    edit_queue(edit_queue(queue, {"007": 4}), {"007": "A: 1; B: 5"}, column="ratings")
    assert run(changed={"007": ("=1+1", 1, 5)})["007"] == 4
    assert read_queue(queue).loc["007", "lowest"] == 1


@pytest.mark.parametrize("changed", [{"new": ("more", 1, 6)}, {"12": ("another text", 6, 3)}])
def test_a_rewritten_queue_keeps_decisions_and_a_copy_of_the_old_one(run, queue, changed):
    before = edit_queue(queue, {"007": 4}).read_bytes()
    assert run(changed=changed)["007"] == 4
    rows = read_queue(queue)
    assert rows.loc["007", "decision"] == 4
    assert all(rows.loc[item, "response"] == row[0] for item, row in changed.items())
    assert [path.read_bytes() for path in queue.parent.glob("earlier_queues/*")] == [before]


def test_two_decisions_for_one_cell(run, queue, tmp_path):
    other = edit_queue(queue, {"007": 3}, save_as=tmp_path / "other.xlsx")
    edit_queue(queue, {"007": 4})
    with pytest.raises(
        InputError, match=r"(?s)other.xlsx.*another decision.*queue.xlsx.*Make them equal"
    ):
        run(other)


def test_only_the_file_that_gave_a_decision_can_correct_it(run, queue, tmp_path):
    blank = shutil.copy(queue, tmp_path / "blank.xlsx")
    filled = edit_queue(blank, {"007": 3}, save_as=tmp_path / "filled.xlsx")
    run(filled)
    assert run(edit_queue(filled, {"007": 5}))["007"] == 5
    assert "where it had 3" in run.last.warnings[0]
    assert read_queue(queue).loc["007", "note"] == "The earlier decision was 3."
    with pytest.raises(InputError, match="another decision"):
        run(edit_queue(blank, {"007": 2}, save_as=tmp_path / "other.xlsx"))
    assert run(shutil.copy(blank, filled))["007"] == 5


def test_a_queue_that_cannot_be_read_is_not_overwritten(run, queue):
    queue.write_bytes(damaged := queue.read_bytes()[:900])
    with pytest.raises(InputError, match="left as it is"):
        run()
    assert queue.read_bytes() == damaged


def test_saving_a_queue_again_changes_nothing(tmp_path):
    adjudication = adjudicate(study([[1, 6], [2, 2]]), output_dir=tmp_path)
    save_queue(adjudication)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    assert save_queue(adjudication) == ["queue.xlsx lists 1 disputed cell."]
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_a_queue_saved_during_a_run_is_not_overwritten(run, queue):
    late = adjudicate(study([[1, 6], [2, 2]]), output_dir=queue.parent)
    before = edit_queue(queue, {"007": 4}).read_bytes()
    with pytest.raises(InputError, match="has changed since"):
        save_queue(late)
    assert queue.read_bytes() == before


@pytest.mark.parametrize("survived", [0, 1])
def test_an_interrupted_rewrite_loses_nothing(run, queue, monkeypatch, survived):
    before = edit_queue(queue, {"007": 4}).read_bytes()
    calls = iter(range(survived))

    def interrupt(_):
        if next(calls, None) is None:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "fsync", interrupt)
        run(changed={"new": ("more", 1, 6)})
    assert queue.read_bytes() == before
    assert run(changed={"new": ("more", 1, 6)})["007"] == 4


def test_no_disputes_give_an_empty_queue_that_reads_back(tmp_path):
    for _ in range(2):
        said = save_queue(adjudicate(study([[1, 2], [3, 3]]), output_dir=tmp_path))
        assert said == ["queue.xlsx lists 0 disputed cells."]
    assert read_queue(tmp_path / "queue.xlsx").empty


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["xlsx", "ods"])
def test_a_queue_saved_by_libreoffice(run, queue, tmp_path, kind):
    require(office := shutil.which("soffice"), "needs LibreOffice")
    edit_queue(queue, {"007": 4, "1.10": 1, "=A1": 6, "12": 3})
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [office, profile, "--headless", "--convert-to", kind, "--outdir", tmp_path, queue]
    subprocess.run(command, check=True, capture_output=True, timeout=90)
    queue.unlink()
    assert run(tmp_path / f"queue.{kind}") == {"close": 3, "007": 4, "1.10": 1, "=A1": 6, "12": 3}


@pytest.mark.parametrize("fill", [False, True])
def test_table_6_matches_scipy_both_ways(fill):
    ratings = load_ratings("sample")
    adjudication = adjudicate(ratings)
    table = dimension_correlations(gold_table(adjudication, fill_with_mean=fill), ratings.rubric)
    rows = table.set_index(["dimension_a", "dimension_b"]).to_dict("index")
    for column, end in (("value", ""), ("mean", "_provisional")):
        values = adjudication.record.pivot(index="item", columns="dimension", values=column)
        for pair in combinations([each.name for each in ratings.rubric.dimensions], 2):
            both = values[list(pair)].dropna()
            r, p = pearsonr(*both.to_numpy().T)
            stars = "**" if p < 0.01 else "*" if p < 0.05 else ""
            found = [rows[pair][name + end] for name in ("r", "p", "stars", "n")]
            assert found == [pytest.approx(r), pytest.approx(p), stars, len(both)]
    published = correlation_table(table, ratings.rubric, basis="published")
    assert published.loc["paraphrase_quality", ["Syn", "Sem"]].tolist() == ["-0.05*", "0.79**"]
    assert table["r_published"].count() == 28


def test_a_constant_dimension_has_no_correlation():
    rubric = load_ratings("sample").rubric
    gold = pd.DataFrame({each.name: [1.0, 2, 4] for each in rubric.dimensions}).assign(garbage=1.0)
    table = dimension_correlations(gold, rubric)
    assert np.array_equal(table["r"].isna(), table["dimension_a"] == "garbage")
    assert correlation_table(table, rubric).loc["irrelevant", "Gar"] == "– (3)"
    assert correlation_table(table, rubric, basis="provisional").empty


def test_repeated_texts():
    responses = ["A cat.", "a  cat", "???", "...", "A cat."]
    gold = pd.DataFrame({"item": list("abcde"), "target": list("ttttu"), "response": responses})
    gold = gold.assign(x=[1, np.nan, 1, 1, 1], x_provisional=[np.nan, 3.5, *[np.nan] * 3])
    rubric = study([[1, 1]]).rubric
    assert repeated_texts(gold, rubric).to_numpy().tolist() == [["t", "A cat.", 2, 2.5, "a, b"]]
    assert repeated_texts(gold.iloc[1:], rubric).empty


def test_a_decision_that_is_saved_over_stays_on_record_and_is_missed(run, queue):
    blank = queue.read_bytes()
    edit_queue(queue, {"007": 4})
    assert run()["007"] == 4
    queue.write_bytes(blank)
    edit_queue(queue, {"1.10": 2})
    for _ in range(2):
        assert "007" not in run()
        assert "went missing" in run.last.warnings[0]
        assert "item '007' on x was 4" in run.last.warnings[0]
    edit_queue(queue, {"007": 3})
    run()
    assert "changed" in run.last.warnings[0]
    run()
    assert not run.last.warnings
    log = pd.read_csv(queue.with_name("accepted_decisions.csv"), dtype={"item": str})
    assert sorted(log[["item", "value"]].to_numpy().tolist()) == [
        ["007", 3],
        ["007", 4],
        ["1.10", 2],
    ]


def test_a_decision_does_not_pass_to_other_texts(run, queue):
    texts = {"007": ("The cat chased the dog.", 2, 5), "12": ("The dog chased the cat.", 2, 5)}
    run(changed=texts)
    edit_queue(queue, {"007": 4})
    with pytest.raises(InputError, match=r"item '007'.*given for the response 'The cat"):
        run(changed={"007": texts["12"], "12": texts["007"]})
    edited = texts | {"007": ("The cat chased the dog!", 2, 5)}
    with pytest.raises(InputError, match="empty its response to confirm it"):
        run(changed=edited)
    edit_queue(queue, {"007": None}, column="response")
    assert run(changed=edited)["007"] == 4


def test_other_ratings_get_a_queue_of_their_own_and_each_finds_its_decisions(run, queue):
    others = {item: (f"Other {item}.", 1, 6) for item in ROWS}
    edit_queue(queue, {"007": 4})
    assert run(changed=others) == {}
    assert "is for other ratings, so its 1 decision" in run.last.warnings[0]
    edit_queue(queue, {"12": 5})
    for _ in range(2):
        assert run() == {"close": 3, "007": 4}
        assert read_queue(queue).loc["007", "decision"] == 4
        assert run(changed=others) == {"12": 5}


def test_a_note_is_kept_though_another_contains_it(run, queue, tmp_path):
    copy = edit_queue(queue, {"007": "agree"}, column="note", save_as=tmp_path / "copy.xlsx")
    edit_queue(copy, {"007": 4})
    edit_queue(queue, {"007": "disagree"}, column="note")
    for _ in range(2):
        run(copy)
        assert read_queue(queue).loc["007", "note"] == "agree | disagree"


def test_a_filled_copy_beside_the_queue_is_mentioned_until_it_is_used(run, queue):
    edit_queue(queue, {}, save_as=queue.with_name("Copy of queue.xlsx"))
    copy = edit_queue(queue, {"007": 4}, save_as=queue.with_name("queue (conflicted copy).xlsx"))
    run()
    (warning,) = run.last.warnings
    assert "queue (conflicted copy).xlsx has 1 decision and was not read" in warning
    assert run(copy)["007"] == 4
    assert not run.last.warnings


def test_a_column_that_a_person_adds_stays_and_so_does_their_order(run, queue, tmp_path):
    rows = read_queue(queue).assign(by=["Ann", None, "=Bo", None], minutes=[2, None, 0.5, None])
    rows = rows.assign(later=None)[::-1].reset_index()
    write_book(queue, {"queue": [list(rows), *rows.astype(object).fillna("").to_numpy().tolist()]})
    for row in (book := openpyxl.load_workbook(queue))["queue"].rows:
        for cell in (cell for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    book.save(queue)
    elsewhere = [["item", "dimension", "decision", "by"], ["12", "x", 4, "Cy"]]
    for _ in range(2):
        run(write_rows(tmp_path / "cy.csv", elsewhere), changed={"new": ("more", 1, 6)})
    assert read_queue(queue)[["by", "minutes", "later"]].T.to_dict("list") == {
        "12": ["Cy", None, None],
        "=A1": ["=Bo", 0.5, None],
        "1.10": [None, None, None],
        "007": ["Ann", 2, None],
        "new": [None, None, None],
    }
    assert list(read_queue(queue).index) == ["12", "=A1", "1.10", "007", "new"]
    assert len(list(queue.parent.glob("earlier_queues/*"))) == 1


def test_a_renamed_item_keeps_its_decision_but_a_twin_does_not_inherit_one(run, queue):
    edit_queue(queue, {"007": 4})
    assert run(changed={"007": (), "seven": ROWS["007"]})["seven"] == 4
    run(changed={"007": (), "seven": ROWS["007"], "twin": ROWS["007"]})
    with pytest.raises(InputError, match=r"item 'seven'.*Nothing with this item"):
        run(changed={"007": (), "twin": ROWS["007"]})


def test_two_columns_of_decisions_are_refused(run, tmp_path):
    rows = [["item", "dimension", "decision", "Decision"], ["007", "x", "", 4]]
    with pytest.raises(InputError, match=r"several columns named decision\. Rename"):
        run(write_rows(tmp_path / "two.csv", rows))
