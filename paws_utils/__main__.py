"""`python -m paws_utils` is `paws-eval`."""

import sys

from paws_utils._runner.cli import main

sys.exit(main())
