"""A comparison laid out for reading, beside the published figures, and as Markdown and LaTeX."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from paws_utils._core import export
from paws_utils._core.display import cell_text, table_text, with_intervals
from paws_utils._core.errors import InputError, count, some
from paws_utils._core.paths import PACKAGE
from paws_utils._stats.measures import is_right
from paws_utils.metrics._comparison import Comparison, annotated_leaderboard
from paws_utils.metrics._measures import TITLES, is_lifted, ranking_area
from paws_utils.pairs import SPLITS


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
            "A": tests["model_a"],
            "B": tests["model_b"],
            "Accuracy, A − B": differences("accuracy"),
            "p": p_values("accuracy_p_holm"),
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

    Scorers in `ignore` do not count. The sentences are left out where the data is not available.
    """
    skipped = set(ignore)
    runs = [
        r for seeds in comparison.runs.values() for r in seeds if r.metrics["model"] not in skipped
    ]
    if len(runs) < 2:
        nothing = pd.DataFrame(columns=["id", "label", "mean_score"])
        return nothing, "Shared errors need at least two runs."
    pairs = runs[0].scores[["id", "label"]]
    cuts = {run: comparison.cut(run) for run in runs}
    wrong = ~np.any([is_right(pairs["label"], r.scores["score"], cuts[r]) for r in runs], axis=0)
    pairs = pairs.assign(
        mean_score=pd.concat([r.scores["score"] for r in runs], axis=1).mean(axis=1)
    )
    left_out = sorted(skipped & {seeds[0].metrics["model"] for seeds in comparison.runs.values()})
    who = f"All {len(runs)} runs" + (f" other than {some(left_out)}" if left_out else "")
    sentence = f"{who} are wrong on {wrong.sum():,} of {count(len(pairs), 'pair')}."
    if wrong.any():
        try:
            texts = runs[0].load_pairs(data_dir).pairs[["sentence1", "sentence2"]]
            pairs = pairs.join(texts.reset_index(drop=True))
        except InputError as error:
            sentence += f" Their sentences cannot be shown. {error}"
    margins = pd.concat([run.scores["score"] - cuts[run] for run in runs], axis=1)
    distance = margins.mean(axis=1).abs()[wrong]
    order = distance.sort_values(ascending=False, kind="stable").index
    return pairs.loc[order].reset_index(drop=True), sentence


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
    files = [each for each in comparisons if not _NAMED_SPLIT.search(each.title)]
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
    runs = runs[(besides != "") & besides.map(_NAMED_SPLIT.search).isna()]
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


_TITLES = {"paws_wiki": "PAWS-Wiki", "paws_qqp": "PAWS-QQP", "stsb": "STS-B", "sample": "Sample"}
_NAMED_SPLIT = re.compile(rf"(?<![\w/.-])({'|'.join(SPLITS)})/([a-z]+)(?![\w/.-])")
_SCORER = re.compile(r"^(file|python|classifier|nli|embedding|llm|api|index):(?=\S)")
# A file's path: folders, which may hold spaces, and a name with an extension.
_EXTENSION = re.compile(r"\.([ct]sv|txt|jsonl?|parquet|xls.?|ods|npy)(\.gz|\.zip)?\b")
_PATH = re.compile(rf"[^\s()+,=][^()+,=]*?{_EXTENSION.pattern}")


def paper_names(names: Iterable[str]) -> dict[str, str]:
    """Shorten the names of models or splits for a paper, as far as leaves them distinct.

    >>> list(paper_names(["file:runs/a/{seed}.csv", "nli:org/small", "paws_x_de/test"]).values())
    ['a', 'small', 'PAWS-X de']
    """

    def title(match: re.Match[str]) -> str:
        dataset, split = match.groups()
        name = _TITLES.get(dataset) or re.sub(
            "PAWS_X_.*", f"PAWS-X {dataset[-2:]}", dataset.upper()
        )
        return name if split == SPLITS[dataset][0] else f"{name} {split}"

    def short(name: str, depth: int) -> str:
        def last_parts(path: str) -> str:
            path = re.sub(r"[-_.]?(seed[-_]?)?\{\w+\}", "", _EXTENSION.sub("", path))
            parts = [p.strip("-_") for p in path.split("/") if p.strip("-_.") not in ("", "model")]
            return " ".join(parts[-depth:]) or "predictions"

        model, bracket, detail = name.partition(" (")
        model = last_parts(_SCORER.sub(r"\1/", model)) if _SCORER.match(model) else model
        return _PATH.sub(
            lambda path: last_parts(path[0]), _NAMED_SPLIT.sub(title, model + bracket + detail)
        )

    depths = dict.fromkeys(names, 1)
    while True:
        found = {name: short(name, depth) if depth < 9 else name for name, depth in depths.items()}
        uses = Counter(found.values())
        if not (shared := [name for name in found if uses[found[name]] > 1]):
            return found
        depths |= {name: depths[name] + 1 for name in shared}


_MOST_ROWS_A_TABLE = 20
# The model and its training data wrap, so that long names leave room for the figures.
_NAME_COLUMNS = r"p{0.18\linewidth}p{0.15\linewidth}"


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
    lines = [export.LATEX_NEEDS]
    for comparison in comparisons:
        view, notes = annotated_leaderboard(comparison)
        header, *body = table_text(view)
        for start in range(0, len(body), _MOST_ROWS_A_TABLE):
            part = (header, *body[start : start + _MOST_ROWS_A_TABLE])
            title = export.latex(comparison.title) + (", continued" if start else "")
            is_last = start + _MOST_ROWS_A_TABLE >= len(body)
            lines += [
                r"\begin{table}\centering\scriptsize\setlength{\tabcolsep}{2pt}",
                rf"\caption{{Results on {title}.}}",
                *export.latex_tabular(part, _NAME_COLUMNS + "l" * (len(header) - 2)),
                rf"\par\smallskip\raggedright {export.latex(' '.join(notes)) if is_last else ''}",
                r"\end{table}",
            ]
    return "\n".join(lines) + "\n"
