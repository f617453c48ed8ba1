"""`index:NAME` as a PAWS scorer."""

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from paws_utils import InputError, MissingDataError
from paws_utils._text_indices import DEFINITIONS, entailer
from paws_utils.indices import compute_indices
from paws_utils.pairs import load_pairs
from paws_utils.scorers import _index, load_scorer, score_pairs
from support import ROOT, require


def index_of(split, name):
    items = split.pairs.rename(columns={"sentence1": "target", "sentence2": "response"})
    return compute_indices(items, entailer=name in entailer.ENTAILER).values[[name]]


@pytest.mark.parametrize("name", ["med_v", "len_t_r", "stem", "ent_r"])
def test_the_score_is_a_logistic_fit_on_the_training_pairs(name):
    require(name != "ent_r" or entailer.parser_present(), "needs the parser; run `make parser`")
    train, test = load_pairs("sample", "dev"), load_pairs("sample", "test")
    scorer = load_scorer(f"index:{name}", test, train="sample/dev", options={"drop_overlap": False})
    model = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-8))
    model.fit(index_of(train, name), train.pairs["label"])
    expected = model.predict_proba(index_of(test, name))[:, 1]
    assert score_pairs(scorer, test.pairs)["score"].tolist() == pytest.approx(expected, abs=1e-6)
    assert (scorer.kind, scorer.trained_on) == ("probability", train.name)


def test_the_entailers_three_scorers_share_one_parse(monkeypatch):
    require(entailer.parser_present(), "needs the parser; run `make parser`")
    parsed, to_graph = [], entailer.to_graph
    monkeypatch.setattr(entailer, "to_graph", lambda parse: parsed.append(1) or to_graph(parse))
    monkeypatch.setattr(_index, "_PAIRS_PER_CHUNK", 50)
    for name in entailer.ENTAILER:
        load_scorer(f"index:{name}", train="sample/dev")
    pairs = load_pairs("sample", "dev").pairs
    assert len(parsed) == len({*pairs["sentence1"], *pairs["sentence2"]})


def test_a_pairs_lsa_score_does_not_depend_on_the_other_pairs(tmp_path):
    test = load_pairs("sample", "test")
    corpus = tmp_path / "corpus.txt"
    corpus.write_text("\n".join(test.pairs["sentence1"]))
    for options, source in (
        ({}, "the training sentences"),
        ({"corpus": str(corpus)}, "corpus.txt"),
    ):
        scorer = load_scorer("index:lsa", test, options=options)
        assert np.array_equal(scorer.predict(test.pairs)[:5], scorer.predict(test.pairs[:5]))
        assert f"{source}: " in " ".join(scorer.notes)
        assert scorer.settings.keys() == options.keys()


@pytest.mark.slow
def test_on_real_paws_word_order_is_what_counts(data_dir):
    split = load_pairs("paws_qqp", "", data_dir)
    labels = split.pairs["label"]
    precision = {
        name: average_precision_score(
            labels, load_scorer(f"index:{name}", split, data_dir=data_dir).predict(split.pairs)
        )
        for name in ("cover_t", "med_m")
    }
    assert precision["cover_t"] == pytest.approx(labels.mean(), abs=0.05)
    assert precision["med_m"] > labels.mean() + 0.1


def test_what_cannot_be_scored_is_refused(monkeypatch, tmp_path):
    test = load_pairs("sample", "test")
    with pytest.raises(InputError, match="Did you mean 'med_v'"):
        load_scorer("index:medv", test)
    file = tmp_path / "one_class.csv"
    pd.DataFrame({"sentence1": ["a b", "c d"], "sentence2": "b a", "label": 1}).to_csv(file)
    with pytest.raises(InputError, match="both labels"):
        load_scorer("index:stem", test, train=str(file))
    monkeypatch.setattr(entailer, "PARSER", "a_parser_that_is_not_installed")
    with pytest.raises(MissingDataError, match="make parser"):
        load_scorer("index:ent_f", test)


def test_the_study_holds_every_index():
    study = yaml.safe_load((ROOT / "parameters/indices_on_paws.yaml").read_text())
    entries = study["steps"]["scores"]["grid"]["model"]
    models = {entry["model"] if isinstance(entry, dict) else entry for entry in entries}
    assert models == {"majority", *(f"index:{name}" for name in DEFINITIONS)}
