"""A paper's methods section, computed from the runs. It cites as pandoc does, with [@key].

It describes only what the folder `paper` holds, and quotes no warning that could hold a sentence.
"""

from collections.abc import Sequence
from importlib.metadata import version

from paws_utils import __version__
from paws_utils._core.errors import count
from paws_utils._stats.measures import LARGEST_TIE_LIFT, NEARLY_ALL, THRESHOLD
from paws_utils.metrics._captions import data_caveats
from paws_utils.metrics._comparison import Comparison, runs_by_model
from paws_utils.metrics._descriptions import RunsByData, describe_data, describe_model
from paws_utils.metrics._estimates import OWN
from paws_utils.metrics._names import NAMED_SPLIT, short_name
from paws_utils.metrics._rows import what_varies
from paws_utils.metrics._run import Run
from paws_utils.metrics._summary import Summary
from paws_utils.metrics._threshold import (
    own_unit,
    scale_of,
    threshold_origin,
    threshold_record,
    threshold_text,
)
from paws_utils.metrics._wording import DEFINITIONS, UNANSWERED_MEANS, joined

# By the start of a data set's name.
_SOURCES = {
    "paws_x": "yang2019pawsx",
    "paws": "zhang2019paws",
    "paraphrasus": "michail2025paraphrasus",
    "mrpc": "dolan2005mrpc",
    "stsb": "cer2017sts",
}


def methods(summary: Summary) -> list[str]:
    """Return a paragraph each on the data, the models, the metrics, statistics and software."""
    comparisons = summary.comparisons
    models, names = runs_by_model(comparisons).items(), comparisons[0].names
    runs = [run for comparison in comparisons for run in comparison.all_runs]
    scored_with = joined(sorted({run.metrics["kit_version"] for run in runs}))
    libraries = joined(f"{name} {version(name)}" for name in ("numpy", "scipy"))
    return [
        " ".join(["Data.", *map(_data, comparisons)]),
        " ".join(["Models.", *(_model(name, by_data, names) for name, by_data in models)]),
        " ".join(["Metrics.", *_metrics(summary, runs)]),
        " ".join(["Statistics.", *map(_resampling, comparisons), *_statistics(summary)]),
        f"Software. The models were scored with Paws Eval {scored_with} [@pawseval], and compared "
        f"with version {__version__}, on {libraries}.",
    ]


def _cited(sentences: str, split_names: str) -> str:
    """End some sentences with citations of the kit's data sets among `split_names`."""
    keys = [
        next((key for start, key in _SOURCES.items() if dataset.startswith(start)), "")
        for dataset, _ in NAMED_SPLIT.findall(split_names)
    ]
    citations = "".join(f" [@{key}]" for key in dict.fromkeys(keys) if key)
    return f"{sentences.removesuffix('.')}{citations}."


def _data(comparison: Comparison) -> str:
    about = comparison.first_run.metrics
    first, _, rest = describe_data(about).partition(". Of these")
    sentences = [
        _cited(f"We evaluate on {first}", about["data"]),
        f"Of these{rest}",
        f"The pairs' fingerprint is {about['fingerprint']}.",
    ]
    return " ".join(sentences + data_caveats(comparison))


def _model(name: str, by_data: RunsByData, names: dict[str, str]) -> str:
    """Say what a model is, and then what holds for its runs on each data set."""
    trained_on = " ".join(runs[0].metrics["trained_on"] for runs in by_data.values())
    sentences = [_cited(f"{name}: {describe_model(by_data)}", trained_on)]
    about = next(iter(by_data.values()))[0].metrics
    kind, _, source = about["model"].partition(":")
    if kind in ("classifier", "nli", "embedding", "llm", "api") and "base_model" not in about:
        revision = f", revision {about['revision'][:12]}" if about["revision"] else ""
        sentences.append(f"The model is {source}{revision}.")
    for title, runs in by_data.items():
        if facts := _training_facts(runs[0]) + _run_facts(runs):
            sentences.append(f"On {names[title]}, {'; '.join(facts)}.")
    return " ".join(sentences)


def _training_facts(run: Run) -> list[str]:
    about, facts = run.metrics, []
    if dropped := about.get("training_pairs_dropped"):
        pairs = count(dropped, "training pair")
        facts.append(f"we left out {pairs} for sharing a sentence with the evaluation data")
    seen, original = about.get("pairs_seen_in_training"), about.get("scored_on")
    if seen:
        pairs = "the pairs that it first scored" if original else "the scored pairs"
        facts.append(f"{seen:,} of {pairs} share a sentence with its training data")
    elif about["settings"].get("drop_overlap") is False and about["kit_version"] == "0.1.0":
        facts.append("training pairs that share a sentence with the evaluation data were kept")
    if original:
        facts.append(f"its scores come from a run on {short_name(original.rpartition('@')[0])}")
    return facts


