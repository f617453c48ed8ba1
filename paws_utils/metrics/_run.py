"""One model on one split."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from paws_utils._core.checks import Number, Options, checked, typed
from paws_utils._core.display import summary_bundle
from paws_utils._core.errors import InputError, MissingDataError
from paws_utils._core.files import csv_text, json_text
from paws_utils._core.folder import DO_NOT_SHARE, REPORT
from paws_utils._core.paths import resolve
from paws_utils._stats import measures
from paws_utils._stats.measures import THRESHOLD
from paws_utils.metrics._curves import plot_pr_curves, pr_curve
from paws_utils.metrics._descriptions import TASK, describe_data, describe_model
from paws_utils.metrics._names import short_name
from paws_utils.metrics._threshold import own_unit, scale_of, threshold_record
from paws_utils.metrics._trust import require_trust
from paws_utils.metrics._wording import with_unanswered
from paws_utils.pairs import SENTENCES, Split, limited, load_pairs, sharing_terms
from paws_utils.scorers import Scorer, load_scorer, score_pairs

if TYPE_CHECKING:
    from paws_utils.report import Report

FORMAT_VERSION = 1
METRICS, SCORES, ANSWERS = "metrics.json", "scores.csv", "answers.jsonl"
# Pairs that came as a DataFrame have no other file to be loaded from.
PAIRS = "pairs.parquet"
# Batch size and number format move a neural model's scores a little; another model moves them more.
_LARGEST_MEAN_DRIFT = 0.02
_PAIRS_CHECKED = 100


@dataclass(frozen=True, eq=False)
class Run:
    """One model on one split, as `evaluate` returns it and `load_run` reads it.

    scores: id, group, label and score of each pair, as in scores.csv.
    metrics: the figures and their provenance, as in metrics.json.
    folder: where the run is stored; empty for one that comes straight from `evaluate`.
    answers: the raw replies of a model that answers in words; empty for any other.

    >>> from paws_utils import evaluate
    >>> list(evaluate("bow", "sample").errors())
    ['id', 'error', 'label', 'score', 'sentence1', 'sentence2']
    """

    scores: pd.DataFrame = field(repr=False)
    metrics: dict[str, Any] = field(repr=False)
    folder: str
    answers: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False, kw_only=True)
    _path: Path | None = field(default=None, repr=False, kw_only=True)
    _data: Split | None = field(default=None, repr=False, kw_only=True)
    _scorer: Scorer | None = field(default=None, repr=False, kw_only=True)
    # For a run that a comparison restricted to a sample: the run on the full split.
    _original: "Run | None" = field(default=None, repr=False, kw_only=True)

    @property
    def name(self) -> str:
        """What tables call the model."""
        return str(self.metrics["name"])

    @property
    def seed(self) -> int:
        """The seed of the model and of the run's intervals."""
        return int(self.metrics.get("resampling", {}).get("seed", 0))

    @property
    def title(self) -> str:
        """The model and the data, as in "bow on paws_wiki/test"."""
        return f"{self.name} on {self.metrics['data']}"

    @property
    def page(self) -> Path | None:
        """The report in the run's folder, else its list of errors, if it has either."""
        pages = [self._path / name for name in (REPORT, "errors.html")] if self._path else []
        return next(filter(Path.is_file, pages), None)

    @property
    def terms(self) -> str:
        """Why the sentences that this run scored may not be shared; empty if they may."""
        about = self.metrics
        digest = about.get("limit", about).get("fingerprint", "")
        original_name, _, original_digest = about.get("scored_on", "").rpartition("@")
        return sharing_terms(about["data"], digest, about["warnings"]) or sharing_terms(
            original_name, original_digest
        )

    @property
    def threshold(self) -> float | None:
        """The run's threshold, in the model's own units, such as a logit or a distance.

        It is the one that was given or chosen, and else the protocol's 0.5. It is None where no
        threshold reaches `target_precision`.
        """
        if record := threshold_record(self.metrics):
            return None if record["threshold"] is None else float(record["threshold"])
        return float(scale_of(self.metrics).from_score(THRESHOLD))

    @property
    def score_threshold(self) -> float:
        """The run's threshold on the scale of `scores`, where higher means a paraphrase.

        It is 0.5 for a run that has none of its own.
        """
        threshold = threshold_record(self.metrics).get("threshold")
        return THRESHOLD if threshold is None else float(scale_of(self.metrics).to_score(threshold))

    @property
    def has_own_threshold(self) -> bool:
        """Whether the run's threshold is another than the protocol's 0.5."""
        return self.score_threshold != THRESHOLD

    @property
    def introduction(self) -> list[str]:
        """A line each on the task, the data and the model, to open a report."""
        model = describe_model({self.metrics["data"]: [self]})
        return [TASK, describe_data(self.metrics), f"{short_name(self.name)}: {model}"]

    @property
    def findings(self) -> list[str]:
        """Sentences on how well the model does, at 0.5 and at its own threshold."""
        from paws_utils.metrics._run_tables import findings

        return findings(self.metrics, self.one_answer())

    @property
    def notes(self) -> list[str]:
        """How the pairs were read and scored. A stored run keeps only its warnings."""
        notes = [note for source in (self._data, self._scorer) if source for note in source.notes]
        return [*notes, *self.scores.attrs.get("notes", ())]

    @property
    def model_tables(self) -> dict[str, pd.DataFrame]:
        """What the model has learnt, by title, if it can show that. A stored run has none."""
        return self._scorer.tables if self._scorer else {}

    @property
    def warnings(self) -> list[str]:
        """What may make a figure wrong, and why the run has no threshold if it wanted one."""
        warnings = [*self.metrics["warnings"], *self.metrics.get("tuned", {}).get("warnings", [])]
        if reason := threshold_record(self.metrics).get("reason"):
            warnings.append(reason)
        return warnings

    def one_answer(self, threshold: float = THRESHOLD) -> str:
        """Return "yes" or "no" if at least 95% of the pairs of each class get it, and else ""."""
        scores = self._labelled_scores()
        answer = measures.one_answer(scores["label"].to_numpy(), scores["score"], threshold)
        return "" if answer is None else ("no", "yes")[answer]

    @checked
    def errors(self, data_dir: str | Path = "", *, threshold: Number | None = None) -> pd.DataFrame:
        """Return the wrong pairs with their sentences, the most confident first.

        `threshold` is in the model's own units, and by default the run's own. `data_dir` is where
        the sentences are, if not where the run found them.
        """
        scale = scale_of(self.metrics)
        at = self.score_threshold if threshold is None else scale.to_score(threshold)
        return error_table(self._labelled_scores(), self.load_pairs(data_dir).pairs, at)

    def plot(self, ax: Axes | None = None) -> Figure:
        """Draw the precision-recall curve, in `ax` or in a new figure."""
        label = with_unanswered(short_name(self.name), self.scores["score"].isna().mean())
        return plot_pr_curves({label: self._curve()}, title=short_name(self.metrics["data"]), ax=ax)

    def _curve(self) -> pd.DataFrame:
        """Return the run's `pr_curve`, on which plots also mark its own threshold."""
        curve = pr_curve(self._labelled_scores())
        curve.attrs["own_threshold"] = self.score_threshold
        return curve

    def save(self, folder: "str | Path | Report") -> None:
        """Write a folder that `load_run` reads. Another run that was there moves to `earlier`.

        Given a notebook's report in place of a folder, add the same files to that.
        """
        files = {SCORES: csv_text(self.scores).encode()}
        if "label" in self.scores:
            files[METRICS] = json_text(self.metrics).encode()
            if self._data and not self.metrics["parameters"].get("dataset"):
                files[PAIRS] = self._data.pairs.to_parquet()
        if len(self.answers):
            lines = self.answers.to_json(orient="records", lines=True, force_ascii=False)
            files[ANSWERS] = lines.encode()
        if self.terms and files.keys() & {PAIRS, ANSWERS}:  # A reply may quote the sentences.
            files[DO_NOT_SHARE] = f"{self.terms}\n".encode()
        if isinstance(folder, str | Path):
            from paws_utils._core.saving import save_run

            about = {"title": self.title, "warnings": self.metrics["warnings"]}
            save_run(resolve(folder), files, about)
        else:
            for name, content in files.items():
                folder.save(content, name)

    def load_pairs(self, data_dir: str | Path = "") -> Split:
        """Load the sentences that this run scored. Data that has changed since is refused."""
        if self._data:
            return self._data
        parameters = self.metrics["parameters"]
        if not parameters.get("dataset"):
            raise MissingDataError(f"{self.folder} does not record which data set it scored.")
        data = load_pairs(
            parameters["dataset"],
            parameters.get("split", ""),
            data_dir or parameters.get("data_dir", ""),
            columns=parameters.get("columns"),
            drop_placeholders=parameters.get("drop_placeholders", False),
            name=parameters.get("dataset_name", ""),
        )
        if limit := self.metrics.get("limit"):
            data = limited(data, limit["asked"], limit["seed"])
        if data.fingerprint != self.metrics["fingerprint"]:
            raise InputError(
                f"{data.name} is not the data that {self.folder} scored: its fingerprint is "
                f"{data.fingerprint}, not {self.metrics['fingerprint']}. Point data_dir at the "
                "same copy, or score the model again."
            )
        return data

    @checked
    def load_scorer(
        self, data_dir: str | Path = "", *, model: Any = "", options: Options | None = None
    ) -> Scorer:
        """Return the model, to score other pairs. One that gives other scores now is refused.

        A folder may come from anyone. So a model that can run code or call a server is loaded
        only if you have scored with it in this workspace, or name it here as `model`, with its
        `options`.
        """
        is_named = not isinstance(model, str) or bool(model)
        if self._scorer and not is_named:
            return self._scorer
        parameters = self.metrics["parameters"]
        if not is_named and not (model := parameters.get("model")):
            raise InputError(
                "The model was a Python object, which a saved run does not hold. Use the Run that "
                "evaluate returned, or give that object as model."
            )
        stored_options = typed(parameters.get("options"), Options, "options")
        # Options can name a server or allow a model's own code, so they need the user's word too.
        is_asked_for = is_named and (options is not None or not stored_options)
        options = stored_options if options is None else options
        if isinstance(model, str) and not is_asked_for:
            require_trust(model, options)
        data = self.load_pairs(data_dir)
        scorer = load_scorer(
            model,
            data._whole or data,
            train=parameters.get("train") or "",
            options=options,
            data_dir=data_dir or parameters.get("data_dir", ""),
            seed=self.seed,
        )
        again = score_pairs(scorer, data.pairs.head(_PAIRS_CHECKED))["score"]
        if (again - self.scores["score"]).abs().mean() > _LARGEST_MEAN_DRIFT:
            raise InputError("The model no longer gives this run's scores. Score it again.")
        return scorer

    def _labelled_scores(self) -> pd.DataFrame:
        if "label" not in self.scores:
            raise InputError(self.metrics["warnings"][0])
        return self.scores

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        from paws_utils.metrics._run_tables import metric_view

        caption = f"{self.title}, {self.metrics['n']:,} pairs."
        if "label" not in self.scores:
            return summary_bundle(self.scores, caption, self.warnings)
        view, legend = metric_view(self.metrics)
        return summary_bundle(view, f"{caption} {legend}", self.warnings)


def error_table(
    scores: pd.DataFrame, pairs: pd.DataFrame, threshold: float = THRESHOLD
) -> pd.DataFrame:
    """Return the wrong pairs with their sentences, the farthest from the threshold first.

    A model whose own numbers are not its scores gets a column for those, such as `distance`.
    """
    table = scores[["id", "label", "score"]].copy()
    scale = scale_of(scores.attrs)
    if unit := own_unit(scale):
        table[unit] = scale.from_score(table["score"].to_numpy())
    table = table.join(pairs[SENTENCES].set_axis(scores.index))
    table = table[~measures.is_right(scores["label"], scores["score"], threshold)]
    table = table.sort_values("score", key=lambda score: -(score - threshold).abs(), kind="stable")
    kinds = np.where(table["label"] == 1, "false no", "false yes")
    table.insert(1, "error", np.where(table["score"].isna(), "unanswered", kinds))
    return table.reset_index(drop=True)
