"""Predictions made elsewhere: their formats, the join, and the checks for the wrong split."""

import json

import numpy as np
import pytest
from scipy.special import logit, softmax

from paws_utils import InputError
from paws_utils._core.files import csv_text
from paws_utils.pairs import export_pairs, load_pairs
from paws_utils.scorers import load_scorer, score_pairs
from paws_utils.scorers._predictions import score_columns

PAIRS = "id,sentence1,sentence2,label\n10,a,b,1\n12,c,d,0\n20,e,f,1\n"
SCORES, ANSWERS = [0.25, 0.125, 0.75], [0, 0, 1]
LOGITS = logit(SCORES)


@pytest.fixture
def load(tmp_path):
    def load(content, pairs=PAIRS, **options):
        (tmp_path / "pairs.csv").write_text(pairs)
        split = load_pairs(tmp_path / "pairs.csv")
        path = tmp_path / ("scores.txt" if isinstance(content, str) else "scores.npy")
        path.write_text(content) if isinstance(content, str) else np.save(path, content)
        scorer = load_scorer(f"file:{path}", split, options=options)
        return scorer, score_pairs(scorer, split.pairs)["score"].tolist()

    return load


def harness_log(responses, choices=(" no", " yes")):
    """Write what lm-evaluation-harness 0.4 logs: every value but the document's is a string."""
    documents = zip([10, 12, 20], "ace", "bdf", [1, 0, 1], responses, strict=True)
    samples = [
        {
            "doc_id": number,
            "doc": {"id": id_, "sentence1": first, "sentence2": second, "label": label},
            "target": str(label),
            "arguments": {
                f"gen_args_{n}": {"arg_0": "", "arg_1": c} for n, c in enumerate(choices)
            },
            "filtered_resps": response,
            "filter": "none",
            "acc": 1.0,
        }
        for number, (id_, first, second, label, response) in enumerate(documents)
    ]
    return "".join(json.dumps(sample) + "\n" for sample in reversed(samples))


LIKELIHOODS = [[[str(-30.0), "False"], [str(-30 + value), "False"]] for value in LOGITS]
PROBABILITIES = {
    "joined on id": "id,score\n20,0.75\n10.0,0.25\n12,0.125\n",
    "decimal commas": "ID;Prob\n20;0,75\n10;0,25\n12;0,125\n",
    "one a line": "0.25\n0.125\n0.75\n",
    "one a line with commas": "0,25\n0,125\n0,75\n",
    "one a line with a header": "score\n0,25\n0,125\n0,75\n",
    "one a line under a name": "my model\n0.25\n0.125\n0.75\n",
    "no header": "20\t0.75\n10\t0.25\n12\t0.125\n",
    "a model's name": "id,label,bert,comment\n10,1,.25,hm\n12,0,.125,\n20,1,.75,\n",
    "beside hard labels": "id,prediction,score\n10,0,.25\n12,0,.125\n20,1,.75\n",
    "two classes": "id,prob_1,prob_0\n10,.25,.75\n12,.125,.875\n20,.75,.25\n",
    "savetxt": "7.5e-01 2.5e-01\n8.75e-01 1.25e-01\n2.5e-01 7.5e-01\n",
    "pandas frame": ",0,1\n0,.75,.25\n1,.875,.125\n2,.25,.75\n",
    "pandas series of ids": ",0\n20,.75\n10,.25\n12,.125\n",
    "shuffled pandas rows": ",score\n2,.75\n0,.25\n1,.125\n",
    "logit": "logit\n" + "\n".join(map(str, LOGITS)),
    "two logits": "logit_0,logit_1\n" + "\n".join(f"3,{3 + value}" for value in LOGITS),
    "lists": json.dumps([{"logits": [3, 3 + value]} for value in LOGITS]),
    "json list": json.dumps(SCORES),
    "json by id": '{"20": 0.75, "10": 0.25, "12": 0.125}',
    "npy": np.array(SCORES, np.float16),
    "npy of two": np.column_stack([1 - np.array(SCORES), SCORES]),
    "pipeline": "label,score\nLABEL_0,.75\nLABEL_0,.875\nLABEL_1,.75\n",
    "harness": harness_log(LIKELIHOODS),
    "harness, yes first": harness_log([pair[::-1] for pair in LIKELIHOODS], (" Yes", " No")),
}
LABELS = {
    "transformers": "index\tprediction\n0\t0\n1\t0\n2\t1\n",
    "class names": "index\tprediction\n0\tnot_duplicate\n1\tnot_duplicate\n2\tduplicate\n",
    "one a line": "0\n0\n1\n",
    "no header": "20,1\n10,0\n12,0\n",
    "true and false": "id,pred\n10,False\n12,FALSE\n20,true\n",
    "named label": "id,label\n10,0\n12,0\n20,1\n",
    "free text": 'response\nNo.\n"no, they differ"\n**Yes**\n',
    "free text, no header": "No, they differ.\nNo.\nYes.\n",
    "npy": np.array(ANSWERS, bool),
    "harness": harness_log([["No"], ["No."], [" Yes"]]),
}


