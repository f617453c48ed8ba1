"""The mark on a sheet of drawn pairs, which keeps it from passing as a random sample."""

from paws_utils._core.errors import InputError
from paws_utils.pairs._split import Split

# Every row's `drawn_by` names the notebook that drew it, and the key of its draw.
DRAW_MARK = r"^(?P<notebook>\w+) (?P<key>[0-9a-f]{8})$"


def refuse_drawn(split: Split) -> Split:
    """Return the split, unless its pairs were drawn by score for people to label."""
    if "drawn_by" not in split.pairs:
        return split
    notebooks = split.pairs["drawn_by"].str.extract(DRAW_MARK)["notebook"].dropna()
    if notebooks.empty:
        return split
    raise InputError(
        f"{split.name} was drawn by score and is not a random sample, so plain figures from it "
        f"would be wrong. {notebooks.iloc[0]} weighs its labels: run that on all the pairs that "
        "they were drawn from, with this sheet in its output_dir."
    )
