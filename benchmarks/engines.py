"""Ways to run a model. Each is set up as its own documentation advises for inference."""

import logging
import tempfile
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import onnxruntime
import torch
import torch._inductor.config

import etymon
from workloads import Inputs

Runner = Callable[[], Sequence[Any]]
# Given a number of threads, an engine returns a call of the model on its inputs.
Engine = Callable[[int], Runner]


def without_gradients(model: Callable[..., Inputs], inputs: Inputs) -> Runner:
    def run() -> Inputs:
        with torch.inference_mode():
            return model(*inputs)

    return run


def eager(model: torch.nn.Module, inputs: Inputs) -> Engine:
    def start(threads: int) -> Runner:
        torch.set_num_threads(threads)
        return without_gradients(model, inputs)

    return start


def inductor(model: torch.nn.Module, inputs: Inputs) -> Engine:
    def start(threads: int) -> Runner:
        # The number of threads is compiled in.
        torch.compiler.reset()
        torch.set_num_threads(threads)
        # Dynamo reads this too, so an option of torch.compile would not do.
        torch._inductor.config.freezing = True
        compiled = torch.compile(model, dynamic=False)
        return without_gradients(compiled, inputs)

    return start


def onnx_runtime(model: torch.nn.Module, inputs: Inputs) -> Engine:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        path = Path(folder, "model.onnx")
        torch.onnx.export(model, inputs, path, external_data=False, verbose=False)
        graph = path.read_bytes()

    def start(threads: int) -> Runner:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        feeds = {
            argument.name: tensor.numpy()
            for argument, tensor in zip(session.get_inputs(), inputs, strict=True)
        }
        return lambda: session.run(None, feeds)

    return start


def ours(model: torch.nn.Module, inputs: Inputs) -> Engine:
    program = etymon.capture(model, inputs)

    def start(threads: int) -> Runner:
        etymon.set_num_threads(threads)
        return lambda: program(*inputs)

    return start


ENGINES = {"eager": eager, "Inductor": inductor, "ORT": onnx_runtime, "Etymon": ours}
