"""Scores for responses that nobody has rated, each beside its text, its range and its flags."""

import numpy as np
import pandas as pd

from paws_utils.indices._gold import GoldTable
from paws_utils.indices._predictor import GoldPredictor


def score_new(
    model: GoldPredictor, gold: GoldTable, new: GoldTable, own_indices: pd.DataFrame
) -> pd.DataFrame:
    """Return new_predictions.csv for the items `new`, from a model that has learnt `gold`.

    A person should `check` a response whose range reaches across the rubric's cut, and an `unusual`
    one, which has no target or is shorter or longer than any that was rated.
    """
    items, names = new.items.join(own_indices), model.held_out_["dimension"].unique()
    predicted, (low, high) = model.predict(items), model.predict_range(items)
    words, known = (rows["response"].str.count(r"\S+") for rows in (items, gold.items))
    unusual = ~words.between(known.min(), known.max()) | (items["target"].str.strip() == "")
    scores = new.items.copy()
    for name, value, least, most in zip(names, predicted.T, low.T, high.T, strict=True):
        cut = gold.rubric[name].cut
        scores[name], scores[f"{name}_low"], scores[f"{name}_high"] = value, least, most
        scores[f"{name}_check"] = unusual | ((least < cut) & (cut <= most))
    check = scores[[f"{name}_check" for name in names]].any(axis=1)
    scores = scores.assign(known_target=model.knows_target(items), unusual=unusual, check=check)
    other = new.other.frame.set_axis(scores.index)
    return scores.join(other.rename(columns=lambda name: name + "_given" * (name in scores)))


def summarise_new(model: GoldPredictor, scores: pd.DataFrame) -> pd.DataFrame:
    """Say what to expect on each dimension, by the rated items, and what the new ones got."""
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
