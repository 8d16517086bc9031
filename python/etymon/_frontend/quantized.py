"""The quantizers in a graph."""

from __future__ import annotations

import torch
from torch.export import ExportedProgram
from torch.fx import Node

from etymon._errors import UnsupportedOpError
from etymon._frontend.meta import find_place, target_name

aten = torch.ops.aten


def is_quantizer(node: Node) -> bool:
    name = target_name(node) if node.op == "call_function" else ""
    return name.startswith("quantized_decomposed.") or "fake_quantize_per_" in name


def is_scale(node: Node) -> bool:
    """Some quantizers keep scales in float64, though they were chosen and are used in float32."""
    return node.meta["val"].dtype == torch.float64 and all(
        is_quantizer(user) and user.args[1] is node for user in node.users
    )


def find_observers(exported: ExportedProgram) -> list[Node]:
    """The fake quantizers of training, each of which also observes the range."""
    target = aten.fused_moving_avg_obs_fake_quant.default
    return list(exported.graph.find_nodes(op="call_function", target=target))


def freeze_observers(exported: ExportedProgram) -> None:
    """Puts a plain fake quantizer in the place of each one whose observer is turned off."""
    observers = find_observers(exported)
    names = exported.graph_signature.inputs_to_buffers
    state = {**exported.constants, **exported.state_dict}
    for node in observers:
        given = node.normalized_arguments(exported.graph_module, normalize_to_only_use_kwargs=True)
        assert given is not None
        args = given.kwargs
        is_observing, is_on = (
            state.get(names.get(args[key].name, "")) for key in ("observer_on", "fake_quant_on")
        )
        if is_observing is None or is_on is None or is_observing.any():
            place = ":".join(map(str, find_place(node) or ("the model",)))
            raise UnsupportedOpError(
                f"{place}: an observer still changes its scale at each call; turn them off with "
                "model.apply(disable_observer), or convert the model"
            )
        node.args, node.kwargs = (args["input"], args["scale"], args["zero_point"]), {}
        limits = (args["quant_min"], args["quant_max"])
        if not is_on.any():
            node.target, node.args = aten.alias.default, node.args[:1]
        elif args["per_row_fake_quant"]:
            node.target = aten.fake_quantize_per_channel_affine.default
            node.args += (args["ch_axis"], *limits)
        else:
            node.target = aten.fake_quantize_per_tensor_affine.tensor_qparams
            node.args += limits
    if observers:
        exported.graph_module.recompile()
