"""Real small models against plain loops, and tiny random ones for the odd cases."""

import json
import re
import sys
import time
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from model_support import EXACT, PROMPT, cache_as_released, scores_of, texts
from paws_utils import InputError, evaluate, load_pairs, load_scorer, score_pairs
from paws_utils.finetune import fine_tune, hold_out, save_model, training_pairs
from paws_utils.metrics import accuracy
from paws_utils.pairs import Split, shares_sentence
from paws_utils.scorers._labels import paraphrase_class
from support import cache_folder, require, shell

NLI = "cross-encoder/nli-deberta-v3-xsmall"
STS = "cross-encoder/stsb-distilroberta-base"
EMBEDDING = "sentence-transformers/all-MiniLM-L6-v2"
CAUSAL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SEQ2SEQ = "google/flan-t5-small"
slow = pytest.mark.slow


@pytest.fixture(scope="module")
def pairs():
    return load_pairs("sample").pairs.head(8)


def real(model, *, as_index=False, **options):
    try:
        return load_scorer(model, options=EXACT | options, as_index=as_index)
    except InputError as error:
        require("Cannot find the model" not in str(error), f"needs to download {model}")
        raise


def plain_logits(hf, name, pairs):
    tokenizer = hf.AutoTokenizer.from_pretrained(name)
    model = hf.AutoModelForSequenceClassification.from_pretrained(name, dtype="float32")
    inputs = (tokenizer([a], [b], return_tensors="pt", truncation=True) for a, b in pairs)
    return [model(**one).logits[0].detach().double() for one in inputs]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["not_equivalent", "equivalent"], 1),
        (["Duplicate", "not duplicate"], 0),
        (["other", "non-paraphrase"], 0),
        (["LABEL_0", "LABEL_1"], None),
        (["NEGATIVE", "POSITIVE"], None),
        (["0", "1", "2"], None),
        (["contradiction", "neutral", "ENTAILMENT"], None),
    ],
)
def test_the_paraphrase_class_comes_from_the_names(names, expected):
    assert paraphrase_class(names) == expected


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    for kind in ("classifier", "nli", "embedding", "llm"):
        with pytest.raises(InputError, match=r'pip install -e "\.\[models\]"'):
            load_scorer(f"{kind}:any/model")


@slow
def test_a_classifier_with_one_logit_matches_a_plain_loop(inputs, hf, pairs):
    scorer = real(f"classifier:{STS}")
    expected = [float(row.sigmoid()) for row in plain_logits(hf, STS, texts(pairs))]
    np.testing.assert_allclose(scorer.predict(pairs), expected, atol=1e-5, rtol=0)
    assert not scorer.warnings
    (ref,) = [path for path in inputs.read if "stsb-distilroberta" in str(path)]
    assert ref.read_text() == scorer.revision


@slow
def test_nli_matches_a_plain_loop_also_past_debertas_exact_positions(hf, pairs):
    long, pairs = " ".join(pairs["sentence2"]), pairs.head(4).copy()
    pairs.loc[:1, "sentence1"] = [long, long * 3]
    scores = real(f"nli:{NLI}").predict(pairs)
    logits = plain_logits(hf, NLI, [*texts(pairs), *(pair[::-1] for pair in texts(pairs))])
    expected = np.reshape([float(row.softmax(0)[1]) for row in logits], (2, -1)).min(axis=0)
    np.testing.assert_allclose(scores, expected, atol=1e-5, rtol=0)


@slow
def test_embedding_matches_a_plain_loop(hf, pairs):
    scorer = real(f"embedding:{EMBEDDING}")
    pairs = pd.concat([pairs, pairs.assign(sentence2=pairs["sentence1"].iloc[0])])
    scores = scorer.predict(pairs)
    tokenizer, model = (a.from_pretrained(EMBEDDING) for a in (hf.AutoTokenizer, hf.AutoModel))

    def vector(text):
        mean = model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].mean(0).detach()
        return mean / mean.norm()

    expected = [float(vector(a) @ vector(b)) for a, b in texts(pairs)]
    np.testing.assert_allclose(scores, expected, atol=1e-5, rtol=0)
    assert scores[8] == 1


@slow
def test_embedding_encodes_a_sentence_once_however_many_pairs_hold_it(tiny_bert, monkeypatch):
    from sentence_transformers import SentenceTransformer

    scorer, sentences = real(f"embedding:{tiny_bert(head=False)}"), [f"the {n}" for n in range(50)]
    encoded, prepare = [], SentenceTransformer.preprocess

    def preprocess(model, new, **given):
        encoded.extend(new)
        return prepare(model, new, **given)

    monkeypatch.setattr(SentenceTransformer, "preprocess", preprocess)
    both = [(first, second) for first in sentences for second in sentences]
    scores_of(scorer, pd.DataFrame(both, columns=["sentence1", "sentence2"]))
    assert sorted(encoded) == sorted(sentences)


