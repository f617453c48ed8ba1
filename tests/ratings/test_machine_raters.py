"""Judges that rate from a rubric, and 11_machine_raters against published values."""

import re
import runpy

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from api_support import chat
from paws_utils import InputError
from paws_utils.ratings import load_ratings, load_rubric, measure_machines
from paws_utils.scorers import load_judges
from paws_utils.scorers._answers import AnswerOptions
from paws_utils.scorers._judges.rating import RatingParser
from support import ROOT, run_notebook

SCALES = load_rubric(
    {
        "dimensions": {
            "writing_quality": {"min": 1, "max": 6},
            "signed": {"min": -5, "max": 5},
            "slider": {"min": 0, "max": 100},
            "winner": {"categories": ["model_a", "model_b", "tie"]},
        }
    }
)
READABLE = {
    "writing_quality": {
        4: [
            "4",
            " 4.\n",
            "**4**",
            "Rating: 4",
            "Score: 4/6",
            "4 out of 6",
            "4 - a few slips",
            "4 (scale 1-6)",
            "4, since it has 2 slips",
            '{"reason": "2 slips", "rating": 4}',
            "Writing quality: 4",
            "<think>2 or 3</think>4",
            "It has 2 slips.\n\nFinal rating: 4",
            "The rating is 4.",
        ],
        4.5: ["4.5"],
        np.nan: [
            "7",
            "0",
            "-3",
            "4/5",
            "3-4",
            "3 or 4",
            "3, or 4",
            "4,5",
            "3 words are misspelt",
            "1. Spelling is poor.",
            "4. Actually, 5.",
            "Yes",
            "",
            "1: errors make it hard to read\n6: it has no errors",
        ],
    },
    "signed": {-3: ["-3", "−3", "Rating: -3", "**-3**", '{"score": -3}'], 3: ["+3", "- 3"]},
    "slider": {72.5: ["72.5", "72.5/100"], 100: ["100"], np.nan: ["101", "70-80"]},
    "winner": {2: ["model_b", "Model B.", "Winner: model-b"], np.nan: ["2", "model_a or tie"]},
}


@pytest.mark.parametrize("name", READABLE)
def test_a_reply_gives_its_rating_or_none(name):
    parser = RatingParser(SCALES[name], AnswerOptions())
    expected = {text: value for value, texts in READABLE[name].items() for text in texts}
    assert {text: parser.read(text) for text in expected} == pytest.approx(expected, nan_ok=True)


def test_a_judge_is_asked_once_and_its_replies_can_be_read_again(server):
    server.respond = lambda body: chat(f"I would give it a {len(body['messages'][-1]['content'])}.")
    judges = [
        {"model": "api:mock", "name": name, "options": {"system": "Be fair.", **options}}
        for name, options in (("plain", {}), ("mine", {"pattern": r"give it a (\d)"}))
    ]
    plain, mine = (
        judge(["abc", "abcde", "abc"], SCALES["writing_quality"])
        for judge in load_judges(judges).values()
    )
    assert plain["problem"].tolist() == ["unclear"] * 3
    assert mine["value"].tolist() == [3, 5, 3]
    assert [len(request["messages"]) for request in server.requests] == [2, 2]
    assert "logprobs" not in server.requests[0]


def test_weighting_is_for_single_digits_only(server):
    server.respond = lambda body: chat("4", {"4": 0.5, "5": 0.25, "1": 0.25})
    (judge,) = load_judges("{model: 'api:mock', options: {weighted: true}}").values()
    assert judge(["a"], SCALES["writing_quality"])["value"].tolist() == pytest.approx([3.5])
    # Here the token 1 may be the start of 10.
    as_written = judge(["a"], SCALES["slider"])
    assert as_written["value"].tolist() == [4]
    assert "not weighted" in as_written.attrs["warnings"][0]


