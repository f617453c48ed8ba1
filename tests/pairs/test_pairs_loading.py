"""Pairs from users' files, their groups, and training pairs."""

import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paws_utils import InputError, MissingDataError, load_scorer
from paws_utils._core.text import sentence_key
from paws_utils.finetune import training_pairs
from paws_utils.pairs import (
    Preparation,
    describe_split,
    export_pairs,
    find_oddities,
    limited,
    link_groups,
    load_pairs,
    load_training,
    shares_sentence,
    word_measures,
)

HEADER = "id\tsentence1\tsentence2\tlabel\n"
CLEAN = [["1", "A cat sat.", "A cat sat down.", 1], ["2", "None", "NA", 0]]


@pytest.fixture
def write(tmp_path):
    def write(text, name="pairs.tsv"):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    return write


def rows(split):
    return split.pairs[["id", "sentence1", "sentence2", "label"]].to_numpy().tolist()


def test_other_columns_can_be_named_and_the_rest_are_kept(write):
    path = write("a,b,same,label,group\nA cat sat.,A cat sat down.,1,x,g\nNone,NA,0,y,g")
    names = "sentence1: a, sentence2: B, label: same"
    split = load_pairs(path, columns=f"{{{names}}}")
    assert rows(split) == CLEAN
    assert split.pairs[["group", "file_label", "file_group"]].to_numpy().tolist() == [
        ["1", "x", "g"],
        ["2", "y", "g"],
    ]
    assert load_pairs(path, columns=f"{{{names}, group: group}}").pairs["group"].nunique() == 1


def test_unlabelled_rows_are_counted_and_listed_by_line(write):
    split = load_pairs(write(HEADER + "1\ta\tb\t1\n2\tc\td\t\n\n3\te\tf\tNA\n4\tg\t\t0\n"))
    assert split.pairs["id"].tolist() == ["1", "4"]
    assert "Read 4 rows" in split.notes[0]
    assert split.warnings == [
        "Left out 2 rows with no label: lines 3, 5.",
        "Kept 1 pair with an empty sentence: line 6.",
    ]
    assert describe_split(split)["left_out"] == 2


def test_how_the_pairs_were_prepared_is_recorded(write):
    path = write("s1,s2,grade,doc\na,b,5,x\nc,d,,x\nNS,e,1,y\nf,g,2,y\nh,i,4,z\n")
    columns = {"label": "grade", "cut": 4, "group": "doc"}
    split = load_pairs(path, columns=columns, drop_placeholders=True, name="Mine")
    assert split.preparation == limited(split, 2).preparation == Preparation(1, 1, 4.0, "doc")
    assert load_pairs("sample").preparation == Preparation(0, 0, None, "")


def test_in_a_published_split_minus_one_is_no_label(write, tmp_path):
    write(HEADER + "1\ta\tb\t1\n2\tc\td\t-1\n3\te\tf\t0\n", "paws_x/en/train.tsv")
    assert load_pairs("paws_x_en/train", data_dir=tmp_path).pairs["id"].tolist() == ["1", "3"]


def test_stacked_translations_keep_their_english_originals(write, tmp_path):
    for language, split, text in [
        ("en", "dev", "Same"),
        ("en", "test", "Same"),
        ("de", "dev", "Gleich"),
        ("de", "test", "Selbe"),
    ]:
        rows = f"1\t{text}\t{split}\t1\n2\t{split} two\t{split} three\t0\n"
        write(HEADER + rows, f"paws_x/{language}/{split}_2k.tsv")
    mine = write(HEADER + "1\tx\ty\t1\n2\tSelbe\tz\t0\n")
    test = load_pairs("paws_x_de/test", data_dir=tmp_path)
    stacked = load_training(["paws_x_de/dev", mine], None, tmp_path)
    assert shares_sentence(stacked, test, tmp_path).tolist() == [True, False, False, True]
    assert load_training(["paws_x_de/dev", mine], test, tmp_path).overlap_dropped == 2


def test_repeated_ids_can_be_set_aside(write):
    split = load_pairs(write(HEADER + "7\ta\tb\t1\n7\tc\td\t0\n"), columns="{id: null}")
    assert split.pairs[["id", "file_id"]].to_numpy().tolist() == [["1", "7"], ["2", "7"]]


def test_split_selects_from_a_split_column(write):
    path = write("id,sentence1,sentence2,label,split\n1,a,b,1,dev\n1,c,d,0,test\n")
    assert rows(load_pairs(path, "test")) == [["1", "c", "d", 0]]
    assert load_pairs(path, "test").id_prefix == "pairs.tsv/test/"


@pytest.mark.parametrize("file", ["pairs.xlsx", "pairs"])
def test_split_names_a_sheet(tmp_path, file):
    with pd.ExcelWriter(path := tmp_path / file, engine="openpyxl") as book:
        for name, row in zip(("dev", "test"), CLEAN, strict=True):
            pd.DataFrame([row], columns=HEADER.split()).to_excel(book, sheet_name=name)
        book.book.create_sheet("old").append(HEADER.split())
        book.book["old"].sheet_state = "hidden"
    with pytest.raises(InputError, match=r"table: dev, test\.\n"):
        load_pairs(path, "train")
    assert rows(load_pairs(path, "test")) == CLEAN[1:]
    with pytest.raises(InputError, match="header but no rows"):
        load_pairs(path, "old")


