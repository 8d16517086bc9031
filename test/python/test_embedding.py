"""Other projects, built against the CMake package as their authors would build them."""

import json
import re
import shutil

import pytest

from host_projects import (
    BUILD,
    CHECKOUT,
    EXAMPLE,
    build,
    cached,
    check_example,
    configure,
    run,
    write_project,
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
