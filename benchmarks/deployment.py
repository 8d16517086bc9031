"""Times the estimate of a deployment beside Vela alone, and opens a .pte of 1 GB."""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import etymon
from deployed import run_vela

CHECKOUT = Path(__file__).resolve().parents[1]
NPU = "ethos-u55-128"
MODELS = """import torch, torchvision

def settle(model):
    for _ in range(3):
        model(torch.randn(2, 3, 64, 64))
    return model.eval(), (torch.randn(1, 3, 224, 224),)

def resnet18():
    return settle(torchvision.models.resnet18())

def mobilenet_v2():
    return settle(torchvision.models.mobilenet_v2())

class Large(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.ModuleList(torch.nn.Linear(4096, 4096) for _ in range(16))

    def forward(self, x):
        for layer in self.layers:
            x = layer(x).sort().values
        return x

def large():
    return Large().eval(), (torch.randn(1, 4096),)
"""
LIST = """import sys, time, etymon, resident
before, start = resident.read_megabytes("VmRSS"), time.perf_counter()
deployment = etymon.load(sys.argv[1])
assert all(each.lines for each in deployment.partitions) and str(deployment)
print(time.perf_counter() - start, resident.read_megabytes("VmHWM") - before)
"""


def export(model: str, target: str, folder: Path) -> Path:
    (folder / "nets.py").write_text(MODELS)
    command = [CHECKOUT / ".venv-interop/bin/python", CHECKOUT / "test/interop/tools/deploy.py"]
    arguments = [f"{folder / 'nets.py'}:{model}", target, str(folder / model)]
    subprocess.run([*command, *arguments], check=True, capture_output=True)
    return folder / model


def time_best(work: Callable[[], object]) -> tuple[float, float]:
    """Returns the least seconds of the whole, and of this process's own share."""
    runs = []
    for _ in range(5):
        start, own = time.perf_counter(), resource.getrusage(resource.RUSAGE_SELF)
        work()
        now = resource.getrusage(resource.RUSAGE_SELF)
        runs.append((time.perf_counter() - start, sum(now[:2]) - sum(own[:2])))
    return min(runs)


def measure_estimate(folder: Path) -> None:
    def estimate() -> str:
        record = folder / "model.etrecord"
        return str(
            etymon.load(folder / "model.pte", artifacts=folder / "out", etrecord=record).estimate()
        )

    tosa = folder / "out" / "out.tosa"
    alone, _ = time_best(lambda: run_vela(tosa, NPU, folder / "vela", "--enable-debug-db"))
    whole, own = time_best(estimate)
    print(
        f"{folder.name}: {whole:.2f} s to open and estimate, {own:.2f} s of it ours, and "
        f"{alone:.2f} s for Vela alone: {whole / alone - 1:.0%} more (goal: at most 20%)"
    )


def measure_opening(path: Path) -> None:
    printed = subprocess.run([sys.executable, "-c", LIST, path], check=True, capture_output=True)
    seconds, megabytes = map(float, printed.stdout.split())
    plain, _ = time_best(path.read_bytes)
    size = path.stat().st_size / 1e6
    print(
        f"a .pte of {size:,.0f} MB: {seconds:.3f} s and {megabytes:.0f} MB to list its partitions "
        f"with their lines: {seconds / plain:.2f} of the time to read it, and "
        f"{megabytes / size:.1%} of its size (goal: no weights read)"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for model in ("mobilenet_v2", "resnet18"):
            measure_estimate(export(model, NPU, Path(scratch)))
        measure_opening(export("large", "TOSA-1.0+FP", Path(scratch)) / "model.pte")


if __name__ == "__main__":
    main()
