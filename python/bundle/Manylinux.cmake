# A toolchain file for binaries that run on any manylinux_2_28 system. ./dev wheel
# installs the two prefixes from conda-forge.

cmake_path(SET prefixes NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../build-wheel/)
set(toolchain ${prefixes}toolchain)

set(CMAKE_C_COMPILER ${toolchain}/bin/clang)
set(CMAKE_CXX_COMPILER ${toolchain}/bin/clang++)
set(CMAKE_SYSROOT ${toolchain}/x86_64-conda-linux-gnu/sysroot)
set(CMAKE_PREFIX_PATH ${toolchain})
set(MLIR_DIR ${toolchain}/lib/cmake/mlir)
# conda's configuration would write the toolchain's path into every binary.
set(CMAKE_C_FLAGS_INIT --no-default-config)
set(CMAKE_CXX_FLAGS_INIT --no-default-config)

# Every binary uses the system's libstdc++, as torch and plugins do: a private one
# would have error categories of its own. Linking with the oldest one that the
# tag allows makes the linker take only the newer functions from the archive.
set(CMAKE_CXX_STANDARD_LIBRARIES_INIT
  "-nostdlib++ ${prefixes}runtime/lib/libstdc++.so.6 -l:libstdc++.a -lpthread -ldl -lrt")
foreach(kind EXE MODULE SHARED)
  # GCC marks MLIR's type ids as unique, which would share them with any other
  # MLIR in the process.
  set(CMAKE_${kind}_LINKER_FLAGS_INIT
    "-fuse-ld=lld -Wl,--exclude-libs=libstdc++.a,--no-gnu-unique")
endforeach()
