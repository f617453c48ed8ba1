"""The errors as a table and as a page."""

import html
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paws_utils import evaluate, load_pairs, load_run
from paws_utils.diagnosis import confident_errors, error_browser
from paws_utils.report import Report
from support import require


def errors_of(first, second, **columns):
    """Pairs that are all wrongly accepted."""
    pairs = pd.DataFrame({"sentence1": first, "sentence2": second, **columns})
    scores = pd.DataFrame({"id": pairs.index.astype(str), "label": 0, "score": 0.9})
    return confident_errors(scores, pairs)


def test_moved_words_are_told_from_changed_ones():
    errors = errors_of(["Rain on the hills feeds rivers"], ["Rivers on the slopes feeds rain"])
    assert errors.loc[0, ["moved", "changed"]].tolist() == [
        "Rain rivers Rivers rain",
        "hills slopes",
    ]
    assert "<u>Rain</u> on the <b>hills</b> feeds <u>rivers</u>" in error_browser(errors).data


def test_errors_come_surest_first_and_as_text():
    pairs = pd.DataFrame({"sentence1": ["<script>a b", "c", "d", "e"], "sentence2": "b a <script>"})
    pairs["<script>"] = ["<script>", "", "", ""]
    scores = pd.DataFrame(
        {"id": ["<i>", "2", "3", "4"], "label": [0, 1, 1, 1], "score": [0.6, 0.1, np.nan, 0.9]}
    )
    errors = confident_errors(scores, pairs)
    assert errors["error"].tolist() == ["false no", "false yes", "unanswered"]
    page = error_browser(errors).data
    assert page.count("<script") == 1
    assert "&lt;i&gt;" in page


@settings(max_examples=40, deadline=None, derandomize=True)
@given(*[st.text("ab A<>&'\"é中.", max_size=20)] * 2)
def test_the_marks_leave_the_sentences_as_they_are(first, second):
    page = error_browser(errors_of([first], [second])).data
    cell = re.search("<td>0.900</td><td>(.*)</td>", page)[1]
    shown = re.sub("</?[ub]>", "", cell).split(" <br>")
    assert not re.search("[<>]", "".join(shown))
    assert list(map(html.unescape, shown)) == [first, second]


def test_a_page_without_rows_holds_no_sentence():
    errors = errors_of(["secret"], ["private"])
    assert not re.search("secret|private", error_browser(errors, rows=0).data)
    assert "0 errors" in error_browser(errors.head(0)).data


def test_a_stored_runs_errors_are_at_its_threshold_in_its_own_units(tmp_path):
    pairs = load_pairs("sample").pairs
    logits = np.linspace(-2, 8, len(pairs))
    evaluate(logits, "sample", options={"kind": "logit"}, threshold=3, resamples=5).save(tmp_path)
    run = load_run(tmp_path)
    errors = confident_errors(
        run.scores, pairs.assign(logit=-logits), threshold=run.score_threshold
    )
    expected = pd.Series(logits, pairs["id"])[((logits >= 3) != pairs["label"]).to_numpy()]
    assert errors.set_index("id")["logit"].to_dict() == pytest.approx(expected.to_dict())
    assert errors["logit (own column)"].tolist() == pytest.approx(-errors["logit"])
    page = error_browser(errors.head(3)).data
    assert "a logit of 3 or more" in page
    assert f"<td>{errors['logit'][0]:.3f}</td>" in page


def test_a_distance_is_accepted_up_to_its_threshold():
    scores = pd.DataFrame({"id": ["a", "b"], "label": 0, "score": [0.9, 0.8]})
    scores.attrs["scale"] = {"reverse": True}
    errors = confident_errors(scores, scores.assign(sentence1="x", sentence2="y"), threshold=0.85)
    assert errors["distance"].tolist() == pytest.approx([0.1])
    assert "a distance of 0.15 or less" in error_browser(errors).data


@pytest.mark.slow
def test_the_error_list_loads_no_statistics():
    code = "from paws_utils.diagnosis import error_browser; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "paws_utils.diagnosis._errors" in loaded
    assert not {"sklearn", "scipy.stats", "paws_utils.diagnosis._slices"} & set(loaded)


@pytest.mark.slow
def test_the_page_in_a_browser(tmp_path):
    require(shutil.which("chromium") and find_spec("playwright"), "needs chromium and playwright")
    from playwright.sync_api import sync_playwright

    texts = ["The women 's team , I do n't know ( 1990 ) .", "The men's team."] + ["Other."] * 300
    urls = [f"https://example.org/{'x' * 300}/{letter}" for letter in "ab" * 151]
    report = Report(tmp_path)
    report.save(error_browser(errors_of(texts, "Home.", source=urls)), "errors.html")
    report.finish()
    searches = {
        "women's": ["0"],
        "women ’s": ["0"],
        "don't team, (1990)": ["0"],
        "men's": ["0", "1"],
        "277": ["277"],
        "source": [],
        "x/b men": ["1"],
    }
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto((tmp_path / "errors.html").as_uri())
        for width in (1200, 390):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert page.locator("td:last-child").first.bounding_box()["width"] > 0.7 * width
        for words, ids in searches.items():
            page.fill("input", words)
            assert page.locator("tr:not([hidden]) td:first-child").all_inner_texts() == ids, words
