"""The indices that need only the words of the texts: counts, edit distances and LSA."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import Stemmer
from rapidfuzz.distance import Levenshtein
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator, eigsh, svds

from paws_utils._core.errors import InputError, count, list_some
from paws_utils._core.notes import note, warn
from paws_utils._core.paths import resolve, shown_path
from paws_utils._core.text import words
from paws_utils._stats import Floats
from paws_utils._tables import candidates, read_lines, read_table

# Snowball's English stems change between releases.
STEMMER_NOTE = f"Words are reduced to their stems by PyStemmer {version('PyStemmer')}."
# With no cache the stemmer is faster, and its time does not depend on the vocabulary.
_new_stemmer = partial(Stemmer.Stemmer, "english", 0)

# English function words, and the pieces that contractions split into. The usual lists from
# information retrieval also drop words such as "system", "first" and "empty", which can be
# the whole point of a short answer.
STOP_WORDS = frozenset(Path(__file__).with_name("stop_words.txt").read_text("utf-8").split())
# Two words in five of English prose are function words; in other languages a few coincide.
_FEWEST_FUNCTION_WORDS = 0.12


def warn_of_language(texts: list[str]) -> None:
    """Warn where the texts do not look like English sentences."""
    sample = texts[:: len(texts) // 2000 + 1]
    is_function_word = [word in STOP_WORDS for text in sample for word in words(text)]
    if len(is_function_word) >= 100 and np.mean(is_function_word) < _FEWEST_FUNCTION_WORDS:
        warn(
            "The texts do not look like English sentences. Every index has a value, but the stop "
            "list, the stemmer and the parser are English: only the lengths and the edit distances "
            "mean the same in any language."
        )


def content_stems(texts: Iterable[str]) -> list[list[str]]:
    """Return, for each text, the Snowball stems of its words outside the stop list."""
    stem = _new_stemmer().stemWords
    return [stem(_content(words(text))) for text in texts]


def _content(text: list[str]) -> list[str]:
    return [word for word in text if word not in STOP_WORDS]


class _Lexical(NamedTuple):
    stem: int
    len_t: int
    len_r: int
    len_t_r: int
    len_dif: int
    med_m: int
    med_v: float
    ttr_c: float
    cover_t: float
    cover_r: float


def lexical_indices(targets: Sequence[str], responses: Sequence[str]) -> pd.DataFrame:
    """Return the indices that count and compare words, a row a pair. Any text has a value."""
    stem = _new_stemmer().stemWords
    rows = []
    for target, response in zip(map(words, targets), map(words, responses), strict=True):
        target_content, response_content = _content(target), _content(response)
        target_stems, response_stems = set(stem(target_content)), set(stem(response_content))
        shared = len(target_stems & response_stems)
        pooled = target_content + response_content
        moves = Levenshtein.distance(target, response)
        rows.append(
            _Lexical(
                stem=int(shared > 0),
                len_t=len(target),
                len_r=len(response),
                len_t_r=len(target) - len(response),
                len_dif=abs(len(target) - len(response)),
                med_m=moves,
                med_v=moves / max(len(target), len(response), 1),
                # With no content word nothing is repeated, which is what 1 stands for.
                ttr_c=len(set(pooled)) / len(pooled) if pooled else 1.0,
                cover_t=shared / max(len(target_stems), 1),
                cover_r=shared / max(len(response_stems), 1),
            )
        )
    return pd.DataFrame(rows, columns=list(_Lexical._fields))


DIMENSIONS = 300
_LARGEST_DENSE = 1000
_PAIRS_PER_BLOCK = 2000
_NOISE = 1e-9
_MOST_UNKNOWN = 0.2


@dataclass(frozen=True, eq=False)
class Space:
    """`vectors[rows[stem]]` is a stem's place in the space, times its entropy weight."""

    rows: dict[str, int]
    vectors: Floats
    documents: int


def latent_space(corpus: str | Path, texts: list[str], origin: str, scored: list[str]) -> Space:
    """Fit LSA on the corpus file, or else on `texts`. Warn if it lacks the words of `scored`."""
    if corpus:
        texts, origin = read_corpus(corpus), shown_path(corpus)
    space = fit_space(texts)
    note(
        f"LSA is fitted on {origin}: {count(space.documents, 'distinct text')}, "
        f"{count(len(space.rows), 'stem')}, {count(space.vectors.shape[1], 'dimension')}."
    )
    if min(space.documents, len(space.rows)) <= DIMENSIONS:
        note("That is too little text for LSA to learn which words have similar meanings.")
    unseen = [stem not in space.rows for text in content_stems(set(scored)) for stem in text]
    if (share := sum(unseen) / max(len(unseen), 1)) > _MOST_UNKNOWN:
        warn(
            f"{share:.0%} of the content words are not in the text that LSA was fitted on, so it "
            "ignores them. Name a larger corpus on the same subjects."
        )
    return space


def fit_space(texts: Iterable[str], dimensions: int = DIMENSIONS) -> Space:
    """Fit a space with each distinct text as one document, whatever their order."""
    documents = content_stems(sorted(set(texts)))
    stems = sorted({stem for document in documents for stem in document})
    rows = {stem: row for row, stem in enumerate(stems)}
    if not rows:
        return Space(rows, np.zeros((0, 0)), len(documents))
    counts = _counts(documents, rows)
    shares = counts.data / counts.sum(axis=0)[counts.indices]
    entropy = -np.bincount(counts.indices, shares * np.log(shares))
    weights = 1 - entropy / np.log(max(len(documents), 2))
    weights[weights < _NOISE] = 0
    axes = _main_axes(counts.log1p() @ sparse.diags_array(weights), dimensions)
    return Space(rows, np.ascontiguousarray(axes * weights[:, None]), len(documents))


