"""The rules of a run's folder, and its record."""

import errno
import json
import os
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from IPython.display import HTML

from paws_utils import InputError
from paws_utils._core.saving import save_run
from paws_utils.pairs import load_pairs
from paws_utils.report import Parameters, Report


def finished(folder, **files):
    report = Report(folder)
    for name, content in files.items():
        report.save(content, name)
    report.finish()
    return report


def contents(folder):
    files = [path for path in folder.iterdir() if path.is_file() and path.name != "run.json"]
    return {path.name: path.read_text() for path in files}


def earlier(folder):
    return [contents(path) for path in sorted(folder.glob("earlier/*"))]


def record(folder):
    return json.loads((folder / "run.json").read_text())


@pytest.fixture
def parameters(monkeypatch):
    """Set variables as a notebook's parameters cell does."""
    monkeypatch.setattr("paws_utils.report._results", {})

    def set_variables(**values):
        for name, value in values.items():
            monkeypatch.setattr(sys.modules["__main__"], name, value, raising=False)
        return Parameters(" ".join(values))

    return set_variables


def test_other_results_move_the_run_whole_and_the_same_results_move_nothing(tmp_path):
    for value in ("first", "first", "second", "third"):
        finished(tmp_path, a=value, b="same")
    assert earlier(tmp_path) == [{"a": "first", "b": "same"}, {"a": "second", "b": "same"}]
    assert contents(tmp_path) == {"a": "third", "b": "same"}


def test_an_edited_file_moves_with_its_run_and_a_file_of_ones_own_stays(tmp_path):
    finished(tmp_path, a="old", b="old", c="old")
    for name in ("b", "c", "notes"):
        (tmp_path / name).write_text("by hand")
    finished(tmp_path, a="new", b="new")
    assert contents(tmp_path) == {"a": "new", "b": "new", "notes": "by hand"}
    assert earlier(tmp_path) == [{"a": "old", "b": "by hand", "c": "by hand"}]


def test_the_same_results_restore_an_edited_file_and_keep_the_edit(tmp_path):
    report = finished(tmp_path, a="old", b="old")
    (tmp_path / "a").write_text("by hand")
    report.save("old", "b")
    assert (contents(tmp_path)["a"], earlier(tmp_path)) == ("by hand", [])
    report.finish()
    assert (contents(tmp_path)["a"], earlier(tmp_path)) == ("old", [{"a": "by hand"}])


def test_a_file_that_the_kit_did_not_write_is_never_touched(tmp_path):
    finished(tmp_path, a="old")
    (tmp_path / "mine").write_text("by hand")
    with pytest.raises(InputError, match=r"would overwrite .*mine.*Move or rename"):
        finished(tmp_path, a="new", mine="new")
    assert contents(tmp_path).items() >= {"a": "old", "mine": "by hand"}.items()
    assert not earlier(tmp_path)


def test_a_record_from_elsewhere_cannot_name_a_file_outside_its_folder(tmp_path):
    finished(folder := tmp_path / "out", a="old")
    (tmp_path / "mine").write_text("mine")
    stored = record(folder)
    stored["files"] |= {"../mine": "", str(tmp_path / "mine"): ""}
    (folder / "run.json").write_text(json.dumps(stored))
    finished(folder, a="new")
    assert ((tmp_path / "mine").read_text(), earlier(folder)) == ("mine", [{"a": "old"}])


def test_files_that_are_renewed_one_by_one_keep_one_whole_copy(tmp_path):
    report = finished(tmp_path, a="1", b="1", c="1")
    for value in "23":
        for name in "abc":
            report.save(value, name)
            assert contents(tmp_path)[name] == value
    assert earlier(tmp_path) == [dict.fromkeys("abc", "1"), dict.fromkeys("abc", "2")]


def test_finish_names_the_files_whose_cells_have_not_run_since_a_change(tmp_path, capsys):
    report = finished(tmp_path, above="1", changed="1", below="1")
    report.save("2", "changed")
    report.finish()
    assert "So below may be out of date" in capsys.readouterr().out
    report.save("1", "below")
    report.finish()
    assert "out of date" not in capsys.readouterr().out


