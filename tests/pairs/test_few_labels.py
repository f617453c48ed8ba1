"""The sheet of pairs to label, and 12_few_labels against scikit-learn and exact distributions."""

import json
import shutil

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import betabinom
from sklearn.metrics import accuracy_score, precision_score, recall_score

import paws_utils as paws
from lab_support import LAST, Lab
from paws_utils.pairs import (
    collect_labels,
    draw_to_label,
    estimate_from_labels,
    load_sentences,
    threshold_from_labels,
)
from support import ROOT, require, run_notebook, shell

TEXTS = ["=1+1", "é, 猫", 'a "b"\nc', "_x0041_", "'x"]
LOG = pd.DataFrame({"id": [f"{n:03}" for n in range(40)], "sentence1": TEXTS * 8})
LOG["sentence2"] = "pair " + LOG["id"]


def collect(folder, budget=10, log=LOG, seed=0, **options):
    draw = pd.DataFrame({"turn": np.random.default_rng(seed).permutation(len(log)) + 1})
    given = {"model": f"m{seed}", "threshold": 0.5, "budget": budget, "output_dir": folder}
    return collect_labels(paws.load_pairs(log), draw, **given, **options)


def labels(found, log=LOG):
    return found.draw["label"].set_axis(log["id"]).dropna().to_dict()


def read(folder):
    header, *rows = openpyxl.load_workbook(folder / "to_label.xlsx").worksheets[0].values
    return pd.DataFrame(rows, columns=header, dtype=object)


def fill(folder, answers):
    """Type labels into the sheet's first rows, and return them by id."""
    book = openpyxl.load_workbook(folder / "to_label.xlsx")
    for row, answer in enumerate(answers, 2):
        book.worksheets[0].cell(row, 4).value = answer
    book.save(folder / "to_label.xlsx")
    return read(folder).set_index("id")["label"].dropna().to_dict()


def test_the_sheet_is_shuffled_hides_the_draw_and_has_a_drop_down(tmp_path):
    turns, sheet = collect(tmp_path).draw["turn"].set_axis(LOG["id"]), read(tmp_path)
    assert list(sheet) == ["id", "sentence1", "sentence2", "label", "drawn_by"]
    assert sorted(turns[sheet["id"]]) == list(range(1, 11)) != list(turns[sheet["id"]])
    assert sheet["drawn_by"].nunique() == 1
    book = openpyxl.load_workbook(tmp_path / "to_label.xlsx")
    (check,) = book.worksheets[0].data_validations.dataValidation
    assert (check.type, check.formula1, str(check.sqref)) == ("list", '"1,0"', "D2:D11")


def test_a_larger_budget_keeps_every_label_and_a_current_sheet_is_left_alone(tmp_path):
    collect(tmp_path)
    given, before = fill(tmp_path, [1, 0, None, 1]), read(tmp_path)
    content = (tmp_path / "to_label.xlsx").read_bytes()
    assert "Only 3 of the 10" in collect(tmp_path, budget=5).warnings[0]
    assert (tmp_path / "to_label.xlsx").read_bytes() == content
    found = collect(tmp_path, budget=25, log=LOG[::-1], seed=1)
    assert (labels(found, LOG[::-1]), found.model) == (given, "m0")
    assert read(tmp_path).head(10).equals(before)
    assert set(read(tmp_path)["id"]) == set(LOG[::-1]["id"][found.draw["turn"].to_numpy() <= 25])
    assert [path.read_bytes() for path in tmp_path.glob("earlier_sheets/*")] == [content]


