"""How fast does mine_pairs find Quora's known duplicates, beside sentence-transformers?

Usage: mine_pairs.py DATA_DIR [TEXTS_TO_ENCODE]. The texts are the questions of Quora's labelled
pairs, and a duplicate is found if its pair is among those mined. Times are CPU seconds. At full
size, both searches also get the same random vectors, which leaves the encoding out.
"""

import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import paws_utils as paws
from paws_utils import mining
from paws_utils.pairs import load_sentences

MODEL, FULL_SIZE = "sentence-transformers/all-MiniLM-L6-v2", 50_000


def questions(data: Path, size: int) -> tuple[list[str], set[frozenset[str]]]:
    """Return this many distinct questions, and the known duplicates among them."""
    files = ("quora-dev.csv", "dev.tsv", "test.tsv")
    pairs = pd.concat(paws.load_pairs(data / "qqp" / f, columns={"id": ""}).pairs for f in files)
    pairs = pairs.sample(frac=1, random_state=0)
    sides = pairs[["sentence1", "sentence2"]].apply(lambda texts: texts.str.strip())
    texts = load_sentences(sides.to_numpy().ravel().tolist()).head(size)
    is_known = (pairs["label"] == 1) & sides.isin(set(texts)).all(axis=1)
    known = {frozenset(pair) for pair in sides[is_known].to_numpy() if pair[0] != pair[1]}
    return texts.sample(frac=1, random_state=0).tolist(), known


def timed(task: Callable[..., Any], *arguments: Any, **settings: Any) -> tuple[Any, float]:
    start = time.process_time()
    return task(*arguments, **settings), time.process_time() - start


def show(name: str, pairs: Any, seconds: float, known: set[frozenset[str]]) -> None:
    share = len(known & set(map(frozenset, pairs))) / len(known)
    print(f"{name:44}{seconds:6.1f} s {len(pairs):8,} pairs, {share:.1%} of {len(known):,} found")


def mine(name: str, texts: list[str], known: set[frozenset[str]], *settings: Any) -> None:
    pairs, seconds = timed(paws.mine_pairs, texts, *settings)
    show(f"{len(texts):,} texts, {name}", pairs.iloc[:, :2].to_numpy(), seconds, known)


def main(data: Path, to_encode: int) -> None:
    texts, known = questions(data, FULL_SIZE)
    mine("TF-IDF", texts, known)
    mine("TF-IDF, 5 neighbours", texts, known, "", 5)
    vectors = np.random.default_rng(0).standard_normal((FULL_SIZE, 384), np.float32)
    _, seconds = timed(mining._nearest, vectors, 1)
    print(f"Peak memory so far: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")

    import torch
    from sentence_transformers import SentenceTransformer, util

    _, peer = timed(util.paraphrase_mining_embeddings, torch.from_numpy(vectors), top_k=1)
    print(f"The search alone: {seconds:.1f} s, and sentence-transformers' {peer:.1f} s")
    print(f"Peak memory with it: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")

    texts, known = questions(data, to_encode)
    mine("TF-IDF", texts, known)
    SentenceTransformer(MODEL, device="cpu")  # So that neither pays for the first imports.
    for _ in range(2):
        mine("embedding:", texts, known, f"embedding:{MODEL}")
        found, seconds = timed(
            lambda: util.paraphrase_mining(SentenceTransformer(MODEL, device="cpu"), texts, top_k=1)
        )
        pairs = [(texts[first], texts[second]) for _, first, second in found]
        show(f"{len(texts):,} texts, paraphrase_mining", pairs, seconds, known)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if len(sys.argv) > 2 else 5000)
