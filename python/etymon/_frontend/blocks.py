"""What export moves into subgraphs: ``no_grad`` and ``autocast`` blocks, branches and loops."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

import torch
from torch.fx import GraphModule, Interpreter, Node
from torch.nn import Module

_WRAPPERS = ("wrap_with_set_grad_enabled", "wrap_with_autocast")
CONTROL_FLOW = (torch.ops.higher_order.cond, torch.ops.higher_order.while_loop)


class FlatGraph:
    """The nodes of a graph in order, with the nodes of each block in the block's place."""

    def __init__(self, module: GraphModule) -> None:
        self.nodes: list[Node] = []
        self.bodies: list[GraphModule] = []
        # The nodes that only carry a value into or out of a block, each with that value.
        self.aliases: dict[Node, Node] = {}
        self._add(module)

    def _add(self, module: GraphModule) -> None:
        for node in module.graph.nodes:
            if getattr(node.target, "__name__", None) not in _WRAPPERS:
                self.nodes.append(node)
                continue
            name, *operands = (argument for argument in node.args if isinstance(argument, Node))
            body = getattr(module, str(name.target))
            self.bodies.append(body)
            self.aliases.update(zip(body.graph.find_nodes(op="placeholder"), operands, strict=True))
            results = body.graph.output_node().args[0]
            self.aliases.update((user, results[user.args[1]]) for user in node.users)
            self._add(body)


def list_subgraphs(module: Module) -> list[GraphModule]:
    inner = list(module.modules())[1:] if isinstance(module, GraphModule) else []
    return [each for each in inner if isinstance(each, GraphModule)]


@contextmanager
def interpret(bodies: Iterable[GraphModule]) -> Iterator[None]:
    """Keeps the metadata of the nodes of ``bodies`` while they are traced again.

    Tracing copies metadata from the node being interpreted. Left alone, it runs a subgraph's
    generated code instead, and all its nodes get lines of that code.
    """
    with ExitStack() as undo:
        for body in bodies:
            if "forward" not in vars(body):
                vars(body)["forward"] = Interpreter(body).run
                undo.callback(vars(body).pop, "forward")
        yield


def interpret_blocks(module: Module) -> AbstractContextManager[None]:
    return interpret(list_subgraphs(module))