@pytest.mark.parametrize("program", ["pandas", pytest.param("soffice", marks=pytest.mark.slow)])
def test_a_sheet_comes_back_sorted_half_done_and_as_csv(tmp_path, program):
    collect(folder := tmp_path / "out")
    blank, given = (folder / "to_label.xlsx").read_bytes(), fill(folder, [1, 0, 0, 1, 1])
    if program == "pandas":
        sheet = read(folder).sort_values("sentence2").astype({"id": int})
        sheet["sentence1"] = sheet["sentence1"].str.replace("_x005F_", "_")
        sheet.to_csv(folder / "to_label (1).csv", sep=";", index=False)
    else:
        require(shutil.which("soffice"), "needs LibreOffice")
        office = f"soffice -env:UserInstallation=file://{tmp_path}/profile --convert-to"
        for kind in ("ods", "'csv:Text - txt - csv (StarCalc):44,34,76'"):
            shell(f"{office} {kind} to_label.xlsx", folder)
    (folder / "to_label.xlsx").write_bytes(blank)
    assert labels(collect(folder)) == given == fill(folder, [])


def test_a_sheet_that_was_out_finds_its_draw_after_another_was_made(tmp_path):
    first = collect(tmp_path)
    given = fill(tmp_path, [1, 0])
    (tmp_path / "to_label.xlsx").rename(tmp_path / "away.xlsx")
    assert collect(tmp_path, seed=1).model == "m1"
    (tmp_path / "away.xlsx").rename(tmp_path / "Ann to_label.xlsx")
    found = collect(tmp_path, seed=1)
    assert labels(found) == given
    assert found.draw["turn"].equals(first.draw["turn"])


def test_saving_over_the_sheet_loses_no_label(tmp_path):
    collect(tmp_path)
    given = fill(tmp_path, [1, 0, 1])
    collect(tmp_path)
    changed = fill(tmp_path, [0, None, None])
    found = collect(tmp_path)
    assert labels(found) == given | changed == fill(tmp_path, [])
    assert "was 1" in found.warnings[0]
    assert "restored" in found.warnings[1]
    assert len(pd.read_csv(tmp_path / "accepted_labels.csv")) == 4
    (tmp_path / "to_label.xlsx").unlink()
    assert labels(collect(tmp_path, seed=1)) == given | changed


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"label": "maybe"}, "line 2, id '0.*', label 'maybe': It must be 1 or 0"),
        ({"label": 0}, "gives another label. Make them equal"),
        ({"sentence2": "other"}, "given for the sentence2 'other'.*sorted alone"),
        ({"id": "x", "sentence2": "other"}, "Nothing with this id"),
    ],
)
def test_a_faulty_label_is_named_and_nothing_changes(tmp_path, change, message):
    collect(tmp_path)
    fill(tmp_path, [1])
    read(tmp_path).head(1).assign(**change).to_csv(tmp_path / "to_label.csv", index=False)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    with pytest.raises(paws.InputError, match=message):
        collect(tmp_path, budget=20)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_a_column_that_a_person_adds_stays_when_the_budget_grows(tmp_path):
    collect(tmp_path)
    fill(tmp_path, [1, 0])
    book = openpyxl.load_workbook(tmp_path / "to_label.xlsx")
    for cell, value in {"F1": "comment", "F3": "Hard; 007", "G1": "score", "G11": 3}.items():
        book.worksheets[0][cell] = value
    book.save(tmp_path / "to_label.xlsx")
    before = read(tmp_path)
    collect(tmp_path, budget=20)
    assert read(tmp_path).head(10).equals(before)
    assert len(read(tmp_path)) == 20


