"""What each column of a predictions file holds: ids, true labels, text or a model's scores."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from paws_utils._core.errors import InputError
from paws_utils._tables import Table, id_keys, name_key, parse_labels, read_table
from paws_utils.pairs import USUAL_NAMES, named_column
from paws_utils.scorers._prompt import parse_answer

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
_CLASS_NAME = re.compile(r"(|column|logits?|prob\w*|label|class)\d")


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
    sentences: list[str]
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
    # The sentences' names stay in the running, since s1 and s2 may be two seeds of a model.
    taken = {table.column(name) for name in known if name not in sentences} | {ids, label}
    rest = [name for name in table.frame.columns if name not in taken]
    models = _find_models(table, rest)
    # With nothing beside it, a column named label holds the model's answers.
    only = table.column("label", "labels", "is_duplicate")
    if (
        only
        and not (models or wanted or label_column)
        and not any(_holds_scores(table, name) for name in rest)
    ):
        models, label = {only: (only,)}, None if label == only else label
    texts = [table.column(*USUAL_NAMES[role]) for role in ("sentence1", "sentence2")]
    found = [name for name in texts if name and name not in models]
    return Layout(table, ids, may_count, label, found if len(found) == 2 else [], predicted, models)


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
    is_numbering = cells.str.fullmatch(r"\d+").all() and 2 * cells.nunique() > len(cells)
    return first if is_numbering or not _holds_scores(table, first) else None


def _holds_scores(table: Table, name: str) -> bool:
    cells = table.frame[name].head(1000)
    cells = cells[cells != ""]
    numbers = parse_labels(cells)
    if numbers.notna().mean() > 0.5:
        # Counts and the ids of questions are whole numbers; scores are 0, 1 or fractions.
        is_count = (numbers.dropna() % 1 == 0).all() and numbers.isin([0, 1]).mean() <= 0.9
        return not (is_count and table.has_header)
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
    if len(single) > 2 and all(_CLASS_NAME.fullmatch(name_key(name)) for name in single):
        return {}  # three classes, more likely than three models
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
            if f"{stem}2" not in by_key:
                pairs[name] = (by_key[stem + negative], name)
    return pairs


# A choice is a bare answer, or as in the PAWS-X tasks, "sentence, right? Yes, sentence".
_SAYS_YES = re.compile(r"(?i)^\W*(?:yes|true)\W*$|\? (?:yes|ja|sí|oui|はい|예|是), ")


def from_harness_log(table: Table) -> Table:
    """Keep a log's own fields of each pair, and the model's answer. Other tables pass unchanged."""
    log = table.frame
    if not {"doc_id", "filtered_resps"} <= set(log.columns):
        return table
    notes = [*table.notes, f"{table.source} is a per-sample log of lm-evaluation-harness."]
    if "filter" in log and log["filter"].nunique() > 1:
        first = log["filter"].iloc[0]
        notes.append(f"Of its {len(log):,} rows, only those of the filter {first!r} are used.")
        log = log[log["filter"] == first]
    # GLUE's idx is no id of the original files, and the rows keep their order anyway.
    fields = [name for name in log if str(name).startswith("doc.") and name != "doc.idx"]
    frame = log[["doc_id", *fields]].rename(columns=lambda name: name.removeprefix("doc."))
    answers = pd.DataFrame([_answers(table, row) for row in log.index], log.index, dtype="str")
    if answers.shape[1] == 1:
        return replace(table, frame=frame.assign(response=answers[0]), notes=notes)
    no, yes = (1, 0) if _yes_comes_first(log) else (0, 1)
    notes.append(f"Its choice {yes + 1} of 2 stands for a paraphrase.")
    if ties := int((answers[0] == answers[1]).sum()):
        notes.append(
            f"The choices tie in {ties:,} of the rows. That is a score of 0.5 and so a paraphrase "
            "here, while the harness takes the first choice."
        )
    return replace(
        table, frame=frame.assign(logit_0=answers[no], logit_1=answers[yes]), notes=notes
    )


def _answers(table: Table, row: int) -> list[str]:
    """Return the generated text, or the log-likelihoods of the two choices."""
    text = table.frame["filtered_resps"][row]
    match json.loads(text) if text.startswith("[") else None:
        case [str(answer)] | [[str(answer)]]:
            return [answer]
        case [[first, _], [second, _]]:
            return [first, second]
    raise InputError(
        f"{table.source}, {table.rows([row])}: filtered_resps holds neither one generated answer "
        "nor the log-likelihoods of two choices. Use the log of a task that asks yes or no."
    )


def _yes_comes_first(log: pd.DataFrame) -> bool:
    if (choice := "arguments.gen_args_0.arg_1") in log:
        other = log.get("arguments.gen_args_1.arg_1", log[choice])
        says_yes = [sum(bool(_SAYS_YES.search(text)) for text in c) for c in (log[choice], other)]
        if says_yes[0] != says_yes[1]:
            return says_yes[0] > says_yes[1]
    # The target is the place of the right choice.
    if {"target", "doc.label"} <= set(log.columns):
        return bool((parse_labels(log["target"]) == 1 - parse_labels(log["doc.label"])).all())
    return False
