"""The helpers beneath the Paws Eval notebooks. docs/reference.md lists the public names."""

from paws_utils._core.errors import InputError, MissingDataError

__all__ = ["InputError", "MissingDataError", "__version__"]

__version__ = "0.1.0"
