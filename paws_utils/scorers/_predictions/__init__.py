"""Predictions made elsewhere, as a scorer: `file:PATH`. docs/files.md has the options."""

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
from paws_utils.pairs import SPLITS, Split, split_name
from paws_utils.scorers._answers import AnswerOptions
from paws_utils.scorers._context import Context
from paws_utils.scorers._predictions.join import match_rows
from paws_utils.scorers._predictions.layout import check_labels, choose, read_layout
from paws_utils.scorers._predictions.replies import trimmed, with_raw_answers
from paws_utils.scorers._predictions.scores import KINDS, Scores, check_direction, read_scores
from paws_utils.scorers._predictions.unconfirmed import check_unconfirmed
from paws_utils.scorers._scale import Scale
from paws_utils.scorers._scorer import Scorer


@dataclass(frozen=True)
class PredictionOptions(AnswerOptions):
    """What the user can say about a file of predictions."""

    # The scores' column, or two: for no and for yes, or the answer and its confidence.
    column: Any = ""
    kind: Text = ""
    # The columns of ids and of true labels. "none" says that the file has none.
    id_column: Any = ""
    label_column: Any = ""
    # Whether a high score means no paraphrase. None leaves the reader free to ask.
    reverse: Flag | None = None
    # Confirms the split, as in "paws_wiki/test".
    made_for: Text = ""
    encoding: Text = ""


def load_predictions(source: str | pd.DataFrame, context: Context) -> Scorer:
    """Read predictions from a file or a DataFrame, and line them up with the split."""
    if (split := context.split) is None:
        raise InputError("Predictions made elsewhere are for one split, and no others.")
    if isinstance(source, str):
        source = predictions_path(source, split.dataset, split.split, context.seed)
    elif pd.api.types.is_integer_dtype(source.index) and not source.index.is_monotonic_increasing:
        source = source.assign(labels_of_the_frame=source.index)  # which may tell the pairs' order
    with tables.answers_go_in("options", context.options):
        options = _normalised(context.read_options(PredictionOptions))
        scores, results = _read(source, options, split, context.data_dir)
    pair_ids, name = pd.Index(split.pairs["id"]), tables.shown_source(source)

    def look_up(pairs: pd.DataFrame) -> pd.DataFrame:
        rows = pair_ids.get_indexer(pd.Index(pairs["id"])) if "id" in pairs else np.array([-1])
        if (rows < 0).any():
            raise InputError(f"{name} has predictions for {split.name} only.")
        return results.iloc[rows]

    settings: dict[str, Any] = {"column": " ".join(options.column), "kind": options.kind}
    settings |= {"id_column": options.id_column, **options.settings, "reverse": options.reverse}
    content = resolve(source) if isinstance(source, str) else results["score"].tolist()
    return Scorer(
        look_up,
        scores.kind,
        model=f"file:{name}" if isinstance(source, str) else "a table of predictions",
        revision=fingerprint(content)[:12],
        settings={key: value for key, value in settings.items() if value},
        scores_new_pairs=False,
        scale=replace(scores.scale, reverse=bool(options.reverse)),
        description="Reads predictions that were made elsewhere, one for each pair.",
    )


def _normalised(options: PredictionOptions) -> PredictionOptions:
    kind = options.kind.lower().removesuffix("s")
    if kind and kind not in KINDS:
        raise unknown("kind of score", options.kind, KINDS)
    if len(columns := typed(options.column, Names, "column")) > 2:
        raise InputError("The option column takes one name, or two: no paraphrase, paraphrase.")
    return replace(
        options,
        column=columns,
        kind=kind,
        id_column=_column_or_none(options.id_column),
        label_column=_column_or_none(options.label_column),
    )


def _read(
    source: tables.Source, options: PredictionOptions, split: Split, data_dir: str | Path
) -> tuple[Scores, pd.DataFrame]:
    """Return the scores as the file has them, and the table of results with a row for each pair."""
    named = [*options.column, options.id_column, options.label_column]
    layout = read_layout(source, named, options, options.encoding)
    as_written, shows_split = match_rows(layout, split, options.id_column)
    replies = [*layout.plainly_named, *layout.models, *options.column]
    layout = replace(layout, table=trimmed(as_written, replies, split.pairs, options))

    truth = split.pairs.reindex(columns=["label"])["label"].to_numpy(dtype=float)  # or all NaN
    choice = choose(layout, options.column, options.kind, truth)
    label_key = check_labels(layout, options.label_column, choice, truth)
    scores = read_scores(layout, choice, options.kind)
    if not (shows_split or label_key or options.made_for == split.name):
        check_unconfirmed(as_written, scores.values, split, data_dir)
    if options.reverse is None:
        check_direction(as_written, choice.columns[-1], scores.values, truth)

    answer_key = choice.answer or choice.columns[-1]
    results = with_raw_answers(scores.values, layout.table, as_written, answer_key, options)
    if options.reverse:
        note("Each score is 1 minus the file's, since a high value there means no paraphrase.")
        results["score"] = Scale(reverse=True).to_score(results["score"].to_numpy())
    used = {*choice.columns, choice.answer, label_key, *layout.roles.values()}
    if unused := sorted(as_written.columns.keys() - used):
        note(f"Columns that give no score here: {list_some(unused)}.")
    if not label_key and (results["score"] == truth).all():
        warn(f"The predictions in {as_written.source} equal the true labels in every row.")
    return scores, results


def _column_or_none(name: Any) -> str:
    """YAML reads null and no as values, where the user means "none"."""
    return "none" if name is None or name is False or str(name).lower() == "none" else str(name)


def predictions_path(template: str, dataset: str, split: str, seed: object = 0) -> str:
    """Fill in {dataset}, {split} and {seed}. A data set that is a file counts by its stem."""
    name, _, part = dataset.partition("/")
    if name in SPLITS and not Path(part).suffix:
        dataset, split = name, split_name(name, part or split)
    template = template.replace("{seed}", str(seed))
    return template.replace("{dataset}", Path(dataset).stem).replace("{split}", split)


def score_columns(path: str | Path) -> list[str]:
    """Name the models in a predictions file. Each name is a valid `column` option."""
    with remarks():
        return list(read_layout(path, [], AnswerOptions()).models)
