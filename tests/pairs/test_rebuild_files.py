"""Rebuilding PAWS-QQP: from real files, from damaged ones, and over an existing copy."""

import shutil
import tarfile

import pandas as pd
import pytest

from paws_utils import InputError, MissingDataError
from paws_utils.pairs import load_pairs, rebuild_paws_qqp

FILE_NAMES = {"train": "train.tsv", "dev": "dev_and_test.tsv"}
DEV = "paws_qqp/dev_and_test.tsv"
INDEX_HEADER = "id qid1 sentence1 qid2 sentence2 label"
QUESTION_HEADER = "id qid1 qid2 question1 question2 is_duplicate"


def write(path, header, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = ["\t".join(map(str, row)) + "\n" for row in [header.split(), *rows]]
    path.write_text("".join(lines), encoding="utf-8")
    return path


def rows_of(path):
    return [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()[1:]]


def rebuild(folder, index="index", questions="questions.tsv"):
    return " ".join(rebuild_paws_qqp(folder / index, folder / questions, folder / "data"))


@pytest.fixture
def toy(tmp_path):
    rows = [
        (2, 7, "0/3/2/1/4", 7, "0/1/2/3/4", 0),
        (1, 8, "0/1/2/3/4", 8, "0/1/(7,3):(8,3)/(7,4)", 1),
    ]
    write(tmp_path / "index" / "dev_and_test.tsv", INDEX_HEADER, rows)
    questions = [(0, 7, 8, "Do moths eat wool?", "Isn't felt warm?", 0)]
    write(tmp_path / "questions.tsv", QUESTION_HEADER, questions)
    return tmp_path


TOY_ROWS = [
    ["1", "Is n't felt warm ?", "Is n't woolwarm ?", "1"],
    ["2", "Do wool eat moths ?", "Do moths eat wool ?", "0"],
]


@pytest.fixture
def whole(tmp_path, data_dir):
    """Make an index and one-letter questions that spell out the whole dev split."""
    sound = rows_of(data_dir / DEV)

    def spelt(sentence):
        return "/".join(":".join(f"({ord(c)},0)" for c in word) for word in sentence.split())

    index = [(id_, 0, spelt(first), 0, spelt(second), label) for id_, first, second, label in sound]
    write(tmp_path / "index" / "dev_and_test.tsv", INDEX_HEADER, index)
    letters = sorted({c for row in sound for c in row[1] + row[2]} - {" "})
    questions = [(ord(c), ord(c), ord(c), c, c, 1) for c in letters]
    write(tmp_path / "questions.tsv", QUESTION_HEADER, questions)
    return tmp_path


@pytest.fixture(scope="module")
def at_hand(data_dir):
    return [data_dir / "qqp" / "dev.tsv", data_dir / "qqp" / "test.tsv"]


def test_all_rows_whose_questions_are_at_hand_come_out_exactly(data_dir, at_hand, tmp_path):
    said = " ".join(rebuild_paws_qqp(data_dir / "paws_qqp_index", at_hand, tmp_path))
    for split, number, total in [("dev", 73, 677), ("train", 641, 11_988)]:
        built = rows_of(tmp_path / "paws_qqp" / FILE_NAMES[split])
        sound = rows_of(data_dir / "paws_qqp" / FILE_NAMES[split])
        assert len(built) == number
        assert built == [sound[int(row[0]) - 1] for row in built]
        assert f"{number} of the {total:,} rows right" in said
        assert f"In {split}, {total - number:,} rows were left out" in said
    partial = load_pairs("paws_qqp", "dev", tmp_path)
    assert "604" in " ".join(partial.warnings)


@pytest.mark.parametrize("name", ["kaggle.csv", "glue.tsv"])
def test_other_layouts_of_the_question_file(name, data_dir, at_hand, tmp_path):
    options = {"sep": "\t", "index_col": 0, "dtype": str, "na_filter": False}
    questions = pd.concat(pd.read_csv(file, **options) for file in at_hand)
    if name == "kaggle.csv":
        questions.to_csv(tmp_path / name, header=QUESTION_HEADER.split(), index=False, quoting=1)
    else:
        unquoted = questions.replace("\n", " ", regex=True)
        write(tmp_path / name, QUESTION_HEADER, unquoted.to_numpy())
    said = rebuild(tmp_path, data_dir / "paws_qqp_index", name)
    assert "73 of the 677" in said
    assert "641 of the 11,988" in said


def test_a_whole_rebuild_has_the_known_fingerprint(whole, data_dir):
    assert "Rebuilt all 677 rows" in rebuild(whole)
    rebuilt = load_pairs("paws_qqp", "dev", whole / "data")
    assert rebuilt.fingerprint == load_pairs("paws_qqp", "dev", data_dir).fingerprint
    assert not rebuilt.warnings


def test_a_near_miss_names_its_rows_then_and_later(whole):
    index = whole / "index" / "dev_and_test.tsv"
    rows = rows_of(index)
    rows[40][2], rows[99][4] = rows[41][2], "(97,5)"
    write(index, INDEX_HEADER, rows[:-1])
    said = rebuild(whole)
    assert "674 of the 677 rows right" in said
    assert "unlike the known copy (id 41)" in said
    assert "fewer tokens than the index needs (id 100)" in said
    assert "missing from the index (id 677)" in said
    warnings = " ".join(load_pairs("paws_qqp", "dev", whole / "data").warnings)
    assert all(id_ in warnings for id_ in ["41", "100", "677"])


@pytest.mark.parametrize("split", FILE_NAMES)
def test_a_changed_copy_names_its_rows(split, data_dir, tmp_path):
    rows = rows_of(data_dir / "paws_qqp" / FILE_NAMES[split])
    rows[1][2] += "!"
    rows[2][3] = 1 - int(rows[2][3])
    rows[3][0] = "extra"
    write(tmp_path / "paws_qqp" / FILE_NAMES[split], "id sentence1 sentence2 label", rows)
    (warning,) = load_pairs("paws_qqp", split, tmp_path).warnings
    assert "4 rows are changed or missing: id 2, 3, 4, extra." in warning


@pytest.mark.parametrize("form", ["clean", "literals", "spreadsheet", "one row short", "ragged"])
def test_a_better_copy_is_never_replaced(form, toy, data_dir):
    rows = rows_of(data_dir / DEV)
    rows = {
        "spreadsheet": [[f"{r[0]}.0", r[1], r[2], r[3] == "1"] for r in rows],
        "one row short": rows[1:],
        "ragged": [*rows, ["678", "a", "b", "c", "1"]],
    }.get(form, rows)
    target = write(toy / "data" / DEV, "id sentence1 sentence2 label", rows)
    if form == "literals":
        shutil.copyfile(data_dir / "as_found" / "paws_qqp_dev_byte_literals.tsv", target)
    before = target.read_bytes()
    assert "Kept the existing" in rebuild(toy)
    assert target.read_bytes() == before


def test_a_sound_parquet_copy_is_not_hidden_by_a_worse_one(toy, data_dir):
    target = toy / "data" / DEV
    target.parent.mkdir(parents=True)
    pd.read_csv(data_dir / DEV, sep="\t", quoting=3).to_parquet(
        target.with_suffix(".parquet"), index=False
    )
    assert "Kept the existing" in rebuild(toy)
    assert not target.exists()


@pytest.mark.parametrize("kept", [slice(0), slice(600), slice(None, None, -1)])
def test_an_empty_short_or_reordered_copy_gives_way_to_the_whole(inputs, kept, whole, data_dir):
    sound = rows_of(data_dir / DEV)
    target = write(whole / "data" / DEV, "id sentence1 sentence2 label", sound[kept])
    assert "Replaced" in rebuild(whole)
    assert rows_of(target) == sound
    recorded = inputs.read[target]
    assert "Kept the existing" in rebuild(whole)
    assert inputs.read[target] == recorded  # so a study does not run again for its own writing


def test_more_questions_improve_a_partial_copy(data_dir, at_hand, tmp_path):
    index = data_dir / "paws_qqp_index"
    rebuild_paws_qqp(index, at_hand[0], tmp_path)
    assert 0 < len(rows_of(tmp_path / DEV)) < 73
    rebuild_paws_qqp(index, f"['{at_hand[0]}', '{at_hand[1]}']", tmp_path)
    assert len(rows_of(tmp_path / DEV)) == 73


def test_own_borrowed_and_glued_tokens(toy):
    assert "The index has no train.tsv" in rebuild(toy)
    assert rows_of(toy / "data" / DEV) == TOY_ROWS
    assert [file.name for file in (toy / "data").rglob("*.*")] == ["dev_and_test.tsv"]


def test_the_archive_serves_as_the_folder_does_until_it_is_cut_short(toy):
    archive = toy / "paws_qqp.tar.gz"
    with tarfile.open(archive, "w:gz") as packing:
        packing.add(toy / "index", "paws_qqp")
    rebuild(toy, archive)
    assert rows_of(toy / "data" / DEV) == TOY_ROWS
    archive.write_bytes(archive.read_bytes()[:150])
    with pytest.raises(InputError, match="not a whole, readable tar archive"):
        rebuild(toy, archive)


def test_an_empty_file_in_the_archive_is_named(toy):
    (toy / "index" / "train.tsv").touch()
    archive = shutil.make_archive(toy / "paws_qqp", "gztar", toy / "index")
    with pytest.raises(InputError, match=r"train\.tsv in .*paws_qqp\.tar\.gz is empty"):
        rebuild(toy, archive)


def test_an_index_unpacked_into_data_dir_is_not_overwritten(toy):
    shutil.copytree(toy / "index", toy / "data" / "paws_qqp")
    with pytest.raises(InputError, match="would overwrite it"):
        rebuild(toy, "data/paws_qqp")
    assert rows_of(toy / "data" / DEV) == rows_of(toy / "index" / "dev_and_test.tsv")


def test_unusable_and_conflicting_questions_are_accounted_for(toy):
    with (toy / "questions.tsv").open("a") as file:
        file.write("1\t7\t9\tDo bats eat moths?\t\t0\n2\tx\t10\tWhy?\tHow?\t0\n")
    said = rebuild(toy)
    assert "Left out 2 questions with no text or no numeric id: lines 3, 4" in said
    assert "first text of 1 question id with several: 7" in said
    assert rows_of(toy / "data" / DEV) == TOY_ROWS


@pytest.mark.parametrize(
    ("header", "row", "message"),
    [
        (INDEX_HEADER, (2, 7, "0//1", 7, "0", 1), r"sentence1 holds .*'0//1' \(line 3\)"),
        (INDEX_HEADER, (2, 7, "0", 7, "-1", 1), r"sentence2 holds .*line 3"),
        (INDEX_HEADER, (2, 7, "0", 7, "0/1"), r"label holds .*line 3"),
        (INDEX_HEADER, (1, 7, "0", 7, "0", 1), r"repeats ids: '1' \(line 3\)"),
        ("id a sentence1 b sentence2 label", (2, 7, "0", 7, "0", 1), "no column qid1, qid2"),
        (INDEX_HEADER, (2, 7, "99", 7, "0", 1), "No row of PAWS-QQP can be built"),
    ],
)
def test_a_bad_index_writes_nothing(header, row, message, toy):
    write(toy / "index" / "dev_and_test.tsv", header, [(1, 5, "0/1", 5, "1/0", 0), row])
    with pytest.raises(InputError, match=message):
        rebuild(toy)
    assert not (toy / "data").exists()


def test_absent_or_wrong_files_say_what_to_give(toy):
    with pytest.raises(MissingDataError, match=r"paws_qqp\.tar\.gz"):
        rebuild(toy, "nowhere")
    with pytest.raises(InputError, match=r"holds neither train\.tsv nor"):
        rebuild(toy, ".")
    with pytest.raises(InputError, match="needs the questions too"):
        rebuild_paws_qqp(toy / "index", "", toy / "data")
    write(toy / "test.tsv", "id question1 question2", [(0, "Why?", "How?")])
    with pytest.raises(InputError, match=r"no column qid1, qid2.*GLUE"):
        rebuild(toy, questions="test.tsv")