@slow
def test_embedding_honours_the_models_pooling(hf, tiny_bert, pairs, tmp_path):
    from sentence_transformers import SentenceTransformer

    folder = tmp_path / "by_first_token"
    model = SentenceTransformer(str(tiny_bert(head=False)), device="cpu")
    model[1].pooling_mode = "cls"
    model.prompts, model.default_prompt_name = {"query": "the "}, "query"
    model.save(str(folder), create_model_card=False)
    sides = [model.encode(pairs[side].tolist()) for side in ("sentence1", "sentence2")]
    scorer = real(f"embedding:{folder}")
    np.testing.assert_allclose(scorer.predict(pairs), model.similarity_pairwise(*sides), atol=1e-5)
    assert re.search(r"prompt query, 'the '.*pooled by cls", " ".join(scorer.notes))


@slow
@pytest.mark.parametrize("name", [CAUSAL, SEQ2SEQ])
def test_llm_weighs_the_first_token_or_generates_as_the_library_does(hf, pairs, name):
    pairs = pairs.head(2)
    scorer = real(f"llm:{name}")
    tokenizer = hf.AutoTokenizer.from_pretrained(name)
    auto_class = hf.AutoModelForCausalLM if name == CAUSAL else hf.AutoModelForSeq2SeqLM
    model = auto_class.from_pretrained(name, dtype="float32")
    vocabulary = tokenizer.get_vocab()
    yes, no = (
        [n for token, n in vocabulary.items() if token.lstrip("Ġ▁") in spellings]
        for spellings in (("yes", "Yes", "YES"), ("no", "No", "NO"))
    )
    expected, replies = [], []
    for first, second in texts(pairs):
        question = PROMPT.format(first, second)
        if name == CAUSAL:
            turns = [{"role": "user", "content": question}]
            inputs = tokenizer.apply_chat_template(
                turns, add_generation_prompt=True, return_tensors="pt"
            )
        else:
            inputs = tokenizer(f"{question}\nAnswer:", return_tensors="pt")
        step = model.generate(
            **inputs, max_new_tokens=4, output_logits=True, return_dict_in_generate=True
        )
        chances = step.logits[0][0].double().softmax(0)
        expected.append(float(chances[yes].sum() / chances[yes + no].sum()))
        written = step.sequences[0, -len(step.logits) :]
        replies.append(tokenizer.decode(written, skip_special_tokens=True))
    np.testing.assert_allclose(scorer.predict(pairs), expected, atol=1e-5, rtol=0)
    options = EXACT | {"generate": True, "max_tokens": 4}
    run = evaluate(f"llm:{name}", pairs, options=options, resamples=1)
    assert run.answers["answer"].tolist() == replies
    # The verdict is the first token here, and rare spellings are not among the 20 likeliest.
    np.testing.assert_allclose(run.scores["score"], expected, atol=0.005)


@slow
def test_llm_stops_before_it_makes_up_the_next_question(hf, pairs):
    example = {"sentence1": "A cat.", "sentence2": "A dog.", "label": 0}
    options = EXACT | {"generate": True, "chat": False, "examples": [example] * 2}
    run = evaluate(f"llm:{CAUSAL}", pairs.head(1), options=options, resamples=1)
    assert run.answers["answer"][0].endswith("\n\nSentence 1:")
    assert (run.answers["finish_reason"][0], 0 < run.scores["score"][0] < 1) == ("stop", True)


@slow
def test_llm_weighs_other_words_and_reads_its_saved_replies_again(hf, pairs, monkeypatch):
    def scores(**options):
        return scores_of(real(f"llm:{SEQ2SEQ}", **options), pairs.head(1))

    writing, flipped = {"generate": True, "max_tokens": 4}, {"yes": 0, "no": 1}
    usual = scores(**writing)
    monkeypatch.setattr(hf.GenerationMixin, "generate", None)
    np.testing.assert_allclose(scores(**writing, words=flipped), 1 - usual, atol=1e-3)
    np.testing.assert_allclose(scores(words=flipped), 1 - usual, atol=0.005)
    with pytest.raises(InputError, match="Set generate to true"):
        scores(max_tokens=9)


@slow
@pytest.mark.parametrize("generate", [False, True])
def test_llm_leaves_a_pair_that_does_not_fit_unanswered(hf, pairs, generate):
    scorer = real(f"llm:{SEQ2SEQ}", max_length=80, generate=generate)
    pairs = pairs.head(2).assign(sentence1=["A cat.", "word " * 2000], sentence2="A dog.")
    scores = score_pairs(scorer, pairs)
    assert (scores["score"].isna().tolist(), len(scores.attrs["warnings"])) == ([False, True], 1)
    if not generate:
        with pytest.raises(InputError, match="leaves none of 16"):
            real(f"llm:{SEQ2SEQ}", max_length=16)


