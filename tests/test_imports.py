"""The direction of imports, as docs/development.md draws it."""

import ast
from pathlib import Path

import paws_utils

PACKAGE = Path(paws_utils.__file__).parent
# From the top down. A package imports only from the rows below its own.
ROWS = [
    "__init__ __main__",
    "_runner diagnosis audit",
    "metrics finetune indices challenge mining",
    "scorers",
    "pairs ratings _text_indices",
    "report _tables _stats",
    "_core",
]
ROW_OF = {name: row for row, names in enumerate(ROWS) for name in names.split()}


def is_only_for_types(node):
    return isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"


def own_imports(file):
    """Yield the dotted path of each name that a file imports from the kit, less `paws_utils`."""
    tree = ast.parse(file.read_text())
    tree.body = [node for node in tree.body if not is_only_for_types(node)]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{file} has a relative import"
            start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                top, *path = (start + alias.name).split(".")
                if top == "paws_utils" and path != ["__version__"]:
                    yield path


def test_imports_lead_down_and_never_into_private_modules():
    faults, seen = [], 0
    for file in PACKAGE.rglob("*.py"):
        own = file.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for package, *inside in own_imports(file):
            seen += 1
            upwards = ROW_OF.get(package, 0) <= ROW_OF[own]
            # Fine-tuning trains the very models that the scorers load, with the same code.
            is_friend = (own, package) == ("finetune", "scorers")
            is_private = any(part.startswith("_") for part in inside) and not is_friend
            if package != own and (upwards or is_private):
                faults.append(f"{file.relative_to(PACKAGE)}: {'.'.join([package, *inside])}")
    assert seen > 100
    assert not faults
