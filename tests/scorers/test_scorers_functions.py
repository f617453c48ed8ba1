import copy
import functools
import sys
from pathlib import Path

import numpy as np
import pytest

from paws_utils import InputError
from paws_utils._core.fingerprint import Inputs, fingerprint
from paws_utils.metrics import evaluate, measure
from paws_utils.pairs import load_pairs
from paws_utils.scorers import load_scorer, score_pairs


@pytest.fixture
def data():
    return load_pairs("sample")


def scored(model, data, **arguments):
    scorer = load_scorer(model, data, **arguments)
    return score_pairs(scorer, data.pairs)["score"].to_numpy(), scorer


def length_share(first, second, power=1):
    return (len(first) / (len(first) + len(second))) ** power


def test_each_form_of_function_gives_the_same_scores(data):
    expected = list(map(length_share, data.pairs["sentence1"], data.pairs["sentence2"]))

    def on_table(pairs):
        assert "label" not in pairs
        return pairs.apply(lambda row: length_share(row["sentence1"], row["sentence2"]), axis=1)

    def on_lists(first, second):
        return np.array(list(map(length_share, first, second)))

    assert scored(length_share, data)[0].tolist() == expected
    assert scored(on_table, data)[0].tolist() == expected
    assert scored(on_lists, data, options="{batched: true}")[0].tolist() == expected
    assert scored(length_share, data, options={"power": 2})[0] == pytest.approx(np.square(expected))
    with pytest.raises(InputError, match="batched"):
        scored(on_lists, data)


def test_answers_in_words_and_booleans_are_labels(data):
    answers = ["Yes.", "no, never", "yesno", None, True, False] * 20
    scorer = load_scorer(lambda pairs: answers, data)
    scores = score_pairs(scorer, data.pairs)
    np.testing.assert_array_equal(scores["score"][:6], [1, 0, np.nan, np.nan, 1, 0])
    record = evaluate(lambda pairs: answers, data, resamples=5).metrics
    assert record["score_kind"] == "label"
    assert not {"brier", "ece"} & record.keys()


def test_scoring_leaves_the_scorer_unchanged_and_its_findings_reach_the_record(data):
    scorer = load_scorer("edits", data)
    before = copy.deepcopy((scorer.kind, scorer.notes, scorer.warnings, scorer.settings))
    filler = "cat " * 300
    long = data.pairs.assign(sentence1=f"Ann {filler} Bo", sentence2=f"Bo {filler} Ann").head(4)
    record = measure(score_pairs(scorer, long), resamples=50)
    assert any("In 4 pairs" in warning for warning in record["warnings"])
    assert (scorer.kind, scorer.notes, scorer.warnings, scorer.settings) == before
    assert score_pairs(scorer, data.pairs).attrs["warnings"] == []


def test_one_batch_of_zeros_and_ones_does_not_make_later_ones_labels(data):
    scorer = load_scorer(length_share, data)
    assert score_pairs(scorer, data.pairs.assign(sentence2="")).attrs["kind"] == "label"
    assert score_pairs(scorer, data.pairs).attrs["kind"] == scorer.kind == "probability"


