"""Times snippets beside Cython's inline and Numba, interleaved in one run."""

import argparse
import copy
import inspect
import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cython
import numba
import numpy as np

import etymon
import loop_kernels
import object_kernels

# What each imports, and then its first call.
FIRST_CALLS = {
    "etymon": ("import etymon", "result = etymon.inline('return a + b', a=1, b=2)"),
    "cython": (
        "import cython, Cython.Build.Inline",
        "result = cython.inline('return a + b', lib_dir=sys.argv[1], quiet=True, a=1, b=2)",
    ),
    "numba": (
        "import numba",
        "@numba.njit(cache=True)\ndef add(a, b):\n    return a + b\nresult = add(1, 2)",
    ),
}
SCRIPT = """import sys, time
{}
start = time.perf_counter()
{}
print(time.perf_counter() - start)
assert result == 3
"""


def add(a: int, b: int) -> int:
    return a + b


def time_first_calls(folder: Path, rounds: int) -> list[dict[str, float]]:
    """The least seconds of a new process with an empty cache, and with a filled one."""
    cold, warm = ({name: float("inf") for name in FIRST_CALLS} for _ in range(2))
    for name, parts in FIRST_CALLS.items():
        (folder / f"first_{name}.py").write_text(SCRIPT.format(*parts))
    for round in range(rounds):
        for least in (cold, warm, warm):
            for name in FIRST_CALLS:
                cache = str(folder / f"{name}{round}")
                environment = os.environ | {"ETYMON_CACHE_DIR": cache, "NUMBA_CACHE_DIR": cache}
                command = [sys.executable, str(folder / f"first_{name}.py"), cache]
                output = subprocess.check_output(command, env=environment, text=True)
                least[name] = min(least[name], float(output.split()[-1]))
    return [cold, warm]


def time_hot_calls(
    statements: dict[str, str], names: dict[str, Any], rounds: int
) -> dict[str, float]:
    timers = {name: timeit.Timer(text, globals=names) for name, text in statements.items()}
    samples = [
        {name: timer.timeit(2000) / 2000 for name, timer in timers.items()}
        for _ in range(40 * rounds)
    ]
    return {name: min(sample[name] for sample in samples) for name in statements}


def time_kernel(
    functions: list[Callable[..., Any]], inputs: tuple[Any, ...], rounds: int
) -> list[float]:
    results = [function(*copy.deepcopy(inputs)) for function in functions]
    for result in results[1:]:
        if isinstance(result, float | np.ndarray):
            np.testing.assert_allclose(results[0], result, rtol=1e-12)
        else:
            assert results[0] == result
    least = [float("inf")] * len(functions)
    for _ in range(10 * rounds):
        for index, function in enumerate(functions):
            fresh = copy.deepcopy(inputs)
            start = time.thread_time()
            function(*fresh)
            least[index] = min(least[index], time.thread_time() - start)
    return least


def show(case: str, seconds: dict[str, float], unit: str) -> None:
    scale = {"ms": 1e3, "ns": 1e9}[unit]
    cells = [f"{seconds['etymon'] * scale:>9.1f} {unit}"]
    for peer in ("cython", "numba"):
        if peer in seconds:
            ratio = seconds[peer] / seconds["etymon"]
            cells.append(f"{seconds[peer] * scale:>9.1f} {unit} {ratio:>7.2f}")
        else:
            cells.append(" " * 20)
    print(f"{case:<26}", *cells, flush=True)


def run(folder: Path, rounds: int) -> None:
    print(f"Cython {cython.__version__}, Numba {numba.__version__}; a ratio is theirs over ours")
    print(f"{'return a + b':<33}etymon       cython   ratio        numba   ratio")
    cold, warm = time_first_calls(folder, rounds)
    show("cold compile", cold, "ms")
    show("disk hit, new process", warm, "ms")

    os.environ["ETYMON_CACHE_DIR"] = str(folder / "hot")
    cython.inline("return a + b", lib_dir=str(folder / "cython0"), quiet=True, a=1, b=2)
    names = {"inline": etymon.inline, "cython_inline": cython.inline, "a": 1, "b": 2}
    for case, keywords in (("keywords", ", a=1, b=2"), ("free names", "")):
        statements = {
            "etymon": f"inline('return a + b'{keywords})",
            "cython": f"cython_inline('return a + b'{keywords})",
        }
        show(f"hot inline, {case}", time_hot_calls(statements, names, rounds), "ns")
    names = {"ours": etymon.jit(add), "theirs": numba.njit(add)}
    statements = {"etymon": "ours(1, 2)", "numba": "theirs(1, 2)"}
    show("hot jit", time_hot_calls(statements, names, rounds), "ns")

    for checks in (True, False):
        title = f"kernel, checks {'on' if checks else 'off'}"
        print(f"\n{title:<30}etymon ms  numba ms  speed / numba")
        theirs = numba.njit(boundscheck=checks, error_model="python" if checks else "numpy")
        ratios = []
        for kernel, inputs in loop_kernels.build().items():
            functions = [etymon.jit(kernel, options={"checks": checks}), theirs(kernel)]
            ours, peer = time_kernel(functions, inputs, rounds)
            ratios.append(peer / ours)
            print(
                f"{kernel.__name__:<26} {ours * 1e3:>12.3f} {peer * 1e3:>9.3f} {ratios[-1]:>14.2f}"
            )
        print(f"{'geometric mean':<49} {statistics.geometric_mean(ratios):>14.2f}", flush=True)
    compare_objects(folder, rounds)


def compare_objects(folder: Path, rounds: int) -> None:
    # The C that Cython writes has warnings.
    os.environ["CFLAGS"] = os.environ.get("CFLAGS", "-O3") + " -w"
    print(f"\n{'everyday Python':<30}etymon ms  cpython ms  cython ms  speed / cpython  / cython")
    source = inspect.getsource(object_kernels)
    compiled = cython.inline(
        source, lib_dir=str(folder / "objects"), quiet=True, locals={}, globals={}
    )
    ratios = []
    for kernel, inputs in object_kernels.build().items():
        functions: list[Any] = [etymon.jit(kernel), kernel, compiled[kernel.__name__]]
        ours, *peers = time_kernel(functions, inputs, rounds)
        ratios.append([peer / ours for peer in peers])
        times = "".join(f"{1e3 * each:>12.3f}" for each in (ours, *peers))
        print(f"{kernel.__name__:<27}{times}{ratios[-1][0]:>16.2f}{ratios[-1][1]:>10.2f}")
    means = [statistics.geometric_mean(column) for column in zip(*ratios, strict=True)]
    print(f"{'geometric mean':<63}{means[0]:>16.2f}{means[1]:>10.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    with tempfile.TemporaryDirectory() as folder:
        run(Path(folder), parser.parse_args().rounds)


if __name__ == "__main__":
    main()
