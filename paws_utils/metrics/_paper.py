"""What a co-author needs of a comparison: tables, figures, a methods section and its references.

None of it comes from the pairs' text, or from a warning that could quote it, so it may be shared.
"""

import re
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from paws_utils import __version__
from paws_utils._core import export
from paws_utils._core.display import shown_cells
from paws_utils._core.errors import count
from paws_utils._core.figures import pictures
from paws_utils._stats.measures import THRESHOLD
from paws_utils.metrics._comparison import Comparison, annotated_leaderboard, shared_units
from paws_utils.metrics._measures import ranking_area
from paws_utils.metrics._names import NAMED_SPLIT, paper_names, variants
from paws_utils.metrics._plots import plot_pr_panels
from paws_utils.metrics._run import Run
from paws_utils.metrics._summary import BRACKETS, Summary, label_warnings, provenance
from paws_utils.metrics._views import pairwise_view

# By the start of a data set's name.
_SOURCES = {
    "paws_x": "yang2019pawsx",
    "paws": "zhang2019paws",
    "paraphrasus": "michail2025paraphrasus",
    "mrpc": "dolan2005mrpc",
    "stsb": "cer2017sts",
}
_BUILT_IN = {
    "majority": "gives one answer to every pair",
    "bow": "is the cosine of unigram and bigram counts",
    "edits": "is a classifier on the edits between the two sentences",
}
_CITED = re.compile(r" \[@(\w+)\]")
_PAIRWISE = (
    "Paired tests on {}, with 95% confidence intervals and Holm-corrected p-values. The detectable "
    "gap in accuracy is the smallest that one uncorrected test finds four times in five; the pairs "
    "needed would give that power for the gap that was found."
)


def paper_files(summary: Summary) -> dict[str, str | bytes]:
    """Return the content of 03_compare's folder `paper`, by file name.

    Each table is there as Markdown and LaTeX, and each figure as PDF. `methods.md` describes these
    runs, citing `references.bib` as pandoc does. `paper.tex` sets all of it as one document.
    """
    tables = {"summary": (summary.view, summary.caption)}
    if not summary.view.equals(summary._with_intervals):
        tables["summary_intervals"] = summary._with_intervals, f"{summary.caption} {BRACKETS}"
    figures = {}
    if ranked := [each for each in summary.comparisons if not each.is_suite]:
        panels = plot_pr_panels({each.names[each.title]: each.curves for each in ranked})
        figures["pr_curves"] = panels
    for each in ranked:
        title = each.names[each.title]
        tables[f"leaderboard_{each.key}"] = _leaderboard(each)
        if len(each.pairwise):
            view = pairwise_view(each).drop(columns=["Only A right", "Only B right"])
            view.insert(0, "A − B", view.pop("A") + " − " + view.pop("B"))
            view = view.rename(columns=lambda name: re.sub(", A − B$| gap$", "", name))
            tables[f"pairwise_{each.key}"] = view.reset_index(drop=True), _PAIRWISE.format(title)
        figures[f"leaderboard_{each.key}"] = each.plot()

    methods = _methods(summary)
    cited = set(_CITED.findall(" ".join(methods)))
    entries = Path(__file__).with_name("references.bib").read_text("utf-8").strip().split("\n\n")
    used = [entry for entry in entries if re.split("[{,]", entry)[1] in cited]
    files: dict[str, str | bytes] = {
        "methods.md": "\n\n".join(map(export.markdown, methods)) + "\n",
        "references.bib": "\n\n".join(used).replace("VERSION", __version__) + "\n",
        "paper.tex": _document(
            methods, list(tables), {n: str(f.get_label()) for n, f in figures.items()}
        ),
    }
    for name, (view, caption) in tables.items():
        cells = shown_cells(view)[0]
        files[f"{name}.md"] = f"{export.markdown_table(cells)}\n\n{export.markdown(caption)}\n"
        files[f"{name}.tex"] = export.latex_table(cells, caption, name)
    return files | {f"{name}.pdf": pictures(figure)[1] for name, figure in figures.items()}


