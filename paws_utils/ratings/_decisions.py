"""People's decisions, read back from queues and checked against the ratings as they are now."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils import _tables as tables
from paws_utils._core.errors import InputError, count
from paws_utils._core.fingerprint import record_input
from paws_utils._core.notes import note, remarks, warn
from paws_utils._tables import as_kept, shown_source
from paws_utils.ratings._rubric import Rubric, read_values

_NEEDED = ("item", "dimension", "decision")
_SHOWN = ("target", "response", "ratings")
_OPTIONAL = (*_SHOWN, "lowest", "highest", "note", "copied")
_MOST_PARTS = 10
EARLIER_QUEUES = "earlier_queues"


@dataclass(frozen=True, eq=False)
class Decisions:
    """Decision, place, note and copied for some cells, and whether the queue already has it all."""

    table: pd.DataFrame
    is_current: bool


def collect_decisions(
    cells: pd.DataFrame, rubric: Rubric, files: list[Path | pd.DataFrame], queue: Path | None
) -> Decisions:
    """Merge the decisions in `files` and in the run's own `queue`, or refuse all faulty ones."""
    paths = [p for p in files if isinstance(p, pd.DataFrame) or not _same_file(p, queue)]
    has_queue = queue is not None and record_input(queue).exists()
    parts = [_read(path).assign(own=False) for path in paths]
    if queue and has_queue:
        try:
            parts.append(_read(queue).assign(own=True))
        except InputError as error:
            raise InputError(
                f"{error} This queue may hold decisions, so it was left as it is. Repair it, or "
                "move it out of the output folder to get a new one."
            ) from None
        if _is_for_other_ratings(parts[-1], cells, rubric):
            has_queue = False
            parts[-1:] = _set_aside_queue(parts[-1], queue, cells, rubric)
    if not parts:
        nothing = pd.DataFrame(columns=["decision", "place", "note", "copied"], dtype="str")
        return Decisions(nothing.astype({"decision": float}), False)
    rows = _matched(pd.concat(parts, ignore_index=True), cells, rubric)
    own = rows[rows["own"]]
    rows = _without_outdated_copies(rows)
    decided = rows[rows["text"] != ""]
    _refuse_faults(decided, rubric)

    known = rows[rows["lowest_now"].notna()]
    table = decided.drop_duplicates("cell").set_index("cell")[["decision", "place", "copied"]]
    remarks = known[known["note"] != ""].drop_duplicates(["cell", "note"])
    table = table.join(remarks.groupby("cell")["note"].agg(_join_notes), how="outer")
    table["note"] = table["note"].astype("str")
    return Decisions(table, has_queue and _is_current(own, cells, table["decision"], rubric))


def _is_for_other_ratings(queue: pd.DataFrame, cells: pd.DataFrame, rubric: Rubric) -> bool:
    """Tell a queue that shares no response with the ratings or, without texts, no cell."""
    if queue["response"].any() and cells["response"].any():
        return not as_kept(queue["response"]).isin(as_kept(cells["response"])).any()
    matched = _matched(queue.reset_index(drop=True), cells, rubric)["cell"] if len(queue) else [0]
    return max(matched) < 0


def _set_aside_queue(
    other: pd.DataFrame, queue: Path, cells: pd.DataFrame, rubric: Rubric
) -> list[pd.DataFrame]:
    """Read the latest queue that these ratings had here, if any, before `other` took its place."""
    if decided := int((other["text"] != "").sum()):
        warn(
            f"{shown_source(queue)} is for other ratings, so its {count(decided, 'decision')} "
            f"went unused. A new queue moves it to {EARLIER_QUEUES}/, where those ratings find it."
        )
    copies = queue.parent.glob(f"{EARLIER_QUEUES}/queue-*.xlsx")
    for path in sorted(copies, key=lambda path: -path.stat().st_mtime_ns):
        with remarks() as said:
            rows = _read(path).assign(own=True)
        if len(rows) and not _is_for_other_ratings(rows, cells, rubric):
            said.pass_on()
            return [rows]
    return []


