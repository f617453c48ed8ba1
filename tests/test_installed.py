"""The kit as a new user meets it: installed from a wheel, and seen in a real browser."""

import json
import re
import secrets
import shutil
import socket
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote, urlparse

import pandas as pd
import pytest

import paws_utils as paws
from paws_utils.diagnosis import confident_errors, error_browser
from paws_utils.report import Report
from support import ROOT, require, shell, wait_until

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    """Install a wheel with the lowest versions that it allows, and run the quickstart there."""
    require(find_spec("build") and find_spec("uv"), "needs the dev extra, and uv")
    folder = tmp_path_factory.mktemp("installed")
    shell(f"python -m build --installer uv --outdir dist '{ROOT}'", folder)
    shell(f"uv venv --python '{sys.executable}' env", folder)
    scripts = folder / "env" / "bin"
    # A newer Python has no wheels of some of the lowest versions, and gets the first that it has.
    lowest = f"--resolution lowest-direct --only-binary :all: -r '{ROOT}/pyproject.toml'"
    shell(f"uv pip install --python '{scripts}/python' {lowest} dist/*.whl", folder)
    where = shell(
        "python -c 'import paws_utils as p; print(p.__file__)'", folder, scripts, PYTHONPATH=""
    )
    assert where.startswith(str(folder / "env"))
    command = "paws-eval init ws && cd ws && paws-eval run parameters/quickstart.yaml"
    printed = shell(command, folder, scripts, PAWS_CACHE_DIR=str(folder / "cache"), PYTHONPATH="")
    assert "Runs: 9 done" in printed
    assert re.search(r"(?m)^edits .*83\.3", printed)
    return folder / "ws"


@pytest.fixture
def page():
    require(shutil.which("chromium") and find_spec("playwright"), "needs chromium and playwright")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1300, "height": 900})
        page.set_default_timeout(60_000)
        yield page
        browser.close()


def test_reports_stand_alone_with_no_request_error_or_dead_link(workspace, page):
    troubles = []
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
    page.route(
        re.compile("^(?!file:|data:)"),
        lambda route: (troubles.append(route.request.url), route.abort()),
    )
    index = workspace / "outputs" / "quickstart" / "index.html"
    reports, linked = sorted(index.parent.rglob("report.html")), set()
    assert len(reports) == 9
    for file in [index, *reports]:
        page.goto(file.as_uri())
        for link in page.eval_on_selector_all("a", "links => links.map(link => link.href)"):
            linked.add(Path(unquote(urlparse(link).path)))
        text = page.inner_text("body")
        assert "model-written and model-labelled" in text
        assert not re.search(r"\wWarning:|Traceback|report\.table|\bnan\b", text)
        assert str(workspace.parent) not in text
        assert not re.search(r"\b\d\d_[a-z]{4}|output_dir|data_dir", text), file
        assert file == index or page.locator("img").count()
        assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert not troubles
    assert set(reports) <= linked
    assert not [path for path in linked if not path.exists()]


def test_a_name_leads_to_its_report_and_that_to_its_errors_and_files(workspace, page):
    study = workspace / "outputs" / "quickstart"
    page.goto((study / "index.html").as_uri())
    for name in ("pr_curves.png", "summary.csv", "paper/summary.tex", "paper/methods.md"):
        link = page.locator(f"a[href$='{name}']:visible").first.evaluate("link => link.href")
        assert link == (study / "compare" / name).as_uri()
    page.locator(".answer td").get_by_role("link", name="bow").first.click()
    assert page.url == (study / "scores" / "bow" / "report.html").as_uri()
    page.locator(".answer a[href='errors.html']").click()
    assert page.locator("tbody tr:visible").count() == len(
        paws.load_run(study / "scores" / "bow").errors()
    )
    page.get_by_role("link", name="Back to the report").click()
    assert page.url == (study / "scores" / "bow" / "report.html").as_uri()

    page.goto((study / "index.html").as_uri())
    page.locator("a[href^='diagnose/report.html#']").first.click()
    page.wait_for_url("**/diagnose/report.html#*")
    assert 0 < page.locator(".paws-errors input").bounding_box()["y"] < 900


