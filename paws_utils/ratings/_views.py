"""Agreement and gold laid out for reading: Tables 5 and 6, differences and explanations."""

from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betainc

from paws_utils._core.checks import Names, Values, checked, typed
from paws_utils._core.display import plain_name
from paws_utils._core.errors import InputError, list_some, unknown
from paws_utils._core.paths import PACKAGE
from paws_utils._core.text import sentence_key
from paws_utils._stats import Floats
from paws_utils._stats.agreement import paired_ratings
from paws_utils._stats.bootstrap import percentile_interval
from paws_utils.ratings._agreement import Agreement, Key, suited_rows
from paws_utils.ratings._ratings import Ratings
from paws_utils.ratings._rubric import Rubric, written

_TABLE_5 = ("kappa_linear", "kappa_quadratic", "kappa_printed", "kappa_custom")
_FLEISS = ("fleiss_kappa", "fleiss_kappa_quadratic")
# A dimension is lopsided where one rating has this share, and its kappa is then called low if it
# is under LOW_KAPPA and lies this far below Gwet's AC2, which has the same weights.
LOPSIDED_SHARE, LOW_KAPPA, BELOW_AC2 = 0.6, 0.7, 0.2
_FIGURES = ("r", "p", "stars", "n")
_COMPARE = (
    'compare takes two kappas, such as ["entailment", "garbage"] or '
    '["entailment/kappa_linear/A/B", "entailment/kappa_linear/A/C"], or a list of such pairs.'
)


def kappa_table(agreement: Agreement) -> pd.DataFrame:
    """Return Table 5 as text. With the ulpc rubric, the paper's figures stand beside it.

    Ratings that do not say who gave which get Fleiss' kappa in the place of Cohen's.
    """
    rows = agreement.table
    has_categories = any(each.categories for each in agreement.ratings.rubric.dimensions)
    names = [*["kappa"] * has_categories, *_TABLE_5]
    table = agreement.view(_FLEISS if agreement.ratings.anonymous else names)
    table["n"] = rows[rows["coefficient"] == "kappa"].set_index("dimension")["n"]
    if agreement.ratings.rubric.name == "ulpc":
        path = PACKAGE / "published" / "ulpc_table5_kappa.csv"
        table = table.join(pd.read_csv(path, index_col=0, dtype=str).add_prefix("published_"))
    return table


@checked
def kappa_differences(agreement: Agreement, compare: Values = ()) -> pd.DataFrame:
    """Put a paired interval on the difference between two kappas.

    A kappa is named as DIMENSION, DIMENSION/COEFFICIENT or DIMENSION/COEFFICIENT/RATER/RATER, or
    as a mapping with those under dimension, coefficient and raters. The coefficient defaults to
    the main kappa. With no `compare`, each dimension's quadratic kappa meets its linear one.
    """
    wanted = compare or [
        [{"dimension": each.name, "coefficient": name} for name in _TABLE_5[1::-1]]
        for each in agreement.ratings.rubric.dimensions
        if not (each.categories or agreement.ratings.anonymous)
    ]
    known = pd.concat([agreement.table.assign(rater_a="", rater_b=""), agreement.pairs])
    values = known.set_index(["dimension", "coefficient", "rater_a", "rater_b"])["value"].to_dict()
    rows = []
    for pair in [wanted] if wanted and not isinstance(wanted[0], list | tuple) else wanted:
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
        parts = [*str(name).split("/"), *([] if "/" in str(name) else [""])]
    dimension, coefficient, *raters = (str(part).strip() for part in parts)
    scale = agreement.ratings.rubric[dimension]
    dimension, coefficient = scale.name, coefficient or scale.kappa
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
    """Say why coefficients are undefined, and where a lopsided dimension pulls kappa down."""
    table = agreement.table
    values = table.set_index(["dimension", "coefficient"])["value"]
    sentences = []
    for name, ratings in agreement.ratings.table.groupby("dimension", sort=False)["value"]:
        shares = ratings.value_counts(normalize=True)
        of, scale = values[name], agreement.ratings.rubric[str(name)]
        gwet = "gwet_ac1" if scale.categories else "gwet_ac2"
        kappa = of[scale.kappa]
        if shares.iloc[0] >= LOPSIDED_SHARE and kappa < min(LOW_KAPPA, of[gwet] - BELOW_AC2):
            sentences.append(
                f"{name} is lopsided: {shares.iloc[0]:.0%} of its ratings are "
                f"{scale.label(shares.index[0])}. The raters agree exactly {of['exact']:.0%} of "
                f"the time, yet {plain_name(scale.kappa).lower()} is {kappa:z.3f}, because such "
                f"skewed ratings often agree by chance. {plain_name(gwet)}, which expects less "
                f"from chance here, is {of[gwet]:z.3f}. Report both: kappa shows how well the "
                "raters agree on the rarer ratings."
            )
    for note, rows in suited_rows(agreement).query("note != ''").groupby("note", sort=False):
        dimensions = rows["dimension"].unique()
        everywhere = len(dimensions) == table["dimension"].nunique()
        where = "every dimension" if everywhere else list_some(dimensions, 10)
        which = list_some(map(plain_name, rows["coefficient"].unique()), 20)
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
    met = left[["dimension"]].assign(rater_a=left["rater"], rater_b=right["rater"])
    met = met.assign(rating_a=left["value"], rating_b=right["value"])
    counts = met.groupby(list(met.columns)).size().rename("items").reset_index()
    for side in ("rating_a", "rating_b"):
        counts[side] = written(counts[side], counts["dimension"], ratings.rubric)
    return counts