def state_of(model, tokenizer):
    """All that scoring could change in a user's model."""
    parts = [
        (m.training, len(m._forward_pre_hooks), len(m._forward_hooks)) for m in model.modules()
    ]
    weights = [(w.dtype, w.detach().float().sum().item()) for w in model.parameters()]
    return parts, weights, tokenizer.backend_tokenizer.to_str(), tokenizer.model_max_length


@slow
def test_a_loaded_sentence_transformer_equals_the_library_and_embedding(hf, pairs):
    from sentence_transformers import SentenceTransformer

    by_name = real(f"embedding:{EMBEDDING}")
    model = SentenceTransformer(EMBEDDING, device="cpu")
    own = model.similarity_pairwise(
        *(model.encode(side) for side in map(list, zip(*texts(pairs), strict=True)))
    )
    before = state_of(model.train(), model.tokenizer)
    scorer = load_scorer(model)
    for expected in (own, by_name.predict(pairs)):
        np.testing.assert_allclose(scorer.predict(pairs), expected, atol=1e-5)
    score_pairs(load_scorer(model, options={"max_length": 8}), pairs)
    assert state_of(model, model.tokenizer) == before
    assert (scorer.model, scorer.kind) == (f"SentenceTransformer {EMBEDDING}", "similarity")
    assert load_scorer(model).revision == scorer.revision
    model[1].pooling_mode = "cls"
    assert load_scorer(model).revision != scorer.revision


@slow
@pytest.mark.parametrize("labels", [["yes"], ["no", "yes", "maybe"]])
def test_a_loaded_cross_encoder_or_pipeline_equals_the_library(hf, tiny_bert, pairs, labels):
    from sentence_transformers import CrossEncoder

    name, several = str(tiny_bert(labels=labels)), len(labels) > 1
    by_name = real(f"classifier:{name}")
    encoder = CrossEncoder(name, device="cpu")
    pipeline = hf.pipeline("text-classification", name, device="cpu")
    own = encoder.predict(texts(pairs), apply_softmax=several)
    piped = pipeline([{"text": a, "text_pair": b} for a, b in texts(pairs)], top_k=None)
    piped = [c["score"] for row in piped for c in row if c["label"] == "yes"]
    for model, expected in ((encoder, own[:, 1] if several else own), (pipeline, piped)):
        before = state_of(model.model.train(), model.tokenizer)
        scorer = load_scorer(model)
        np.testing.assert_allclose(scorer.predict(pairs), expected, atol=1e-5)
        np.testing.assert_allclose(scorer.predict(pairs), by_name.predict(pairs), atol=1e-5)
        assert state_of(model.model, model.tokenizer) == before
        assert scorer.model == by_name.model.replace("classifier:", f"{type(model).__name__} ")
        assert scorer.settings == by_name.settings


@slow
def test_a_loaded_model_keeps_its_own_max_length(hf, tiny_bert, pairs):
    from sentence_transformers import CrossEncoder

    folder = str(tiny_bert())
    encoder = CrossEncoder(folder, device="cpu", max_length=12)
    pipeline = hf.pipeline("text-classification", folder, truncation=True, max_length=12)
    expected = encoder.predict(texts(pairs), apply_softmax=True)[:, 1]
    for model in (encoder, pipeline):
        scores = score_pairs(load_scorer(model), pairs)
        np.testing.assert_allclose(scores["score"], expected, atol=1e-5)
        assert "more than 12 tokens" in scores.attrs["warnings"][0]


@slow
def test_another_setting_gets_no_cached_score(tiny_bert, pairs):
    model = f"classifier:{tiny_bert()}"
    whole, cut = (score_pairs(real(model, max_length=n), pairs)["score"] for n in (0, 12))
    assert not np.allclose(whole, cut)


@slow
def test_further_training_gives_a_loaded_model_a_new_revision_and_new_scores(hf, tiny_bert, pairs):
    pipeline = hf.pipeline("text-classification", str(tiny_bert()), device="cpu")
    earlier = load_scorer(pipeline)
    scores = earlier.predict(pairs)
    pipeline.model.classifier.bias.data[1] += 1
    later = load_scorer(pipeline)
    assert later.revision != earlier.revision
    assert (later.predict(pairs) > scores).all()
    assert earlier.predict(pairs).tolist() == scores.tolist()
    for other in (
        pipeline.model,
        hf.pipeline("feature-extraction", str(tiny_bert()), device="cpu"),
    ):
        with pytest.raises(InputError, match="text-classification pipeline"):
            load_scorer(other)


