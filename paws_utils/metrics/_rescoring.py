"""A run's scores on other pairs than it was measured on: a part of them, or with other labels."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError, count, few_groups, list_some
from paws_utils._stats import Ints
from paws_utils.metrics._measures import ABOUT_FIGURES
from paws_utils.metrics._run import Run
from paws_utils.metrics._scoring import ALWAYS_RECORDED, RECORDED_IF_ANY, Scoring
from paws_utils.pairs import SENTENCES, Split

# `scored_on` is the data that the scores were first made for.
_PROVENANCE = ("model", "kit_version", "pairs_seen_in_training", "scale", "scored_on")
_OF_FIRST_RUN = "On the pairs that were first scored: "


def stored_scores(run: Run, data: Split, data_dir: str | Path) -> Scoring:
    """Give each pair of `data` the score that `run` gave the same two sentences."""
    rows = _matching_rows(run, data, data_dir)
    scores = data.pairs.filter(["id", "group", "label"]).reset_index(drop=True)
    scores["score"] = run.scores["score"].to_numpy()[rows]
    scores.attrs = run.scores.attrs | {"notes": [], "warnings": []}
    answers = run.answers
    if len(answers):
        answers = answers.iloc[rows].reset_index(drop=True).assign(id=scores["id"])
    keys = (*_PROVENANCE, *ALWAYS_RECORDED, *RECORDED_IF_ANY)
    record = {key: run.metrics[key] for key in keys if key in run.metrics}
    warnings = _lasting_warnings(run, data)
    if data.fingerprint != (digest := run.metrics.get("fingerprint", "unlabelled")):
        record.setdefault("scored_on", f"{run.metrics['data']}@{digest}")
        # A warning may count pairs or labels, and so be untrue of the new ones.
        warnings = [_OF_FIRST_RUN + text.removeprefix(_OF_FIRST_RUN) for text in warnings]
    return Scoring(scores, answers, record, warnings, run._scorer)


def _lasting_warnings(run: Run, data: Split) -> list[str]:
    """Return a run's warnings, less those that measuring it again on `data` renews."""
    warnings = run.metrics["warnings"]
    if "label" not in run.scores:
        warnings = warnings[1:]  # The first says that there were no labels.
    renewed = [*data.warnings, few_groups(run.scores.get("group", [0]))]
    return [text for text in warnings if not text.startswith(ABOUT_FIGURES) and text not in renewed]


def _matching_rows(run: Run, data: Split, data_dir: str | Path) -> Ints:
    rows = np.asarray(pd.Index(run.scores["id"]).get_indexer(pd.Index(data.pairs["id"])))
    if _differs_only_in_labels(run, data, rows):
        return rows
    try:
        original = run.load_pairs(data_dir).pairs
    except InputError as error:
        raise InputError(
            f"The sentences of {run.title} are needed to find its score for each pair. {error} To "
            'match by id alone, give the scores as predictions: run.scores[["id", "score"]], or '
            'its scores.csv with the options "{column: score, label_column: none}".'
        ) from None
    scored, wanted = (
        pd.MultiIndex.from_frame(pairs[SENTENCES]) for pairs in (original, data.pairs)
    )
    first_copies = np.flatnonzero(~scored.duplicated())
    places = scored[first_copies].get_indexer(wanted)
    if (missing := places < 0).any():
        raise InputError(
            f"{run.title} has no score for {count(missing.sum(), 'pair')} of {data.name} (id "
            f"{list_some(data.pairs['id'][missing])}), since it never saw those sentences "
            "together. Leave these pairs out, or score the model again."
        )
    # Copies of a pair can have different scores, so the one with the same id comes first.
    has_same_id = (rows >= 0) & (scored[rows] == wanted)
    return np.asarray(np.where(has_same_id, rows, first_copies[places]))


def _differs_only_in_labels(run: Run, data: Split, rows: Ints) -> bool:
    """Tell from the fingerprint, so that it works after labels were corrected in the same file."""
    if "label" not in run.scores or len(rows) != len(run.scores) or (rows < 0).any():
        return False
    as_scored = data.pairs.iloc[np.argsort(rows)].assign(label=run.scores["label"].to_numpy())
    return bool(replace(data, pairs=as_scored).fingerprint == run.metrics["fingerprint"])
