"""What each column of a predictions file could hold: ids, true labels, text or a model's scores."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from paws_utils._core.errors import InputError
from paws_utils._core.notes import note
from paws_utils._tables import (
    Source,
    Table,
    aliases,
    assign_roles,
    candidates,
    class_of,
    fits,
    id_keys,
    leaves,
    name_key,
    parse_classes,
    parse_labels,
    parse_numbers,
    read_table,
)
from paws_utils.pairs import PAIR_ROLES
from paws_utils.scorers._prompt import parse_answer

_ROLES = {
    "id": "id > pair_id > example_id > guid > test_id > uid",
    # These may count rows, as in transformers' GLUE example, or may be ids.
    "counter": "index > idx > doc_id > row",
    "split": "split",
    "truth": "gold_label gold true_label y_true true truth ground_truth actual quality noisy_label"
    " > target",
    # People give these names to the true labels, and models to their answers.
    "label": "label > is_duplicate > labels > is_paraphrase > paraphrase",
}
# Names that say what a column holds and not whose it is.
_SCORE = (
    "score scores probability probabilities prob probs proba p y_score y_prob > logit logits"
    " > similarity cosine distance cosine_distance > confidence conf certainty"
)
_ANSWER = (
    "prediction predictions pred preds y_pred predicted predicted_label pred_label predicted_class"
    " > answer response output completion"
)
_LIKE_AN_ANSWER = re.compile(
    r"pred|answer|response|output|completion|generat|content|class|label|verdict|decision|choice"
)
_OTHERS = "group dataset prompt correct is_correct acc seed fold"
_CLASS_NAME = re.compile(r"(|column|.*logits?|.*prob\w*|.*label|class)\d")


@dataclass(frozen=True)
class Layout:
    """A predictions table and what its columns' names and contents suggest.

    `roles` are those of _ROLES and the sentences, some of them `given` by the user.
    `scores` and `answers` are the rivals for one
    model's scores and for its yes or no. `models` names each model's one or two columns.
    """

    table: Table
    given: dict[str, str]
    roles: dict[str, str]
    scores: list[str]
    answers: list[str]
    models: dict[str, tuple[str, ...]]


def read_answers(cells: "pd.Series[str]") -> "pd.Series[float]":
    """Read labels and free text as 1 and 0. Anything unclear is NaN."""
    labels = parse_classes(cells)
    return labels.fillna(cells[labels.isna()].map(parse_answer).astype(float))


def read_layout(
    data: Source, wanted: Sequence[str] = (), id_column: str = "", label_column: str = ""
) -> Layout:
    """Read a predictions file and tell its columns apart."""
    given = {"id": id_column, "truth": label_column}
    given = {role: "" if name.lower() == "none" else name for role, name in given.items() if name}
    known = aliases(*_ROLES.values(), *PAIR_ROLES.values(), _SCORE, _ANSWER, _OTHERS)
    table = read_table(data, expected=[*known, *wanted, *given.values()])
    table = _with_records_opened(from_harness_log(table), wanted)
    models = _class_pairs(table)
    paired = {key for pair in models.values() for key in pair}
    chosen = {key for name in wanted for key in table.find(name)}
    free = [key for key in table.columns if key not in paired | chosen]
    roles = assign_roles(table, _ROLES, given, meanings={"truth": parse_classes}, among=free)
    if name_key(roles.get("truth", "")) == "target" and "label" in roles and not label_column:
        roles |= {} if fits(table.cells(roles["truth"]), parse_classes) else {"truth": ""}
    if not id_column and not roles.keys() & {"id", "counter"} and _leads_with_ids(table):
        roles["counter"] = table.frame.columns[0]
    others = map(name_key, aliases(*_ROLES.values(), _OTHERS))
    taken = {*roles.values(), *paired, *(key for name in others for key in table.find(name))}
    rest = [key for key in table.columns if key not in taken]
    scores = candidates(table, _SCORE, _ranks, among=rest, nested=True)
    answers = candidates(table, _ANSWER, read_answers, among=rest, nested=True)
    holding = [key for key in rest if _holds_scores(table, key)]
    # Fields such as choices.0.index never vary, and are no model's beside one that does.
    holding = [
        key for key in holding if table.frame[key].nunique() > 1 or "." not in key
    ] or holding
    if plain := [key for key in scores + answers if key in holding or "." not in key]:
        models = models or {plain[0]: (plain[0],)}
    else:
        scores = answers = []
        models |= _models_by_content(table, holding, rest if len(roles) < 2 and not models else [])
    if scores and not answers:
        hard = [k for k in holding if k not in scores and fits(table.frame[k], read_answers)]
        answers = [key for key in hard if _LIKE_AN_ANSWER.search(key.lower())]
        answers = answers or [k for k in hard if not fits(table.frame[k], parse_classes)]
    # The sentences' names come last, since s1 and s2 may be two seeds of a model.
    texts = {role: PAIR_ROLES[role] for role in ("sentence1", "sentence2")}
    roles |= assign_roles(table, texts, among=[key for key in rest if key not in models])
    return Layout(
        table, given, {role: key for role, key in roles.items() if key}, scores, answers, models
    )


def _ranks(cells: "pd.Series[str]") -> "pd.Series[float]":
    """Two columns of scores are one model's if they order the pairs alike."""
    return parse_numbers(cells).rank()


