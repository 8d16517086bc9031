"""A graph with symbolic sizes, fixed to those of one call."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch._subclasses import FakeTensorMode
from torch.fx import Graph, GraphModule, Interpreter, Node
from torch.fx.experimental.symbolic_shapes import ShapeEnv
from torch.utils import _pytree

from etymon._errors import EtymonError
from etymon._frontend.symbols import SCALARS
from etymon._frontend.threads import tracing_alone


def fix_shapes(module: GraphModule, values: Sequence[Any]) -> Graph:
    """Copies the graph for placeholders of these ``values``, with sizes as numbers."""
    mode = FakeTensorMode(shape_env=ShapeEnv(), static_shapes=True, allow_non_fake_inputs=True)
    interpreter = Interpreter(module, garbage_collect_values=False)
    try:
        with tracing_alone(), mode:
            interpreter.run(*_pytree.tree_map_only(torch.Tensor, mode.from_tensor, list(values)))
    except (RuntimeError, AssertionError, IndexError) as error:
        reason = str(error).partition("\n")[0]
        raise EtymonError(f"the model does not take inputs of these shapes: {reason}") from error
    graph = Graph()
    copies: dict[Node, Any] = {}
    for node in module.graph.nodes:
        value = interpreter.env.get(node)
        is_size = isinstance(node.meta.get("val"), SCALARS) and not isinstance(value, SCALARS)
        if is_size and node.op == "call_function":
            copies[node] = value
            continue
        copy = copies[node] = graph.node_copy(node, copies.__getitem__)
        copy.name = node.name  # Copying renames a node such as `input`.
        if "val" in node.meta:
            copy.meta["val"] = value
    return graph
