"""A challenge set: reading sentences, the file that people correct, and what reports say of it."""

import json
from importlib.util import find_spec

import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import paired_cosine_distances

import paws_utils as paws
from lab_support import LAST, Lab
from paws_utils.challenge import apply_corrections
from paws_utils.pairs import load_sentences
from paws_utils.report import Report
from support import ROOT, require, shell

SENTENCES = ["Hello, is it on?", 'She said "no", twice.', "Café au lait; no sugar", "42 is even"]
CSV = ["Hello, is it on?", 'She said ""no"", twice.', "Café au lait; no sugar", "42 is even"]
COMMANDS = """\
Turn on the lights.
Book a flight from Paris to Rome.
Set a timer for 10 minutes.
How do I enable the café  filter?
Cats and dogs are welcome.
The dog chased the postman.
What is the best hotel in London?
Cancel my subscription.
Ann married Bob.
"""


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("PAWS_WORKSPACE", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.txt", "\n".join(SENTENCES).encode()),
        ("windows.txt", "\r\n\r\n".join([*SENTENCES, f" {SENTENCES[0]} ", ""]).encode("utf-8-sig")),
        ("no_ending", "\n".join(["Sentences", *SENTENCES]).encode("utf-16")),
        ("from_excel.txt", "\n".join(f'"{text}"' for text in CSV).encode("cp1252")),
        ("one.csv", "\n".join(f'"{text}"' for text in CSV).encode()),
        ("titled.csv", "\n".join(["My log", "", "query", *(f'"{s}"' for s in CSV)]).encode()),
        ("log.csv", "\n".join(["user;Query", *(f'7;"{text}"' for text in CSV)]).encode()),
        ("log.txt", "\n".join(["user\ttext", *(f"7\t{text}" for text in SENTENCES)]).encode()),
        ("log.jsonl", "\n".join(json.dumps({"n": 1, "prompt": s}) for s in SENTENCES).encode()),
    ],
)
def test_sentences_are_read_whole(workspace, name, content):
    (workspace / name).write_bytes(content)
    assert load_sentences(name).tolist() == SENTENCES


def test_a_table_gives_its_named_column_or_both_sides_of_its_pairs():
    table = pd.DataFrame({"asked": SENTENCES, "answered": "Yes, it is."})
    with pytest.raises(paws.InputError, match=r"(?s)asked.*answered.*column = "):
        load_sentences(table)
    assert load_sentences(table, column="asked").tolist() == SENTENCES
    pairs = paws.load_pairs("sample/dev").pairs
    every = load_sentences("sample/dev")
    assert set(every) == {*pairs["sentence1"], *pairs["sentence2"]} == set(load_sentences(pairs))
    drawn = [load_sentences("sample/dev", limit=9, seed=seed).tolist() for seed in (1, 1, 2)]
    assert drawn[0] == drawn[1] != drawn[2]
    assert len(set(drawn[0]) & set(every)) == 9


def test_unusable_sentences_are_named(workspace):
    (workspace / "blank.txt").write_text("\n \n---\n12\n")
    for given, message in {"blank.txt": "no sentences", "": "is empty", "x.txt": "no file"}.items():
        with pytest.raises(paws.InputError, match=message):
            load_sentences(given)
    assert "Left out 1 text" in load_sentences(["Go.", "no " * 400]).attrs["warnings"][0]


@pytest.mark.parametrize("mark", ["rule-made", "rule-made (text from paws_qqp)"])
def test_provenance_and_terms_reach_a_saved_run(workspace, mark):
    pairs = paws.load_pairs("sample/dev").pairs.assign(provenance=[mark] * 58 + ["corrected", ""])
    pairs.to_csv(workspace / "pairs.csv", index=False)
    paws.evaluate("bow", "pairs.csv", resamples=20).save("run")
    run = paws.load_run("run")
    warning = f"The labels are marked as {mark} on 58 pairs, corrected on 1 pair."
    assert warning in run.metrics["warnings"]
    assert bool(run.terms) == bool(run.load_pairs().terms) == ("qqp" in mark)
    assert load_sentences("pairs.csv").attrs["terms"] == run.terms


def test_a_file_that_people_edit_is_replaced_only_once_their_changes_are_merged(workspace):
    def draft(text):
        report = Report("out")
        report.save(pd.DataFrame({"text": [text]}), "edit.csv", merged=True)
        return report

    file = workspace / "out" / "edit.csv"
    draft("café").finish()
    assert file.read_bytes() == "text\ncafé\n".encode("utf-8-sig")
    same, other = draft("café"), draft("tea")
    file.write_text("text\nmine\n")
    same.finish()
    with pytest.raises(paws.InputError, match="would overwrite"):
        other.finish()
    assert file.read_text() == "text\nmine\n"
    draft("mine and tea").finish()
    assert file.read_text() == "text\nmine and tea\n"
    assert [kept.read_text() for kept in workspace.glob("out/earlier/*/*.csv")] == ["text\nmine\n"]