def _with_records_opened(table: Table, wanted: Sequence[str]) -> Table:
    """Spread each list of records, such as an API's choices, over columns."""
    nested = [key for key, cells in table.frame.items() if cells.head(20).str.match(r"\[*\{").any()]
    parts = [leaves(table.frame[key], str(key), table.source) for key in nested]
    spent = [
        k for k, part in zip(nested, parts, strict=True) if len(part.columns) and k not in wanted
    ]
    frame = pd.concat([table.frame.drop(columns=spent), *parts], axis=1)
    return replace(table, frame=frame.loc[:, ~frame.columns.duplicated()])


def _leads_with_ids(table: Table) -> bool:
    """Take an unnamed first column for ids, unless it holds scores."""
    first = table.frame.columns[0]
    if first != "column 1" or table.frame.shape[1] == 1:
        return False
    cells = id_keys(table.frame[first])
    is_numbering = cells.str.fullmatch(r"\d+").all() and 2 * cells.nunique() > len(cells)
    return bool(is_numbering or not _holds_scores(table, first))


def _holds_scores(table: Table, key: str) -> bool:
    cells = table.frame[key].head(1000)
    cells = cells[cells != ""]
    numbers = parse_labels(cells)
    if numbers.notna().mean() > 0.5:
        # Counts and the ids of questions are whole numbers; scores are 0, 1 or fractions.
        is_count = (numbers.dropna() % 1 == 0).all() and numbers.isin([0, 1]).mean() <= 0.9
        return not (is_count and table.has_header)
    return bool((read_answers(cells).notna() | cells.str.match(r"\[")).mean() > 0.5)


def _models_by_content(
    table: Table, holding: list[str], spare: list[str]
) -> dict[str, tuple[str, ...]]:
    """With no plain name such as score, each column that holds scores is a model."""
    if not table.has_header and len(holding) == 2:
        if not parse_labels(table.frame[holding[0]]).isin([0, 1]).all():  # or it may be the label
            return {holding[1]: tuple(holding)}
    elif len(holding) > 2 and all(_CLASS_NAME.fullmatch(name_key(key)) for key in holding):
        return {}  # three classes, more likely than three models
    return {key: (key,) for key in holding or spare[: len(spare) == 1]}


def _class_pairs(table: Table) -> dict[str, tuple[str, ...]]:
    """Find columns such as logit_0 and logit_1, and name each two by the second."""
    classes = {found: key for key in table.columns if (found := class_of(key))}
    keys = set(map(name_key, table.columns))
    return {
        key: (classes[stem, 0], key)
        for (stem, label), key in classes.items()
        if label and (stem, 0) in classes and f"{stem}2" not in keys
    }


# A choice is a bare answer, or as in the PAWS-X tasks, "sentence, right? Yes, sentence".
_SAYS_YES = re.compile(r"(?i)^\W*(?:yes|true)\W*$|\? (?:yes|ja|sí|oui|はい|예|是), ")


def from_harness_log(table: Table) -> Table:
    """Keep a log's own fields of each pair, and the model's answer. Other tables pass unchanged."""
    log = table.frame
    if not {"doc_id", "filtered_resps"} <= set(log.columns):
        return table
    note(f"{table.source} is a per-sample log of lm-evaluation-harness.")
    if "filter" in log and log["filter"].nunique() > 1:
        first = log["filter"].iloc[0]
        note(f"Of its {len(log):,} rows, only those of the filter {first!r} are used.")
        log = log[log["filter"] == first]
    # GLUE's idx is no id of the original files, and the rows keep their order anyway.
    fields = [name for name in log if str(name).startswith("doc.") and name != "doc.idx"]
    frame = log[["doc_id", *fields]].rename(columns=lambda name: name.removeprefix("doc."))
    answers = pd.DataFrame([_answers(table, row) for row in log.index], log.index, dtype="str")
    if answers.shape[1] == 1:
        return replace(table, frame=frame.assign(response=answers[0]), headers={})
    no, yes = (1, 0) if _yes_comes_first(log) else (0, 1)
    note(f"Its choice {yes + 1} of 2 stands for a paraphrase.")
    if ties := int((answers[0] == answers[1]).sum()):
        note(
            f"The choices tie in {ties:,} of the rows. That is a score of 0.5 and so a paraphrase "
            "here, while the harness takes the first choice."
        )
    return replace(table, frame=frame.assign(logit_0=answers[no], logit_1=answers[yes]), headers={})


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
