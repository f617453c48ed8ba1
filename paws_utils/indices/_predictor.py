"""An estimator that learns from rated responses to score new ones, each on its own."""

import gzip
import json
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

import joblib  # type: ignore[import-untyped]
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
from paws_utils._stats import Floats, Ints
from paws_utils._stats.correlation import assign_folds, combined_model
from paws_utils._text_indices import both_texts, index_values, lexical
from paws_utils._text_indices.contrasts import may_contradict
from paws_utils._text_indices.entailer import NO_PARSER, load_wordnet, parser_present
from paws_utils.indices._combined import Combined, as_numbers

FORMAT_VERSION = 1
_FOLDS = 5
# Largest first, which then wins a tie, as when no target has two rated responses.
_PENALTIES = np.logspace(5, -3, 9, base=2)
# A range rests on the errors of the rated items with the nearest predictions: a fifth, or these.
_FEWEST_ERRORS = 100


class GoldPredictor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Predicts gold from a table with the columns target and response.

    The combined model of the indices gives a first prediction. Where the target has rated
    responses, a ridge regression on their words then corrects it by its errors on those.
    `columns` names further indices in the table. The other options are `compute_indices`'s.

    After `fit`, `held_out_` has each rated item's gold, and its prediction as a response to a
    `new_target` and to a `known_target`, both made without that gold.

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
        make_estimator: Callable[[Floats, Floats, Ints], Any] | None = None,
    ) -> Self:
        """Learn one dimension, or a table with a column for each. NaN is not rated.

        `make_estimator(features, truth, groups)` replaces the combined model, as in 08_indices.
        """
        targets, responses = both_texts(items)
        truths, seed = pd.DataFrame(gold), typed(self.seed, Whole, "seed")
        if len(truths) != len(items) or min(truths.count(), default=0) < _FOLDS:
            raise InputError(
                f"To learn from, the gold needs a row for each of the {len(items):,} items, and at "
                f"least {_FOLDS} values on a dimension. Its shape is {truths.shape}."
            )
        with remarks():
            space = lexical.latent_space(self.corpus, targets + responses, "", [])
        # Only plain types and scikit-learn's are kept, so that a pickle needs no private name.
        self.space_, self.is_table_ = vars(space), np.ndim(gold) == 2
        self.parses_ = typed(self.entailer, Flag, "entailer") and parser_present()
        features, words, keys = self._read(items)
        self.targets_ = set(keys)
        make = make_estimator or partial(combined_model, seed=seed)
        self.models_, parts = [], []
        for name, column in truths.astype(float).items():
            rated, truth = column.notna().to_numpy(), column.dropna().to_numpy()
            model = _fit(features[rated], words[rated], keys[rated], truth, make, seed)
            self.models_.append(model)
            parts.append(model["held_out"].assign(dimension=name, item=items.index[rated]))
        self.held_out_ = pd.concat(parts, ignore_index=True)
        return self

    def predict(self, items: pd.DataFrame) -> Floats:
        """Return a prediction for each item, and a column for each dimension if gold had them."""
        return self._shaped([values for _, values, _ in self._predictions(items)])

    @checked
    def predict_range(self, items: pd.DataFrame, coverage: Share = 0.9) -> tuple[Floats, Floats]:
        """Return the ends of a range that held this share of like predictions' gold values.

        It is the whole scale for a response that may contradict its target. The indices hardly
        see that, and rated responses show it too seldom to learn from.
        """
        doubted = np.array(list(map(may_contradict, *both_texts(items))), bool)
        tail = (1 - coverage) / 2
        ranges = []
        for model, values, known in self._predictions(items):
            ends = np.array([_range(model, *at, tail) for at in zip(values, known, strict=True)])
            # A model from an earlier release keeps its ranges.
            ends[doubted & model.get("sees_contrasts", False)] = model["ends"]
            ranges.append(ends)
        return self._shaped([r[:, 0] for r in ranges]), self._shaped([r[:, 1] for r in ranges])

    def knows_target(self, items: pd.DataFrame) -> list[bool]:
        """Tell which items' targets were among those that the model learnt from."""
        return [sentence_key(target) in self.targets_ for target in both_texts(items)[0]]

    def save(self, path: str | Path) -> None:
        """Write the fitted model as gzipped JSON, which holds no code."""
        check_is_fitted(self)
        models = [m | {"folds": list(map(as_numbers, m["folds"]))} for m in self.models_]
        state = vars(self) | {"models_": models, "held_out_": self.held_out_.to_dict("list")}
        text = json.dumps({"format_version": FORMAT_VERSION, **state}, default=_plain)
        write_file(resolve(path), gzip.compress(text.encode(), compresslevel=1, mtime=0))

    @classmethod
    @checked
    def load(cls, path: str | Path, *, trust_pickle: Flag = False) -> Self:
        """Read what `save` wrote or, with `trust_pickle`, what `joblib.dump` did.

        Opening a pickle can run any code, so trust only your own. Then `save` it.
        """
        file = record_input(resolve(path))
        if not file.is_file():
            raise MissingDataError(f"There is no {file}. Name a file that save wrote.")
        try:
            state = json.loads(gzip.decompress(file.read_bytes()))
            if (version := state.pop("format_version")) <= FORMAT_VERSION:
                return cls()._restored(state)
        except (OSError, EOFError, zlib.error, ValueError, LookupError, TypeError, AttributeError):
            if trust_pickle and isinstance(old := joblib.load(file), cls):
                return old
            raise InputError(
                f"{shown_path(file)} is not a whole file from GoldPredictor.save. If it is from "
                "joblib.dump, opening it can run any code. If you trust it, load it with "
                "trust_pickle=True, and save it again."
            ) from None
        raise InputError(f"{shown_path(file)} has the newer format {version}. Upgrade Paws Eval.")

    def _restored(self, state: dict[str, Any]) -> Self:
        self.set_params(**{name: state[name] for name in self.get_params()})
        space = state["space_"]
        self.space_ = space | {"vectors": np.array(space["vectors"], ndmin=2)[: len(space["rows"])]}
        self.is_table_, self.parses_ = state["is_table_"], state["parses_"]
        self.targets_, self.held_out_ = set(state["targets_"]), pd.DataFrame(state["held_out_"])
        self.models_ = [
            m
            | {
                "folds": [Combined(**f) for f in m["folds"]],
                "held_out": pd.DataFrame(m["held_out"]),
            }
            for m in state["models_"]
        ]
        return self

    def _read(self, items: pd.DataFrame) -> tuple[Floats, Floats, np.ndarray]:
        """Return the indices, each response's place in the LSA space, and each target's key."""
        check_is_fitted(self)
        targets, responses = both_texts(items)
        own = typed(self.columns, Values, "columns")
        if absent := [name for name in own if name not in items]:
            raise InputError(
                f"The model also needs the indices {list_some(absent)}. Add these columns."
            )
        if self.parses_ and not parser_present():
            raise MissingDataError(NO_PARSER)
        space = lexical.Space(**self.space_)
        values = index_values(items, space, self.parses_, load_wordnet(self.wordnet))
        features = np.c_[values.to_numpy(float), items[own].to_numpy(float)]
        keys = np.array([sentence_key(target) for target in targets], dtype=object)
        return features, lexical.directions(space, responses), keys

    def _predictions(self, items: pd.DataFrame) -> Iterator[tuple[dict[str, Any], Floats, Any]]:
        """Yield each dimension's model, its predictions, and which items' targets it knows."""
        features, words, keys = self._read(items)
        for model in self.models_:
            by_fold = np.column_stack([each.predict(features) for each in model["folds"]])
            by_fold = by_fold.clip(*model["ends"])
            values, known = by_fold.mean(axis=1), np.array([k in model["weights"] for k in keys])
            for at in np.flatnonzero(known):
                # The correction was learnt on the errors of the fold that had not seen this target.
                if model["fold_of"]:
                    values[at] = by_fold[at, model["fold_of"][keys[at]]]
                terms = _terms(values[[at]], words[[at]], model["held_out"]["gold"])
                values[at] += terms[0] @ model["weights"][keys[at]]
            # Rounding noise depends on the size of the batch.
            yield model, values.clip(*model["ends"]).round(9), known

    def _shaped(self, columns: list[Floats]) -> Floats:
        return np.column_stack(columns) if self.is_table_ else columns[0]


