"""The helpers beneath the Paws Eval notebooks. docs/reference.md lists the public names.

>>> import paws_utils as paws
>>> runs = [paws.evaluate(model, "sample") for model in ("bow", "edits")]
>>> paws.compare(runs)[0].leaderboard["model"].tolist()
['edits', 'bow']
"""

from typing import TYPE_CHECKING

from paws_utils._core.errors import InputError, MissingDataError
from paws_utils._core.lazy import lazy_names

if TYPE_CHECKING:
    from paws_utils.challenge import make_challenge
    from paws_utils.diagnosis import explain
    from paws_utils.metrics import Run, compare, evaluate, load_run
    from paws_utils.mining import mine_pairs
    from paws_utils.pairs import load_pairs
    from paws_utils.ratings import load_ratings, measure_agreement
    from paws_utils.scorers import load_scorer, score_pairs

__version__ = "0.2.0"

__all__ = [
    "InputError",
    "MissingDataError",
    "Run",
    "__version__",
    "compare",
    "evaluate",
    "explain",
    "load_pairs",
    "load_ratings",
    "load_run",
    "load_scorer",
    "make_challenge",
    "measure_agreement",
    "mine_pairs",
    "score_pairs",
]
# A name is imported when it is first used, so that the command line starts quickly.
__getattr__ = lazy_names(
    __name__,
    {
        "challenge": ["make_challenge"],
        "diagnosis": ["explain"],
        "metrics": ["Run", "compare", "evaluate", "load_run"],
        "mining": ["mine_pairs"],
        "pairs": ["load_pairs"],
        "ratings": ["load_ratings", "measure_agreement"],
        "scorers": ["load_scorer", "score_pairs"],
    },
)


def __dir__() -> list[str]:
    return __all__
