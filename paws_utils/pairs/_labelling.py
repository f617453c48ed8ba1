"""The sheet in which people label pairs that were drawn from a log."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core.checks import Count, Flag, Options, checked
from paws_utils._core.errors import InputError, count
from paws_utils._core.files import write_file
from paws_utils._core.fingerprint import fingerprint, record_input
from paws_utils._core.notes import note, remarks, warn
from paws_utils._core.paths import resolve, shown_path
from paws_utils._stats.strata import draw_to_label, estimate_from_labels, threshold_from_labels
from paws_utils._tables import parse_classes, round_trip
from paws_utils._tables.round_trip import UNMATCHED, Form
from paws_utils.pairs._drawn import DRAW_MARK
from paws_utils.pairs._groups import SENTENCES
from paws_utils.pairs._split import Split

__all__ = [
    "Labelling",
    "collect_labels",
    "draw_to_label",
    "estimate_from_labels",
    "threshold_from_labels",
]

_FORM = Form(
    "to_label.xlsx",
    {"id": 14, "sentence1": 55, "sentence2": 55, "label": 9, "drawn_by": 26},
    key=("id",),
    evidence=("sentence1", "sentence2"),
    answer="label",
    parse=lambda rows: parse_classes(rows["label"]),
    guide=(
        "Fill in the yellow column of the first sheet: 1 if the two sentences mean the same, and "
        "0 if they do not. A blank counts as not labelled yet, never as 0.",
        "Work from the top down, and decide the hard pairs too: skipping them biases the result.",
        "You may sort, filter, add columns and stop at any row. Leave the given columns alone.",
    ),
    validation={"type": "list", "formula1": '"1,0"', "error": "Choose 1 or 0."},
    log_headers={"id": "id", "label": "label", "drawn_by": "drawn_by"},
    restores=True,
)


@dataclass(frozen=True, eq=False)
class Labelling:
    """The `draw` that is in force, with the `label` that each pair has so far, or NaN.

    `model`, `threshold` and `details` are those that were given with that draw.
    """

    draw: pd.DataFrame = field(repr=False)
    model: str
    threshold: float
    notes: list[str]
    warnings: list[str]
    details: Mapping[str, Any] = field(default_factory=dict)


@checked
def collect_labels(
    log: Split,
    draw: pd.DataFrame,
    *,
    model: str,
    threshold: float,
    budget: Count,
    output_dir: str | Path,
    details: Options = {},
    stand_in: Flag = True,
    allow_one_label: Flag = False,
    notebook: str = "12_few_labels",
) -> Labelling:
    """Take in the labels in `output_dir`, and bring its to_label.xlsx up to date.

    Labels count only with the draw that asked for them. So each draw is stored, and once there are
    labels, theirs is used in place of `draw`.

    Parameters
    ----------
    log : all the pairs
    draw : a row for each pair, whose `turn` is its place in line from 1, as from `draw_to_label`
    model, threshold : whose scores made the draw, and the score at which it was made
    budget : the sheet asks for this many pairs, the first in line
    details : any further plain values to store with the draw
    stand_in : until the sheet has a label, use those that came with the log, if it has them
    allow_one_label : go on although a sheet has only 1s or only 0s, with blanks between them
    notebook : the name by which every row tells where it is from

    Examples
    --------
    >>> from paws_utils import load_scorer, pairs, score_pairs
    >>> log = pairs.load_pairs("sample")
    >>> draw = pairs.draw_to_label(score_pairs(load_scorer("bow"), log.pairs)["score"], 0.9)
    >>> collect_labels(
    ...     log, draw, model="bow", threshold=0.9, budget=60, output_dir="outputs/log"
    ... )  # doctest: +SKIP
    """
    folder, pairs = resolve(output_dir), log.pairs[["id", *SENTENCES]].reset_index(drop=True)
    content = replace(log, pairs=pairs.sort_values("id")).fingerprint
    draw = draw.set_axis(pd.Index(pairs["id"]))
    draw.attrs = {"format_version": 1, "log": content, "model": model, "threshold": threshold}
    as_read = fingerprint(folder / _FORM.file_name)
    with remarks() as gathered:
        copies = round_trip.read_copies(_FORM, folder).values()
        rows = round_trip.combine_rows(_FORM, [round_trip.read_sheet(_FORM, folder), *copies])
        logged = round_trip.read_sheet(_FORM, folder, is_log=True)
        key, draw = _draw_in_force(pd.concat([logged, rows]), draw, details, folder, notebook)
        budgets = _budgets(draw)
        is_larger = budget > max(budgets, default=0)
        if is_larger:
            budgets = [*budgets, budget]
        drawn = _in_sheet_order(pairs.assign(turn=draw["turn"].to_numpy()), budgets)
        rows = round_trip.match_rows(_FORM, rows, drawn)
        faults = pd.Series("It must be 1 or 0, or be left empty.", rows.index)
        labels = round_trip.accept_answers(_FORM, rows, faults.where(rows["number"].isna(), ""))
        labels = round_trip.compare_with_log(_FORM, folder, drawn, labels)
        if not allow_one_label:
            _refuse_one_label(rows, drawn.assign(label=labels))

        if is_larger:
            draw.attrs |= {"asked": budget, "budgets": budgets}
            write_file(_draw_path(folder, key), draw.to_parquet())
        record_input(_draw_path(folder, key))
        asked = drawn if len(labels) else drawn[drawn["turn"] <= budget]
        table = asked.assign(label=labels, drawn_by=f"{notebook} {key}")[list(_FORM.columns)]
        table = round_trip.with_free_text(_FORM, table, rows)
        note(f"{_FORM.file_name} asks for {count(len(asked), 'label')}, and has {len(labels):,}.")
        note(round_trip.save_sheet(_FORM, folder, table, as_read))
        if len(labels):
            _describe_progress(len(labels), len(asked), draw.attrs["model"])
        elif stand_in and "label" in log.pairs:
            labels = log.pairs["label"].reset_index(drop=True)[asked.index]
            warn("Until the sheet has a label, the labels that came with the pairs stand in.")
        else:
            note(f"Fill in {shown_path(folder / _FORM.file_name)}, save it, and run this again.")
    stored = draw.attrs
    draw = draw.assign(label=labels.reindex(pairs.index).to_numpy(float)).set_axis(log.pairs.index)
    draw.attrs = {}
    return Labelling(
        draw,
        stored["model"],
        stored["threshold"],
        gathered.notes,
        gathered.warnings,
        stored.get("details", {}),
    )


def _draw_path(folder: Path, key: str) -> Path:
    return folder / "draws" / f"{key}.parquet"


def _draw_in_force(
    rows: pd.DataFrame, new: pd.DataFrame, details: Mapping[str, Any], folder: Path, notebook: str
) -> tuple[str, pd.DataFrame]:
    """Return the draw that the labelled rows name, or else the new one, with its key."""
    key = new_key = fingerprint(new.attrs, new["turn"].tolist())[:8]
    if rows["is_answered"].any():
        marks = rows.sort_values("is_answered", ascending=False, kind="stable")["drawn_by"]
        drawn_by, key = next(
            iter(marks.str.extract(DRAW_MARK).dropna().to_numpy()), (notebook, key)
        )
        if drawn_by != notebook:
            raise InputError(
                f"The labels in {shown_path(folder)} were drawn by {drawn_by}. Run that notebook "
                "on them, or choose another output_dir for this one."
            )
    path = _draw_path(folder, key)
    if not path.exists():
        if key != new_key:
            raise InputError(
                f"The labels belong to the draw {shown_path(path)}, which is missing. Put them in "
                "the output_dir that their sheet came from, or set the parameters that made it."
            )
        new.attrs["details"] = dict(details)
        return key, new
    stored = pd.read_parquet(io.BytesIO(path.read_bytes()))
    if stored.attrs["log"] != new.attrs["log"]:
        raise InputError(
            f"The labels in {shown_path(folder)} were drawn from another log, or this one has "
            "changed since. Give the pairs as they were then, or choose another output_dir. Pairs "
            "that were made from single texts are in pairs.csv there."
        )
    return key, stored.reindex(new.index)


def _budgets(draw: pd.DataFrame) -> list[int]:
    """List the rising budgets that a draw has had. Release 0.1.0 stored only the last."""
    if "asked" not in draw.attrs:
        return []
    return list(draw.attrs.get("budgets", [draw.attrs["asked"]]))


def _in_sheet_order(pairs: pd.DataFrame, budgets: list[int]) -> pd.DataFrame:
    """Give the pairs that each budget added, as a `batch`, in an order that hides their strata."""
    batches = pairs.assign(batch=np.searchsorted(budgets, pairs["turn"]))
    drawn = batches[batches["batch"] < len(budgets)]
    return pd.concat(batch.sample(frac=1, random_state=0) for _, batch in drawn.groupby("batch"))


def _refuse_one_label(rows: pd.DataFrame, drawn: pd.DataFrame) -> None:
    """Stop where someone seems to have marked one kind of pair, and left the other kind blank.

    Each file and each batch may be one person's work. The order is that in which the sheet was
    written, so that sorting it by label hides nothing.
    """
    answered = rows[rows["is_answered"] & (rows["row"] != UNMATCHED)]
    for (file, batch), part in answered.groupby(["file", answered["row"].map(drawn["batch"])]):
        labels = drawn.loc[drawn["batch"] == batch, "label"]
        last = labels.index.get_indexer(pd.Index(part["row"])).max()
        blanks = int(labels.iloc[:last].isna().sum())
        if blanks and part["number"].nunique() == 1:
            label = int(part["number"].iloc[0])
            raise InputError(
                f"{file} has {count(len(part), 'label')} of {label} and none of {1 - label} among "
                f"the {len(labels):,} pairs that were drawn together, and skips "
                f"{count(blanks, 'row')} on the way. A blank counts as not labelled, so the "
                f"estimates would take every pair to be a {label}. Nothing was changed.\n"
                f"- If a blank means {1 - label}, write {1 - label} in each row that was read.\n"
                "- If those rows were not read, set allow_one_label = True."
            )


def _describe_progress(labelled: int, asked: int, model: str) -> None:
    note(f"Its pairs were drawn by the scores of {model}. A new draw needs another folder.")
    if labelled < asked:
        warn(
            f"Only {labelled:,} of the {asked:,} pairs have a label. The estimates assume that the "
            "others were not skipped for being hard, or for their answer."
        )
