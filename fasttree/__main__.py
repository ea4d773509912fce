"""`python -m fasttree`."""

import sys

from fasttree._cli import main

if __name__ == "__main__":
    sys.exit(main())
