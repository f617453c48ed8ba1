"""Options that are real numbers."""

import math

from paws_utils._errors import InputError


def as_number(value: object, name: str, *, above: float, below: float = math.inf) -> float:
    """Read a parameter that is a number strictly between two bounds."""
    try:
        number = float(str(value))
    except ValueError:
        number = math.nan
    if not above < number < below:
        upper = f" and below {below:g}" if math.isfinite(below) else ""
        raise InputError(f"{name} must be a number above {above:g}{upper}, not {value!r}.")
    return number
