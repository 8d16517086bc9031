"""Fixtures that the test files share."""

import inspect
import os
import subprocess
from pathlib import Path

import pytest

from command_line import command  # noqa: F401

CHECKOUT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def tool():
    """Gives the path of one of Etymon's tools, or of a stock one such as mlir-opt."""
    stock = Path(os.environ.get("ETYMON_LLVM_TOOLS_DIR") or "/usr/lib/llvm-22/bin")

    def find(name):
        path = (CHECKOUT / "build" / "bin" if name.startswith("etymon") else stock) / name
        assert path.is_file(), f"{path} is missing; run ./dev setup"
        return path

    return find


@pytest.fixture(scope="session")
def run_tool(tool):
    """Runs a tool that must succeed, and gives its output."""

    def run(name, *arguments):
        done = subprocess.run([tool(name), *arguments], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def place():
    """Gives ``FILE:LINE`` of the first line of a class or function that holds some text."""

    def find(definition, text):
        lines, first = inspect.getsourcelines(definition)
        number = next(number for number, line in enumerate(lines, first) if text in line)
        return f"{inspect.getsourcefile(definition)}:{number}"

    return find


@pytest.fixture(scope="session")
def inputs():
    """The folder of saved samples."""
    return Path(__file__).resolve().parent / "Inputs"


@pytest.fixture(scope="session")
def deployments(inputs):
    """The folder of ExecuTorch's saved exports."""
    return inputs / "deployments"


@pytest.fixture(scope="session", autouse=True)
def perf_dumps(tmp_path_factory):
    """Keeps what ``debug=True`` writes for perf out of the home folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JITDUMPDIR", str(tmp_path_factory.mktemp("perf")))
        yield


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keeps compiled code out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ETYMON_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("ETYMON_CACHE_MAX_BYTES", raising=False)
        yield
