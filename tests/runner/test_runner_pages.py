"""What a report and the index show, and in which order, for a notebook of the user's own."""

import re

import pytest
from nbformat import v4, write

from support import shell

TERMS = "The text may not be shared."
START = """
import pandas as pd
from matplotlib.figure import Figure
from paws_utils.report import Report

report = Report(output_dir)
report.title("<bow> on sample")
report.say("A detail")
hidden_code = pd.read_csv(source) if source else None
"""
PLOTS = rf"""
report.figure(Figure((1, 1)), "other_plot")
report.figure(Figure((1, 1)), "pr_curves", headline=True)
report.restrict("{TERMS}")
report.save("x", file)
print("/home/ann/my env/lib/x.py:3: Careful\n\r 50%|##")
"""
STUDY = """
steps:
  data: {notebook: mine}
  compare: {notebook: mine, after: [], parameters: {file: leaderboard.csv}}
  broken: {notebook: mine, after: [], parameters: {source: /home/ann/texts/absent.csv}}
"""


def code(source, *tags):
    return v4.new_code_cell(source, metadata={"tags": list(tags)})


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    cells = [
        v4.new_markdown_cell("# Is it good?\n\nThe method. See [the next](03_compare.ipynb)."),
        code('file = "a b.csv"\nsource = ""\noutput_dir = ""', "parameters"),
        code(START),
        v4.new_markdown_cell("## Only the finding"),
        code('report.link("The finding", "../data/report.html")', "headline"),
        v4.new_markdown_cell("## Not for this run\n\nIts prose."),
        code("report.say([])"),
        code('report.say("An exercise")', "lab-only"),
        v4.new_markdown_cell("## Plots"),
        code(PLOTS),
        code("report.finish()"),
    ]
    kernel = {"name": "python3", "display_name": "Python", "language": "python"}
    folder = tmp_path_factory.mktemp("pages")
    write(v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), folder / "mine.ipynb")
    (folder / "s.yaml").write_text(STUDY)
    assert "2 done, 1 failed" in shell("python -m paws_utils run s.yaml || true", folder)
    return folder / "outputs" / "s"


def assert_once_and_in_order(page, *texts):
    body = page.partition("<body>")[2]
    assert [body.count(text) for text in texts] == [1] * len(texts)
    assert sorted(texts, key=body.index) == list(texts)


def test_a_report_opens_with_its_answer_and_shows_nothing_twice(study):
    page, title = (study / "data" / "report.html").read_text(), "&lt;bow&gt; on sample"
    assert re.search("<title>(.*)</title>", page)[1] == title
    assert_once_and_in_order(
        page,
        *('href="../index.html"', title, TERMS, "The finding", 'alt="pr curves"', "The method."),
        *("A detail", 'alt="other plot"', 'href="a%20b.csv"'),
    )
    assert ".../lib/x.py:3: Careful" in page
    assert not re.search(r"hidden_code|An exercise|Only the finding|Its prose|03_compare", page)
    assert not re.search(r"/home|50%\|", page)


def test_the_index_opens_with_the_comparison_and_ends_with_the_runs(study):
    page, in_lab = ((study / name).read_text() for name in ("index.html", "index.ipynb"))
    assert re.findall(r'<h2><a href="(\w+)/report.html', page) == ["compare", "data"]
    assert re.findall(r'<h2><a href=\\"(\w+)/report.ipynb', in_lab) == ["compare", "data"]
    assert_once_and_in_order(page, '<h2><a href="compare', "<h2>Runs", ".../texts/absent.csv")
    assert 'href="compare/../data/report.html">The finding' in page
    assert "report.html" not in re.sub(r"<details>.*?</details>", "", in_lab)
    assert page.count('alt="pr curves"') == 2
    assert TERMS not in page
    assert "/home" not in page
