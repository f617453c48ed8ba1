"""Run the table of cases through the public functions, and paste what their errors print."""

import re

import pytest

from case_support import FOLDER, pasted, read_gold, read_labels, read_ratings, read_scores, save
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
        if not case.paste:
            return
        given |= pasted(refusal.value, case.paste)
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


def test_a_question_about_training_pairs_is_answered_in_train():
    train = ["sample/dev", str(FOLDER / "minus_one_labels.csv")]
    with pytest.raises(InputError) as refusal:
        load_training(train, None, "")
    answer = pasted(refusal.value, "If it is no paraphrase")
    assert list(answer) == ["train"]
    assert len(load_training(answer["train"], None, "").pairs) == 60 + 5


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