@pytest.mark.parametrize(
    ("judges", "message"),
    [
        ("bow", "api:NAME or llm:ID"),
        (["api:a", "api:a"], "Two judges"),
        ({"model": "api:a", "options": {"max_token": 5}}, "Did you mean 'max_tokens'"),
    ],
)
def test_a_faulty_judge_is_refused(server, judges, message):
    with pytest.raises(InputError, match=message):
        load_judges(judges)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("data", "scale"),
    [
        ("cebab_stars", {"min": 1, "max": 5}),
        ("mtbench", {"categories": ["model_a", "model_b", "tie"]}),
    ],
)
def test_the_published_values_are_reproduced(shared, tmp_path, data, scale):
    published = (
        pd.read_csv(shared / "reference" / "machine_raters.csv")
        .query("data == @data")
        .set_index("model")
    )
    people, models = (
        shared / "data" / "ratings" / "alt_test" / f"{data}_{who}.csv"
        for who in ("people", "models")
    )
    epsilon = str(published["epsilon"].iloc[0])
    run_notebook(
        "11_machine_raters",
        tmp_path,
        ratings=people,
        machines=models,
        rubric={"dimensions": {"x": scale}},
        epsilon=epsilon,
        resamples=200,
    )
    found = pd.read_csv(tmp_path / "machine_raters.csv", index_col="machine").loc[published.index]
    for name, decimals in (("winning_rate", 2), ("advantage", 2), ("prmse", 4)):
        np.testing.assert_equal(found[name].round(decimals).to_numpy(), published[name].to_numpy())

    if not found["constant_passes"].any():
        assert ((found["verdict"] == "can stand in") == (published["winning_rate"] >= 0.5)).all()

    both = pd.read_csv(people).merge(pd.read_csv(models).query("rater == 'gpt-4o'"), on="item")
    share = 1 / both.groupby("item")["item"].transform("size")
    weights = None if "categories" in scale else "quadratic"
    expected = {
        "kappa_single": cohen_kappa_score(
            both["rating_x"], both["rating_y"], weights=weights, sample_weight=share
        )
    }
    if weights:
        gold, model = both.groupby("item")[["rating_x", "rating_y"]].mean().to_numpy().T
        expected["r"] = np.corrcoef(gold, model)[0, 1]
        expected["smd"] = (model.mean() - gold.mean()) / gold.std(ddof=1)
        expected["qwk"] = 1 - np.mean((gold - model) ** 2) / np.mean((gold[:, None] - model) ** 2)
    for name, value in expected.items():
        low, figure, high = found.loc["gpt-4o", [f"{name}_low", name, f"{name}_high"]]
        assert low < figure < high
        assert figure == pytest.approx(value)


@pytest.mark.slow
def test_a_model_in_mohlers_sheet_leaves_the_peoples_kappa_and_shows_its_bias(data_dir, tmp_path):
    sheet = pd.read_csv(data_dir / "ratings" / "mohler.csv", keep_default_na=False)
    sheet["length"] = np.where(sheet["response"].str.len() > 80, "long", "short")
    gold = sheet.assign(
        correctness=sheet.groupby("item")["correctness"].transform("mean")
    ).drop_duplicates("item")
    nearly = gold.assign(rater="nearly", correctness=gold["correctness"] - 0.001)
    unfair = gold.assign(
        rater="unfair", correctness=gold["correctness"] - (gold["length"] == "short")
    )
    five = gold.assign(rater="five", correctness=5)
    pd.concat([sheet, nearly, unfair, five]).to_csv(file := tmp_path / "all.csv", index=False)
    given = {
        "ratings": file,
        "rubric": "mohler",
        "machines": "[nearly, unfair, five]",
        "by": "length",
    }
    text = run_notebook("11_machine_raters", tmp_path / "out", **given, resamples=50)
    found = pd.read_csv(tmp_path / "out" / "machine_raters.csv", index_col="machine")
    assert found["people_kappa"].round(3).tolist() == [0.491] * 3
    assert found.loc["five", "passes"]
    assert set(found["verdict"]) == {"cannot tell"}
    assert re.search(r"cannot tell for five on correctness.* 0\.000.* 0\.491", text)
    assert "stand in for" not in text
    assert found.loc["nearly", "qwk"] == pytest.approx(1, abs=1e-5)
    assert "With two raters" in text
    parts = pd.read_csv(tmp_path / "out" / "machine_raters_by_subgroup.csv").query(
        "machine == 'unfair'"
    )
    spread = gold.groupby("length")["correctness"].std()
    assert parts.set_index("subgroup")["smd"].to_dict() == pytest.approx(
        {"long": 0, "short": -1 / spread["short"]}
    )


