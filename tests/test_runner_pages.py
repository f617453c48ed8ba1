"""What a report and the index show, and in which order. The notebooks here are never executed."""

import json
import re

from nbformat import v4, write

from paws_utils._runner.pages import index_pages, report_page
from paws_utils._runner.study import Study
from paws_utils._runner.tasks import Outcome, Task

TERMS = "The text may not be shared."


def said(text, *tags):
    data = {"text/plain": text, "text/html": f"<p>{text}</p>"}
    return v4.new_output("display_data", data, metadata={"tags": list(tags)})


def figure(alt, *tags):
    data = {"text/plain": alt, "image/png": "AAAA"}
    return v4.new_output("display_data", data, metadata={"tags": list(tags)})


def notebook():
    plots = [figure("other plot"), figure("pr curves", "headline")]
    warning = v4.new_output("stream", text="/home/ann/my env/lib/x.py:3: Careful\n\r 50%|##")
    cells = [
        v4.new_markdown_cell("# Is it good?\n\nThe method. See [the next](03_compare.ipynb)."),
        v4.new_code_cell(
            "hidden code", outputs=[said("<bow> on sample", "title"), said("A detail")]
        ),
        v4.new_markdown_cell("## Only the finding"),
        v4.new_code_cell(outputs=[said("The finding")], metadata={"tags": ["headline"]}),
        v4.new_markdown_cell("## Not for this run\n\nIts prose."),
        v4.new_code_cell(),
        v4.new_code_cell(outputs=[said("An exercise")], metadata={"tags": ["lab-only"]}),
        v4.new_markdown_cell("## Plots"),
        v4.new_code_cell(outputs=[*plots, said(f"Warning: {TERMS}", "headline"), warning]),
        v4.new_code_cell(outputs=[said("An exercise")], metadata={"tags": ["lab-only"]}),
    ]
    return v4.new_notebook(cells=cells)


def finished(folder, step, files):
    task = Task(step, step, ".", folder, folder / "n.ipynb", {})
    task.folder.mkdir()
    for name in files:
        (task.folder / name).touch()
    (task.folder / "run.json").write_text(json.dumps({"files": files}))
    (task.folder / "DO_NOT_SHARE.txt").write_text(TERMS + "\n")
    write(notebook(), task.folder / "report.ipynb")
    return task


def assert_once_and_in_order(page, *texts):
    body = page.partition("<body>")[2]
    assert [body.count(text) for text in texts] == [1] * len(texts)
    assert sorted(texts, key=body.index) == list(texts)


def test_a_report_opens_with_its_answer_and_shows_nothing_twice(tmp_path):
    page = report_page(notebook(), finished(tmp_path, "scores", ["a b.csv"]))
    title = "&lt;bow&gt; on sample"
    assert re.search("<title>(.*)</title>", page)[1] == title
    assert_once_and_in_order(
        page,
        *('href="../index.html"', title, "The finding", 'alt="pr curves"', "The method."),
        *("A detail", 'alt="other plot"', 'href="a%20b.csv"'),
    )
    assert TERMS in page
    assert "Its prose" not in page
    assert ".../lib/x.py:3: Careful" in page
    assert not re.search(r"hidden code|An exercise|Only the finding|03_compare|/home|50%\|", page)


def test_the_index_opens_with_the_comparison_and_ends_with_the_runs(tmp_path):
    data = finished(tmp_path, "data", [])
    compare = finished(tmp_path, "compare", ["leaderboard.csv"])
    failed = Task("broken", "broken", ".", tmp_path, tmp_path, {})
    outcomes = {data: Outcome("done"), compare: Outcome("done"), failed: Outcome("failed", "Why")}
    page, in_lab = index_pages(Study(tmp_path, warnings=["seed = 7"]), outcomes).values()
    assert re.findall(r'<h2><a href="(\w+)/report.html', page) == ["compare", "data"]
    assert re.findall(r'<h2><a href=\\"(\w+)/report.ipynb', in_lab) == ["compare", "data"]
    assert_once_and_in_order(page, "seed = 7", '<h2><a href="compare', "<h2>Runs", "Why")
    assert page.count('alt="pr curves"') == 2
    assert TERMS not in page
