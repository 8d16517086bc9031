"""The bodies of ``no_grad`` and ``autocast`` blocks, which export moves into subgraphs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from torch.fx import GraphModule, Interpreter, Node
from torch.nn import Module

_WRAPPERS = ("wrap_with_set_grad_enabled", "wrap_with_autocast")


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


@contextmanager
def interpret_blocks(module: Module) -> Iterator[None]:
    """Keeps the metadata of the nodes in blocks while ``module`` is traced again.

    Tracing copies metadata from the node being interpreted. Left alone, it runs a block's
    generated code instead, and all its nodes get lines of that code.
    """
    with ExitStack() as undo:
        for body in FlatGraph(module).bodies if isinstance(module, GraphModule) else ():
            if "forward" not in vars(body):
                vars(body)["forward"] = Interpreter(body).run
                undo.callback(vars(body).pop, "forward")
        yield
