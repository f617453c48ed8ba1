"""People's decisions, read back from queues and checked against the ratings as they are now."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from rapidfuzz import fuzz

from paws_utils import _tables as tables
from paws_utils._core.errors import InputError, count, some
from paws_utils._core.fingerprint import record_input
from paws_utils._core.notes import note, remarks, warn
from paws_utils._tables import Sheet, shown_source
from paws_utils.ratings._rubric import Rubric, read_values

_NEEDED = ("item", "dimension", "decision")
_OPTIONAL = ("target", "response", "ratings", "lowest", "highest", "note", "copied")
# Texts this alike, out of 100, differ by a corrected slip.
_SMALL_EDIT = 80
# XML cannot hold these, so a workbook shows them as spaces.
UNWRITABLE = "[\x00-\x08\x0b-\x1f\ufffe\uffff]"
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
        return not _plain(queue["response"]).isin(_plain(cells["response"])).any()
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
    # Only the starts are compared, since a workbook cuts a very long text short.
    texts = (
        _plain(queue[name]).str[:1000] == _plain(queue[f"{name}_now"]).str[:1000]
        for name in ("target", "response", "ratings")
    )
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
    return (
        bool(queue and queue.exists() and path.exists() and path.samefile(queue)) or path == queue
    )


def _join_notes(notes: "pd.Series[str]") -> str:
    """Join a cell's notes, each once, though an earlier run may have joined some already."""
    parts = (part.strip() for joined in notes for part in f" {joined}".split(" | "))
    return " | ".join(dict.fromkeys(filter(None, parts)))


def warn_of_copies(queue: Path, files: list[Path | pd.DataFrame]) -> None:
    """Point to filled copies beside the queue, as a shared drive leaves after a conflict."""
    pattern = record_input(queue.with_name(f"*{queue.stem}*"))
    used = {queue, *(path for path in files if isinstance(path, Path))}
    for path in sorted(set(queue.parent.glob(pattern.name)) - used):
        filled = 0
        with suppress(InputError), remarks():
            filled = int((_read(path)["text"] != "").sum())
        if filled:
            warn(
                f"{shown_source(path)} has {count(filled, 'decision')} and was not read. Add "
                "it to the parameter decisions, or move it away."
            )


def _header_row(sheet: Sheet) -> int | None:
    rows = enumerate(sheet.cells.head(50).to_numpy())
    return next((at for at, row in rows if set(_NEEDED) <= set(map(tables.name_key, row))), None)


def _read(path: Path | pd.DataFrame) -> pd.DataFrame:
    """Read every sheet that is laid out as a queue: people split one among themselves."""
    headers = [(sheet, _header_row(sheet)) for sheet in tables.read_sheets(path, hidden=True)]
    if all(at is None for _, at in headers):
        raise InputError(
            f"{shown_source(path)} is not an adjudication queue: it needs the columns "
            f"{some(_NEEDED)}."
        )
    parts = [pd.DataFrame(columns=[*_NEEDED, *_OPTIONAL, "place", "file"], dtype="str")]
    for sheet, at in headers:
        if at is None and sheet.name != "guide":
            note(f"{sheet.source} was not read, as it lacks one of {some(_NEEDED)}.")
        if at is None or at + 1 == len(sheet.cells):
            continue
        table = tables.to_table(sheet, (*_NEEDED, *_OPTIONAL))
        found = tables.assign_roles(
            table, {name: name for name in (*_NEEDED, *_OPTIONAL)}, parameter=""
        )
        part = pd.DataFrame({name: table.frame[key].str.strip() for name, key in found.items()})
        part = part.reindex(columns=[*_NEEDED, *_OPTIONAL], fill_value="")
        part["place"] = [f"{table.source}, {table.unit} {row}" for row in part.index]
        parts.append(part.assign(file=shown_source(path)))
        filled = part["decision"] != ""
        if filled.any() or len(headers) == 1:
            rows = count(len(part), "row")
            note(f"{table.source} has decisions in {filled.sum():,} of {rows}.")
        if unchecked := int((filled & (part["ratings"] == "")).sum()):
            warn(
                f"{table.source} gives no ratings beside {count(unchecked, 'decision')}, so "
                "nothing shows whether the ratings have changed since."
            )
    return pd.concat(parts).rename(columns={"decision": "text"})


def _plain(texts: "pd.Series[str]") -> "pd.Series[str]":
    return texts.str.replace(f"({UNWRITABLE}|\\s)+", " ", regex=True).str.strip()


