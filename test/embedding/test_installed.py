"""The package that the provenance-only build installs."""

import re

import pytest

from host_projects import BUILD, EXAMPLE, build, cached, check_example, run, write_project
from provenance_build import INPUTS, check_named_passes, holds_mlir, loads_mlir, needs_dylib, tool


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that was moved afterwards."""
    folder = tmp_path_factory.mktemp("package")
    run("cmake", "--install", BUILD, "--prefix", folder / "installed")
    return (folder / "installed").rename(folder / "moved here")


@needs_dylib
def test_example_gets_the_shared_mlir(prefix, tmp_path):
    build(EXAMPLE, tmp_path, CMAKE_PREFIX_PATH=prefix)
    check_example(tmp_path)
    assert loads_mlir(tmp_path / "npu-compile")
    assert not holds_mlir(tmp_path / "npu-compile")


def test_static_host_gets_the_components(prefix, tmp_path):
    write_project(
        tmp_path,
        "project(App CXX)",
        "find_package(Etymon 0.1 REQUIRED)",
        f'add_executable(run-pipeline "{INPUTS}/run-pipeline.cpp")',
        "target_compile_options(run-pipeline PRIVATE -fno-rtti)",
        "target_link_libraries(run-pipeline PRIVATE Etymon::Provenance MLIRIR)",
    )
    build(tmp_path, tmp_path / "build", CMAKE_PREFIX_PATH=prefix)
    check_named_passes(tmp_path / "build")
    assert not loads_mlir(tmp_path / "build" / "run-pipeline")


@needs_dylib
def test_tool_and_plugin_run(prefix):
    arguments = [
        EXAMPLE / "kernel.mlir",
        "--mlir-print-debuginfo",
        "--pass-pipeline=builtin.module(etymon-attach-provenance,etymon-tracked{pipeline=cse})",
    ]
    ours = run(prefix / "bin" / "etymon-opt", *arguments)
    assert 'node = "right"' in ours
    plugin = prefix / cached("CMAKE_INSTALL_LIBDIR") / "EtymonPlugin.so"
    assert run(tool("mlir-opt"), f"--load-pass-plugin={plugin}", *arguments) == ours


def test_headers_are_complete_and_of_this_library(prefix):
    folder = prefix / "include"
    assert {each.name for each in (folder / "etymon").iterdir()} == {"Provenance", "Support"}
    included = {
        name
        for header in folder.rglob("*.h")
        for name in re.findall(r'#include "(etymon.*)"', header.read_text())
    }
    assert "etymon/Provenance/Passes.h.inc" in included
    assert [name for name in included if not (folder / name).is_file()] == []
