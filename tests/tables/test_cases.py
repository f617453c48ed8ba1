"""Run the table of cases through the public functions, and paste what their errors print."""

import re

import pandas as pd
import pytest

from case_support import (
    FOLDER,
    TO_FILL_IN,
    filled,
    pasted,
    read_gold,
    read_labels,
    read_ratings,
    read_scores,
    save,
)
from case_table import CASES
from paws_utils import InputError
from paws_utils.pairs import load_pairs, load_training


@pytest.mark.parametrize("name", CASES)
def test_case(tmp_path, name):
    read, case = CASES[name]
    file = save(case.file, tmp_path / "file")
    given = {
        key: save(value, tmp_path / f"{key}.csv") if key in ("dataset", "texts") else value
        for key, value in case.given.items()
    }
    if case.refusal:
        with pytest.raises(InputError, match=case.refusal) as refusal:
            read(file, **given)
        if case.fill:
            given |= filled(refusal.value, case.fill)
        elif case.paste:
            given |= pasted(refusal.value, case.paste)
        else:
            return
    result, source = read(file, **given)
    assert result == case.right
    told = source if isinstance(source, dict) else vars(source)
    assert re.search(case.says, " ".join(told["notes"] + told["warnings"]))


@pytest.mark.parametrize("name", ["Mark 1", "mark_1", 4, "D", "column D", "column 4"])
def test_a_column_is_named_in_the_same_ways_everywhere(tmp_path, name):
    table = {"id": [1, 2], "sentence1": "A cat sat.", "sentence2": "A cat lay."}
    file = save(table | {"Mark 1": [1, 0], "other": [0, 1]}, tmp_path / "file.csv")
    dataset = save(table | {"label": [0, 1]}, tmp_path / "pairs.csv")
    rubric = {"dimensions": {"x": {"min": 0, "max": 1}}}
    assert read_labels(file, columns={"label": name})[0] == [1, 0]
    assert read_scores(file, dataset, options={"column": name})[0] == [1, 0]
    assert [row[-1] for row in read_gold(file, rubric, {"x": name})[0]] == [1, 0]
    assert read_ratings(file, rubric, columns={"x": {"A": name, "B": 5}})[0]["x"]["A"] == [1, 0]


def test_advice_holds_only_what_the_headers_prove(tmp_path):
    table = {"id": [1, 2], "left": "A cat sat.", "right": "A cat lay.", "same": [1, 0]}
    with pytest.raises(InputError) as refusal:
        load_pairs(save(table, tmp_path / "file.csv"))
    assert filled(refusal.value, {}) == {"columns": {"id": "id"}}
    assert re.search(r"left +'A cat sat.'", str(refusal.value))


def test_a_question_shows_the_paths_into_json():
    with pytest.raises(InputError, match=r"__value__\.\*\.question +'How do I mend") as refusal:
        load_pairs(FOLDER / "match_distinct.json", "match")
    assert filled(refusal.value, {}) == {"columns": {}}


def test_a_line_that_is_pasted_unfilled_is_refused(tmp_path):
    file = save({"a": ["x", "y"], "b": ["z", "w"]}, tmp_path / "file.csv")
    with pytest.raises(InputError) as refusal:
        load_pairs(file)
    block = TO_FILL_IN.search(str(refusal.value))[1]
    exec(block, {}, in_python := {})
    for columns in (in_python["columns"], block.removeprefix("columns = ")):
        with pytest.raises(InputError, match=r"still has \.\.\. for 'sentence1'.*Replace each"):
            load_pairs(file, columns=columns)


def test_a_question_about_training_pairs_is_answered_in_train(tmp_path):
    train = ["sample/dev", str(FOLDER / "minus_one_labels.csv")]
    with pytest.raises(InputError) as refusal:
        load_training(train, None, "")
    answer = pasted(refusal.value, "If it is no paraphrase")
    assert list(answer) == ["train"]
    assert len(load_training(answer["train"], None, "").pairs) == 60 + 5
    unnamed = pd.DataFrame({"a": ["x"], "b": "y", "label": 1})
    with pytest.raises(InputError) as refusal:
        load_training([str(save(unnamed, tmp_path / "more.csv"))], None, "")
    assert re.search(r'(?s)train = \[.*more.csv.*"sentence1": \.\.\.', str(refusal.value))


@pytest.mark.parametrize("case", ["de cp1252", "fr mac_roman", "zh gbk", "ja euc_jp", "ko cp949"])
def test_excerpts_of_paws_x_in_old_encodings(tmp_path, data_dir, case):
    language, encoding = case.split()
    header, *lines = (data_dir / f"paws_x/{language}/dev_2k.tsv").read_bytes().splitlines(True)
    for start in range(0, 100, 20):
        old = (header + b"".join(lines[start : start + 20])).decode().encode(encoding, "ignore")
        found, right = (
            load_pairs(save(x, tmp_path / "a.tsv")) for x in (old, old.decode(encoding))
        )
        assert found.pairs.equals(right.pairs)
