"""Files as public tools save them, and others of each kind: read rightly, or refused."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from paws_utils import InputError
from paws_utils.indices import load_gold
from paws_utils.metrics import accuracy
from paws_utils.pairs import load_pairs
from paws_utils.ratings import load_ratings
from paws_utils.scorers import load_scorer, score_pairs
from ratings_support import coefficients
from support import ROOT

CASES = ROOT / "tests" / "cases"
PAIRS = pd.read_csv(CASES / "pairs.csv")
TRUTH = PAIRS["label"].to_numpy()
# A model that is right on 10 of the 12 pairs.
P = pd.read_csv(CASES / "no_header_starts_true.tsv", sep="\t", header=None)[1].to_numpy()
YES = (P >= 0.5).astype(int)
SURE = np.maximum(P, 1 - P).round(2)
WORDS = np.where(YES, "Yes", "No")
RUBRIC = {"dimensions": {"meaning": {"min": 1, "max": 5}}}
MARKS = pd.read_csv(CASES / "form_row_per_rater.csv").iloc[:, 2:].to_numpy()  # rater by item


@pytest.fixture
def save(tmp_path):
    def save(content, name="file.csv"):
        if isinstance(content, str):
            return CASES / content
        if isinstance(content, list):
            (tmp_path / name).write_text("\n".join(json.dumps(x, default=int) for x in content))
        else:
            pd.DataFrame(content).to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return save


def scored(path, options=None, pairs=CASES / "pairs.csv"):
    split = load_pairs(pairs)
    return score_pairs(load_scorer(f"file:{path}", split, options=options), split.pairs)["score"]


def advice(error):
    """The first setting that an error suggests."""
    return re.search(r'"(\{.*?\})"', str(error.value))[1]


def shuffled(**columns):
    return pd.DataFrame(columns).sample(frac=1, random_state=0)


PROBABILITIES = {
    "confidence, class": "confidence_beside_predicted_class.csv",
    "confidence, words": "confidence_beside_worded_answer.jsonl",
    "pipeline": "pipeline_named_labels.jsonl",
    "top k": "pipeline_top_k.json",
    "a verdict's probability": {"model_verdict": WORDS, "probability": SURE},
    "a judge's JSON": [
        {"is_paraphrase": bool(y), "confidence": s} for y, s in zip(YES, SURE, strict=True)
    ],
    "label beside gold": {"gold": TRUTH, "label": YES, "score": SURE},
    "top one, nested": [
        {"result": [{"label": "duplicate" if y else "not_duplicate", "score": s}]}
        for y, s in zip(YES, SURE, strict=True)
    ],
    "zero-shot": [
        {"labels": ["paraphrase", "not paraphrase"][:: 1 if y else -1], "scores": [s, 1 - s]}
        for y, s in zip(YES, SURE, strict=True)
    ],
    "classes by name": {"p_not_equivalent": 1 - P, "p_equivalent": P},
    "a probability beside its answer": {"answer": WORDS, "confidence": P},
    "a probability and its logit": {"logit": np.log(P / (1 - P)), "score": P},
    "ids under any name": shuffled(example=PAIRS["id"], score=P),
    "ids behind a prefix": shuffled(key="request-" + PAIRS["id"].astype(str), score=P),
    "row numbers behind a prefix": shuffled(custom_id=[f"req_{n}" for n in range(12)], score=P),
    "ids beside a counter": shuffled(qid=PAIRS["id"], score=P).assign(index=range(12)),
    "a padded id": shuffled(record=[f"run2_{n:05}" for n in PAIRS["id"]], score=P),
    "a confidence in any column of answers": {"same_meaning": YES == 1, "confidence": SURE},
    # These only look doubtful.
    "a rank": {"rank": P.argsort().argsort() + 1, "score": P},
    "another numbering": {"id": PAIRS["id"], "old_index": P.argsort(), "score": P},
    "a probability called prediction": {"prediction": P, "predicted_label": YES},
    "a rounded copy": {"score": P, "prob": P.round(1)},
    "a distance beside a similarity": {"similarity": P, "distance": 1 - P},
    "a model's name": {"bert_dist_tuned": P},
    "a grade beside it": {"score": P, "prediction_correct": YES == TRUTH},
    "names of labels on other things": {"label": TRUTH, "quality": SURE, "score": P},
    "ids beside other ids": shuffled(sample=PAIRS["id"], score=P).assign(id=range(12)),
}
ANSWERS = {
    "grade": "score_means_correct.jsonl",
    "custom id": "shuffled_custom_id.jsonl",
    "batch": "batch_api_output.jsonl",
    "log": "eval_log_two_lists.json",
    "a grade, and no truth": {"model_output": WORDS, "score": (YES == TRUTH).astype(float)},
    "a grade as true and false": {"output": WORDS, "score": YES == TRUTH},
    "a key beside any name": {"output": np.where(TRUTH, "yes", "no"), "generated_text": WORDS},
    "two names of labels": {"label": TRUTH, "is_paraphrase": YES == 1},
    "a confidence in words": {"answer": WORDS, "confidence": np.where(SURE > 0.8, "high", "low")},
    "a distance beside it": {"distance": 1 - P, "prediction": YES},
    "a list deep in a log": [{"run": {"results": [{"reply": {"output": x}} for x in WORDS]}}],
    "an answer key": {"answer": np.where(TRUTH, "yes", "no"), "response": WORDS},
}


@pytest.mark.parametrize("name", PROBABILITIES)
def test_probabilities_are_read_by_the_evidence(save, name):
    assert scored(save(PROBABILITIES[name])).tolist() == pytest.approx(P)
    assert accuracy(TRUTH, P) == 10 / 12


@pytest.mark.parametrize("name", ANSWERS)
def test_answers_are_read_by_the_evidence(save, name):
    assert scored(save(ANSWERS[name])).tolist() == YES.tolist()


@pytest.mark.parametrize(
    "content",
    [
        "cosine_distance.csv",
        {"prob_not_paraphrase": 1 - P},
        {"id": PAIRS["id"], "editDistance": 1 - P},
        {"is_different": 1 - YES},
        {"label": YES, "score": SURE},
        {"answer": WORDS, "confidence": np.arange(12) % 5 + 1},
        {"answer": WORDS, "score": 1 - P},
        {"prediction": np.where(YES, "same", "different")},
        {"answer": np.where(YES, "same", "different"), "confidence": SURE},
        {"label": np.where(YES, "same", "different"), "score": SURE},
        {"label": TRUTH, "bert": YES, "score": SURE},
        {"euclidean": 1 - P},
    ],
    ids=range(12),
)
def test_an_unclear_file_is_refused_and_the_advice_is_right(save, content):
    with pytest.raises(InputError) as error:
        scored(save(content))
    assert (scored(save(content), advice(error)) >= 0.5).tolist() == (YES == 1).tolist()


def test_rival_scores_and_rival_ids_are_named(save, tmp_path):
    with pytest.raises(InputError, match="'score', 'probability'"):
        scored(save({"score": (YES == TRUTH).astype(int), "probability": P}))
    counted = save(PAIRS.drop(columns="id"), "pairs.csv")
    ranked = save({"place": P.argsort().argsort() + 1, "score": P})
    with pytest.raises(InputError, match="'place' could hold the ids"):
        scored(ranked, pairs=counted)
    assert scored(ranked, "{id_column: none}", counted).tolist() == P.tolist()
    both = save(shuffled(custom_id=range(1, 13), score=P).assign(id=range(1, 13)))
    with pytest.raises(InputError, match="'custom_id' could hold the ids") as error:
        scored(both, pairs=counted)
    assert scored(both, advice(error), counted).tolist() == P.tolist()


@pytest.mark.parametrize(
    ("file", "column"),
    [
        ("no_header_starts_true.tsv", 2),
        ("no_header_starts_true.tsv", "B"),
        ("confidence_beside_predicted_class.csv", "column C"),
        ("confidence_beside_predicted_class.csv", 3),
        ("batch_api_output.jsonl", "response.body.choices.0.message.content"),
        ("batch_api_output.jsonl", "response.body.choices[0].message.content"),
        ("eval_log_two_lists.json", "samples.output.completion"),
        ("eval_log_two_lists.json", "output.completion"),
    ],
)
def test_a_column_of_predictions_is_named_in_any_way(file, column):
    assert accuracy(TRUTH, scored(CASES / file, {"column": column})) == 10 / 12


@pytest.mark.parametrize("name", ["Mark 1", "mark_1", 4, "D", "column D", "column 4"])
def test_a_column_is_named_in_the_same_ways_everywhere(save, name):
    texts = {"sentence1": "A cat sat.", "sentence2": "A cat lay."}
    file = save({"id": [1, 2], **texts, "Mark 1": [1, 0], "other": [0, 1]})
    rubric = {"dimensions": {"x": {"min": 0, "max": 1}}}
    assert load_pairs(file, columns={"label": name}).pairs["label"].tolist() == [1, 0]
    assert scored(
        file, {"column": name}, save(load_pairs(file, columns={"label": 5}).pairs, "p.csv")
    ).tolist() == [1, 0]
    assert load_gold(file, rubric, columns={"x": name}).values["x"].tolist() == [1, 0]
    ratings = load_ratings(file, rubric, columns={"x": {"A": name, "B": "other"}})
    assert ratings.wide("x")["A"].tolist() == [1, 0]


def test_a_dotted_path_leads_into_lists_and_into_json_in_a_cell(save):
    records = [{"texts": [a, b], "votes": [{"same": y}]} for _, a, b, y in PAIRS.to_numpy()]
    columns = {"sentence1": "texts.0", "sentence2": "texts[1]", "label": "votes.0.same"}
    as_cells = pd.DataFrame(records).map(json.dumps)
    for file in (save(records, "nested.jsonl"), save(as_cells)):
        pairs = load_pairs(file, columns=columns).pairs
        assert pairs[list(columns)].to_numpy().tolist() == PAIRS[list(columns)].to_numpy().tolist()


def test_a_first_pair_is_not_taken_for_a_header(tmp_path):
    assert load_pairs(CASES / "no_header_pairs_word_label.tsv").pairs["label"].tolist() == list(
        TRUTH
    )
    votes, places = (
        CASES / "no_header_vote_labels.tsv",
        {"sentence1": 1, "sentence2": 2, "label": 3},
    )
    with pytest.raises(InputError, match=r"cannot be a label: '\(5,6\)' \(line 1\)"):
        load_pairs(votes, columns=places)
    words = {"words": {"(5,6)": 1, "(1,6)": 0}}
    assert load_pairs(votes, columns=words).pairs["label"].tolist() == list(TRUTH)
    (tmp_path / "short.csv").write_text("cat,feline,same\ndog,fish,other\ncar,auto,same\n")
    split = load_pairs(tmp_path / "short.csv", columns=places | {"words": {"same": 1, "other": 0}})
    assert split.pairs["label"].tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("prodigy_binary.jsonl", "{label: answer, words: {accept: 1, reject: 0}}"),
        (PAIRS.assign(label="duplicate", correct=np.where(TRUTH, "yes", "no")), "{label: correct}"),
        (PAIRS.assign(label=1, decision=TRUTH), "{label: decision}"),
        (PAIRS.assign(label=YES, gold_label=TRUTH), "{label: gold_label}"),
    ],
    ids=range(4),
)
def test_two_columns_that_could_be_the_label_are_not_guessed_at(save, content, columns):
    with pytest.raises(InputError, match=r"could (each )?be"):
        load_pairs(save(content))
    assert load_pairs(save(content), columns=columns).pairs["label"].tolist() == list(TRUTH)


def test_a_label_whose_name_runs_the_other_way_needs_its_words(save):
    file = save(PAIRS.drop(columns="label").assign(not_duplicate=1 - TRUTH))
    with pytest.raises(InputError) as error:
        load_pairs(file, columns={"label": "not_duplicate"})
    assert load_pairs(file, columns=advice(error)).pairs["label"].tolist() == list(TRUTH)


def test_old_encodings_and_other_programs_files():
    czech = "Kočka honí psa přes řeku."
    assert load_pairs(CASES / "czech_windows.csv").pairs["sentence1"][0] == czech
    with pytest.raises(InputError, match="SPSS"):
        load_ratings(CASES / "spss_like.sav", RUBRIC)


def survey(headers, cells=MARKS, **leading):
    return pd.DataFrame(leading).join(pd.DataFrame(cells, columns=headers), how="right")


NAMES, STAMPS = ["Ash", "Birch", "Cedar"], [f"2031/05/0{n} 10:00" for n in (1, 2, 3)]
NUMBERED = [f"meaning_{n}" for n in range(1, 7)]
POINTS = np.array(["", "Different", "Mostly different", "Related", "Close", "Same"])
WORDED = np.char.add(np.char.add(MARKS.astype(str), " - "), POINTS[MARKS])
RATINGS = {
    "form": ("form_row_per_rater.csv", ""),
    "three headers": (
        "qualtrics_three_headers.csv",
        "{item: pair, rater: ResponseId, meaning: Q1}",
    ),
    "JSON in cells": ("label_studio_rating.csv", ""),
    "a path into JSON": ("label_studio_rating.csv", "{meaning: meaning.0.rating}"),
    "a rater column": (survey(NUMBERED, annotator=NAMES), ""),
    "a survey's ids": (survey(NUMBERED, StartDate=STAMPS, ResponseId=NAMES), ""),
    "only a time": (survey([f"Meaning [The {x} sat]" for x in "abcdef"], Timestamp=STAMPS), ""),
    "items alone": (survey([f"Item {n}" for n in range(6)], Email=NAMES), ""),
    "a pattern": (
        survey([f"QA{n}" for n in range(6)], age=[3, 4, 5], who=NAMES),
        "{rater: who, meaning: QA*}",
    ),
    "items, with a date": (
        survey([f"meaning_{x}" for x in NAMES], MARKS.T, id=range(6), day=["2031-05-01"] * 6),
        "",
    ),
    "one header, repeated": (survey(["Same?"] * 6, who=NAMES), "{rater: who, meaning: Same*}"),
    "a form with an answer": (survey([f"Meaning [Pair {n}]" for n in range(6)], Answer=NAMES), ""),
    "worded points": (survey(NUMBERED, WORDED, rater=NAMES), ""),
    "words": (
        survey(NUMBERED, POINTS[MARKS], rater=NAMES),
        {"words": {word.lower(): point for point, word in enumerate(POINTS) if word}},
    ),
    "a count": (
        survey(
            [f"meaning_{x}" for x in NAMES],
            MARKS.T,
            meaning_votes=[3] * 6,
            meaning_N=[3] * 6,
            item=range(6),
        ),
        "",
    ),
}


@pytest.mark.parametrize("name", RATINGS)
def test_ratings_as_survey_tools_save_them(save, name):
    content, columns = RATINGS[name]
    ratings = load_ratings(save(content), RUBRIC, columns=columns)
    assert ratings.wide("meaning").to_numpy().tolist() == MARKS.T.tolist()
    assert coefficients(ratings)["alpha_interval"] == pytest.approx(0.898, abs=5e-4)


def test_a_count_is_no_rater():
    rubric = {"dimensions": {"annotations": {"min": 1, "max": 5}}}
    ratings = load_ratings(CASES / "count_column_as_rater.json", rubric)
    assert ratings.wide("annotations").to_numpy().tolist() == MARKS.T.tolist()


def test_people_in_rows_could_be_raters_or_be_rated(save):
    file = save(survey(NUMBERED, participant=NAMES))
    with pytest.raises(InputError, match=r"\{item: participant\} or \{rater: participant\}"):
        load_ratings(file, RUBRIC)
    assert load_ratings(file, RUBRIC, columns="{rater: participant}").raters == NAMES
    assert load_ratings(file, RUBRIC, columns="{item: participant}").items["item"].tolist() == NAMES


def test_an_item_is_not_guessed_from_a_raters_attributes(tmp_path):
    file = CASES / "rater_attribute_before_ratings.csv"
    for rater, rows in pd.read_csv(file).groupby("annotator"):
        rows.drop(columns="annotator").to_csv(tmp_path / f"{rater}.csv", index=False)
    for ratings in (file, tmp_path):
        with pytest.raises(InputError, match="'native_speaker' could be part of the item") as error:
            load_ratings(ratings, RUBRIC)
        rated = load_ratings(ratings, RUBRIC, columns=re.search(r"\{.*?\}", str(error.value))[0])
        assert len(rated.items) == 6
        assert coefficients(rated)["alpha_interval"] == pytest.approx(0.349, abs=5e-4)


def test_gold_takes_the_headers_that_ratings_take():
    for columns in ("", "{meaning: column D}"):
        gold = load_gold(CASES / "gold_score_suffix.tsv", RUBRIC, columns=columns)
        assert gold.values["meaning"].tolist() == np.where(TRUTH, 4.5, 1.5).tolist()


def test_a_wide_survey_is_refused_with_advice_that_reads_it():
    with pytest.raises(InputError, match="with a row for each rater"):
        load_ratings(CASES / "wide_survey.csv", RUBRIC)
    ratings = load_ratings(
        CASES / "wide_survey.csv", RUBRIC, columns="{rater: ResponseId, meaning: Q*}"
    )
    sheet = pd.read_csv(CASES / "wide_survey.csv", index_col=0)
    assert (len(ratings.raters), len(ratings.table)) == (len(sheet), sheet.count().sum())


def test_scores_that_look_wrong_get_a_warning(save):
    split = load_pairs(CASES / "pairs.csv")
    for name, values, warning in (("l2", 1 - P, "reverse: true"), ("score", SURE, "confidence")):
        scorer = load_scorer(f"file:{save({'label': TRUTH, name: values})}", split)
        assert any(warning in text for text in scorer.warnings)


@pytest.mark.parametrize(
    "other", [{"answer": "accept"}, {"quality": 1 - TRUTH}, {"response": WORDS}]
)
def test_a_sound_label_is_read_whatever_stands_beside_it(save, other):
    assert load_pairs(save(PAIRS.assign(**other))).pairs["label"].tolist() == list(TRUTH)


def test_a_models_nested_label_is_not_the_truth(save):
    with pytest.raises(InputError, match="which column holds label"):
        load_pairs(save(PAIRS.rename(columns={"label": "prediction.label"})))


def test_a_survey_with_no_sign_of_a_form_is_not_transposed(save):
    file = save(survey(NUMBERED, record=[1, 2, 3]))
    with pytest.raises(InputError, match=r"\{rater: record\}"):
        load_ratings(file, RUBRIC)
    assert load_ratings(file, RUBRIC, columns="{rater: record}").raters == ["1", "2", "3"]


def test_the_order_of_trials_is_not_part_of_the_item(save):
    trials = [(item + rater) % 6 for rater in range(3) for item in range(6)]
    rows = {"rater": np.repeat(NAMES, 6), "trial": trials, "stimulus": [*range(6)] * 3}
    with pytest.raises(InputError, match=r"\{item: \[stimulus\]\} or \{item: \[trial\]\}"):
        load_ratings(save(rows | {"meaning": MARKS.ravel()}), RUBRIC)


def test_data_frames_of_any_types():
    split = load_pairs(PAIRS.astype("category").set_index("id").assign(odd=[{(1, 2): {3}}] * 12))
    cells = ([np.float64(p) for p in P], [(1 - p, p) for p in P], list(np.c_[1 - P, P]))
    for values in cells:
        frame = pd.DataFrame({"score": pd.Series(values, dtype=object)})
        assert load_scorer(frame, split).predict(split.pairs).tolist() == P.tolist()
    with pytest.raises(InputError, match="could hold the ids") as error:
        load_scorer(shuffled(score=P), split)
    scorer = load_scorer(shuffled(score=P), split, options=advice(error))
    assert scorer.predict(split.pairs).tolist() == P.tolist()
    own = [pd.DataFrame({"item": range(6), "meaning": marks}) for marks in MARKS]
    assert load_ratings(own, RUBRIC).wide("meaning").to_numpy().tolist() == MARKS.T.tolist()
