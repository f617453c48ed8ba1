"""Do the indices scale with the number of pairs, and what does the Entailer add to parsing?

usage: python benchmarks/indices.py DATA_DIR
"""

import sys

import pandas as pd

from paws_utils._text_indices import entailer
from paws_utils._text_indices.entailer import load_wordnet
from paws_utils.indices import compute_indices
from paws_utils.pairs import load_pairs
from timing import median_seconds

SMALL, LARGE, PARSED = 2_000, 20_000, 1_000
SPLITS = (("paws_wiki", "dev"), ("paws_wiki", "test"), ("paws_qqp", "train"))


def main(data_dir: str) -> bool:
    """Print each ratio beside its limit, and say whether all are within it."""
    pairs = pd.concat(load_pairs(dataset, split, data_dir).pairs for dataset, split in SPLITS)
    # Shuffled, so that both sizes hold the same mix of texts.
    items = pairs.sample(LARGE, random_state=0, ignore_index=True)
    items = items.rename(columns={"sentence1": "target", "sentence2": "response"})
    seconds = median_seconds(
        {
            "small": lambda: compute_indices(items[:SMALL], entailer=False),
            "large": lambda: compute_indices(items, entailer=False),
        },
        repeats=3,
    )
    targets, responses = (items[side][:PARSED].tolist() for side in ("target", "response"))
    texts, parser = sorted({*targets, *responses}), entailer.load_parser()
    seconds |= median_seconds(
        {
            "parser": lambda: sum(1 for _ in parser.pipe(texts, batch_size=entailer.BATCH)),
            "entailer": lambda: entailer.entailer_indices(targets, responses),
            "wordnet": lambda: entailer.entailer_indices(targets, responses, load_wordnet(True)),
        },
        repeats=3,
    )
    ratios = (
        (f"{LARGE:,} pairs against {SMALL:,}, all but the Entailer", "large", "small", 10),
        (f"The Entailer against its parser, {PARSED:,} pairs", "entailer", "parser", 1.5),
        ("The same with WordNet, its loading included", "wordnet", "parser", 1.5),
    )
    for name, above, below, limit in ratios:
        ratio = seconds[above] / seconds[below]
        print(
            f"{name}: {seconds[above]:.2f} s / {seconds[below]:.2f} s = {ratio:.2f} (limit {limit})"
        )
    return all(seconds[above] <= limit * seconds[below] for _, above, below, limit in ratios)


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
