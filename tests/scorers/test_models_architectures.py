"""Tiny random models of many architectures: a batch must give what one pair at a time gives."""

import json
from datetime import datetime

import numpy as np
import pytest

from model_support import EXACT, PROMPT, cache_as_released, scores_of, texts
from paws_utils import InputError, load_pairs, load_scorer
from paws_utils.finetune import fine_tune, save_model
from paws_utils.pairs import Split

pytestmark = pytest.mark.slow
PAIRS = load_pairs("sample").pairs.head(8)
PAIRS = PAIRS.assign(sentence2=["", "a [SEP] b", *PAIRS["sentence2"][2:]])
TEXTS = texts(PAIRS)
WORDS = sorted({*" ".join(PAIRS["sentence1"] + " " + PAIRS["sentence2"]).lower().split()})
VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "yes", "no", "2025", *WORDS]
VOCABULARY = {word: n for n, word in enumerate(dict.fromkeys(VOCABULARY))}

TOKENS = {"vocab_size": len(VOCABULARY), "pad_token_id": 0, "bos_token_id": 2, "eos_token_id": 3}
SMALL = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
SMALL |= {"intermediate_size": 32, "initializer_range": 0.15, **TOKENS}
DECODER = SMALL | {"num_key_value_heads": 2, "head_dim": 16}
BART = SMALL | {"decoder_layers": 1, "decoder_attention_heads": 2, "init_std": 0.15}
T5 = SMALL | {"d_ff": 32, "d_kv": 16, "num_decoder_layers": 2, "decoder_start_token_id": 0}
VISION = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
VISION |= {"num_attention_heads": 2, "image_size": 28, "patch_size": 14}
NESTED = {"text_config": DECODER | {"max_position_embeddings": 2048}, "vision_config": VISION}
CONFIGS = {
    **dict.fromkeys(["llama", "mistral", "qwen2", "qwen3", "gemma2", "phi3"], DECODER),
    **dict.fromkeys(["bart", "mbart"], BART),
    **dict.fromkeys(["gemma3", "mistral3"], NESTED),
    "t5": T5,
    "xlnet": TOKENS | {"d_model": 32, "n_layer": 2, "n_head": 2, "initializer_range": 0.15},
    "funnel": TOKENS | {"d_model": 32, "n_head": 2, "block_sizes": [1, 1], "d_inner": 32},
    "convbert": SMALL | {"embedding_size": 32},
    "modernbert": SMALL | {"cls_token_id": 2, "sep_token_id": 3},
    "deberta-v2": SMALL | {"pooler_hidden_size": 32},
}
CLASSIFIERS = """bert roberta xlm-roberta camembert electra distilbert albert deberta-v2 mpnet
    modernbert mobilebert convbert fnet funnel xlnet xlm nystromformer bart mbart t5 gpt2 gpt_neox
    opt bloom llama mistral qwen2 qwen3 gemma2 phi3 gemma3"""
# How a decoder's config and its tokenizer can be at odds, as (kind, config, tokenizer).
ODD = {
    "pad tokens differ": ("llama", {"pad_token_id": 4}, {}),
    "config has no pad": ("llama", {"pad_token_id": None}, {}),
    "pads on the left": ("gpt2", {}, {"padding_side": "left"}),
    "ends in eos, no pad": ("gpt2", {"pad_token_id": None}, {"pad_token": None}),
    "neither eos nor pad": ("gpt2", {"pad_token_id": None}, {"pad_token": None, "eos_token": None}),
}
CASES = {kind: (kind, {}, {}) for kind in CLASSIFIERS.split()} | ODD


@pytest.fixture
def tiny(hf, tmp_path):
    def save(kind, changes=(), tokenizing=(), auto="AutoModelForSequenceClassification"):
        options = {"eos_token": "[SEP]", "model_input_names": ["input_ids", "attention_mask"]}
        special = {"unk_token": "[UNK]", "pad_token": "[PAD]"}
        tokenizer = hf.PreTrainedTokenizerFast(
            tokenizer_object=hf.BertTokenizer(vocab=VOCABULARY).backend_tokenizer,
            **special | options | dict(tokenizing),
        )
        settings = json.loads(json.dumps(CONFIGS.get(kind, SMALL))) | dict(changes)
        config = hf.AutoConfig.for_model(kind, id2label={0: "no", 1: "yes"}, **settings)
        hf.set_seed(0)
        getattr(hf, auto).from_config(config).save_pretrained(tmp_path / kind)
        tokenizer.save_pretrained(tmp_path / kind)
        return tmp_path / kind

    return save


