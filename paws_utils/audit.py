"""For auditing labels: finding the suspect ones, and scoring a training set in folds."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from paws_utils._core.checks import Flag, Options, Text, Whole, checked
from paws_utils._core.errors import InputError, count
from paws_utils._core.notes import remarks, warn
from paws_utils._core.text import PLACEHOLDER
from paws_utils._stats.measures import THRESHOLD
from paws_utils.metrics import Comparison, Run, evaluate
from paws_utils.pairs import SENTENCES, Split, need_labels
from paws_utils.scorers import load_scorer

__all__ = ["Suspects", "find_suspects", "score_in_folds"]

FoldCount = Annotated[int, "a whole number from 2 up", Field(ge=2)]
# A model is named in a reason if it adds this much to the log odds that the label is wrong.
_LEAST_EVIDENCE = 0.25


@checked
def score_in_folds(
    model: Any,
    data: Split,
    *,
    folds: FoldCount = 5,
    is_trainer: Flag = False,
    options: Options = {},
    name: Text = "",
    data_dir: str | Path = "",
    seed: Whole = 0,
) -> Run:
    """Score a training set: each fold of whole groups, by a model that learnt from the other folds.

    Args:
        model, options: A model that learns, such as "edits" or an unfitted scikit-learn estimator.
        data: The labelled pairs, from `load_pairs`.
        folds: The number of folds, which is how often the model is trained.
        is_trainer: `model` is a function that takes a Split of training pairs, and returns a model.
        name, data_dir, seed: As for `evaluate`. The seed also deals the groups into folds.

    >>> from paws_utils import load_pairs
    >>> score_in_folds("edits", load_pairs("sample", "train")).metrics["trained_on"]
    'the other 4 of 5 folds'
    """
    pairs = need_labels(data).pairs.reset_index(drop=True)
    if (groups := pairs["group"].nunique()) < folds:
        raise InputError(
            f"Pairs that share a sentence form a group, which stays in one fold. {data.name} has "
            f"only {count(groups, 'group')} for {folds} folds. Lower folds, or add other pairs."
        )
    results, warnings = [], []
    splitter = GroupKFold(folds, shuffle=True, random_state=seed)
    for rows in splitter.split(pairs, groups=pairs["group"]):
        training, fold = (replace(data, pairs=pairs.iloc[r].reset_index(drop=True)) for r in rows)
        source, train = (model(training), []) if is_trainer else (model, [training])
        scorer = load_scorer(
            source, fold, train=train, options=options, data_dir=data_dir, seed=seed
        )
        has_seen = scorer.has_seen or (lambda _: np.array(False))
        if has_seen(fold).any() or not (is_trainer or has_seen(training).any()):
            raise InputError(
                f"{scorer.model} does not learn afresh for each fold. Choose a model that does, "
                "such as edits. Score any other with 02_score or evaluate, and audit that run."
            )
        with remarks() as scoring:
            results.append(scorer.results(fold.pairs).set_axis(fold.pairs["id"]))
        warnings += [*scorer.warnings, *scoring.warnings]
    by_id = pd.concat(results)
    all_folds = replace(
        scorer,
        function=lambda asked: by_id.loc[asked["id"]],
        revision=data.fingerprint,
        trained_on=f"the other {folds - 1} of {folds} folds",
        scores_new_pairs=False,
        has_seen=None,
        notes=[],
        warnings=warnings,
    )
    return evaluate(all_folds, data, name=name, data_dir=data_dir, seed=seed)


@dataclass(frozen=True, eq=False)
class Suspects:
    """What `find_suspects` found.

    Attributes:
        pairs: All pairs, with a `suspicion` from 0 to 1. Only the suspects have a `reason`.
        weights: How much say each model has, as shares that add up to 1.
        warnings: Which models were left out, and where.
    """

    pairs: pd.DataFrame = field(repr=False)
    weights: "pd.Series[float]"
    warnings: list[str]


def find_suspects(data: Split, comparison: Comparison, data_dir: str | Path = "") -> Suspects:
    """Give each label its suspicion: the chance of the other label, by the models' scores.

    A logistic regression weighs the models by how well their ranked scores predict the labels.
    So any kind of score will do, and a poor model cannot drown a good one. A lone model that gives
    probabilities is taken at its word. A model has no say on a pair that it left unanswered, or
    that shares a sentence with its training data. A label that contradicts a copy of its pair, or
    calls identical sentences different, gets the suspicion 1.

    Args:
        data: The pairs that the runs scored, in the same order, with the labels to audit.
        comparison: The runs on those pairs, as from `compare(runs)[0]`.
        data_dir: Where the training data is, for a model that has seen some of the pairs.

    >>> from paws_utils import compare, load_pairs
    >>> comparison = compare([evaluate(model, "sample") for model in ("edits", "majority")])[0]
    >>> find_suspects(load_pairs("sample"), comparison).weights.to_dict()
    {'edits': 1.0, 'majority': 0.0}
    """
    pairs = data.pairs[["id", *SENTENCES, "label"]].reset_index(drop=True)
    labels, by_model = pairs["label"], {}
    with remarks() as gathered:
        for model, runs in comparison.runs.items():
            by_run = [_unseen_scores(run, data, data_dir) for run in runs]
            by_model[model] = pd.concat(by_run, axis=1).mean(axis=1)
        varying = [model for model, scores in by_model.items() if scores.nunique() > 1]
        scores = pd.DataFrame(by_model)[varying]
        if not varying or labels.nunique() < 2:
            warn(
                "The scores point to no label. That needs both labels among the pairs, and a model "
                "whose scores vary on pairs that it has not trained on."
            )
            chance, evidence = labels.astype(float), scores[[]]
        elif len(varying) == 1 and all(map(_gives_probabilities, comparison.runs[varying[0]])):
            chance, evidence = scores[varying[0]], (scores - THRESHOLD).apply(np.sign)
        else:
            chance, evidence = _weigh(scores, labels)
    # A pair on which no model has a say is not suspect merely for having the rarer label.
    suspicion = (labels - chance).abs().where(scores.notna().any(axis=1), 0.0)
    against = evidence.mul(1 - 2 * labels, axis=0).rename(columns=comparison.names)
    reasons = _contradictions(pairs)
    pairs["suspicion"] = suspicion.mask(reasons != "", 1.0)
    is_doubted = (suspicion >= 0.5) & (against >= _LEAST_EVIDENCE).any(axis=1)
    reasons[is_doubted] += list(
        map(_doubt, against[is_doubted].to_dict("records"), labels[is_doubted])
    )
    pairs["reason"] = reasons.str.strip()
    weights = evidence.abs().mean().reindex(list(comparison.runs))
    return Suspects(pairs, (weights / weights.sum()).fillna(0.0), gathered.warnings)


def _unseen_scores(run: Run, data: Split, data_dir: str | Path) -> "pd.Series[float]":
    """Return a run's scores, less those of the pairs that its model may have learnt by heart."""
    scores, seen = run.scores["score"], run.metrics.get("pairs_seen_in_training", 0)
    # Of a model from elsewhere, the kit knows only what the option trained_on declared.
    options = run.metrics["parameters"].get("options") or {}
    declared = re.split(r"\s*[+,]\s*", str(options.get("trained_on", "")))
    if (data._whole or data).name in declared:
        seen = len(scores)
    if not seen:
        return scores
    is_seen = np.ones(len(scores), bool)
    if seen < len(scores):
        # A run records how many pairs its model has seen, and only the model knows which.
        try:
            if has_seen := run.load_scorer(data_dir).has_seen:
                is_seen = has_seen(data)
        except InputError as error:
            warn(f"{run.name} could not be asked which pairs it trained on. {error}")
    warn(
        f"{run.name} may have trained on {is_seen.sum():,} of the {len(scores):,} pairs. It has no "
        "say in whether those are suspect, and its accuracy may be too high."
    )
    return scores.mask(is_seen)


