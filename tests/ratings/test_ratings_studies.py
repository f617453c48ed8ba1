"""Studies that are not the paper's: crowds, repeats, sliders, categories and separate texts."""

import json
import statistics

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import zscore
from sklearn.metrics import cohen_kappa_score

from paws_utils import InputError, MissingDataError
from paws_utils import ratings as kit
from paws_utils.indices import load_gold
from ratings_support import coefficients, edit_queue, read_queue, study, write_rows

FIVE = {"dimensions": {"x": {"min": 1, "max": 5}}}
SLIDER = {"dimensions": {"x": {"min": 0, "max": 100}}}
KINDS = {"dimensions": {"kind": {"categories": ["poor", "average", "1 - Good"]}}}
PARABANK = {"item": ["ref_id", "sys_id"], "rater": "worker_id_anon", "join": "ref_id"}
PARABANK |= {"target": "ref_sent", "response": "candidate"}


def long(*rows):
    return pd.DataFrame(rows, columns=["item", "rater", "rating"])


def gold(ratings, **options):
    return kit.gold_table(kit.adjudicate(ratings, **options))


@settings(max_examples=15)
@given(st.lists(st.lists(st.integers(1, 6), min_size=2, max_size=7), min_size=1, max_size=5))
def test_the_rules_for_a_crowd_are_the_standard_librarys(rows):
    ratings = study([row + [np.nan] * (7 - len(row)) for row in rows])
    for rule in ("mean", "median"):
        expected = list(map(getattr(statistics, rule), rows))
        assert gold(ratings, rule=rule)["x"].tolist() == pytest.approx(expected)
    modes = [mode if not rest else np.nan for mode, *rest in map(statistics.multimode, rows)]
    np.testing.assert_equal(gold(ratings, rule="majority")["x"].to_numpy(), modes)


def test_only_the_papers_rule_on_a_crowd_brings_a_recommendation():
    crowd = study([[1, 2, 3, 6], [2, 2, 2, 2]])
    assert "set rule to mean" in kit.adjudicate(crowd).warnings[0]
    assert not kit.adjudicate(crowd, rule="Median").warnings
    assert not kit.adjudicate(study([[1, 2, 6], [2, 2, 2]])).warnings
    with pytest.raises(InputError, match="Did you mean 'mean'"):
        kit.adjudicate(crowd, rule="means")


def test_standardising_takes_out_who_happened_to_rate_an_item():
    quality = np.tile(np.linspace(-1, 1, 12), 2)
    matrix = np.c_[50 + 10 * quality, 70 + 5 * quality, 30 + 20 * quality]
    matrix[:12, 1] = matrix[12:, 2] = np.nan
    ratings = study(matrix, 0, 100)
    plain = gold(ratings, rule="mean")["x"].to_numpy()
    assert (plain[12:] - plain[:12]).min() > 10
    found = kit.adjudicate(ratings, rule="mean", standardise="true").record
    z = np.nanmean(zscore(matrix, ddof=1, nan_policy="omit"), axis=1)
    assert found["z"].tolist() == pytest.approx(z)
    assert found["value"].tolist() == pytest.approx(
        np.nanmean(matrix) + z * np.nanstd(matrix, ddof=1)
    )
    assert found["value"][:12].tolist() == pytest.approx(found["value"][12:].tolist())
    with pytest.raises(InputError, match="mean or median"):
        kit.adjudicate(ratings, standardise=True)


def test_a_rater_with_few_ratings_is_not_standardised():
    result = kit.adjudicate(study([[1, 2], [5, 6]]), rule="mean", standardise=True)
    assert result.record["value"].tolist() == pytest.approx([1.5, 5.5])
    assert "R1, R2" in result.warnings[0]


def test_trying_the_mean_leaves_peoples_decisions_alone(tmp_path):
    ratings, queue = study([[1, 6], [2, 2]]), tmp_path / "queue.xlsx"
    kit.save_queue(kit.adjudicate(ratings, output_dir=tmp_path))
    filled = edit_queue(queue, {"0": 6}).read_bytes()
    by_mean = kit.adjudicate(ratings, output_dir=tmp_path, rule="mean")
    assert "needs no queue" in kit.save_queue(by_mean)[0]
    assert by_mean.record["value"].tolist() == [3.5, 2]
    assert queue.read_bytes() == filled
    assert gold(ratings, output_dir=tmp_path)["x"].tolist() == [6, 2]


