import io

import matplotlib
import pandas as pd
import pytest
from papermill import PapermillExecutionError

from paws_utils import ratings as kit
from ratings_support import edit_queue, read_queue, write_rows
from support import run_notebook

# Names that are markup, mathematics that does not parse, and a formula.
HOSTILE = {"dimensions": {r"$\x$ <script>": {"min": 1, "max": 6}, "=wide": {"min": 0, "max": 100}}}


@pytest.fixture
def hostile(tmp_path):
    rows = [
        [f"i{n}", "=cmd()", rater, 1 + n * step % 6, n * 4 + step]
        for n in range(12)
        for step, rater in enumerate((r"$\y$ and a long name", "@b", "c"), 1)
    ]
    header = ["item", "response", "rater", *HOSTILE["dimensions"]]
    return write_rows(tmp_path / "r.csv", [header, *rows])


def test_figures_take_any_name_and_scale(hostile):
    ratings = kit.load_ratings(hostile, HOSTILE)
    agreement = kit.measure_agreement(ratings, resamples=5)
    gold = kit.gold_table(kit.adjudicate(ratings))
    for figure in (
        kit.plot_kappas(agreement),
        kit.plot_rater_kappas(agreement),
        kit.plot_cross_ratings(kit.cross_ratings(ratings), ratings),
        kit.plot_dimension_correlations(kit.dimension_correlations(gold, ratings.rubric), ratings),
    ):
        with matplotlib.rc_context({"svg.fonttype": "none"}):
            figure.savefig(picture := io.BytesIO(), format="svg")
        assert rb">$\x$ &lt;script&gt;</text>" in picture.getvalue()


@pytest.mark.slow
def test_agreement_on_mohler(data_dir, tmp_path):
    sheet = data_dir / "ratings" / "mohler.csv"
    shown = run_notebook(
        "06_agreement", tmp_path, ratings=sheet, rubric="mohler", weights="printed"
    )
    table = pd.read_csv(tmp_path / "agreement.csv")
    assert list(table)[:6] == ["dimension", "coefficient", "value", "low", "high", "n"]
    assert (table["low"].lt(table["value"]) & table["value"].lt(table["high"])).all()
    for text in ("0.391 [", "0.491 [", "0.353 [", "correctness is lopsided"):
        assert text in shown
    assert "model-labelled" not in shown


@pytest.mark.slow
def test_the_round_trip_through_the_notebook(hostile, tmp_path):
    folder = tmp_path / "out"
    queue = folder / "queue.xlsx"

    def run(**parameters):
        run_notebook("07_gold", folder, ratings=hostile, rubric=HOSTILE, **parameters)
        return pd.read_csv(folder / "gold.csv", index_col="item")

    first = run()
    item, name = read_queue(queue).index[0], next(iter(HOSTILE["dimensions"]))
    assert pd.isna(first.loc[item, name])
    assert set(first["response"]) == {"'=cmd()"}
    edit_queue(queue, {item: 3})
    assert run(decisions=queue).loc[item, name] == 3

    refused, gold = edit_queue(queue, {item: 9}).read_bytes(), (folder / "gold.csv").read_bytes()
    with pytest.raises(PapermillExecutionError, match="Refused 1 decision"):
        run()
    assert (queue.read_bytes(), (folder / "gold.csv").read_bytes()) == (refused, gold)
    assert (folder / "UNFINISHED.txt").exists()
