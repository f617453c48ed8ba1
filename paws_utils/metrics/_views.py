"""A comparison laid out for reading, beside the published figures, and as Markdown and LaTeX."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from paws_utils._core import export
from paws_utils._core.display import cell_text, table_text, with_intervals
from paws_utils._core.errors import InputError, count, list_some
from paws_utils._core.paths import PACKAGE
from paws_utils._stats.measures import UNANSWERED, is_right, predictions
from paws_utils.metrics._comparison import Comparison, annotated_leaderboard
from paws_utils.metrics._measures import TITLES, is_lifted, ranking_area
from paws_utils.metrics._names import NAMED_SPLIT
from paws_utils.metrics._run import Run
from paws_utils.pairs import SENTENCES


def pairwise_view(comparison: Comparison, *, most: int = 15) -> pd.DataFrame:
    """Return the paired tests as text cells; beyond `most` of them, only the best model's."""
    tests, area = comparison.pairwise, ranking_area(comparison.leaderboard)
    if len(tests) > most:
        tests = tests[tests["model_a"] == tests["model_a"].iloc[0]]

    def p_values(column: str) -> list[str]:
        return ["<0.001" if p < 0.001 else cell_text(p) for p in tests[column]]

    def differences(name: str) -> list[str]:
        return with_intervals(tests, f"{name}_difference", f"{name}_low", f"{name}_high")

    return pd.DataFrame(
        {
            "A": tests["model_a"].map(comparison.names),
            "B": tests["model_b"].map(comparison.names),
            "Accuracy, A − B": differences("accuracy"),
            "p": p_values("accuracy_p_holm"),
            "Detectable gap": tests["accuracy_detectable"].astype(float),
            "Pairs needed": list(map(cell_text, tests["accuracy_pairs_needed"].astype("Int64"))),
            f"{TITLES[area]}, A − B": differences(area),
            "p (PR-AUC)" if area == "pr_auc" else "p (avg. prec.)": p_values(f"{area}_p_holm"),
            "Only A right": tests["right_to_wrong"].astype("Int64"),
            "Only B right": tests["wrong_to_right"].astype("Int64"),
        }
    )


def paws_published() -> pd.DataFrame:
    """Return all the PAWS paper's figures, as rates."""
    table = pd.read_csv(PACKAGE / "published" / "paws_published.csv")
    return table.assign(**{name: (table[name] / 100).round(3) for name in ("accuracy", "pr_auc")})


def published_results(comparison: Comparison) -> pd.DataFrame:
    """Return the published figures for this split, as rates; no rows for any other pairs."""
    data = "" if comparison.is_changed else comparison.title.partition("@")[0]
    if data == "paraphrasus/test":
        table = pd.read_csv(PACKAGE / "published" / "paraphrasus_published.csv")
        table["error"] = table.pop("error_percent") / 100
    else:
        table = paws_published()
        table = table[table.pop("evaluated_on") == data]
    return table.rename(columns={"model": "published_model"}).reset_index(drop=True)


def language_table(comparisons: Sequence[Comparison]) -> pd.DataFrame:
    """Return accuracy on PAWS-X by model and language; no rows with fewer than two languages.

    The mean is undefined for a model that lacks one of the languages.
    """
    boards = pd.concat([comparison.leaderboard for comparison in comparisons], ignore_index=True)
    parts = boards["data"].str.extract(r"^paws_x_(?P<language>\w+)/(?P<split>\w+)(?P<copy>@\w+)?$")
    boards = boards.join(parts).dropna(subset="language")
    if boards["language"].nunique() < 2:
        return pd.DataFrame(columns=["split", "model", "mean"])
    boards["language"] += boards["copy"].fillna("")
    table = boards.pivot_table("accuracy", ["split", "model"], "language", sort=False)
    table["mean"] = table.mean(axis=1, skipna=False)
    table = table.reset_index().rename_axis(columns=None)
    return table.sort_values(["split", "mean"], ascending=[True, False], ignore_index=True)


