"""Reading a gold standard, and adding indices from elsewhere."""

import numpy as np
import pandas as pd
import pytest

from paws_utils import InputError, MissingDataError
from paws_utils._core.files import csv_text
from paws_utils._core.text import count_cosine, words
from paws_utils.indices import Indices, add_columns, add_scorers, compute_indices, load_gold
from paws_utils.ratings import adjudicate, gold_table, load_ratings

RUBRIC = "dimensions: {score: {min: 0, max: 5}}"
TABLE = """item,target,response,score,bleu,lsa
007,Ice melts.,Ice thaws.,4.5,0.5,1
8,Ice melts.,NA,0,NA,2
9,Plants grow.,,,0.1,3
10,Plants grow.,Plants grow tall.,3.25,0.9,4
"""


@pytest.fixture
def write(tmp_path):
    def written(text, name="gold.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return written


@pytest.fixture
def small(write):
    gold = load_gold(write(TABLE), RUBRIC)
    return compute_indices(gold.items, entailer=False), gold


@pytest.mark.parametrize("fill_with_mean", [False, True])
def test_gold_csv_reads_back_both_ways(write, fill_with_mean):
    ratings = load_ratings("sample")
    table = gold_table(adjudicate(ratings), fill_with_mean=fill_with_mean)
    gold, sample = load_gold(write(csv_text(table)), ratings=ratings), load_gold()
    assert gold.items.equals(sample.items)
    for way, expected in zip(gold.ways, sample.ways, strict=True):
        assert way.values.equals(expected.values)
    assert [way.values.isna().sum().sum() for way in gold.ways] == [20, 0]
    assert [way.suffix for way in gold.ways] == ["", "_provisional"]
    assert gold.provenance == "model-written and model-labelled"
    assert gold.provenance in gold.warnings[0]
    assert "20 undecided cells" in " ".join(gold.notes)
    assert load_gold("", ratings=ratings).values.equals(gold.values)


def test_the_ulpc_spreadsheets_headers_are_known(tmp_path):
    sheet = {
        "Index": [1, 2],
        "Target_Sentence": ["raw", "raw"],
        "clean_target_sentence": ["Ice melts.", "Plants grow."],
        "Clean_Utterance": ["Ice thaws.", "asdf"],
        "Garbage_Content": [1, 6],
        "Garbage_Content_bin": [0, 1],
        "Frozen_Expressions": [1, 0],
        "SEMANTIC_COMPLETENESS": [5.5, 1],
        "Semantic_Completeness_bin": [1, 0],
        "trn_test_val": [1, 3],
    }
    pd.DataFrame(sheet).to_excel(tmp_path / "ulpc.xlsx", index=False)
    gold = load_gold(tmp_path / "ulpc.xlsx")
    assert gold.items.loc["1", ["target", "response"]].tolist() == ["Ice melts.", "Ice thaws."]
    expected = {"garbage": [1, 6], "frozen_expressions": [1, 0], "semantic_similarity": [5.5, 1]}
    assert gold.values.to_dict("list") == expected
    assert len(gold.ways) == 1


def test_every_row_is_accounted_for(small):
    _, gold = small
    assert gold.items["response"].to_dict() == {
        **{"007": "Ice thaws.", "8": "NA", "9": "", "10": "Plants grow tall."}
    }
    assert gold.groups.tolist() == [0, 0, 1, 1]
    notes = " ".join(gold.notes)
    for part in (
        "4 rows",
        "their target",
        "empty response: 1 item (9)",
        "no gold value: 1 item (9)",
    ):
        assert part in notes


def test_a_row_of_means_is_no_item(write, small):
    gold = load_gold(write(TABLE + "Mean,,,2.58,0.5,2.5\n"), RUBRIC)
    assert gold.values.equals(small[1].values)
    assert add_columns(small[0], gold, "lsa").values["own_lsa"].tolist() == [1, 2, 3, 4]


def test_headers_can_be_named_and_items_can_be_unnamed(write):
    file = write("Prompt;Essay;Mark\nIce melts.;Ice thaws.;4,5\nIce melts.;Fire burns.;1\n")
    gold = load_gold(file, RUBRIC, columns="{target: prompt, response: Essay, score: Mark}")
    assert gold.values["score"].to_dict() == {"line 2": 4.5, "line 3": 1}
    assert gold.groups.tolist() == [0, 1]
    assert "nothing about new targets" in gold.warnings[0]


def test_copies_of_a_pair_join_their_groups(write):
    file = write("group,target,response,score\na,Ice.,Cold.,1\nb,ice,cold,1\nb,A,B,2\nc,C,D,3")
    assert load_gold(file, RUBRIC).groups.tolist() == [0, 0, 0, 1]


def test_a_ratings_workbook_gives_the_gold_that_the_rules_settle(tmp_path):
    sheet = pd.DataFrame({"item": [1, 2], "target": "Ice melts.", "response": ["Thaw.", "Snow."]})
    with pd.ExcelWriter(tmp_path / "ratings.xlsx") as book:
        for rater, marks in (("Ann", [4, 0]), ("Bo", [5, 5])):
            sheet.assign(correctness=marks).to_excel(book, sheet_name=rater, index=False)
    gold = load_gold(tmp_path / "ratings.xlsx", "mohler")
    assert [way.values["correctness"].dropna().tolist() for way in gold.ways] == [[4.5], [4.5, 2.5]]
    assert gold.ratings.raters == ["Ann", "Bo"]


def test_a_gold_without_texts_is_missing_data(write):
    with pytest.raises(MissingDataError, match="need two texts"):
        load_gold(write("item,score_R1,score_R2\n1,2,3\n2,4,4\n"), RUBRIC)


@pytest.mark.parametrize(
    ("rows", "message"),
    [("1,a,2,3\n2,b,4,4", "share no item"), ("8,a,2,3\n10,b,4,4", "another in")],
)
def test_ratings_of_other_items_are_refused(write, rows, message):
    ratings = load_ratings(write(f"item,response,score_R1,score_R2\n{rows}\n", "r.csv"), RUBRIC)
    with pytest.raises(InputError, match=message):
        load_gold(write(TABLE), RUBRIC, ratings=ratings)
    with pytest.raises(InputError, match="gold is the sample"):
        load_gold("sample", RUBRIC, ratings=ratings)


def test_own_columns_join_and_never_take_a_built_in_name(small):
    indices = add_columns(*small, "[BLEU, lsa]")
    assert indices.values["bleu"].tolist() == pytest.approx([0.5, np.nan, 0.1, 0.9], nan_ok=True)
    assert indices.values["own_lsa"].tolist() == [1, 2, 3, 4]
    assert indices.values["lsa"].equals(small[0].values["lsa"])
    assert "bleu has no value for 1 item (8)" in indices.warnings[-1]
    assert indices.summary.loc["bleu", "n"] == 3
    with pytest.raises(InputError, match="Did you mean 'bleu'"):
        add_columns(*small, "blue")


def test_a_file_of_indices_joins_on_item(small, write):
    file = write("ID,rouge\n10.0,0.4\n7,0.7\n007,0.1\n8,0.2\n9,0.3\n", "own.csv")
    pd.read_csv(file, dtype=str).assign(remark="checked", Score=5).to_csv(file, index=False)
    indices = add_columns(*small, file=file)
    notes = " ".join(indices.notes)
    assert "text, groups or splits: remark." in notes
    assert "Score" in indices.warnings[-1]
    assert indices.values.columns[-1] == "rouge"
    assert indices.values["rouge"].tolist() == [0.1, 0.2, 0.3, 0.4]
    assert "4 of the 5 rows" in notes
    assert "line 3" in notes
    with pytest.raises(InputError, match="shares no item"):
        add_columns(*small, file=write("item,rouge\na,1\nb,2\n", "own.csv"))


@pytest.mark.parametrize(
    ("cells", "doubtful"),
    [
        ("987;1,234;12,000;NA", True),
        ("987;1.234;12.000;5", True),
        ("98.5;1,234;7;5", True),
        ("0,987;1,234;7;5", False),
        ("1,25;1,234;7;5", False),
        ("1.250;1.234;7.000;NA", False),
    ],
)
def test_an_index_that_may_have_thousands_separators_is_refused(small, write, cells, doubtful):
    rows = map(";".join, zip(["007", "8", "9", "10"], cells.split(";"), strict=True))
    file = write("\n".join(["item;count", *rows]), "own.csv")
    if doubtful:
        with pytest.raises(InputError, match="decimals or thousands"):
            add_columns(*small, file=file)
    else:
        assert add_columns(*small, file=file).values["count"]["8"] == 1.234


def test_any_scorer_is_an_index(small):
    indices, gold = small
    length = {"model": "index:len_t", "train": "sample/dev"}
    entries = ["bow", length, {**length, "reverse": True}, {"model": "majority", "name": "no"}]
    values = add_scorers(indices, gold, entries).values
    pairs = gold.items[["target", "response"]].to_numpy()
    assert values["bow"].tolist() == [count_cosine(*map(words, p), bigrams=True) for p in pairs]
    assert abs(values["index:len_t reversed"].corr(values["len_r"], "spearman")) == pytest.approx(1)
    assert values["index:len_t"].nunique() == values["no"].nunique() == 1


@pytest.mark.parametrize(
    ("scorers", "message"),
    [
        ("[bow, bow]", "belongs to another index"),
        ("{model: bow, name: ent_f}", "belongs to another index"),
        ("{modle: bow}", "Did you mean 'model'"),
        ("file:scores.csv", "own_indices_file"),
    ],
)
def test_a_faulty_scorer_is_refused(small, scorers, message):
    with pytest.raises(InputError, match=message):
        add_scorers(*small, scorers)


@pytest.mark.parametrize("with_ratings", [False, True])
def test_columns_that_give_the_gold_away_are_no_indices(data_dir, with_ratings):
    ratings = load_ratings(data_dir / "ratings" / "mohler.csv", "mohler")
    table = gold_table(adjudicate(ratings))
    gold = load_gold(table, "mohler", ratings=ratings if with_ratings else None)
    marks, generator = ratings.wide("correctness"), np.random.default_rng(0)
    mean = marks.mean(axis=1)
    leaks = {"Correctness_bin": mean >= 2.5, "passed": mean >= 4, "percent": 20 * mean}
    leaks |= {"first": marks.iloc[:, 0], "second": marks.iloc[:, 1]}
    own = pd.DataFrame(leaks).assign(
        trn_test_val=generator.integers(1, 4, len(mean)),
        correctness_bert=mean + generator.normal(size=len(mean)),
    )
    nothing = Indices(gold.items[[]], {})
    indices = add_columns(nothing, gold, file=own)
    assert list(indices.values) == ["correctness_bert"]
    assert len(indices.warnings) == len(leaks)
    chosen = add_columns(nothing, gold, "second", file=own)
    assert list(chosen.values) == ["second"]
    assert "may be too high" in chosen.warnings[0]