def test_any_text_survives_the_round_trip_and_the_sheet_then_stays_untouched(tmp_path):
    pieces = [
        "=",
        "'",
        "-1",
        "0",
        "1.10",
        "e5",
        " | ",
        "\n",
        "\t",
        "\x0b",
        "é",
        "e\u0301",
        "猫",
        '"',
    ]
    pieces += ["_x000D_", "TRUE", "NA", "  ", "\u00a0", "😀", ",", "<b>"]
    generator = np.random.default_rng(0)
    texts = ["".join(generator.choice(pieces, generator.integers(1, 5))) for _ in range(240)]
    log = pd.DataFrame({"id": range(120), "sentence1": texts[:120], "sentence2": "x"}).astype(str)
    collect(tmp_path, 110, log)
    remarks = pd.Series([text.replace("\x0b", " ").strip() for text in texts[120:230]])
    copy = read(tmp_path)[["id"]].assign(label=[0, 1] * 55, remark=remarks)
    copy.to_parquet(tmp_path / "to_label.parquet")
    collect(tmp_path, 120, log)
    (tmp_path / "to_label.parquet").unlink()
    content = (tmp_path / "to_label.xlsx").read_bytes()
    assert labels(collect(tmp_path, 120, log), log) == copy.set_index("id")["label"].to_dict()
    assert (tmp_path / "to_label.xlsx").read_bytes() == content
    saved = pd.read_excel(tmp_path / "to_label.xlsx", engine="calamine", dtype=str, na_filter=False)
    assert saved["remark"].head(110).tolist() == remarks.tolist()


@pytest.mark.parametrize("label", [0, 1])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_marking_only_one_kind_of_pair_stops_and_asks(tmp_path, label, is_sorted):
    collect(tmp_path)
    given = fill(tmp_path, [None, label, label, None, label])
    if is_sorted:
        read(tmp_path).sort_values("label").to_csv(tmp_path / "to_label.csv", index=False)
        fill(tmp_path, [None] * 5)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    with pytest.raises(paws.InputError, match=f"(?s)2 rows.*write {1 - label} .*allow_one_label"):
        collect(tmp_path, budget=20)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before
    assert labels(collect(tmp_path, allow_one_label=True)) == given


def test_one_kind_of_label_from_the_top_down_passes_and_a_later_batch_is_checked_apart(tmp_path):
    collect(tmp_path)
    fill(tmp_path, [0, 0, 0])
    for _ in range(2):
        assert len(labels(collect(tmp_path, budget=20))) == 3
    fill(tmp_path, [0, 0, 0, *[1] * 7, None, 1, None, 1])
    with pytest.raises(paws.InputError, match="2 labels of 1 and none of 0"):
        collect(tmp_path, budget=20)


def test_another_notebook_marks_its_sheet_and_keeps_its_details_with_the_draw(tmp_path):
    log, options = LOG.assign(label=1), {"notebook": "audit", "stand_in": False}
    assert not labels(collect(tmp_path, log=log, details={"top": 5}, **options))
    fill(tmp_path, [1, 0])
    assert collect(tmp_path, log=log, seed=1, **options).details == {"top": 5}
    with pytest.raises(paws.InputError, match="audit weighs its labels"):
        paws.evaluate("bow", tmp_path / "to_label.xlsx", resamples=5)


def test_labels_serve_only_their_own_log_and_never_as_a_random_sample(tmp_path):
    collect(tmp_path)
    fill(tmp_path, [1, 0])
    with pytest.raises(paws.InputError, match="another log"):
        collect(tmp_path, log=LOG[1:])
    for sheet in (tmp_path / "to_label.xlsx", read(tmp_path)):
        for given in ({"dataset": sheet}, {"threshold_split": sheet}):
            with pytest.raises(paws.InputError, match=r"not a random sample.*12_few_labels"):
                paws.evaluate("bow", resamples=5, **given)


def test_unlabelled_pairs_load_unless_labels_are_needed():
    log = paws.load_pairs(LOG)
    assert list(log.pairs) == ["id", "sentence1", "sentence2", "group"]
    assert paws.load_scorer("edits", train="sample", options={"evaluate_on": [LOG]}).trained_on
    for pairs in (LOG, log):
        for given in ({"train": [pairs]}, {"threshold_split": pairs}):
            with pytest.raises(paws.InputError, match="label"):
                paws.evaluate("edits", resamples=5, **given)


