"""Prints how ExecuTorch spells each operator, and its event for a node without metadata."""

import json

import torch
from executorch.backends.arm.debug.schema import DebugHook
from executorch.backends.arm.tosa.compile_spec import TosaCompileSpec
from tosa_tools.tosa_serializer import Op

if __name__ == "__main__":
    node = torch.fx.Graph().call_function(torch.ops.aten.abs.default)
    hook = DebugHook(TosaCompileSpec.DebugMode.JSON)
    for op in Op.__members__.values():
        hook.add(node, "output", op)
    events = json.loads(hook.serialize())
    operators = {e["tosa_info"]["operator_name"]: e["tosa_info"]["operator_id"] for e in events}
    print(json.dumps({"operators": operators, "bare_event": events[0]}))
