#!python
"""Becomes the tool of this script's name, which lies in the package beside its libraries."""

import os
import signal
import sys
from importlib.util import find_spec

# Importing the package would take longer than most runs of a tool.
package = find_spec("etymon")
name = os.path.basename(os.path.realpath(__file__))
if package is None or package.origin is None:
    sys.exit(f"{name}: error: {sys.executable} does not find the package etymon")
# Python ignores these, and the tool would inherit that.
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
tool = os.path.join(os.path.dirname(package.origin), "_native", "bin", name)
os.execv(tool, [name, *sys.argv[1:]])