def one_at_a_time(hf, folder, texts):
    tokenizer = hf.AutoTokenizer.from_pretrained(folder)
    model = hf.AutoModelForSequenceClassification.from_pretrained(folder)
    logits = (model(**tokenizer([a], [b], return_tensors="pt")).logits[0] for a, b in texts)
    return np.array([row.detach().double().softmax(0)[1] for row in logits])


@pytest.mark.parametrize("case", CASES)
def test_a_classifiers_batch_equals_one_pair_at_a_time(hf, tiny, case):
    folder = tiny(*CASES[case])
    expected = one_at_a_time(hf, folder, TEXTS)
    assert np.ptp(expected) > 1e-4
    scores = load_scorer(f"classifier:{folder}", options=EXACT).predict(PAIRS)
    np.testing.assert_allclose(scores, expected, atol=1e-5, rtol=0)
    if case != "fnet":  # Its Fourier transform has no bfloat16.
        rough = load_scorer(f"classifier:{folder}", options=EXACT | {"precision": "bfloat16"})
        assert ((rough.predict(PAIRS) >= 0.5) == (expected >= 0.5)).all()


@pytest.mark.parametrize("case", CASES)
def test_a_training_batch_has_the_loss_of_one_pair_at_a_time(hf, tiny, tmp_path, case):
    data = Split(PAIRS, "file", "", "file")
    # One step that is too small to move a weight: the saved model is the one that had the loss.
    settings = {"learning_rate": 1e-12, "both_orders": False, "device": "cpu"}
    tuned = fine_tune(tiny(*CASES[case]), data, data, **settings)
    save_model(tuned, tmp_path / "tuned")
    expected = one_at_a_time(hf, tmp_path / "tuned", TEXTS)
    loss = -np.log(np.where(PAIRS["label"], expected, 1 - expected)).mean()
    assert tuned.history["training_loss"].tolist() == pytest.approx([loss], abs=1e-5)
    np.testing.assert_allclose(tuned.validation["score"], expected, atol=1e-5, rtol=0)


@pytest.mark.parametrize("case", ["bert", "convbert", "xlnet", "llama", "pads on the left"])
def test_an_embeddings_batch_equals_one_sentence_at_a_time(tiny, case):
    from sentence_transformers import SentenceTransformer

    folder = tiny(*CASES[case], auto="AutoModel")
    model = SentenceTransformer(str(folder), device="cpu")
    expected = [model.similarity(model.encode(a), model.encode(b)).item() for a, b in TEXTS]
    scores = load_scorer(f"embedding:{folder}", options=EXACT).predict(PAIRS)
    np.testing.assert_allclose(scores, expected, atol=1e-5, rtol=0)


@pytest.mark.parametrize(
    ("case", "trusted"),
    [("bert", True), ("llama", True), ("xlnet", False), ("pad tokens differ", False)],
)
def test_the_releases_cache_counts_only_where_its_padding_did_no_harm(tiny, case, trusted):
    scorer = load_scorer(f"classifier:{tiny(*CASES[case])}", options=EXACT)
    cache_as_released("classifier", scorer.revision, scorer.settings, PAIRS)
    assert (scorer.predict(PAIRS) == 0.125).tolist() == [trusted] * 8


def test_bfloat16_gives_the_vectors_of_a_model_that_was_loaded_so(hf, tiny):
    """A cast would round the rotary frequencies, which shows in a long text."""
    from sentence_transformers import SentenceTransformer

    folder = tiny("llama", auto="AutoModel")
    texts = [" ".join(WORDS * 4), " ".join(WORDS[::-1] * 4)]
    pairs = PAIRS.head(1).assign(sentence1=texts[0], sentence2=texts[1])
    loaded = SentenceTransformer(str(folder), device="cpu", model_kwargs={"dtype": "bfloat16"})
    states = (loaded.encode(text, output_value="token_embeddings") for text in texts)
    first, second = (tokens.float().mean(0) for tokens in states)
    options = EXACT | {"precision": "bfloat16", "batch_tokens": 1}
    scorer = load_scorer(f"embedding:{folder}", options=options)
    cache_as_released("embedding", scorer.revision, scorer.settings, pairs)
    expected = float(first @ second / first.norm() / second.norm())
    assert scorer.predict(pairs) == pytest.approx([expected], abs=1e-6)


