"""Real files load whole, checked by their counts and against a parser told the right dialect."""

import csv
import json
import shutil

import pandas as pd
import pytest

from paws_utils import MissingDataError
from paws_utils._tables import read_sheets, read_table
from paws_utils.finetune import training_pairs
from paws_utils.pairs import (
    SENTENCES,
    describe_split,
    find_oddities,
    load_pairs,
    shares_sentence,
)
from support import run_notebook

PAWS_X = [f"paws_x_{language}" for language in ("de", "en", "es", "fr", "ja", "ko", "zh")]
PLAIN, QUOTED = csv.QUOTE_NONE, csv.QUOTE_MINIMAL
pytestmark = pytest.mark.usefixtures("offline")


def parse(path, quoting, delimiter="\t"):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter, quoting=quoting))


def content(split):
    return split.pairs[[*SENTENCES, "label"]].to_numpy().tolist()


NAMED = [
    ("paws_wiki/dev", "paws_wiki/dev.tsv", 8000, 3539),
    ("paws_wiki/test", "paws_wiki/test.tsv", 8000, 3536),
    ("paws_qqp/train", "paws_qqp/train.tsv", 11988, 3776),
    ("paws_qqp/dev", "paws_qqp/dev_and_test.tsv", 677, 191),
    *(
        (f"{name}/{split}", f"paws_x/{name[-2:]}/{split}_2k.tsv", 2000, None)
        for name in PAWS_X
        for split in ("dev", "test")
    ),
]


@pytest.mark.parametrize(("name", "path", "size", "positives"), NAMED)
def test_named_splits(data_dir, name, path, size, positives):
    split = load_pairs(name, data_dir=data_dir)
    assert content(split) == [[a, b, int(y)] for _, a, b, y in parse(data_dir / path, PLAIN)[1:]]
    assert len(split.pairs) == size
    assert positives in (None, split.pairs["label"].sum())
    assert not split.warnings


@pytest.mark.parametrize(
    ("path", "quoting", "places", "read", "used"),
    [
        ("qqp/dev.tsv", QUOTED, (4, 5, 6), 10_000, 10_000),
        ("qqp/test.tsv", QUOTED, (4, 5, 6), 10_000, 10_000),
        ("qqp/quora-dev.csv", QUOTED, (2, 3, 4), 20_214, 20_212),
        ("mrpc/msr_paraphrase_train.txt", PLAIN, (3, 4, 0), 4076, 4076),
        ("as_found/paws_x_de_dev_no_header.tsv", QUOTED, (0, 1, 2), 2000, 2000),
    ],
)
def test_files_as_found(data_dir, path, quoting, places, read, used):
    split = load_pairs(data_dir / path)
    rows = [[row[place] for place in places] for row in parse(data_dir / path, quoting)[-read:]]
    assert content(split) == [[a, b, float(label)] for a, b, label in rows if label]
    assert (len(split.ids_read), len(split.pairs)) == (read, used)


def test_byte_literals_equal_the_clean_file(data_dir):
    found = load_pairs(data_dir / "as_found/paws_qqp_dev_byte_literals.tsv")
    assert found.fingerprint == load_pairs("paws_qqp", data_dir=data_dir).fingerprint


@pytest.mark.parametrize(
    ("path", "delimiter", "size"),
    [
        ("paws_qqp_index/train.tsv", "\t", 11_988),
        ("paws_qqp_index/dev_and_test.tsv", "\t", 677),
        ("ratings/mohler.csv", ",", 2 * 2273),
        ("ratings/sulem2018_with_text.csv", ",", 1750),
    ],
)
def test_other_tables(data_dir, path, delimiter, size):
    frame = read_table(data_dir / path).frame
    assert [list(frame), *frame.to_numpy().tolist()] == parse(data_dir / path, QUOTED, delimiter)
    assert len(frame) == size


@pytest.mark.slow
def test_the_ods_sheet_equals_odfpys_reading(data_dir):
    path = data_dir / "ratings/sulem2018.ods"
    expected = pd.read_excel(path, engine="odf", header=None, dtype=str).fillna("")
    assert read_sheets(path)[0].cells.to_numpy().tolist() == expected.to_numpy().tolist()
    assert len(expected) == 2 + 1960