@slow
@pytest.mark.parametrize("labels", [["yes"], ["no", "yes"]])
def test_a_cross_encoder_with_a_prompt_scores_in_its_own_way(hf, tiny_bert, pairs, labels):
    from sentence_transformers import CrossEncoder

    prompted = {"prompts": {"query": "the a "}, "default_prompt_name": "query"}
    folder = tiny_bert(labels=labels)
    model = CrossEncoder(str(folder), device="cpu", **prompted)
    expected = model.predict(texts(pairs), apply_softmax=len(labels) > 1).reshape(len(pairs), -1)[
        :, -1
    ]
    plain = real(f"classifier:{folder}")
    assert not np.allclose(plain.predict(pairs), expected, atol=1e-3)
    model.save(str(folder), create_model_card=False)
    saved = real(f"classifier:{folder}")
    cache_as_released("classifier", saved.revision, plain.settings, pairs)
    for scorer in (load_scorer(model), saved):
        np.testing.assert_allclose(scorer.predict(pairs), expected, atol=1e-5)


@slow
@pytest.mark.parametrize("activation", ["Sigmoid", "Tanh"])
def test_a_cross_encoders_activation_applies_also_from_its_folder(hf, tiny_bert, pairs, activation):
    import torch
    from sentence_transformers import CrossEncoder

    folder = str(tiny_bert())
    model = CrossEncoder(folder, device="cpu", activation_fn=getattr(torch.nn, activation)())
    model.save(folder, create_model_card=False)
    options = {"kind": "similarity"} if activation == "Tanh" else {}
    for given in (model, f"classifier:{folder}"):
        scores = load_scorer(given, options=options).predict(pairs)
        np.testing.assert_allclose(scores, model.predict(texts(pairs))[:, 1], atol=1e-5)


@slow
@pytest.mark.parametrize(
    ("problem_type", "function"),
    [("multi_label_classification", None), ("regression", None), (None, "sigmoid")],
)
def test_logits_become_scores_as_in_a_pipeline(hf, tiny_bert, pairs, problem_type, function):
    folder = tiny_bert(problem_type=problem_type)
    pipeline = hf.pipeline("text-classification", str(folder), function_to_apply=function)
    piped = pipeline([{"text": a, "text_pair": b} for a, b in texts(pairs)], top_k=None)
    expected = [c["score"] for row in piped for c in row if c["label"] == "paraphrase"]
    options = {"kind": "similarity"} if problem_type == "regression" else {}
    for model in [pipeline] if function else [pipeline, f"classifier:{folder}"]:
        scorer = load_scorer(model, options=options)
        released = {"label": "paraphrase", "max_length": 512, "precision": "float32"}
        cache_as_released("classifier", scorer.revision, released, pairs)
        np.testing.assert_allclose(scorer.predict(pairs), expected, atol=1e-5)


@slow
@pytest.mark.parametrize("model", [f"classifier:{NLI}", f"embedding:{EMBEDDING}"])
def test_bfloat16_keeps_the_predictions_on_real_pairs(hf, data_dir, model):
    pairs = load_pairs("paws_qqp", "", data_dir).pairs.head(12)
    pairs.loc[8:, "sentence2"] = pairs["sentence2"][:4].to_numpy()
    exact = real(model, as_index=True).predict(pairs)
    scorer = real(model, as_index=True, precision="bfloat16")
    rough = scorer.predict(pairs)
    assert ((rough >= 0.5) == (exact >= 0.5)).all()
    assert 1e-6 < np.abs(rough - exact).max() < 0.1
    assert scorer.settings["precision"] == "bfloat16"


@slow
def test_a_changed_folder_gets_new_scores(tiny_bert, pairs):
    before = real(f"classifier:{tiny_bert(seed=0)}")
    scores = before.predict(pairs)
    after = real(f"classifier:{tiny_bert(seed=1)}")
    assert after.revision != before.revision
    assert not np.allclose(after.predict(pairs), scores)


@slow
@pytest.mark.parametrize("kind", ["classifier", "embedding"])
def test_truncated_pairs_are_counted_also_from_the_cache(tiny_bert, kind):
    pairs = pd.DataFrame({"sentence1": ["the " * 9999, "the", "the " * 20], "sentence2": "a"})
    folder = tiny_bert()
    for _ in range(2):
        scorer = real(f"{kind}:{folder}", max_length=16)
        scores = score_pairs(scorer, pairs)
        assert np.isfinite(scores["score"]).all()
        assert [warning[:12] for warning in scores.attrs["warnings"]] == ["2 of 3 pairs"]


@slow
def test_labels_that_do_not_name_a_paraphrase_are_asked_about(tiny_bert, pairs):
    nli_model = f"classifier:{tiny_bert(labels=['entailment', 'neutral', 'contradiction'])}"
    for split in (load_pairs("sample"), None):
        with pytest.raises(InputError, match=r"Use nli:.*label: entailment"):
            load_scorer(nli_model, split)
    assert load_scorer(nli_model, as_index=True).settings["label"] == "entailment"
    folder = tiny_bert(labels="abc")
    for kind in ("classifier", "nli"):
        with pytest.raises(InputError, match="do not say which one"):
            real(f"{kind}:{folder}")
    assert real(f"nli:{folder}", label="C").settings["label"] == "c"


