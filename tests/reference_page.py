"""Builds docs/reference.md from the docstrings. `make reference` runs this."""

import importlib
import inspect
import pkgutil
from pathlib import Path

import paws_utils

PAGE = Path(__file__).resolve().parents[1] / "docs" / "reference.md"
PUBLIC = ["paws_utils"] + [
    f"paws_utils.{module.name}"
    for module in pkgutil.iter_modules(paws_utils.__path__)
    if not module.name.startswith("_")
]
OPENING = """# Reference

These are the public names, each with the first sentence of its docstring. `help` has the rest: a
function's parameters, mostly with an example, and a class's attributes.

```python
import paws_utils as paws

help(paws.evaluate)
```

A program that is written against these names, the command's flags or the notebooks' parameters
keeps working in later releases, unless [the changelog](../CHANGELOG.md) gives an upgrade step.
Everything else may change.

- A function that takes a table's path also takes a DataFrame.
- Most results carry `notes`, which say what was done, and `warnings`, which say what may make a
  figure wrong.
- Every `plot_*` function returns a pyplot `Figure`, whose `get_label()` is its alt text. To draw
  into a figure of your own, pass `ax=`, with one Axes for each panel.

<!-- `make reference` writes this page from the docstrings. -->
"""
CONSTANTS = {"__version__": "The kit's version.", "RULES": "Each rule of a challenge set, by name."}


def first_sentence(item):
    paragraph = " ".join(inspect.getdoc(item).split("\n\n")[0].split())
    return paragraph.split(". ")[0].removesuffix(".").replace("|", r"\|") + "."


def row(name, item):
    return f"| `{name}` | {CONSTANTS.get(name) or first_sentence(item)} |"


def build():
    sections = [OPENING]
    for module in map(importlib.import_module, PUBLIC):
        rows = [row(name, getattr(module, name)) for name in sorted(module.__all__, key=str.lower)]
        table = "\n".join(["| Name | What it does |", "|---|---|", *rows])
        sections.append(f"## `{module.__name__}`\n\n{first_sentence(module)}\n\n{table}\n")
    return "\n".join(sections)


if __name__ == "__main__":
    PAGE.write_text(build(), encoding="utf-8")
