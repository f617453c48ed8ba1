"""Scores for responses that nobody has rated, each beside its text, its range and its flags."""

import numpy as np
import pandas as pd

from paws_utils.indices._gold_table import GoldTable
from paws_utils.indices._predictor import GoldPredictor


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
