"""08_indices, run as a user would."""

import pandas as pd
import pytest

from paws_utils._text_indices.entailer import parser_present
from support import require, run_notebook

pytestmark = pytest.mark.slow


def test_on_mohler_the_combined_model_reaches_its_target(data_dir, tmp_path):
    require(parser_present(), "needs the parser; run `make parser`")
    text = run_notebook(
        "08_indices", tmp_path, gold=data_dir / "ratings/mohler.csv", rubric="mohler"
    )
    assert "202 undecided cells" in text
    assert "the items form 81 groups" in text
    assert pd.read_csv(tmp_path / "combined_model.csv").loc[0, "n"] == 2273 - 202
    figures = pd.read_csv(tmp_path / "combined_model_provisional.csv").iloc[0]
    assert figures["n"] == 2273
    assert figures["r"] >= 0.53
    assert pd.read_csv(tmp_path / "indices.csv").shape == (2273, 1 + 14)
    for name in ("index_correlations", "index_classification", "index_classification_held_out"):
        for way in ("", "_provisional"):
            assert pd.read_csv(tmp_path / f"{name}{way}.csv")["index"].nunique() == 14
    assert pd.read_csv(tmp_path / "model_and_raters.csv")["rater"].tolist() == ["A", "B"]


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
    assert "13 indices and 2 folds" in text
    assert "Pass the single raters' ratings" in text
    correlations = pd.read_csv(tmp_path / "out/index_correlations.csv").set_index("index")
    assert correlations.loc[odd, "n"] == 5
    assert correlations.loc[odd, "r"] == pytest.approx(
        pd.DataFrame(table)[odd].corr(pd.Series(table["score"]))
    )
    assert not list((tmp_path / "out").glob("*provisional*"))