@slow
def test_unnamed_classes_count_only_if_class_1_is_chosen_for_equal_sentences(hf, tiny_bert, pairs):
    def favouring(position):
        folder = tiny_bert(labels=["LABEL_0", "LABEL_1"])
        model = hf.AutoModelForSequenceClassification.from_pretrained(folder)
        model.classifier.bias.data[position] += 4
        model.save_pretrained(folder)
        return f"classifier:{folder}"

    model = favouring(1)
    scorer = real(model)
    assert "LABEL_1 is taken" in scorer.notes[0]
    np.testing.assert_allclose(scorer.predict(pairs) + real(model, label=0).predict(pairs), 1)
    with pytest.raises(InputError, match=r"do not say which one.*label: 1"):
        real(favouring(0))


@slow
def test_a_head_that_pools_all_tokens_gets_all_in_scoring_and_in_training(
    hf, tiny_bert, pairs, monkeypatch
):
    def forward(model, **inputs):
        mask = inputs["attention_mask"][..., None]
        states = model.bert(**inputs).last_hidden_state
        return SimpleNamespace(logits=model.classifier((states * mask).sum(1) / mask.sum(1)))

    monkeypatch.setattr(hf.BertForSequenceClassification, "forward", forward)
    folder = tiny_bert()
    expected = np.array([row.softmax(0)[1] for row in plain_logits(hf, folder, texts(pairs))])
    scorer = real(f"classifier:{folder}")
    cache_as_released("classifier", scorer.revision, scorer.settings, pairs)
    np.testing.assert_allclose(scorer.predict(pairs), expected, atol=1e-5)
    data = Split(pairs, "file", "", "file")
    tuned = fine_tune(folder, data, data, learning_rate=1e-12, both_orders=False, device="cpu")
    halved = expit(logit(expected) / 2)  # Training starts from half of the head's logits.
    np.testing.assert_allclose(tuned.validation["score"], halved, atol=1e-5)


@slow
def test_the_usual_head_skips_the_other_tokens_in_the_last_layer(tiny_bert, pairs, monkeypatch):
    from transformers.models.bert.modeling_bert import BertOutput

    scorer, widths, usual = real(f"classifier:{tiny_bert()}"), [], BertOutput.forward
    monkeypatch.setattr(
        BertOutput, "forward", lambda *inputs: widths.append(inputs[1].shape[1]) or usual(*inputs)
    )
    scorer.predict(pairs.head(1))
    assert widths[0] > widths[1] == 1


@pytest.fixture
def in_hub_cache(tiny_bert, tmp_path, monkeypatch, offline):
    """Put a model that pools by its first token in a Hub cache. Return its folder there."""
    from sentence_transformers import SentenceTransformer

    repository, commit = tmp_path / "hub/models--org--cls", "a" * 40
    model = SentenceTransformer(str(tiny_bert(head=False)), device="cpu")
    model[1].pooling_mode, model.prompts = "cls", {"STS": "the "}
    model.save(str(repository / "snapshots" / commit), create_model_card=False)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(commit)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    return repository / "snapshots" / commit


@slow
def test_offline_a_models_pooling_is_never_guessed_nor_taken_from_a_guess(in_hub_cache, pairs):
    expected = real(f"embedding:{in_hub_cache}").predict(pairs)
    scorer = load_scorer("embedding:org/cls")
    cache_as_released("embedding", scorer.revision, scorer.settings, pairs)
    np.testing.assert_allclose(scorer.predict(pairs), expected, atol=1e-6)
    for name in ("1_Pooling/config.json", "config_sentence_transformers.json", "modules.json"):
        (in_hub_cache / name).unlink()
        with pytest.raises(InputError, match=f"cache lacks {name}.*while online"):
            load_scorer("embedding:org/cls")
    # The Hub's client leaves this mark once it has been told that there is no such file.
    mark = in_hub_cache.parents[1] / ".no_exist" / in_hub_cache.name / "modules.json"
    mark.parent.mkdir(parents=True)
    mark.touch()
    assert "pooled by mean" in " ".join(load_scorer("embedding:org/cls").notes)


@slow
def test_a_named_prompt_is_used_when_asked_for_and_the_notes_say_which(in_hub_cache, pairs):
    from sentence_transformers import SentenceTransformer

    assert "None of the model's prompts (STS)" in real(f"embedding:{in_hub_cache}").notes[0]
    scorer = real(f"embedding:{in_hub_cache}", prompt_name="STS")
    assert "prompt STS" in scorer.notes[0]
    library = SentenceTransformer(str(in_hub_cache), device="cpu")
    sentences = [*pairs["sentence1"], *pairs["sentence2"]]
    vectors = library.encode(sentences, prompt_name="STS", normalize_embeddings=True)
    np.testing.assert_allclose(scorer.encode(sentences), vectors, atol=1e-5)
    np.testing.assert_allclose(scorer.predict(pairs), (vectors[:8] * vectors[8:]).sum(1), atol=1e-5)
    with pytest.raises(InputError, match="Did you mean 'STS'"):
        real(f"embedding:{in_hub_cache}", prompt_name="STSB")


