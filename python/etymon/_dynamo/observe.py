"""What Dynamo knows of a frame when it calls a bytecode hook."""

from __future__ import annotations

import logging
import sys
import traceback
from types import CodeType

from torch._dynamo.convert_frame import compile_lock, register_bytecode_hook
from torch._dynamo.output_graph import OutputGraph
from torch.fx import GraphModule

from etymon._dynamo.guards import Guards
from etymon._dynamo.result import CaptureResult
from etymon._dynamo.store import STORE_KEY

__all__ = ["compile_lock", "observe", "register_bytecode_hook"]


def observe(original: CodeType, rewritten: CodeType) -> CaptureResult:
    """Must be called from a bytecode hook. It changes nothing, and keeps no tensor."""
    try:
        return _read(original, rewritten, _find_output())
    except Exception:
        # Dynamo's insides may differ in a later torch, and the user's compile must go on.
        logging.getLogger("etymon").exception("only the code of %s is recorded", original.co_name)
        return CaptureResult(original, rewritten, {}, None, None, Guards(original, None), None)


def _read(original: CodeType, rewritten: CodeType, output: OutputGraph) -> CaptureResult:
    # A graph gets a module only when it goes to the backend.
    module = output.graph.owning_module
    return CaptureResult(
        original_code=original,
        dynamo_code=rewritten,
        fn_globals=output.global_scope,
        graph_source=None if module is None else _print_graph(module),
        graph_break_reason=_describe_break(output),
        _guards=Guards(original, output),
        _store=None if module is None else module.meta.get(STORE_KEY),
    )


def _find_output() -> OutputGraph:
    """A hook is given only the two code objects. The rest is in a variable of its caller."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    caller = next(x for x in frames if x.f_globals is register_bytecode_hook.__globals__)
    return next(value for value in caller.f_locals.values() if type(value) is OutputGraph)


def _print_graph(module: GraphModule) -> str:
    try:
        return str(module.print_readable(print_output=False))
    except Exception:
        # A backend may have left the graph in any state.
        return str(module.graph)


def _describe_break(output: OutputGraph) -> str | None:
    cause = getattr(output, "compile_subgraph_reason", None)
    if cause is None or not cause.graph_break:
        return None
    places = [f"{frame.filename}:{frame.lineno}: " for frame in cause.user_stack or ()]
    reason = str(cause.reason).strip()
    if reason.startswith("generic_jump"):
        reason = f"Data-dependent branching ({reason})"
    return "".join(places[-1:]) + reason
