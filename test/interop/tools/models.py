"""Builds the models that the other tools lower."""

import importlib
import sys
from pathlib import Path


def load_model(name):
    """Calls FILE.py:FUNCTION, which returns a module and its arguments."""
    file, _, function = name.rpartition(":")
    path = Path(file).resolve()
    sys.path.insert(0, str(path.parent))
    return getattr(importlib.import_module(path.stem), function)()