def test_the_processor_chooses_no_precision_unasked(tiny, monkeypatch):
    monkeypatch.setattr("torch.cpu._is_avx512_bf16_supported", lambda: True)
    classifier, writer = tiny("bert"), tiny("gpt2", auto="AutoModelForCausalLM")

    def precisions(**options):
        models = (f"classifier:{classifier}", f"embedding:{classifier}", f"llm:{writer}")
        return [load_scorer(model, options=options).settings["precision"] for model in models]

    assert precisions() == ["float32"] * 3
    assert precisions(precision="auto") == ["bfloat16", "bfloat16", "float32"]


def chance_of_yes(hf, folder, auto, prompts):
    tokenizer, model = (
        hf.AutoTokenizer.from_pretrained(folder),
        getattr(hf, auto).from_pretrained(folder),
    )
    options = {"max_new_tokens": 1, "output_logits": True, "return_dict_in_generate": True}
    chances = []
    for prompt, special in prompts:
        inputs = tokenizer(prompt, add_special_tokens=special, return_tensors="pt")
        logits = model.generate(**inputs, **options).logits[0][0].double()
        chances.append(logits[[VOCABULARY["yes"], VOCABULARY["no"]]].softmax(0)[0].item())
    return chances


QUESTIONS = [PROMPT.format(*pair) for pair in TEXTS]
WRITERS = {
    **dict.fromkeys(["gpt2", "opt", "bloom", "llama", "qwen3", "mamba"], "AutoModelForCausalLM"),
    **dict.fromkeys(["t5", "bart"], "AutoModelForSeq2SeqLM"),
    **dict.fromkeys(["gemma3", "mistral3"], "AutoModelForImageTextToText"),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_a_language_models_batch_equals_generating_for_one_pair(hf, tiny, kind):
    folder = tiny(kind, {}, {"padding_side": "left"}, WRITERS[kind])
    prompts = [(f"{question}\nAnswer:", True) for question in QUESTIONS]
    scorer = load_scorer(f"llm:{folder}", options=EXACT)
    scores = scores_of(scorer, PAIRS)
    expected = chance_of_yes(hf, folder, WRITERS[kind], prompts)
    np.testing.assert_allclose(scores, expected, atol=1e-5, rtol=0)
    if kind in ("gemma3", "mistral3"):
        assert scorer.settings["max_length"] == 2048
    if kind in ("llama", "t5"):
        rough = load_scorer(f"llm:{folder}", options=EXACT | {"precision": "bfloat16"})
        np.testing.assert_allclose(scores_of(rough, PAIRS), expected, atol=0.1)


def test_a_template_beside_the_image_processor_is_used(hf, tiny):
    folder = tiny("mistral3", auto=WRITERS["mistral3"])
    template = {"chat_template": "{{ messages[0].content }} the"}
    (folder / "chat_template.json").write_text(json.dumps(template))
    prompts = [(f"{question} the", False) for question in QUESTIONS]
    scores = scores_of(load_scorer(f"llm:{folder}", options=EXACT), PAIRS)
    np.testing.assert_allclose(
        scores, chance_of_yes(hf, folder, WRITERS["mistral3"], prompts), atol=1e-5
    )
    with pytest.raises(InputError, match="a model of this kind"):
        load_scorer(f"classifier:{folder}")


def test_a_chat_template_gets_one_date_on_any_day(hf, tiny):
    template = "{{ messages[0].content }} {{ strftime_now('%d %b %Y') }}"
    folder = tiny("llama", {}, {"chat_template": template}, WRITERS["llama"])
    scorer = load_scorer(f"llm:{folder}", options=EXACT)
    scores = scores_of(scorer, PAIRS)
    fixed, today = (
        chance_of_yes(
            hf, folder, WRITERS["llama"], [(f"{text} 01 Jan {year}", False) for text in QUESTIONS]
        )
        for year in (2025, datetime.now().year)
    )
    np.testing.assert_allclose(scores, fixed, atol=1e-5, rtol=0)
    assert not np.allclose(fixed, today, atol=1e-3)
    assert scorer.settings["date"] == "2025-01-01"


@pytest.mark.parametrize("family", ["classifier", "nli", "embedding", "llm"])
def test_a_lora_adapter_is_named_as_one(hf, tmp_path, family):
    (tmp_path / "adapter_config.json").write_text('{"peft_type": "LORA"}')
    with pytest.raises(InputError, match=r"LoRA adapter.*merge_and_unload"):
        load_scorer(f"{family}:{tmp_path}")
