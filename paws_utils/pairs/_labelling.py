"""The sheet in which people label a drawn sample of a log, and the labels that come back."""

import io
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils import _tables as tables
from paws_utils._core.checks import Count, checked
from paws_utils._core.errors import InputError, count, list_some
from paws_utils._core.files import csv_text, write_file
from paws_utils._core.fingerprint import fingerprint, record_input
from paws_utils._core.notes import note, remarks, warn
from paws_utils._core.paths import resolve, shown_path
from paws_utils.pairs._drawn import refuse_drawn  # noqa: F401
from paws_utils.pairs._groups import SENTENCES
from paws_utils.pairs._split import Split

SHEET, DRAWS = "to_label.xlsx", "draws"
# Every label that a run has accepted, since people can save over the sheet.
ACCEPTED = "accepted_labels.csv"
# With the draw's key, this is in every row's `drawn_by`, so that any copy tells where it is from.
_MARK = "12_few_labels"
_WIDTHS = {"id": 14, "sentence1": 55, "sentence2": 55, "label": 9, "drawn_by": 26}
_CHOICES = {"type": "list", "formula1": '"1,0"', "error": "Choose 1 or 0."}
_GUIDE = (
    "Fill in the yellow column of the first sheet: 1 if the two sentences mean the same, else 0.",
    "Work from the top down, and decide the hard pairs too: skipping them biases the estimates.",
    "You may sort, filter and stop at any row. Leave the other columns as they are.",
)


@dataclass(frozen=True, eq=False)
class Labelling:
    """A log's `draw`, with the `label` that each pair has so far, and the `model` that made it."""

    draw: pd.DataFrame = field(repr=False)
    model: str
    threshold: float
    notes: list[str]
    warnings: list[str]


@checked
def collect_labels(
    log: Split,
    draw: pd.DataFrame,
    *,
    model: str,
    threshold: float,
    budget: Count,
    output_dir: str | Path,
) -> Labelling:
    """Take in the labels in `output_dir`, and bring its to_label.xlsx up to date.

    `draw` has a row for each pair of the log, whose `turn` is its place in line from 1. The sheet
    asks for the first `budget`. Labels count only with the draw that asked for them, so once there
    are any, that one is used instead. Until then, the log's own labels stand in if it has them.
    """
    folder, pairs = resolve(output_dir), log.pairs.set_index("id")[SENTENCES]
    content = replace(log, pairs=pairs.sort_index().reset_index()).fingerprint
    draw = draw.set_axis(pairs.index)
    draw.attrs = {"format_version": 1, "log": content, "model": model, "threshold": threshold}
    with remarks() as said:
        rows = _read_sheets(folder)
        key, draw = _draw_behind(rows, draw, folder)
        draw.attrs["asked"] = max(budget, asked := draw.attrs.get("asked", 0))
        drawn = pairs[draw["turn"] <= draw.attrs["asked"]]
        rows = _checked(rows, drawn)
        labels = _merged(rows, folder / ACCEPTED)
        if draw.attrs["asked"] > asked:
            write_file(folder / DRAWS / f"{key}.parquet", draw.to_parquet())
        record_input(folder / DRAWS / f"{key}.parquet")
        wanted = drawn if len(labels) else pairs[draw["turn"] <= budget]
        note(f"{SHEET} asks for {count(len(wanted), 'label')}, and has {len(labels):,}.")
        _write_sheet(folder, wanted.assign(label=labels, drawn_by=f"{_MARK} {key}"), rows)
        if len(labels):
            note(
                f"Its pairs were drawn by {draw.attrs['model']} at {draw.attrs['threshold']:g}. "
                "To draw anew, choose another output_dir."
            )
        elif "label" in log.pairs:
            labels = log.pairs.set_index("id")["label"][wanted.index]
            warn("Until the sheet has a label, the labels that came with the pairs stand in.")
        else:
            note(f"Fill in {shown_path(folder / SHEET)}, save it, and run this again.")
        if 0 < len(labels) < len(wanted):
            warn(
                f"Only {len(labels):,} of the {len(wanted):,} pairs have a label. The estimates "
                "assume that the others were not skipped for being hard, or for their answer."
            )
    table = draw.assign(label=labels.astype(float)).set_axis(log.pairs.index)
    return Labelling(table, draw.attrs["model"], draw.attrs["threshold"], said.notes, said.warnings)


def _read_sheets(folder: Path) -> pd.DataFrame:
    """Read the accepted labels, the sheet, and each copy beside it, such as to_label.csv."""
    own = [path for path in (folder / ACCEPTED, record_input(folder / SHEET)) if path.exists()]
    parts = [pd.DataFrame(columns=[*_WIDTHS, "place", "file"], dtype="str")]
    for path in (*own, *tables.form_copies(folder / SHEET)):
        try:
            rows = tables.read_form(path, ["id", "label"], [*SENTENCES, "drawn_by"], "a sheet")
            parts.append(rows.assign(file=path.name))
        except InputError as error:
            if path in own:
                raise InputError(f"{error} It may hold labels: repair it or move it.") from None
            warn(f"{error} No label was taken from it.")
    return pd.concat(parts, ignore_index=True).rename(columns={"label": "text"})


