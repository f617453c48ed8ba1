"""One model on one split."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from paws_utils._core.checks import (
    Options,
    checked,
    typed,
)
from paws_utils._core.display import summary_bundle
from paws_utils._core.errors import InputError, MissingDataError
from paws_utils._core.files import csv_text, json_text, write_file
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.folder import DO_NOT_SHARE, REPORT, save_run
from paws_utils._core.paths import cache_dir, resolve, workspace_root
from paws_utils._stats.measures import THRESHOLD, is_right, one_answer
from paws_utils.metrics._measures import metric_table, pr_curve, verdict
from paws_utils.metrics._plots import plot_pr_curves
from paws_utils.pairs import SENTENCES, Split, limited, load_pairs, sharing_terms
from paws_utils.scorers import Scorer, load_scorer, score_pairs

if TYPE_CHECKING:
    from paws_utils.report import Report

FORMAT_VERSION = 1
POOLED = (
    "Accuracy and PR-AUC pooled over a suite's sets mean nothing, since the sets differ in size "
    "and most hold one label. Report the error by set and the overall error, from 09_suite."
)
METRICS, SCORES, ANSWERS = "metrics.json", "scores.csv", "answers.jsonl"
# Pairs that came as a DataFrame have no other file to be loaded from.
PAIRS = "pairs.parquet"
# Batch size and number format move a neural model's scores a little; another model moves them more.
_LARGEST_MEAN_DRIFT = 0.02
_PAIRS_CHECKED = 100
# These run only the kit's code and call no server, whatever their options.
_HARMLESS = ("majority", "bow", "edits", "index", "file")


@dataclass(frozen=True, eq=False)
class Run:
    """One model on one split: the content of its scores.csv and metrics.json, and their folder.

    A run from `evaluate` has no folder, and keeps its pairs and its model. `answers` has the raw
    replies of a model that answers in words, and is empty for any other.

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

    @property
    def title(self) -> str:
        """Name the model and the data."""
        return f"{self.metrics['name']} on {self.metrics['data']}"

    @property
    def page(self) -> Path | None:
        """Return the report in the run's folder, else its list of errors, if it has either."""
        pages = [self._path / name for name in (REPORT, "errors.html")] if self._path else []
        return next(filter(Path.is_file, pages), None)

    @property
    def terms(self) -> str:
        """Say why the sentences that this run scored may not be shared; empty if they may."""
        digest = self.metrics.get("limit", self.metrics).get("fingerprint", "")
        return sharing_terms(self.metrics["data"], digest, self.metrics["warnings"])

    @property
    def threshold(self) -> float:
        """Return the run's own cut: its operating point's, else the tuned one, else 0.5."""
        cuts = (self.metrics.get(key, {}).get("threshold") for key in ("operating_point", "tuned"))
        return next((float(cut) for cut in cuts if cut is not None), THRESHOLD)

    @property
    def findings(self) -> list[str]:
        """Say how well the model does, what it was trained on, and which cut it was given."""
        answer = self.one_answer()
        said = [verdict(self.metrics), f"Trained on: {self.metrics['trained_on']}."]
        if answer:
            said.insert(1, f"At {THRESHOLD}, it says {answer} to nearly every pair.")
        point = self.metrics.get("operating_point", {})
        if "chosen_on" in point and point["threshold"] is not None:
            chosen = "For a precision of {target_precision:g} on {chosen_on}, cut at {threshold}."
            said.append(chosen.format(**point))
        return said

    @property
    def notes(self) -> list[str]:
        """Say how the pairs were read and scored. A stored run keeps only its warnings."""
        sources = [each.notes for each in (self._data, self._scorer) if each]
        return [text for notes in (*sources, self.scores.attrs.get("notes", ())) for text in notes]

    @property
    def warnings(self) -> list[str]:
        """Say what may make a figure wrong, at any of the run's cuts."""
        reason = self.metrics.get("operating_point", {}).get("reason")
        tuning = self.metrics.get("tuned", {}).get("warnings", [])
        return [*self.metrics["warnings"], *tuning, *filter(None, [reason])]

    def one_answer(self, threshold: float = THRESHOLD) -> str:
        """Return "yes" or "no" if 95% of the answers in each class are that, and else ""."""
        answer = one_answer(self._labelled()["label"].to_numpy(), self.scores["score"], threshold)
        return "" if answer is None else ("no", "yes")[answer]

    def errors(self, data_dir: str | Path = "") -> pd.DataFrame:
        """Return the wrong pairs with their sentences, the most confident first."""
        return error_table(self._labelled(), self.load_pairs(data_dir).pairs)

    def plot(self, ax: Axes | None = None) -> Figure:
        """Draw the precision-recall curve."""
        curves = {self.metrics["name"]: pr_curve(self._labelled())}
        return plot_pr_curves(curves, title=self.metrics["data"], ax=ax)

    def save(self, folder: "str | Path | Report") -> None:
        """Write a folder that 03_compare and 04_diagnose read. A run there moves to `earlier`.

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
        # A reply may quote the sentences.
        if self.terms and files.keys() & {PAIRS, ANSWERS}:
            files[DO_NOT_SHARE] = f"{self.terms}\n".encode()
        if isinstance(folder, str | Path):
            about = {"title": self.title, "warnings": self.metrics["warnings"]}
            save_run(resolve(folder), files, about)
        else:
            for name, content in files.items():
                folder.save(content, name)

    def load_pairs(self, data_dir: str | Path = "") -> Split:
        """Load the sentences that this run scored. Refuses data that has changed since."""
        if self._data:
            return self._data
        given = self.metrics["parameters"]
        if not given.get("dataset"):
            raise MissingDataError(f"{self.folder} does not record which dataset it scored.")
        data = load_pairs(
            given["dataset"],
            given.get("split", ""),
            data_dir or given.get("data_dir", ""),
            columns=given.get("columns"),
            drop_placeholders=given.get("drop_placeholders", False),
            name=given.get("dataset_name", ""),
        )
        if limit := self.metrics.get("limit"):
            data = limited(data, limit["asked"], limit["seed"])
        if data.fingerprint != self.metrics["fingerprint"]:
            raise InputError(
                f"{data.name} is not the data that {self.folder} scored: its fingerprint is "
                f"{data.fingerprint}, not {self.metrics['fingerprint']}. Point data_dir at the "
                "same copy, or run 02_score again."
            )
        return data

    @checked
    def load_scorer(
        self, data_dir: str | Path = "", *, model: Any = "", options: Options | None = None
    ) -> Scorer:
        """Return the model, to score other pairs. Refuses one that gives other scores now.

        A folder may come from anyone. So a model that can run code or call a server is loaded
        only if you have scored with it in this workspace, or name it here, with its `options`.
        """
        is_named = not isinstance(model, str) or bool(model)
        if self._scorer and not is_named:
            return self._scorer
        given = self.metrics["parameters"]
        if not is_named and not (model := given.get("model")):
            raise InputError(
                "The model was a Python object, which a saved run does not hold. Use the Run that "
                "evaluate returned, or give that object as model."
            )
        settings = typed(given.get("options"), Options, "options") if options is None else options
        # Options can name a server or allow a model's own code, so they need the user's word too.
        is_asked_for = is_named and (options is not None or not settings)
        if isinstance(model, str) and not (is_asked_for or _is_trusted(model, settings)):
            raise InputError(
                "This run names a model that you have not used in this workspace. Loading it can "
                "run its code, or send your key to its server. If you trust it, ask for it with: "
                f"model={model!r}" + f", options={settings!r}" * bool(settings)
            )
        data = self.load_pairs(data_dir)
        scorer = load_scorer(
            model,
            data._whole or data,
            train=given.get("train", ""),
            options=settings,
            data_dir=data_dir or given.get("data_dir", ""),
            seed=self.metrics["resampling"]["seed"],
        )
        again = score_pairs(scorer, data.pairs.head(_PAIRS_CHECKED))["score"]
        if (again - self.scores["score"]).abs().mean() > _LARGEST_MEAN_DRIFT:
            raise InputError("The model no longer gives this run's scores. Run 02_score again.")
        return scorer

    def _labelled(self) -> pd.DataFrame:
        if "label" not in self.scores:
            raise InputError(self.metrics["warnings"][0])
        return self.scores

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        table = metric_table(self.metrics) if "label" in self.scores else self.scores
        caption = f"{self.title}, {self.metrics['n']:,} pairs"
        return summary_bundle(table, caption, self.warnings)


def _receipt(model: str, options: Mapping[str, Any]) -> Path:
    """Name the file that shows that this user asked for a model. No run folder can supply it."""
    asked = json_text([str(workspace_root()), model, options])
    return cache_dir() / "asked" / fingerprint(asked)


def _is_trusted(model: str, options: Mapping[str, Any]) -> bool:
    return model.partition(":")[0].strip() in _HARMLESS or _receipt(model, options).exists()


def remember_model(model: str | None, options: Mapping[str, Any]) -> None:
    """Record that the user asked for a model, so that their own runs of it can load it again."""
    with suppress(InputError):  # With a read-only cache, they have to name it again.
        if model:
            write_file(_receipt(model, options), b"")


def error_table(scores: pd.DataFrame, pairs: pd.DataFrame, cut: float = THRESHOLD) -> pd.DataFrame:
    """Return the wrong pairs with their sentences, the farthest from the threshold first."""
    table = scores[["id", "label", "score"]].join(pairs[SENTENCES].set_axis(scores.index))
    table = table[~is_right(scores["label"], scores["score"], cut)]
    table = table.sort_values("score", key=lambda s: -(s - cut).abs(), kind="stable")
    kinds = np.where(table["label"] == 1, "false no", "false yes")
    table.insert(1, "error", np.where(table["score"].isna(), "unanswered", kinds))
    return table.reset_index(drop=True)
