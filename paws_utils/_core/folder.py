"""The kit's own files in a run's folder, for all that read one. saving.py writes it."""

import hashlib
import json
from pathlib import Path
from typing import Any

# What the run read and wrote.
RECORD = "run.json"
# Numbered folders with the results that later ones replaced.
EARLIER = "earlier"
# Marks a batch run that began and did not end, so that older results cannot pass for its own.
UNFINISHED = "UNFINISHED.txt"
DO_NOT_SHARE = "DO_NOT_SHARE.txt"
# What a study adds to a run's folder.
REPORT, NOTEBOOK = "report.html", "report.ipynb"
# In a step's folder: the runs that the study has now, as against those left from before.
STEP_RUNS = "step.json"
# The variables that a study sets for its runs: the study's folder, and the run's `study_key`.
IN_STUDY, STUDY_KEY = "PAWS_IN_STUDY", "PAWS_STUDY_KEY"


def digest(content: bytes) -> str:
    """Identify what the kit wrote, so that it can tell later whether somebody changed it."""
    return hashlib.sha256(content).hexdigest()[:32]


def read_record(path: Path) -> dict[str, Any]:
    """Read a JSON object that the kit wrote. It is empty if the file is absent or damaged."""
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}
