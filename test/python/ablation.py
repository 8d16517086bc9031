"""The plain way to find the worst quantizer, in PyTorch alone: run the whole model for each."""

import torch
from torch import fx


def sqnr(references, actuals):
    wanted, got = (
        torch.cat([x.flatten() for x in each]).double() for each in (references, actuals)
    )
    return float(10 * torch.log10(wanted.square().sum() / (wanted - got).square().sum()))


def is_op(node, prefix):
    return str(node.target).startswith(f"quantized_decomposed.{prefix}")


def keep_only(module, kept):
    """Returns a copy of ``module`` without the quantizers whose names are not in ``kept``."""
    graph = fx.Graph()
    graph.output(graph.graph_copy(module.graph, {}))
    for node in graph.nodes:
        if is_op(node, "dequantize") and node.args[0].name not in kept:
            node.replace_all_uses_with(node.args[0].args[0])
    graph.eliminate_dead_code()
    return fx.GraphModule(module, graph)


@torch.no_grad()
def ablate(module, samples):
    """Returns (SQNR, part, node) for each quantizer alone, the worst first.

    ``module`` comes from ``convert_pt2e(..., fold_quantize=False)``, which keeps float weights.
    The node is the one that reads the weights, or that makes the activation.
    """
    groups = {}
    for node in module.graph.nodes:
        if is_op(node, "quantize"):
            (reader, *_) = next(iter(node.users)).users
            is_weight = node.args[0].op == "get_attr"
            key = ("weights", reader) if is_weight else ("activations", node.args[0])
            groups.setdefault(key, set()).add(node.name)

    def run(kept):
        copy = keep_only(module, kept)
        return [copy(*args)[0] for args in samples]

    exact = run(set())
    rows = [(sqnr(exact, run(kept)), part, node.name) for (part, node), kept in groups.items()]
    return sorted(rows, key=lambda row: row[0])
