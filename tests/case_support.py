"""What a row of the table of cases is, and how its file is written and read."""

import csv
import io
import json
import re
from dataclasses import dataclass, field
from typing import Any

import openpyxl
import pandas as pd
import yaml

from paws_utils.indices import load_gold
from paws_utils.pairs import load_pairs, load_sentences
from paws_utils.ratings import load_ratings
from paws_utils.scorers import load_scorer, score_pairs
from support import ROOT

FOLDER = ROOT / "tests" / "cases"
ONE = {"dimensions": {"meaning": {"min": 1, "max": 5}}}
READING = re.compile(r"(?m)^(.*), paste into a notebook:\n((?:.+\n)+?)or a study:\n((?:.+\n?)+)")
TO_FILL_IN = re.compile(r"(?s)\nFill in [^\n]*:\n(.*)\nIn a study file")


@dataclass
class Case:
    """A file, the parameters that it is `given`, and its `right` result.

    `refusal` is a pattern for the error that comes first. The line that it prints under the words
    `paste` then has to give the right result, or else its line with blanks, once `fill` is put
    in them. `says` is a pattern for the notes and warnings.
    """

    file: Any
    right: Any = None
    given: dict = field(default_factory=dict)
    refusal: str = ""
    paste: str = ""
    says: str = ""
    fill: dict = field(default_factory=dict)


class Shipped(str):
    """The name of a file in tests/cases."""


class Files(dict):
    """A folder of files, by their names."""


def delimited(rows, delimiter=",", **dialect):
    csv.writer(text := io.StringIO(), delimiter=delimiter, **dialect).writerows(rows)
    return text.getvalue()


def workbook(sheets, merges=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append([None if cell == "" else cell for cell in row])
        for cells in merges:
            sheet.merge_cells(cells)
    book.save(content := io.BytesIO())
    return content.getvalue()


def save(content, path):
    """Write text or bytes as they are, columns or rows as CSV, and records as JSON Lines."""
    match content:
        case Shipped():
            return FOLDER / content
        case Files():
            path.mkdir(exist_ok=True)
            for name, each in content.items():
                save(each, path / name)
            return path
        case dict() | pd.DataFrame():
            content = pd.DataFrame(content).to_csv(index=False)
        case [dict(), *_]:
            content = "\n".join(json.dumps(record, default=int) for record in content)
        case list():
            content = delimited(content)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def pasted(error, words):
    """Return the parameters under these words, which a notebook and a study must read alike."""
    readings = [x[1:] for x in READING.findall(str(error)) if words in x[0]]
    assert len(readings) == 1, error
    in_python, in_yaml = readings[0]
    exec(in_python, {}, parameters := {})
    assert yaml.safe_load(in_yaml) == parameters
    return parameters


def filled(error, values):
    """Fill in an error's blanks as a user would, and delete those for which there is no value."""
    block = TO_FILL_IN.search(str(error))[1]
    exec(block, {}, parameters := {})
    in_study = yaml.safe_load(re.sub(r"(?m)^(\w+) =", r"\1:", block))
    assert in_study == json.loads(json.dumps(parameters, default=lambda _: "..."))
    unused = dict(values)

    def fill(mapping):
        return {
            key: unused.pop(key) if item is ... else fill(item) if isinstance(item, dict) else item
            for key, item in mapping.items()
            if item is not ... or key in unused
        }

    answer = fill(parameters)
    assert not unused, f"No blank for {unused} in: {error}"
    return answer


def read_pairs(path, **given):
    split = load_pairs(path, labelled=True, **given)
    return split.pairs[["id", "sentence1", "sentence2", "label"]].to_numpy().tolist(), split


def read_labels(path, **given):
    split = load_pairs(path, labelled=True, **given)
    return split.pairs["label"].tolist(), split


def read_scores(path, dataset=FOLDER / "pairs.csv", split="", options=None):
    pairs = load_pairs(dataset, split)
    scorer = load_scorer(f"file:{path}", pairs, options=options)
    scores = score_pairs(scorer, pairs.pairs)["score"].round(9)
    return [None if pd.isna(score) else score for score in scores], scorer


def read_ratings(path, rubric=ONE, **given):
    """Give each dimension's ratings, as a list for each rater."""
    ratings = load_ratings(path, rubric, **given)
    wide = {each.name: ratings.wide(each.name) for each in ratings.rubric.dimensions}
    return {name: x.astype(object).fillna("").to_dict("list") for name, x in wide.items()}, ratings


def read_gold(path, rubric=ONE, gold_columns=""):
    gold = load_gold(path, rubric, columns=gold_columns)
    return gold.items[["response"]].join(gold.values).reset_index().to_numpy().tolist(), gold


def read_sentences(path, **given):
    sentences = load_sentences(path, **given)
    return sentences.tolist(), sentences.attrs
