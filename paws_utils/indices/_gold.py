"""Loading a gold standard: from 07_gold's folder, any table, a ratings sheet, or STS-B."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils._core.checks import Names, Options, checked
from paws_utils._core.errors import InputError, MissingDataError, count, unknown
from paws_utils._core.notes import note, remarks, warn
from paws_utils._core.parameters import read_yaml
from paws_utils._core.paths import resolve
from paws_utils._tables import Source, Table, check_sentences
from paws_utils.indices._gold_table import TEXTS, GoldTable, from_frame
from paws_utils.indices._read import AnyRubric, read_gold
from paws_utils.indices._same_ratings import check_ratings
from paws_utils.pairs import load_pairs
from paws_utils.ratings import (
    ITEM_FACTS,
    SAMPLE_NAME,
    Ratings,
    Rubric,
    adjudicate,
    gold_table,
    load_ratings,
    load_rubric,
)


@checked
def load_gold(
    gold: Source = "sample",
    rubric: AnyRubric = "ulpc",
    *,
    columns: Options = {},
    ratings: Ratings | None = None,
    data_dir: str | Path = "",
    keep: Names = (),
) -> GoldTable:
    """Read a gold standard with its texts.

    `gold` is 07_gold's folder, which brings its own rubric and ratings; a file or a DataFrame with
    two texts and a column for each dimension of `rubric`; "stsb/SPLIT", found in `data_dir`; or
    "sample". From a ratings sheet, or from `ratings` if `gold` is empty, the gold is what the
    paper's rules settle.

    `columns` maps item, target, response, group or a dimension to a header that is not recognised.
    `ratings` are the single raters'. They have to be the ones that the gold was made from.
    `keep` names further columns to put in `items`.

    >>> table = pd.DataFrame({"Prompt": "Ice melts.", "response": ["It thaws.", "No."]})
    >>> gold = load_gold(table.assign(correctness=[5, 0]), "mohler", columns={"target": "Prompt"})
    >>> gold.values["correctness"].tolist()
    [5.0, 0.0]
    """
    name = gold if isinstance(gold, str) else None
    with remarks() as remarked:
        if name == "sample":
            found = _sample(rubric, ratings, keep)
        elif name and re.fullmatch(r"stsb(/\w+)?", name):
            found = _stsb(name, load_rubric(rubric), data_dir)
        elif name == "" or gold is None:
            if ratings is None:
                raise InputError("gold and ratings are both empty. Name a file, such as gold.csv.")
            found = _by_the_rules(ratings, ratings)
        elif isinstance(gold, str | Path) and (resolve(gold) / "gold.csv").is_file():
            found = _from_folder(resolve(gold), rubric, columns, ratings, keep)
        else:
            found = _from_table(gold, rubric, columns, ratings, keep)
        if found.provenance and not any(found.provenance in text for text in remarked.warnings):
            warn(f"This gold is marked as {found.provenance}.")
    rated_columns = found.ratings.parameters.get("columns", {}) if found.ratings else {}
    return replace(
        found,
        items=found.items.assign(**{column: _further_column(found, column) for column in keep}),
        columns={**found.columns, **rated_columns, **columns},
        notes=remarked.notes,
        warnings=remarked.warnings,
    )


def _sample(rubric: AnyRubric, ratings: Ratings | None, keep: Sequence[str]) -> GoldTable:
    if ratings and ratings.name != SAMPLE_NAME:
        raise InputError(
            f"gold is the sample, but the ratings are {ratings.name}. Set gold to their gold.csv, "
            "or leave it empty to take what the rules settle."
        )
    ratings = ratings or load_ratings("sample", rubric, keep=keep)
    return _by_the_rules(ratings, ratings)


def _stsb(name: str, rubric: Rubric, data_dir: str | Path) -> GoldTable:
    split = load_pairs(name, "", data_dir)
    rubric = rubric if rubric.find("similarity") else load_rubric("stsb")
    dimension = rubric["similarity"]
    headers = {
        "id": "item",
        "sentence1": "target",
        "sentence2": "response",
        "grade": dimension.name,
    }
    frame = split.pairs.rename(columns=headers).set_index("item")
    note(f"Read {count(len(frame), 'pair')} of {split.name}, with their similarity as the gold.")
    warn(*split.warnings)
    other = Table(frame[[]], split.name)
    return from_frame(frame, other, Rubric(rubric.name, (dimension,)), f"the gold of {split.name}")


def _from_folder(
    folder: Path,
    rubric: AnyRubric,
    columns: Mapping[str, Any],
    ratings: Ratings | None,
    keep: Sequence[str],
) -> GoldTable:
    """Read 07_gold's folder. Its source.json, which early releases lack, tells of the ratings."""
    source = read_yaml(folder / "source.json") if (folder / "source.json").is_file() else {}
    if ratings is None and "ratings" in source:
        try:
            ratings = load_ratings(**source, keep=keep)
        except InputError as error:
            cause = str(error).partition("\n")[0]
            warn(
                "The model is not compared with the raters, because the ratings that this gold was "
                f"made from can no longer be read. {cause}"
            )
    gold = _from_table(folder / "gold.csv", source.get("rubric", rubric), columns, ratings, keep)
    return replace(gold, columns=source.get("columns", {}))