@pytest.mark.parametrize("form", PROBABILITIES)
def test_probabilities_in_any_form(load, form):
    scorer, scores = load(PROBABILITIES[form])
    assert scores == pytest.approx(SCORES, abs=1e-12)
    assert (scorer.kind, scorer.scores_new_pairs) == ("probability", False)


@pytest.mark.parametrize("form", LABELS)
def test_hard_labels_in_any_form(load, form):
    scorer, scores = load(LABELS[form])
    assert (scorer.kind, scores) == ("label", ANSWERS)


def test_tenths_with_a_decimal_comma_are_not_two_columns(load):
    assert load("0,2\n1\n0,7\n")[1] == load("0,2\n1,0\n0,7\n")[1] == [0.2, 1, 0.7]


def test_declared_logits_are_taken_in_float64(load):
    logits = np.array([[-1, 9], [-1, 10], [-1, 11]], np.float16)
    assert load(logits, kind="logit")[1] == pytest.approx(softmax(logits.astype(float), 1)[:, 1])
    assert len(set(load(logits[:, 1], kind="logits")[1])) == 3


def test_similarities_are_kept_as_they_are(load):
    scorer, scores = load("-0.1\n1.0000001\n0.30000000000000004\n", kind="similarity")
    assert (scorer.kind, scores) == ("similarity", [-0.1, 1.0000001, 0.30000000000000004])


