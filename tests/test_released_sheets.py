"""The sheets that people filled in with a release still open whole."""

import shutil

import pandas as pd
import pytest

import paws_utils as paws
from paws_utils.challenge import apply_corrections
from paws_utils.pairs import collect_labels, draw_to_label, estimate_from_labels, load_sentences
from paws_utils.ratings import adjudicate, gold_table, save_queue
from support import ROOT


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    folder = shutil.copytree(ROOT / "tests/released/sheets_5ef43e4", tmp_path / "workspace")
    monkeypatch.setenv("PAWS_WORKSPACE", str(folder))
    return folder


def read_book(path):
    return pd.read_excel(path, engine="openpyxl", dtype={"id": str})


def collect(budget=50, seed=0):
    log = paws.load_pairs("log.csv")
    scores = paws.score_pairs(paws.load_scorer("bow"), log.pairs)["score"]
    draw = draw_to_label(scores, 0.9, seed)
    return collect_labels(log, draw, model="bow", threshold=0.9, budget=budget, output_dir="labels")


def test_a_label_sheet_keeps_its_draw_its_labels_and_its_columns(workspace):
    before = read_book(workspace / "labels/to_label.xlsx")
    sheet = collect(budget=70, seed=5)
    stored = pd.read_parquet(next(workspace.glob("labels/draws/*")))
    assert sheet.draw["turn"].tolist() == stored["turn"].tolist()
    assert (sheet.model, sheet.threshold, sheet.details) == ("bow", 0.9, {})
    labels = sheet.draw["label"].dropna()
    assert len(labels) == 43
    assert labels.tolist() == paws.load_pairs("sample").pairs["label"][labels.index].tolist()

    after = read_book(workspace / "labels/to_label.xlsx")
    assert (len(after), after["label"].count()) == (70, 43)
    after.loc[0, "label"] = None  # It was restored.
    pd.testing.assert_frame_equal(after.head(50), before)


def test_accepted_labels_give_the_released_estimates_even_without_sheet_and_draw(workspace):
    (workspace / "labels/to_label.xlsx").unlink()
    shutil.rmtree(workspace / "labels/draws")
    draw = collect().draw
    stored = pd.read_csv(workspace / "labels/estimates.csv", index_col="measure")
    found = estimate_from_labels(draw, draw["score"] >= 0.9)
    pd.testing.assert_frame_equal(found, stored[list(found)])


def test_a_queue_keeps_its_decisions_its_notes_and_its_column(workspace):
    queue, ratings = workspace / "gold/queue.xlsx", paws.load_ratings("ratings.csv", "rubric.yaml")
    content, before = queue.read_bytes(), read_book(queue)
    save_queue(adjudication := adjudicate(ratings, decisions="decisions.csv", output_dir="gold"))
    assert queue.read_bytes() == content
    assert not adjudication.warnings
    stored = pd.read_csv(workspace / "gold/gold.csv")
    pd.testing.assert_frame_equal(gold_table(adjudication)[list(stored)], stored, check_dtype=False)
    assert pd.read_csv(workspace / "gold/accepted_decisions.csv")["value"].tolist() == [1, 5, 6]

    more = pd.DataFrame({"item": ["t29-4"], "dimension": "entailment", "decision": 2})
    save_queue(adjudicate(ratings, decisions=more, output_dir="gold"))
    assert read_book(queue)["decision"].iloc[-1] == 2
    pd.testing.assert_frame_equal(read_book(queue).iloc[:-1], before.iloc[:-1])


def test_a_challenge_set_keeps_its_corrections(workspace):
    made = pd.read_csv(workspace / "challenge/all_pairs.csv")
    table, _ = apply_corrections(made, made, load_sentences("sentences.txt"), "challenge")
    table, made = table.set_index("id"), made.set_index("id")
    assert table["label"]["s51782def90-168c81"] == 1 - made["label"]["s51782def90-168c81"]
    assert table["comment"]["sa8a8379680-0ca3c0"] == "Looks right."
    assert table["sentence2"]["s92f74d819e-21b614"] == "Other words."
    assert set(made.index) - set(table.index) == {"se995e0aa62-a1ee82"}
    assert table.query("provenance == 'added'")["sentence2"].tolist() == ["Go right."]
    assert (table["provenance"] == "corrected").sum() == 2


def test_a_challenge_set_that_was_saved_without_its_rows_does_not_delete_them(workspace):
    made = pd.read_csv(workspace / "challenge/all_pairs.csv")
    made.head(0).to_csv(workspace / "challenge/challenge.csv", index=False)
    with pytest.raises(paws.InputError, match=r"no labelled row.*delete it"):
        apply_corrections(made, made, load_sentences("sentences.txt"), "challenge")