def limit_memory(hf, monkeypatch, rows):
    """Make BERT run out of memory on more than so many rows. Return the sizes that it is given."""
    import torch

    sizes, usual = [], hf.BertModel.forward

    def forward(model, input_ids=None, **inputs):
        sizes.append(len(input_ids))
        if len(input_ids) > rows:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB.")
        return usual(model, input_ids, **inputs)

    monkeypatch.setattr(hf.BertModel, "forward", forward)
    return sizes


@slow
@pytest.mark.parametrize("kind", ["classifier", "embedding"])
def test_a_batch_that_does_not_fit_is_halved(hf, tiny_bert, pairs, monkeypatch, kind):
    folder = str(tiny_bert())
    expected = real(f"{kind}:{folder}", max_length=500).predict(pairs)
    scorer = real(f"{kind}:{folder}")
    sizes = limit_memory(hf, monkeypatch, 3)
    np.testing.assert_allclose(scorer.predict(pairs), expected, atol=1e-5)
    assert sizes[1] == sizes[0] // 2 > 3
    limit_memory(hf, monkeypatch, 0)
    with pytest.raises(InputError, match=r"out of memory.*device to cpu"):
        scorer("A new", "pair")


@slow
def test_a_training_batch_that_does_not_fit_gives_the_same_steps(hf, tiny_bert, monkeypatch):
    folder, (learn, held) = tiny_bert(), hold_out(load_pairs("sample", "train"))
    settings = {"epochs": 0.3, "learning_rate": 1e-3, "device": "cpu"}
    expected = fine_tune(folder, learn, held, **settings)
    assert not np.allclose(expected.validation["score"], 0.5, atol=0.01)
    sizes = limit_memory(hf, monkeypatch, 5)
    tuned = fine_tune(folder, learn, held, **settings)
    assert max(sizes) > 5
    np.testing.assert_allclose(tuned.history, expected.history, atol=1e-4)
    np.testing.assert_allclose(tuned.validation["score"], expected.validation["score"], atol=1e-4)


@slow
def test_a_long_float32_run_points_to_bfloat16_where_that_is_native(tiny_bert, pairs, monkeypatch):
    model, many = f"classifier:{tiny_bert()}", pd.concat([pairs] * 125)

    def notes(table, is_native=True, **options):
        for check in ("_is_avx512_bf16_supported", "_is_amx_tile_supported"):
            monkeypatch.setattr(f"torch.cpu.{check}", lambda: is_native, raising=False)
        scorer = load_scorer(model, options={"device": "cpu", **options})
        return score_pairs(scorer, table).attrs["notes"]

    (advice,) = notes(many)
    assert "precision: auto" in advice
    assert notes(pairs) == notes(many, precision="float32") == notes(many, is_native=False) == []


@slow
@pytest.mark.parametrize("problem_type", ["regression", None])
def test_a_rating_is_asked_about_and_divided_by_its_scale(hf, tiny_bert, pairs, problem_type):
    folder = tiny_bert(labels=["LABEL_0"], problem_type=problem_type)
    rater = hf.AutoModelForSequenceClassification.from_pretrained(folder)
    rater.classifier.bias.data += 4
    rater.save_pretrained(folder)
    with pytest.raises(InputError, match="scale: 5"):
        real(f"classifier:{folder}")
    scorer = real(f"classifier:{folder}", scale=5)
    expected = [float(row) / 5 for row in plain_logits(hf, folder, texts(pairs))]
    np.testing.assert_allclose(scorer.predict(pairs), expected, atol=1e-5)
    assert (scorer.kind, scorer.scale.to_score(4)) == ("similarity", 0.8)


@slow
@pytest.mark.parametrize("renamed", ["", "layer.1.output.dense.bias", "pooler"])
def test_missing_weights_are_refused_unless_they_are_never_read(tiny_bert, pairs, renamed):
    from safetensors.torch import load_file, save_file

    folder = tiny_bert()
    whole = real(f"embedding:{folder}").predict(pairs)
    weights = load_file(folder / "model.safetensors")
    weights = {"_orig_mod." * (renamed in name) + name: w.clone() for name, w in weights.items()}
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    if renamed == "pooler":
        np.testing.assert_array_equal(real(f"embedding:{folder}").predict(pairs), whole)
    for kind in ["classifier"] if renamed == "pooler" else ["classifier", "embedding"]:
        with pytest.raises(InputError, match="scores would be random"):
            real(f"{kind}:{folder}")