def hard_pairs(
    comparison: Comparison, data_dir: str | Path = "", *, ignore: Iterable[str] = ()
) -> tuple[pd.DataFrame, str]:
    """Return the pairs that every run gets wrong, most confident first, and a sentence about them.

    A run that gives one answer to nearly every pair does not count, as it would hide all errors in
    one class. Nor do the scorers in `ignore`. The sentences are left out where the data is not
    available.
    """
    skipped = set(ignore)
    models = {run: name for name, seeds in comparison.runs.items() for run in seeds}
    cuts = {run: comparison.cut(run) for run in models}
    runs = [r for r in models if r.metrics["model"] not in skipped and not r.one_answer(cuts[r])]
    if len(runs) < 2:
        nothing = pd.DataFrame(columns=["id", "label", "mean_score"])
        return nothing, "Shared errors need two runs that give both answers."
    scores = pd.concat([run.scores["score"] for run in runs], axis=1)
    pairs = runs[0].scores[["id", "label"]].assign(mean_score=scores.mean(axis=1))
    wrong = ~np.any([is_right(pairs["label"], r.scores["score"], cuts[r]) for r in runs], axis=0)
    left_out = dict.fromkeys(comparison.names[models[run]] for run in models if run not in runs)
    who = f"All {len(runs)} runs" + (f" other than {list_some(left_out)}" if left_out else "")
    sentence = f"{who} are wrong on {wrong.sum():,} of {count(len(pairs), 'pair')}."
    distance = (scores - [cuts[run] for run in runs]).mean(axis=1).abs()[wrong]
    order = distance.sort_values(ascending=False, kind="stable").index
    return _with_sentences(pairs.loc[order], sentence, runs[0], data_dir)


def _with_sentences(
    rows: pd.DataFrame, sentence: str, run: Run, data_dir: str | Path
) -> tuple[pd.DataFrame, str]:
    """Add their texts to some of a run's rows, or else add the reason to the sentence on them."""
    if rows.empty:
        return rows.reset_index(drop=True), sentence
    try:
        texts = run.load_pairs(data_dir).pairs[SENTENCES]
    except InputError as error:
        return rows.reset_index(drop=True), f"{sentence} Their sentences cannot be shown. {error}"
    return rows.join(texts.reset_index(drop=True)).reset_index(drop=True), sentence


class Prompts(NamedTuple):
    """One model under several prompts: each one's figures, and the pairs on which they differ."""

    key: str
    table: pd.DataFrame
    differences: pd.DataFrame
    sentence: str


def compare_prompts(comparison: Comparison, data_dir: str | Path = "") -> Iterator[Prompts]:
    """Yield the `key`, `table`, `differences` and `sentence` of each model with several prompts."""
    models: dict[str, dict[str, Run]] = {}
    for run in (run for seeds in comparison.runs.values() for run in seeds):
        if prompt := run.metrics["settings"].get("prompt"):
            models.setdefault(run.metrics["model"], {}).setdefault(prompt, run)
    for model, asked in models.items():
        if len(runs := list(asked.values())) < 2:
            continue
        names = [run.metrics["name"] for run in runs]
        folders = [run.folder.rpartition("/")[2] for run in runs]
        labels = next(each for each in (names, folders, list(asked)) if len(set(each)) == len(runs))
        said = [predictions(run.scores["score"], comparison.cut(run)) for run in runs]
        answers, pairs = pd.DataFrame(dict(zip(labels, said, strict=True))), runs[0].scores
        table = pd.DataFrame(
            {
                "accuracy": answers.eq(pairs["label"], axis=0).mean(),
                "answered_yes": answers.eq(1).mean(),
                "unanswered": answers.eq(UNANSWERED).sum(),
            }
        ).rename_axis("prompt")
        words = answers.map({0: "no", 1: "yes", UNANSWERED: "unanswered"}.get)
        differing = pd.concat([pairs[["id", "label"]], words], axis=1)[answers.nunique(axis=1) > 1]
        mean, sd, low, high = table["accuracy"].agg(["mean", "std", "min", "max"])
        sentence = (
            f"Over {len(runs)} prompts, {model} has an accuracy of {mean:.1%} ± {sd:.1%} on "
            f"{comparison.title}, from {low:.1%} to {high:.1%}. The prompts differ on "
            f"{len(differing):,} of {len(pairs):,} pairs."
        )
        differing, sentence = _with_sentences(differing, sentence, runs[0], data_dir)
        key = comparison.key + "_" + re.sub(r"\W+", "_", model.lower())[-60:]
        yield Prompts(key, table, differing, sentence)