def _leaderboard(comparison: Comparison) -> tuple[pd.DataFrame, str]:
    view, (legend, *_) = annotated_leaderboard(comparison)
    caption = f"Results on {comparison.names[comparison.title]}. {legend}"
    if (constant := comparison.leaderboard["one_answer"]).any():
        view.loc[constant, "Model"] += "§"
        caption += " § marks a model that gives one answer to nearly every pair."
    if ranking_area(comparison.leaderboard) != "pr_auc":
        caption += " A PR-AUC that tied scores inflate is left out."
    caption = " ".join([caption, *provenance([comparison], list(comparison.runs), [])])
    return view.drop(columns=["Notes", "Trained on"], errors="ignore"), caption


def _methods(summary: Summary) -> list[str]:
    """Describe the data, the models, the measures, the statistics and the software."""
    every = summary.comparisons
    models = dict.fromkeys(model for each in every for model in each.runs)
    runs = [run for each in every for seeds in each.runs.values() for run in seeds]
    scored_with = ", ".join(sorted({run.metrics["kit_version"] for run in runs}))
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "scikit-learn"))
    return [
        " ".join(["Data.", *map(_data, every)]),
        " ".join(["Models.", *(_model(model, every) for model in models)]),
        " ".join(["Measures.", *_measures(summary, runs)]),
        " ".join(["Statistics.", *_statistics(summary)]),
        f"Software. The models were scored with Paws Eval {scored_with} [@pawseval], and compared "
        f"with version {__version__}, on {libraries}.",
    ]


def _citations(names: str) -> str:
    """Cite the kit's data sets among some names of splits."""
    keys = (
        next((key for start, key in _SOURCES.items() if dataset.startswith(start)), "")
        for dataset, _ in NAMED_SPLIT.findall(names)
    )
    return "".join(f" [@{key}]" for key in dict.fromkeys(keys) if key)


def _data(comparison: Comparison) -> str:
    about = comparison.first_run.metrics
    name = comparison.names[comparison.title] + _citations(about["data"])
    if named := NAMED_SPLIT.match(about["data"]):
        name = f"the {named[2]} split of {name}"
    said = [
        f"We evaluate on {name}, with {count(about['n'], 'pair')}, {about['positives']:,} of them "
        f"paraphrases (fingerprint {about['fingerprint']})."
    ]
    if "limit" in about:
        said.append(f"They are a random sample of its {about['limit']['of']:,} pairs.")
    if comparison.is_changed:
        said.append("This copy differs from the published one.")
    return " ".join([*said, *label_warnings(comparison)])


def _model(model: str, every: list[Comparison]) -> str:
    """Say what a model is and was trained on: once, or for each data set where that differs."""
    where: dict[str, list[str]] = {}
    for each in every:
        if model in each.runs:
            where.setdefault(_facts(each, each.runs[model]), []).append(each.names[each.title])
    name = every[0].names[model]
    if len(where) == 1:
        return f"{name} {min(where)}."
    return " ".join(f"On {_listed(data)}, {name} {facts}." for facts, data in where.items())


def _facts(comparison: Comparison, runs: list[Run]) -> str:
    about, facts = runs[0].metrics, []
    kind, _, source = about["model"].partition(":")
    if not about["scores_new_pairs"]:
        facts.append("was scored elsewhere")
    elif kind in _BUILT_IN:
        facts.append(_BUILT_IN[kind])
    elif "base_model" in about:
        facts.append(f"was fine-tuned from {Path(about['base_model']).name}")
    elif kind in ("classifier", "nli", "embedding", "llm", "api"):
        revision = f", revision {about['revision'][:12]}" if about["revision"] else ""
        facts.append(f"is {source} ({kind} scorer{revision})")
    trained = about["trained_on"]
    facts.append(
        {"unknown": "has training data that we did not record", "nothing": "was not trained"}.get(
            trained, f"was trained on {paper_names([trained])[trained]}{_citations(trained)}"
        )
    )
    if len(runs) > 1:
        varied = "prompts" if isinstance(variants(runs)[0], str) else "seeds"
        facts.append(f"is averaged over {len(runs)} {varied}")
    if unanswered := max(run.metrics["unanswered"] for run in runs):
        facts.append(f"left {'up to ' if runs[1:] else ''}{count(unanswered, 'pair')} unanswered")
    if cuts := dict.fromkeys(_cut(run) for run in runs if comparison.cut(run) != THRESHOLD):
        facts.append(f"is cut at {' or '.join(cuts)}")
    return _listed(facts)


