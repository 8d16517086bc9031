# Finds MLIR 22 and its LLVM for the full build, or says how to get them.

set(ETYMON_LLVM_MAJOR 22)
if(NOT MLIR_DIR AND DEFINED ENV{MLIR_DIR})
  set(MLIR_DIR $ENV{MLIR_DIR} CACHE PATH "Folder of MLIRConfig.cmake" FORCE)
endif()
find_package(MLIR CONFIG QUIET
  HINTS /usr/lib/llvm-${ETYMON_LLVM_MAJOR}/lib/cmake/mlir)
if(NOT MLIR_FOUND OR NOT LLVM_VERSION_MAJOR EQUAL ETYMON_LLVM_MAJOR)
  message(FATAL_ERROR
    "Etymon needs MLIR ${ETYMON_LLVM_MAJOR}. With apt, install "
    "libmlir-${ETYMON_LLVM_MAJOR}-dev, mlir-${ETYMON_LLVM_MAJOR}-tools and "
    "llvm-${ETYMON_LLVM_MAJOR}-dev. Elsewhere, install it (docs/building.md) and "
    "set MLIR_DIR to the folder that holds MLIRConfig.cmake.")
endif()
if(NOT TARGET MLIR OR NOT TARGET LLVM)
  message(FATAL_ERROR
    "The MLIR in ${MLIR_DIR} has no shared libMLIR and libLLVM. Use a packaged "
    "one, or build it with -DLLVM_LINK_LLVM_DYLIB=ON.")
endif()

set(ETYMON_LINK_MLIR_DYLIB ON)

list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)
