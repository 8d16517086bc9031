"""Installs Etymon as its users do, and runs it outside the checkout with LLVM hidden."""

import functools
import os
import shutil
import sys
from pathlib import Path

import pytest

from environment import ROOT, Environment, run

# The two newest releases.
TORCH_RELEASES = ["2.15", "2.16"]


@pytest.fixture(scope="session")
def wheel():
    wheels = list((ROOT / "dist").glob(f"etymon-*-cp3{sys.version_info.minor}-*.whl"))
    if not wheels:
        pytest.exit("dist holds no wheel for this Python: run ./dev test-wheel", returncode=2)
    return max(wheels, key=os.path.getmtime)


@pytest.fixture(scope="session", params=["wheel", "git"])
def source(request, wheel):
    if request.param == "wheel":
        return str(wheel)
    # pip keeps what it builds from a name and a commit's hash, so all environments share one build.
    commit = run("git", "-C", ROOT, "rev-parse", "HEAD").strip()
    return f"git+{ROOT.as_uri()}@{commit}#egg=etymon"


@pytest.fixture(scope="session")
def scratch(tmp_path_factory):
    """Deleted at the end, since torch takes several GB."""
    folder = tmp_path_factory.mktemp("environments")
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def bare(source, scratch):
    """A new environment with Etymon and what it requires. Its path holds a space."""
    folder = scratch / f"from {'git' if source.startswith('git+') else 'wheel'}"
    return Environment(folder, scratch / "pip").install(source)


@functools.cache
def _install_torch(release, scratch):
    folder = Path(os.environ.get("ETYMON_TORCH_VENVS", scratch)) / f"torch-{release}"
    packages = [f"torch=={release}.*", "torchvision", "triton", "numba"]
    return Environment(folder, scratch / "pip", *packages)


@pytest.fixture(params=TORCH_RELEASES)
def with_torch(request, source, scratch):
    return _install_torch(request.param, scratch).install(source)


@pytest.fixture(autouse=True)
def outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
