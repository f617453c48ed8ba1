"""People's decisions, read back from queues and checked against the ratings as they are now."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from paws_utils._core.errors import InputError, count, some
from paws_utils._core.fingerprint import record_input
from paws_utils._core.paths import shown_path
from paws_utils._tables import Sheet, id_keys, name_key, parse_numbers, read_sheets, to_table
from paws_utils.ratings._rubric import Rubric

_NEEDED = ("item", "dimension", "decision")
_OPTIONAL = ("target", "response", "ratings", "lowest", "highest", "note", "copied")
# XML cannot hold these, so a workbook shows them as spaces.
UNWRITABLE = "[\x00-\x08\x0b-\x1f\ufffe\uffff]"


@dataclass(frozen=True, eq=False)
class Decisions:
    """Decision, place, note and copied for some cells, and whether the queue already has it all."""

    table: pd.DataFrame
    notes: list[str]
    warnings: list[str]
    is_current: bool


def collect_decisions(
    cells: pd.DataFrame, rubric: Rubric, files: list[Path], queue: Path | None
) -> Decisions:
    """Merge the decisions in `files` and in the run's own `queue`, or refuse all faulty ones."""
    notes: list[str] = []
    warnings: list[str] = []
    paths = [path for path in dict.fromkeys(files) if not _same_file(path, queue)]
    has_queue = queue is not None and record_input(queue).exists()
    parts = [_read(path, notes, warnings).assign(own=False) for path in paths]
    if queue and has_queue:
        parts.append(_read_own(queue, notes, warnings).assign(own=True))
    if not parts:
        nothing = pd.DataFrame(columns=["decision", "place", "note", "copied"], dtype="str")
        return Decisions(nothing.astype({"decision": float}), [], [], False)
    rows = _matched(pd.concat(parts, ignore_index=True), cells, rubric)
    own = rows[rows["own"]]
    rows = _without_outdated_copies(rows, warnings)
    decided = rows[rows["text"] != ""]
    _refuse_faults(decided, rubric)

    known = rows[rows["lowest_now"].notna()]
    table = decided.drop_duplicates("cell").set_index("cell")[["decision", "place", "copied"]]
    remarks = known[known["note"] != ""].drop_duplicates(["cell", "note"])
    table = table.join(remarks.groupby("cell")["note"].agg(_join_notes), how="outer")
    table["note"] = table["note"].astype("str")
    return Decisions(
        table, notes, warnings, has_queue and _is_current(own, cells, table["decision"])
    )


def _is_current(queue: pd.DataFrame, cells: pd.DataFrame, decisions: "pd.Series[float]") -> bool:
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
            parse_numbers(queue[end]).equals(queue[f"{end}_now"]) for end in ("lowest", "highest")
        )
        and queue.set_index("cell")["decision"].dropna().to_dict() == decisions.dropna().to_dict()
    )


def _same_file(path: Path, queue: Path | None) -> bool:
    if queue is None:
        return False
    return path == queue or (path.exists() and queue.exists() and path.samefile(queue))


def _join_notes(notes: "pd.Series[str]") -> str:
    """Join a cell's notes, less those that an earlier run has already joined to another."""
    return " | ".join(note for note in notes if sum(note in other for other in notes) == 1)


def _read_own(queue: Path, notes: list[str], warnings: list[str]) -> pd.DataFrame:
    try:
        return _read(queue, notes, warnings)
    except InputError as error:
        raise InputError(
            f"{error} This queue may hold decisions, so it was left as it is. Mend it, or move it "
            "out of the output folder to get a new one."
        ) from None


def _header_row(sheet: Sheet) -> int | None:
    rows = enumerate(sheet.cells.head(50).to_numpy())
    return next((at for at, row in rows if set(_NEEDED) <= set(map(name_key, row))), None)


def _read(path: Path, notes: list[str], warnings: list[str]) -> pd.DataFrame:
    """Read every sheet that is laid out as a queue: people split one among themselves."""
    headers = [(sheet, _header_row(sheet)) for sheet in read_sheets(path, hidden=True)]
    if all(at is None for _, at in headers):
        raise InputError(f"{shown_path(path)} is no queue: it needs the columns {some(_NEEDED)}.")
    parts = [pd.DataFrame(columns=[*_NEEDED, *_OPTIONAL, "place", "file"], dtype="str")]
    for sheet, at in headers:
        if at is None and sheet.name != "guide":
            notes.append(f"{sheet.source} was not read, as it lacks one of {some(_NEEDED)}.")
        if at is None or at + 1 == len(sheet.cells):
            continue
        table = to_table(sheet, (*_NEEDED, *_OPTIONAL))
        found = {name: table.column(name) for name in (*_NEEDED, *_OPTIONAL)}
        part = pd.DataFrame({n: table.frame[c].str.strip() if c else "" for n, c in found.items()})
        part["place"] = [f"{table.source}, {table.unit} {row}" for row in part.index]
        parts.append(part.assign(file=shown_path(path)))
        filled = part["decision"] != ""
        if filled.any() or len(headers) == 1:
            rows = count(len(part), "row")
            notes += [f"{table.source} has decisions in {filled.sum():,} of {rows}.", *table.notes]
        if unchecked := int((filled & (part["ratings"] == "")).sum()):
            warnings.append(
                f"{table.source} gives no ratings beside {count(unchecked, 'decision')}, so "
                "nothing shows whether the ratings have changed since."
            )
    return pd.concat(parts).rename(columns={"decision": "text"})


