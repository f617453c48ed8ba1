import json
import re
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from paws_utils import InputError
from paws_utils._core.figures import Canvas, literal
from paws_utils._core.files import csv_text
from paws_utils.pairs import load_pairs
from paws_utils.ratings import load_rubric
from paws_utils.report import Parameters, Report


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
    files = [path for path in folder.iterdir() if path.is_file() and path.name != "run.json"]
    return {path.name: path.read_text() for path in files}


def test_undefined_is_null(tmp_path):
    finished(tmp_path, record={"value": float("nan"), "count": pd.Series([1]).sum()})
    assert json.loads((tmp_path / "record").read_text()) == {"value": None, "count": 1}


def test_users_text_is_shown_as_text(tmp_path, shown):
    text = r"<script>$\broken{$</script>"
    report = Report(tmp_path)
    report.say(text)
    report.warn(text)
    report.heading(text)
    report.bullets([text])
    report.table(pd.DataFrame({text: [text]}), "table")
    for bundle in shown:
        assert "<script>" not in bundle["text/html"]
        assert "mathjax_ignore" in bundle["text/html"]
    canvas = Canvas(None, "", (5, 4))
    canvas.axes.set_title(literal(text + "模型"))
    report.figure(canvas.figure, "figure")
    report.finish()
    assert (tmp_path / "figure.pdf").read_bytes().startswith(b"%PDF")


def test_no_cell_of_a_csv_is_a_formula():
    table = pd.DataFrame({"=name": ["=1+1", "+x", "-y", "@z", "-1.5", "a=b"], "n": -1})
    cells = [line.split(",")[0] for line in csv_text(table).splitlines()]
    assert cells == ["'=name", "'=1+1", "'+x", "'-y", "'@z", "-1.5", "a=b"]


def test_a_file_name_cannot_lead_out_of_the_folder(tmp_path):
    with pytest.raises(InputError, match="plain file name"):
        Report(tmp_path).save("x", "../escaped")


def test_a_path_means_what_it_does_to_pandas_and_a_missing_file_is_looked_for(
    tmp_path, monkeypatch
):
    for name in ("notebooks", "parameters"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "notebooks")
    for name in ("mine.csv", "../above.csv"):
        load_pairs("sample").pairs.to_csv(name, index=False)
        assert len(load_pairs(name).pairs) == 120
    (tmp_path / "above.yaml").touch()
    with pytest.raises(InputError, match=r"no file above\.yaml\. Did you mean '\.\./above\.yaml'"):
        load_rubric("above.yaml")


def test_row_labels_and_series_are_kept_and_empty_tables_are_no_files(tmp_path, shown):
    frame = pd.DataFrame({"score": [0.25, 0.75]})
    report = Report(tmp_path)
    report.table(frame.describe().head(2), "described")
    report.table(frame.mean().rename("mean"), "series")
    report.table(pd.concat([frame, frame.head(1)]), "joined")
    report.table(frame.head(0), "empty")
    report.finish()
    assert contents(tmp_path) == {
        "described.csv": ",score\ncount,2.0\nmean,0.5\n",
        "series.csv": ",mean\nscore,0.5\n",
        "joined.csv": "score\n0.25\n0.75\n0.25\n",
    }
    assert shown[0]["text/plain"].split() == ["Score", "count", "2.000", "mean", "0.500"]


@pytest.mark.parametrize("years", [[2019, 2020], range(2019, 2021)])
def test_a_table_shows_and_saves_years_and_small_numbers(tmp_path, shown, years):
    report = Report(tmp_path)
    table = pd.DataFrame({"rate": [2e-5, 0.25], "since": [1999, 2019]}, years)
    report.table(table, "years", caption="By year.")
    report.finish()
    assert shown[0]["text/plain"].split()[2:] == ["2019", "2e-05", "1999", "2020", "0.250", "2019"]
    assert "| 2019 | 2e-05 | 1999 |" in (tmp_path / "years.md").read_text()
    assert pd.read_csv(tmp_path / "years.csv", index_col=0).equals(table)


def test_a_styler_is_shown_with_its_formats_and_colours_and_saved_in_full(tmp_path, shown):
    table = pd.DataFrame({"share": [0.12345, 0.5], "text": "<i>&", "secret": 1}, ["a", "b"])
    styled = table.style.format({"share": "{:.1%}"}).highlight_max("share", color="gold")
    report = Report(tmp_path)
    report.table(styled.hide(["secret"], axis="columns"), "styled", caption="Shares.")
    report.finish()
    assert shown[0]["text/plain"].split() == [
        "share",
        "text",
        "a",
        "12.3%",
        "<i>&",
        "b",
        "50.0%",
        "<i>&",
    ]
    assert re.findall(r'background-color:gold">([^<]*)', shown[0]["text/html"]) == ["50.0%"]
    assert "<i>" not in shown[0]["text/html"]
    assert r"12.3\%" in (tmp_path / "styled.tex").read_text()
    assert pd.read_csv(tmp_path / "styled.csv", index_col=0).equals(table)
    assert "<table" in styled.to_html()


def test_people_get_plain_headers_and_files_keep_theirs(tmp_path, shown):
    table = pd.DataFrame(
        {"kappa_quadratic": [0.5], "low": 0.4, "high": 0.6, "n_low": 1, "n_high": 2}
    )
    report = Report(tmp_path)
    report.table(table, "table")
    report.finish()
    header, row = (re.split(r"  +", line.strip()) for line in shown[0]["text/plain"].split("\n"))
    assert header[:2] == ["Quadratic kappa", "95% CI"]
    assert row == ["0.500", "[0.400, 0.600]", "1", "2"]
    assert list(pd.read_csv(tmp_path / "table.csv")) == list(table)


def ink_at_the_edge(path):
    pixels = plt.imread(path)[..., :3]
    return any((edge < 1).any() for edge in (pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]))


def test_a_restyled_figure_and_a_pandas_plot_are_saved_unclipped(tmp_path, shown):
    plt.close("all")
    report = Report(tmp_path)
    axes = Canvas(None, "", (5.5, 4)).axes
    figure = axes.figure
    report.figure(figure, "own")
    axes.set_yticks([0, 1], ["a label that is long", "a label that is longer still"])
    report.figure(figure, "own")
    bars = pd.Series(np.arange(3), [f"a long name for model {n}" for n in range(3)]).plot.barh()
    report.figure(bars, "pandas")
    report.finish()
    assert not ink_at_the_edge(tmp_path / "own.png")
    assert not ink_at_the_edge(tmp_path / "pandas.png")
    assert not plt.get_fignums(), "pyplot would show it a second time"


def test_parameters_are_typed_and_follow_their_variables(monkeypatch):
    given = {"model": 7, "own": "false", "draws": "20", "cut": "", "by": "[007, no]"}
    for name, value in given.items():
        monkeypatch.setattr(sys.modules["__main__"], name, value, raising=False)
    p = Parameters("model", own=bool, draws=int, cut=float | None, by=list[str])
    assert dict(**p) == {"model": 7, "own": False, "draws": 20, "cut": None, "by": ["007", "no"]}
    monkeypatch.setattr(sys.modules["__main__"], "own", "yes")
    assert p.own is True
    with pytest.raises(InputError, match="model must be true or false, not 7"):
        Parameters(model=bool)
