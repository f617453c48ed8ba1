"""The kit as a new user meets it: installed from a wheel, and seen in a real browser."""

import re
import secrets
import shutil
import socket
import subprocess
import sys
import sysconfig
import venv
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote, urlparse

import pandas as pd
import pytest

from support import ROOT, require, shell, wait_until

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    """Install a wheel in a new environment that borrows the libraries, and run the quickstart."""
    require(find_spec("build"), "needs the dev extra")
    folder = tmp_path_factory.mktemp("installed")
    shell(f"python -m build --outdir dist '{ROOT}'", folder)
    venv.create(folder / "env")
    scripts = folder / "env" / "bin"
    shell(f"pip --python '{scripts}/python' install --no-deps dist/*.whl", folder)
    (site,) = folder.glob("env/lib/*/site-packages")
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    (folder / "env" / "share").symlink_to(Path(sys.prefix, "share"))
    assert shell(
        "python -c 'import paws_utils as p; print(p.__file__)'", folder, scripts
    ).startswith(str(site))
    command = "paws-eval init ws && cd ws && paws-eval run parameters/quickstart.yaml"
    printed = shell(command, folder, scripts, PAWS_CACHE_DIR=str(folder / "cache"))
    assert re.search(r"edits +sample/train +0\.\d{3}", printed)
    return folder / "ws"


@pytest.fixture
def page():
    require(shutil.which("chromium") and find_spec("playwright"), "needs chromium and playwright")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1300, "height": 900})
        page.set_default_timeout(180_000)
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
        assert file == index or page.locator("img").count()
        assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert not troubles
    assert set(reports) <= linked
    assert not [path for path in linked if not path.exists()]


def test_errors_can_be_filtered_in_the_static_report(workspace, page):
    page.goto((workspace / "outputs" / "quickstart" / "diagnose" / "report.html").as_uri())
    rows = page.locator(".paws-errors tbody tr:visible")
    everything = rows.count()
    page.select_option(".paws-errors select", "false no")
    assert 0 < rows.count() < everything
    assert all("false no" in text for text in rows.all_inner_texts())
    page.fill(".paws-errors input", "no-such-word")
    assert rows.count() == 0


def test_nothing_is_cut_off_on_paper_or_on_a_phone(workspace, page):
    sticking_out = """[...document.querySelectorAll('body *')].filter(element =>
        element.getBoundingClientRect().right > innerWidth + 1
        || element.clientHeight && getComputedStyle(element).overflowY != 'visible'
           && element.scrollHeight > element.clientHeight + 1).map(element => element.tagName)"""
    for file in (workspace / "outputs" / "quickstart").rglob("*.html"):
        page.goto(file.as_uri())
        page.emulate_media(media="print")
        page.set_viewport_size({"width": 688, "height": 1000})  # A4, less the margins
        assert not page.evaluate(sticking_out), file
        page.emulate_media(media="screen")
        page.set_viewport_size({"width": 390, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), file


def test_the_search_finds_an_error_beyond_those_shown(page):
    from paws_utils.diagnosis import error_browser

    texts = {"sentence1": [f"The cat{n} sat." for n in range(300)], "sentence2": "A dog sat."}
    errors = pd.DataFrame({"id": "1", "error": "false yes", "score": 0.9, **texts})
    page.set_content(error_browser(errors).data)
    rows = page.locator("tbody tr:visible")
    assert rows.count() == 200
    page.fill("input", "CAT299 dog")
    assert rows.count() == 1
    assert "Showing 1 of 1 errors" in page.inner_text("p")
    page.fill("input", "")
    assert rows.count() == 200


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

    with subprocess.Popen([sys.executable, "-m", "jupyterlab", *flags], cwd=workspace) as server:
        try:
            wait_until(is_listening)
            yield open_file
        finally:
            server.terminate()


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
