"""Predictions made elsewhere, as a scorer: `file:PATH`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from paws_utils import _tables as tables
from paws_utils._core.errors import InputError, count, some, unknown
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.notes import note, remarks, warn
from paws_utils._core.parameters import as_list
from paws_utils._core.paths import resolve
from paws_utils._stats import Floats
from paws_utils._stats.measures import THRESHOLD
from paws_utils._tables import Table, parse_numbers
from paws_utils.pairs import SPLITS, Split, split_name
from paws_utils.scorers._answers import CUT_OFF, AnswerOptions, answer_table
from paws_utils.scorers._predictions import layout as layouts
from paws_utils.scorers._predictions.join import check_split, match_rows
from paws_utils.scorers._scorer import FromAnswers, Request, ScoreKind, Scorer

KINDS = ("probability", "logit", "similarity", "label", "confidence")
_KIND_BY_WORD = {
    "logit": "logit",
    **dict.fromkeys(("similarity", "cosine", "distance"), "similarity"),
}
# Two probabilities that were rounded to two decimals add up to 1 within this.
_ROUNDING = 0.011
# A correlation with the labels this strong shows which way the scores run.
_CLEAR = 0.3


def build_file(
    request: Request,
    *,
    column: Any = "",
    kind: str = "",
    id_column: Any = "",
    label_column: Any = "",
    reading: AnswerOptions,
    reverse: bool | None = None,
) -> Scorer:
    """Read predictions from a file or a DataFrame, and line them up with the split.

    `column` names the scores, or lists two columns: no paraphrase, then paraphrase. `kind` is one
    of KINDS. `id_column` and `label_column` name the ids and the true labels where the names are
    unusual; "none" says that the file has none. With `reverse`, a high score means no
    paraphrase.
    """
    split = request.split
    if split is None or "label" not in split.pairs:
        raise InputError(
            "Predictions made elsewhere are for one labelled split, and no other pairs."
        )
    if kind and (kind := str(kind).lower().removesuffix("s")) not in KINDS:
        raise unknown("kind of score", kind, KINDS)
    if len(wanted := [str(name) for name in as_list(column, "column")]) > 2:
        raise InputError("The option column takes one name, or two: no paraphrase, paraphrase.")
    if (data := request.loaded) is None:
        data = predictions_path(request.argument, split.dataset, split.split, request.seed)
    elif pd.api.types.is_integer_dtype(data.index) and not data.index.is_monotonic_increasing:
        data = data.assign(labels_of_the_frame=data.index)  # which may tell the pairs' order
    ids, truth = ("none" if n is None or n is False else str(n) for n in (id_column, label_column))
    named = {"id": ids, "truth": truth}
    given = {role: "" if name.lower() == "none" else name for role, name in named.items() if name}
    layout = layouts.read_layout(data, wanted, given, reading)
    values, found_kind, answers = _read(layout, split, wanted, kind, reverse, reading)
    order = pd.Index(split.pairs["id"])

    def ask(pairs: pd.DataFrame) -> tuple[Floats, pd.DataFrame]:
        rows = order.get_indexer(pd.Index(pairs["id"])) if "id" in pairs else np.array([-1])
        if (rows < 0).any():
            raise InputError(f"{layout.table.source} has predictions for {split.name} only.")
        return values[rows], answers.iloc[rows] if len(answers) else answers

    options: dict[str, Any] = {"column": " ".join(wanted), "kind": kind, "id_column": ids}
    options |= reading.settings | {"reverse": reverse}
    is_file = isinstance(data, str)
    return Scorer(
        FromAnswers(ask),
        found_kind,
        model=f"file:{layout.table.source}" if is_file else "a table of predictions",
        revision=fingerprint(resolve(str(data)) if is_file else values.tolist())[:12],
        settings={name: value for name, value in options.items() if value},
        scores_new_pairs=False,
    )


def _read(
    layout: layouts.Predictions,
    split: Split,
    wanted: list[str],
    kind: str,
    reverse: bool | None,
    reading: AnswerOptions,
) -> tuple[Floats, ScoreKind, pd.DataFrame]:
    """Join the rows, settle what the columns mean by the evidence in them, and read the scores."""
    table, id_key, names_split = match_rows(layout, split)
    truth, chosen = split.pairs["label"].to_numpy(dtype=float), bool(wanted)
    true_column, layout = layouts.tell_labels_apart(
        replace(layout, table=table), truth, kind, chosen
    )
    columns, answer = layouts.choose_columns(layout, wanted, truth), ""
    check_split(layout, split, true_column, has_ids=bool(id_key), names_split=names_split)
    kind = kind or next((k for word, k in _KIND_BY_WORD.items() if word in columns[-1].lower()), "")
    if len(columns) == 1 and kind in ("", "probability", "confidence"):
        score, kind, answer = layouts.reconcile(layout, columns[0], truth, kind, chosen)
        columns = (score,)
    values, score_kind = _read_scores(table, columns, kind, answer)
    answers = pd.DataFrame()
    if answer or score_kind == "label":
        values, answers = _with_raw_answers(values, layout, answer or columns[-1], reading)
    if reverse:
        note("Each score is 1 less the file's, as the option reverse asks.")
        values = 1 - values
    elif reverse is None and len(columns) == 1:
        _check_direction(table.source, columns[0], values, truth, chosen)
    read = {*columns, answer, id_key, true_column, *layout.roles.values()}
    if unused := [name for name in table.frame.columns if name not in read]:
        note(f"Columns that give no score here: {some(unused)}.")
    if not true_column and (values == truth).all():
        warn(
            f"The predictions in {table.source} equal the true labels in every row. Check that "
            f"{columns[-1]!r} holds a model's answers."
        )
    is_sure = values.max() > values.min() >= THRESHOLD > truth.min()
    if is_sure and score_kind == "probability" and not kind:
        warn(
            f"No score in {table.source} is under {THRESHOLD}, so every pair counts as a "
            'paraphrase. If they are the confidence in an answer, set options to "{kind: '
            'confidence}".'
        )
    return values, score_kind, answers


def _with_raw_answers(
    values: Floats, layout: layouts.Predictions, column: str, reading: AnswerOptions
) -> tuple[Floats, pd.DataFrame]:
    """Add the answers as they were written. One that was cut off before its verdict is NaN."""
    rows = layout.written.frame.reindex(layout.table.frame.index, fill_value="")
    texts = replace(layout.written, frame=rows).cells(column)
    if tables.fits(texts, parse_numbers):
        return values, pd.DataFrame()
    is_cut = (rows.filter(regex="finish_reason$") == "length").any(axis=1)
    parser = reading.parser()
    unfinished = [
        cut and not parser.find(text, cut_off=True) for text, cut in zip(texts, is_cut, strict=True)
    ]
    values = np.where(unfinished, np.nan, values)
    answers = answer_table(texts.tolist(), values)
    answers.loc[unfinished, "problem"] = CUT_OFF
    return values, answers


def _check_direction(source: str, name: str, values: Floats, truth: Floats, chosen: bool) -> None:
    """Ask about a column such as a distance, unless it clearly rises with the labels."""
    r = pd.DataFrame({"values": values, "truth": truth}).corr().to_numpy()[0, 1]
    # With a name such as score_0, a column that the user chose may well be a seed's.
    found = None if chosen or name.isdigit() else tables.class_of(name)
    fix = (
        'Set options to "{reverse: true}" to take 1 less each value, or to "{reverse: false}" to '
        "take them as they are."
    )
    if ((found and found[1] == 0) or tables.runs_backwards(name)) and not r > _CLEAR:
        raise InputError(
            f"{source}: the name of the column {name!r} says that a high value means no "
            f"paraphrase. {fix}"
        )
    if r < -_CLEAR and len(values) >= 10:
        warn(
            f"In {source}, {name!r} is lower for paraphrases (r = {r:.2f}), like a distance. {fix}"
        )


def _read_scores(
    table: Table, columns: tuple[str, ...], kind: str, answer: str
) -> tuple[Floats, ScoreKind]:
    """Read one model's columns. An empty `kind` goes by their content."""
    cells = [table.frame[key] for key in columns]
    origin = f"the column{'s' * (len(columns) - 1)} {' and '.join(map(repr, columns))}"
    place = f"{table.source}, {origin}"
    if len(cells) == 1 and cells[0].str.fullmatch(r"\[[^\[\]]*\d[^\[\]]*\]").all():
        items = cells[0].str.replace(r"""[\[\]"']""", "", regex=True).str.replace(",", " ")
        cells = [item.fillna("") for _, item in items.str.split(expand=True).items()]
        if len(cells) > 2:
            raise InputError(f"{place}: lists of {len(cells)} numbers. Give one number or two.")
    is_worded = not tables.fits(cells[0], parse_numbers)
    if len(cells) == 1 and (kind == "label" or (is_worded and kind != "probability")):
        note(f"The answers come from {origin}.")
        return _answers(table, cells[0], place), "label"
    *negative, values = (_numbers(table, column, place) for column in cells)
    if kind == "logit":
        how = "softmax" if negative else "sigmoid"
        note(f"The scores are the {how} of the logits in {origin}.")
        return expit(values - negative[0] if negative else values), "probability"
    note(f"The scores come from {origin}.")
    if kind == "similarity":
        return values, "similarity"
    if len(outside := cells[-1][(values < 0) | (values > 1)]):
        raise InputError(
            f"{place}: {count(len(outside), 'score')} outside 0..1: {table.examples(outside)}. Say "
            'what they are with options "{kind: logit}" or "{kind: similarity}". Divide '
            "percentages by 100, and write hard labels as 0 and 1."
        )
    if negative and len(rows := table.frame.index[abs(negative[0] + values - 1) > _ROUNDING]):
        raise InputError(
            f"{place}: the two numbers do not add up to 1 in {count(len(rows), 'row')} "
            f'({table.rows(rows)}). For logits set options to "{{kind: logit}}"; for two models, '
            'choose one with "{column: NAME}".'
        )
    if kind == "confidence":
        if not answer:
            raise InputError(f"{place}: a confidence needs a column named answer beside it.")
        note(f"They are the confidence in {answer!r}, so a no gets 1 less its score.")
        said = _answers(table, table.cells(answer), f"{table.source}, the column {answer!r}")
        # However unsure of it the model is, its answer stands.
        sure = np.maximum(values, THRESHOLD)
        values = np.where(said == 1, sure, np.minimum(1 - sure, np.nextafter(THRESHOLD, 0)))
        values[np.isnan(said)] = np.nan
    return values, "label" if not kind and np.isin(values, (0, 1)).all() else "probability"


