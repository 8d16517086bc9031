"""The tests of this folder that need no torch, under the other versions of Python."""

import subprocess

import interpreters
import pytest


@pytest.mark.parametrize("version", interpreters.OTHERS)
def test_under(version):
    python = interpreters.find(version)
    if python is None:
        pytest.skip(f"Python {version} is not installed; ./dev test installs it with micromamba")
    command = [*python, "unittest", "test_checker", "test_code", "test_source"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
