"""Etymon: which line of a PyTorch model made this TOSA op?

Importing the package does not import torch.
"""

from etymon._api import capture, get_num_threads, load, set_num_threads
from etymon._decompiler import decompile
from etymon._errors import EtymonError, UnsupportedOpError
from etymon._origin import Frame, Op, Origin
from etymon._program import Program

__all__ = [
    "EtymonError",
    "Frame",
    "Op",
    "Origin",
    "Program",
    "UnsupportedOpError",
    "capture",
    "decompile",
    "get_num_threads",
    "load",
    "set_num_threads",
]
