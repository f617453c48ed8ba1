"""A model's options, read into a dataclass whose fields give their names, types and defaults."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from types import NoneType
from typing import Annotated, Any, TypeVar, get_args

from pydantic import BeforeValidator

from paws_utils._core.checks import typed
from paws_utils._core.errors import unknown

Record = TypeVar("Record")

# Unlike Text, this keeps a prompt's spaces, and refuses a prompt that YAML took for a mapping.
Verbatim = Annotated[
    str,
    "text (in YAML, put quotes around it)",
    BeforeValidator(lambda value: value if isinstance(value, Mapping | list) else str(value)),
]


def read_options(
    record: type[Record], options: Mapping[str, Any], model: str, also_known: Iterable[str] = ()
) -> Record:
    """Check `options` against a dataclass. Those in `also_known` are for someone else to read.

    A field of the type Any gets its value as it was given. For any other, null is the default.
    """
    types = {field.name: field.type for field in fields(record)}  # type: ignore[arg-type]
    known = [*types, *also_known]
    if strangers := sorted(options.keys() - known):
        raise unknown(f"option of {model}", strangers[0], known)
    values = {}
    for name, value in options.items():
        if types.get(name) is Any:
            values[name] = value
        elif name in types and value is not None:
            choices = get_args(types[name])
            values[name] = typed(value, choices[0] if NoneType in choices else types[name], name)
    return record(**values)
