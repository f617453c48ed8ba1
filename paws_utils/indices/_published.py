"""The results of the User-Language Paraphrase Challenge, as its paper prints them."""

import pandas as pd

from paws_utils._core.paths import PACKAGE
from paws_utils.indices._correlations import top_five
from paws_utils.indices._gold_table import GoldTable


def published_tables(gold: GoldTable) -> dict[str, pd.DataFrame]:
    """Return the paper's Tables 7 and 8 by file name, or nothing if `gold` has another rubric."""
    if gold.rubric.name != "ulpc":
        return {}
    correlations = pd.read_csv(PACKAGE / "published" / "ulpc_table7_index_correlations.csv")
    classes = pd.read_csv(PACKAGE / "published" / "ulpc_table8_classification.csv")
    return {
        "published_table7": top_five(correlations, decimals=2),
        "published_table8": classes.drop(columns="rank").map(
            lambda cell: f"{cell:.2f}" if isinstance(cell, float) else cell
        ),
    }
