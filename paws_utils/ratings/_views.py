"""Agreement laid out for reading: Table 5, the other coefficients, differences and explanations."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core.display import plain_name
from paws_utils._core.errors import InputError, some, unknown
from paws_utils._core.parameters import as_list
from paws_utils._core.paths import PACKAGE
from paws_utils._stats.agreement import paired_ratings
from paws_utils._stats.bootstrap import percentile_interval
from paws_utils.ratings._agreement import Agreement, Key, coefficient_table
from paws_utils.ratings._rubric import Ratings

_TABLE_5 = ("kappa_linear", "kappa_quadratic", "kappa_printed", "kappa_custom")
# A dimension is lopsided where one rating has this share, and its kappa is then called low if it
# is under LOW_KAPPA and lies this far below Gwet's AC2, which has the same weights.
LOPSIDED_SHARE, LOW_KAPPA, BELOW_AC2 = 0.6, 0.7, 0.2
_COMPARE = (
    'compare takes two kappas, such as ["entailment", "garbage"] or '
    '["entailment/kappa_linear/A/B", "entailment/kappa_linear/A/C"], or a list of such pairs.'
)


def kappa_table(agreement: Agreement) -> pd.DataFrame:
    """Return Table 5 as text. With the ulpc rubric, the paper's figures stand beside it."""
    rows = agreement.table
    table = coefficient_table(agreement, [n for n in _TABLE_5 if n in set(rows["coefficient"])])
    table["n"] = rows[rows["coefficient"] == "kappa"].set_index("dimension")["n"]
    if agreement.ratings.rubric.name == "ulpc":
        path = PACKAGE / "published" / "ulpc_table5_kappa.csv"
        table = table.join(pd.read_csv(path, index_col=0, dtype=str).add_prefix("published_"))
    return table


def kappa_differences(agreement: Agreement, compare: str | Sequence[Any] = "") -> pd.DataFrame:
    """Put a paired interval on the difference between two kappas.

    A kappa is named as DIMENSION, DIMENSION/COEFFICIENT or DIMENSION/COEFFICIENT/RATER/RATER, or
    as a mapping with those under dimension, coefficient and raters. The coefficient defaults to
    kappa_quadratic. With no `compare`, each dimension's quadratic kappa meets its linear one.
    """
    wanted = as_list(compare, "compare") or [
        [{"dimension": each.name, "coefficient": name} for name in _TABLE_5[1::-1]]
        for each in agreement.ratings.rubric.dimensions
    ]
    known = pd.concat([agreement.table.assign(rater_a="", rater_b=""), agreement.pairs])
    values = known.set_index(["dimension", "coefficient", "rater_a", "rater_b"])["value"].to_dict()
    rows = []
    for pair in wanted if isinstance(wanted[0], list | tuple) else [wanted]:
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
        parts = [name.get("dimension"), name.get("coefficient", "kappa_quadratic")]
        parts += as_list(name.get("raters"), "raters")
    else:
        parts = [*str(name).split("/"), *([] if "/" in str(name) else ["kappa_quadratic"])]
    dimension, coefficient, *raters = (str(part).strip() for part in parts)
    dimension = agreement.ratings.rubric[dimension].name
    offered = [key for key in agreement._draws if key[0] == dimension and key[1] != "leniency"]
    if not any(key[1] == coefficient for key in offered):
        raise unknown("coefficient", coefficient, dict.fromkeys(key[1] for key in offered))
    for key in offered:
        if key[1] == coefficient and sorted(key[2:]) == sorted(raters or ["", ""]):
            return key
    pairs = ["/".join(key[2:]) for key in offered if key[1] == coefficient and key[2]]
    raise InputError(
        f"{dimension} has no {coefficient} for the raters {'/'.join(raters)}. "
        f"It has one for: {some(pairs, 20) or 'no single pair'}. {_COMPARE}"
    )


def explain_agreement(agreement: Agreement) -> list[str]:
    """Say why coefficients are undefined, and where a lopsided dimension pulls kappa down."""
    table = agreement.table
    values = table.set_index(["dimension", "coefficient"])["value"]
    sentences = []
    for name, ratings in agreement.ratings.table.groupby("dimension", sort=False)["value"]:
        shares = ratings.value_counts(normalize=True)
        of = values[name]
        kappa, gwet = of["kappa_quadratic"], of["gwet_ac2"]
        if shares.iloc[0] >= LOPSIDED_SHARE and kappa < min(LOW_KAPPA, gwet - BELOW_AC2):
            sentences.append(
                f"{name} is lopsided: {shares.iloc[0]:.0%} of its ratings are {shares.index[0]:g}. "
                f"The raters agree exactly {of['exact']:.0%} of the time, yet quadratic kappa is "
                f"{kappa:z.3f}, because such skewed ratings often agree by chance. "
                f"Gwet's AC2, which expects less from chance here, is {gwet:z.3f}. Report both: "
                "kappa shows how well the raters agree on the rarer ratings."
            )
    for note, rows in table[table["note"] != ""].groupby("note", sort=False):
        dimensions = rows["dimension"].unique()
        everywhere = len(dimensions) == table["dimension"].nunique()
        where = "every dimension" if everywhere else some(dimensions, 10)
        which = some(map(plain_name, rows["coefficient"].unique()), 20)
        verb = "is " if str(note).startswith("undefined") else ""
        each = "each of " if rows["coefficient"].nunique() > 1 else ""
        sentences.append(f"On {where}, {each}{which} {verb}{note}.")
    return sentences


def cross_ratings(ratings: Ratings) -> pd.DataFrame:
    """Count, for each dimension and pair of raters, how often each two ratings met on an item."""
    table = ratings.table
    cells = np.asarray(table.groupby(["dimension", "item"], sort=False).ngroup(), np.int64)
    first, second = paired_ratings(cells, ratings.coded["rater"].to_numpy())
    left, right = (table.iloc[rows].reset_index(drop=True) for rows in (first, second))
    met = pd.DataFrame(
        {
            "dimension": left["dimension"],
            "rater_a": left["rater"],
            "rater_b": right["rater"],
            "rating_a": left["value"],
            "rating_b": right["value"],
        }
    )
    return met.groupby(list(met.columns)).size().rename("items").reset_index()
