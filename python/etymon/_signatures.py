"""Reads the signature of a function of the user's."""

import inspect
import sys
from collections.abc import Callable
from typing import Any


def read_signature(function: Callable[..., Any]) -> inspect.Signature:
    """Python 3.14 evaluates annotations only now, and they may use names that are not defined."""
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        return inspect.signature(function, annotation_format=Format.FORWARDREF)
    return inspect.signature(function)
