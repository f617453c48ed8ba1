"""Scores that are given as an array, a list or a Series."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core.checks import Text
from paws_utils._core.errors import InputError, count, list_some
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.notes import note
from paws_utils._stats import Floats, Ints
from paws_utils.pairs import SENTENCES, Split
from paws_utils.scorers._context import Context
from paws_utils.scorers._scale import scale_of, to_scores
from paws_utils.scorers._scorer import ScoreKind, Scorer, are_labels

# Splits share ids, so a pair is known by its sentences too.
_IDENTITY = ["id", *SENTENCES]


@dataclass(frozen=True)
class ArrayOptions:
    kind: Text = ""


def load_array(array: Any, context: Context) -> Scorer:
    """Take one score for each pair of the split, or two columns: no paraphrase, then paraphrase."""
    options, split = context.read_options(ArrayOptions), context.split
    if split is None:
        raise InputError("An array holds scores for one split. Give that split to load_scorer.")
    scores = to_scores(_one_column(array, options.kind)[_rows(array, split)], options.kind)
    scored_pairs = pd.MultiIndex.from_frame(split.pairs[_IDENTITY])

    def look_up(pairs: pd.DataFrame) -> Floats:
        rows = scored_pairs.get_indexer(pd.MultiIndex.from_frame(pairs.reindex(columns=_IDENTITY)))
        if (rows < 0).any():
            raise InputError(f"These scores are for {split.name}, and cannot score other pairs.")
        return np.asarray(scores[rows])

    kind: ScoreKind = "label" if are_labels(scores) else "probability"
    name = getattr(array, "name", None)
    return Scorer(
        look_up,
        "similarity" if options.kind == "similarity" else kind,
        model=name if isinstance(name, str) and name else "scores",
        revision=fingerprint(scores.tolist())[:12],
        settings={"kind": options.kind} if options.kind else {},
        scores_new_pairs=False,
        description="Takes scores that were computed elsewhere, one for each pair.",
        scale=scale_of(options.kind),
    )


def _one_column(array: Any, kind: str) -> Floats:
    try:
        cells = np.array(array.tolist() if hasattr(array, "tolist") else array, dtype=object)
        values = np.where(pd.isna(cells), np.nan, cells).astype(np.float64)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(
            f"Scores must be numbers, with NaN for an unanswered pair: {error}. To score a list "
            "of models, give them one at a time."
        ) from None
    if np.isinf(values).any():
        raise InputError("Some scores are infinite. Clip them, or use NaN for an unanswered pair.")
    if values.ndim == 1 or values.shape[1:] == (1,):
        return values.reshape(-1)
    if values.shape[1:] == (2,):
        no, yes = values.T
        if kind == "logit" or not (np.abs(no + yes - 1) > 0.01).any():
            note("The second of the two columns is taken as the paraphrase class.")
            return np.asarray(yes - no if kind == "logit" else yes)
    raise InputError(
        f"The scores have the shape {values.shape}. Give one score a pair, two columns of "
        "probabilities, or two columns of logits with the option kind set to logit."
    )


def _rows(array: Any, split: Split) -> Ints:
    """Find each pair's position among the scores: by a Series' index of ids, or else in order."""
    if not isinstance(array, pd.Series):
        return _rows_in_order(len(array), split)
    index = array.index
    by_id = _rows_by_id(index, split)
    if index.name == "id" or not pd.api.types.is_integer_dtype(index):
        if len(missing := split.pairs["id"][by_id < 0]):
            raise InputError(
                f"The index of the scores ({list_some(index, 3)}) must hold each id of "
                f"{split.name} once, but {count(len(missing), 'id')} cannot be matched: "
                f"{list_some(missing)}. To count those as unanswered, reindex the Series. To go "
                "by position, use .to_numpy()."
            )
        return by_id
    # Unnamed whole numbers may be ids, or only the row numbers of the table that was scored.
    in_order = _rows_in_order(len(array), split)
    holds_ids = (by_id >= 0).all()
    if np.array_equal(by_id, in_order):
        return in_order
    if holds_ids and index.min() != 0:
        note("The index of the scores holds the pairs' ids, so they are matched by id.")
        return by_id
    if not holds_ids and index.equals(pd.RangeIndex(len(index))):
        return in_order
    raise InputError(
        f"The index of the scores ({list_some(index, 3)}) leaves their order unclear. Use "
        f".to_numpy() if they are in the order of {split.name}, .sort_index() if the index has "
        'its row numbers, or .rename_axis("id") if it has its ids.'
    )


def _rows_in_order(length: int, split: Split) -> Ints:
    if length == len(split.pairs):
        return np.arange(length)
    # The scores may include those of rows that were left out when the split was read.
    if split.ids_read is not None and length == len(split.ids_read):
        return _first_positions(split.ids_read, split)
    raise InputError(
        f"Found {count(length, 'score')} for the {count(len(split.pairs), 'pair')} of "
        f"{split.name}. Give one for each pair, with NaN where there is no answer."
    )


def _rows_by_id(index: "pd.Index[Any]", split: Split) -> Ints:
    """A pair whose id is absent from the index, or is there twice, gets -1."""
    prefix = split.id_prefix
    ids = pd.Series([str(key).removeprefix(prefix) for key in index], dtype="str")
    return _first_positions(ids.mask(ids.duplicated(keep=False)), split)


def _first_positions(ids: "pd.Series[str]", split: Split) -> Ints:
    first = pd.Series(range(len(ids)), index=list(ids)).groupby(level=0).first()
    return np.asarray(first.reindex(split.pairs["id"], fill_value=-1), dtype=np.int64)
