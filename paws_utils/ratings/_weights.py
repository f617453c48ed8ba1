"""The parameter `weights`: what each disagreement costs in a further kappa."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from paws_utils._core.errors import InputError
from paws_utils._core.parameters import parse_yaml
from paws_utils._stats import Floats
from paws_utils._stats.agreement import scale_steps
from paws_utils.ratings._rubric import Rubric

Weights = str | Sequence[Any] | Mapping[str, Any] | Floats | None
_FORMS = (
    'Give "printed", a list with one weight for each gap from 0 up, such as [0, 1, 3, 6], a '
    "square matrix, or a mapping from dimensions to any of these."
)


def read_weights(weights: Weights, rubric: Rubric) -> dict[str, dict[str, Floats]]:
    """Turn `weights` into matrices, by dimension and then by the name of their coefficient."""
    if isinstance(weights, str):
        weights = parse_yaml(weights, "The parameter weights")
    if weights is None:
        return {}
    if isinstance(weights, Mapping):
        matrices: dict[str, dict[str, Floats]] = {}
        for name, value in weights.items():
            matrices |= read_weights(value, Rubric(rubric.name, (rubric[name],)))
        return matrices
    sizes = {dimension.name: len(dimension.points) for dimension in rubric.dimensions}
    if isinstance(weights, str) and weights.lower() == "printed":
        # On six points this is the ULPC paper's list: 0, .36, .64, .84, .96, 1.
        return {
            name: {"kappa_printed": 1 - (1 - scale_steps(size) / (size - 1)) ** 2}
            for name, size in sizes.items()
        }
    matrix = _matrix(weights)
    if len(matrix) not in sizes.values():
        found = ", ".join(f"{name} has {size}" for name, size in sizes.items())
        raise InputError(f"The weights suit a scale of {len(matrix)} points, but {found}. {_FORMS}")
    return {name: {"kappa_custom": matrix} for name, size in sizes.items() if size == len(matrix)}


def _matrix(weights: Weights) -> Floats:
    unreadable = InputError(f"Cannot read the weights {weights!r}. {_FORMS}")
    try:
        matrix = np.array(weights, dtype=float)
    except (TypeError, ValueError):
        raise unreadable from None
    if matrix.ndim == 1:
        matrix = matrix[scale_steps(len(matrix)).astype(int)]
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise unreadable
    if matrix.diagonal().any():
        raise InputError(
            "The weights count disagreement, so equal ratings must have the weight 0. "
            "If yours count agreement, subtract each from 1."
        )
    if not (np.isfinite(matrix).all() and matrix.min(initial=0) >= 0 and matrix.any()):
        raise InputError("The weights must be numbers from 0 up, and not all 0.")
    return np.asarray(matrix / matrix.max())
