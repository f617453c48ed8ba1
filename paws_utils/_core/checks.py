"""The types of parameters, which pydantic checks once, where a user's values come in.

`papermill -p` passes only scalars, so each type also takes its value as text.
"""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from types import NoneType
from typing import Annotated, Any, ParamSpec, TypeVar, get_args, get_origin

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError, ValidationInfo

from paws_utils._core.errors import InputError, unknown

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


def _is_empty(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _parse(text: str, info: ValidationInfo) -> Any:
    from paws_utils._core.parameters import parse_yaml

    return parse_yaml(text, f"The parameter {info.context}") if text.strip() else None


def _mapping(value: object, info: ValidationInfo) -> object:
    if isinstance(value, str):
        value = _parse(value, info)
    if isinstance(value, Mapping):
        return {str(key): item for key, item in value.items()}
    return {} if value is None else value


def _list(value: object, info: ValidationInfo) -> list[Any]:
    if isinstance(value, str) and value.lstrip().startswith(("[", "- ")):
        value = _parse(value, info)
    if isinstance(value, list | tuple):
        return list(value)
    return [] if _is_empty(value) else [value]


# By way of text, NumPy's scalars pass, and True is no number.
_AS_TEXT = BeforeValidator(lambda value: "" if value is None else str(value).strip())

# The words in each type finish the sentence "NAME must be ...".
Text = Annotated[str, "text", _AS_TEXT]
Flag = Annotated[bool, "true or false", _AS_TEXT]
Whole = Annotated[int, "a whole number from 0 up", Field(ge=0), _AS_TEXT]
Count = Annotated[int, "a whole number from 1 up", Field(ge=1), _AS_TEXT]
Number = Annotated[float, "a number", Field(allow_inf_nan=False), _AS_TEXT]
Positive = Annotated[float, "a number above 0", Field(gt=0, allow_inf_nan=False), _AS_TEXT]
Share = Annotated[float, "a number above 0 and below 1", Field(gt=0, lt=1), _AS_TEXT]
Options = Annotated[
    Mapping[str, Any], 'a mapping such as "{name: value}"', BeforeValidator(_mapping)
]
# One value stands for a list of one.
Values = Annotated[Sequence[Any], "a list", BeforeValidator(_list)]
Names = Annotated[Sequence[Text], "a list of names", BeforeValidator(_list)]

_adapter = functools.cache(TypeAdapter)


def _required(kind: Any) -> Any:
    """Take the None out of `Share | None`."""
    return get_args(kind)[0] if NoneType in get_args(kind) else kind


def _plain_type(kind: Any) -> Any:
    """Give `int` for `Count`, and `Sequence` for `Names`."""
    annotated = get_args(_required(kind))[0]
    return get_origin(annotated) or annotated


def typed(value: object, kind: Any, name: str) -> Any:
    """Convert a value to one of the types above. With `| None`, an empty value becomes None."""
    if (required := _required(kind)) is not kind and _is_empty(value):
        return None
    try:
        return _adapter(required).validate_python(value, context=name)
    except ValidationError as error:
        cause = error.errors()[0].get("ctx", {}).get("error")
        wanted = [words for words in get_args(required) if isinstance(words, str)][-1]
        message = f"{name} must be {wanted}, not {value!r}."
        raise cause if isinstance(cause, InputError) else InputError(message) from None


def model_entries(value: object, name: str, settings: Sequence[str]) -> list[dict[str, Any]]:
    """Read a list of models, each given alone or as a mapping with `model` and other `settings`."""
    entries = []
    for entry in typed(value, Values, name):
        is_mapping = isinstance(entry, Mapping) or str(entry).lstrip().startswith("{")
        fields = typed(entry, Options, name) if is_mapping else {"model": entry}
        if unexpected := sorted(fields.keys() - {"model", *settings}):
            raise unknown(f"setting in {name}", unexpected[0], ("model", *settings))
        if not fields.get("model"):
            raise InputError(
                f"Each entry of {name} needs a model, as in {{model: NAME}}. "
                f"This one has none: {entry!r}."
            )
        entries.append(fields)
    return entries


def checked(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Check and convert those arguments of a public function that have one of the types above.

    pydantic's `validate_call` would also rebuild the tables and models among the others.
    """
    signature = inspect.signature(function)
    kinds = {
        name: parameter.annotation
        for name, parameter in signature.parameters.items()
        if get_origin(_required(parameter.annotation)) is Annotated
    }

    @functools.wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        for name, kind in kinds.items():
            bound.arguments[name] = typed(bound.arguments[name], kind, name)
        return function(*bound.args, **bound.kwargs)

    # So that help() shows `int`, and not all that is checked.
    plain = {name: _plain_type(kind) for name, kind in kinds.items()}
    shown = [
        parameter.replace(annotation=plain.get(name, parameter.annotation))
        for name, parameter in signature.parameters.items()
    ]
    vars(call)["__signature__"] = signature.replace(parameters=shown)
    return call
