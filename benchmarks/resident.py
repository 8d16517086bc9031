"""The memory of this process. Run as a script, it is that of a saved program, without torch."""

import re
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

import etymon


def read_megabytes(field: str) -> float:
    (kilobytes,) = re.findall(rf"^{field}:\s*(\d+)", Path("/proc/self/status").read_text(), re.M)
    return int(kilobytes) * 1024 / 1e6


def print_usage(prepare: Callable[[], Callable[[], object]], calls: int) -> None:
    """Prints the memory after the imports, its peak over the calls, and what they added."""
    imports = read_megabytes("VmRSS")
    run = prepare()
    for _ in range(3):
        run()
    # This forgets the peak so far.
    Path("/proc/self/clear_refs").write_text("5")
    before = read_megabytes("VmRSS")
    for _ in range(calls):
        run()
    print(imports, read_megabytes("VmHWM"), read_megabytes("VmRSS") - before)


def load(folder: Path) -> Callable[[], object]:
    program = etymon.load(folder / "model.mlirbc")
    inputs = list(np.load(folder / "inputs.npz").values())
    return lambda: program(*inputs)


if __name__ == "__main__":
    print_usage(lambda: load(Path(sys.argv[1])), int(sys.argv[2]))
