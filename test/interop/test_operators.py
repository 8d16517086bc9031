"""Arm's conformance tests of each TOSA 1.0 operator, run by etymon-run.

Arm's generator writes the flatbuffers and their inputs, from a fixed seed and with special values.
Its reference model gives the results, and its verifier judges ours by the specification's rule for
the operator: bit for bit on integers, and within a bound on floats.
"""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

ETYMON_RUN = Path(__file__).resolve().parents[2] / "build" / "bin" / "etymon-run"
EXTENSIONS = ["bf16", "controlflow", "doubleround", "fft", "int16", "int4"]
# The operators with many attributes get more tests for each rank and dtype.
RICH = """avg_pool2d conv2d conv3d depthwise_conv2d matmul max_pool2d rescale resize
    transpose_conv2d""".split()  # noqa: SIM905
# The generator leaves out a test of float sums that has under 1,000 results.
LARGE = ["conv2d_3x3", "fft2d", "matmul", "reduce_sum", "rfft2d"]
PLAIN = """abs add argmax arithmetic_right_shift bitwise_and bitwise_not bitwise_or bitwise_xor cast
    ceil clamp clz concat cond_if const cos equal erf exp floor gather greater greater_equal
    identity intdiv log logical_and logical_left_shift logical_not logical_or logical_right_shift
    logical_xor maximum minimum mul negate pad pow reciprocal reduce_all reduce_any reduce_max
    reduce_min reduce_product reduce_sum reshape reverse rsqrt scatter select sigmoid sin slice sub
    table tanh tile transpose while_loop""".split()  # noqa: SIM905


def run(*command):
    """Returns what a command printed if it failed, and otherwise nothing."""
    done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=600)
    return done.returncode and f"{Path(command[0]).name}: {(done.stdout + done.stderr)[-600:]}"


@pytest.fixture(scope="module")
def package(interop_bin):
    """The folder of tosa-tools. Its programs start far faster than the scripts around them."""
    return next(interop_bin.parent.glob("lib/*/site-packages/tosa_tools"))


@pytest.fixture(scope="module")
def cases(interop_bin, package, tmp_path_factory):
    """The description of each generated test, by operator."""
    folder = tmp_path_factory.mktemp("conformance")
    library = package / "tosa_reference_model" / "libtosa_reference_generate_lib.so"

    def generate(operators, count, dimensions):
        return run(
            interop_bin / "tosa_verif_build_tests",
            *("-o", folder, "--seed", "42", "--tosa-version", "1.0.2"),
            *("--filter", f"^({'|'.join(operators)})(_[0-9x]+|_const|_binary)?$"),
            *("--extension", *(f"tosa-ext-{name}" for name in EXTENSIONS)),
            *("--test-selection-criteria", "default", "--maximum-tests", str(count)),
            *("--tensor-dim-range", dimensions, "--generate-lib-path", library),
        )

    with ThreadPoolExecutor() as pool:
        failures = pool.map(generate, [RICH, LARGE, PLAIN], [4, 1, 1], ["1,12", "8,33", "1,12"])
        assert not list(filter(None, failures))
    found = {}
    for path in sorted(folder.glob("*/*/desc.json")):
        operator = json.loads(path.read_text())["test_details"]["operator"]
        found.setdefault(operator.lower(), []).append(path)
    return found


def check(package, path):
    test, folder = json.loads(path.read_text()), path.parent
    ours = [folder / f"etymon-{name}" for name in test["ofm_file"]]
    failure = run(
        ETYMON_RUN,
        folder / test["tosa_file"],
        *(f"--input={folder / name}" for name in test["ifm_file"]),
        *(f"--output={output}" for output in ours),
    ) or run(package / "bin" / "tosa_reference_model", "--test_desc", path, "--precise_mode=1")
    for name, file, output in zip(test["ofm_name"], test["ofm_file"], ours, strict=True):
        files = ["--imp_result_file", output, "--ref_result_file", folder / file]
        if test["test_requirements"].get("bounds_file_required"):
            files += ["--bnd_result_file", folder / f"bounds_{file}"]
        verifier = package / "bin" / "tosa_verify"
        failure = failure or run(verifier, "--test_desc", path, "--ofm_name", name, *files)
    return failure and f"{folder}: {failure}"


@pytest.mark.parametrize("operator", [*RICH, *PLAIN, "fft2d", "rfft2d"])
def test_conformance(package, cases, operator):
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(filter(None, pool.map(lambda path: check(package, path), cases[operator])))
    assert not failures, "\n".join(failures)
