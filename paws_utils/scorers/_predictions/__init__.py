"""Predictions made elsewhere, as a scorer: `file:PATH`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paws_utils import _tables as tables
from paws_utils._core.checks import Flag, Names, Text, typed
from paws_utils._core.errors import InputError, list_some, unknown
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.notes import note, remarks, warn
from paws_utils._core.paths import resolve
from paws_utils.pairs import SPLITS, split_name
from paws_utils.scorers._answers import AnswerOptions
from paws_utils.scorers._context import Context
from paws_utils.scorers._predictions.join import check_name, match_rows
from paws_utils.scorers._predictions.layout import check_labels, choose, read_layout
from paws_utils.scorers._predictions.replies import with_raw_answers, without_prompt
from paws_utils.scorers._predictions.scores import KINDS, check_direction, read_scores
from paws_utils.scorers._scorer import Scorer


@dataclass(frozen=True)
class PredictionOptions(AnswerOptions):
    column: Any = ""
    kind: Text = ""
    id_column: Any = ""
    label_column: Any = ""
    reverse: Flag | None = None
    made_for: Text = ""
    encoding: Text = ""


def load_predictions(source: str | pd.DataFrame, context: Context) -> Scorer:
    """Read predictions from a file or a DataFrame, and line them up with the split.

    `column` names the scores, or lists two columns: no paraphrase, then paraphrase. `kind` is one
    of KINDS. `id_column` and `label_column` name the ids and the true labels where the names are
    unusual; "none" says that the file has none. With `reverse`, a high score means no paraphrase.
    `made_for` confirms the split, as in "paws_wiki/test".
    """
    reading, split = context.read_options(PredictionOptions), context.split
    column, kind, reverse = reading.column, reading.kind, reading.reverse
    id_column, label_column = reading.id_column, reading.label_column
    made_for, encoding = reading.made_for, reading.encoding
    if split is None:
        raise InputError("Predictions made elsewhere are for one split, and no others.")
    if kind and (kind := str(kind).lower().removesuffix("s")) not in KINDS:
        raise unknown("kind of score", kind, KINDS)
    if len(wanted := typed(column, Names, "column")) > 2:
        raise InputError("The option column takes one name, or two: no paraphrase, paraphrase.")
    data = source
    if isinstance(data, str):
        data = predictions_path(data, split.dataset, split.split, context.seed)
    elif pd.api.types.is_integer_dtype(data.index) and not data.index.is_monotonic_increasing:
        data = data.assign(labels_of_the_frame=data.index)  # which may tell the pairs' order
    ids, labels = _column_or_none(id_column), _column_or_none(label_column)
    truth = split.pairs.reindex(columns=["label"])["label"].to_numpy(dtype=float)  # or all NaN
    with tables.answers_go_in("options", context.options):
        layout = read_layout(data, [*wanted, ids, labels], reading, encoding)
        written, is_confirmed = match_rows(layout, split, ids)
        # The user's own pattern has to see the whole reply.
        replies = [] if reading.pattern else [*layout.plain, *layout.models, *wanted]
        layout = replace(layout, table=without_prompt(written, replies, split.pairs))
        columns, answer = choose(layout, wanted, kind, truth)
        true_column = check_labels(layout, labels, (*columns, answer), truth)
        values, found_kind, scale = read_scores(layout, columns, answer, kind)
        if not (is_confirmed or true_column or made_for == split.name):
            check_name(written, split)
        if reverse is None:
            check_direction(written, columns[-1], values, truth)
    values, answers = with_raw_answers(
        values, layout.table, written, answer or columns[-1], reading
    )
    if reverse:
        note("Each score is 1 less the file's, as the option reverse asks.")
        values = 1 - values
    if unused := set(written.columns) - {*columns, answer, true_column, *layout.roles.values()}:
        note(f"Columns that give no score here: {list_some(sorted(unused))}.")
    if not true_column and (values == truth).all():
        warn(f"The predictions in {written.source} equal the true labels in every row.")
    order = pd.Index(split.pairs["id"])

    def look_up(pairs: pd.DataFrame) -> pd.DataFrame:
        rows = order.get_indexer(pd.Index(pairs["id"])) if "id" in pairs else np.array([-1])
        if (rows < 0).any():
            raise InputError(f"{written.source} has predictions for {split.name} only.")
        return answers.assign(score=values).iloc[rows]

    options: dict[str, Any] = {"column": " ".join(wanted), "kind": kind, "id_column": ids}
    options |= reading.settings | {"reverse": reverse}
    is_file = isinstance(data, str)
    return Scorer(
        look_up,
        found_kind,
        model=f"file:{written.source}" if is_file else "a table of predictions",
        revision=fingerprint(resolve(str(data)) if is_file else values.tolist())[:12],
        settings={name: value for name, value in options.items() if value},
        scores_new_pairs=False,
        scale=replace(scale, reverse=bool(reverse)),
        description="Reads predictions that were made elsewhere, one for each pair.",
    )


def _column_or_none(name: Any) -> str:
    """YAML reads null and no as values, where the user means "none"."""
    return "none" if name is None or name is False or str(name).lower() == "none" else str(name)


def predictions_path(template: str, dataset: str, split: str, seed: object = 0) -> str:
    """Fill in {dataset}, {split} and {seed}. A dataset that is a file counts by its stem."""
    name, _, part = dataset.partition("/")
    if name in SPLITS and not Path(part).suffix:
        dataset, split = name, split_name(name, part or split)
    template = template.replace("{seed}", str(seed))
    return template.replace("{dataset}", Path(dataset).stem).replace("{split}", split)


def score_columns(path: str | Path) -> list[str]:
    """Name the models in a predictions file. Each name is a valid `column` option."""
    with remarks():
        return list(read_layout(path, [], AnswerOptions()).models)
