"""Runs a model in eager, and prints each convolution and linear layer that it calls, as JSON.

usage: trace_layers.py FILE.py:FUNCTION
"""

import json
import sys
import traceback
from functools import partial
from pathlib import Path

import torch

from models import load_model


def record(calls, name, layer, inputs, output):
    # Default torch.export keeps only the frames named forward.
    frame = next(
        frame
        for frame in reversed(traceback.extract_stack())
        if frame.name == "forward"
        and Path(torch.__file__).parent not in Path(frame.filename).parents
    )
    calls.append(
        {
            "module": name,
            "is_linear": isinstance(layer, torch.nn.Linear),
            "is_depthwise": getattr(layer, "groups", 1) > 1,
            "shape": list(output.shape),
            "file": frame.filename,
            "line": frame.lineno,
            "text": frame.line,
        }
    )


if __name__ == "__main__":
    model, args = load_model(sys.argv[1])
    calls = []
    for name, layer in model.named_modules():
        if isinstance(layer, torch.nn.Conv2d | torch.nn.Linear):
            layer.register_forward_hook(partial(record, calls, name))
    model(*args)
    print(json.dumps(calls))
