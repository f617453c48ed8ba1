"""`python -m paws_utils` is `paws-eval`."""

import sys

from paws_utils._runner.cli import main

if __name__ == "__main__":
    sys.exit(main())