@pytest.fixture(scope="module")
def long_names(workspace):
    """Compare models with names from the Hub on five data sets, and give the study's folder."""
    names = {
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "bow",
        "MoritzLaurer/DeBERTa_v3_large_mnli_fever_anli_ling_wanli": "edits",
    }
    pairs = paws.load_pairs("sample").pairs.drop(columns="group")
    for number in range(5):
        pairs[number * 5 :].to_csv(file := workspace / f"set{number}.csv", index=False)
        for name, model in names.items():
            train = "sample/train" * (model == "edits")
            run = paws.evaluate(model, file, name=name, train=train, resamples=20)
            run.save(workspace / "runs" / str(number) / model)
    steps = {
        step: {"notebook": "03_compare", "parameters": {"runs": runs, "resamples": 50}}
        for step, runs in {"one": "runs/0", "five": "runs"}.items()
    }
    (workspace / "long.yaml").write_text(json.dumps({"output_dir": "outputs/long", "steps": steps}))
    shell("python -m paws_utils run long.yaml", workspace)
    return workspace / "outputs" / "long"


def test_a_phone_shows_a_long_name_with_its_accuracy_and_sentences_in_lines(long_names, page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((long_names / "index.html").as_uri())
    one, five = page.locator(".answer").all()
    for table in (one.locator("table").first, five.locator("table").first):
        for row in table.locator("tbody tr").all():
            name, accuracy = row.locator("td").all()[:2]
            assert re.match(r"[\d.]+", accuracy.inner_text())
            assert name.bounding_box()["x"] >= 0
            assert accuracy.evaluate("cell => cell.getBoundingClientRect().right") <= 390
    words_a_line = """[...document.querySelectorAll('td')].flatMap(cell => {
        const range = new Range(), words = cell.innerText.split(' ').length;
        range.selectNodeContents(cell);
        const lines = new Set([...range.getClientRects()].map(box => box.top)).size;
        return words > 7 && lines ? [words / lines] : [] })"""
    for name in ("long/one", "quickstart/data/sample", "quickstart/diagnose"):
        page.goto((long_names.parent / name / "report.html").as_uri())
        assert min(page.evaluate(words_a_line)) > 2, name


def test_nothing_is_cut_off_or_split_on_paper_or_on_a_phone(long_names, page):
    sticking_out = """[...document.querySelectorAll('body *')].filter(element =>
        element.getBoundingClientRect().right > innerWidth + 1
        || element.clientHeight && getComputedStyle(element).overflowY != 'visible'
           && element.scrollHeight > element.clientHeight + 1).map(element => element.tagName)"""
    split = """[...document.querySelectorAll('td, th')].flatMap(cell => [...cell.childNodes])
        .filter(node => node.nodeType == Node.TEXT_NODE)
        .flatMap(node => [...node.data.matchAll(/[<-]?\\d[\\d.,]*|\\p{L}+/gu)].filter(word => {
            const range = new Range();
            range.setStart(node, word.index + (word[0][0] == '-' && word.index > 0));
            range.setEnd(node, word.index + word[0].length);
            return range.getClientRects().length > 1 }).map(word => word[0]))"""
    for file in long_names.parent.rglob("*.html"):
        page.goto(file.as_uri())
        page.emulate_media(media="print")
        page.set_viewport_size({"width": 688, "height": 1000})  # A4, less the margins
        assert not page.evaluate(sticking_out), file
        assert not page.evaluate(split), file
        page.emulate_media(media="screen")
        page.set_viewport_size({"width": 390, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), file


def test_pages_follow_a_dark_preference_but_not_on_paper(workspace, page):
    def brightness(part):
        colour = page.evaluate(f"getComputedStyle(document.body).{part}")
        return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3

    for name in ("index.html", "scores/bow/report.html", "scores/bow/errors.html"):
        page.goto((workspace / "outputs" / "quickstart" / name).as_uri())
        page.emulate_media(media="screen", color_scheme="dark")
        assert brightness("backgroundColor") < 50 < 200 < brightness("color")
        page.emulate_media(media="print")
        assert brightness("color") < 50 < 200 < brightness("backgroundColor")


def test_the_search_counts_and_reaches_all_errors_and_stays_after_back(page, tmp_path):
    texts = ["To Oslo."] * 423 + ["L’été à Tromsø, “dit”-il."] + ["Elsewhere."] * 3843
    pairs = pd.DataFrame({"sentence1": texts[::-1], "sentence2": "Home.", "rule": "swap"})
    pairs.loc[7, "rule"] = "negate"
    scores = pd.DataFrame({"id": pairs.index.astype(str), "label": 0, "score": 0.9})
    scores.loc[:9, ["label", "score"]] = 1, 0.1
    report = Report(tmp_path)
    report.save(error_browser(confident_errors(scores, pairs)), "errors.html")
    report.finish()
    page.goto((tmp_path / "errors.html").as_uri())
    rows, count = page.locator("tbody tr:not([hidden])"), page.get_by_role("status")
    assert rows.count() == 200
    searches = {"l'ete TROMSO": 1, '"dit"': 1, "negate": 1, "false": 0, "0.9": 0, "77": 1}
    for words, found in searches.items():
        page.fill("input", words)
        assert rows.count() == found, words
    page.fill("input", "")
    page.select_option("select", "false no")
    assert rows.count() == 10
    page.select_option("select", "")

    page.fill("input", "Oslo")
    page.goto((tmp_path / "run.json").as_uri())
    page.go_back()
    count.get_by_text("423 of 4,267 match 'Oslo'. The first 200 are shown.").wait_for(timeout=9000)
    page.get_by_role("button", name="Show the other 223").click()
    page.emulate_media(media="print")
    assert count.is_visible()
    assert count.inner_text() == "423 of 4,267 match 'Oslo'."
    assert page.locator("tbody tr:visible").count() == 423


@pytest.fixture
def open_in_lab(workspace, page, tmp_path, monkeypatch):
    """Start JupyterLab in the workspace, and give a function that opens a file in it."""
    for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port, token = probe.getsockname()[1], secrets.token_hex()
    flags = [
        *(
            "--no-browser",
            "--allow-root",
            "--expose-app-in-browser",
            "--ip=127.0.0.1",
            f"--port={port}",
        ),
        f"--IdentityProvider.token={token}",
        # These would go to the network.
        *("--LabApp.news_url=None", "--LabApp.extension_manager=readonly"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]

    def is_listening():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    def open_file(path):
        page.goto(f"http://127.0.0.1:{port}/lab/tree/{path}?token={token}&reset")

    command = [sys.executable, "-m", "paws_utils", "lab", *flags]
    with subprocess.Popen(command, cwd=workspace / "notebooks") as server:
        try:
            wait_until(is_listening)
            yield open_file
        finally:
            server.kill()  # Asked to end while a kernel starts, it can hang. Kernels follow it.


def test_the_index_leads_to_the_reports_inside_jupyterlab(page, open_in_lab):
    open_in_lab("outputs/quickstart/index.html")
    page.frame_locator(".jp-HTMLViewer iframe").get_by_text("index.ipynb").wait_for()
    open_in_lab("outputs/quickstart/index.ipynb")
    page.locator("h2 a[href*='compare/report.ipynb']").click()
    is_open = "jupyterapp.shell.currentWidget.context.path == 'outputs/quickstart/{}'".format
    page.wait_for_function(is_open("compare/report.ipynb"))
    page.get_by_role("link", name="Back to the study's index").click()
    page.wait_for_function(is_open("index.ipynb"))


def test_jupyterlab_runs_all_and_again_with_a_changed_parameter(workspace, page, open_in_lab):
    def run_all(expected):
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        shown = page.evaluate("JSON.stringify(jupyterapp.shell.currentWidget.model.toJSON())")
        assert '"output_type":"error"' not in shown
        metrics = (workspace / "outputs" / "02_score" / "metrics.json").read_text()
        assert f"{expected} on sample/test" in shown
        assert f'"name": "{expected}"' in metrics

    open_in_lab("notebooks/02_score.ipynb")
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
    )
    run_all("bow")
    page.evaluate("jupyterapp.shell.currentWidget.content.scrollToItem(2)")
    page.locator(".cm-line", has_text='output_dir = "outputs').click()
    page.keyboard.press("End")
    page.keyboard.insert_text("\nmodel = lambda first, second: len(first) == len(second)")
    run_all("function <lambda>")

    def follow(name, path):
        page.locator(".jp-Notebook:visible").get_by_role("link", name=name).last.click()
        page.wait_for_function(f"jupyterapp.shell.currentWidget.context.path == '{path}'")

    book = page.evaluate_handle("jupyterapp.shell.currentWidget.content")
    book.evaluate("book => book.scrollToItem(book.widgets.length - 1)")
    follow("scores.csv", "outputs/02_score/scores.csv")
    open_in_lab("notebooks/06_agreement.ipynb")
    follow("layouts", "docs/ratings.md")