def _run_facts(runs: Sequence[Run]) -> list[str]:
    facts = []
    if len(runs) > 1:
        facts.append(f"it is averaged over {len(runs)} {what_varies(runs)}")
    if unanswered := max(run.metrics["unanswered"] for run in runs):
        at_most = "up to " if len(runs) > 1 else ""
        facts.append(f"it left {at_most}{count(unanswered, 'pair')} unanswered")
    scale = scale_of(runs[0].metrics)
    if own_unit(scale):
        protocol = f"{own_unit(scale)} of {scale.from_score(THRESHOLD):zg}"
        facts.append(f"its score of {THRESHOLD} stands for a {protocol}")
    thresholds = dict.fromkeys(
        f"{threshold_text(run.metrics)}, which was {threshold_origin(run.metrics)}"
        for run in runs
        if run.has_own_threshold
    )
    if thresholds:
        facts.append(f"its own threshold is {', or '.join(thresholds)}")
    if missed := [threshold_record(run.metrics) for run in runs if run.threshold is None]:
        which = f" for {len(missed)} of its runs" if len(runs) > 1 else ""
        facts.append(
            f"no threshold was sure to reach a precision of {missed[0]['target_precision']:g}"
            f"{which}, so the protocol's stands in for its own"
        )
    return facts


def _metrics(summary: Summary, runs: list[Run]) -> list[str]:
    with_leaderboard = [each for each in summary.comparisons if not each.is_suite]
    figures = summary.figures.dropna(subset="value")
    shown = {*figures["metric"], *(metric for each in with_leaderboard for metric in each._metrics)}
    sentences = [
        f"A pair is predicted to be a paraphrase if its score is at least {THRESHOLD} "
        "[@zhang2019paws]."
    ]
    if any(run.has_own_threshold for run in runs) and any(m.endswith(OWN) for m in shown):
        sentences.append("We also report results at the models' own thresholds.")
    sentences += [text for metric, text in DEFINITIONS.items() if metric in shown]
    if "pr_auc" in shown:
        sentences.append("We take PR-AUC by the trapezoid rule.")
    if any(len(runs) > 1 for each in with_leaderboard for runs in each.runs.values()):
        sentences.append("The precision-recall curve of a model with several runs is its first's.")
    if any(each.estimates["inflated"].any() for each in with_leaderboard):
        sentences.append(
            f"Where tied scores lift a model's PR-AUC more than {LARGEST_TIE_LIFT} above its "
            "average precision, we leave that figure out."
        )
    if any(run.metrics["unanswered"] for run in runs):
        sentences.append(UNANSWERED_MEANS)
    for comparison in summary.comparisons:
        if comparison.is_suite and comparison._data_name in set(figures["column"]):
            sentences.append(
                f"On {comparison._data_name}, we average over the sets of each "
                "objective, and then over the objectives."
            )
    if figures["one_answer"].any() or any(
        c.leaderboard["one_answer"].any() for c in with_leaderboard
    ):
        sentences.append(
            f"We mark a model that gives one answer to at least {NEARLY_ALL:.0%} of each class."
        )
    return sentences


def _resampling(comparison: Comparison) -> str:
    units, title = comparison._units, comparison._data_name
    resamples = f"{comparison.resamples:,} bootstrap resamples (seed {comparison.seed})"
    start = f"On {title}, we draw {resamples}"
    if not units.by_group:
        return f"{start} from {units.size:,} single pairs, as its groups are too few or too uneven."
    link = "share a sentence"
    if column := comparison.first_run.metrics.get("preparation", {}).get("group_column"):
        link += f" or a value in the column {column}"
    elif comparison.title.startswith("paws_x_") and "English originals" not in str(
        comparison.warnings
    ):
        link += " in English"
    return f"{start} from {units.size:,} groups; pairs that {link} belong to one group."


def _statistics(summary: Summary) -> list[str]:
    has_pairwise = any(len(comparison.pairwise) for comparison in summary.comparisons)
    sentences = [
        "A figure's 95% confidence interval is a binomial one, on the effective sample size that "
        "its bootstrap variance implies, after Korn and Graubard [@korn1998intervals]."
    ]
    if has_pairwise or summary.figures["p_holm"].notna().any():
        sentences += [
            "Two models are measured on the same resamples, and a two-sided t-test sets their "
            "difference against its bootstrap standard error.",
            "Holm's correction [@holm1979simple] covers all pairs of models, for each metric on "
            "each data set or part of one, at the 5% level.",
        ]
    if has_pairwise:
        sentences += [
            "Between single runs, a difference has a percentile interval, which is not corrected.",
            "Detectable gaps and the pairs needed are for one uncorrected test with 80% power.",
        ]
    if any(len(runs) > 1 for each in summary.comparisons for runs in each.runs.values()):
        sentences.append(
            "Where a model has several runs, the variance of their mean is added to the "
            "bootstrap's, with Welch's degrees of freedom."
        )
    return sentences