def test_repeats_are_refused_averaged_or_taken_first():
    sheet = long(("a", "A", 1), ("a", "B", 3), ("b", "A", 5), ("a", "A", 4), ("a", "A", 1))
    with pytest.raises(InputError, match="set repeats to mean or first"):
        kit.load_ratings(sheet, FIVE)
    for repeats, expected in (("mean", 2), ("first", 1)):
        ratings = kit.load_ratings(sheet, FIVE, repeats=repeats)
        assert ratings.table["value"].tolist() == [expected, 3, 5]
        assert ratings.repeated["value"].tolist() == [1, 4, 1]
    with pytest.raises(InputError, match="off the scale"):
        kit.load_ratings(sheet.replace(4, 44), FIVE, repeats="first")


def test_an_excluded_rater_is_not_even_checked():
    sheet = long(("a", "A", 1), ("a", "B", 3), ("a", "Pilot", "??"), ("b", "Pilot", 2))
    ratings = kit.load_ratings(sheet, FIVE, exclude_raters="[pilot]")
    assert (ratings.raters, ratings.items["item"].tolist()) == (["A", "B"], ["a"])
    with pytest.raises(InputError, match="Did you mean 'Pilot'"):
        kit.load_ratings(sheet, FIVE, exclude_raters="Pilto")


@pytest.mark.parametrize("scale", [{"max": 100}, {"max": 100, "step": 0.1}, {"max": 5, "step": 0}])
def test_a_sliders_coefficients_round_nothing(scale):
    generator = np.random.default_rng(0)
    a, b = (generator.random(30) + generator.random((2, 30)) / 2) * scale["max"] / 1.5
    sheet = pd.DataFrame({"item": range(30), "x_A": a, "x_B": b})
    ratings = kit.load_ratings(sheet, {"dimensions": {"x": {"min": 0, **scale}}})
    both = np.r_[a, b]
    expected = {
        "pearson_r": np.corrcoef(a, b)[0, 1],
        # Both as Cohen and Krippendorff define them: the squared gaps seen, over those by chance.
        "kappa_quadratic": 1 - np.mean((a - b) ** 2) / np.mean((a[:, None] - b) ** 2),
        "alpha_interval": 1
        - np.mean((a - b) ** 2) / (((both[:, None] - both) ** 2).sum() / (60 * 59)),
    }
    found = coefficients(ratings)
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-8)
    linear = 1 - np.mean(np.abs(a - b)) / np.mean(np.abs(a[:, None] - b))
    assert found["kappa_linear"] == pytest.approx(linear, abs=0.01)
    assert gold(ratings, rule="mean")["x"].tolist() == pytest.approx((a + b) / 2)


def test_a_slider_has_ends_and_shows_no_exact_agreement():
    sheet = long(("a", "A", "72,5"), ("a", "B", 70.1), ("b", "A", 0), ("b", "B", 70.1))
    agreement = kit.measure_agreement(kit.load_ratings(sheet, SLIDER), resamples=5)
    assert list(agreement.view(["kappa", "adjacent", "alpha_interval"])) == ["alpha_interval"]
    assert "Adjacent" not in " ".join(kit.explain_agreement(agreement))
    assert np.isnan(agreement.table.set_index("coefficient").loc["pearson_r", "value"])
    for rubric, cell in (
        (SLIDER, 100.5),
        (FIVE, 3.5),
        ({"dimensions": {"x": {"min": 0, "max": 100, "step": 1}}}, 3.5),
    ):
        with pytest.raises(InputError, match="off the scale"):
            kit.load_ratings(long(("a", "A", cell), ("a", "B", 1)), rubric)


def test_categories_get_only_unweighted_coefficients():
    a, b = np.random.default_rng(0).choice(KINDS["dimensions"]["kind"]["categories"], (2, 40))
    sheet = pd.DataFrame({"item": range(40), "Rater 1": a, "Rater 2": np.char.upper(b)})
    ratings = kit.load_ratings(sheet, KINDS)
    found = coefficients(ratings)
    assert set(found) == {"kappa", "exact", "fleiss_kappa", "gwet_ac1", "alpha_nominal"}
    assert found["kappa"] == pytest.approx(cohen_kappa_score(a, b))
    crossed = kit.cross_ratings(ratings).set_index(["rating_a", "rating_b"])["items"]
    assert crossed["poor", "average"] == ((a == "poor") & (b == "average")).sum()
    with pytest.raises(InputError, match="'fair' is not one of poor, average"):
        kit.load_ratings(sheet.replace("poor", "fair"), KINDS)


