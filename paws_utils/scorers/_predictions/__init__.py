"""Predictions made elsewhere, as a scorer: `file:PATH`."""

from pathlib import Path

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError, some, unknown
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.parameters import as_list
from paws_utils._core.paths import resolve, shown_path
from paws_utils._stats import Floats
from paws_utils.pairs import SPLITS, named_column, split_name
from paws_utils.scorers._predictions.join import check_split, match_rows
from paws_utils.scorers._predictions.layout import Layout, read_layout
from paws_utils.scorers._predictions.values import KINDS, read_scores
from paws_utils.scorers._scorer import Request, Scorer


def build_file(
    request: Request,
    *,
    column: object = "",
    kind: str = "",
    id_column: object = "",
    label_column: object = "",
) -> Scorer:
    """Read a predictions file and line it up with the split.

    `column` names the scores, or lists two columns: no paraphrase, then paraphrase. `kind` is
    probability, logit, similarity or label. `id_column` and `label_column` name the ids and the
    true labels where the names are unusual; "none" says that the file has none.
    """
    split = request.split
    if split is None:
        raise InputError("file: holds predictions for one split, and cannot score other pairs.")
    if kind and (kind := str(kind).lower().removesuffix("s")) not in KINDS:
        raise unknown("kind of score", kind, KINDS)
    path = predictions_path(request.argument, split.dataset, split.split)
    wanted = [str(name) for name in as_list(column, "column")]
    layout = read_layout(path, wanted, _given(id_column), _given(label_column))
    columns = _choose(layout, wanted)
    notes, warnings = list(layout.table.notes), list[str]()
    table, verified = match_rows(layout, split, notes)
    warnings += check_split(layout, table, split, verified)
    values, found_kind = read_scores(table, columns, kind, layout.predicted, notes)
    read = {*columns, layout.id, layout.label, *layout.sentences}
    if unused := [name for name in table.frame.columns if name not in read]:
        notes.append(f"Columns that give no score here: {some(unused)}.")
    if not layout.label and (values == split.pairs["label"].to_numpy()).all():
        warnings.append(
            f"The predictions in {table.source} equal the true labels in every row. Check that "
            f"{columns[-1]!r} holds a model's answers."
        )
    ids = pd.Index(split.pairs["id"])

    def predict(pairs: pd.DataFrame) -> Floats:
        if "id" not in pairs or (rows := ids.get_indexer(pd.Index(pairs["id"]))).min(initial=0) < 0:
            raise InputError(f"{table.source} has predictions for {split.name} only.")
        return np.asarray(values[rows])

    options = {"column": " ".join(wanted), "kind": kind, "id_column": _given(id_column)}
    return Scorer(
        predict,
        found_kind,
        model=f"file:{shown_path(path)}",
        revision=fingerprint(resolve(path))[:12],
        settings={name: value for name, value in options.items() if value},
        notes=notes,
        warnings=warnings,
        scores_new_pairs=False,
    )


def predictions_path(template: str, dataset: str, split: str) -> str:
    """Fill in {dataset} and {split}. A dataset that is a file counts by its stem."""
    name, _, part = dataset.partition("/")
    if name in SPLITS and not Path(part).suffix:
        dataset, split = name, split_name(name, part or split)
    return template.replace("{dataset}", Path(dataset).stem).replace("{split}", split)


def score_columns(path: str | Path) -> list[str]:
    """Name the models in a predictions file. Each name is a valid `column` option."""
    return list(read_layout(path).models)


def _given(name: object) -> str:
    return "none" if name is None or name is False else str(name)


def _choose(layout: Layout, wanted: list[str]) -> tuple[str, ...]:
    table, models = layout.table, layout.models
    if len(wanted) == 1 and wanted[0] in models:
        return models[wanted[0]]
    if len(wanted) > 2:
        raise InputError("The option column takes one name, or two: no paraphrase, paraphrase.")
    if wanted:
        return tuple(named_column(table, name) for name in wanted)
    if len(models) == 1:
        return next(iter(models.values()))
    found = f"{len(models)} columns that could hold" if models else "no column that clearly holds"
    raise InputError(
        f"{table.source} has {found} the predictions, among "
        f'{some(map(repr, table.frame.columns), 12)}. Choose with options "{{column: NAME}}", or '
        '"{column: [NO, YES]}" for two columns of one model. A study makes a run of each model.'
    )