@pytest.fixture
def correct(workspace):
    """Save an edit of a stored challenge.csv, and apply the corrections."""
    stored = ROOT / "tests" / "released" / "sheets_5ef43e4"
    made, sentences = (
        read(stored / "challenge/all_pairs.csv"),
        load_sentences(stored / "sentences.txt"),
    )

    def correct(edit):
        edit(made.reset_index()).to_csv(workspace / "challenge.csv", index=False)
        return apply_corrections(made.reset_index(), made.reset_index(), sentences, workspace)[0]

    return correct


def test_added_columns_stay_even_if_empty_or_named_as_a_role(correct):
    table = correct(lambda rows: rows.assign(later="", group="g", label=rows["label"] == 1))
    assert table[["later", "group"]].drop_duplicates().to_numpy().tolist() == [["", "g"]]
    assert set(table["provenance"]) == {"rule-made"}


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"label": "maybe"}, "line 2.*'maybe': It must be 1 or 0"),
        ({"sentence2": ""}, "needs both sentence1 and sentence2"),
        ({"id": "", "sentence2": "New.", "label": ""}, "A new row needs a label"),
    ],
)
def test_a_correction_that_cannot_be_used_is_refused(correct, cells, message):
    with pytest.raises(paws.InputError, match=message):
        correct(lambda rows: rows.head(1).assign(**cells))


@pytest.fixture
def lab():
    require(find_spec("en_core_web_sm"), "needs spaCy's en_core_web_sm")
    lab = Lab(ROOT / "notebooks" / "10_challenge.ipynb")
    yield lab
    lab.close()


def read(file):
    return pd.read_csv(file, index_col="id", keep_default_na=False)


@pytest.mark.slow
def test_no_run_loses_a_correction(lab, workspace):
    (workspace / "mine.txt").write_text(COMMANDS)
    lab.set(sentences="mine.txt")
    lab.run()
    file = workspace / "outputs" / "10_challenge" / "challenge.csv"
    made = read(file.with_name("all_pairs.csv")).set_index("sentence2")["label"]
    assert made["Turn off the lights."] == made["Book a flight from Rome to Paris."] == 0
    assert made["How can I enable the café  filter?"] == made["Dogs and cats are welcome."] == 1
    assert "Bob married Ann." not in made

    edited = read(file).assign(comment="")
    assert list(edited)[:5] == ["sentence1", "sentence2", "label", "rule", "provenance"]
    flipped, reworded, noted, deleted = edited.index[:4]
    edited.loc[flipped, "label"] = 1 - edited.loc[flipped, "label"]
    edited.loc[reworded, "sentence2"] = "=My own words, at last."
    edited.loc[noted, "comment"] = "looks right"
    edited.loc["mine"] = ["Up.", "Down.", 0, "", "", ""]
    edited = edited.drop(deleted)
    edited[::-1].to_csv(file, sep=";", encoding="cp1252", lineterminator="\r\n")
    as_saved = file.read_bytes()
    lab.run(LAST)
    assert file.read_bytes() == as_saved

    edited.loc[[flipped, reworded, "mine"], "provenance"] = ["corrected", "corrected", "added"]
    edited.loc[reworded, "sentence2"] = "'=My own words, at last."
    below = lab.below("kit.apply_rules(")
    lab.run(*below)
    assert read(file).equals(edited)
    for parameters in ({"sentences": "sample/dev"}, {"sentences": "mine.txt", "seed": 1}):
        lab.set(**parameters)
        lab.run("output_dir = ", "source = load_sentences(", *below)
        assert {flipped in read(file).index, "mine" in read(file).index} == {"seed" in parameters}
    kept = [flipped, reworded, noted, "mine"]
    assert read(file).loc[kept].equals(edited.loc[kept])
    assert deleted not in read(file).index

    with file.open("a") as rows:
        rows.write(",Go left.,Go right.,0,,,\n,Hi.,Hello.,1,,,\n")
    file.with_name("corrections.json").write_text("{")
    assert "corrections.json is damaged. Delete it" in lab.run(*below, fails=True)
    file.with_name("corrections.json").unlink()
    lab.run(*below)
    assert read(file).loc[kept].equals(edited.loc[kept])
    added = read(file).query("provenance == 'added'")
    assert sorted(added["sentence2"]) == ["Down.", "Go right.", "Hello."]
    assert paws.evaluate("bow", file, resamples=20).metrics["n"] == len(read(file))