def test_a_last_row_with_the_category_average_is_no_total():
    files = {name: pd.DataFrame({"item": [1, 2], "kind": ["poor", "average"]}) for name in "AB"}
    assert len(kit.load_ratings(files, KINDS).table) == 4


@pytest.mark.parametrize("rule", ["paper", "mean", "median", "majority"])
def test_categories_1_and_3_never_get_the_gold_2(rule):
    sheet = pd.DataFrame(
        {"item": ["a", "b", "c"], "x_A": [1, 3, 1], "x_B": [3, 3, 1], "x_C": [None, 3, 3]}
    )
    ratings = kit.load_ratings(sheet, {"dimensions": {"x": {"categories": [1, 2, 3]}}})
    table = kit.gold_table(kit.adjudicate(ratings, rule=rule), fill_with_mean=True)
    assert list(table) == ["item", "x"]
    assert table["x"].fillna("").tolist() == ["", "3", "" if rule == "paper" else "1"]


def test_people_decide_a_category_by_its_name(tmp_path):
    rubric = {"dimensions": KINDS["dimensions"] | FIVE["dimensions"]}
    sheet = {
        "item": ["a", "b"],
        "target": ["t", "u"],
        "response": "r",
        "x_A": [1, 1],
        "x_B": [2, 5],
    }
    sheet |= {"kind_A": "poor", "kind_B": ["1 - Good", "poor"]}
    ratings, queue = kit.load_ratings(pd.DataFrame(sheet), rubric), tmp_path / "queue.xlsx"
    kit.save_queue(kit.adjudicate(ratings, output_dir=tmp_path))
    assert read_queue(queue).loc["a", "ratings"] == "A: poor; B: 1 - Good"
    edit_queue(queue, {"a": 2})
    with pytest.raises(InputError, match="must be one of poor"):
        kit.adjudicate(ratings, output_dir=tmp_path)
    filled = edit_queue(queue, {"a": "Average", "b": 4}).read_bytes()
    for _ in range(2):
        kit.save_queue(result := kit.adjudicate(ratings, output_dir=tmp_path))
        assert not result.warnings
    table = kit.gold_table(result)
    assert table[["kind", "x"]].to_numpy().tolist() == [["average", 1.5], ["poor", 4]]
    assert queue.read_bytes() == filled
    assert pd.read_csv(tmp_path / "accepted_decisions.csv")["value"].tolist() == ["average", "4"]
    edit_queue(queue, {"a": "poor"})
    assert "was average" in kit.adjudicate(ratings, output_dir=tmp_path).warnings[0]

    assert list(load_gold(table, rubric).values) == ["x"]
    with pytest.raises(MissingDataError, match="only categories"):
        load_gold(table, KINDS)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"categories": ["a", "A"]}, "different names"),
        ({"categories": ["a", "b"], "cut": 1}, "no order"),
        ({"min": 1, "max": 5, "points": {6: "too high"}}, "lie on its scale"),
        ({"min": 1, "max": 5, "points": ["low", "high"]}, "give texts"),
    ],
)
def test_a_faulty_rubric_says_what_it_expects(settings, message):
    with pytest.raises(InputError, match=message):
        kit.load_rubric({"dimensions": {"x": settings}})


def test_texts_join_on_another_column_and_bring_kept_ones():
    sheet = pd.DataFrame({"item": [1, 2, 3], "prompt": [2, 2, 1], "x_A": 1, "x_B": 2})
    texts = pd.DataFrame({"id": [1, 2], "target": ["One.", "Two."], "source": ["news", "law"]})
    options = {"texts": texts, "columns": {"join": ["prompt", "id"]}, "keep": "source"}
    items = kit.load_ratings(sheet, FIVE, **options).items
    assert items.to_dict("list") == {
        "item": ["1", "2", "3"],
        "target": ["Two.", "Two.", "One."],
        "source": ["law", "law", "news"],
    }
    with pytest.raises(InputError, match=r'columns: \{"join": "prompt"\}'):
        kit.load_ratings(sheet, FIVE, texts=texts.rename(columns={"id": "prompt"}))
    with pytest.raises(InputError, match="Rows of one item differ"):
        kit.load_ratings(sheet, FIVE, **options | {"texts": texts.assign(id=2)})


