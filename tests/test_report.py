import errno
import json
import os

import pandas as pd
import pytest

from paws_utils import InputError
from paws_utils._core.figures import literal, new_figure
from paws_utils._core.files import csv_text, writing_folder
from paws_utils._core.paths import resolve
from paws_utils.report import Report


@pytest.fixture
def shown(monkeypatch):
    bundles = []
    monkeypatch.setattr("paws_utils.report.display", lambda bundle, **_: bundles.append(bundle))
    return bundles


def finished(folder, **files):
    report = Report(folder)
    for name, content in files.items():
        report.save(content, name)
    report.finish()
    return report


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.name != "run.json"}


def test_an_unfinished_run_leaves_the_last_result_whole_and_marked(tmp_path):
    finished(tmp_path, a="old", b="old")
    Report(tmp_path).save("new", "a")
    assert contents(tmp_path).pop("a") == "old"
    assert (tmp_path / "UNFINISHED.txt").exists()


def test_a_finished_run_removes_its_predecessors_files_and_no_others(tmp_path):
    finished(tmp_path, a="old", b="old")
    (tmp_path / "notes").write_text("mine")
    report = finished(tmp_path, a="new")
    assert contents(tmp_path) == {"a": "new", "notes": "mine"}
    report.save("again", "a")
    assert contents(tmp_path)["a"] == "again"


def test_a_full_disk_replaces_nothing(tmp_path, monkeypatch):
    finished(tmp_path, a="old", b="old")
    report = Report(tmp_path)
    report.save("new", "a")
    report.save("new", "b")
    synced = []

    def fsync(descriptor):
        if synced:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        synced.append(descriptor)

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(InputError, match="No space left"):
        report.finish()
    left = contents(tmp_path)
    assert left.pop("UNFINISHED.txt")
    assert left == {"a": "old", "b": "old"}


def test_a_folder_is_replaced_whole_or_not_at_all(tmp_path):
    with writing_folder(tmp_path / "model") as folder:
        (folder / "weights").write_text("old")
    with pytest.raises(KeyboardInterrupt), writing_folder(tmp_path / "model") as folder:
        (folder / "weights").write_text("new")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.rglob("weights")] == ["old"]


def test_undefined_is_null(tmp_path):
    finished(tmp_path, record={"value": float("nan"), "count": pd.Series([1]).sum()})
    assert json.loads((tmp_path / "record").read_text()) == {"value": None, "count": 1}


def test_users_text_is_shown_as_text(tmp_path, shown):
    text = r"<script>$\broken{$</script>"
    report = Report(tmp_path)
    report.say(text)
    report.warn(text)
    report.heading(text)
    report.table(pd.DataFrame({text: [text]}), "table")
    for bundle in shown:
        assert "<script>" not in bundle["text/html"]
        assert "mathjax_ignore" in bundle["text/html"]
    figure, (axes,) = new_figure()
    axes.set_title(literal(text + "模型"))
    report.figure(figure, "figure")
    report.finish()
    assert (tmp_path / "figure.pdf").read_bytes().startswith(b"%PDF")


def test_no_cell_of_a_csv_is_a_formula():
    table = pd.DataFrame({"=name": ["=1+1", "+x", "-y", "@z", "-1.5", "a=b"], "n": -1})
    cells = [line.split(",")[0] for line in csv_text(table).splitlines()]
    assert cells == ["'=name", "'=1+1", "'+x", "'-y", "'@z", "-1.5", "a=b"]


def test_a_file_name_cannot_lead_out_of_the_folder(tmp_path):
    with pytest.raises(InputError, match="plain file name"):
        Report(tmp_path).save("x", "../escaped")


def test_relative_paths_count_from_the_workspace_root(tmp_path, monkeypatch):
    for name in ("notebooks", "parameters"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "notebooks")
    assert resolve("data/pairs.tsv") == tmp_path / "data" / "pairs.tsv"
