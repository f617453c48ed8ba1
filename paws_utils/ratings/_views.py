"""Agreement laid out for reading: the ULPC's Table 5, differences, and explanations."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core.checks import Names, Values, checked, typed
from paws_utils._core.display import plain_name
from paws_utils._core.errors import InputError, list_some, unknown
from paws_utils._core.paths import PACKAGE
from paws_utils._stats.agreement import paired_ratings
from paws_utils._stats.bootstrap import percentile_interval
from paws_utils.ratings._agreement import KEY_COLUMNS, Agreement, Key, suited_rows
from paws_utils.ratings._ratings import Ratings
from paws_utils.ratings._rubric import Dimension, written

# A dimension is lopsided where one rating has this share, and its kappa is then called low if it
# is under _LOW_KAPPA and lies this far below Gwet's coefficient with the same weights.
_LOPSIDED_SHARE, _LOW_KAPPA, _BELOW_GWET = 0.6, 0.7, 0.2
_COMPARE = (
    'compare takes two kappas, such as ["entailment", "garbage"] or '
    '["entailment/kappa_linear/A/B", "entailment/kappa_linear/A/C"], or a list of such pairs.'
)


def kappa_table(agreement: Agreement) -> pd.DataFrame:
    """Return each dimension's kappas with their intervals as text, like the ULPC's Table 5.

    With the ulpc rubric, the paper's figures stand beside them. Ratings that do not say who gave
    which get Fleiss' kappa in the place of Cohen's.
    """
    rows, ratings = agreement.table, agreement.ratings
    names = ["kappa_linear", "kappa_quadratic", "kappa_printed", "kappa_custom"]
    if ratings.anonymous:
        names = ["fleiss_kappa", "fleiss_kappa_quadratic"]
    elif ratings.rubric.has_categories:
        names = ["kappa", *names]
    table = agreement.view(names)
    table["n"] = rows[rows["coefficient"] == "kappa"].set_index("dimension")["n"]
    if ratings.rubric.name == "ulpc":
        path = PACKAGE / "published" / "ulpc_table5_kappa.csv"
        table = table.join(pd.read_csv(path, index_col=0, dtype=str).add_prefix("published_"))
    return table


@checked
def kappa_differences(agreement: Agreement, compare: Values = ()) -> pd.DataFrame:
    """Put a paired 95% interval on the difference between two kappas.

    Parameters
    ----------
    agreement : What `measure_agreement` returns.
    compare : Two kappas, or a list of such pairs. Name one as DIMENSION, DIMENSION/COEFFICIENT or
        DIMENSION/COEFFICIENT/RATER/RATER, or as a mapping with dimension, coefficient and raters.
        By default, each dimension's quadratic kappa is compared with its linear one.

    Examples
    --------
    >>> from paws_utils.ratings import load_ratings, measure_agreement
    >>> agreement = measure_agreement(load_ratings("sample"), resamples=100)
    >>> kappa_differences(agreement, ["entailment", "garbage"]).loc[0, "second"]
    'garbage/kappa_quadratic'
    """
    if compare:
        pairs = compare if isinstance(compare[0], list | tuple) else [compare]
    else:
        scales = () if agreement.ratings.anonymous else agreement.ratings.rubric.scales
        pairs = [
            [{"dimension": scale.name}, {"dimension": scale.name, "coefficient": "kappa_linear"}]
            for scale in scales
        ]
    known = pd.concat([agreement.table.assign(rater_a="", rater_b=""), agreement.pairs])
    values = known.set_index(KEY_COLUMNS)["value"].to_dict()
    rows = []
    for pair in pairs:
        if not isinstance(pair, list | tuple) or len(pair) != 2:
            raise InputError(f"{_COMPARE} Found {pair!r}.")
        first, second = (_find(agreement, name) for name in pair)
        difference = values[first] - values[second]
        draws = agreement._draws[first] - agreement._draws[second]
        low, high = percentile_interval(difference, draws).tolist()
        if high - low < 1e-12:  # one figure under two names, as on a yes-or-no scale
            low = high = np.nan
        labels = ("/".join(filter(None, key)) for key in (first, second))
        rows.append((*labels, difference, low, high, round(low, 12) > 0 or round(high, 12) < 0))
    return pd.DataFrame(rows, columns=["first", "second", "difference", "low", "high", "clear"])


def _find(agreement: Agreement, name: str | Mapping[str, Any]) -> Key:
    if isinstance(name, Mapping):
        parts = [name.get("dimension"), name.get("coefficient", "")]
        parts += typed(name.get("raters"), Names, "raters")
    else:
        parts = [*str(name).split("/")] if "/" in str(name) else [name, ""]
    dimension, coefficient, *raters = (str(part).strip() for part in parts)
    scale = agreement.ratings.rubric[dimension]
    dimension, coefficient = scale.name, coefficient or agreement.main_kappa(scale)
    offered = [key for key in agreement._draws if key[0] == dimension and key[1] != "leniency"]
    if not any(key[1] == coefficient for key in offered):
        raise unknown("coefficient", coefficient, dict.fromkeys(key[1] for key in offered))
    for key in offered:
        if key[1] == coefficient and sorted(key[2:]) == sorted(raters or ["", ""]):
            return key
    pairs = ["/".join(key[2:]) for key in offered if key[1] == coefficient and key[2]]
    raise InputError(
        f"{dimension} has no {coefficient} for the raters {'/'.join(raters)}. "
        f"It has one for: {list_some(pairs, 20) or 'no single pair'}. {_COMPARE}"
    )


def explain_agreement(agreement: Agreement) -> list[str]:
    """Say where a lopsided dimension pulls kappa down, and why coefficients are undefined."""
    dimensions = agreement.ratings.rubric.dimensions
    sentences = [text for dimension in dimensions if (text := _lopsidedness(agreement, dimension))]
    for note, rows in suited_rows(agreement).query("note != ''").groupby("note", sort=False):
        names, coefficients = rows["dimension"].unique(), rows["coefficient"].unique()
        where = "every dimension" if len(names) == len(dimensions) > 1 else list_some(names, 10)
        subject = list_some(map(plain_name, coefficients), 20)
        if len(coefficients) > 1:
            subject = f"each of {subject}"
        predicate = f"is {note!s}" if str(note).startswith("undefined") else str(note)
        sentences.append(f"On {where}, {subject} {predicate}.")
    return sentences


def _lopsidedness(agreement: Agreement, dimension: Dimension) -> str:
    """Explain a kappa that is low because nearly every item gets the same rating."""
    table, values = agreement.ratings.table, agreement.rows(dimension)["value"]
    shares = table.loc[table["dimension"] == dimension.name, "value"].value_counts(normalize=True)
    kappa, gwet = (
        agreement.main_kappa(dimension),
        "gwet_ac1" if dimension.categories else "gwet_ac2",
    )
    is_low = values[kappa] < min(_LOW_KAPPA, values[gwet] - _BELOW_GWET)
    if shares.iloc[0] < _LOPSIDED_SHARE or not is_low:
        return ""
    return (
        f"{dimension.name} is lopsided: {shares.iloc[0]:.0%} of its ratings are "
        f"{dimension.label(shares.index[0])}. The raters agree exactly {values['exact']:.0%} of "
        f"the time, yet kappa is only {values[kappa]:z.3f}, because such ratings often agree by "
        f"chance. {plain_name(gwet)}, a coefficient that expects less from chance, is "
        f"{values[gwet]:z.3f}. Report both: kappa shows how well the raters agree on the rarer "
        "ratings."
    )


def cross_ratings(ratings: Ratings) -> pd.DataFrame:
    """Count the items that got each combination of two ratings, by dimension and pair of raters."""
    table = ratings.table
    cells = np.asarray(table.groupby(["dimension", "item"], sort=False).ngroup(), np.int64)
    first, second = paired_ratings(cells, ratings.coded["rater"].to_numpy())
    left, right = (table.iloc[rows].reset_index(drop=True) for rows in (first, second))
    met = left[["dimension"]].assign(rater_a=left["rater"], rater_b=right["rater"])
    met = met.assign(rating_a=left["value"], rating_b=right["value"])
    counts = met.groupby(list(met.columns)).size().rename("items").reset_index()
    for side in ("rating_a", "rating_b"):
        counts[side] = written(counts[side], counts["dimension"], ratings.rubric)
    return counts
