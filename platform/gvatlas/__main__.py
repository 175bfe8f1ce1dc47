"""`python -m gvatlas`, which is the `gvatlas` command."""

import sys

from gvatlas.cli import main

sys.exit(main())
