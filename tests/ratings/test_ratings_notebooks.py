import io
import json
import shlex

import matplotlib
import numpy as np
import pandas as pd
import pytest
from papermill import PapermillExecutionError

from paws_utils import InputError
from paws_utils import ratings as kit
from ratings_support import FOLDER, edit_queue, filled_in, read_queue, write_rows
from support import ROOT, run_notebook, shell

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
    assert "0.491" in (tmp_path / "kappa_table.tex").read_text()


@pytest.mark.slow
def test_mohlers_undecided_cells_are_the_low_ones(data_dir, tmp_path):
    run_notebook("07_gold", tmp_path, ratings=data_dir / "ratings" / "mohler.csv", rubric="mohler")
    effect = pd.read_csv(tmp_path / "undecided.csv").round(2)
    assert effect.iloc[0].tolist() == ["correctness", 202, 2.53, 4.35, 69, 171]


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
    assert r"\toprule" in (folder / "dimension_correlations.tex").read_text()
    assert set(first["response"]) == {"'=cmd()"}
    edit_queue(queue, {item: 3})
    assert run(decisions=queue).loc[item, name] == 3

    refused, gold = edit_queue(queue, {item: 9}).read_bytes(), (folder / "gold.csv").read_bytes()
    with pytest.raises(PapermillExecutionError, match="Refused 1 decision"):
        run()
    assert (queue.read_bytes(), (folder / "gold.csv").read_bytes()) == (refused, gold)
    assert (folder / "UNFINISHED.txt").exists()


@pytest.mark.slow
def test_categories_a_slider_and_repeats_go_through_both_notebooks(tmp_path):
    generator = np.random.default_rng(0)
    rubric = {"dimensions": {"kind": {"categories": ["a", "$b", "c"]}, "x": {"min": 0, "max": 100}}}
    sheet = pd.DataFrame({"item": np.arange(160) // 4, "rater": ["A", "B", "C", "A"] * 40})
    sheet = sheet.assign(
        kind=generator.choice(["a", "$b", "c"], 160), x=generator.uniform(0, 100, 160).round(1)
    )
    sheet.to_csv(file := tmp_path / "sheet.csv", index=False)
    given = {"ratings": file, "rubric": rubric, "repeats": "first"}
    run_notebook("06_agreement", tmp_path / "agreement", **given, resamples=20)
    first, second = sheet[::4].reset_index(), sheet[3::4].reset_index()
    own = pd.read_csv(tmp_path / "agreement" / "self_agreement.csv").set_index(
        ["dimension", "coefficient"]
    )
    assert own.loc[("x", "pearson_r"), "value"] == pytest.approx(first["x"].corr(second["x"]))
    assert own.loc[("kind", "exact"), "value"] == pytest.approx(
        (first["kind"] == second["kind"]).mean()
    )
    run_notebook("07_gold", tmp_path / "gold", **given, rule="median")
    gold = pd.read_csv(tmp_path / "gold" / "gold.csv")
    assert gold["x"].tolist() == sheet[sheet.index % 4 < 3].groupby("item")["x"].median().tolist()
    assert set(gold["kind"].dropna()) == {"a", "$b", "c"}


@pytest.mark.slow
def test_a_teachers_sheet_goes_through_the_study_after_one_question(tmp_path):
    sheet = FOLDER / "class_sheet.csv"
    with pytest.raises(InputError) as question:
        kit.load_ratings(sheet)
    columns = {
        "raters": ["Maria", "Tom"],
        "target": "Original sentence",
        "response": "Student paraphrase",
    }
    answer = filled_in(question.value, columns, {"dimensions": {"rating": {"min": 1, "max": 5}}})
    flags = [shlex.join(["-p", name, json.dumps(value)]) for name, value in answer.items()]
    study = ROOT / "parameters" / "ratings.yaml"
    command = f"paws-eval run {study} -p ratings {sheet} -p entailer false {' '.join(flags)}"
    assert "Runs: 4 done" in shell(command, tmp_path)
    texts = pd.read_csv(sheet)[["Original sentence", "Student paraphrase"]].to_numpy()
    gold = pd.read_csv(tmp_path / "outputs/ratings/gold/gold.csv")
    assert (gold[["target", "response"]].to_numpy() == texts).all()
    lengths = pd.read_csv(tmp_path / "outputs/ratings/indices/indices.csv")["len_r"]
    assert lengths.tolist() == [len(response.split()) for _, response in texts]


COUNTS = {
    "ratings": FOLDER / "count_table.csv",
    "rubric": "dimensions: {meaning: {min: 0, max: 4}}",
}


@pytest.mark.slow
def test_counts_get_fleiss_kappa_and_nothing_that_follows_a_rater(tmp_path):
    assert "Fleiss' quadratic kappa is 0." in run_notebook("06_agreement", tmp_path, **COUNTS)
    assert not {"leniency.csv", "rater_kappas.png"} & {path.name for path in tmp_path.iterdir()}


def test_what_follows_a_rater_is_refused_for_counts():
    ratings = kit.load_ratings(**COUNTS)
    with pytest.raises(InputError, match="who gave which rating, and standardise"):
        kit.adjudicate(ratings, rule="mean", standardise=True)
    with pytest.raises(InputError, match="who gave which rating, and the alt-test"):
        kit.measure_machines(ratings)


def test_a_queue_whose_items_were_named_by_more_columns_keeps_its_decisions(tmp_path):
    sheet = pd.read_csv(FOLDER / "class_sheet.csv").assign(Tom=[1] * 7 + [2])
    rubric, raters = "dimensions: {x: {min: 1, max: 5}}", {"raters": ["Maria", "Tom"]}
    before = kit.load_ratings(sheet, rubric, columns=raters | {"item": list(sheet)[:5]})
    kit.save_queue(kit.adjudicate(before, output_dir=tmp_path))
    edit_queue(tmp_path / "queue.xlsx", {before.items["item"][0]: 2})
    now = kit.load_ratings(sheet, rubric, columns=raters | {"item": ["Student", "Question"]})
    assert kit.adjudicate(now, output_dir=tmp_path).record.loc[0, ["item", "value"]].tolist() == [
        "S01 / 1",
        2,
    ]