def test_wiki_test_has_its_known_groups_and_oddities(data_dir):
    split = load_pairs("paws_wiki", data_dir=data_dir)
    summary = describe_split(split)
    assert (summary["groups"], summary["sentences"]) == (1616, 6431)
    assert summary["majority_accuracy"] == pytest.approx(0.558)
    found = find_oddities(split, data_dir)[0].set_index("oddity")["pairs"]
    assert found["copy of an earlier pair"] == 18
    assert (found["identical sentences"], found["identical sentences, labelled 0"]) == (13, 4)
    assert found["shares a sentence with paws_wiki/dev"] == 0
    assert found["shares a sentence with paws_wiki/train"] is pd.NA


def test_paws_qqp_leaks_until_training_pairs_are_dropped(data_dir):
    dev, train = (load_pairs("paws_qqp", split, data_dir) for split in ("dev", "train"))
    assert shares_sentence(dev, train).sum() == 147
    assert not shares_sentence(dev, training_pairs("paws_qqp", data_dir=data_dir)).any()


def test_paws_x_takes_groups_and_overlap_from_the_english_originals(data_dir):
    english, chinese = (load_pairs(name, "test", data_dir) for name in ("paws_x_en", "paws_x_zh"))
    assert chinese.pairs["group"].equals(english.pairs["group"])
    wiki = load_pairs("paws_wiki/dev", data_dir=data_dir)
    assert shares_sentence(chinese, wiki, data_dir).all()
    by_translation, by_original = (
        training_pairs(train, evaluate_on=test, data_dir=data_dir).pairs["id"]
        for train, test in (("paws_x_fr/dev", chinese), ("paws_x_en/dev", english))
    )
    assert by_translation.equals(by_original)
    assert len(by_translation) < 2000


def test_paws_x_without_the_originals_says_so(data_dir, tmp_path):
    shutil.copytree(data_dir / "paws_x/de", tmp_path / "x-final/de", copy_function=shutil.copyfile)
    test = load_pairs("paws_x_de", data_dir=tmp_path)
    assert "English originals" in test.warnings[0]
    # By the translations alone, the overlap that is missed lifts edits from 74.9% to 77.6%.
    with pytest.raises(MissingDataError, match="English originals"):
        training_pairs("paws_x_de/dev", data_dir=tmp_path)


def test_placeholders_are_kept_unless_dropped(data_dir):
    kept = load_pairs("paws_x_de", "dev", data_dir, drop_placeholders="false")
    dropped = load_pairs("paws_x_de", "dev", data_dir, drop_placeholders=True)
    assert (len(kept.pairs), len(dropped.pairs)) == (2000, 1932)
    assert any("Kept 68 pairs" in note for note in kept.notes)
    (warning,) = dropped.warnings
    assert "Left out 68 pairs" in warning


def test_parquet_has_the_fingerprint_of_the_tsv(data_dir, tmp_path):
    (tmp_path / "paws_wiki").mkdir()
    table = pd.read_csv(data_dir / "paws_wiki/test.tsv", sep="\t", quoting=PLAIN)
    table.astype({"id": "int32"}).to_parquet(tmp_path / "paws_wiki/test.parquet")
    split = load_pairs("paws_wiki", data_dir=tmp_path)
    assert split.fingerprint == load_pairs("paws_wiki", data_dir=data_dir).fingerprint
    assert not split.warnings


def test_a_near_miss_of_paws_qqp_names_the_rows(data_dir, tmp_path):
    lines = (data_dir / "paws_qqp/dev_and_test.tsv").read_text().splitlines()
    lines[5] = lines[5].replace(" ", " x ", 1)
    (tmp_path / "paws_qqp").mkdir()
    (tmp_path / "paws_qqp/dev_and_test.tsv").write_text("\n".join(lines))
    (warning,) = load_pairs("paws_qqp", data_dir=tmp_path).warnings
    assert "1 row is changed or missing: id 5." in warning


@pytest.mark.slow
def test_the_notebook_rebuilds_and_describes_paws_qqp(data_dir, tmp_path):
    shown = run_notebook(
        "01_load_data",
        tmp_path / "out",
        dataset="paws_qqp",
        data_dir=tmp_path / "data",
        qqp_index=data_dir / "paws_qqp_index",
        qqp_questions=[str(data_dir / "qqp" / name) for name in ("dev.tsv", "test.tsv")],
    )
    assert "604 rows are changed or missing" in shown
    assert json.loads((tmp_path / "out/summary.json").read_text())["n"] == 73
    exported = (tmp_path / "out/pairs_to_score.jsonl").read_text().splitlines()
    assert all(json.loads(line)["id"].startswith("paws_qqp/dev/") for line in exported)