def simulated(seed, size=4000, budget=300):
    """Return a log's true labels, and a draw in which `budget` of them are known."""
    generator = np.random.default_rng(seed)
    truth = pd.Series(generator.random(size) < 0.15).astype(int)
    draw = draw_to_label(expit(2 * truth - 1.5 + generator.normal(size=size)), 0.6, seed)
    return truth, draw.assign(label=truth.where(draw["turn"] <= budget))


def test_every_stratum_gets_labels_in_any_order_of_rows_and_unanswered_pairs_come_last():
    scores = pd.Series([np.nan, *np.linspace(0, 1, 999)], range(2000, 1000, -1))
    draw = draw_to_label(scores, 0.95, for_precision=True)
    assert sorted(draw["turn"]) == list(range(1, 1001))
    assert draw["stratum"].is_monotonic_decreasing  # The first score is NaN, and the others rise.
    assert (draw["stratum"] < 2).equals(scores >= 0.95)
    assert draw.query("turn <= 60")[
        "stratum"
    ].value_counts().sort_index().tolist() == pytest.approx([18, 18, 6, 6, 6, 7], abs=1)


def test_a_log_that_is_labelled_in_full_has_no_error_for_any_model():
    truth, draw = simulated(0, budget=4000)
    other = pd.Series(np.random.default_rng(1).choice([0, 1, np.nan], len(draw)))
    oracles = precision_score(truth, other == 1), recall_score(truth, other == 1)
    expected = [truth.mean(), *oracles, (other[truth == 0] == 1).mean(), (other == truth).mean()]
    assert np.allclose(estimate_from_labels(draw, other).T, expected)
    gap = estimate_from_labels(draw, truth, baseline=other)
    assert gap.loc["accuracy"].tolist() == pytest.approx([1 - expected[-1]] * 3)


@pytest.mark.parametrize("seed", range(3))
def test_a_threshold_is_found_up_to_the_interval_and_up_to_the_highest_promise(seed):
    _, draw = simulated(seed)
    scores = draw["score"]
    low = estimate_from_labels(draw, scores >= 0.6)["low"]["precision"]
    assert threshold_from_labels(draw, scores, 0.6, low)[0] <= 0.6
    none, highest = threshold_from_labels(draw, scores, 0.6, 0.999)
    assert none is None
    assert threshold_from_labels(draw, scores, 0.6, highest)[0] is not None
    assert threshold_from_labels(draw, scores, 0.6, highest + 1e-6) == (None, highest)


def test_a_threshold_that_accepts_only_labelled_pairs_needs_no_luck():
    scores = pd.Series(np.arange(20, 0, -1) / 20)
    draw = draw_to_label(scores, 0.1).assign(label=[1, 1, 0, 1, *[0] * 14, np.nan, np.nan])
    assert threshold_from_labels(draw, scores, 0.1, 0.75) == (0.85, 1)


def test_mistakes_among_the_highest_scores_do_not_hide_a_threshold():
    scores = pd.Series(np.linspace(1, 0, 3000))
    truth = ((scores > 0.7) & (scores < 0.95)).astype(int)
    draw = draw_to_label(scores, 0.7)
    chosen, _ = threshold_from_labels(
        draw.assign(label=truth.where(draw["turn"] <= 300)), scores, 0.7, 0.6
    )
    assert chosen < 0.7
    assert truth[scores >= chosen].mean() >= 0.6


@pytest.fixture
def lab():
    lab = Lab(ROOT / "notebooks" / "12_few_labels.ipynb")
    # The figures take most of the time, and the test through papermill draws them.
    lab.cells = [cell for cell in lab.cells if "report.figure(" not in cell.source]
    yield lab
    lab.close()


