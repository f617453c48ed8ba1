"""A gold standard from the rules and people's decisions, and the queue in which they decide."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from paws_utils._core.checks import Flag, Text, Values, checked
from paws_utils._core.errors import InputError, count, list_some
from paws_utils._core.files import csv_text, write_file
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.notes import note, remarks, warn
from paws_utils._core.paths import resolve, shown_path
from paws_utils._tables import id_key, id_keys, read_table, write_form
from paws_utils.ratings._decisions import EARLIER_QUEUES, collect_decisions, warn_of_copies
from paws_utils.ratings._ratings import Ratings
from paws_utils.ratings._rubric import Rubric, read_values, written
from paws_utils.ratings._rules import DISPUTES, RULES, SINGLE, apply_rules

QUEUE = "queue.xlsx"
# Every decision that a run has accepted, since people can save over the queue.
ACCEPTED = "accepted_decisions.csv"
LOGGED = ["item", "dimension", "ratings", "value", "note"]
FORMAT_VERSION = 1
_WIDTHS = {
    "item": 14,
    "dimension": 21,
    "target": 45,
    "response": 45,
    "ratings": 16,
    "who_decides": 18,
    "lowest": 9,
    "highest": 10,
    "decision": 11,
    "note": 30,
    "copied": 24,
}
_GUIDE = (
    "Fill in the yellow decision column of the sheet named queue, from lowest to highest.",
    "one rater decides: one person chooses a rating within the earlier ones.",
    "two raters decide: two people agree on a rating, anywhere on the scale.",
    "re-examine: look at the item again, and choose any rating. Write a category by its name.",
    "You may sort, filter, add notes and leave rows for later. Leave item, dimension and ratings "
    "as they are: they tie a decision to its cell.",
)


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
    # The queue whose decisions were read, its fingerprint then, and whether it holds them all,
    # which is None under a rule that needs no queue.
    _queue: Path | None = field(repr=False)
    _queue_as_read: str = field(repr=False)
    _queue_is_current: bool | None = field(repr=False)
    _copied: "pd.Series[str]" = field(repr=False)
    # The fingerprints of what `save_queue` wrote, so that its cell can be run again.
    _queue_as_saved: list[str] = field(default_factory=list, repr=False)

    @property
    def disputed(self) -> pd.DataFrame:
        """The cells that people have to decide, whether or not they have."""
        return self.record[self.record["status"] != "settled"]


def with_texts(cells: pd.DataFrame, ratings: Ratings) -> pd.DataFrame:
    """Add each cell's target and response, which are empty where the ratings have none."""
    texts = ratings.items.set_index("item").reindex(columns=["target", "response"], fill_value="")
    return cells.join(texts.astype("str"), on="item")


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

    `rule` is paper, mean, median or majority, and `standardise` first gives each rater the same
    mean and spread. Decisions come from the files `decisions`, and from the queue in `output_dir`.
    One that cannot be used is an InputError. This writes nothing; `save_queue` does.
    """
    rule = rule.lower() or "paper"
    queue = resolve(output_dir) / QUEUE if output_dir else None
    as_read = fingerprint(queue)
    files = [d if isinstance(d, pd.DataFrame) else resolve(d) for d in decisions]
    with remarks() as said:
        cells = apply_rules(ratings, rule, standardise)
        disputed = cells["rule"].isin(DISPUTES)
        # Trying a rule that needs no people must leave their work under another one alone.
        if needless := rule != "paper" and not disputed.any():
            if files or (queue and queue.exists()):
                note(f"The rule {rule} takes no decisions, so no queue was read or changed.")
            files = []
        read = None if needless else queue
        found = collect_decisions(with_texts(cells, ratings), ratings.rubric, files, read)
        taken = found.table.reindex(cells.index)
        decided, values = (
            taken["decision"].notna(),
            taken["decision"].where(disputed, cells["value"]),
        )
        record = cells.drop(columns="value").assign(
            status=np.select([decided, disputed], ["decided", "undecided"], "settled"),
            value=written(values, cells["dimension"], ratings.rubric),
            decided_in=taken["place"].fillna(""),
            note=taken["note"].fillna(""),
        )
        if read:
            warn_of_copies(read, files)
            _warn_of_lost_decisions(record.assign(value=values), read.parent, ratings.rubric)
    waiting = int((disputed & ~decided).sum())
    summary = (
        f"Of {count(len(cells), 'cell')}, the rules settle {(~disputed).sum():,} and leave "
        f"{disputed.sum():,} to people: {decided.sum():,} decided, {waiting:,} undecided."
    )
    if waiting and queue:
        summary += f" The gold is provisional until all are decided in {QUEUE}."
    copied = taken["copied"].fillna("")
    notes = [summary, *said.notes]
    return Adjudication(
        record,
        ratings,
        notes,
        said.warnings,
        queue,
        as_read,
        None if needless else found.is_current,
        copied,
    )


def accepted_decisions(folder: Path) -> pd.DataFrame:
    """Read the log, oldest first. A folder of the first release has only its gold_record.csv."""
    path = next(filter(Path.exists, (folder / ACCEPTED, folder / "gold_record.csv")), None)
    if path is None:
        return pd.DataFrame(columns=LOGGED, dtype="str")
    with remarks():
        log = read_table(path, expected=LOGGED).frame
    log = log[log["status"] == "decided"] if "status" in log else log
    return log.reindex(columns=LOGGED, fill_value="")


def _warn_of_lost_decisions(record: pd.DataFrame, folder: Path, rubric: Rubric) -> None:
    cell = ["item", "dimension", "ratings"]
    before = accepted_decisions(folder).drop_duplicates(cell, keep="last")
    both = record.merge(before, on=cell, suffixes=("", "_before"))
    was = read_values(both["value_before"], both["dimension"], rubric)
    lost = both[(both["status"] != "settled") & (both["value"] != was)]
    for status, rows in lost.groupby("status"):
        listed = rows[["item", "dimension", "value_before"]].to_numpy()
        warn(
            f"{count(len(rows), 'decision')} that an earlier run accepted "
            f"{'changed' if status == 'decided' else 'went missing'}, as when someone saves over "
            f"the queue: {list_some((f'item {i!r} on {d} was {id_key(v)}' for i, d, v in listed), 10)}. "
            f"{ACCEPTED} keeps them all."
        )


def rule_counts(adjudication: Adjudication) -> pd.DataFrame:
    """Count each dimension's cells by the rule that applies, and those still undecided."""
    record = adjudication.record
    rules = [
        rule for rule in (SINGLE, "unanimous", *RULES, *DISPUTES) if (record["rule"] == rule).any()
    ]
    counts = pd.crosstab(record["dimension"], record["rule"])[rules].rename_axis(columns=None)
    counts["undecided"] = (record["status"] == "undecided").groupby(record["dimension"]).sum()
    return counts.loc[[each.name for each in adjudication.ratings.rubric.dimensions]]