def test_the_winning_rate_that_is_shown_is_the_one_that_decides():
    truth = np.random.default_rng(0).integers(1, 6, 60)
    sheet = pd.DataFrame({"item": range(60), "x_A": truth, "x_B": truth, "x_close": truth - 0.1})
    ratings = load_ratings(sheet, {"dimensions": {"x": {"min": 1, "max": 5}}}, machines="close")
    found = measure_machines(ratings, resamples=2)
    assert found.table.loc[0, ["winning_rate", "winning_rate_rounded"]].tolist() == [0, 1]
    shown = found.view(["verdict", "winning_rate", "winning_rate_unrounded"])
    assert shown.iloc[0, 2:].tolist() == ["can stand in", 1, 0]


@pytest.mark.parametrize(
    ("scale", "machine"),
    [("yes or no, lopsided", "like a person"), ("six points", "close, with rare slips")],
)
def test_the_intervals_hold_on_thirty_items(scale, machine):
    benchmark = runpy.run_path(ROOT / "benchmarks" / "machine_rater_coverage.py")
    rows = benchmark["simulate"]((30, 1), scale, machine, 100, 1)
    covered = pd.DataFrame(rows).groupby(0)[4].mean()
    assert len(covered) == 6
    assert covered.min() >= 92


@pytest.mark.slow
def test_a_mock_judge_rates_the_sample_from_the_rubric(server, tmp_path):
    sample = load_ratings("sample")
    first = sample.table.drop_duplicates(["item", "dimension"]).merge(sample.items)
    known = first.groupby(["target", "response", "dimension"])["value"].first()

    def respond(body):
        pattern = r"Target: (.*)\nResponse: ?(.*)\n\nRate the response for (.*?)\. "
        target, response, name = re.search(pattern, body["messages"][0]["content"]).groups()
        value = known[target, response, name.replace(" ", "_")]
        return chat(
            f"Rating: {value:g}" if target != sample.items["target"][0] else "I cannot say."
        )

    server.respond = respond
    text = run_notebook("11_machine_raters", tmp_path / "asked", judges="api:mock", resamples=20)
    assert "cannot tell for api:mock on garbage" in text
    assert re.search("api:mock can stand in for a person on .*paraphrase_quality", text)
    assert "api:mock did not give 40 of the 1,200 ratings" in text
    assert len(server.requests) == len(known)
    assert any(
        "6: all of it follows" in request["messages"][0]["content"] for request in server.requests
    )
    assert len(pd.read_json(tmp_path / "asked" / "answers.jsonl", lines=True)) == 1200

    saved = tmp_path / "asked" / "machine_ratings.csv"
    run_notebook("11_machine_raters", tmp_path / "again", machines=saved, resamples=20)
    asked, again = (
        pd.read_csv(tmp_path / name / "machine_raters.csv") for name in ("asked", "again")
    )
    pd.testing.assert_frame_equal(asked, again)
    assert asked["r"].min() > 0.9


@pytest.mark.slow
def test_a_real_small_model_rates_as_transformers_generates(hf):
    name = "google/flan-t5-small"
    questions = [f"{text} How many stars, from 1 to 6?" for text in ("Awful film.", "I loved it!")]
    tokenizer = hf.AutoTokenizer.from_pretrained(name)
    model = hf.AutoModelForSeq2SeqLM.from_pretrained(name)
    prompts = (tokenizer(f"{text}\nAnswer:", return_tensors="pt") for text in questions)
    replies = [model.generate(**prompt, max_new_tokens=16)[0] for prompt in prompts]
    expected = [float(tokenizer.decode(ids, skip_special_tokens=True)) for ids in replies]
    (judge,) = load_judges(f"llm:{name}").values()
    found = judge([*questions, "long " * 2000], SCALES["writing_quality"])
    assert found["value"][:2].tolist() == expected
    assert found["problem"][2] == "too long"
