"""The ``torch_fn`` of each call, which export records and Dynamo does not."""

from __future__ import annotations

import operator
from collections import Counter

import torch
from torch.fx import Graph, Node

# The operators that reach a method of another name.
_METHODS = {
    "truediv": "div",
    "iadd": "add_",
    "isub": "sub_",
    "imul": "mul_",
    "itruediv": "div_",
    "mod": "remainder",
}


def label_calls(graph: Graph) -> None:
    """Tracing hands the label of a call on to the ATen nodes that it becomes."""
    counts: Counter[str] = Counter()
    for node in graph.nodes:
        function = _find_function(node)
        if name := getattr(function, "__name__", None):
            counts[name] += 1
            node.meta["torch_fn"] = (f"{name}_{counts[name]}", f"{type(function).__name__}.{name}")


def _find_function(node: Node) -> object:
    if node.op == "call_method":
        return getattr(torch.Tensor, str(node.target), None)
    if node.op != "call_function":
        return None
    name = getattr(node.target, "__name__", "")
    if getattr(operator, name, None) is not node.target:
        return node.target
    method = getattr(torch.Tensor, _METHODS.get(name, name), None)
    return method or getattr(torch.Tensor, f"__{name.rstrip('_')}__", None)