def _is_current(
    queue: pd.DataFrame, cells: pd.DataFrame, decisions: "pd.Series[float]", rubric: Rubric
) -> bool:
    """Tell whether a queue has each disputed cell as it is now, and every decision."""
    texts = (as_kept(queue[name]) == as_kept(queue[f"{name}_now"]) for name in _SHOWN)
    return (
        sorted(queue["cell"]) == list(cells.index[cells["lowest"].notna()])
        and all(same.all() for same in texts)
        and all(
            read_values(queue[end], queue["dimension"], rubric).equals(queue[f"{end}_now"])
            for end in ("lowest", "highest")
        )
        and queue.set_index("cell")["decision"].dropna().to_dict() == decisions.dropna().to_dict()
    )


def _same_file(path: Path, queue: Path | None) -> bool:
    both_exist = queue is not None and queue.exists() and path.exists()
    return path == queue or (both_exist and path.samefile(str(queue)))


def _join_notes(notes: "pd.Series[str]") -> str:
    """Join a cell's notes, each once, though an earlier run may have joined some already."""
    parts = (part.strip() for joined in notes for part in f" {joined}".split(" | "))
    return " | ".join(dict.fromkeys(filter(None, parts)))


def warn_of_copies(queue: Path, files: list[Path | pd.DataFrame]) -> None:
    """Point to filled copies beside the queue, as a shared drive leaves after a conflict."""
    used = {path for path in files if isinstance(path, Path)}
    for path in sorted(set(tables.form_copies(queue)) - used):
        filled = 0
        with suppress(InputError), remarks():
            filled = int((_read(path)["text"] != "").sum())
        if filled:
            warn(
                f"{shown_source(path)} has {count(filled, 'decision')} and was not read. Add "
                "it to the parameter decisions, or move it away."
            )


def _read(path: Path | pd.DataFrame) -> pd.DataFrame:
    rows = tables.read_form(path, _NEEDED, _OPTIONAL, "an adjudication queue")
    for sheet, part in rows.groupby("sheet", sort=False):
        if (filled := part["decision"] != "").any():
            note(f"{sheet} has decisions in {filled.sum():,} of {count(len(part), 'row')}.")
        if unchecked := int((filled & (part["ratings"] == "")).sum()):
            warn(
                f"{sheet} gives no ratings beside {count(unchecked, 'decision')}, so nothing "
                "shows whether the ratings have changed since."
            )
    return rows.rename(columns={"decision": "text"}).assign(file=shown_source(path))


def _matched(rows: pd.DataFrame, cells: pd.DataFrame, rubric: Rubric) -> pd.DataFrame:
    """Set each row beside its cell as it is now. `cell` is -1 where there is none."""
    names = {text: getattr(rubric.find(text), "name", text) for text in rows["dimension"].unique()}
    dimensions = rows["dimension"].map(names)
    # An exact name wins, should two items differ only in what a workbook cannot show.
    number: dict[tuple[str, str], int] = {}
    for items in (as_kept(cells["item"]), cells["item"]):
        number |= zip(zip(items, cells["dimension"], strict=True), cells.index, strict=True)

    def find(items: "pd.Series[str]") -> "pd.Series[int]":
        keys = zip(tables.id_keys(items), as_kept(items), dimensions, strict=True)
        found = [number.get((item, x), number.get((plain, x), -1)) for item, plain, x in keys]
        return pd.Series(found, rows.index, int)

    if ((cell := find(rows["item"])) < 0).any():
        # A stored queue may name its items by more columns than the ratings do now.
        parts = rows["item"].str.split(" / ", n=_MOST_PARTS, expand=True).fillna("")
        for kept in combinations(parts, cells["item"].iloc[0].count(" / ") + 1):
            found = find(parts[list(kept)].agg(" / ".join, axis=1))
            is_same = as_kept(rows["ratings"]) == as_kept(found.map(cells["ratings"]).astype("str"))
            if (is_same & (found >= 0))[cell < 0].all():
                cell = cell.mask(cell < 0, found)
    rows = rows.assign(dimension=dimensions, cell=cell)
    rows["decision"] = read_values(rows["text"], rows["dimension"], rubric)
    rows = rows.join(cells[[*_SHOWN, "lowest", "highest"]].add_suffix("_now"), on="cell")
    for name in _SHOWN:
        then, now = as_kept(rows[name]), as_kept(rows[f"{name}_now"])
        rows[f"{name}_changed"] = (then != "") & (now != "") & (then != now)
    outside = rows["decision"].map("{:zg}".format).astype("str") + " from " + rows["file"]
    rows["copied"] = rows["copied"].where(rows["own"], outside)
    return rows


