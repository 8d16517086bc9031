"""``python -m etymon``."""

import sys

from etymon._cli import main

sys.exit(main())
