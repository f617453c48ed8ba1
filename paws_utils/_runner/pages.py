"""Write a study's pages without losing what somebody wrote in them.

Each page carries a digest of its own text, which tells whether it is as the runner left it.
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from paws_utils._core.files import write_files
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.folder import NOTEBOOK, REPORT, digest, read_record
from paws_utils._core.saving import keep_in_earlier, without_notice

INDEX, INDEX_NOTEBOOK, FAILED_NOTEBOOK = "index.html", "index.ipynb", "failed.ipynb"
Notebook = dict[str, Any]

_SIGNATURE = re.compile(rb"<!-- Paws Eval (\w+) -->\s*\Z")
# Release 0.1.0 kept the pages' digests, and each run's key, in files of their own.
_OLD_DIGESTS, _OLD_KEY = ".pages.json", ".stamp.json"


def write_pages(folder: Path, pages: Mapping[str, str | Notebook | None]) -> Path | None:
    """Write HTML pages and notebooks, and remove those given as None.

    One that is not as the runner left it moves to earlier/, and that folder is returned.
    """
    old = {name: (folder / name).read_bytes() for name in pages if (folder / name).is_file()}
    old_digests = read_record(folder / _OLD_DIGESTS)
    edited = {name: page for name, page in old.items() if _is_edited(page, old_digests.get(name))}
    earlier = keep_in_earlier(folder, "edited", edited)
    new = {name: _signed(page) for name, page in pages.items() if page is not None}
    write_files({folder / name: page for name, page in new.items()})
    for name in old.keys() - new.keys():
        (folder / name).unlink()
    if REPORT in new or INDEX in new:
        for name in (_OLD_DIGESTS, _OLD_KEY):
            (folder / name).unlink(missing_ok=True)
    return earlier


def has_reports(folder: Path) -> bool:
    """Tell whether a run's report is there and up to date, and its notebook has its outputs."""
    page, notebook = folder / REPORT, read_record(folder / NOTEBOOK)
    saved_outputs = notebook.get("metadata", {}).get("paws_eval", {}).get("outputs")
    return (
        page.is_file()
        and without_notice(page.read_bytes()) == page.read_bytes()
        and saved_outputs == _count_outputs(notebook)
    )


def _signed(page: str | Notebook) -> str:
    if isinstance(page, str):
        return f"{page}<!-- Paws Eval {digest(page.encode())} -->\n"
    signature = {"digest": _cells_digest(page), "outputs": _count_outputs(page)}
    metadata = {**page["metadata"], "paws_eval": signature}
    return json.dumps({**page, "metadata": metadata}, indent=1) + "\n"


def _is_edited(page: bytes, old_digest: str | None) -> bool:
    page = without_notice(page)
    if signature := _SIGNATURE.search(page):
        return signature[1].decode() != digest(page[: signature.start()])
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        notebook = json.loads(page)
        known = notebook["metadata"].get("paws_eval", {}).get("digest", old_digest)
        return bool(known != _cells_digest(notebook))
    return digest(page) != old_digest


def _cells_digest(notebook: Notebook) -> str:
    """JupyterLab saves a notebook that was only looked at, so only the cells' text counts."""
    return fingerprint(["".join(cell["source"]) for cell in notebook["cells"]])


def _count_outputs(notebook: Notebook) -> int:
    return sum(len(cell.get("outputs", [])) for cell in notebook.get("cells", []))
