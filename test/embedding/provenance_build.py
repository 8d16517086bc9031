"""The provenance-only build that ./dev test-provenance has made, and the MLIR that it uses."""

import os
import re
import shutil
from pathlib import Path

import pytest

from host_projects import BUILD, CHECKOUT, cached, run

INPUTS = Path(__file__).parent / "Inputs"
MLIR_DIR = Path(cached("MLIR_DIR"))
TOOLS = Path((BUILD / "llvm-tools-dir").read_text())
# What a host project needs to find Etymon's sources and MLIR.
PLACES = {"CHECKOUT": CHECKOUT, "MLIR_DIR": MLIR_DIR}

needs_dylib = pytest.mark.skipif(
    not (BUILD / "lib" / "EtymonPlugin.so").exists(), reason="this MLIR has no shared libMLIR"
)


def tool(name):
    return shutil.which(name, path=os.pathsep.join([str(TOOLS), str(TOOLS / "../libexec/llvm")]))


def holds_mlir(file):
    """Whether the code of MLIR's core is in this file."""
    return "mlir::MLIRContext::~MLIRContext(" in run(tool("llvm-nm"), "-C", "--defined-only", file)


def loads_mlir(file):
    return "[libMLIR.so" in run(tool("llvm-readelf"), "--dynamic", file)


def list_commands(folder, target):
    """Gives the commands that would build `target`, with its link last."""
    return run("ninja", "-C", folder, "-t", "commands", target).splitlines()


def check_named_passes(folder):
    output = run(
        folder / "run-pipeline",
        "etymon-attach-provenance,etymon-tracked{pipeline=etymon-verify-provenance}",
        'func.func @f() { call @f() : () -> () loc("again") return }',
    )
    assert re.search(r'etymon\.origin.*node = "again"', output), output
