"""The indices that need no parser, against hand-worked values and slow, obvious versions."""

import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import Stemmer
from hypothesis import given
from hypothesis import strategies as st

from paws_utils import InputError
from paws_utils._core.text import words
from paws_utils._text_indices import entailer, lexical
from paws_utils.indices import compute_indices

VOCABULARY = "the a of not Dog dog dogs cat cats chased chasing ran water 7 , ! é 猫".split()  # noqa: SIM905
sentences = st.lists(st.sampled_from(VOCABULARY), max_size=9).map(" ".join)


def indices_of(pairs, **options):
    items = pd.DataFrame(pairs, columns=["target", "response"])
    return compute_indices(items, **{"entailer": False, **options})


def content(text):
    return [word for word in words(text) if word not in lexical.STOP_WORDS]


def stems(text):
    return Stemmer.Stemmer("english").stemWords(content(text))


def slow_edit_distance(first, second):
    row = list(range(len(second) + 1))
    for i, left in enumerate(first, 1):
        above, row = row, [i]
        for j, right in enumerate(second, 1):
            row.append(min(above[j] + 1, row[-1] + 1, above[j - 1] + (left != right)))
    return row[-1]


def slow_lsa(pairs, documents, dimensions=300):
    counts = [Counter(stems(text)) for text in set(documents)]
    totals = sum(counts, Counter())
    weights = {}
    for term, total in totals.items():
        shares = [count[term] / total for count in counts if term in count]
        weights[term] = 1 + sum(p * math.log(p) for p in shares) / math.log(len(counts))

    def weighted(count):
        return np.array([math.log(1 + count.get(term, 0)) * weights[term] for term in weights])

    _, values, axes = np.linalg.svd([weighted(count) for count in counts], full_matrices=False)
    axes = axes[values > 1e-8][:dimensions]
    cosines = []
    for pair in pairs:
        first, second = (axes @ weighted(Counter(stems(text))) for text in pair)
        lengths = np.linalg.norm(first), np.linalg.norm(second)
        cosines.append(first @ second / math.prod(lengths) if min(lengths) > 1e-9 else 0)
    return cosines


def random_pairs(number, vocabulary):
    generator = np.random.default_rng(0)
    draws = generator.integers(vocabulary, size=(number, 2, 7))
    return [[" ".join(f"w{word}x" for word in text) for text in pair] for pair in draws]


def test_a_pair_worked_by_hand():
    row = indices_of([("The dogs chased the cat.", "A cat, chasing CATS and mice!")]).values.iloc[0]
    assert row.drop("lsa").to_dict() == pytest.approx(
        {
            **{"stem": 1, "len_t": 5, "len_r": 6, "len_t_r": -1, "len_dif": 1, "med_m": 6},
            **{"med_v": 1, "ttr_c": 6 / 7, "cover_t": 2 / 3, "cover_r": 2 / 3},
        }
    )


@given(sentences, sentences)
def test_word_indices_follow_their_definitions(target, response):
    row = indices_of([(target, response)]).values.iloc[0]
    first, second = words(target), words(response)
    shared = set(stems(target)) & set(stems(response))
    pooled = content(target) + content(response)
    moves = slow_edit_distance(first, second)
    assert row.drop("lsa").to_dict() == pytest.approx(
        {
            "stem": int(bool(shared)),
            "len_t": len(first),
            "len_r": len(second),
            "len_t_r": len(first) - len(second),
            "len_dif": abs(len(first) - len(second)),
            "med_m": moves,
            "med_v": moves and moves / max(len(first), len(second)),
            "ttr_c": len(set(pooled)) / len(pooled) if pooled else 1,
            "cover_t": len(shared) / len(set(stems(target))) if shared else 0,
            "cover_r": len(shared) / len(set(stems(response))) if shared else 0,
        }
    )


@pytest.mark.parametrize("response", ["", "?! ...", "asdfgh jkjkjk", "Собака бежит", "狗追猫"])
def test_a_response_without_shared_words_has_no_overlap(response):
    values = indices_of([("Plants need water.", response), ("Ice melts.", "Ice thaws.")]).values
    assert np.isfinite(values.to_numpy(float)).all()
    row = values.loc[0, ["stem", "lsa", "cover_t", "cover_r", "med_v", "ttr_c"]]
    assert row.tolist() == [0, 0, 0, 0, 1, 1]