def _without_outdated_copies(rows: pd.DataFrame) -> pd.DataFrame:
    """Let a file correct the decision that an earlier run copied from it into the queue."""
    given = rows[~rows["own"] & (rows["text"] != "")]
    newer = given.set_index(["cell", "file"])["decision"].to_dict()
    rows = rows.copy()
    for at in rows.index[rows["own"] & (rows["copied"] != "") & (rows["cell"] >= 0)]:
        row = rows.loc[at].to_dict()
        value, _, file = row["copied"].partition(" from ")
        if value == f"{row['decision']:zg}" and (row["cell"], file) in newer:
            rows.loc[at, "text"] = ""
            if newer[row["cell"], file] != row["decision"]:
                rows.loc[at, "note"] = f"{row['note']} | The earlier decision was {value}."
                warn(
                    f"{file} now decides {newer[row['cell'], file]:g} for item {row['item']!r} on "
                    f"{row['dimension']}, where it had {value}. The queue's note keeps that."
                )
    return rows


def _refuse_faults(decided: pd.DataFrame, rubric: Rubric) -> None:
    clashes = decided.groupby("cell")["decision"].transform("nunique") > 1
    lines = [
        f"{row['place']}, item {row['item']!r} on {row['dimension']}, decision "
        f"{row['text'][:40]!r}: {fault}."
        for row in decided.assign(clashes=clashes).to_dict("records")
        if (fault := _fault(row, rubric))
    ]
    tables.refuse_answers(lines, "decision")


def _fault(row: dict[Any, Any], rubric: Rubric) -> str:
    low, high, now = row["lowest_now"], row["highest_now"], row["ratings_now"]
    if row["cell"] < 0:
        return "the ratings have no such item and dimension. Check both, or move this file away"
    if row["ratings_changed"]:
        confirm = "" if pd.isna(low) else ", or confirm it by putting the new ratings in its row"
        change = f"the ratings have changed from ({row['ratings']}) to ({now})"
        return f"{change}. Empty the decision{confirm}"
    for side in (side for side in ("target", "response") if row[f"{side}_changed"]):
        return (
            f"it was made on other texts ({row[side][:60]!r}, now {row[f'{side}_now'][:60]!r}). "
            f"If the items were renumbered, correct its item; to confirm it, empty its {side}"
        )
    if pd.isna(low):
        return f"the ratings ({now}) need no decision. Empty it, or give each rule its output_dir"
    scale = rubric[row["dimension"]]
    if not (scale.allows(row["decision"]) and low <= round(row["decision"], 9) <= high):
        is_whole = scale.step == 1 and scale.min % 1 == 0
        kind = "a whole number" if is_whole else f"in steps of {scale.step:g}"
        kind = f"{'a number' if scale.slider else kind} from {low:g} to {high:g}"
        return f"it must be {scale.scale if scale.categories else kind}"
    clash = "another row decides this cell otherwise. Empty one, or make them equal"
    return clash if row["clashes"] else ""
