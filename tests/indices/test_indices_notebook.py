"""08_indices, run as a user would."""

import re

import numpy as np
import pandas as pd
import pytest

from paws_utils._text_indices.entailer import parser_present
from paws_utils.indices import load_gold
from support import require, run_notebook

pytestmark = pytest.mark.slow


def test_on_mohler_the_combined_model_reaches_its_target(data_dir, tmp_path):
    require(parser_present(), "needs the parser; run `make parser`")
    text = run_notebook(
        "08_indices", tmp_path, gold=data_dir / "ratings/mohler.csv", rubric="mohler"
    )
    assert "202 undecided cells" in text
    # Two of the 81 questions have the same reference answer, and share some responses.
    assert "the items form 80 groups" in text
    assert "rubric = 'mohler'" in text
    assert pd.read_csv(tmp_path / "combined_model.csv").loc[0, "n"] == 2273 - 202
    figures = pd.read_csv(tmp_path / "combined_model_provisional.csv").iloc[0]
    assert figures["n"] == 2273
    assert figures["r"] >= 0.53
    assert pd.read_csv(tmp_path / "indices.csv").shape == (2273, 1 + 14)
    tables = {"correlations": 14, "classification": 15, "classification_held_out": 15}
    for name, indices in tables.items():
        for way in ("", "_provisional"):
            assert pd.read_csv(tmp_path / f"index_{name}{way}.csv")["index"].nunique() == indices
    assert pd.read_csv(tmp_path / "model_and_raters.csv")["rater"].tolist() == ["A", "B"]
    assert r"cover\_t 0.52" in (tmp_path / "top_five_provisional.tex").read_text()
    assert "combined model &" in (tmp_path / "index_classification.tex").read_text()
    # At the rubric's own cut, the model finds under a tenth of the low answers.
    low = pd.read_csv(tmp_path / "combined_predictions_provisional.csv").query("gold < 2.5")
    model = pd.read_csv(tmp_path / "index_classification_provisional.csv").iloc[0]
    assert (model["index"], model["n_low"]) == ("combined model", 171)
    assert (low["predicted"] < 2.5).mean() < 0.1 < 0.3 < model["low_recall"]


def test_a_small_table_of_ones_own_with_parameters_as_strings(tmp_path):
    odd = "<b>$x$"
    table = {
        "sentence1": ["Ice melts in the sun."] * 3 + ["Plants need water."] * 3,
        "sentence2": ["The sun melts ice.", "", "=1+1", "Plants want water.", "猫", "Water."],
        "score": [5, 0, 0.5, 4.2, 0, 2],
        odd: [0.9, 0.1, None, 0.8, 0.0, 0.5],
    }
    pd.DataFrame(table).to_csv(tmp_path / "pairs.tsv", sep="\t", index=False)
    text = run_notebook(
        "08_indices",
        tmp_path / "out",
        gold=tmp_path / "pairs.tsv",
        rubric="dimensions: {score: {min: 0, max: 5}}",
        entailer="false",
        own_indices=odd,
        scorers="[bow]",
        folds="10",
    )
    assert "switched off" in text
    assert "dealt into 2 folds" in text
    assert not (tmp_path / "out/model_and_raters.csv").exists()
    correlations = pd.read_csv(tmp_path / "out/index_correlations.csv").set_index("index")
    assert correlations.loc[odd, "n"] == 5
    assert correlations.loc[odd, "r"] == pytest.approx(
        pd.DataFrame(table)[odd].corr(pd.Series(table["score"]))
    )
    assert not list((tmp_path / "out").glob("*provisional*"))


@pytest.fixture
def sample_gold():
    sample = load_gold().ways[1]
    return sample.items.join(sample.values["entailment"]).reset_index()


ENTAILMENT = {"rubric": "{dimensions: {entailment: {min: 1, max: 6}}}", "entailer": False}


def test_a_fixed_split_learns_nothing_from_its_test_part_and_new_items_are_scored(
    sample_gold, tmp_path
):
    table = sample_gold.assign(trn_test_val=np.tile([1, 1, 2, 3], 30), hint=np.arange(120) % 7)
    is_test = table["trn_test_val"] == 3
    new = pd.DataFrame(
        {
            "target": [table["target"][0], "Ice melts."],
            "response": ["word " * 99, "It thaws."],
            "hint": 3,
            "group": ["a", "b"],
            "pupil": ["Ann", "Tom"],
        }
    )
    new.to_csv(tmp_path / "new.csv", index=False)
    options = {
        "split_column": "trn_test_val",
        "own_indices": "hint",
        "scorers": "bow",
        **ENTAILMENT,
    }
    found = []
    for name, truth in (
        ("as_it_is", table["entailment"]),
        ("flipped", table["entailment"].mask(is_test, 7 - table["entailment"])),
    ):
        table.assign(entailment=truth).to_csv(file := tmp_path / f"{name}.csv", index=False)
        text = run_notebook(
            "08_indices", tmp_path / name, gold=file, new_items=tmp_path / "new.csv", **options
        )
        predictions = pd.read_csv(tmp_path / name / "combined_predictions.csv")
        classes = pd.read_csv(tmp_path / name / "index_classification_held_out.csv").set_index(
            "index"
        )
        assert predictions["predicted"].notna().tolist() == is_test.tolist()
        assert set(classes["n_low"] + classes["n_high"]) == {30}
        found.append((predictions["predicted"].dropna().tolist(), classes.loc["combined model"]))
    assert "test 30, train 60, validation 30" in text
    assert found[0][0] == found[1][0]
    # The cut stays where it was, so it calls as many items low.
    called_low = [
        row["low_recall"] * row["n_low"] + (1 - row["high_recall"]) * row["n_high"]
        for _, row in found
    ]
    assert called_low[0] == pytest.approx(called_low[1])

    scores = pd.read_csv(tmp_path / "as_it_is" / "new_predictions.csv")
    assert list(scores)[:5] == ["item", "target", "response", "entailment", "entailment_low"]
    pd.testing.assert_frame_equal(scores[new.columns], new)
    assert "It thaws." in text
    assert scores["entailment"].between(scores["entailment_low"], scores["entailment_high"]).all()
    assert scores[["known_target", "unusual"]].to_numpy().tolist() == [[True, True], [False, False]]
    assert scores.loc[0, "check"]


def test_the_first_table_does_not_rest_on_the_settled_items(data_dir, tmp_path):
    sheet = data_dir / "ratings" / "lewidi_paraphrase_train.json"
    text = run_notebook("08_indices", tmp_path, gold=sheet, rubric="lewidi", entailer=False)
    first = re.search(".*closest match", text)[0]
    assert first.startswith("With the raters' mean in the 201 undecided cells")
    assert "suit two or three raters" in text
