"""Hosts that build Etymon's sources along with their own."""

import os
import re
import shutil

from host_projects import CHECKOUT, build, check_example, configure, run
from provenance_build import (
    INPUTS,
    MLIR_DIR,
    PLACES,
    TOOLS,
    check_named_passes,
    holds_mlir,
    list_commands,
    loads_mlir,
    needs_dylib,
    tool,
)


def test_added_to_a_static_host_without_rtti(tmp_path):
    # No header is precompiled here, so this also finds a missing include.
    build(INPUTS / "added", tmp_path, **PLACES, CMAKE_CXX_FLAGS="-fno-rtti -fno-exceptions")
    check_example(tmp_path)
    check_named_passes(tmp_path)
    (tmp_path / "output").write_text(run(tmp_path / "c-program"))
    run(tool("FileCheck"), CHECKOUT / "test/CAPI/provenance.c", "--input-file", tmp_path / "output")
    for program in ("npu-compile", "run-pipeline", "c-program"):
        assert holds_mlir(tmp_path / program)
        assert not loads_mlir(tmp_path / program)


@needs_dylib
def test_fetched_by_a_host_of_shared_libraries(tmp_path):
    build(
        INPUTS / "fetched",
        tmp_path,
        **PLACES,
        BUILD_SHARED_LIBS="ON",
        CMAKE_CXX_VISIBILITY_PRESET="hidden",
        CMAKE_SHARED_LINKER_FLAGS="-Wl,-z,defs",
        ETYMON_USE_PCH="ON",
    )
    check_example(tmp_path)
    check_named_passes(tmp_path)
    (library,) = tmp_path.rglob("libEtymonProvenance.so")
    assert loads_mlir(tmp_path / "npu-compile")
    assert not holds_mlir(tmp_path / "npu-compile")
    assert not holds_mlir(library)


def lay_out_llvm(tree):
    """Puts the installed headers where LLVM's own tree has them."""
    headers = MLIR_DIR.resolve().parents[2] / "include"
    for name in ("llvm", "llvm-c", "mlir-c"):
        (tree / name[:4] / "include").mkdir(exist_ok=True)
        (tree / name[:4] / "include" / name).symlink_to(headers / name)
    for folder, others in [("include/mlir", ["*.inc"]), ("generated", ["*.h", "*.td"])]:
        ignore = shutil.ignore_patterns(*others)
        shutil.copytree(
            headers / "mlir", tree / "mlir" / folder, ignore=ignore, copy_function=os.symlink
        )


@needs_dylib
def test_host_that_builds_llvm_itself(tmp_path):
    tree, folder = shutil.copytree(INPUTS / "in-tree", tmp_path / "host"), tmp_path / "build"
    lay_out_llvm(tree)
    version = re.search(r"version (\d+)", run(TOOLS / "mlir-opt", "--version"))[1]
    libraries = [next(TOOLS.parent.glob(f"lib/lib{name}.so*")) for name in ("MLIR", "LLVM")]
    components = [archive.stem[3:] for archive in TOOLS.parent.glob("lib/libMLIR?*.a")]
    done = configure(
        tree,
        folder,
        CHECKOUT=CHECKOUT,
        CMAKE_DISABLE_FIND_PACKAGE_MLIR="ON",
        INSTALLED_VERSION=version,
        INSTALLED_LIBRARIES=";".join(map(str, libraries)),
        INSTALLED_COMPONENTS=";".join(components),
        INSTALLED_TABLEGEN=TOOLS / "mlir-tblgen",
    )
    assert done.returncode == 0, done.stderr
    # This needs each folder of headers, and TableGen. The other tests compile the rest.
    run("cmake", "--build", folder, "--target", "EtymonSupport")
    *others, link = list_commands(folder, "run-pipeline")
    assert " llvm/tools/mlir/lib/IR/libMLIRIR.a " in link
    compiles = [command for command in others if f" -c {CHECKOUT}/lib/" in command]
    assert compiles
    assert all(" -fno-rtti " in command for command in compiles)
