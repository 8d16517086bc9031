"""Runs the real tools, which live in an environment of their own because their torch differs."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def interop_bin():
    """The folder with that environment's python, tosa-opt, tosa-translate and so on."""
    folder = Path(os.environ.get("ETYMON_INTEROP_VENV", ROOT / ".venv-interop")) / "bin"
    if not (folder / "python").exists():
        pytest.exit(f"{folder} has no python: run ./dev test-interop", returncode=2)
    return folder


@pytest.fixture(scope="session")
def run_script(interop_bin):
    """run_script(name, *arguments) runs a script of tools/ there, and returns what it printed."""

    def run(name, *arguments):
        script = Path(__file__).parent / "tools" / name
        command = [interop_bin / "python", "-W", "ignore", script, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, f"{name} failed:\n{done.stdout[-2000:]}{done.stderr[-4000:]}"
        return done.stdout

    return run


@pytest.fixture(scope="session")
def reference_model(run_script, tmp_path_factory):
    """reference_model(path, *arrays) returns the list of a flatbuffer's results in Arm's model."""

    def run(path, *inputs):
        folder = tmp_path_factory.mktemp("reference")
        np.savez(folder / "inputs.npz", *(np.array(each, order="C") for each in inputs))
        run_script("run_reference.py", path, folder / "inputs.npz", folder / "outputs.npz")
        with np.load(folder / "outputs.npz") as outputs:
            return list(outputs.values())

    return run


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keeps compiled code out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ETYMON_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield
