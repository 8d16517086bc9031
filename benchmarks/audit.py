"""Times ``etymon audit`` on logs of mlir-opt, beside mlir-opt's own parser on the same text."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

LOWER = (
    "canonicalize,func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,cse),"
    "one-shot-bufferize{bufferize-function-boundaries},"
    "func.func(convert-linalg-to-loops,canonicalize,convert-scf-to-cf),convert-to-llvm"
)


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def make_module(functions: int, layers: int) -> str:
    """Each layer has two equal ops, so that passes have locations to lose."""
    tensor = "tensor<8x8xf32>"
    lines = []
    for function in range(functions):
        lines.append(f"func.func @f{function}(%v0: {tensor}) -> {tensor} {{")
        for layer in range(layers):
            caller = f'"main"("run.py":{function + 1}:0)'
            ops = [
                f"%a{layer} = tosa.tanh %v{layer} : ({tensor})",
                f"%b{layer} = tosa.tanh %v{layer} : ({tensor})",
                f"%v{layer + 1} = tosa.add %a{layer}, %b{layer} : ({tensor}, {tensor})",
            ]
            for number, op in enumerate(ops, 3 * layer + 1):
                lines.append(f'{op} -> {tensor} loc(callsite("net.py":{number}:0 at {caller}))')
        lines.append(f"return %v{layers} : {tensor}\n}}")
    return "\n".join(lines)


def run(*command: str | Path) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    mlir_opt = Path(os.environ["ETYMON_LLVM_TOOLS_DIR"], "mlir-opt")

    print("log                      MB    MB/s   peak MB   speed against MLIR's parser")
    with tempfile.TemporaryDirectory() as scratch:
        source, output, log = (Path(scratch, name) for name in ("in.mlir", "out.mlir", "log"))
        source.write_text(make_module(functions=20, layers=40))
        for form, flags in (("custom", []), ("generic", ["--mlir-print-op-generic"])):
            for cleanups in (10, 100):
                again = ",cse,func.func(cse)" * cleanups
                command = [str(mlir_opt), str(source), "-o", str(output), *flags]
                command += [f"--pass-pipeline=builtin.module({LOWER}{again})"]
                command += ["--mlir-print-debuginfo", "--mlir-print-ir-after-all"]
                # Each dump as a file of its own is written much sooner than one log.
                with tempfile.TemporaryDirectory() as tree:
                    subprocess.run([*command, f"--mlir-print-ir-tree-dir={tree}"], check=True)
                    join_dumps(Path(tree), log)
                rounds = range(options.rounds)
                ours = min(run(sys.executable, "-m", "etymon", "audit", log) for _ in rounds)
                parse = (
                    mlir_opt,
                    output,
                    "--mlir-very-unsafe-disable-verifier-on-parsing",
                    "--emit-bytecode",
                )
                theirs = min(run(*parse) for _ in rounds)
                size = log.stat().st_size / 1e6
                speed, peer = size / ours.seconds, output.stat().st_size / 1e6 / theirs.seconds
                print(
                    f"{form + ',':<9}{2 * cleanups + 10:>4} passes {size:>6.0f} {speed:>7.0f} "
                    f"{ours.megabytes:>9.0f} {speed / peer:>10.1f}x",
                    flush=True,
                )


def join_dumps(tree: Path, log: Path) -> None:
    def get_counts(path: Path) -> list[int]:
        return [int(part) for part in path.name.split("_") if part.isdigit()]

    with log.open("wb") as file:
        for path in sorted(tree.rglob("*.mlir"), key=get_counts):
            file.write(path.read_bytes())


if __name__ == "__main__":
    main()
