"""Tensors that a model writes out inside a branch or a loop, as with ``torch.tensor(0)``.

Export leaves them in the subgraph, where decomposition fails on them. As operands they work.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch._guards import detect_fake_mode
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind, InputSpec, TensorArgument
from torch.fx import GraphModule, Node

from etymon._frontend.blocks import CONTROL_FLOW, list_subgraphs


def has_inner_literals(program: ExportedProgram) -> bool:
    return any(map(_list_literals, list_subgraphs(program.graph_module)))


def lift_literals(program: ExportedProgram) -> None:
    """Makes each a constant of the whole program, which its branch or loop takes."""
    specs = program.graph_signature.input_specs
    placeholders = program.graph.find_nodes(op="placeholder")
    mode = detect_fake_mode([node.meta.get("val") for node in placeholders])
    assert mode is not None

    def add_constant(tensor: torch.Tensor) -> Node:
        kinds = [spec.kind for spec in specs]
        at = kinds.index(InputKind.USER_INPUT) if InputKind.USER_INPUT in kinds else len(kinds)
        name = f"lifted_tensor_inner_{len(specs)}"
        node = _add_placeholder(program.graph_module, at, f"c_{name}")
        node.meta["val"] = mode.from_tensor(tensor, static_shapes=True)
        specs.insert(at, InputSpec(InputKind.CONSTANT_TENSOR, TensorArgument(node.name), name))
        program.constants[name] = tensor
        return node

    _pass_inward(program.graph_module, add_constant)


def _pass_inward(module: GraphModule, get_outer: Callable[[torch.Tensor], Node]) -> None:
    """``get_outer`` gives a node of ``module`` that has a tensor's value."""
    literals = _list_literals(module)
    for node in literals:
        node.replace_all_uses_with(get_outer(getattr(module, str(node.target))))
        module.graph.erase_node(node)
    for name in {str(node.target) for node in literals}:
        delattr(module, name)
    for call in [node for node in module.graph.nodes if node.target in CONTROL_FLOW]:
        names = [x.target for x in call.args if isinstance(x, Node) and x.op == "get_attr"]
        bodies: list[Any] = [module.get_submodule(str(name)) for name in names]
        for body in bodies:
            _pass_inward(body, _make_operand(call, bodies, body, get_outer))
        for body in bodies:
            body.recompile()
    module.recompile()


def _make_operand(
    call: Node,
    bodies: list[GraphModule],
    body: GraphModule,
    get_outer: Callable[[torch.Tensor], Node],
) -> Callable[[torch.Tensor], Node]:
    def get_inner(tensor: torch.Tensor) -> Node:
        outer = get_outer(tensor)
        operands: Any = call.args[-1]
        call.update_arg(len(call.args) - 1, (*operands, outer))
        added = [_add_placeholder(each, None, outer.name) for each in bodies]
        for node in added:
            node.meta["val"] = outer.meta["val"]
        return added[bodies.index(body)]

    return get_inner


def _add_placeholder(module: GraphModule, at: int | None, name: str) -> Node:
    """Adds it as number ``at``, or as the last."""
    nodes = list(module.graph.nodes)
    count = len(module.graph.find_nodes(op="placeholder"))
    with module.graph.inserting_before(nodes[count if at is None else at]):
        return module.graph.placeholder(name)


def _list_literals(module: GraphModule) -> list[Node]:
    attributes = module.graph.find_nodes(op="get_attr")
    return [x for x in attributes if isinstance(getattr(module, str(x.target), None), torch.Tensor)]
