"""Predictions made elsewhere: what the table of cases cannot show, such as the split's checks."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from case_support import FOLDER, filled, pasted, save
from case_table import ANSWERS, IDS, PAIRS, SCORES, P, lines, npy, shuffled
from paws_utils import InputError
from paws_utils.pairs import export_pairs, load_pairs
from paws_utils.scorers import load_scorer, score_pairs
from paws_utils.scorers._predictions import score_columns


@pytest.fixture
def load(tmp_path):
    def load(content, name="scores", dataset=PAIRS, split="", **options):
        pairs = load_pairs(dataset, split)
        (tmp_path / name).parent.mkdir(exist_ok=True)
        scorer = load_scorer(f"file:{save(content, tmp_path / name)}", pairs, options=options)
        return scorer, score_pairs(scorer, pairs.pairs)["score"].tolist()

    return load


@pytest.mark.parametrize(
    ("header", "values", "kind"),
    [
        ("score", SCORES, "probability"),
        ("score", ANSWERS, "label"),
        ("cosine", P - 0.1, "similarity"),
    ],
)
def test_scores_keep_their_kind(load, header, values, kind):
    scorer, scores = load({header: values})
    assert (scorer.kind, scorer.scores_new_pairs, scores) == (kind, False, list(values))


def test_declared_logits_are_taken_in_float64(load):
    logits = np.c_[[-1] * 12, range(9, 21)].astype(np.float16)
    expected = softmax(logits.astype(float), 1)[:, 1]
    assert load(npy(logits), kind="logit")[1] == pytest.approx(expected, abs=1e-15)
    assert len(set(load(npy(logits[:, 1]), kind="logits")[1])) == 12


def test_only_a_file_that_cannot_be_verified_gets_a_warning(load):
    assert "Nothing in" in load({"id": IDS, "score": P})[0].warnings[0]
    assert not load(PAIRS[["id", "label"]].assign(score=P))[0].warnings


def test_the_true_labels_are_the_model_only_if_they_are_named(load):
    with pytest.raises(InputError, match="holds the true labels") as error:
        load(PAIRS)
    assert filled(error.value, {}) == {"options": {}}
    assert "equal the true labels" in load(PAIRS, column="label")[0].warnings[0]


@pytest.mark.parametrize("name", ["bert_dev.csv", "predsDev.csv", "dev/bert.csv", "validation.txt"])
def test_a_file_whose_name_says_another_split_is_asked_about(load, name):
    content = lines([0.1] * 120)
    with pytest.raises(InputError, match="its name says dev") as error:
        load(content, name, "sample", "test")
    assert pasted(error.value, "is for dev") == {"dataset": "sample", "split": "dev"}
    confirmed = pasted(error.value, "is for sample/test")["options"]
    assert not load(content, name, "sample", "test", **confirmed)[0].warnings


def test_the_name_of_ones_own_pairs_counts_too(load, tmp_path):
    dataset = save(PAIRS, tmp_path / "my_test.csv")
    with pytest.raises(InputError, match="its name says dev"):
        load({"id": IDS, "score": P}, "dev.csv", dataset)
    assert load(PAIRS.assign(score=P), "dev.csv", dataset)[1] == SCORES


@pytest.mark.parametrize(
    ("dataset", "name", "says"), [("paws_wiki", "dev.csv", "dev"), ("paws_x_fr", "de.csv", "de")]
)
def test_real_splits_whose_ids_fit_alike(data_dir, tmp_path, dataset, name, says):
    split = load_pairs(dataset, "test", data_dir)
    file = save(split.pairs[["id"]].assign(score=0.5), tmp_path / name)
    with pytest.raises(InputError, match=f"its name says {says},"):
        load_scorer(f"file:{file}", split)


def test_labels_of_another_copy_of_the_split_are_not_taken_for_the_model(load):
    labels = load_pairs("sample").pairs["label"].tolist()
    labels[0] = 1 - labels[0]
    with pytest.raises(InputError, match="true labels in nearly every row"):
        load(lines(f"{label}\t1:0.8 0:0.2" for label in labels), dataset="sample")


@pytest.fixture
def two_splits(tmp_path):
    """Dev and test splits with unrelated labels, as PAWS-X, and a model's scores for dev."""
    generator = np.random.default_rng(0)
    (tmp_path / "paws_x/en").mkdir(parents=True)
    for split, first_id in (("test", 1), ("dev", 5001)):
        ids, labels = first_id + np.arange(300), generator.integers(0, 2, 300)
        pairs = {"id": ids, "sentence1": ids, "sentence2": "x", "label": labels}
        save(pairs, tmp_path / f"paws_x/en/{split}_2k.tsv")
    return labels * 0.3 + generator.uniform(0, 0.7, 300)


