"""What every kind of model is given when it is loaded: the split, training pairs and options."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, TypeVar, get_args

from pydantic import BeforeValidator

from paws_utils._core.checks import Flag, Text, Values, typed
from paws_utils._core.errors import unknown
from paws_utils.pairs import Split, load_entries, load_training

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


@dataclass(frozen=True)
class CommonOptions:
    """The options that any model takes."""

    drop_overlap: Flag = True
    evaluate_on: Values = ()
    trained_on: Text = ""


@dataclass(frozen=True)
class NoOptions:
    """For a model that has only the common options."""


COMMON_OPTIONS = [field.name for field in fields(CommonOptions)]


@dataclass
class Context:
    """The arguments of `load_scorer`. `split` is None where no split is being evaluated."""

    model_name: str
    split: Split | None
    train: Sequence[Any]
    options: Mapping[str, Any]
    data_dir: str | Path
    seed: int
    as_index: bool = False
    # The pairs that the model asked to learn from, if it did.
    training: Split | None = None

    @property
    def common(self) -> CommonOptions:
        return read_options(CommonOptions, self.options, self.model_name, also_known=self.options)

    def read_options(self, record: type[Record]) -> Record:
        """Read the model's options into its dataclass, and refuse any that it does not have."""
        return read_options(record, self.options, self.model_name, also_known=COMMON_OPTIONS)

    def load_training(self) -> Split:
        """Load `train`, less the pairs that share a sentence with an evaluated split.

        From this call on, the model counts as trained on those pairs.
        """
        self.training = load_training(
            self.train,
            self.split,
            self.data_dir,
            drop_overlap=self.common.drop_overlap,
            others=load_entries(self.common.evaluate_on, self.data_dir, "evaluate_on", ""),
        )
        return self.training
