"""Which of a table's columns hold the id, the two sentences and the label."""

from collections.abc import Mapping

from paws_utils._errors import InputError, some, unknown
from paws_utils._tables import Table, parse_labels, parse_numbers

# As PAWS, GLUE, Quora, MRPC and Hugging Face exports name them, in order of preference.
USUAL_NAMES = {
    "id": ("id", "idx", "pair_id", "index", "test_id", "guid"),
    "sentence1": (
        *("sentence1", "question1", "#1 String", "text1", "text_a", "sentence_a"),
        *("sent1", "s1", "q1", "premise"),
    ),
    "sentence2": (
        *("sentence2", "question2", "#2 String", "text2", "text_b", "sentence_b"),
        *("sent2", "s2", "q2", "hypothesis"),
    ),
    "label": (
        *("label", "is_duplicate", "quality", "labels", "gold_label", "gold", "true_label"),
        *("is_paraphrase", "paraphrase", "noisy_label"),
    ),
    "group": (),
}


def expected_names(given: Mapping[str, object]) -> list[str]:
    """List the names that a header of pairs may have, and check the roles that the user gave."""
    for role in given:
        if role not in USUAL_NAMES:
            raise unknown("key in columns", role, USUAL_NAMES)
    usual = (name for names in USUAL_NAMES.values() for name in names)
    return [*usual, *(name for name in given.values() if name and isinstance(name, str))]


def named_column(table: Table, name: object) -> str:
    """Find a column that the user named, or numbered from 1."""
    if found := table.column(str(name), f"column {name}"):
        return found
    raise unknown(f"column in {table.source}", name, table.frame.columns)


def find_columns(table: Table, given: Mapping[str, object]) -> dict[str, str]:
    """Map each role to its column. An id is optional, and a group is used only when named."""
    chosen = {role: named_column(table, name) for role, name in given.items() if name}
    if len(set(chosen.values())) < len(chosen):
        raise InputError(f"columns names one column for two roles: {dict(given)}. Change one.")
    usual = {role: table.column(*names) for role, names in USUAL_NAMES.items()}
    for role, name in (usual if table.has_header else _by_content(table)).items():
        if name and role not in given and name not in chosen.values():
            chosen[role] = name
    if missing := [role for role in ("sentence1", "sentence2", "label") if role not in chosen]:
        example = ", ".join(f"{role}: NAME" for role in missing)
        raise InputError(
            f"{table.source}: cannot tell which column holds {' or '.join(missing)}. Its columns "
            f"are {some(map(repr, table.frame.columns), 12)}. Rename them, or set the parameter "
            f'columns to "{{{example}}}".'
        )
    return {role: chosen[role] for role in USUAL_NAMES if role in chosen}


def _by_content(table: Table) -> dict[str, str | None]:
    """Assign the roles in a file with no header, where only one assignment makes sense."""
    labels, texts = [], []
    for name in table.frame.columns:
        cells = table.frame[name].head(2000)
        cells = cells[cells != ""]
        if parse_labels(cells).isin([0, 1, -1]).mean() > 0.9:
            labels.append(name)
        elif parse_numbers(cells).isna().any():
            texts.append(name)
    first = table.frame.columns[0]
    if len(texts) == 3 and texts[0] == first and not table.frame[first].str.contains(" ").any():
        texts.remove(first)
    if len(labels) == 2 and labels[0] == first and len(table.frame) <= 2:
        labels.remove(first)  # the ids 0 and 1
    roles: dict[str, str | None] = {"label": labels[0]} if len(labels) == 1 else {}
    if len(texts) == 2:
        roles |= {"sentence1": texts[0], "sentence2": texts[1]}
        if first not in (*labels, *texts) and table.frame[first].is_unique:
            roles["id"] = first
    return roles