@slow
def test_an_incomplete_model_is_refused(tiny_bert):
    with pytest.raises(InputError, match="scores would be random"):
        real(f"classifier:{tiny_bert(head=False)}")
    folder = tiny_bert()
    with pytest.raises(InputError, match="scores would be random"):
        real(f"llm:{folder}")
    with pytest.raises(InputError, match="takes 512 tokens at most"):
        real(f"classifier:{folder}", max_length=600)
    for file in folder.glob("tokenizer*"):
        file.unlink()
    for kind in ("classifier", "embedding"):
        with pytest.raises(InputError, match="has no tokenizer"):
            real(f"{kind}:{folder}")
    (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="files are complete"):
        real(f"classifier:{folder}")


@slow
def test_a_models_own_code_is_not_run_unasked(tiny_bert, tmp_path):
    folder = tiny_bert()
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    (folder / "config.json").write_text(json.dumps(config))
    for kind in ("classifier", "nli", "embedding", "llm"):
        with pytest.raises(InputError, match="set trust_remote_code to true"):
            real(f"{kind}:{folder}")
    assert not (tmp_path / "ran").exists()


def test_held_out_groups_are_whole_and_overlap_is_dropped_for_each_split():
    data = training_pairs("sample/train", evaluate_on="[sample/dev, sample/test]")
    for split in ("dev", "test"):
        assert not shares_sentence(data, load_pairs("sample", split)).any()
    assert len(training_pairs("sample/train").pairs) < len(load_pairs("sample", "train").pairs)
    learn, held = hold_out(data, share=0.2, seed=1)
    assert not shares_sentence(learn, held).any()
    assert len(learn.pairs) + len(held.pairs) == len(data.pairs)
    assert len(held.pairs) == pytest.approx(0.2 * len(data.pairs), abs=6)
    with pytest.raises(InputError, match="cannot be divided"):
        hold_out(Split(data.pairs.assign(group="one"), "file", "", "file"))


def test_a_split_given_as_train_stays_as_it_was():
    given = load_pairs(load_pairs("sample", "train").pairs)
    before = list(given.warnings)
    assert "evaluate_on is empty" in training_pairs(given).warnings[-1]
    assert given.warnings == before


@slow
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_fine_tuning_learns_and_classifier_loads_the_result(tiny_bert, tmp_path, precision):
    data = load_pairs("sample", "train")
    cue = data.pairs["label"].map({0: " of of of", 1: " and and and"})
    data.pairs["sentence1"] += cue
    learn, held = hold_out(data, share=0.2)
    settings = {"epochs": 3.5, "learning_rate": 3e-3, "context": 2, "precision": precision}
    tuned = fine_tune(tiny_bert(head=False), learn, held, device="cpu", **settings)
    assert accuracy(held.pairs["label"], tuned.validation["score"]) > 0.9
    model = save_model(tuned, tmp_path / "tuned")
    scorer = load_scorer(model, held, options=EXACT)
    np.testing.assert_allclose(scorer.predict(held.pairs), tuned.validation["score"], atol=1e-5)
    assert (scorer.trained_on, scorer.warnings) == ("sample/train", [])
    with pytest.raises(InputError, match=f"with {len(learn.pairs)} pairs of.*drop_overlap: false"):
        load_scorer(model, learn)
    assert load_scorer(model, learn, options="{drop_overlap: no}").settings["drop_overlap"] is False
    with pytest.raises(InputError, match="saving would replace them"):
        save_model(tuned, tmp_path)


@slow
def test_translations_of_the_training_sentences_are_refused(tiny_bert, tmp_path, data_dir):
    learn = load_pairs(load_pairs("paws_x_en", "test", data_dir).pairs.head(16))
    model = save_model(fine_tune(tiny_bert(), learn, learn, device="cpu"), tmp_path / "tuned")
    with pytest.raises(InputError, match=r"shares a sentence with \d\d pairs of paws_x_zh"):
        load_scorer(model, load_pairs("paws_x_zh", "test", data_dir), data_dir=data_dir)


@slow
def test_fine_tuning_keeps_a_trained_head_and_frozen_layers(hf, tiny_bert):
    folder = tiny_bert(labels=["entailment", "other"])
    learn, held = hold_out(load_pairs("sample", "train"))
    tuned = fine_tune(folder, learn, held, epochs=0.1, learning_rate=1e-6, frozen_layers=1)
    before = hf.AutoModelForSequenceClassification.from_pretrained(folder).state_dict()
    after = tuned.model.cpu().state_dict()
    moved = " ".join(name for name in before if not before[name].equal(after[name]))
    assert "layer.1." in moved
    assert "layer.0." not in moved
    assert "embeddings" not in moved
    assert after["classifier.weight"].allclose(before["classifier.weight"].flip(0) / 2, atol=1e-4)


