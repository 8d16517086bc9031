"""Ways to run a model. Each is set up as its own documentation advises for inference."""

import logging
import sys
import tempfile
import warnings
from collections.abc import Callable, Sequence
from functools import lru_cache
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


@lru_cache(maxsize=1)
def export_onnx(model: torch.nn.Module, inputs: Inputs) -> bytes:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        path = Path(folder, "model.onnx")
        torch.onnx.export(model, inputs, path, external_data=False, verbose=False)
        return path.read_bytes()


def onnx_runtime(model: torch.nn.Module, inputs: Inputs) -> Engine:
    return run_onnx(export_onnx(model, inputs), inputs)


def run_onnx(graph: bytes, inputs: Inputs) -> Engine:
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


def open_vino(model: torch.nn.Module, inputs: Inputs) -> Engine:
    # Importing its converter, which is not needed here, would send usage data to its makers.
    sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
    import openvino

    core = openvino.Core()
    graph = core.read_model(export_onnx(model, inputs))

    def start(threads: int) -> Runner:
        # By default it would compute in bfloat16 where the processor has that.
        settings = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32"}
        compiled = core.compile_model(graph, "CPU", settings | {"PERFORMANCE_HINT": "LATENCY"})
        request, arrays = compiled.create_infer_request(), [each.numpy() for each in inputs]
        return lambda: request.infer(arrays, share_inputs=True, share_outputs=True).to_tuple()

    return start


def ours(model: torch.nn.Module, inputs: Inputs) -> Engine:
    program = etymon.capture(model, inputs)

    def start(threads: int) -> Runner:
        etymon.set_num_threads(threads)
        return lambda: program(*inputs)

    return start


ENGINES = {
    "eager": eager,
    "Inductor": inductor,
    "ORT": onnx_runtime,
    "OpenVINO": open_vino,
    "Etymon": ours,
}
