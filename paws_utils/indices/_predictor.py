"""An estimator that learns from rated responses to score new ones, each on its own."""

import gzip
import json
import zlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

import joblib
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from paws_utils._core.checks import Flag, Share, Values, Whole, checked, typed
from paws_utils._core.errors import InputError, MissingDataError, list_some
from paws_utils._core.files import write_file
from paws_utils._core.fingerprint import record_input
from paws_utils._core.notes import remarks
from paws_utils._core.paths import resolve, shown_path
from paws_utils._core.text import sentence_key
from paws_utils._stats import Floats
from paws_utils._text_indices import both_texts, index_values, lexical
from paws_utils._text_indices.contrasts import may_contradict
from paws_utils._text_indices.entailer import NO_PARSER, load_wordnet, parser_present
from paws_utils.indices._combined import Combined, as_numbers, combined_model
from paws_utils.indices._dimension_model import (
    FOLDS,
    Inputs,
    MakeEstimator,
    fit_dimension,
    knows_targets,
    predict_dimension,
    prediction_range,
)
from paws_utils.indices._gold_table import GoldTable

FORMAT_VERSION = 1
_DAMAGED = (OSError, EOFError, zlib.error, ValueError, LookupError, TypeError, AttributeError)


class GoldPredictor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Predicts gold from a table with the columns target and response.

    The combined model of the indices gives a first prediction. Where people have rated other
    responses to the same target, a ridge regression on their words learns that model's errors on
    them, and corrects it. `columns` names further indices in the table. `corpus`, `entailer` and
    `wordnet` are as for `compute_indices`.

    After `fit`, `held_out_` has each rated item's gold and two predictions that were made without
    it: as a response to a `new_target`, and to a `known_target`.

    >>> from paws_utils.indices import load_gold
    >>> gold = load_gold("sample")
    >>> model = GoldPredictor(entailer=False).fit(gold.items, gold.values["lexical_similarity"])
    >>> new = pd.DataFrame({"target": "Ice melts.", "response": ["The ice melts.", "No idea."]})
    >>> (model.predict(new) > 3.5).tolist()
    [True, False]
    """

    def __init__(
        self,
        *,
        columns: Sequence[str] = (),
        corpus: str | Path = "",
        entailer: bool = True,
        wordnet: bool | str | Path = False,
        seed: int = 0,
    ) -> None:
        self.columns = columns
        self.corpus = corpus
        self.entailer = entailer
        self.wordnet = wordnet
        self.seed = seed

    def fit(
        self,
        items: pd.DataFrame,
        gold: "pd.DataFrame | pd.Series[float] | Floats",
        make_estimator: MakeEstimator | None = None,
    ) -> Self:
        """Learn `gold`: one dimension, or a table with a column for each. NaN means not rated.

        `make_estimator(features, truth, groups)` replaces the combined model, as in 08_indices.
        """
        targets, responses = both_texts(items)
        dimensions, seed = pd.DataFrame(gold), typed(self.seed, Whole, "seed")
        if len(dimensions) != len(items):
            raise InputError(
                f"There are {len(items):,} items, but the gold has {len(dimensions):,} rows. Give "
                "it a row for each item, with NaN for one that was not rated."
            )
        if min(dimensions.count(), default=0) < FOLDS:
            raise InputError(
                f"A dimension has fewer than {FOLDS} gold values, too few to learn from. Rate more "
                "items, or leave that dimension out."
            )
        with remarks():  # compute_indices has said how the space is fitted.
            space = lexical.latent_space(self.corpus, targets + responses, "", [])
        # Only plain types and scikit-learn's are kept, so that a pickle needs no private name.
        self.space_, self.is_table_ = vars(space), np.ndim(gold) == 2
        self.parses_ = typed(self.entailer, Flag, "entailer") and parser_present()
        inputs = self._inputs(items)
        self.targets_ = set(inputs.targets)
        make = make_estimator or partial(combined_model, seed=seed)
        self.models_, held_out = [], []
        for label in dimensions.columns:
            column = dimensions[label].astype(float)
            self.models_.append(
                model := fit_dimension(inputs, np.asarray(column, np.float64), make, seed)
            )
            rated = items.index[column.notna().to_numpy()]
            held_out.append(model["held_out"].assign(dimension=label, item=rated))
        self.held_out_ = pd.concat(held_out, ignore_index=True)
        return self

    def predict(self, items: pd.DataFrame) -> Floats:
        """Return a prediction for each item, with a column for each dimension if gold had them."""
        inputs = self._inputs(items)
        return self._shaped([predict_dimension(model, inputs) for model in self.models_])

    @checked
    def predict_range(self, items: pd.DataFrame, coverage: Share = 0.9) -> tuple[Floats, Floats]:
        """Return the low and the high end of a range around each prediction.

        Among rated items with a similar prediction, the gold lay in such a range for the share
        `coverage`. A response that may contradict its target gets the full range of the gold: the
        indices hardly see a contradiction, and rated responses have too few to learn from.
        """
        inputs = self._inputs(items)
        in_doubt = np.array(list(map(may_contradict, *both_texts(items))), dtype=bool)
        lows, highs = [], []
        for model in self.models_:
            rows = zip(predict_dimension(model, inputs), knows_targets(model, inputs), strict=True)
            ends = np.array([prediction_range(model, *row, coverage) for row in rows])
            if model.get("sees_contrasts"):
                ends[in_doubt] = model["ends"]
            lows.append(ends[:, 0])
            highs.append(ends[:, 1])
        return self._shaped(lows), self._shaped(highs)

    def knows_target(self, items: pd.DataFrame) -> list[bool]:
        """Tell which items' targets were among those that the model learnt from."""
        targets, _ = both_texts(items)
        return [sentence_key(target) in self.targets_ for target in targets]

    def save(self, path: str | Path) -> None:
        """Write the fitted model to `path` as gzipped JSON, which holds no code."""
        check_is_fitted(self)
        models = [{**m, "folds": list(map(as_numbers, m["folds"]))} for m in self.models_]
        state = {"format_version": FORMAT_VERSION, **vars(self), "models_": models}
        text = json.dumps(state, default=_for_json)
        write_file(resolve(path), gzip.compress(text.encode(), compresslevel=1, mtime=0))

    @classmethod
    @checked
    def load(cls, path: str | Path, *, trust_pickle: Flag = False) -> Self:
        """Read a model that `save` wrote or, with `trust_pickle`, one that `joblib.dump` did.

        Opening a pickle can run any code, so trust only your own. Then `save` it.
        """
        file = record_input(resolve(path))
        if not file.is_file():
            raise MissingDataError(
                f"There is no file {shown_path(file)}. Name one that GoldPredictor.save wrote."
            )
        try:
            state = json.loads(gzip.decompress(file.read_bytes()))
            if state["format_version"] <= FORMAT_VERSION:
                return cls()._restored(state)
        except _DAMAGED:
            if trust_pickle and isinstance(unpickled := joblib.load(file), cls):
                return unpickled
            raise InputError(
                f"{shown_path(file)} is damaged, or GoldPredictor.save did not write it. If it is "
                "from joblib.dump, opening it can run any code. If you trust it, load it with "
                "trust_pickle=True, and save it again."
            ) from None
        raise InputError(f"{shown_path(file)} was saved by a newer release. Upgrade Paws Eval.")

    def _restored(self, state: dict[str, Any]) -> Self:
        self.set_params(**{name: state[name] for name in self.get_params()})
        space = state["space_"]
        # JSON cannot tell a matrix with no rows from an empty row.
        vectors = np.array(space["vectors"], ndmin=2)[: len(space["rows"])]
        self.space_ = space | {"vectors": vectors}
        self.is_table_, self.parses_ = state["is_table_"], state["parses_"]
        self.targets_, self.held_out_ = set(state["targets_"]), pd.DataFrame(state["held_out_"])
        self.models_ = state["models_"]
        for model in self.models_:
            model["folds"] = [Combined(**numbers) for numbers in model["folds"]]
            model["held_out"] = pd.DataFrame(model["held_out"])
        return self

    def _inputs(self, items: pd.DataFrame) -> Inputs:
        check_is_fitted(self)
        targets, responses = both_texts(items)
        columns = typed(self.columns, Values, "columns")
        if absent := [name for name in columns if name not in items]:
            raise InputError(
                f"The model also needs the indices {list_some(absent)}. Add these columns."
            )
        if self.parses_ and not parser_present():
            raise MissingDataError(NO_PARSER)
        space = lexical.Space(**self.space_)
        built_in = index_values(items, space, self.parses_, load_wordnet(self.wordnet))
        return Inputs(
            features=np.c_[built_in.to_numpy(float), items[columns].to_numpy(float)],
            words=lexical.directions(space, responses),
            targets=np.array([sentence_key(target) for target in targets], dtype=object),
        )

    def _shaped(self, columns: list[Floats]) -> Floats:
        return np.column_stack(columns) if self.is_table_ else columns[0]


