"""Predictions made elsewhere, as a scorer: `file:PATH`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError, some, unknown
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.notes import note, remarks, warn
from paws_utils._core.parameters import as_list
from paws_utils._core.paths import resolve
from paws_utils._stats import Floats
from paws_utils._tables import read_words, runs_backwards, shown_source
from paws_utils.pairs import SPLITS, Split, split_name
from paws_utils.scorers._predictions.join import check_split, match_rows
from paws_utils.scorers._predictions.layout import Layout, read_layout
from paws_utils.scorers._predictions.values import (
    KINDS,
    choose_columns,
    holds_answers,
    read_scores,
    reconcile,
)
from paws_utils.scorers._scorer import Request, ScoreKind, Scorer


def build_file(
    request: Request,
    *,
    column: Any = "",
    kind: str = "",
    id_column: Any = "",
    label_column: Any = "",
    words: Any = None,
    reverse: bool | None = None,
) -> Scorer:
    """Read predictions from a file or a DataFrame, and line them up with the split.

    `column` names the scores, or lists two columns: no paraphrase, then paraphrase. `kind` is one
    of KINDS. `id_column` and `label_column` name the ids and the true labels where the names are
    unusual; "none" says that the file has none. `words` maps answers to 1 and 0. With `reverse`, a
    high score means no paraphrase.
    """
    split = request.split
    if split is None or "label" not in split.pairs:
        raise InputError(
            "Predictions made elsewhere are for one labelled split, and no other pairs."
        )
    table = request.loaded
    if kind and (kind := str(kind).lower().removesuffix("s")) not in KINDS:
        raise unknown("kind of score", kind, KINDS)
    data = (
        predictions_path(request.argument, split.dataset, split.split) if table is None else table
    )
    wanted = [str(name) for name in as_list(column, "column")]
    ids, truth = ("none" if n is None or n is False else str(n) for n in (id_column, label_column))
    layout = read_layout(data, wanted, ids, truth)
    values, found_kind = _read(layout, split, wanted, kind, read_words(words), reverse)
    order = pd.Index(split.pairs["id"])

    def predict(pairs: pd.DataFrame) -> Floats:
        if (
            "id" not in pairs
            or (rows := order.get_indexer(pd.Index(pairs["id"]))).min(initial=0) < 0
        ):
            raise InputError(f"{layout.table.source} has predictions for {split.name} only.")
        return np.asarray(values[rows])

    options: dict[str, Any] = {"column": " ".join(wanted), "kind": kind, "id_column": ids}
    options |= {"words": words and str(words), "reverse": reverse}
    is_file = isinstance(data, str)
    return Scorer(
        predict,
        found_kind,
        model=f"file:{shown_source(data)}" if is_file else "a table of predictions",
        revision=fingerprint(resolve(str(data)) if is_file else values.tolist())[:12],
        settings={name: value for name, value in options.items() if value},
        scores_new_pairs=False,
    )


def _read(
    layout: Layout,
    split: Split,
    wanted: list[str],
    kind: str,
    words: Mapping[str, str],
    reverse: bool | None,
) -> tuple[Floats, ScoreKind]:
    """Join the rows, settle what the columns mean by the evidence in them, and read the scores."""
    table, id_key, names_split = match_rows(layout, split)
    truth = split.pairs["label"].to_numpy(dtype=float)
    answers, true_column = layout.answers, layout.roles.get("truth", "")
    if label := layout.roles.get("label"):
        if holds_answers(layout, table, truth, kind, not wanted):
            answers = [*answers, label]
        else:
            true_column = true_column or label
    columns, answer = choose_columns(layout, table, wanted, answers, truth)
    check_split(layout, table, split, true_column, has_ids=bool(id_key), names_split=names_split)
    if answer and len(columns) == 1 and kind in ("", "probability"):
        found, found_kind = reconcile(table, columns[0], answer, truth, chosen=bool(wanted))
        columns, kind = (found,), found_kind or kind
    # With a name such as score_0, a column that the user chose may well be a seed's.
    is_seed = bool(wanted) and columns[0].endswith("0")
    if reverse is None and len(columns) == 1 and runs_backwards(columns[0]) and not is_seed:
        raise InputError(
            f"{table.source}: the name of the column {columns[0]!r} says that a high value means "
            'no paraphrase. Set options to "{reverse: true}" to take 1 less each value, or to '
            '"{reverse: false}" to take them as they are.'
        )
    values, score_kind = read_scores(table, columns, kind, answer, words)
    if reverse:
        note("Each score is 1 less the file's, as the option reverse asks.")
        values = 1 - values
    read = {*columns, id_key, true_column, *map(layout.roles.get, ("sentence1", "sentence2"))}
    if unused := [name for name in table.frame.columns if name not in read]:
        note(f"Columns that give no score here: {some(unused)}.")
    if not true_column and (values == truth).all():
        warn(
            f"The predictions in {table.source} equal the true labels in every row. Check that "
            f"{columns[-1]!r} holds a model's answers."
        )
    return values, score_kind


def predictions_path(template: str, dataset: str, split: str) -> str:
    """Fill in {dataset} and {split}. A dataset that is a file counts by its stem."""
    name, _, part = dataset.partition("/")
    if name in SPLITS and not Path(part).suffix:
        dataset, split = name, split_name(name, part or split)
    return template.replace("{dataset}", Path(dataset).stem).replace("{split}", split)


def score_columns(path: str | Path) -> list[str]:
    """Name the models in a predictions file. Each name is a valid `column` option."""
    with remarks():
        return list(read_layout(path).models)
