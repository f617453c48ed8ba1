"""The title and the main outputs of an executed notebook, which open its report."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from markupsafe import Markup

from paws_utils._core.files import render
from paws_utils._core.folder import NOTEBOOK, read_record


@dataclass(frozen=True)
class Output:
    """A paragraph, a list, a table or a figure. `file` is where a table or a figure is saved."""

    text: str
    html: Markup
    file: str = ""
    is_figure: bool = False

    @property
    def is_warning(self) -> bool:
        """Tell an output of `Report.warn`."""
        return self.text.startswith("Warning: ")


@dataclass(frozen=True)
class Headline:
    """A report's title and its main outputs, each once and in the notebook's order."""

    title: str
    outputs: list[Output]


def find_headline(cells: list[dict[str, Any]]) -> Headline:
    """Gather the outputs that have the tag `headline`, or whose cell has it."""
    title, outputs = "", []
    for cell in cells:
        for stored in cell.get("outputs", []):
            if "data" not in stored or "lab-only" in tags(stored):
                continue
            if "title" in tags(stored):
                title = parse_output(stored).text
            elif "headline" in [*tags(cell), *tags(stored)]:
                outputs.append(parse_output(stored))
    return Headline(title, list(dict.fromkeys(outputs)))


def read_headline(folder: Path) -> Headline:
    """Give the headline of the finished run in a folder."""
    return find_headline(read_record(folder / NOTEBOOK).get("cells", []))


def tags(cell_or_output: dict[str, Any]) -> list[str]:
    """List the tags in the metadata of a cell or of an output."""
    return list(cell_or_output.get("metadata", {}).get("tags", []))


def parse_output(stored: dict[str, Any]) -> Output:
    """Read an output as a notebook stores it."""
    text, html, png = (
        "".join(stored["data"].get(kind, "")) for kind in ("text/plain", "text/html", "image/png")
    )
    if not png:
        markup = Markup(html) if html else Markup("<pre>{}</pre>").format(text)
        return Output(text, markup, stored["metadata"].get("file", ""))
    image = stored["metadata"].get("image/png", {})
    file = image.get("file", "")
    html = render(
        "figure.html", png=png.strip(), alt=text, width=image.get("width"), href=quote(file)
    )
    return Output(text, Markup(html), file, is_figure=True)