def _for_json(value: Any) -> Any:
    """Give what JSON lacks as lists and mappings, and a path or an item's id as text."""
    if isinstance(value, Combined):
        return vars(value)
    if isinstance(value, pd.DataFrame):
        return value.to_dict("list")
    if isinstance(value, set):
        return sorted(value)
    return value.tolist() if hasattr(value, "tolist") else str(value)


def score_new(
    model: GoldPredictor, gold: GoldTable, new: GoldTable, own_indices: pd.DataFrame
) -> pd.DataFrame:
    """Return the table of new_predictions.csv, from a `model` that was fitted on `gold`.

    `new` comes from `load_items`, and `own_indices` has any further indices that the model needs.
    A response is `unusual` if it has no target, or is shorter or longer than any that was rated.
    A person should `check` those, and any whose range includes both low and high values.
    """
    items, names = new.items.join(own_indices), model.held_out_["dimension"].unique()
    predicted, (lows, highs) = model.predict(items), model.predict_range(items)
    lengths, rated_lengths = (table["response"].str.count(r"\S+") for table in (items, gold.items))
    has_usual_length = lengths.between(rated_lengths.min(), rated_lengths.max())
    unusual = ~has_usual_length | (items["target"].str.strip() == "")
    scores = new.items.copy()
    for name, score, low, high in zip(names, predicted.T, lows.T, highs.T, strict=True):
        threshold = gold.rubric[name].cut
        scores[name], scores[f"{name}_low"], scores[f"{name}_high"] = score, low, high
        scores[f"{name}_check"] = unusual | ((low < threshold) & (threshold <= high))
    check = scores[[f"{name}_check" for name in names]].any(axis=1)
    scores = scores.assign(known_target=model.knows_target(items), unusual=unusual, check=check)
    return scores.join(new.other.frame.set_axis(scores.index), rsuffix="_given")


def summarise_new(model: GoldPredictor, scores: pd.DataFrame) -> pd.DataFrame:
    """For each dimension, give the model's held-out r, and sum up the `scores` of `score_new`."""
    rows = {}
    for name, rated in model.held_out_.groupby("dimension", sort=False):
        with np.errstate(invalid="ignore"):
            r = rated[["known_target", "new_target"]].corrwith(rated["gold"])
        rows[name] = {
            "r, known target": r["known_target"],
            "r, new target": r["new_target"],
            "mean prediction": scores[str(name)].mean(),
            "mean range": (scores[f"{name}_high"] - scores[f"{name}_low"]).mean(),
            "share to check": scores[f"{name}_check"].mean(),
        }
    return pd.DataFrame(rows).T.rename_axis("dimension")
