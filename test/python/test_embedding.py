"""Other projects, built against the CMake package as their authors would build them."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
BUILD = CHECKOUT / "build"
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


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that was moved afterwards."""
    folder = tmp_path_factory.mktemp("package")
    run("cmake", "--install", BUILD, "--prefix", folder / "installed")
    return (folder / "installed").rename(folder / "moved here")


@pytest.fixture(scope="module")
def libraries(prefix):
    return prefix / cached("CMAKE_INSTALL_LIBDIR")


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


def test_example_builds_against_the_installed_package(prefix, tmp_path):
    # The user's compiler and default standard need not be those of the package.
    build(
        EXAMPLE,
        tmp_path,
        CMAKE_PREFIX_PATH=prefix,
        CMAKE_CXX_COMPILER=shutil.which("g++") or cached("CMAKE_CXX_COMPILER"),
        CMAKE_CXX_STANDARD=14,
        CMAKE_EXPORT_COMPILE_COMMANDS="ON",
    )
    check_example(tmp_path)
    (entry,) = json.loads((tmp_path / "compile_commands.json").read_text())
    flags = entry["command"].replace(str(EXAMPLE), "")
    assert not re.search(rf" -W| -include|{re.escape(str(CHECKOUT))}/", flags)


def test_example_builds_against_the_build_tree(tmp_path):
    build(EXAMPLE, tmp_path, Etymon_DIR=BUILD / "lib" / "cmake" / "etymon")
    check_example(tmp_path)


def test_c_project_links_the_c_api_alone(prefix, tmp_path, tool):
    source = CHECKOUT / "test" / "CAPI" / "provenance.c"
    write_project(
        tmp_path,
        "project(App C)",
        "find_package(Etymon REQUIRED)",
        f'add_executable(app "{source}")',
        "target_link_libraries(app PRIVATE Etymon::CAPI)",
    )
    build(tmp_path, tmp_path / "build", CMAKE_PREFIX_PATH=prefix)
    (tmp_path / "output").write_text(run(tmp_path / "build" / "app"))
    run(tool("FileCheck"), source, "--input-file", tmp_path / "output")


def test_c_api_holds_no_second_copy_of_mlir(libraries, tool):
    defined = run(tool("llvm-nm"), "--demangle", "--defined-only", libraries / "libEtymonCAPI.so")
    assert " mlirContextCreate\n" in defined
    assert "mlir::MLIRContext::MLIRContext(" not in defined


def test_installed_tools_run(prefix, libraries, tool):
    arguments = [
        EXAMPLE / "kernel.mlir",
        "--mlir-print-debuginfo",
        "--pass-pipeline=builtin.module(etymon-attach-provenance,etymon-tracked{pipeline=cse})",
    ]
    ours = run(prefix / "bin" / "etymon-opt", *arguments)
    assert 'node = "right"' in ours
    plugin = libraries / "EtymonPlugin.so"
    assert run(tool("mlir-opt"), f"--load-pass-plugin={plugin}", *arguments) == ours


def test_installed_headers_are_complete(prefix):
    included = {
        name
        for header in (prefix / "include").rglob("*.h")
        for name in re.findall(r'#include "(etymon.*)"', header.read_text())
    }
    assert "etymon/Provenance/Passes.h.inc" in included
    assert [name for name in included if not (prefix / "include" / name).is_file()] == []


def test_the_python_extension_is_left_to_the_wheel(prefix):
    assert not list(prefix.rglob("_core*"))


@pytest.mark.parametrize(
    ("major", "message"), [(21, "holds MLIR 21"), (22, "has no shared libMLIR")]
)
def test_unfit_mlir_is_refused(prefix, tmp_path, major, message):
    (tmp_path / "MLIRConfig.cmake").write_text(f"set(LLVM_VERSION_MAJOR {major})")
    done = configure(EXAMPLE, tmp_path / "build", CMAKE_PREFIX_PATH=prefix, MLIR_DIR=tmp_path)
    assert done.returncode != 0
    assert message in " ".join(done.stderr.split())


def test_another_version_is_refused(prefix, tmp_path):
    write_project(tmp_path, "project(App CXX)", "find_package(Etymon 99 REQUIRED)")
    done = configure(tmp_path, tmp_path / "build", CMAKE_PREFIX_PATH=prefix)
    assert done.returncode != 0
    assert 'compatible with requested version "99"' in " ".join(done.stderr.split())