def _plain(texts: "pd.Series[str]") -> "pd.Series[str]":
    return (
        texts.str.replace(UNWRITABLE, " ", regex=True)
        .str.replace(r"\s+", " ", regex=True)
        .str.strip()
    )


def _matched(rows: pd.DataFrame, cells: pd.DataFrame, rubric: Rubric) -> pd.DataFrame:
    """Set each row beside its cell as it is now. `cell` is -1 where there is none."""
    names = {text: rubric.find(text) for text in rows["dimension"].unique()}
    dimensions = [found.name if (found := names[text]) else text for text in rows["dimension"]]
    # An exact name wins, should two items differ only in what a workbook cannot show.
    number: dict[tuple[str, str], int] = {}
    for items in (_plain(cells["item"]), cells["item"]):
        number |= zip(zip(items, cells["dimension"], strict=True), cells.index, strict=True)
    keys = zip(id_keys(rows["item"]), _plain(rows["item"]), dimensions, strict=True)
    found_at = [
        number.get((item, name), number.get((plain, name), -1)) for item, plain, name in keys
    ]
    rows = rows.assign(
        dimension=dimensions,
        decision=parse_numbers(rows["text"].str.normalize("NFKC")),
        cell=pd.Series(found_at, rows.index, int),
    )
    rows = rows.join(
        cells[["target", "response", "ratings", "lowest", "highest"]].add_suffix("_now"), on="cell"
    )
    rows["changed"] = (rows["ratings"] != "") & (
        _plain(rows["ratings"]) != _plain(rows["ratings_now"])
    )
    outside = rows["decision"].map("{:zg}".format).astype("str") + " from " + rows["file"]
    rows["copied"] = rows["copied"].where(rows["own"], outside)
    return rows


def _without_outdated_copies(rows: pd.DataFrame, warnings: list[str]) -> pd.DataFrame:
    """Let a file correct the decision that an earlier run copied from it into the queue."""
    given = rows[~rows["own"] & (rows["text"] != "")]
    newer = dict(
        zip(zip(given["cell"], given["file"], strict=True), given["decision"], strict=True)
    )
    rows = rows.copy()
    for at in rows.index[rows["own"] & (rows["copied"] != "") & (rows["cell"] >= 0)]:
        row = rows.loc[at].to_dict()
        value, _, file = row["copied"].partition(" from ")
        if value == f"{row['decision']:zg}" and (row["cell"], file) in newer:
            rows.loc[at, "text"] = ""
            if newer[row["cell"], file] != row["decision"]:
                rows.loc[at, "note"] = f"{row['note']} The earlier decision was {value}.".strip()
                warnings.append(
                    f"{file} now decides {newer[row['cell'], file]:g} for item {row['item']!r} on "
                    f"{row['dimension']}, where it had {value}. The queue's note keeps that."
                )
    return rows


def _refuse_faults(decided: pd.DataFrame, rubric: Rubric) -> None:
    known = decided[decided["cell"] >= 0]
    clashing = set(known["cell"][known.groupby("cell")["decision"].transform("nunique") > 1])
    lines = []
    for row in decided.to_dict("records"):
        low, high, now = row["lowest_now"], row["highest_now"], row["ratings_now"]
        if row["cell"] < 0:
            fault = (
                "the ratings have no such item and dimension. Check both, or move this file away"
            )
        elif row["changed"]:
            fault = (
                f"the ratings have changed from ({row['ratings']}) to ({now}). Empty the decision"
            )
            fault += "" if pd.isna(low) else ", or confirm it by putting the new ratings in its row"
        elif pd.isna(low):
            fault = f"the ratings ({now}) need no decision. Empty it"
        elif not (
            rubric[row["dimension"]].allows(row["decision"])
            and low <= round(row["decision"], 9) <= high
        ):
            step = rubric[row["dimension"]].step
            kind = "a whole number" if step == 1 and low % 1 == 0 else f"in steps of {step:g}"
            fault = f"it must be {kind} from {low:g} to {high:g}"
        elif row["cell"] in clashing:
            fault = "another row decides this cell otherwise. Empty one, or make them equal"
        else:
            continue
        cell = f"item {row['item']!r} on {row['dimension']}"
        lines.append(f"- {row['place']}, {cell}, decision {row['text'][:40]!r}: {fault}.")
    if lines:
        head = f"Refused {count(len(lines), 'decision')}. No queue or result was changed."
        raise InputError("\n".join([head, *lines]))
