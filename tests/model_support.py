"""What the tests of transformers share."""

import hashlib
import json
import struct

import pytest

from paws_utils import load_pairs, score_pairs
from support import cache_folder

EXACT = {"precision": "float32", "device": "cpu"}
PROMPT = (
    "Sentence 1: {}\nSentence 2: {}\n"
    "Do these two sentences have the same meaning? Answer yes or no."
)


def texts(pairs):
    return list(zip(pairs["sentence1"], pairs["sentence2"], strict=True))


def scores_of(scorer, pairs):
    return score_pairs(scorer, pairs)["score"].to_numpy()


def cache_as_released(family, revision, settings, pairs):
    """Store the score 0.125 for each pair, in the format and under the key of release 0.1.0."""

    def digest(content):
        return hashlib.sha256(content).hexdigest()[:32]

    def name(*parts):
        return digest(json.dumps(parts, sort_keys=True).encode())

    folder = cache_folder() / "scores" / name(1, "0.1.0", [[family, revision], settings])
    entries = b"".join(struct.pack("<32sdq", name(*p).encode(), 0.125, 0) for p in texts(pairs))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{digest(entries)}.scores").write_bytes(entries)


@pytest.fixture
def tiny_bert(hf, tmp_path):
    """Save a small random model, and return its folder."""
    words = " ".join(load_pairs("sample").pairs["sentence1"]).lower().split()
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set(words))]

    def save(labels=("different", "paraphrase"), seed=0, head=True, **settings):
        tokenizer = hf.BertTokenizer(vocab={word: n for n, word in enumerate(vocabulary)})
        sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
        sizes |= {"vocab_size": len(vocabulary), "intermediate_size": 64}
        config = hf.BertConfig(id2label=dict(enumerate(labels)), **sizes, **settings)
        config.initializer_range = 0.15
        hf.set_seed(seed)
        builder = hf.AutoModelForSequenceClassification if head else hf.AutoModel
        builder.from_config(config).save_pretrained(tmp_path / "bert")
        tokenizer.save_pretrained(tmp_path / "bert")
        return tmp_path / "bert"

    return save
