"""What a model's free-text answer says."""

import math
import re

# Marks such as quotes and Markdown's stars may come first. "Yes/no" and "no-one" answer nothing.
_LEADING_WORD = re.compile(r"[\W_]*(yes|no)(?![^\W_]|-\w|\s*/\s*(?:yes|no)\b)", re.IGNORECASE)


def parse_answer(text: str) -> float:
    """Return 1 where the leading word is yes, 0 where it is no, and NaN for anything else."""
    found = _LEADING_WORD.match(text)
    return float(found[1].casefold() == "yes") if found else math.nan
