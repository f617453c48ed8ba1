"""What a report and the index show, and in which order, for a notebook of the user's own."""

import re

import pytest
from nbformat import v4, write

from support import shell

pytestmark = pytest.mark.slow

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
report.save("x", "a b.csv")
if models:
    runs = pd.DataFrame({{"model": models, "folder": [f"outputs/s/scores/{{m}}" for m in models]}})
    report.bullets(["Many words."] * 50, headline=True)
    report.say("The answer.", headline=True)
    report.table(runs[["model"]], "summary", headline=True)
    report.table(pd.DataFrame({{"sentence1": ["Restricted words"]}}), "examples", headline=True)
    report.save(runs, "runs.csv")
    report.save("x", "paper/methods.md")
print("/home/ann/my env/lib/x.py:3: Careful\n\r 50%|##")
"""
STUDY = """
steps:
  diagnose: {notebook: mine, grid: {run: [outputs/s/scores/weak, outputs/s/scores/strong]}}
  compare: {notebook: mine, after: [], parameters: {models: [strong, weak]}}
  broken: {notebook: mine, after: [], parameters: {source: /home/ann/texts/absent.csv}}
"""


def code(source, *tags):
    return v4.new_code_cell(source, metadata={"tags": list(tags)})


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    cells = [
        v4.new_markdown_cell("# Is it good?\n\nThe method. See [the next](03_compare.ipynb)."),
        code('models = []\nrun = ""\nsource = ""\noutput_dir = ""', "parameters"),
        code(START),
        v4.new_markdown_cell("## Only the finding"),
        code('report.link("The finding", "../other/report.html")', "headline"),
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
    shell("python -m paws_utils run s.yaml > printed.txt || true", folder)
    assert "3 done, 1 failed" in (folder / "printed.txt").read_text()
    return folder / "outputs" / "s"


def assert_once_and_in_order(page, *texts):
    body = page.partition("<body>")[2]
    assert [body.count(text) for text in texts] == [1] * len(texts)
    assert sorted(texts, key=body.index) == list(texts)


def test_a_report_opens_with_its_answer_and_shows_nothing_twice(study):
    page, title = (study / "compare" / "report.html").read_text(), "&lt;bow&gt; on sample"
    assert re.search("<title>(.*)</title>", page)[1] == title
    assert_once_and_in_order(
        page,
        *('href="../index.html"', title, "The finding", 'alt="pr curves"', TERMS, "The method."),
        *("A detail", 'alt="other plot"', 'href="a%20b.csv"', 'href="paper/methods.md"'),
    )
    assert ".../lib/x.py:3: Careful" in page
    assert not re.search(r"hidden_code|An exercise|Only the finding|Its prose|03_compare", page)
    assert not re.search(r"/home|50%\|", page)


def test_the_index_gives_the_comparison_then_the_best_models_diagnosis(study):
    page, in_lab = ((study / name).read_text() for name in ("index.html", "index.ipynb"))
    shown = ["compare", "diagnose/outputs-s-scores-strong"]
    assert re.findall(r'<h2[^>]*><a href="([^"]+)/report.html', page) == shown
    assert re.findall(r'<h2[^>]*><a href=\\"([^"]+)/report.ipynb', in_lab) == shown
    assert_once_and_in_order(
        page,
        *(TERMS, ".../texts/absent.csv", "Contents", 'href="compare/summary.csv"'),
        *('href="compare/paper/methods.md"', "other reports of this kind", 'id="All-reports"'),
    )
    assert set(re.findall(r'href="#([^"]+)', page)) == set(re.findall(r' id="([^"]+)', page))
    assert 'href="compare/../other/report.html">The finding' in page
    assert "report.html" not in in_lab
    assert not re.search(r"/home|Restricted words|\bmine\b", page)


def test_the_terminal_keeps_the_papers_table_when_it_leaves_out_text(study):
    printed = (study.parents[1] / "printed.txt").read_text()
    assert "The answer.\nModel\nstrong\nweak\n... and more in the report" in printed