@pytest.mark.parametrize("is_distance", [False, True])
def test_scores_that_fit_a_sibling_split_are_asked_about(two_splits, tmp_path, is_distance):
    file = save(lines(1 - two_splits if is_distance else two_splits), tmp_path / "out.txt")
    test = load_pairs("paws_x_en/test", data_dir=tmp_path)
    with pytest.raises(InputError, match="at chance on paws_x_en/test, but") as error:
        load_scorer(f"file:{file}", test, data_dir=tmp_path)
    assert pasted(error.value, "for paws_x_en/dev") == {"dataset": "paws_x_en", "split": "dev"}
    confirmed = pasted(error.value, "for paws_x_en/test")
    assert not load_scorer(f"file:{file}", test, data_dir=tmp_path, **confirmed).warnings


def test_a_model_at_chance_on_every_split_is_only_warned_about(two_splits, tmp_path, offline):
    file = save(lines(np.random.default_rng(1).uniform(size=300)), tmp_path / "out.txt")
    test = load_pairs("paws_x_en/test", data_dir=tmp_path)
    (warning,) = load_scorer(f"file:{file}", test, data_dir=tmp_path).warnings
    assert "Nothing in" in warning
    (tmp_path / "paws_x/en/dev_2k.tsv").write_text("")
    assert (
        "not those for paws_x_en/dev"
        in load_scorer(f"file:{file}", test, data_dir=tmp_path).warnings[0]
    )


@pytest.mark.parametrize("by_path", [False, True])
def test_predictions_for_wiki_dev_are_not_scored_on_test(data_dir, tmp_path, by_path):
    dev = load_pairs("paws_wiki", "dev", data_dir)
    noise = np.random.default_rng(0).uniform(0, 0.9, len(dev.pairs))
    file = save(
        shuffled(id=dev.pairs["id"], score=dev.pairs["label"] / 10 + noise), tmp_path / "out.csv"
    )
    test = load_pairs("paws_wiki", "test", data_dir)
    if by_path:
        test = load_pairs(save(test.pairs, tmp_path / "pairs.csv"))
    with pytest.raises(InputError, match="follow the labels of paws_wiki/dev"):
        load_scorer(f"file:{file}", test, data_dir=data_dir)
    assert load_scorer(f"file:{file}", dev, data_dir=data_dir).kind == "probability"


@pytest.mark.parametrize(
    ("name", "options", "threshold", "right"),
    [("distance_threshold.csv", {"reverse": True}, 0.15, 10), ("logit_threshold.csv", {}, 3, 11)],
)
def test_a_threshold_in_the_files_own_units_converts(load, name, options, threshold, right):
    scorer, scores = load((FOLDER / name).read_text(), **options)
    verdicts = np.array(scores) >= scorer.scale.to_score(threshold)
    assert (verdicts == PAIRS["label"]).sum() == right


def test_each_model_column_can_be_chosen(load, tmp_path):
    columns = {"id": IDS, "qid1": IDS + 55, "seed_0": 0.1, "seed_1": P, "gpt": ["No", "Yes"] * 6}
    columns |= {"bert_logit_0": IDS, "bert_logit_1": IDS}
    assert load(columns, column="seed_1")[1] == SCORES
    assert set(score_columns(tmp_path / "scores")) == {"bert_logit_1", "gpt", "seed_0", "seed_1"}
    assert load(columns, column="GPT")[1] == [0, 1] * 6
    assert load(columns, column="bert_logit_1")[1] == [0.5] * 12


def test_data_frames_of_any_types():
    split = load_pairs(PAIRS.astype("category").set_index("id").assign(odd=[{(1, 2): {3}}] * 12))
    for values in ([np.float64(p) for p in P], [(1 - p, p) for p in P], list(np.c_[1 - P, P])):
        frame = pd.DataFrame({"score": pd.Series(values, dtype=object)})
        assert load_scorer(frame, split).predict(split.pairs).tolist() == SCORES
    with pytest.raises(InputError, match="could hold the ids") as error:
        load_scorer(shuffled(score=P), split)
    scorer = load_scorer(shuffled(score=P), split, **pasted(error.value, "If it does"))
    assert scorer.predict(split.pairs).tolist() == SCORES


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
    (tmp_path / "test.csv").write_text(scores.to_csv(index=False))
    scorer = load_scorer(f"file:{tmp_path}/{{split}}.csv", split)
    assert score_pairs(scorer, split.pairs).equals(scores)
    with pytest.raises(InputError, match="ids restart"):
        load_scorer(f"file:{tmp_path}/test.csv", load_pairs("sample/dev"))


def test_the_revision_follows_the_content(load):
    revisions = [load(text)[0].revision for text in map(lines, (ANSWERS, SCORES, ANSWERS))]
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