@slow
def test_interrupted_training_resumes_to_the_same_model(tiny_bert, monkeypatch):
    from torch.nn.utils import clip_grad_norm_ as clip

    folder, (learn, held) = tiny_bert(), hold_out(load_pairs("sample", "train"))
    settings = {"dropout": True, "learning_rate": 1e-3, "device": "cpu"}
    whole = fine_tune(folder, learn, held, **settings)
    steps, clock = [], time.monotonic

    def take_two_minutes(*_):
        steps.append(clip(*_))
        if len(steps) == 7:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("torch.nn.utils.clip_grad_norm_", take_two_minutes)
        patch.setattr(time, "monotonic", lambda: clock() + 120 * len(steps))
        fine_tune(folder, learn, held, **settings)
    assert "resumed" not in " ".join(fine_tune(folder, learn, held, seed=1, **settings).notes)
    resumed = fine_tune(folder, learn, held, **settings)
    assert "resumed from a checkpoint after step 6" in " ".join(resumed.notes)
    assert resumed.history.equals(whole.history)
    assert resumed.validation.equals(whole.validation)
    assert not list(cache_folder().glob("checkpoints/*"))


@slow
def test_graded_pairs_are_learnt_by_their_soft_labels(tiny_bert):
    cues = np.tile(["of", "and", "the"], 60)
    grades = pd.Series(cues).map({"of": 0, "and": 3.5, "the": 5})
    table = pd.DataFrame({"sentence1": cues, "sentence2": cues, "label": grades})
    data = load_pairs(table, columns={"cut": 4})
    tuned = fine_tune(tiny_bert(), data, data, epochs=12, learning_rate=3e-3, device="cpu")
    assert tuned.validation["score"].head(3).tolist() == pytest.approx([0, 0.25, 1], abs=0.08)


@pytest.fixture
def tuned(tiny_bert):
    return fine_tune(
        tiny_bert(), *hold_out(load_pairs("sample", "train")), epochs=0.1, device="cpu"
    )


def contents(folder):
    return {str(f.relative_to(folder)): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


@slow
@pytest.mark.parametrize("saved_before", [True, False])
def test_saving_again_keeps_the_users_files(tuned, tmp_path, saved_before):
    folder = tmp_path / "model"
    if saved_before:
        tuned.tokenizer.chat_template = "A file that the next save does not write."
        save_model(tuned, folder)
        tuned.tokenizer.chat_template = None
    (folder / ".git").mkdir(parents=True)
    own = {"README.md": b"My model card", ".git/HEAD": b"ref: refs/heads/main"}
    for name, content in own.items():
        (folder / name).write_bytes(content)
    save_model(tuned, folder)
    save_model(tuned, tmp_path / "fresh")
    assert contents(folder) == contents(tmp_path / "fresh") | own


@slow
@pytest.mark.parametrize("listed", [True, False])
def test_saving_replaces_no_changed_file_and_loses_no_training(tuned, tmp_path, listed):
    folder = tmp_path / "model"
    save_model(tuned, folder)
    if not listed:
        (folder / ".paws_files.json").unlink()
    with (folder / "config.json").open("a") as config:
        config.write("\n")
    before = contents(folder)
    with pytest.raises(InputError, match=r"\(config.json.*was saved in"):
        save_model(tuned, folder)
    assert contents(folder) == before
    (spare,) = tmp_path.glob("model_new_*")
    assert real(f"classifier:{spare}").trained_on == "sample/train"


@slow
def test_an_interrupted_save_leaves_the_earlier_model_whole(tuned, tmp_path, monkeypatch):
    def interrupt(folder):
        raise KeyboardInterrupt

    save_model(tuned, tmp_path / "out/model")
    before = contents(tmp_path / "out")
    tuned.model.classifier.bias.data += 1
    monkeypatch.setattr(tuned.tokenizer, "save_pretrained", interrupt)
    with pytest.raises(KeyboardInterrupt):
        save_model(tuned, tmp_path / "out/model")
    assert contents(tmp_path / "out") == before


@slow
def test_a_study_takes_text_parameters_and_depends_on_its_saved_model(tiny_bert, tmp_path):
    parameters = {"train": "[sample/train, sample/dev]", "epochs": "0.1", "both_orders": "false"}
    step = {"notebook": "05_finetune", "parameters": {"base_model": str(tiny_bert()), **parameters}}
    (tmp_path / "s.yaml").write_text(json.dumps({"output_dir": "out", "steps": {"tuned": step}}))
    command, weights = "paws-eval run s.yaml", tmp_path / "out/tuned/model/model.safetensors"
    assert "model-labelled" in shell(command, tmp_path)
    shown = (tmp_path / "out/tuned/report.html").read_text()
    assert "share a sentence with sample/test and were dropped" in shown
    scorer = real(f"classifier:{weights.parent}")
    assert scorer.trained_on == "sample/train + sample/dev"
    assert "both_orders" not in scorer.settings
    assert "1 unchanged" in shell(command, tmp_path)
    assert "model/model.safetensors" in (tmp_path / "out/tuned/run.json").read_text()