def _plain(value: Any) -> Any:
    """Give what JSON lacks as lists and mappings, and a path or an item's id as text."""
    if isinstance(value, Combined):
        return vars(value)
    if isinstance(value, pd.DataFrame):
        return value.to_dict("list")
    if isinstance(value, set):
        return sorted(value)
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _fit(
    features: Floats, words: Floats, keys: np.ndarray, truth: Floats, make: Any, seed: int
) -> dict[str, Any]:
    """Fit one dimension: a combined model for each fold, and a correction for each target."""
    target, names = pd.factorize(keys)
    by_target = len(names) >= _FOLDS
    groups = target if by_target else np.arange(len(keys))
    fold, ends = assign_folds(groups, _FOLDS, seed), (truth.min(), truth.max())
    first, folds = np.empty(len(truth)), []
    for number in range(_FOLDS):
        x, y = features[fold != number], truth[fold != number]
        folds.append(make(x, y, groups[fold != number]).fit(x, y))
        first[fold == number] = folds[-1].predict(features[fold == number]).clip(*ends)
    terms, errors = _terms(first, words, truth), truth - first
    left_out, weights = np.empty((len(truth), len(_PENALTIES))), []
    for rows in pd.Series(target).groupby(target).indices.values():
        # One decomposition gives the ridge for every penalty, and its error on each item left out.
        u, s, vt = np.linalg.svd(terms[rows], full_matrices=False)
        shrunk = s[:, None] / (s[:, None] ** 2 + _PENALTIES)
        fitted = shrunk * (u.T @ errors[rows])[:, None]
        left_out[rows] = (errors[rows, None] - u * s @ fitted) / (1 - u**2 * s @ shrunk)
        weights.append(vt.T @ fitted)
    best = (left_out**2).sum(axis=0).round(9).argmin()
    corrected = (truth - left_out[:, best]).clip(*ends)
    return {
        "ends": ends,
        "sees_contrasts": True,
        "folds": folds,
        "fold_of": dict(zip(keys, fold, strict=True)) if by_target else {},
        "weights": {name: each[:, best] for name, each in zip(names, weights, strict=True)},
        "held_out": pd.DataFrame({"gold": truth, "new_target": first, "known_target": corrected}),
    }


def _terms(first: Floats, words: Floats, truth: Any) -> Floats:
    """What a target's correction may rest on: its level, the first prediction, and the words."""
    standard = (first - np.mean(truth)) / (np.std(truth) or 1)
    return np.column_stack([np.full(len(first), 0.5), 0.5 * standard, words])


def _range(model: dict[str, Any], value: float, known: bool, tail: float) -> Floats:
    if not known and not model["fold_of"]:  # Too few targets to show how a new one would fare.
        return np.array(model["ends"])
    rated = model["held_out"]
    predicted = rated["known_target" if known else "new_target"].to_numpy()
    size = max(_FEWEST_ERRORS, len(rated) // 5)
    nearest = np.argsort(np.abs(predicted - value), kind="stable")[:size]
    errors = rated["gold"].to_numpy()[nearest] - predicted[nearest]
    low, high = np.quantile(errors, [tail, 1 - tail], method="weibull")
    return np.asarray(np.clip([value + min(low, 0), value + max(high, 0)], *model["ends"]))
