"""Etymon: which line of a PyTorch model made this TOSA op?

Importing the package does not import torch.
"""

from etymon import compat, profiler
from etymon._api import capture, get_num_threads, load, set_num_threads
from etymon._cache import cache_info
from etymon._comparison.finder import NodesFrom
from etymon._comparison.result import Comparison
from etymon._decompiler import decompile
from etymon._deployment import Deployment
from etymon._deployment.hook import record_export
from etymon._diff import Diff, diff
from etymon._diverge import diverge
from etymon._dynamo.session import CaptureSession
from etymon._errors import EtymonError, UnsupportedOpError
from etymon._npu.estimate import Estimate
from etymon._origin import Frame, Op, Origin
from etymon._profile import Profile
from etymon._program import Divergence, Program
from etymon._quantized.entry import compare
from etymon._snippets.explanation import Explanation
from etymon._snippets.inline import inline
from etymon._snippets.jit import jit
from etymon._snippets.timing import timeit

__all__ = [
    "CaptureSession",
    "Comparison",
    "Deployment",
    "Diff",
    "Divergence",
    "Estimate",
    "EtymonError",
    "Explanation",
    "Frame",
    "NodesFrom",
    "Op",
    "Origin",
    "Profile",
    "Program",
    "UnsupportedOpError",
    "cache_info",
    "capture",
    "compare",
    "compat",
    "decompile",
    "diff",
    "diverge",
    "get_num_threads",
    "inline",
    "jit",
    "load",
    "profiler",
    "record_export",
    "set_num_threads",
    "timeit",
]