def test_half_precision_logits_do_not_become_ties(data):
    logits = np.tile(np.float16([9, 10, 11, 12]), 30)
    assert len(set(scored(lambda pairs: logits, data, options="{kind: logit}")[0])) == 4


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (lambda a, b: 3.0, {}, "outside 0..1"),
        (lambda a, b: "85%", {}, "has a verdict: 85%"),
        (lambda a, b: np.nan, {}, "Return None"),
        (lambda pairs: [0.5], {}, "120 scores, but gave 1"),
        (lambda a, b: 0.5, {"temperature": 1}, "cannot score pairs"),
        ("bwo", {}, "Did you mean 'bow'"),
        ("file", {}, "file:PATH"),
        ("bow:x", {}, "in the form bow"),
        ("bow", {"colum": "x"}, "Unknown option of bow"),
        ("llm:x", {"max_lenght": 9}, "Did you mean 'max_length'"),
        ("llm:x", {"prompt": {"sentence1": None}}, "put quotes around it"),
        ("embedding:x", {"trust_remote_code": "maybe"}, "must be true or false"),
        ("edits", {"regularisation": "0"}, "a number above 0"),
        ("python:absent_module.f", {}, "no module absent_module"),
        ("python:math.sqr", {}, "Did you mean 'sqrt'"),
    ],
)
def test_a_mistake_is_named(data, model, options, message):
    with pytest.raises(InputError, match=message):
        scored(model, data, options=options)


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """A folder for the user's own modules, which Python forgets afterwards."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    yield tmp_path
    for name in [name for name in sys.modules if name.startswith("own_")]:
        del sys.modules[name]


def test_a_module_in_the_workspace_is_found_and_an_edit_takes_effect(data, workspace):
    results = []
    for value in (0.25, 0.875):
        (workspace / "own_model.py").write_text(f"def score(a, b):\n    return {value}\n")
        results.append(scored("python:own_model.score", data))
    assert [values[0] for values, _ in results] == [0.25, 0.875]
    assert results[0][1].revision != results[1][1].revision


@pytest.mark.parametrize(
    "model",
    [
        "import own_helper\ndef score(a, b): return own_helper.VALUE",
        "from own_helper import VALUE\ndef score(a, b): return VALUE",
        "def score(a, b):\n    import own_helper\n    return own_helper.VALUE",
        "def score(a, b):\n    from own_package import inner\n    return inner.VALUE",
        "from importlib import import_module\n"
        "def score(a, b): return import_module('own_helper').VALUE",
    ],
)
def test_an_edit_to_a_helper_takes_effect_in_one_kernel_and_is_an_input(data, workspace, model):
    (workspace / "own_model.py").write_text(model)
    (workspace / "own_package").mkdir()
    (workspace / "own_package/inner.py").write_text("from .deeper import VALUE")
    (workspace / "own_package/deeper.py").write_text("from own_helper import VALUE")
    helper = workspace / "own_helper.py"
    for value in (0.25, 0.75):
        helper.write_text(f"VALUE = {value}")
        inputs = Inputs()
        values, _ = scored("python:own_model.score", data)
        assert (values[0], inputs.read[helper]) == (value, fingerprint(helper))


@pytest.mark.parametrize(
    "model",
    [
        "import own_helper\ndef score(a, b): return own_helper.VALUE",
        "from own_helper import read\ndef score(a, b): return read()",
    ],
)
def test_a_revision_follows_what_is_read_from_other_modules_and_no_more(workspace, model):
    def revision(value, unrelated):
        helper = f"VALUE, OTHER = {value}, {unrelated}\ndef read(): return VALUE"
        (workspace / "own_helper.py").write_text(helper)
        (workspace / "own_model.py").write_text(f"def other(): return {unrelated}\n{model}")
        return load_scorer("python:own_model.score").revision

    assert revision(0.25, 1) == revision(0.25, 2) != revision(0.75, 2)


def test_the_file_stands_in_for_an_object_whose_content_is_unknown(workspace):
    def revision(seed):
        text = f"import random\nR = random.Random({seed})\ndef score(a, b): return R.random()"
        (workspace / "own_model.py").write_text(text)
        return load_scorer("python:own_model.score").revision

    assert revision(1) == revision(1) != revision(2)


def test_a_module_that_a_function_imports_in_its_body_counts_whole(workspace):
    (workspace / "own_model.py").write_text("def score(a, b): from own_helper import VALUE")
    revisions = []
    for value in (0.25, 0.25, 0.75):
        (workspace / "own_helper.py").write_text(f"VALUE = {value}")
        revisions.append(load_scorer("python:own_model.score").revision)
    assert revisions[0] == revisions[1] != revisions[2]


def test_an_edit_takes_effect_also_outside_the_workspace(data, workspace, tmp_path_factory):
    folder = tmp_path_factory.mktemp("elsewhere")
    sys.path.insert(0, str(folder))
    (folder / "own_model.py").write_text("from own_helper import VALUE\nscore = lambda a, b: VALUE")
    for value in (0.25, 0.75):
        (folder / "own_helper.py").write_text(f"VALUE = {value}")
        assert scored("python:own_model.score", data)[0][0] == value


def test_a_module_that_a_function_imports_by_a_computed_name_is_an_input(data, workspace, inputs):
    (workspace / "own_helper.py").write_text("VALUE = 0.5")
    sys.path.insert(0, str(workspace))
    scored(lambda a, b: __import__("_".join(["own", "helper"])).VALUE, data)
    assert workspace / "own_helper.py" in inputs.read


@pytest.mark.parametrize("option", ["w.txt", ["x", "w.txt"], {"a": [{"b": Path("w.txt")}]}])
def test_a_file_anywhere_in_an_option_is_an_input(data, workspace, inputs, option):
    revisions = set()
    for content in "12":
        (workspace / "w.txt").write_text(content)
        revisions.add(scored(lambda a, b, files: 0.5, data, options={"files": option})[1].revision)
    assert len(revisions) == 2
    assert workspace / "w.txt" in inputs.read


def test_the_seed_reaches_a_function_that_takes_one(data):
    def by_pair(first, second, seed=9):
        return seed / 10

    assert scored(by_pair, data, seed="3")[0][0] == 0.3
    assert scored(lambda pairs, seed: [seed / 10] * len(pairs), data, seed=3)[0][0] == 0.3
    assert scored(by_pair, data, seed=3, options={"seed": 4})[0][0] == 0.4
    assert scored(functools.partial(by_pair, seed=5), data, seed=3)[0][0] == 0.5
    assert scored(lambda a, b, **options: len(options), data, seed=3)[0][0] == 0


def test_majority_follows_train_and_says_no_without_one(data, tmp_path):
    train = tmp_path / "train.tsv"
    train.write_text("sentence1\tsentence2\tlabel\na\tb\t1\nc\td\t1\ne\tf\t0\n")
    assert set(scored("majority", data)[0]) == {0}
    values, scorer = scored("majority", data, train=str(train))
    assert set(values) == {1}
    assert scorer.trained_on.endswith("train.tsv")


def test_what_a_model_was_trained_on_is_stated_or_declared(data):
    assert scored("bow", data, train="sample/train")[1].trained_on == "nothing"
    assert scored(length_share, data)[1].trained_on == "unknown"
    assert scored(length_share, data, options={"trained_on": "QQP"})[1].trained_on == "QQP"
