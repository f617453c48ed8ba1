"""A gold standard, from the rules and from people's decisions."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from paws_utils._core.checks import Flag, Text, Values, checked
from paws_utils._core.errors import InputError, count
from paws_utils._core.notes import note, remarks
from paws_utils._core.paths import resolve
from paws_utils._tables import Source
from paws_utils._tables.round_trip import save_sheet
from paws_utils.ratings._queue import QUEUE, Queue, read_queue
from paws_utils.ratings._ratings import Ratings
from paws_utils.ratings._rubric import written
from paws_utils.ratings._rules import DISPUTES, RULES, SINGLE, apply_rules


@dataclass(frozen=True, eq=False)
class Adjudication:
    """How each gold value comes about.

    `record` has one row a cell, that is an item on a dimension: its ratings, their gap and mean,
    the rule that applies, the `lowest` and `highest` decision allowed, the status (settled,
    decided or undecided), the gold value, and where a decision was read, with its note.
    """

    record: pd.DataFrame = field(repr=False)
    ratings: Ratings
    notes: list[str]
    warnings: list[str]
    # None under a rule that leaves no cell to people.
    _queue: Queue | None = field(repr=False)

    @property
    def disputed(self) -> pd.DataFrame:
        """The cells that people have to decide, whether or not they have."""
        return self.record[self.record["status"] != "settled"]


@checked
def adjudicate(
    ratings: Ratings,
    *,
    decisions: Values = (),
    output_dir: str | Path = "",
    rule: Text = "paper",
    standardise: Flag = False,
) -> Adjudication:
    """Settle what the rules settle, and take people's decisions for the rest.

    A decision that cannot be used is an InputError. This writes nothing; `save_queue` does.

    Parameters
    ----------
    ratings : from `load_ratings`
    decisions : a queue that was filled in elsewhere, as a file or a DataFrame, or a list of them
    output_dir : the folder whose queue.xlsx is read too, if it has one
    rule : paper, mean, median or majority
    standardise : with mean or median, first give each rater the same mean and spread

    Examples
    --------
    >>> from paws_utils import load_ratings
    >>> adjudicate(load_ratings("sample"), rule="mean").disputed.empty
    True
    """
    rule = rule.lower() or "paper"
    folder = resolve(output_dir) if output_dir else None
    files: list[Source] = [
        file if isinstance(file, pd.DataFrame) else resolve(file) for file in decisions
    ]
    with remarks() as gathered:
        cells = apply_rules(ratings, rule, standardise)
        is_disputed = cells["rule"].isin(DISPUTES)
        if rule == "paper" or is_disputed.any():
            queue = read_queue(cells, ratings, files, folder)
        else:
            # Trying a rule that needs no people must leave their work under another one alone.
            queue = None
            if files or (folder and (folder / QUEUE).exists()):
                note(f"The rule {rule} takes no decisions, so no queue was read or changed.")
    record = _record(cells, queue, ratings)
    settled, decided, undecided = (
        int((record["status"] == status).sum()) for status in ("settled", "decided", "undecided")
    )
    summary = (
        f"Of {count(len(cells), 'cell')}, the rules settle {settled:,} and leave "
        f"{decided + undecided:,} to people: {decided:,} decided, {undecided:,} undecided."
    )
    if undecided and folder:
        summary += f" The gold is provisional until all are decided in {QUEUE}."
    return Adjudication(record, ratings, [summary, *gathered.notes], gathered.warnings, queue)


def _record(cells: pd.DataFrame, queue: Queue | None, ratings: Ratings) -> pd.DataFrame:
    """Add people's decisions to the cells, with where they were read and their notes."""
    values, places, notes = cells["value"], pd.Series("", cells.index), pd.Series("", cells.index)
    if queue:
        values = values.fillna(queue.decisions)
        places = queue.places.reindex(cells.index, fill_value="")
        notes = queue.table["note"].reindex(cells.index, fill_value="")
    is_settled = ~cells["rule"].isin(DISPUTES)
    return cells.drop(columns="value").assign(
        status=np.select([is_settled, values.notna()], ["settled", "decided"], "undecided"),
        value=written(values, cells["dimension"], ratings.rubric),
        decided_in=places,
        note=notes,
    )


def rule_counts(adjudication: Adjudication) -> pd.DataFrame:
    """Count each dimension's cells by the rule that applies, and those still undecided."""
    record = adjudication.record
    in_use = set(record["rule"])
    rules = [rule for rule in (SINGLE, "unanimous", *RULES, *DISPUTES) if rule in in_use]
    counts = pd.crosstab(record["dimension"], record["rule"])[rules].rename_axis(columns=None)
    counts["undecided"] = (record["status"] == "undecided").groupby(record["dimension"]).sum()
    return counts.loc[[dimension.name for dimension in adjudication.ratings.rubric.dimensions]]


@checked
def gold_table(adjudication: Adjudication, *, fill_with_mean: Flag = False) -> pd.DataFrame:
    """Return the table of gold.csv: a row for each item, and a column for each dimension.

    An undecided cell is empty, and the raters' mean stands in the column DIMENSION_provisional.
    Categories have no mean, and so no such column. Standardised gold may lie beyond the ends of
    its scale, and is marked by a last column, `standardised`.

    Parameters
    ----------
    adjudication : from `adjudicate`
    fill_with_mean : put the raters' mean in the undecided cells too

    Examples
    --------
    >>> from paws_utils import load_ratings
    >>> len(gold_table(adjudicate(load_ratings("sample"))))
    120
    """
    record, ratings = adjudication.record, adjudication.ratings
    cells = record.set_index(["item", "dimension"])
    values = cells["value"].unstack()[[dimension.name for dimension in ratings.rubric.dimensions]]
    numeric = [dimension.name for dimension in ratings.rubric.scales]
    values = values.astype(dict.fromkeys(numeric, float))
    provisional = cells["mean"].where(cells["status"] == "undecided").unstack()[numeric]
    if fill_with_mean:
        values = values.fillna(provisional)
    gold = values.join(provisional.add_suffix("_provisional"))
    if "z" in record:
        gold["standardised"] = True
    return ratings.items.join(gold, on="item").rename_axis(columns=None)


def save_queue(adjudication: Adjudication) -> list[str]:
    """Write queue.xlsx in the adjudication's output_dir, and return sentences that say so.

    A queue that has every disputed cell and decision stays untouched. Any other is first copied
    to earlier_queues/. Each decision also joins accepted_decisions.csv, which only grows.

    Examples
    --------
    >>> from paws_utils import load_ratings
    >>> save_queue(adjudicate(load_ratings("sample"), output_dir="outputs/gold"))  # doctest: +SKIP
    """
    queue = adjudication._queue
    if queue is None:
        return ["This rule leaves no cell to people, so it needs no queue."]
    if queue.folder is None:
        raise InputError("Give adjudicate an output_dir, so that it reads any queue there first.")
    listed = f"{QUEUE} lists {count(len(queue.table), 'disputed cell')}."
    replaced = save_sheet(queue.form, queue.folder, queue.table, queue.as_read)
    return [listed, replaced] if replaced else [listed]
