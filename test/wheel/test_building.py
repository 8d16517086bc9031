"""What pip says on a machine that cannot build Etymon."""

import subprocess
import sys

from environment import ROOT


def test_a_missing_mlir_is_named():
    pip = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", ROOT]
    options = ["--config-settings=cmake.define.CMAKE_DISABLE_FIND_PACKAGE_MLIR=ON"]
    done = subprocess.run([*pip, *options], capture_output=True, text=True)
    assert done.returncode != 0
    assert "Etymon needs MLIR 22" in done.stderr
    assert "libmlir-22-dev" in done.stderr
