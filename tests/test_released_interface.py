"""Today's interface still takes every call that release 0.1.0 took."""

import ast
import importlib
import inspect
import re
import subprocess
import sys

import papermill
import pytest
import yaml

from paws_utils.report import Report
from support import ROOT

RELEASED = yaml.safe_load((ROOT / "tests" / "released" / "interface.yaml").read_text())
POSITIONAL = ("positional_only", "positional_or_keyword")


def parameters(function):
    """Give each parameter as [name, kind], and its default's repr if it has one."""
    return [
        [name, found.kind.name.lower()]
        + ([] if found.default is found.empty else [repr(found.default)])
        for name, found in inspect.signature(function).parameters.items()
    ]


def attributes(cls):
    fields = [name for base in cls.__mro__ for name in inspect.get_annotations(base)]
    return {*dir(cls), *fields}


def usage(command):
    """Give the number of values that each flag takes, and the number of required words."""
    words = command.split()
    ask = [sys.executable, "-m", "paws_utils", *words[1:], "--help"]
    shown = subprocess.run(ask, capture_output=True, text=True, check=True).stdout
    line = " ".join(shown.split("\n\n")[0].split())
    flags = re.findall(r"(?<=[\[ ])(--?[a-z][\w-]*)([^]|]*)", line)
    required = re.sub(r"\[.*?\]", "", line).split()[1 + len(words) :]
    return {flag: len(values.split()) for flag, values in flags}, len(required)


def notebook_defaults(path):
    found = papermill.inspect_notebook(path)
    return {name: repr(ast.literal_eval(entry["default"])) for name, entry in found.items()}


def assert_takes_the_same_calls(function, released):
    today = {name: (kind, default) for name, kind, *default in parameters(function)}
    names = [name for name, *_ in released]
    assert [name for name in today if name in names] == names
    for position, (name, kind, *default) in enumerate(released):
        assert today[name][0] in (kind, "positional_or_keyword"), name
        assert not default or today[name][1] == default, name
        assert kind not in POSITIONAL or list(today)[position] == name
    for name, (kind, default) in today.items():
        assert name in names or default or kind.startswith("var_"), f"{name} is new and required"


def public(path):
    module, name = path.rsplit(".", 1)
    return getattr(importlib.import_module(module), name)


@pytest.mark.parametrize("module", RELEASED["names"])
def test_a_module_keeps_its_names(module):
    today = importlib.import_module(module)
    for name in RELEASED["names"][module]:
        assert name in today.__all__
        assert hasattr(today, name)


@pytest.mark.parametrize("path", RELEASED["functions"])
def test_a_function_takes_the_same_calls(path):
    assert_takes_the_same_calls(public(path), RELEASED["functions"][path])


@pytest.mark.parametrize("path", RELEASED["classes"])
def test_a_class_keeps_its_constructor_attributes_and_methods(path):
    cls, released = public(path), RELEASED["classes"][path]
    assert set(released["bases"]) <= {base.__name__ for base in cls.__mro__}
    assert set(released["attributes"]) <= attributes(cls)
    for name, signature in released["methods"].items():
        assert_takes_the_same_calls(getattr(cls, name), signature)


def test_a_report_keeps_the_attributes_that_its_constructor_sets(tmp_path):
    report = Report(tmp_path)
    assert (report.folder, report.warnings) == (tmp_path, [])


@pytest.mark.parametrize("command", RELEASED["commands"])
def test_the_command_keeps_its_flags(command):
    flags, required = usage(command)
    assert RELEASED["commands"][command]["flags"].items() <= flags.items()
    assert required <= RELEASED["commands"][command]["required"]


@pytest.mark.parametrize("name", RELEASED["notebooks"])
def test_a_notebook_keeps_its_parameters_and_defaults(name):
    today = notebook_defaults(ROOT / "notebooks" / f"{name}.ipynb")
    released = RELEASED["notebooks"][name]
    assert {key: today.get(key) for key in released} == released