def _listed(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _cut(run: Run) -> str:
    point = run.metrics.get("operating_point", {})
    point = run.metrics["tuned"] if point.get("threshold") is None else point
    if not (split := point.get("chosen_on")):
        return f"{run.threshold:.4g} (given)"
    aim = (
        f"a precision of {point['target_precision']}" if "target_precision" in point else "accuracy"
    )
    return f"{run.threshold:.4g} (chosen for {aim} on {paper_names([split])[split]})"


def _measures(summary: Summary, runs: list[Run]) -> list[str]:
    every = summary.comparisons
    has_own = any(every[0].cut(run) != THRESHOLD for run in runs)
    cut = (
        f"the model's own cut, or else {THRESHOLD}" if has_own else f"{THRESHOLD} [@zhang2019paws]"
    )
    said = [f"A pair is predicted a paraphrase if its score is at least {cut}."]
    if any(run.metrics["unanswered"] for run in runs):
        said.append("An unanswered pair is wrong in accuracy, and is left out of the areas.")
    if not all(each.is_suite for each in every):
        said.append("PR-AUC is the trapezoid area under the precision-recall curve.")
    for each in every:
        title, area = each.names[each.title], ranking_area(each.leaderboard)
        if each.is_suite:
            said.append(
                f"The overall error on {title} is the mean over its objectives of their sets' mean "
                "error."
            )
        elif area != "pr_auc":
            said.append(f"On {title}, ties inflate PR-AUC, so we compare average precision.")
    if summary.figures["one_answer"].any():
        said.append("We mark a model that gives one answer to at least 95% of each class.")
    return said


def _statistics(summary: Summary) -> list[str]:
    units = []
    for each in summary.comparisons:
        drawn = shared_units([run for runs in each.runs.values() for run in runs])
        unit = "groups" if drawn.by_group else "single pairs"
        units.append(f"{drawn.size:,} {unit} in {each.names[each.title]}")
    said = [
        f"We draw {summary.resamples:,} bootstrap resamples (seed {summary.seed}) from "
        f"{_listed(units)}; pairs that share a sentence belong to one group.",
        "A figure's 95% confidence interval is a binomial one, on the effective sample size that "
        "its bootstrap variance implies, after Korn and Graubard [@korn1998intervals].",
    ]
    if any(len(each.pairwise) for each in summary.comparisons):
        said += [
            "Two models are measured on the same resamples, and a two-sided t-test sets their "
            "difference against its bootstrap standard error. Between single runs, a difference "
            "has a percentile interval.",
            "Holm's correction [@holm1979simple] covers all pairs of models on a data set, for "
            "each measure, at the 5% level.",
            "Detectable gaps and the pairs needed are for one uncorrected test with 80% power.",
        ]
    if summary.figures["p_holm"].notna().any():
        said.append(
            "Paired tests against the baseline are corrected by Holm's method [@holm1979simple] "
            "within each column of the summary table."
        )
    if any(len(runs) > 1 for each in summary.comparisons for runs in each.runs.values()):
        said.append(
            "Where a model has several runs, the variance of their mean is added to the "
            "bootstrap's, with Welch's degrees of freedom."
        )
    return said


def _document(methods: list[str], tables: list[str], figures: dict[str, str]) -> str:
    def paragraph(text: str) -> str:
        parts = _CITED.split(text)
        parts[1::2] = [rf"~\cite{{{key}}}" for key in parts[1::2]]
        parts[::2] = [" " * part.startswith(" ") + export.latex(part) for part in parts[::2]]
        return "".join(parts) + "\n"

    lines = [r"\documentclass{article}", r"\usepackage{booktabs,graphicx}", r"\begin{document}"]
    lines += [r"\sloppy\section*{Methods}", *map(paragraph, methods)]
    lines += [r"\bibliographystyle{plain}\bibliography{references}"]
    # LaTeX holds back only so many floats, so each few get their pages at once.
    floats = [rf"\input{{{name}}}" for name in tables] + [
        rf"\begin{{figure}}\centering\includegraphics[width=\linewidth,height=0.8\textheight,"
        rf"keepaspectratio]{{{name}}}\caption{{{export.latex(caption)}}}\end{{figure}}"
        for name, caption in figures.items()
    ]
    for start in range(0, len(floats), 8):
        lines += [r"\clearpage", *floats[start : start + 8]]
    return "\n".join([*lines, r"\end{document}"]) + "\n"
