"""What each column of a predictions file holds: ids, true labels, text or a model's scores."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from paws_utils._errors import InputError
from paws_utils._tables import Table, id_keys, name_key, parse_labels, read_table
from paws_utils.pairs._columns import USUAL_NAMES, named_column
from paws_utils.scorers._answers import parse_answer
from paws_utils.scorers._predictions_harness import from_harness_log

_IDS = ("id", "pair_id", "example_id", "guid", "test_id", "uid")
# These may count rows, as in transformers' GLUE example, or may be ids.
_COUNTERS = ("index", "idx", "doc_id", "row")
_LABELS = (*USUAL_NAMES["label"], "y_true", "true", "truth", "ground_truth", "actual", "target")
# Names that say what a column holds and not whose it is, in order of preference.
_SCORES = (
    *("score", "scores", "probability", "probabilities", "prob", "probs", "proba", "p", "y_score"),
    *("y_prob", "logit", "logits", "similarity", "cosine", "confidence"),
)
_ANSWERS = (
    *("prediction", "predictions", "pred", "preds", "y_pred", "predicted", "predicted_label"),
    *("pred_label", "answer", "response", "output", "completion"),
)
_OTHERS = ("group", "split", "dataset", "prompt", "correct", "is_correct", "acc", "seed", "fold")
# How the two columns of one model end: for no paraphrase, and for a paraphrase.
_CLASS_ENDINGS = (
    *(("0", "1"), ("no", "yes"), ("neg", "pos"), ("negative", "positive"), ("false", "true")),
    *(("notparaphrase", "paraphrase"), ("nonparaphrase", "paraphrase")),
)
_CLASS_STEM = re.compile(r"|p|.*(logits?|prob(s|a|ability)?|scores?|label|class)")


@dataclass(frozen=True)
class Layout:
    """A predictions table and the roles of its columns.

    `models` gives each model's one or two columns. `predicted` holds hard labels that stand beside
    a single model's scores. With `may_count`, the `id` column may number the rows instead.
    """

    table: Table
    id: str | None
    may_count: bool
    label: str | None
    predicted: str | None
    models: dict[str, tuple[str, ...]]


def read_layout(
    path: str | Path, wanted: Sequence[str] = (), id_column: str = "", label_column: str = ""
) -> Layout:
    """Read a predictions file and tell its columns apart."""
    sentences = (*USUAL_NAMES["sentence1"], *USUAL_NAMES["sentence2"])
    known = (*_IDS, *_COUNTERS, *_LABELS, *sentences, *_OTHERS)
    given = [name for name in (*wanted, id_column, label_column) if name and not name.isdigit()]
    table = from_harness_log(read_table(path, expected=(*known, *_SCORES, *_ANSWERS, *given)))
    ids = _role(table, id_column, _IDS)
    may_count = not ids and not id_column
    if may_count:
        ids = table.column(*_COUNTERS) or _leading_ids(table)
    label = _role(table, label_column, _LABELS)
    predicted = table.column(*_ANSWERS)
    if label and not label_column:
        if table.column(*wanted) == label:
            label = None
        elif table.frame[label].str.fullmatch(r"LABEL_\d").all():
            label, predicted = None, label  # the output of a transformers pipeline
    # Short names such as s1 may be models too: only real text is a sentence.
    taken = {table.column(name) for name in known if name not in sentences} | {ids, label}
    models = _find_models(table, [name for name in table.frame.columns if name not in taken])
    if not models and not wanted and not label_column and (only := label or predicted):
        models, label = {only: (only,)}, None
    return Layout(table, ids, may_count, label, predicted, models)


def _role(table: Table, given: str, usual: Sequence[str]) -> str | None:
    if given.lower() == "none":
        return None
    return named_column(table, given) if given else table.column(*usual)


def _leading_ids(table: Table) -> str | None:
    """Take an unnamed first column for ids, unless it holds scores."""
    first = table.frame.columns[0]
    if first != "column 1" or table.frame.shape[1] == 1:
        return None
    cells = id_keys(table.frame[first])
    return first if cells.str.fullmatch(r"\d+").all() or not _holds_scores(table, first) else None


def _holds_scores(table: Table, name: str) -> bool:
    cells = table.frame[name].head(1000)
    cells = cells[cells != ""]
    numbers = parse_labels(cells)
    if numbers.notna().mean() > 0.5:
        # Counts and the ids of questions are whole numbers; scores are 0, 1 or fractions.
        return bool((numbers.dropna() % 1 != 0).any() or numbers.isin([0, 1]).mean() > 0.9)
    return bool((cells.map(parse_answer).notna() | cells.str.match(r"\[")).mean() > 0.5)


def _find_models(table: Table, names: list[str]) -> dict[str, tuple[str, ...]]:
    """Group the columns by model. A column with a plain name such as score is the only model."""
    models = _class_pairs(table, names)
    if (usual := table.column(*_SCORES, *_ANSWERS)) and usual in names:
        return models or {usual: (usual,)}
    paired = {name for pair in models.values() for name in pair}
    single = [name for name in names if name not in paired and _holds_scores(table, name)]
    if not table.has_header and len(single) == 2:
        if parse_labels(table.frame[single[0]]).isin([0, 1]).all():
            return {name: (name,) for name in single}  # the first may be the true label
        return {single[1]: tuple(single)}
    if not table.has_header and len(single) > 2:
        raise InputError(
            f"{table.source} has {len(single)} columns of numbers and no header. Give one score "
            "for each pair, or two (no paraphrase, paraphrase), or name the columns."
        )
    if not single and not models and len(names) == 1 and not table.column(*_LABELS):
        single = names
    return models | {name: (name,) for name in single}


def _class_pairs(table: Table, names: list[str]) -> dict[str, tuple[str, ...]]:
    """Find columns such as logit_0 and logit_1, and name each two by the second."""
    by_key = {name_key(name): name for name in names}
    pairs: dict[str, tuple[str, ...]] = {}
    for key, name in by_key.items():
        for negative, positive in _CLASS_ENDINGS:
            stem = key.removesuffix(positive)
            if stem == key or stem + negative not in by_key or not _CLASS_STEM.fullmatch(stem):
                continue
            if positive == "1" and f"{stem}2" in by_key:
                raise InputError(
                    f"{table.source} has scores for three classes or more, such as "
                    f"{by_key[f'{stem}2']!r}. Reduce them to one score for a paraphrase. If they "
                    "are different models, give the columns the models' names."
                )
            pairs[name] = (by_key[stem + negative], name)
    return pairs
