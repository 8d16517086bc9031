"""Times ExecuTorch's int8 graphs beside our float32, ONNX Runtime's int8 and Arm's reference."""

import logging
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
from onnxruntime import quantization

import engines
import etymon
import workloads
from models import median_times

ROOT = Path(__file__).resolve().parents[1]
ROUNDS = 7


def run_tool(name: str, *arguments: object) -> str:
    """Those tools have an environment of their own."""
    command = [ROOT / ".venv-interop/bin/python", "-Wignore", ROOT / "test/interop/tools" / name]
    return subprocess.check_output(list(map(str, [*command, *arguments])), text=True)


def quantize_onnx(graph: bytes, inputs: workloads.Inputs, folder: Path) -> bytes:
    """Uses what ONNX Runtime runs fastest on x86: unsigned values and signed weights."""
    source, prepared, result = (folder / f"{name}.onnx" for name in ("f32", "prepared", "int8"))
    source.write_bytes(graph)
    quantization.quant_pre_process(source, prepared, skip_symbolic_shape=True)
    (argument,) = onnx.load(prepared).graph.input
    samples = [{argument.name: inputs[0].numpy()}]
    reader = SimpleNamespace(get_next=lambda: samples.pop() if samples else None)
    unsigned = quantization.QuantType.QUInt8
    quantization.quantize_static(
        prepared, result, reader, per_channel=True, activation_type=unsigned
    )
    return result.read_bytes()


def measure(name: str, folder: Path) -> bool:
    """Prints a row, and returns whether our result is that of the reference model."""
    run_tool("lower_executorch.py", f"{ROOT}/examples/{name}.py:build", "int8", folder)
    graph, image = folder / "tosa.tosa", np.load(folder / "input.npy")
    np.savez(folder / "inputs.npz", image)
    printed = run_tool("run_reference.py", graph, folder / "inputs.npz", folder / "out.npz")
    (expected,) = np.load(folder / "out.npz").values()

    program = etymon.load(graph)
    model, inputs = workloads.build(name)
    theirs = quantize_onnx(engines.export_onnx(model, inputs), inputs, folder)
    runners = {
        "float": engines.ours(model, inputs)(1),
        "ORT": engines.run_onnx(theirs, inputs)(1),
        "ours": lambda: program(image),
    }
    is_equal = np.array_equal(program(image), expected)
    times = [float(printed.split()[-1]), *median_times(runners, ROUNDS).values()]
    cells = [f"{seconds * 1e3:>11.1f}" for seconds in times]
    cells += [f"{seconds / times[-1]:>11.2f}" for seconds in times[:-1]]
    print(f"{name:<14}{''.join(cells)}{is_equal!s:>13}", flush=True)
    return is_equal


def main() -> int:
    logging.disable(logging.WARNING)
    peers = ["reference", "our f32", "ORT int8"]
    print(f"one thread{'ms a call':>48}{'our speed over':>33}")
    titles = "".join(f"{title:>11}" for title in [*peers, "our int8", *peers])
    print(f"{'model':<14}{titles}  bit for bit")
    verdicts = []
    for name in ("resnet18", "mobilenet_v2"):
        with tempfile.TemporaryDirectory() as scratch:
            verdicts.append(measure(name, Path(scratch)))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
