"""Installs Etymon as its users do, and runs it outside the checkout with LLVM hidden."""

import functools
import os
import shutil
from pathlib import Path

import pytest

from environment import PYTHONS, ROOT, Environment, find_wheel, run

# The two newest releases.
TORCH_RELEASES = ["2.15", "2.16"]


@pytest.fixture(scope="session", params=[*PYTHONS, "git"])
def source(request):
    """A version of Python, and what pip installs there."""
    if request.param in PYTHONS:
        return request.param, str(find_wheel(request.param))
    # pip keeps what it builds from a name and a commit's hash, so all environments share one build.
    commit = run("git", "-C", ROOT, "rev-parse", "HEAD").strip()
    return PYTHONS[0], f"git+{ROOT.as_uri()}@{commit}#egg=etymon"


@pytest.fixture(scope="session")
def scratch(tmp_path_factory):
    """Deleted at the end, since torch takes several GB."""
    folder = tmp_path_factory.mktemp("environments")
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def bare(source, scratch):
    """A new environment with Etymon and what it requires. Its path holds a space."""
    python, package = source
    folder = scratch / f"from {'git' if package.startswith('git+') else 'wheel'} on {python}"
    return Environment(python, folder, scratch / "pip").install(package)


@functools.cache
def _install_torch(python, release, scratch):
    folder = Path(os.environ.get("ETYMON_TORCH_VENVS", scratch)) / f"torch-{release}-on-{python}"
    environment = Environment(python, folder, scratch / "pip")
    environment.borrow_cuda(release)
    packages = [f"torch=={release}.*", "torchvision", "triton", "numba"]
    environment.pip("install", "--no-cache-dir", "--no-compile", *packages)
    return environment


@pytest.fixture(params=TORCH_RELEASES, ids="torch{}".format)
def with_torch(request, source, scratch):
    python, package = source
    return _install_torch(python, request.param, scratch).install(package)


@pytest.fixture(autouse=True)
def outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
