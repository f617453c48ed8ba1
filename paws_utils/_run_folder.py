"""The bookkeeping files in a run's folder, which notebooks and the runner both read."""

import json
from pathlib import Path
from typing import Any

# What a finished notebook read, wrote and warned about.
MANIFEST = "run.json"
# Present from a run's start to its end, so that an older result cannot pass for the new one.
UNFINISHED = "UNFINISHED.txt"
UNFINISHED_TEXT = (
    "The latest run in this folder has not finished. Any results here are from an earlier run.\n"
)
# Set by the runner, whose run ends only once it has saved the executed notebook as well.
IN_STUDY = "PAWS_IN_STUDY"
# In a step's folder: the runs that the study has now, as against those left from earlier.
STEP_RUNS = "step.json"


def read_record(path: Path) -> dict[str, Any]:
    """Read a bookkeeping file. One that is absent or damaged is empty, so the work is redone."""
    try:
        record = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return record if isinstance(record, dict) else {}