@pytest.mark.slow
def test_the_notebook_makes_the_calls_table_and_passes_on_warnings_and_terms(
    lab, workspace, data_dir
):
    (workspace / "mine.txt").write_bytes(f"{COMMANDS}Ayşe sent 3 letters.".encode("cp1254"))
    folder, again = workspace / "outputs" / "10_challenge", lab.below("source = load_sentences(")
    lab.set(sentences="mine.txt")
    lab.run()
    opening = [o for o in lab.outputs if "headline" in o.get("metadata", {}).get("tags", [])]
    assert any("encoding" in output["data"]["text/plain"] for output in opening)
    lab.set(encoding="cp1254", seed=2)
    lab.run("output_dir = ", *again)
    assert "Ayşe sent 3 letters." in set(read(folder / "all_pairs.csv")["sentence1"])
    called = paws.make_challenge("mine.txt", encoding="cp1254", seed=2)
    assert read(folder / "challenge.csv").equals(called.set_index("id"))
    assert not (folder / "DO_NOT_SHARE.txt").exists()

    lab.set(sentences="paws_qqp/dev", encoding="", data_dir=str(data_dir), max_sentences=60)
    lab.run("output_dir = ", *again)
    assert paws.load_pairs(folder / "challenge.csv").terms
    assert (folder / "DO_NOT_SHARE.txt").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "column", "swaps"),
    [
        ("paws_wiki/dev", "", 0.2),
        ("qqp/dev.tsv", "", 0.1),
        ("ratings/mohler.csv", "response", 0.15),
    ],
)
def test_real_sentences_are_covered_and_leave_no_shortcut(data_dir, source, column, swaps):
    require(find_spec("en_core_web_sm"), "needs spaCy's en_core_web_sm")
    source = data_dir / source if "." in source else source
    pairs = paws.make_challenge(source, column=column, data_dir=data_dir, max_sentences=500)
    first, second = pairs["sentence1"], pairs["sentence2"]
    assert first.nunique() >= 0.6 * 500
    assert pairs["label"].mean() == 0.5
    assert pairs["rule"].str.match("swap|move").groupby(pairs["label"]).mean().min() >= swaps
    counts = CountVectorizer(token_pattern=r"\w+").fit([*first, *second]).transform
    distance = paired_cosine_distances(counts(first), counts(second)).round(9)
    for cue in (distance, first.str.len(), second.str.len() - first.str.len()):
        assert roc_auc_score(pairs["label"], cue) == pytest.approx(0.5, abs=0.05)


@pytest.mark.slow
def test_a_challenge_set_repairs_edits_and_lends_it_no_evaluated_sentence(data_dir):
    require(find_spec("en_core_web_sm"), "needs spaCy's en_core_web_sm")
    made = paws.make_challenge("stsb/train", data_dir=data_dir, max_sentences=3000)
    held = made[made["sentence1"].isin(made["sentence1"].unique()[::4])]
    run = paws.evaluate("edits", held, train=[made], resamples=20)
    assert f"{len(held):,} of the {len(made):,} training pairs" in " ".join(run.notes)
    told = paws.evaluate("edits", "sample", train=[made], resamples=20).metrics["warnings"]
    assert f"Training data: The labels are marked as rule-made on {len(made):,} pairs." in told
    pairs = [
        ("He is guilty.", "He is not guilty.", 0),
        ("He is guilty.", "He is innocent.", 0),
        ("He is not guilty.", "He is innocent.", 1),
        ("It is possible that it rains.", "It is not impossible that it rains.", 1),
        ("Wait 10 minutes.", "Wait ten minutes.", 1),
    ]
    pairs = pd.DataFrame(pairs, columns=["sentence1", "sentence2", "label"])
    scores = paws.score_pairs(paws.load_scorer("edits", train=[made]), pairs)
    assert (scores["score"] >= 0.5).tolist() == pairs["label"].tolist()


@pytest.mark.slow
def test_the_study_says_what_a_model_misses_at_its_own_threshold(workspace):
    require(find_spec("en_core_web_sm"), "needs spaCy's en_core_web_sm")
    cut = "-p model bow -p threshold 0.97 -p own_threshold true -p resamples 20"
    command = f"paws-eval run {ROOT}/parameters/challenge.yaml {cut}"
    shell(command, workspace)
    out = workspace / "outputs" / "challenge"
    pairs = read(out / "challenge" / "challenge.csv").join(
        read(out / "scores/bow/scores.csv")["score"]
    )
    right = (pairs["score"] >= 0.97) == pairs["label"]
    expected = right.groupby(pairs["rule"]).mean().to_dict()
    summary = pd.read_csv(out / "compare" / "summary_figures.csv", index_col="column")
    summary = summary.query("metric == 'accuracy_at_own'")
    slices = pd.read_csv(out / "diagnose/bow/slices.csv").query("slice == 'rule'")
    assert summary["value"].to_dict() == pytest.approx(expected)
    assert slices.set_index("value")["accuracy"].to_dict() == pytest.approx(expected)
    assert set(read(out / "diagnose/bow/errors.csv").index) == set(right.index[~right])

    swaps = pairs[(pairs["label"] == 1) | (pairs["rule"] == "swap_roles")]
    areas = pd.read_csv(out / "diagnose/bow/ranking.csv", index_col="against")["roc_area"]
    assert areas["pairs from swap_roles"] == pytest.approx(
        roc_auc_score(swaps["label"], swaps["score"])
    )
    pages = {page.relative_to(out).parts[0]: page.read_text() for page in out.rglob("report.html")}
    assert [step for step, text in pages.items() if "rule-made" not in text] == []
    errors = (~right).groupby(pairs["rule"]).agg(["sum", "size"])
    named = {
        f"{rule} ({wrong} of {n})": wrong > max(1, n / 3) for rule, wrong, n in errors.itertuples()
    }
    assert {text: text in pages["diagnose"] for text in named} == named
    assert len(set(named.values())) == 2
    assert "4 unchanged" in shell(command, workspace)
