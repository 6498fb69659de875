"""`python -m contour_localiser` is the `contour-localiser` command."""

import sys

from contour_localiser.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
