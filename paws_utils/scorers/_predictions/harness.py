"""The per-sample logs of lm-evaluation-harness, as a plain table of predictions."""

import json
import re
from dataclasses import replace

import pandas as pd

from paws_utils._core.errors import InputError
from paws_utils._core.notes import note
from paws_utils._tables import Table, parse_labels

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
    responses = zip(log.index, log["filtered_resps"].tolist(), strict=True)
    rows = [_answers(text, table, row) for row, text in responses]
    answers = pd.DataFrame(rows, log.index, dtype="str")
    if answers.shape[1] == 1:
        return replace(table, frame=frame.assign(response=answers[0]), headers={})
    no, yes = (1, 0) if _yes_comes_first(log) else (0, 1)
    note(f"Its choice {yes + 1} of 2 stands for a paraphrase.")
    if ties := int((answers[0] == answers[1]).sum()):
        note(f"{ties:,} rows tie, which is a paraphrase here. The harness takes the first choice.")
    return replace(table, frame=frame.assign(logit_0=answers[no], logit_1=answers[yes]), headers={})


def _answers(text: str, table: Table, row: int) -> list[str]:
    """Return the generated text, or the log-likelihoods of the two choices."""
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
        yes_first = _count_yes(log[choice])
        yes_second = _count_yes(log.get("arguments.gen_args_1.arg_1", log[choice]))
        if yes_first != yes_second:
            return yes_first > yes_second
    # The target is the place of the right choice.
    if {"target", "doc.label"} <= set(log.columns):
        return bool((parse_labels(log["target"]) == 1 - parse_labels(log["doc.label"])).all())
    return False


def _count_yes(choices: "pd.Series[str]") -> int:
    return sum(bool(_SAYS_YES.search(text)) for text in choices.tolist())