@checked
def gold_table(adjudication: Adjudication, *, fill_with_mean: Flag = False) -> pd.DataFrame:
    """Return gold.csv: one row an item, and one column a dimension, empty while undecided.

    DIMENSION_provisional has the raters' mean in the undecided cells only. With `fill_with_mean`
    the dimension's own column has it too, and the provisional column marks those cells.
    Categories have no mean, and so no such column. Gold that may lie beyond the ends of its
    scale is marked by a last column, `standardised`.
    """
    record, ratings = adjudication.record, adjudication.ratings
    cells = record.set_index(["item", "dimension"])
    values = cells["value"].unstack()[[each.name for each in ratings.rubric.dimensions]]
    numbers = [each.name for each in ratings.rubric.scales]
    values = values.astype(dict.fromkeys(numbers, float))
    provisional = cells["mean"].where(cells["status"] == "undecided").unstack()[numbers]
    if fill_with_mean:
        values = values.fillna(provisional)
    gold = values.join(provisional.add_suffix("_provisional"))
    if "z" in record:
        gold["standardised"] = True
    return ratings.items.join(gold, on="item").rename_axis(columns=None)


def queue_table(adjudication: Adjudication) -> pd.DataFrame:
    """Return the rows of queue.xlsx: one for each disputed cell, with any decision made so far."""
    rows = with_texts(adjudication.disputed, adjudication.ratings)
    rows = rows.rename(columns={"rule": "who_decides", "value": "decision"})
    for end in ("lowest", "highest"):
        rows[end] = written(rows[end], rows["dimension"], adjudication.ratings.rubric)
    return rows.assign(copied=adjudication._copied[rows.index])[list(_WIDTHS)]


def save_queue(adjudication: Adjudication) -> list[str]:
    """Write queue.xlsx in the adjudication's output_dir, and return sentences that say so.

    A queue that has every disputed cell and decision stays untouched. Any other is first copied
    to earlier_queues/, so that nothing that people put in it is lost. Each decision also joins
    accepted_decisions.csv, which only grows.
    """
    path = adjudication._queue
    if path is None:
        raise InputError("Give adjudicate an output_dir, so that it reads any queue there first.")
    is_saved = (found := fingerprint(path)) in adjudication._queue_as_saved
    if found != adjudication._queue_as_read and not is_saved:
        raise InputError(
            f"{shown_path(path)} has changed since its decisions were read, so it was left as it "
            "is. Run adjudicate again."
        )
    if adjudication._queue_is_current is None:
        return ["This rule leaves no cell to people, so it needs no queue."]
    sentences = [f"{path.name} lists {count(len(adjudication.disputed), 'disputed cell')}."]
    if not (adjudication._queue_is_current or is_saved):
        sentences += _write_queue(path, adjudication)
        adjudication._queue_as_saved.append(fingerprint(path))
    decided = adjudication.record.loc[adjudication.record["status"] == "decided", LOGGED]
    log = pd.concat([accepted_decisions(path.parent), decided.astype("str")])
    log = log.assign(value=id_keys(log["value"])).drop_duplicates(keep="last")
    if len(log):
        write_file(path.with_name(ACCEPTED), csv_text(log))
    return sentences


def _write_queue(path: Path, adjudication: Adjudication) -> list[str]:
    ratings = adjudication.ratings
    scales = [
        f"{each.name}: {each.scale}. {each.guide}".strip() for each in ratings.rubric.dimensions
    ]
    origin = [f"These ratings are marked as {ratings.provenance}."] * bool(ratings.provenance)
    lines = [
        *_GUIDE,
        *filter(None, [ratings.rubric.description]),
        *scales,
        *origin,
        f"Paws Eval queue, format_version {FORMAT_VERSION}",
    ]
    whole = all((x.points % 1 == 0).all() and not x.slider for x in ratings.rubric.scales)
    # The row's own lowest and highest, so that the bounds stay right however people sort the rows.
    check = {
        "type": "whole" if whole else "decimal",
        "operator": "between",
        "formula1": "$G2",
        "formula2": "$H2",
        "errorTitle": "Outside the allowed range",
        "error": "Give a rating from this row's lowest to its highest.",
    }
    return write_form(
        path,
        queue_table(adjudication),
        widths=_WIDTHS,
        answer="decision",
        check={} if any(each.categories for each in ratings.rubric.dimensions) else check,
        guide=lines,
        earlier=EARLIER_QUEUES,
    )
