"""What Etymon does to a host's build. Nothing is compiled here."""

import os
import re

import pytest

from host_projects import CHECKOUT, configure, run, write_project
from provenance_build import MLIR_DIR, list_commands, needs_dylib

FIND_MLIR = "find_package(MLIR REQUIRED CONFIG)"
ADD_ETYMON = f'set(ETYMON_PROVENANCE_ONLY ON)\nadd_subdirectory("{CHECKOUT}" etymon)'


def attempt_host(folder, *lines, **variables):
    (folder / "app.cpp").touch()
    write_project(folder, "project(Host C CXX)", "add_executable(app app.cpp)", *lines)
    return configure(folder, folder / "build", **{"MLIR_DIR": MLIR_DIR, **variables})


def configure_host(folder, *lines, **variables):
    done = attempt_host(folder, *lines, **variables)
    assert done.returncode == 0, done.stderr
    return folder / "build"


def read_cache(folder):
    return set(re.findall(r"^(\w+:\w+=.*)$", (folder / "CMakeCache.txt").read_text(), re.M))


def list_targets(folder):
    names = re.findall(
        r"^([\w.-]+): phony$", run("ninja", "-C", folder, "-t", "targets", "all"), re.M
    )
    return set(names)


def test_the_host_is_left_as_it_was(tmp_path):
    later = "add_library(later SHARED app.cpp)"

    def observe():
        commands = list_commands(folder, "app") + list_commands(folder, "later")
        return commands, read_cache(folder), list_targets(folder), set(os.listdir(folder))

    folder = configure_host(tmp_path, FIND_MLIR, later)
    configure_host(tmp_path, FIND_MLIR, later)
    commands, *before = observe()
    configure_host(tmp_path, FIND_MLIR, ADD_ETYMON, later)
    new_commands, *after = observe()

    assert new_commands == commands
    added = [each for old, new in zip(before, after, strict=True) for each in new - old]
    ours = r"(lib|cmake_object_order_depends_target_)?etymon|CMAKE_NUMBER_OF_MAKEFILES"
    assert [each for each in added if not re.match(ours, each, re.I)] == []
    run("cmake", "--install", folder / "etymon", "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()


def test_etymon_is_built_in_the_way_of_the_host(tmp_path):
    folder = configure_host(
        tmp_path,
        ADD_ETYMON,
        CMAKE_CXX_STANDARD=20,
        CMAKE_LIBRARY_OUTPUT_DIRECTORY=tmp_path / "out",
        BUILD_SHARED_LIBS="ON",
    )
    commands = list_commands(folder, "EtymonProvenance")
    assert f"-o {tmp_path}/out/libEtymonProvenance.so" in commands[-1]
    assert all("++20 " in command for command in commands if " -c " in command)
    assert not re.search(r"ccache|-fuse-ld|-Wall|_pch", "\n".join(commands))
    assert "etymon-opt" not in list_targets(folder)


def link(*libraries):
    return f"target_link_libraries(app PRIVATE Etymon::Provenance {' '.join(libraries)})"


@needs_dylib
@pytest.mark.parametrize("shared", ["OFF", "ON"])
@pytest.mark.parametrize(
    ("lines", "variables", "is_dylib"),
    [
        ([link()], {}, True),
        ([link("MLIR")], {}, True),
        ([link("MLIRArithDialect")], {}, False),
        ([link("$<BUILD_INTERFACE:MLIRArithDialect>")], {}, False),
        (
            [
                link("dialect"),
                "add_library(dialect INTERFACE)",
                "target_link_libraries(dialect INTERFACE MLIRIR)",
            ],
            {},
            False,
        ),
        ([link()], {"MLIR_LINK_MLIR_DYLIB": "OFF"}, False),
        ([link()], {"ETYMON_LINK_MLIR_DYLIB": "OFF", "MLIR_LINK_MLIR_DYLIB": "ON"}, False),
        (
            [link(), "add_executable(other app.cpp)", "target_link_libraries(other MLIRIR)"],
            {"ETYMON_LINK_MLIR_DYLIB": "ON"},
            True,
        ),
    ],
)
def test_a_program_gets_one_form_of_mlir(tmp_path, lines, variables, is_dylib, shared):
    folder = configure_host(
        tmp_path, FIND_MLIR, ADD_ETYMON, *lines, **variables, BUILD_SHARED_LIBS=shared
    )
    *others, command = list_commands(folder, "app")
    assert ("/libMLIR.so" in command) == is_dylib
    assert ("/libMLIRIR.a" in command) != is_dylib
    assert "/libMLIRIR.a" not in "\n".join(others)


def test_the_plugin_is_explained_where_it_cannot_work(tmp_path):
    done = attempt_host(tmp_path, ADD_ETYMON, ETYMON_BUILD_TOOLS="ON", ETYMON_LINK_MLIR_DYLIB="OFF")
    assert "Etymon's plugin is left out" in done.stdout
    targets = list_targets(tmp_path / "build")
    assert "etymon-opt" in targets
    assert "EtymonPlugin" not in targets


@pytest.mark.parametrize(
    ("major", "variables", "message"),
    [
        (20, {}, "holds MLIR 20"),
        (21, {"CMAKE_DISABLE_FIND_PACKAGE_MLIR": "ON"}, "Set MLIR_DIR"),
        (21, {"ETYMON_LINK_MLIR_DYLIB": "ON"}, "has no shared libMLIR"),
        (21, {"ETYMON_BUILD_PYTHON": "ON"}, "need all of Etymon"),
    ],
)
def test_what_cannot_be_built_is_refused(tmp_path, major, variables, message):
    (tmp_path / "MLIRConfig.cmake").write_text(f"set(LLVM_VERSION_MAJOR {major})")
    done = attempt_host(tmp_path, ADD_ETYMON, MLIR_DIR=tmp_path, **variables)
    assert done.returncode != 0
    assert message in " ".join(done.stderr.split())