@pytest.mark.slow
def test_thresholds_are_in_the_models_own_units_and_the_folder_follows_the_screen(lab, tmp_path):
    cases = ROOT / "tests" / "cases"

    def values():
        return pd.read_csv(tmp_path / "estimates.csv", index_col=["model", "measure"])["value"]

    distance, logit = (f"file:{cases}/{name}_threshold.csv" for name in ("distance", "logit"))
    lab.set(dataset=f"{cases}/pairs.csv", output_dir=str(tmp_path), target_precision=0.8)
    lab.set(model=distance, options={"reverse": True}, threshold=0.15)
    assert "is_paraphrase = value <= " in lab.run()
    first = values().droplevel("model")
    assert first[["precision", "recall", "accuracy"]].tolist() == pytest.approx([0.8, 0.8, 10 / 12])
    distances = pd.read_csv(cases / "distance_threshold.csv").iloc[:, -1]
    assert (distances <= first["threshold"]).mean() == pytest.approx(first["accepted_at_threshold"])

    truth = paws.load_pairs(cases / "pairs.csv").pairs.set_index("id")["label"]
    fill(tmp_path, (1 - truth[read(tmp_path)["id"]]).tolist())
    lab.run("kit.collect_labels(", "estimates = pd.DataFrame()", LAST)
    assert values().droplevel("model")["accuracy"] == pytest.approx(2 / 12)

    fill(tmp_path, truth[read(tmp_path)["id"]].tolist())
    lab.set(model=logit, options={"kind": "logit"}, threshold=3)
    assert "(threshold 3) minus" in (shown := lab.run()) and "(threshold 0.15)" in shown
    assert values().xs("accuracy", level="measure").tolist() == pytest.approx([10 / 12, 11 / 12])


@pytest.mark.slow
def test_from_single_texts_to_lines_that_apply_the_threshold(lab, tmp_path):
    texts, out = tmp_path / "texts.txt", tmp_path / "out"
    # The model must leave out the training pairs that these texts are in, also when it is applied.
    texts.write_text("\n".join(load_sentences("sample/dev")))
    lab.set(texts=str(texts), neighbours=2, output_dir=str(out), budget=500, target_precision=0.9)
    lab.set(model="edits", train=["sample/train", "sample/dev"])
    assert "Every estimate is for these pairs" in lab.run()
    pairs = paws.load_pairs(out / "pairs.csv").pairs.set_index("id")
    scores = paws.score_pairs(paws.load_scorer("edits", train="sample/train"), pairs)["score"]
    truth = (scores > scores.median()).astype(int)
    fill(out, truth[read(out)["id"]].tolist())
    shown, lines = lab.run(), (out / "apply_threshold.py").read_text()
    assert lines.strip() in shown

    values = pd.read_csv(out / "estimates.csv", index_col="measure")["value"]
    assert f">= {values['threshold']}" in lines
    exec(lines, names := {})
    accepted = paws.score_pairs(names["scorer"], pairs)["score"] >= values["threshold"]
    assert accepted.mean() == pytest.approx(values["accepted_at_threshold"])
    assert precision_score(truth, accepted) == pytest.approx(values["precision_at_threshold"])
    assert 0.9 <= values["precision_at_threshold"] < 1

    lab.set(texts="", dataset=str(out / "pairs.csv"), model="bow")
    assert "minus edits" in lab.run()
    assert paws.load_pairs(out / "pairs.csv").pairs.set_index("id").equals(pairs)


