"""Whole Python stacks for FX nodes.

Default export keeps only the frames named ``forward``. A torch function mode sees every
call, and annotates the nodes that it makes; annotations survive decomposition.
"""

from __future__ import annotations

import linecache
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType
from typing import Any, TypeAlias

import torch
from torch.fx import traceback as fx_traceback
from torch.overrides import TorchFunctionMode

from etymon import _decorate
from etymon._frontend.blocks import interpret, list_subgraphs

Call: TypeAlias = Callable[[Callable[..., Any], tuple[Any, ...], dict[str, Any]], Any]
STACK_KEY = "etymon.stack_trace"
TORCH_ROOT = os.path.dirname(torch.__file__) + os.sep
_LAYERS_ROOT = os.path.join(TORCH_ROOT, "nn", "modules", "")
_MODULE_PLUMBING = os.path.join(_LAYERS_ROOT, "module.py")
OWN_ROOT = os.path.dirname(__file__) + os.sep


def _is_shown(file: str) -> bool:
    """Of torch's frames, those of its layers tell something; dispatch and tracing do not."""
    if file.startswith(TORCH_ROOT):
        return file.startswith(_LAYERS_ROOT) and file != _MODULE_PLUMBING
    return not file.startswith((OWN_ROOT, "<eval_with_key>")) and file != _decorate.__file__


class _FrameRecorder(TorchFunctionMode):
    def __init__(self, outside: FrameType, call: Call) -> None:
        super().__init__()
        self._outside = outside
        self._call = call

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: object,
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        # Dynamo, which traces the branches of torch.cond and the like, cannot read frames.
        if torch.compiler.is_dynamo_compiling():
            return func(*args, **(kwargs or {}))
        # The nodes of the graphs that Dynamo made of those branches have the user's lines.
        branches = [each for each in args if isinstance(each, torch.fx.GraphModule)]
        inner = [graph for each in branches for graph in list_subgraphs(each)]
        with fx_traceback.annotate({STACK_KEY: self._format_stack()}), interpret(branches + inner):
            return self._call(func, args, kwargs or {})

    def _format_stack(self) -> str:
        entries = []
        frame = sys._getframe().f_back
        while frame is not None and frame is not self._outside:
            code, line = frame.f_code, frame.f_lineno
            if _is_shown(code.co_filename):
                text = linecache.getline(code.co_filename, line, frame.f_globals).strip()
                header = f'File "{code.co_filename}", line {line}, in {code.co_name}'
                entries.append(f"{header}\n    {text}")
            frame = frame.f_back
        return "\n".join(reversed(entries))


@contextmanager
def record_frames(model: torch.nn.Module, call: Call) -> Iterator[None]:
    """Annotates each node that export makes for ``model`` with its stack, under STACK_KEY.

    Each of its calls of a torch function is made through ``call``.
    """
    # Export hides the modes entered outside it, so hooks enter this one inside.
    mode = ExitStack()
    depth = 0
    thread = threading.get_ident()

    def enter(*_: object) -> None:
        nonlocal depth
        if threading.get_ident() == thread:
            depth += 1
            if depth == 1:
                mode.enter_context(_FrameRecorder(sys._getframe(1), call))

    def leave(*_: object) -> None:
        nonlocal depth
        if threading.get_ident() == thread:
            depth -= 1
            if depth == 0:
                mode.close()

    linecache.checkcache()
    # Under export no hook runs after a forward that raises, so the mode is also left here.
    with (
        fx_traceback.preserve_node_meta(),
        mode,
        model.register_forward_pre_hook(enter, prepend=True),
        model.register_forward_hook(leave),
    ):
        yield