def _from_table(
    data: Source,
    rubric: AnyRubric,
    columns: Mapping[str, Any],
    ratings: Ratings | None,
    keep: Sequence[str],
) -> GoldTable:
    found = read_gold(data, rubric, columns, keep)
    if isinstance(found, Ratings):
        return _by_the_rules(found, ratings or found)
    frame, other = found
    name = f"the gold in {other.source}"
    if ratings:
        check_ratings(ratings, frame, name, _record_beside(data))
        name += f", made from {ratings.name}"
    return replace(from_frame(frame, other, load_rubric(rubric), name), ratings=ratings)


def _record_beside(data: Source) -> Path | None:
    if isinstance(data, pd.DataFrame) or resolve(data).name != "gold.csv":
        return None
    record = resolve(data).with_name("gold_record.csv")
    return record if record.is_file() else None


def _by_the_rules(sheet: Ratings, ratings: Ratings) -> GoldTable:
    """Take as gold what the paper's rules settle in `sheet`. `ratings` are the user's parameter."""
    adjudication = adjudicate(sheet)
    frame = gold_table(adjudication).set_index("item")
    if lacking := [side for side in TEXTS if side not in frame or not frame[side].any()]:
        raise MissingDataError(
            f"The indices need two texts, but {sheet.name} has no {' and no '.join(lacking)}. Give "
            "that file as ratings, and name the texts' headers in columns, or a second file that "
            "holds them in texts."
        )
    for side in TEXTS:
        check_sentences(f"{sheet.name}, item", frame[side])
    note(*sheet.notes)
    note(f"The gold comes from these ratings by the paper's rules. {adjudication.notes[0]}")
    warn(*sheet.warnings, *adjudication.warnings)
    name = f"the gold of {sheet.name}"
    if ratings is not sheet:
        check_ratings(ratings, frame, name, None)
    other = Table(frame[sheet.items.columns.difference(["item", *ITEM_FACTS])], sheet.name)
    return replace(from_frame(frame, other, sheet.rubric, name), ratings=ratings)


def _further_column(gold: GoldTable, name: str) -> Any:
    """Find a column in the gold's own table, or else among the ratings' facts about the items."""
    if gold.other.find(name):
        return gold.other.frame[gold.other.column(name)].str.strip().to_numpy()
    if gold.ratings is None or name not in gold.ratings.items:
        raise InputError(
            f"{unknown(f'column of {gold.other.source}', name, gold.other.columns)} To carry a "
            "column of the ratings into gold.csv, give 07_gold the parameter keep."
        )
    return gold.ratings.items.set_index("item")[name].reindex(gold.items.index).fillna("")
