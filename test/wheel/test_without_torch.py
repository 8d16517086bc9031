"""The package and the tools, with nothing beside them but what they require."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from environment import HERE, ROOT, WITHOUT_LLVM, run

SNIPPET = """
import etymon
print(etymon.inline("return a * x + 1", a=2, x=20.5), etymon.cache_info().compiles)
"""
COMPLEX = """
import itertools, math, etymon

def attempt(function, *args, **keywords):
    try:
        return repr(function(*args, **keywords))
    except ArithmeticError as error:
        return type(error)

parts = [0.0, -0.0, 1.0, -2.5, math.inf, math.nan]
numbers = [*parts, 2, -1, *itertools.starmap(complex, itertools.product(parts, parts))]
print([
    (a, op, b)
    for a, op, b in itertools.product(numbers, ["+", "-", "*", "/", "**"], numbers)
    if complex in (type(a), type(b))
    and attempt(etymon.inline, f"return a {op} b", a=a, b=b) != attempt(eval, f"a {op} b", locals())
][:20])
"""


@pytest.fixture
def check_output():
    """Copies a sample of ExecuTorch's here. The function compares a file with its true output."""
    shutil.copytree(ROOT / "test/python/Inputs/executorch/fp32", ".", dirs_exist_ok=True)
    return lambda file: np.testing.assert_allclose(np.load(file), np.load("output.npy"), atol=1e-5)


def test_torch_does_not_come_along(bare):
    names = {line.split("==")[0] for line in bare.pip("list", "--format=freeze").split()}
    assert "etymon" in names
    assert "torch" not in names


def test_hiding_llvm_stops_a_program_that_links_it():
    stock = Path(os.environ["MLIR_DIR"], "../../../bin/mlir-opt")
    copy = Path(shutil.copy(stock, ".")).resolve()
    variables = os.environ | {"LD_LIBRARY_PATH": str(stock.parent.parent / "lib")}
    assert "LLVM" in run(copy, "--version", env=variables)
    done = subprocess.run([WITHOUT_LLVM, copy], capture_output=True, text=True, env=variables)
    assert "error while loading shared libraries" in done.stderr


def test_a_tosa_file_is_queried_and_run(bare, check_output):
    answer = bare.run("etymon", "why", "tosa.tosa", "--module", "block.depthwise")
    assert "tosa.depthwise_conv2d" in answer
    assert "blocks.py" in answer
    modules = bare.run_python("""
import etymon, numpy as np
program = etymon.load("json.tosa", debug_json="debug.json")
print(*(op.origins[0].module for op in program.ops if op.name == "tosa.conv2d"))
np.save("actual.npy", program(np.load("input.npy")))
""")
    assert modules.split() == ["stem", "block.pointwise", "head"]
    check_output("actual.npy")


def test_the_tools_convert_and_run_a_file(bare, check_output):
    bare.run("etymon-translate", "--import-tosa", "tosa.tosa", "-o", "a.mlir")
    bare.run("etymon-opt", "a.mlir", "--canonicalize", "--etymon-track", "-o", "b.mlir")
    bare.run("etymon-run", "b.mlir", "--input", "input.npy", "--output", "actual.npy")
    check_output("actual.npy")


def test_a_tool_gives_its_status_and_works_through_a_link(bare):
    Path("opt").symlink_to(bare.folder / "bin" / "etymon-opt")
    done = subprocess.run(["./opt", "absent.mlir"], capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith("etymon-opt: error: cannot open input file 'absent.mlir'")


def test_a_snippet_is_compiled_once(bare):
    assert bare.run_python(SNIPPET) == "42.0 1\n"
    assert bare.run_python(SNIPPET) == "42.0 0\n"


def test_complex_numbers_are_those_of_this_python(bare):
    assert bare.run_python(COMPLEX) == "[]\n"


@pytest.mark.parametrize("pattern", ["_core.*.so", "_native/lib/libEtymonMLIR.so"])
def test_the_cache_tells_builds_apart(bare, pattern):
    shutil.copytree(bare.package, "etymon")
    assert bare.run_python(SNIPPET) == "42.0 1\n"
    (binary,) = Path("etymon").glob(pattern)
    build_id = bytes.fromhex(re.search(r"Build ID: (\w+)", run("readelf", "-n", binary))[1])
    content = binary.read_bytes()
    binary.write_bytes(content)
    assert bare.run_python(SNIPPET) == "42.0 0\n"
    binary.write_bytes(content.replace(build_id, bytes(len(build_id)), 1))
    assert bare.run_python(SNIPPET) == "42.0 1\n"
    shutil.rmtree("etymon")


def test_extension_and_tools_share_one_mlir(bare):
    for binary in [*bare.package.glob("_core.*.so"), *bare.package.glob("_native/bin/*")]:
        libraries = dict(re.findall(r"(\S+) => (.*) \(0x", run("ldd", binary)))
        mlir = Path(libraries.pop("libEtymonMLIR.so")).resolve()
        assert mlir == bare.package / "_native/lib/libEtymonMLIR.so"
        names = {name.split(".so")[0] for name in libraries}
        assert names <= {
            "libc",
            "libdl",
            "libm",
            "libpthread",
            "librt",
            "libgcc_s",
            "libstdc++",
            "libz",
        }


def test_every_file_of_the_package_is_there(bare):
    names = run("git", "-C", ROOT / "python/etymon", "ls-files").splitlines()
    assert "_core.pyi" in names
    assert [name for name in names if not (bare.package / name).exists()] == []


def test_licences_are_there(bare):
    (folder,) = bare.package.parent.glob("etymon-*.dist-info/licenses")
    names = {path.stem for path in folder.rglob("*")}
    assert names >= {"LICENSE", "llvm", "zstd", "nanobind", "flatbuffers", "libstdc++"}


def test_a_type_checker_sees_the_types(bare):
    Path("user.py").write_text(
        "import etymon, etymon._core\n"
        "reveal_type(etymon.load('a.tosa').ops[0].index)\n"
        "reveal_type(etymon._core.get_num_threads())\n"
    )
    mypy = [sys.executable, "-m", "mypy", "--strict", "--python-executable", bare.python]
    assert len(re.findall(r'Revealed type is "(builtins\.)?int"', run(*mypy, "user.py"))) == 2


@pytest.fixture(scope="session")
def plugin(tmp_path_factory):
    """Built against the system's libMLIR, as for stock mlir-opt."""
    prefix = Path(os.environ["MLIR_DIR"]).resolve().parents[2]
    file = tmp_path_factory.mktemp("plugin") / "plugin.so"
    compiler = [os.environ.get("CXX", "c++"), "-std=c++17", "-shared", "-fPIC"]
    link = [f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lMLIR", "-lLLVM"]
    run(*compiler, f"-I{prefix}/include", HERE / "Inputs/plugin.cpp", "-o", file, *link)
    return file


@pytest.mark.parametrize("prefix", [[], [WITHOUT_LLVM]], ids=["beside LLVM", "without LLVM"])
def test_a_pass_plugin_uses_the_bundled_mlir(bare, plugin, prefix):
    options = [f"--load-pass-plugin={plugin}", "--pass-pipeline=builtin.module(count-constants)"]
    text = "%0 = arith.constant 1 : i32\n%1 = arith.constant 2 : i32"
    output = run(*prefix, "etymon-opt", *options, input=text, env=bare.variables)
    assert "test.constants = 2 : i64" in output