def test_a_missing_file_gets_a_hint(write):
    with pytest.raises(MissingDataError, match=r"Did you mean 'mine\.tsv'"):
        load_pairs(write(HEADER, "mine.tsv").with_suffix(".csv"))


@pytest.mark.parametrize(
    ("dataset", "split", "message"),
    [
        ("paws-wiki", "", "Did you mean 'paws_wiki'"),
        ("paws_qqp", "test", "no test split"),
        ("sample", "tset", "Did you mean 'test'"),
        ("sample/dev", "test", "Leave split empty"),
    ],
)
def test_wrong_names_are_explained(dataset, split, message):
    with pytest.raises(InputError, match=message):
        load_pairs(dataset, split)


def test_the_sample_says_what_it_is():
    split = load_pairs("sample")
    assert split.name == "sample/test"
    assert "model-written and model-labelled" in split.warnings[0]


def test_absent_paws_qqp_and_its_bare_index_point_to_the_rebuild(write, tmp_path):
    with pytest.raises(MissingDataError, match=r"dev_and_test\.tsv.*qqp_index"):
        load_pairs("paws_qqp", data_dir=tmp_path)
    index = "id\tqid1\tsentence1\tqid2\tsentence2\tlabel\n1\t5\t0/1/2\t5\t2/(7,1)/0\t0\n"
    write(index, "paws_qqp/dev_and_test.tsv")
    with pytest.raises(MissingDataError, match=r"token positions.*qqp_index"):
        load_pairs("paws_qqp", data_dir=tmp_path)


@pytest.mark.parametrize(
    ("dataset", "path"),
    [("paws_wiki", "final/dev.tsv"), ("paws_x_en", "x-final/en/dev_2k.tsv")],
)
def test_googles_layouts_are_found_and_an_altered_split_is_flagged(write, tmp_path, dataset, path):
    write(HEADER + "1\ta\tb\t1\n", path)
    (warning,) = load_pairs(dataset, "validation", tmp_path).warnings
    assert f"{dataset}/dev differs from the known one: it has 1 pair" in warning


SENTENCE = st.sampled_from(["NS", " NS", "ns", "", "?", "A b", "a_B!", "c", "Straße", "STRASSE"])


@given(st.lists(st.tuples(*[SENTENCE | st.text(max_size=3)] * 2), min_size=1, max_size=8))
def test_groups_match_the_slow_obvious_way(sentences):
    pairs = pd.DataFrame(sentences, columns=["sentence1", "sentence2"])
    pairs["id"] = pairs.index.astype(str)
    keys = [set(map(sentence_key, pair)) - {""} for pair in sentences]
    first = list(range(len(keys)))
    for _ in keys:
        for row, own in enumerate(keys):
            first[row] = min([first[row], *(first[n] for n, k in enumerate(keys) if k & own)])
    assert link_groups(pairs, pairs).tolist() == list(map(str, first))


def test_training_pairs_that_share_a_sentence_are_dropped(write):
    test = load_pairs(write(HEADER + "1\tIt 's here .\tNS\t1\n"))
    one = write(HEADER + "1\tx\tIt's here.\t1\n2\tNS\ty\t0\n", "one.tsv")
    two = write(HEADER + "2\ty\tz\t1\n", "two.tsv")
    training = training_pairs(f"[{one}, {two}]", evaluate_on=test)
    assert training.pairs[["id", "group"]].to_numpy().tolist() == [["1/2", "1/2"], ["2/2", "1/2"]]
    assert "one.tsv + " in training.name
    assert any(note.startswith("1 of the 2 training pairs") for note in training.notes)
    kept = load_scorer("edits", test, train=one, options="{drop_overlap: no}")
    assert "were kept" in kept.warnings[0]
    with pytest.raises(InputError, match="Set train"):
        load_scorer("edits", test)


def test_training_defaults_to_the_train_split_and_never_to_the_evaluated_one():
    test = load_pairs("sample")
    assert load_scorer("edits", test).trained_on == training_pairs("sample").name == "sample/train"
    with pytest.raises(InputError, match="No training pair is left"):
        load_scorer("edits", test, train="sample/test")


def test_oddities(write):
    body = ["a\tb\t1", "a\tb\t1", "b\ta\t0", "c\tc\t0", "NS\tNS\t0", "NS\tNS\t1", "\td\t0"]
    split = load_pairs(write(HEADER + "".join(f"{n}\t{row}\n" for n, row in enumerate(body, 1))))
    counts, listing = find_oddities(split)
    assert counts["ids"].tolist() == ["2", "1, 2, 3", "4", "4", "7", "5, 6"]
    assert len(listing) == counts["pairs"].sum()


def test_word_measures():
    pairs = pd.DataFrame(
        {"sentence1": ["A b c", "a b", "猫追狗", ""], "sentence2": ["c B a.", "a x", "狗追猫", ""]}
    )
    assert word_measures(pairs).to_numpy().tolist() == [
        [1, 1, 3, True],
        [0.5, 0, 2, False],
        [1, 1, 3, True],
        [0, 0, 0, False],
    ]


def test_the_export_has_the_exact_text_and_no_label(write):
    split = load_pairs(write(HEADER + '7\t=1 "x\t-é\u2028b \t1\n'))
    (line,) = export_pairs(split).splitlines()
    assert json.loads(line) == {
        "id": "pairs.tsv/7",
        "sentence1": '=1 "x',
        "sentence2": "-é\u2028b ",
    }