@pytest.mark.parametrize(
    "text", ["yesno", "I don't know", "", "Not sure", "Yes/No", "No-one knows"]
)
def test_an_answer_that_is_neither_yes_nor_no_is_unanswered(load, text):
    scorer, scores = load(f"response\nYes\n{text}\nNo\n")
    np.testing.assert_array_equal(scores, [1, np.nan, 0])
    assert "1 answer is neither yes nor no" in scorer.notes[-1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,score\n10,.1\n12,.2\n", "no prediction for 1 pair: ids 20"),
        ("id,score\n10,.1\n12,.2\n20,.3\n12.0,.4\n", r"1 repeated id: '12' \(line 5\)"),
        ("id,score\n10,.1\n12,.2\n20,.3\n21,.4\n", r"1 id that the split lacks: '21'"),
        ("0.1\n0.2\n", "2 rows and no ids.*3 pairs"),
        ("id,score\n10,.1\n12,NaN\n20,.3\n", r"1 score is blank, NaN.*line 3"),
        ("id,score\n10,.1\n12,\n20,.3\n", r"1 score is blank, NaN.*line 3"),
        (np.array([np.nan, 0.1, 0.2]), r"1 score is blank, NaN.*row 1"),
        ("id,score\n10,-2\n12,3\n20,.3\n", r"2 scores outside 0..1: '-2' \(line 2\).*kind: logit"),
        (np.full((3, 2), 0.3), "do not add up to 1 in 3 rows"),
        ("0 9\n0 10\n0 11\n", "2 columns that could hold"),
        (np.full((3, 3), 0.3), "no column that clearly holds"),
        ("prob_0,prob_1,prob_2\n" + ".2,.3,.5\n" * 3, "no column that clearly holds"),
        ("id,label,score\n10,0,.1\n12,0,.2\n20,1,.3\n", r"disagrees.*1 of 3 rows.*line 2"),
        ("sentence1,sentence2,score\nc,d,.1\na,b,.2\ne,f,.3\n", "other sentences.*2 of 3 rows"),
        ("id,score\nsample/dev/10,.1\nsample/dev/12,.2\n", "those of sample/dev"),
        ("id,response\n10,ja\n12,nein\n20,ja\n", "not yes or no"),
        ("id,bert,gpt\n10,.1,1\n12,.2,0\n20,.3,1\n", "2 columns that could hold"),
    ],
    ids=range(17),
)
def test_faults_are_errors_with_counts_and_examples(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


def test_only_a_file_that_cannot_be_verified_gets_a_warning(load):
    assert "Nothing in" in load(PROBABILITIES["joined on id"])[0].warnings[0]
    assert not load(PROBABILITIES["a model's name"])[0].warnings
    assert not load(PROBABILITIES["harness"])[0].warnings
    assert "in the pairs' order" in " ".join(load(PROBABILITIES["one a line"])[0].notes)
    assert "equal the true labels" in load(PAIRS)[0].warnings[0]


def test_predictions_for_rows_that_were_left_out_are_set_aside(load):
    pairs = PAIRS.replace("12,c", "11,x,y,-1\n12,c")
    for content in ("0.25\n0.9\n0.125\n0.75\n", PROBABILITIES["joined on id"] + "11,0.9\n"):
        scorer, scores = load(content, pairs)
        assert scores == SCORES
        assert "of which 1" in " ".join(scorer.notes)


def test_numbers_that_could_be_ids_or_positions_are_refused(load):
    pairs = "id,sentence1,sentence2,label\n2,a,b,1\n0,c,d,0\n1,e,f,1\n"
    with pytest.raises(InputError, match="ids or row numbers"):
        load(LABELS["transformers"], pairs)
    assert load(LABELS["transformers"], pairs, id_column="index")[1] == [1, 0, 0]
    assert load(LABELS["transformers"], pairs, id_column="none")[1] == ANSWERS


def test_each_model_column_can_be_chosen(load, tmp_path):
    header = "id,label,qid1,seed_0,seed_1,gpt,bert_logit_0,bert_logit_1\n"
    content = header + "10,1,55,.1,.25,No,1,1\n12,0,56,.1,.125,No,2,2\n20,1,57,.1,.75,Yes,3,3\n"
    assert load(content, column="seed_1")[1] == SCORES
    assert sorted(score_columns(tmp_path / "scores.txt")) == [
        *("bert_logit_1", "gpt", "seed_0", "seed_1")
    ]
    assert load(content, column="GPT")[1] == ANSWERS
    assert load(content, column="bert_logit_1")[1] == [0.5] * 3


def test_one_file_with_exported_ids_serves_several_splits(tmp_path):
    splits = [load_pairs("sample", name) for name in ("dev", "test")]
    records = [
        json.loads(line) | {"score": score}
        for split, score in zip(splits, (0.1, 0.9), strict=True)
        for line in export_pairs(split).splitlines()
    ]
    (tmp_path / "sample.json").write_text(json.dumps(records))
    for split, score in zip(splits, (0.1, 0.9), strict=True):
        scorer = load_scorer(f"file:{tmp_path}/{{dataset}}.json", split)
        assert set(scorer.predict(split.pairs)) == {score}
        assert not scorer.warnings


def test_a_runs_own_scores_read_back_exactly_and_only_for_their_split(tmp_path):
    split = load_pairs("sample")
    scores = score_pairs(load_scorer("bow", split), split.pairs)
    (tmp_path / "test.csv").write_text(csv_text(scores))
    scorer = load_scorer(f"file:{tmp_path}/{{split}}.csv", split)
    assert score_pairs(scorer, split.pairs).equals(scores)
    with pytest.raises(InputError, match="ids restart"):
        load_scorer(f"file:{tmp_path}/test.csv", load_pairs("sample/dev"))


def test_the_revision_follows_the_content(load):
    revisions = [load(text)[0].revision for text in ("0\n0\n1\n", "0\n1\n1\n", "0\n0\n1\n")]
    assert revisions[0] == revisions[2] != revisions[1]


@pytest.mark.parametrize(
    ("language", "accuracy", "unanswered"),
    [("en", 0.7655, 0), ("de", 0.7265, 1), ("zh", 0.6785, 0)],
)
def test_a_chat_models_answers_give_the_published_accuracy(
    data_dir, language, accuracy, unanswered
):
    split = load_pairs(f"paws_x_{language}", data_dir=data_dir)
    scorer = load_scorer(f"file:{data_dir}/predictions/gpt35_{{dataset}}.jsonl", split)
    scores = score_pairs(scorer, split.pairs)
    assert (scores["score"] == scores["label"]).mean() == pytest.approx(accuracy)
    assert scores["score"].isna().sum() == unanswered


def test_the_harness_spelling_of_the_placeholder_is_no_damage(load):
    pairs = PAIRS.replace("12,c,d", "12,c,NS")
    scorer, scores = load(PROBABILITIES["harness"].replace('"d"', '"nS"'), pairs)
    assert (scores, scorer.warnings) == (pytest.approx(SCORES), [])