def test_a_table_that_has_lost_its_rows_leaves_no_file(tmp_path):
    report, table = Report(tmp_path), pd.DataFrame({"x": [1]})
    report.save("same", "a")
    report.table(table, "table", caption="A table.")
    report.finish()
    before = contents(tmp_path)
    report.table(table.head(0), "table", caption="A table.")
    assert (contents(tmp_path), earlier(tmp_path)) == ({"a": "same"}, [before])


def test_a_file_whose_cell_is_gone_moves_but_one_from_below_the_last_cell_stays(tmp_path):
    finished(tmp_path, a="same", gone="old").save("mine", "below")
    finished(tmp_path, a="same", gone="old")
    save_run(tmp_path, {"a": b"same"}, {})  # as Run.save does, with no tables or figures
    assert (len(contents(tmp_path)), earlier(tmp_path)) == (3, [])
    finished(tmp_path, a="same")
    assert contents(tmp_path) == {"a": "same"}
    assert earlier(tmp_path) == [{"a": "same", "gone": "old", "below": "mine"}]


def test_a_subfolder_goes_with_its_run(tmp_path):
    def train(value):
        def write(folder):
            folder.mkdir(exist_ok=True)
            (folder / "weights").write_text(value)

        return finished(tmp_path, record=value, model=write)

    for value in ("first", "first", "second"):
        train(value)
    assert [path.read_text() for path in tmp_path.glob("earlier/*/model/weights")] == ["first"]
    assert (tmp_path / "model" / "weights").read_text() == "second"


def test_another_notebooks_files_stay_and_can_be_replaced_later(tmp_path):
    finished(tmp_path, gold="old", record="old")
    finished(tmp_path, agreement="kappa")
    assert contents(tmp_path) == {"gold": "old", "record": "old", "agreement": "kappa"}
    finished(tmp_path, gold="new")
    assert contents(tmp_path) == {"gold": "new", "agreement": "kappa"}


def test_restricted_text_keeps_its_terms_in_earlier(tmp_path):
    for _ in range(2):
        report = Report(tmp_path)
        report.restrict("Not to be shared.")
        report.save("sentences", "a")
        report.finish()
        (tmp_path / "a").write_text("edited sentences")
    assert earlier(tmp_path) == [
        {"a": "edited sentences", "DO_NOT_SHARE.txt": "Not to be shared.\n"}
    ]


NAMES = st.sampled_from(["a", "b", "c", "paper/d"])
SAVES = st.dictionaries(NAMES, st.sampled_from([b"1", b"2", None]), min_size=1)


@given(st.lists(st.tuples(SAVES, st.integers(0, 1), st.lists(NAMES)), max_size=6))
def test_no_sequence_of_saves_and_edits_loses_anything(tmp_path_factory, steps):
    folder, ever_held = tmp_path_factory.mktemp("run"), set()

    def held():
        paths = [path for path in folder.rglob("?") if path.is_file()]
        return {(path.name, path.read_bytes()) for path in paths}

    for number, (files, seed, edited) in enumerate(steps):
        for _ in range(2):
            moved_to = save_run(folder, files, {"parameters": {"seed": seed}})
        assert moved_to is None
        assert all((folder / n).read_bytes() == content for n, content in files.items() if content)
        assert ever_held <= held()
        ever_held = held()
        for file in [folder / name for name in edited if (folder / name).exists()]:
            ever_held.discard((file.name, file.read_bytes()))
            file.write_bytes(b"edit %d" % number)
        ever_held |= held()


def test_an_unfinished_run_leaves_the_last_result_whole_and_its_pages_marked(tmp_path):
    files = {"a": "old", "errors.html": HTML("<p>The errors</p>")}
    finished(tmp_path, **files)
    before = contents(tmp_path)
    Report(tmp_path).save("new", "a")
    assert contents(tmp_path)["a"] == "old"
    assert "Out of date" in contents(tmp_path)["errors.html"]
    assert (tmp_path / "UNFINISHED.txt").exists()
    finished(tmp_path, **files)
    assert (contents(tmp_path), earlier(tmp_path)) == (before, [])