def test_a_machine_changes_nothing_of_the_peoples(tmp_path):
    people = long(("a", "A", 1), ("a", "B", 2), ("b", "A", 4), ("b", "B", 5))
    model = long(("a", "gpt", 0.999), ("b", "gpt", 3.25), ("c", "gpt", 2))
    file = write_rows(tmp_path / "m.csv", [["id", "model", "prediction"], *model.to_numpy()])
    alone = kit.load_ratings(people, FIVE)
    for sheet, machines in ((pd.concat([people, model]), "gpt"), (people, model), (people, file)):
        ratings = kit.load_ratings(sheet, FIVE, machines=machines)
        pd.testing.assert_frame_equal(ratings.table, alone.table)
        pd.testing.assert_frame_equal(ratings.items, alone.items)
        assert ratings.machines[["rater", "value"]].to_numpy().tolist() == [
            ["gpt", 0.999],
            ["gpt", 3.25],
        ]
    for machines, message in (
        (model.assign(rater="a"), "Both the ratings and the machines"),
        (model.assign(item=["x", "y", "z"]), "rated nothing that people did"),
        (model.assign(rating=99), "off the scale"),
        ("gpt", "Unknown machine"),
    ):
        with pytest.raises(InputError, match=message):
            kit.load_ratings(people, FIVE, machines=machines)


def test_a_place_in_the_peoples_sheet_is_not_applied_to_held_out_predictions(tmp_path):
    sheet = pd.DataFrame({"essay": ["a", "b"], "first": [1, 4], "second": [2, 5]})
    rows = [["x", "a", 1, 1.5, 2.25, 4.5], ["x", "b", 2, 4.5, 3.75, 1.5]]
    header = ["dimension", "item", "fold", "gold", "predicted", "guess"]
    write_rows(tmp_path / "combined_predictions.csv", [header, *rows])
    columns = {"item": "column A", "x": {"R1": "column B", "R2": 3}}
    ratings = kit.load_ratings(sheet, FIVE, columns=columns, machines=tmp_path)
    assert ratings.machines["value"].tolist() == [2.25, 3.75]
    assert set(ratings.machines["rater"]) == {"combined model"}


def test_a_range_beside_a_prediction_is_no_machine():
    scores = pd.DataFrame({"item": ["a"], "x": 2.5, "x_low": 1, "x_high": 4, "x_check": True})
    ratings = kit.load_ratings(long(("a", "A", 1), ("a", "B", 2)), FIVE, machines={"mine": scores})
    assert ratings.machines.to_numpy().tolist() == [["a", "mine", "x", 2.5]]


def test_lewidi_goes_from_its_file_to_gold(data_dir):
    path = data_dir / "ratings" / "lewidi_paraphrase_train.json"
    ratings = kit.load_ratings(path, "lewidi")
    assert (ratings.raters, ratings.warnings) == (["Ann1", "Ann2", "Ann3", "Ann4"], [])
    assert gold(ratings)["similarity"].isna().sum() == 201
    records = json.loads(path.read_text(encoding="utf-8"))
    found = load_gold(gold(ratings, rule="mean"), "lewidi")
    means = {key: np.mean([*map(int, r["annotations"].values())]) for key, r in records.items()}
    assert found.values["similarity"].to_dict() == means
    assert found.items["response"].tolist() == [r["text"]["Question2"] for r in records.values()]


def test_parabank_goes_from_its_files_to_gold(data_dir):
    sheet, targets = (
        data_dir / "ratings" / "parabank" / f"{name}.tsv" for name in ("candidates", "ref")
    )
    ratings = kit.load_ratings(sheet, "parabank", columns=PARABANK, texts=targets, repeats="mean")
    raw, texts = (pd.read_csv(path, sep="\t") for path in (sheet, targets))
    raw["item"] = raw["ref_id"].astype(str) + " / " + raw["sys_id"]
    means = raw.groupby(["item", "worker_id_anon"])["human_score"].mean().groupby("item").mean()
    standard = gold(ratings, rule="mean", standardise=True)
    assert standard["standardised"].all()
    assert (~standard["similarity"].between(0, 100)).sum() == 643
    assert load_gold(standard, "parabank").values["similarity"].max() > 100
    found = gold(ratings, rule="mean").set_index("item")
    assert "standardised" not in found
    assert found["similarity"].to_dict() == pytest.approx(means.dropna().to_dict())
    joined = raw.merge(texts, on="ref_id").drop_duplicates("item").set_index("item")
    assert found["target"].tolist() == joined.loc[found.index, "ref_sent"].tolist()
