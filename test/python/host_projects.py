"""Configures, builds and checks CMake projects that use Etymon."""

import json
import os
import re
import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
# The build of Etymon that is under test.
BUILD = Path(os.environ.get("ETYMON_BUILD_DIR", CHECKOUT / "build"))
EXAMPLE = CHECKOUT / "examples" / "downstream"


def attempt(*command):
    # The package must find MLIR and its own libraries unaided.
    hints = {"MLIR_DIR", "CMAKE_PREFIX_PATH", "LD_LIBRARY_PATH"}
    environment = {name: value for name, value in os.environ.items() if name not in hints}
    return subprocess.run(command, capture_output=True, text=True, env=environment)


def run(*command):
    done = attempt(*command)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def cached(name):
    """Gives a variable of Etymon's own build."""
    return re.search(rf"^{name}:\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.M)[1]


def configure(source, folder, **variables):
    variables = {
        "CMAKE_C_COMPILER": cached("CMAKE_C_COMPILER"),
        "CMAKE_CXX_COMPILER": cached("CMAKE_CXX_COMPILER"),
        **variables,
    }
    options = [f"-D{name}={value}" for name, value in variables.items()]
    return attempt("cmake", "-GNinja", "-S", source, "-B", folder, *options)


def build(source, folder, **variables):
    done = configure(source, folder, **variables)
    assert done.returncode == 0, done.stdout + done.stderr
    run("cmake", "--build", folder)


def write_project(folder, *lines):
    (folder / "CMakeLists.txt").write_text(
        "\n".join(["cmake_minimum_required(VERSION 3.25)", *lines])
    )


def check_example(folder):
    output = run(folder / "npu-compile", EXAMPLE / "kernel.mlir", folder / "debug.json")
    assert output.splitlines() == [
        "npu.mac from shift@model.py:5 scale@model.py:4",
        "arith.negf from left@model.py:6 right@model.py:7",
        "arith.mulf from product@model.py:9",
        "cse removed unused@model.py:8",
    ]
    events = json.loads((folder / "debug.json").read_text())
    assert [
        (
            event["tosa_info"]["operator_name"],
            [each["aten_info"]["node_name"] for each in [event, *event.get("also_from", [])]],
            event["torch_info"]["stack_trace"],
        )
        for event in events
    ] == [
        ("npu.mac", ["shift", "scale"], ['File "model.py", line 5']),
        ("arith.negf", ["left", "right"], ['File "model.py", line 6']),
        ("arith.mulf", ["product"], ['File "model.py", line 9']),
    ]