def _draw_behind(rows: pd.DataFrame, new: pd.DataFrame, folder: Path) -> tuple[str, pd.DataFrame]:
    """Return the draw that the labelled rows name, or else the new one, and its key."""
    fresh = fingerprint(new.attrs, new["turn"].tolist())[:8]
    marks = rows.sort_values("text", key=tables.is_absent, kind="stable")["drawn_by"]
    keys = marks.str.extract(rf"^{_MARK} (\w+)$")[0].dropna()
    key = next(iter(keys), fresh) if not tables.is_absent(rows["text"]).all() else fresh
    if not (path := folder / DRAWS / f"{key}.parquet").exists():
        if key == fresh:
            return key, new
        raise InputError(
            f"The labels belong to {shown_path(path)}, which is missing. Put them in the "
            "output_dir that their sheet came from, or set the parameters that made it."
        )
    stored = pd.read_parquet(io.BytesIO(path.read_bytes()))
    if stored.attrs["log"] != new.attrs["log"]:
        raise InputError(
            f"The labels in {shown_path(folder)} were drawn from another log, or this one has "
            "changed since. Set dataset to the log as it was, or choose another output_dir."
        )
    return key, stored.reindex(new.index)


def _checked(rows: pd.DataFrame, drawn: pd.DataFrame) -> pd.DataFrame:
    """Tie each row to its pair and read its label, or refuse all faulty labels."""
    texts, shown = drawn.apply(tables.as_kept), rows[SENTENCES].apply(tables.as_kept)
    # A spreadsheet that opens a CSV turns 007 into 7, but leaves the sentences.
    by_text = {tuple(both): name for name, *both in texts.drop_duplicates(keep=False).itertuples()}
    ids = tables.id_keys(rows["id"])
    same_text = pd.Series([by_text.get(tuple(x), "") for x in shown.to_numpy()], dtype="str")
    ids = ids.where(ids.isin(drawn.index), same_text)
    rows = rows.assign(pair=ids, label=tables.parse_classes(rows["text"]))
    differs = ((shown != texts.reindex(ids).to_numpy()) & (shown != "")).any(axis=1)
    answers = rows["label"].where(rows["file"] != ACCEPTED)
    faults = {
        "this pair was not drawn. Check its id, or remove the row": ids == "",
        "its sentences are not this id's. Undo a sort of one column, or save as xlsx or UTF-8. "
        "To confirm the label, empty the sentences": differs,
        "it must be 1 or 0, or be left empty": rows["label"].isna(),
        "another row labels this pair otherwise. Make them equal, or move the older file away": (
            answers.notna() & (answers.groupby(ids).transform("nunique") > 1)
        ),
    }
    found = pd.DataFrame(faults)[~tables.is_absent(rows["text"])]
    faulty = rows.join(found[found.any(axis=1)].idxmax(axis=1).rename("fault"), how="inner")
    lines = [f"{x.place}, id {x.id!r}, label {x.text!r}: {x.fault}." for x in faulty.itertuples()]
    tables.refuse_answers(lines, "label")
    return rows


def _merged(rows: pd.DataFrame, path: Path) -> "pd.Series[float]":
    """Return each pair's label: a sheet's, or else the last that was accepted."""
    given = rows.dropna(subset="label").drop_duplicates("pair", keep="last").set_index("pair")
    before = rows[rows["file"] == path.name].groupby("pair")["label"].last().dropna()
    if len(changed := before[before != given["label"][before.index]]):
        listed = list_some(f"id {pair!r} was {label:g}" for pair, label in changed.items())
        warn(f"Changed since an earlier run: {listed}. {path.name} keeps both labels.")
    if len(lost := given.index[given["file"] == path.name]):
        warn(
            f"The sheet had lost {count(len(lost), 'label')}, now restored: id {list_some(lost)}. To "
            f"withdraw a label, remove it from {path.name} too."
        )
    return given["label"]


def _write_sheet(folder: Path, wanted: pd.DataFrame, rows: pd.DataFrame) -> None:
    """Log the labels, and write the sheet unless it has every pair and label already."""
    logged = rows[rows["file"] == ACCEPTED].set_index("pair")
    log = pd.concat([logged, wanted])[["label", "drawn_by"]].dropna().astype({"label": int})
    if len(log):
        log = log.rename_axis("id").reset_index().drop_duplicates(["id", "label"], keep="last")
        write_file(folder / ACCEPTED, csv_text(log))
    own = rows[rows["file"] == SHEET].drop_duplicates("pair").set_index("pair")
    compared = ["label", "drawn_by"]
    if own[compared].sort_index().equals(wanted[compared].sort_index()):
        return
    # The rows that were there keep their order, and new ones follow in a random one.
    shuffled = wanted.sample(frac=1, random_state=0).index
    order = [*own.index[own.index.isin(shuffled)], *shuffled[~shuffled.isin(own.index)]]
    sheet = wanted.loc[order].rename_axis("id").reset_index()
    form: dict[str, Any] = {
        "widths": _WIDTHS,
        "answer": "label",
        "check": _CHOICES,
        "guide": _GUIDE,
    }
    note(*tables.write_form(folder / SHEET, sheet, **form, earlier="earlier_sheets"))
