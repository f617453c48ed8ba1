"""Making sure that a gold standard is only ever set beside the ratings that it was made from."""

from pathlib import Path

import pandas as pd

from paws_utils._core.errors import InputError, count, list_some
from paws_utils._core.notes import remarks, warn
from paws_utils._core.text import sentence_key
from paws_utils._tables import id_keys, read_table
from paws_utils.ratings import Dimension, Ratings, adjudicate

_CELL = ["item", "dimension"]
# A spreadsheet may have saved the gold with two decimals.
_ROUNDING = 0.006
_OTHER_RATINGS = "Give the ratings that the gold was made from, or leave one of the two empty."
_CHANGED_RATINGS = (
    "Run 07_gold again, to make the gold from the ratings as they are now. Or use the old gold "
    "without ratings: set gold to the file gold.csv, set its rubric, and leave ratings empty."
)


def check_ratings(ratings: Ratings, gold: pd.DataFrame, name: str, record: Path | None) -> None:
    """Refuse ratings that are not those of `gold`, a table like gold.csv that is called `name`.

    07_gold's `record` has every rating as it was. Without one, a gold that 07_gold made has to
    follow from the ratings. Of any other gold, only the items and their texts can be compared.
    """
    shared = _shared_items(ratings, gold, name)
    scales = [dimension.name for dimension in ratings.rubric.scales if dimension.name in gold]
    changes = []
    if record:
        changes = _changes_since_record(ratings, record, scales)
    elif any(f"{scale}_provisional" in gold for scale in scales):
        changes = _values_that_no_rule_gives(ratings, gold, scales)
    if changes:
        raise InputError(
            f"The ratings in {ratings.name} are not those that {name} was made from. They differ "
            f"in {count(len(changes), 'cell')}, such as: {'; '.join(changes[:3])}. "
            + _CHANGED_RATINGS
        )
    if not shared == len(gold) == len(ratings.items):
        warn(
            f"The comparison with the raters rests on the {count(shared, 'item')} that the gold "
            f"({len(gold):,}) and the ratings ({len(ratings.items):,}) share."
        )


def _shared_items(ratings: Ratings, gold: pd.DataFrame, name: str) -> int:
    """Count the items that both have. Ids such as 1, 2, 3 match by chance, so texts count too."""
    rated = ratings.items.set_index("item")
    shared = gold.index.intersection(rated.index)
    if shared.empty:
        raise InputError(
            f"The ratings in {ratings.name} share no item with {name}: they have "
            f"{list_some(rated.index, 3)}, and it has {list_some(gold.index, 3)}. {_OTHER_RATINGS}"
        )
    if "response" in rated:
        in_ratings = rated.loc[shared, "response"].map(sentence_key)
        in_gold = gold.loc[shared, "response"].map(sentence_key)
        differs = (in_ratings != in_gold) & (in_ratings != "")
        if differs.mean() > 0.5:
            raise InputError(
                f"The items {list_some(shared[differs])} have one response in {ratings.name} and "
                f"another in {name}. {_OTHER_RATINGS}"
            )
    return len(shared)


def _changes_since_record(ratings: Ratings, record: Path, scales: list[str]) -> list[str]:
    with remarks():  # How the kit's own file was read is of no interest.
        stored = read_table(record, expected=[*_CELL, "ratings"]).frame
    then = stored.assign(item=id_keys(stored["item"])).set_index(_CELL)["ratings"]
    now = adjudicate(ratings, rule="mean").record.set_index(_CELL)["ratings"]
    both = pd.DataFrame({"then": then, "now": now}).reset_index()
    # Items that were rated later are not in the gold, and so change nothing.
    both = both[both["item"].isin(then.index.unique("item")) & both["dimension"].isin(scales)]
    changed = both[both["then"] != both["now"]].fillna("no ratings")
    return [
        f"item {item!r} had ({then}) on {dimension}, and now has ({now})"
        for item, dimension, then, now in changed.itertuples(index=False)
    ]


def _values_that_no_rule_gives(
    ratings: Ratings, gold: pd.DataFrame, scales: list[str]
) -> list[str]:
    """Try each of 07_gold's rules, and describe the misfits of the one that fits best."""
    standardise = "standardised" in gold and not ratings.anonymous
    by_rule = []
    for rule in ("mean", "median") if standardise else ("paper", "mean", "median", "majority"):
        record = adjudicate(ratings, rule=rule, standardise=standardise).record
        misfits = [text for name in scales for text in _misfits(record, gold, ratings.rubric[name])]
        if not misfits:
            return []
        by_rule.append(misfits)
    return min(by_rule, key=len)


def _misfits(record: pd.DataFrame, gold: pd.DataFrame, scale: Dimension) -> list[str]:
    """Describe the gold values that are not the rule's, nor a decision that it allows."""
    cells = record[record["dimension"] == scale.name].set_index("item")
    stored = gold.reindex(index=cells.index, columns=[scale.name, f"{scale.name}_provisional"])
    provisional = stored[f"{scale.name}_provisional"]
    values, is_undecided = provisional.fillna(stored[scale.name]), provisional.notna()
    expected = cells["value"].astype(float).mask(is_undecided, cells["mean"])
    is_a_decision = values.between(cells["lowest"], cells["highest"]) & scale.allows(values)
    fits = ((values - expected).abs() <= _ROUNDING) | (is_a_decision & ~is_undecided)
    misfits = cells.assign(gold=values).loc[values.notna() & ~fits, ["gold", "ratings"]]
    return [
        f"item {item!r} has the gold {value:g} on {scale.name}, but the ratings ({ratings})"
        for item, value, ratings in misfits.itertuples()
    ]