@pytest.mark.slow
def test_two_runs_and_a_second_model_through_the_notebook(tmp_path):
    generator, out = np.random.default_rng(0), tmp_path / "out"
    truth = pd.Series(generator.random(3000) < 0.2).astype(int)
    scores = {
        n: expit(d * (truth - 0.6) + generator.normal(size=3000)) for n, d in ((1, 4), (2, 1))
    }
    log = pd.DataFrame({"sentence1": "a" + truth.index.astype(str), "sentence2": "b"})
    log.assign(label=truth[:50]).to_csv(tmp_path / "log.csv", index_label="id")

    def run(model, budget):
        scores[model].to_csv(file := tmp_path / f"{model}.csv", index_label="id", header=["score"])
        given = {"model": f"file:{file}", "budget": budget, "target_precision": 0.8}
        return run_notebook("12_few_labels", out, dataset=tmp_path / "log.csv", **given)

    assert "Fill in" in run(1, 300)
    assert not (out / "estimates.csv").exists()
    ids = read(out)["id"].astype(int)[:250]
    fill(out, truth[ids].tolist())
    assert "Only 250 of the 400" in run(2, 400)
    table = pd.read_csv(out / "estimates.csv")
    first, second = (part.set_index("measure") for _, part in table.groupby("model", sort=False))

    stratum = pd.read_parquet(next(out.glob("draws/*")))["stratum"].reset_index(drop=True)
    sizes, counts = stratum.value_counts(), truth[ids].groupby(stratum).agg(["size", "sum"])
    weights = stratum[ids].map(sizes / counts["size"])
    assert first.loc["prevalence", "value"] == pytest.approx(
        np.average(truth[ids], weights=weights)
    )
    oracles = {"precision": precision_score, "recall": recall_score, "accuracy": accuracy_score}
    for name, oracle in oracles.items():
        weighted = oracle(truth[ids], scores[1][ids] >= 0.5, sample_weight=weights)
        assert first.loc[name, "value"] == pytest.approx(weighted)
        assert second.loc[name, "low"] < oracle(truth, scores[2] >= 0.5) < second.loc[name, "high"]

    def exact(yes):
        """The distribution of the paraphrases in the two accepted strata."""
        parts = [
            betabinom(sizes[h] - n, k + yes + 1e-9, n - k + 0.5 - yes + 1e-9).pmf(range(sizes[h]))
            for h, (n, k) in counts.head(2).iterrows()
        ]
        return np.convolve(*parts)

    ends = np.searchsorted(np.cumsum(exact(0) + exact(0.5)) / 2, [0.025, 0.975])
    ends = (ends + counts["sum"][:2].sum()) / (scores[1] >= 0.5).sum()
    assert first.loc["precision", ["low", "high"]].tolist() == pytest.approx(ends, abs=0.007)
    accepted = scores[1] >= first.loc["threshold", "value"]
    assert precision_score(truth, accepted) >= 0.8
    assert recall_score(truth, accepted) > 0.8
    assert first.loc["accepted_at_threshold", "value"] == pytest.approx(accepted.mean())
    true = {
        "recall": recall_score(truth, accepted),
        "false_positive_rate": accepted[truth == 0].mean(),
    }
    for name, value in true.items():
        assert (
            first.loc[f"{name}_at_threshold", "low"]
            <= value
            <= first.loc[f"{name}_at_threshold", "high"]
        )
    assert pd.isna(second.loc["threshold", "value"])
    assert 0.2 < second.loc["highest_precision", "value"] < 0.8
    gaps = pd.read_csv(out / "comparison.csv", index_col="measure")
    for name, oracle in oracles.items():
        gap = oracle(truth, scores[2] >= 0.5) - oracle(truth, scores[1] >= 0.5)
        assert gaps.loc[name, "low"] < gap < gaps.loc[name, "high"]
    assert gaps["significant"].drop("recall").all()


@pytest.mark.slow
def test_01_load_data_describes_and_exports_a_log_with_no_labels(tmp_path):
    log = paws.load_pairs("sample").pairs[["sentence1", "sentence2"]]
    pd.concat([log, log.head(2)]).to_csv(tmp_path / "log.csv", index=False)
    shown = run_notebook("01_load_data", tmp_path / "out", dataset=tmp_path / "log.csv")
    assert "has 122 pairs" in shown
    assert "Always answering" not in shown
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert summary["majority_accuracy"] is None
    assert summary["oddities"]["copy of an earlier pair"] == 2
    assert len((tmp_path / "out/pairs_to_score.jsonl").read_text().splitlines()) == 122