def _matched(rows: pd.DataFrame, cells: pd.DataFrame, rubric: Rubric) -> pd.DataFrame:
    """Set each row beside its cell as it is now. `cell` is -1 where there is none."""
    names = {text: rubric.find(text) for text in rows["dimension"].unique()}
    dimensions = [found.name if (found := names[text]) else text for text in rows["dimension"]]
    # An exact name wins, should two items differ only in what a workbook cannot show.
    number: dict[tuple[str, str], int] = {}
    for items in (_plain(cells["item"]), cells["item"]):
        number |= zip(zip(items, cells["dimension"], strict=True), cells.index, strict=True)
    keys = zip(tables.id_keys(rows["item"]), _plain(rows["item"]), dimensions, strict=True)
    found_at = [
        number.get((item, name), number.get((plain, name), -1)) for item, plain, name in keys
    ]
    rows = rows.assign(dimension=dimensions, cell=pd.Series(found_at, rows.index, int))
    rows["decision"] = read_values(rows["text"], rows["dimension"], rubric)
    rows = rows.join(
        cells[["target", "response", "ratings", "lowest", "highest"]].add_suffix("_now"), on="cell"
    )
    then, now = _plain(rows["ratings"]), _plain(rows["ratings_now"])
    rows["changed"] = (then != "") & (then != now)
    rows["moved"] = _on_other_texts(rows, cells)
    outside = rows["decision"].map("{:zg}".format).astype("str") + " from " + rows["file"]
    rows["copied"] = rows["copied"].where(rows["own"], outside)
    return rows


def _on_other_texts(rows: pd.DataFrame, cells: pd.DataFrame) -> list[bool]:
    """Tell which decisions were made on other texts than their item's. A small edit passes."""
    sides = [side for side in ("target", "response") if rows[side].any() and cells[side].any()]

    def texts(table: pd.DataFrame, suffix: str = "") -> list[tuple[str, ...]]:
        columns = [_plain(table[side + suffix].fillna("")).str[:1000] for side in sides]
        return list(zip(*columns, strict=True)) or [()] * len(table)

    of_any_item, moved = set(texts(cells)), []
    both = zip(rows["item"], rows["text"], texts(rows), texts(rows, "_now"), strict=True)
    for item, decision, then, now in both:
        changes = [(old, new) for old, new in zip(then, now, strict=True) if "" != old != new != ""]
        is_edit = then not in of_any_item and all(fuzz.ratio(*c) >= _SMALL_EDIT for c in changes)
        moved.append(bool(changes) and not is_edit)
        if changes and is_edit and decision:
            warn(f"Item {item!r} was edited after its decision, which still stands.")
    return moved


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
        f"- {row['place']}, item {row['item']!r} on {row['dimension']}, decision "
        f"{row['text'][:40]!r}: {fault}."
        for row in decided.assign(clashes=clashes).to_dict("records")
        if (fault := _fault(row, rubric))
    ]
    if lines:
        head = f"Refused {count(len(lines), 'decision')}. No queue or result was changed."
        raise InputError("\n".join([head, *lines]))


def _fault(row: dict[Any, Any], rubric: Rubric) -> str:
    low, high, now = row["lowest_now"], row["highest_now"], row["ratings_now"]
    if row["cell"] < 0:
        return "the ratings have no such item and dimension. Check both, or move this file away"
    if row["changed"]:
        confirm = "" if pd.isna(low) else ", or confirm it by putting the new ratings in its row"
        change = f"the ratings have changed from ({row['ratings']}) to ({now})"
        return f"{change}. Empty the decision{confirm}"
    if row["moved"]:
        return (
            f"it was made on other texts ({row['response'][:60]!r}, now "
            f"{row['response_now'][:60]!r}). If the items were renumbered, correct the item in its "
            "row; to confirm it, put the new texts there"
        )
    if pd.isna(low):
        return (
            f"the ratings ({now}) need no decision. Empty it, or give each rule its own output_dir"
        )
    scale = rubric[row["dimension"]]
    if not (scale.allows(row["decision"]) and low <= round(row["decision"], 9) <= high):
        kind = (
            "a whole number"
            if scale.step == 1 and scale.min % 1 == 0
            else f"in steps of {scale.step:g}"
        )
        kind = f"{'a number' if scale.slider else kind} from {low:g} to {high:g}"
        return f"it must be {scale.scale if scale.categories else kind}"
    clash = "another row decides this cell otherwise. Empty one, or make them equal"
    return clash if row["clashes"] else ""