def _both_ways(gold: pd.DataFrame, name: str) -> tuple["pd.Series[float]", "pd.Series[float]"]:
    """Return a dimension without its undecided cells, and with their provisional means."""
    provisional = gold.get(f"{name}_provisional", pd.Series(np.nan, gold.index))
    return gold[name].mask(provisional.notna()), gold[name].fillna(provisional)


def _starred(first: Floats, second: Floats) -> tuple[float, float, str, int]:
    """Return r, its two-sided p, its stars and N. Without spread or three items, r is undefined."""
    both = ~np.isnan(first + second)
    first, second, n = first[both], second[both], int(both.sum())
    if n < 3 or min(np.ptp(first), np.ptp(second)) < 1e-9:
        return np.nan, np.nan, "", n
    r = float(np.corrcoef(first, second)[0, 1])
    p = float(betainc((n - 2) / 2, 0.5, 1 - r**2))  # Student's t test; scipy.stats loads slowly
    return r, p, "*" * ((p < 0.05) + (p < 0.01)), n


def dimension_correlations(gold: pd.DataFrame, rubric: Rubric) -> pd.DataFrame:
    """Correlate every two dimensions of a gold table: Pearson's r, with p, stars and n.

    These leave out undecided cells. While there are any, the same four with the suffix
    _provisional use their means. The ulpc rubric adds r_published and stars_published.
    """
    ways = {each.name: _both_ways(gold, each.name) for each in rubric.scales}
    undecided = any(known.count() < every.count() for known, every in ways.values())
    suffixes = ["", "_provisional"][: 1 + undecided]
    rows = []
    for first, second in combinations(ways, 2):
        row: list[object] = [first, second]
        for way in range(len(suffixes)):
            row += _starred(*(np.asarray(ways[name][way], np.float64) for name in (first, second)))
        rows.append(row)
    pair = ["dimension_a", "dimension_b"]
    table = pd.DataFrame(rows, columns=[*pair, *(f + end for end in suffixes for f in _FIGURES)])
    if rubric.name != "ulpc" or table.empty:
        return table
    paper = pd.read_csv(PACKAGE / "published" / "ulpc_table6_dimension_correlations.csv")
    paper["stars"] = ["*" * stars for stars in paper["stars"]]
    paper = pd.concat([paper, paper.rename(columns=dict(zip(pair, pair[::-1], strict=True)))])
    return table.join(paper.set_index(pair).add_suffix("_published"), on=pair)


def square(correlations: pd.DataFrame, values: Iterable[Any], rubric: Rubric) -> pd.DataFrame:
    """Lay one value for each pair of dimensions out as a lower triangle."""
    cells = correlations.set_index(["dimension_b", "dimension_a"]).assign(cell=list(values))["cell"]
    names = [each.name for each in rubric.scales]
    table = cells.unstack().reindex(index=names[1:], columns=names[:-1])
    table = table.rename(columns={each.name: each.short for each in rubric.dimensions})
    return table.rename_axis(index="dimension", columns=None)


def correlation_table(
    correlations: pd.DataFrame, rubric: Rubric, *, basis: str = ""
) -> pd.DataFrame:
    """Return Table 6 as text, "r stars (N)". `basis` may be "provisional" or "published".

    It is empty where the correlations do not have that basis.
    """
    if basis not in ("", "provisional", "published"):
        raise InputError(f'basis must be "", "provisional" or "published", not {basis!r}.')
    end = f"_{basis}" if basis else ""
    if correlations.empty or f"r{end}" not in correlations:
        return pd.DataFrame({"dimension": []})
    sizes = [f" ({n:,})" for n in correlations.get(f"n{end}", [])] or [""] * len(correlations)
    figures = zip(correlations[f"r{end}"], correlations[f"stars{end}"], sizes, strict=True)
    digits = 2 if basis == "published" else 3
    cells = [("–" if np.isnan(r) else f"{r:z.{digits}f}{stars}") + n for r, stars, n in figures]
    table = square(correlations, cells, rubric).fillna("")
    # The paper leaves two of its dimensions out of this table.
    told = ~table.isin(["", "–"])
    return table.loc[told.any(axis=1), told.any()] if basis == "published" else table


def repeated_texts(gold: pd.DataFrame, rubric: Rubric) -> pd.DataFrame:
    """List each pair of texts that several items share, ignoring case, spaces and punctuation.

    `largest_gap` is the most that the copies' gold values, provisional ones included, differ by.
    """
    texts = [name for name in ("target", "response") if name in gold]
    columns = [*texts, "copies", "largest_gap", "items"]
    if "response" not in texts:
        return pd.DataFrame(columns=columns)
    # Text with no letter or digit, such as "???", is compared as it stands.
    keys = gold[texts].map(lambda text: sentence_key(text) or text.strip())
    repeated = keys.duplicated(keep=False) & (keys != "").any(axis=1)
    values = gold[[]].assign(
        **{each.name: _both_ways(gold, each.name)[1] for each in rubric.scales}
    )
    by = [keys.loc[repeated, name] for name in texts]
    copies = gold[repeated].groupby(by, sort=False)
    spread = values[repeated].groupby(by, sort=False)
    table = copies[texts].first()
    table["copies"] = copies.size()
    table["largest_gap"] = (spread.max() - spread.min()).max(axis=1)
    table["items"] = copies["item"].agg(", ".join)
    table = table.sort_values(["largest_gap", "copies"], ascending=False, kind="stable")
    return table.reset_index(drop=True)[columns]
