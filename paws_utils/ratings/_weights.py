"""Other disagreement weights for kappa: the paper's printed list, or a user's."""

from collections.abc import Mapping

import numpy as np

from paws_utils._arrays import Floats
from paws_utils._errors import InputError
from paws_utils._parameters import parse_yaml
from paws_utils.ratings._coefficients import scale_steps
from paws_utils.ratings._rubric import Rubric

_FORMS = (
    'Give "printed", a list with one weight for each gap from 0 up, such as [0, 1, 3, 6], a '
    "square matrix, or a mapping from dimensions to any of these."
)


def extra_gaps(weights: object, rubric: Rubric) -> dict[str, dict[str, Floats]]:
    """Read the `weights` parameter into matrices, by dimension and then by coefficient."""
    if isinstance(weights, str):
        weights = parse_yaml(weights, "The parameter weights")
    if weights is None:
        return {}
    if isinstance(weights, Mapping):
        chosen: dict[str, dict[str, Floats]] = {}
        for name, value in weights.items():
            chosen |= extra_gaps(value, Rubric(rubric.name, (rubric[name],)))
        return chosen
    sizes = {each.name: len(each.points) for each in rubric.dimensions}
    if isinstance(weights, str) and weights.lower() == "printed":
        # On six points this is 0, .36, .64, .84, .96, 1.
        return {
            name: {"kappa_printed": 1 - (1 - scale_steps(size) / (size - 1)) ** 2}
            for name, size in sizes.items()
        }
    matrix = _matrix(weights)
    if len(matrix) not in sizes.values():
        found = ", ".join(f"{name} has {size}" for name, size in sizes.items())
        raise InputError(f"The weights suit a scale of {len(matrix)} points, but {found}. {_FORMS}")
    return {name: {"kappa_custom": matrix} for name, size in sizes.items() if size == len(matrix)}


def _matrix(weights: object) -> Floats:
    try:
        matrix = np.array(weights, dtype=float)
    except (TypeError, ValueError):
        matrix = np.empty(())
    if matrix.ndim == 1:
        matrix = matrix[scale_steps(len(matrix)).astype(int)]
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"Cannot read the weights {weights!r}. {_FORMS}")
    if matrix.diagonal().any():
        raise InputError(
            "The weights count disagreement, so equal ratings must have the weight 0. "
            "If yours count agreement, subtract each from 1."
        )
    if not (np.isfinite(matrix).all() and matrix.min(initial=0) >= 0 and matrix.any()):
        raise InputError("The weights must be numbers from 0 up, and not all 0.")
    return np.asarray(matrix / matrix.max())