def _gives_probabilities(run: Run) -> bool:
    is_probability: bool = run.metrics["score_kind"] == "probability"
    return is_probability and not run.has_own_threshold and not run.one_answer()


def _weigh(
    scores: pd.DataFrame, labels: "pd.Series[int]"
) -> tuple["pd.Series[float]", pd.DataFrame]:
    """Return each pair's chance of the label 1, and what each model adds to its log odds."""
    ranks = scores.rank()
    ranks = ((ranks - ranks.mean()) / ranks.std()).fillna(0.0)
    regression = LogisticRegression().fit(ranks.to_numpy(), labels)
    chance = regression.predict_proba(ranks.to_numpy())[:, 1]
    return pd.Series(chance, labels.index), ranks * regression.coef_[0]


def _doubt(against: dict[Any, float], label: int) -> str:
    """Name the one or two models that speak most strongly against a label."""
    strongest = sorted(against, key=lambda model: -against[model])[:2]
    models = " and ".join(model for model in strongest if against[model] >= _LEAST_EVIDENCE)
    return f"The scores of {models} point to the label {1 - label}."


def _contradictions(pairs: pd.DataFrame) -> "pd.Series[str]":
    """Say why a label is suspect whatever the models think, or give an empty text."""
    first, second = (pairs[name].str.split().str.join(" ") for name in SENTENCES)
    either_order = [first.where(first < second, second), second.where(first < second, first)]
    has_both_labels = pairs["label"].groupby(either_order).transform("nunique") > 1
    reasons = pd.Series("", pairs.index, object)
    reasons[(first != second) & has_both_labels] = "A copy of this pair has the other label. "
    reasons[(first == second) & (pairs["label"] == 0)] = "The two sentences are identical. "
    return reasons.mask(first.isin(["", PLACEHOLDER]) | second.isin(["", PLACEHOLDER]), "")