def _numbers(table: Table, cells: "pd.Series[str]", place: str) -> Floats:
    numbers = parse_numbers(cells)
    if len(wrong := cells[numbers.isna()]):
        raise InputError(
            f"{place}: {count(len(wrong), 'score is', 'scores are')} blank, NaN or not a number: "
            f"{table.examples(wrong)}. Score those pairs again. If the column holds 0 and 1 and "
            'these pairs went unanswered, set options to "{kind: label}".'
        )
    return np.asarray(numbers, dtype=np.float64)


def _answers(table: Table, cells: "pd.Series[str]", place: str) -> Floats:
    values = layouts.read_answers(cells)
    unanswered = cells[values.isna()]
    if len(unanswered) == len(cells) or 2 * tables.parse_labels(unanswered).count() > len(cells):
        raise InputError(
            f"{place}: these are not yes or no, true or false, or usable numbers: "
            f"{table.examples(unanswered)}. Say what they mean with options such as "
            '"{words: {same: 1, different: 0}}", find them in the text with the option pattern, '
            'or choose another column with "{column: NAME}".'
        )
    if len(unanswered):
        found = count(len(unanswered), "answer is", "answers are")
        note(f"{found} neither yes nor no: {table.examples(unanswered)}.")
    return np.array(values, dtype=np.float64)


def predictions_path(template: str, dataset: str, split: str, seed: int | str = 0) -> str:
    """Fill in {dataset}, {split} and {seed}. A dataset that is a file counts by its stem."""
    name, _, part = dataset.partition("/")
    if name in SPLITS and not Path(part).suffix:
        dataset, split = name, split_name(name, part or split)
    template = template.replace("{seed}", str(seed))
    return template.replace("{dataset}", Path(dataset).stem).replace("{split}", split)


def score_columns(path: str | Path) -> list[str]:
    """Name the models in a predictions file. Each name is a valid `column` option."""
    with remarks():
        return list(layouts.read_layout(path, [], {}, AnswerOptions()).models)