@pytest.mark.parametrize("room", range(1, 6))
def test_a_full_disk_replaces_nothing(tmp_path, monkeypatch, room):
    finished(tmp_path, a="old", b="old")
    report, synced = Report(tmp_path), []
    report.save("new", "a")
    report.save("new", "b")

    def fsync(descriptor):
        if len(synced) == room:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        synced.append(descriptor)

    with monkeypatch.context() as patch, pytest.raises(InputError, match="No space left"):
        patch.setattr(os, "fsync", fsync)
        report.finish()
    assert contents(tmp_path).items() > {"a": "old", "b": "old"}.items()
    report.finish()
    assert contents(tmp_path) == {"a": "new", "b": "new"}
    assert [files for files in earlier(tmp_path) if files] == [{"a": "old", "b": "old"}]


@pytest.mark.parametrize("text", ["{", "[]", '{"files": 1, "format_version": 2}', '{"mine": 1}'])
def test_a_damaged_record_is_named_and_its_advice_works(tmp_path, text):
    finished(tmp_path / "out", a="old")
    (tmp_path / "out" / "run.json").write_text(text)
    with pytest.raises(InputError, match=r"run\.json is damaged.*Rename that folder"):
        finished(tmp_path / "out", a="new")
    (tmp_path / "out").rename(tmp_path / "aside")
    assert contents(finished(tmp_path / "out", a="new").folder) == {"a": "new"}


def test_a_report_lists_only_its_own_inputs(tmp_path):
    for split in ("dev", "test"):
        report = Report(tmp_path / split)
        load_pairs("sample", split)
        report.finish()
    (path,) = record(tmp_path / "test")["inputs"]
    assert path.endswith("test.tsv")


def test_the_record_has_the_parameters_values_and_no_absolute_path(
    tmp_path, monkeypatch, parameters
):
    monkeypatch.setenv("PAWS_WORKSPACE", str(workspace := tmp_path / "workspace"))
    (file := tmp_path / "my data, new" / "pairs.csv").parent.mkdir()
    load_pairs("sample").pairs.to_csv(file, index=False)
    p = parameters(
        dataset=file,
        model=f"file:{file}",
        options={"base_url": "http://host:1/v1", "prompt": str(workspace / "prompt.txt")},
        seed=np.int64(3),
        train=["sample/train", pd.DataFrame()],
        scorer=len,
        scores=[0.5] * 500,
    )
    report = Report("out", parameters=p)
    load_pairs(file)
    report.title(f"Scores of {tmp_path}/data/x.csv")
    report.warn(f"{tmp_path}/data/x.csv is odd.")
    report.finish()
    assert str(tmp_path.parent) not in (workspace / "out" / "run.json").read_text()
    assert record(workspace / "out")["parameters"] == {
        "dataset": ".../my data, new/pairs.csv",
        "model": "file:.../my data, new/pairs.csv",
        "options": {"base_url": "http://host:1/v1", "prompt": "prompt.txt"},
        "seed": 3,
        "train": ["sample/train", "<DataFrame>"],
        "scorer": "<builtin_function_or_method len>",
        "scores": "<list>",
    }


def test_a_result_is_not_saved_under_other_parameters(tmp_path, parameters):
    report = Report(tmp_path, parameters=parameters(model="bow"))
    report.title("bow")
    report.save("of bow", "a")
    parameters(model="edits")
    with pytest.raises(InputError, match=r"model changed.*Run All"):
        report.finish()
    with pytest.raises(InputError, match="model changed"):
        report.save("of edits", "b")
    parameters(model="bow")
    with pytest.raises(InputError, match="model changed"):
        report.finish()
    assert not (tmp_path / "a").exists()


def test_a_file_that_people_edit_is_replaced_only_once_their_changes_are_merged(tmp_path):
    def draft(text):
        report = Report(tmp_path)
        report.save(text, "edit.csv", merged=True)
        return report

    draft("first").finish()
    same, other = draft("first"), draft("second")
    (tmp_path / "edit.csv").write_text("mine")
    same.finish()
    with pytest.raises(InputError, match=r"would overwrite your latest changes.*Run All"):
        other.finish()
    assert contents(tmp_path)["edit.csv"] == "mine"
    draft("mine and second").finish()
    assert contents(tmp_path) == {"edit.csv": "mine and second"}
    assert earlier(tmp_path) == [{"edit.csv": "mine"}]
