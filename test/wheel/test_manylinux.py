"""The wheels on the oldest system that their tag allows."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from environment import PREFIXES, PYTHONS, ROOT, Environment, find_wheel, run

GLIBC = PREFIXES / "toolchain/x86_64-conda-linux-gnu/sysroot/lib64"
LIBSTDCXX = PREFIXES / "runtime/lib"
ON_OLD_SYSTEM = [GLIBC / "ld-linux-x86-64.so.2", "--library-path", f"{GLIBC}:{LIBSTDCXX}"]

PROGRAM = """
import os, etymon, numpy as np
print(os.confstr("CS_GNU_LIBC_VERSION"))
print(*{line.split("/")[-1] for line in open("/proc/self/maps") if "libstdc++" in line}, end="")
print(etymon.inline("return a * x + 1", a=2, x=20.5))
np.save("actual.npy", etymon.load("tosa.tosa")(np.load("input.npy")))
"""


@pytest.mark.parametrize("python", PYTHONS)
def test_auditwheel_accepts_the_tag(python):
    wheel = find_wheel(python)
    assert wheel.name.endswith("-manylinux_2_28_x86_64.whl")
    report = run(PREFIXES / f"python-{python}/bin/python", "-m", "auditwheel", "show", wheel)
    minor = " ".join(report.split()).split('platform tag: "manylinux_2_')[1].split("_")[0]
    assert int(minor) <= 28


@pytest.mark.parametrize("python", PYTHONS)
def test_it_runs_on_the_oldest_glibc_and_libstdcxx(python, scratch):
    old = Environment(python, scratch / f"old-{python}", scratch / "pip")
    old.install(str(find_wheel(python)))
    shutil.copytree(ROOT / "test/python/Inputs/executorch/fp32", ".", dirs_exist_ok=True)
    Path("script.py").write_text(PROGRAM)
    # conda's interpreter would otherwise prefer a libstdc++ in its own prefix.
    preload = f"LD_PRELOAD={LIBSTDCXX}/libstdc++.so.6"
    output = old.run("env", preload, *ON_OLD_SYSTEM, old.python, "script.py")
    assert output == "glibc 2.28\nlibstdc++.so.6.0.24\n42.0\n"
    np.testing.assert_allclose(np.load("actual.npy"), np.load("output.npy"), atol=1e-5)

    tools = old.package / "_native/bin"
    old.run(
        *ON_OLD_SYSTEM, tools / "etymon-translate", "--import-tosa", "tosa.tosa", "-o", "a.mlir"
    )
    old.run(*ON_OLD_SYSTEM, tools / "etymon-run", "a.mlir", "--input=input.npy", "--output=b.npy")
    np.testing.assert_allclose(np.load("b.npy"), np.load("output.npy"), atol=1e-5)