def cosines(space: Space, targets: Sequence[str], responses: Sequence[str]) -> Floats:
    """Return each pair's cosine, or 0 where a text has no place in the space."""
    result = np.zeros(len(targets))
    for start in range(0, len(targets), _PAIRS_PER_BLOCK):
        block = slice(start, start + _PAIRS_PER_BLOCK)
        first, second = (directions(space, texts[block]) for texts in (targets, responses))
        result[block] = np.einsum("ij,ij->i", first, second)
    # Rounding noise would split true ties, and ties move rank correlations and PR-AUC.
    return result.round(12) + 0.0


def _counts(documents: list[list[str]], rows: dict[str, int]) -> Any:
    known = [[rows[stem] for stem in document if stem in rows] for document in documents]
    columns = np.array([row for document in known for row in document], dtype=np.int64)
    starts = np.cumsum([0, *map(len, known)])
    counts = sparse.csr_array((np.ones(len(columns)), columns, starts), (len(known), len(rows)))
    counts.sum_duplicates()
    return counts


def directions(space: Space, texts: Sequence[str]) -> Floats:
    """Return each text's place in the space, as a vector of length 1 or else of zeros."""
    vectors: Floats = _counts(content_stems(texts), space.rows).log1p() @ space.vectors
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    # Of a text that lies outside the kept dimensions only rounding noise is left.
    return vectors / np.where(lengths > _NOISE, lengths, np.inf)


def _main_axes(matrix: Any, dimensions: int) -> Floats:
    """Return the leading right singular vectors, from the smaller of the two Gram matrices."""
    wide = matrix.shape[0] < matrix.shape[1]
    values, vectors = _gram_spectrum(matrix.T if wide else matrix, dimensions + 1)
    # A choice among dimensions of equal weight would be arbitrary, so all of a tied lot go.
    floor = np.sort(values)[-dimensions - 1] if len(values) > dimensions else 0.0
    leading = values > floor + _NOISE * values.max()
    if wide:  # These are the left singular vectors, which give the right ones.
        return np.asarray(matrix.T @ vectors[:, leading] / np.sqrt(values[leading]))
    return vectors[:, leading]


def _gram_spectrum(tall: Any, number: int) -> tuple[Floats, Floats]:
    """Return at least the `number` largest eigenvalues of tall.T @ tall, with their vectors.

    They are exact: a text's spectrum is so flat that a randomised SVD would vary with its seed.
    """
    if tall.shape[1] <= max(_LARGEST_DENSE, 2 * number):
        return np.linalg.eigh((tall.T @ tall).toarray())
    gram = aslinearoperator(tall.T) @ aslinearoperator(tall)
    # PROPACK is several times faster than ARPACK, but on a matrix of low rank or with many equal
    # values it gives up, or returns vectors that are wrong.
    with suppress(np.linalg.LinAlgError):
        vectors, values, _ = svds(gram, number, solver="propack", rng=0)
        orthonormal = np.allclose(vectors.T @ vectors, np.eye(number), atol=1e-6)
        if orthonormal and np.allclose(gram @ vectors, vectors * values, atol=1e-6):
            return values, vectors
    values, vectors = eigsh(gram, number, v0=np.random.default_rng(0).random(gram.shape[0]))
    return values, vectors


_TEXT_COLUMNS = (
    *("text", "document", "paragraph", "sentence", "target", "response"),
    *("sentence1", "sentence2", "question1", "question2"),
)
_FEWEST_WORDS = 3
_FIX = "Give a .txt file with one document a line, or a table with a column named text."


def read_corpus(path: str | Path) -> list[str]:
    """Return the lines of a .txt file, or the cells of a table's columns of text."""
    file, source = resolve(path), shown_path(path)
    if file.name.lower().endswith(".txt.gz"):
        raise InputError(f"{source} is compressed. Decompress it, and name the .txt file.")
    # The table reader would take the commas of prose for delimiters.
    is_prose = file.suffix.lower() in (".txt", "") and file.is_file()
    cells = [line.rstrip("\n") for line in read_lines(file)] if is_prose else _cells(file)
    documents = [text for text in cells if words(text)]
    if len(set(documents)) < 2:
        raise InputError(f"{source} holds fewer than two documents, too few for LSA. {_FIX}")
    note(
        f"Read {count(len(documents), 'document')} from {source}, and left out "
        f"{len(cells) - len(documents):,} with no word."
    )
    return documents


def _cells(file: Path) -> list[str]:
    table = read_table(file, expected=_TEXT_COLUMNS)
    named = [key for name in _TEXT_COLUMNS for key in candidates(table, name)]
    columns = named or [
        str(name)
        for name, cells in table.frame.items()
        if cells.head(1000).map(lambda text: len(words(text))).median() >= _FEWEST_WORDS
    ]
    if not columns:
        raise InputError(f"{table.source} has no column of text. {_FIX}")
    note(f"Each cell under {list_some(columns)} is one document for LSA.")
    return [text for column in columns for text in table.frame[column].tolist()]