@given(st.lists(st.tuples(st.text(max_size=20), st.text(max_size=20)), min_size=1, max_size=4))
def test_every_index_is_defined_for_any_text(pairs):
    assert np.isfinite(indices_of(pairs).values.to_numpy(float)).all()


@pytest.mark.parametrize("vocabulary", [40, 400])
@pytest.mark.parametrize("largest_dense", [0, 1000])
def test_lsa_equals_a_full_svd_with_either_solver(monkeypatch, vocabulary, largest_dense):
    monkeypatch.setattr(lexical, "_LARGEST_DENSE", largest_dense)
    monkeypatch.setattr(lexical, "_PAIRS_PER_BLOCK", 7)
    pairs = random_pairs(50, vocabulary)
    targets, responses = map(list, zip(*pairs, strict=True))
    space = lexical.fit_space(targets + responses + targets[:9], dimensions=10)
    expected = slow_lsa(pairs, targets + responses, dimensions=10)
    assert lexical.cosines(space, targets, responses) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("largest_dense", [0, 1000])
def test_lsa_makes_no_arbitrary_choice_among_equal_dimensions(monkeypatch, largest_dense):
    monkeypatch.setattr(lexical, "_LARGEST_DENSE", largest_dense)
    strays = [f"w{number}x" for number in range(200)]
    space = lexical.fit_space([*strays, "ice melts fast", "ice melts slowly"], dimensions=20)
    assert lexical.cosines(space, strays, strays[::-1]).tolist() == [0] * 200
    assert lexical.cosines(space, ["ice"], ["melts"]).tolist() == [1]


@pytest.mark.slow
def test_lsa_on_the_mohler_answers_equals_a_full_svd(data_dir):
    pairs = pd.read_csv(data_dir / "ratings/mohler.csv")[["target", "response"]][::6].to_numpy()
    indices = indices_of(pairs)
    assert "300 dimensions" in indices.notes[0]
    assert indices.values["lsa"].tolist() == pytest.approx(slow_lsa(pairs, pairs.ravel()), abs=1e-7)


@pytest.mark.parametrize("name", ["corpus.txt", "corpus.csv", "unnamed.tsv"])
def test_lsa_is_fitted_on_a_named_corpus(tmp_path, name):
    documents = ["A car, an auto, a road", "The auto, the car, the fuel", "A café, tea, cake"]
    file = tmp_path / name
    if name.endswith(".txt"):
        file.write_bytes("\r\n\r\n".join(documents).encode("cp1252"))
    else:
        table = pd.DataFrame({"page": [1, 2, 3], "text" if "corpus" in name else "body": documents})
        table.to_csv(file, index=False, sep="," if "corpus" in name else "\t")
    pairs = [("car", "auto"), ("car", "café"), ("road car", "fuel zebra zebra")]
    indices = indices_of(pairs, corpus=file)
    assert indices.values["lsa"].tolist() == pytest.approx(slow_lsa(pairs, documents))
    assert indices.values.loc[0, "lsa"] == 1
    assert f"{name}: 3 distinct texts" in " ".join(indices.notes)
    assert "25% of the content words are not in" in indices.warnings[-1]
    assert "the texts at hand" in indices_of(pairs).notes[0]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [("a.txt", "One line.\n", "fewer than two"), ("a.csv", "x,y\n1,2\n3,4\n", "no column of text")],
)
def test_a_corpus_without_documents_is_refused(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        indices_of([("a", "b")], corpus=tmp_path / name)


def test_without_the_parser_its_indices_are_named_and_absent(monkeypatch):
    monkeypatch.setattr(entailer, "PARSER", "a_parser_that_is_not_installed")
    indices = indices_of([("Ice melts.", "Ice thaws.")], entailer=True)
    assert len(indices.values.columns) == 11
    assert not indices.values.columns.str.startswith("ent").any()
    assert all(part in indices.warnings[0] for part in ("ent_f", "ent_r", "ent_a", "make parser"))


def test_other_languages_get_a_warning():
    german = [("Der Hund jagt die Katze durch den Garten", "Die Katze flieht vor dem Hund")] * 9
    english = [("The dog chases the cat through the garden", "The cat flees from the dog")] * 9
    assert "do not look like English" in indices_of(german).warnings[0]
    assert indices_of(english).warnings == []