_PAWS = "paws_qqp/dev"
# By whether PAWS-QQP was trained on, and whether it is what was scored.
_CONDITIONS = {
    (False, False): "QQP → QQP",
    (False, True): "QQP → PAWS",
    (True, True): "QQP + PAWS → PAWS",
    (True, False): "QQP + PAWS → QQP",
}
_MEASURES = {"accuracy": "accuracy", "pr_auc": "PR-AUC"}


def transfer_table(comparisons: Sequence[Comparison]) -> pd.DataFrame:
    """Return a row a model, with columns of "trained on → scored on", above the published rows.

    There are no rows unless runs of one name were scored on PAWS-QQP, after training on files of
    your own with and without PAWS-QQP. Those stand for QQP, as does a single scored file.
    """
    files = [each for each in comparisons if not NAMED_SPLIT.search(each.title)]
    comparisons = [each for each in comparisons if each.title == _PAWS or [each] == files]
    runs = pd.DataFrame(
        [run.metrics for c in comparisons for seeds in c.runs.values() for run in seeds],
        columns=["name", "trained_on", "data", *_MEASURES, "average_precision"],
    ).rename(columns={"name": "model", "data": "evaluated_on"})
    runs["with_paws"] = runs["trained_on"].str.contains("paws_qqp/train")
    lifted = pd.Series(is_lifted(*runs[["pr_auc", "average_precision"]].to_numpy(float).T))
    seeds = [runs[name] for name in ("model", "trained_on", "evaluated_on")]
    runs["pr_auc"] = runs["pr_auc"].mask(lifted.groupby(seeds).transform("any"))
    besides = runs["trained_on"].str.replace("paws_qqp/train", "")
    runs = runs[(besides != "") & besides.map(NAMED_SPLIT.search).isna()]
    on_paws = runs[runs["evaluated_on"] == _PAWS].groupby("model")
    # Exactly one training set of each kind, so that only seeds are averaged.
    complete = (on_paws[["with_paws", "trained_on"]].nunique() == 2).all(axis=1)
    runs = runs[runs["model"].isin(complete.index[complete])]
    if runs.empty:
        return pd.DataFrame(columns=["model", "source"])
    published = paws_published()
    published = published[published["source"].str.endswith("Table 7")]
    published["with_paws"] = published["trained_on"].str.contains("PAWS")
    rows = pd.concat([runs.assign(source="this run"), published.assign(source="published")])
    conditions = zip(rows["with_paws"], rows["evaluated_on"] == _PAWS, strict=True)
    rows["condition"] = [_CONDITIONS[condition] for condition in conditions]
    wide = rows.pivot_table(list(_MEASURES), ["model", "source"], "condition", sort=False)
    columns = {
        f"{condition}: {title}": wide[measure, condition]
        for condition in _CONDITIONS.values()
        for measure, title in _MEASURES.items()
        if (measure, condition) in wide
    }
    return pd.DataFrame(columns).reset_index()


def to_markdown(comparisons: Sequence[Comparison]) -> str:
    """Return one table for each split, with its legend and warnings."""
    blocks = []
    for comparison in comparisons:
        view, notes = annotated_leaderboard(comparison)
        title, table = export.markdown(comparison.title), export.markdown_table(table_text(view))
        blocks += [f"## {title}", table, *map(export.markdown, notes)]
    return "\n\n".join(blocks) + "\n"


def to_latex(comparisons: Sequence[Comparison]) -> str:
    """Return table environments to input into a document that loads booktabs."""
    tables = []
    for comparison in comparisons:
        view, notes = annotated_leaderboard(comparison)
        caption = " ".join([f"Results on {comparison.title}.", *notes])
        tables.append(export.latex_table(table_text(view), caption, comparison.key))
    return "".join(tables)
