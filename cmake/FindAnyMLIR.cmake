# Finds MLIR 21 or later for the provenance library. An MLIR that the host
# project already has comes first, whether it is installed or built in its tree.

set(is_built_here OFF)
if(TARGET MLIRIR)
  get_target_property(is_imported MLIRIR IMPORTED)
  if(NOT is_imported)
    set(is_built_here ON)
  endif()
endif()

# Sets `result` to the source and generated headers of the project that builds
# `library`. The library is two folders below them, as in mlir/lib/IR.
function(etymon_get_include_dirs result library)
  set(folders "")
  foreach(property SOURCE_DIR BINARY_DIR)
    get_target_property(folder ${library} ${property})
    cmake_path(SET folder NORMALIZE ${folder}/../../include)
    list(APPEND folders ${folder})
  endforeach()
  set(${result} ${folders} PARENT_SCOPE)
endfunction()

if(is_built_here)
  # LLVM's variables stay in its own folders, so they are read from there.
  etymon_get_include_dirs(MLIR_INCLUDE_DIRS MLIRIR)
  if(NOT LLVM_FOUND)
    etymon_get_include_dirs(LLVM_INCLUDE_DIRS LLVMSupport)
  endif()
  get_target_property(folder MLIRIR SOURCE_DIR)
  foreach(name LLVM_VERSION_MAJOR LLVM_ENABLE_RTTI MLIR_TABLEGEN_EXE MLIR_TABLEGEN_TARGET)
    get_directory_property(${name} DIRECTORY ${folder} DEFINITION ${name})
  endforeach()
elseif(NOT TARGET MLIRIR OR NOT MLIR_FOUND)
  find_package(MLIR CONFIG QUIET HINTS /usr/lib/llvm-22/lib/cmake/mlir)
  if(NOT MLIR_FOUND)
    message(FATAL_ERROR
      "Etymon needs MLIR 21 or later. Set MLIR_DIR to the folder that holds "
      "MLIRConfig.cmake. If your project builds MLIR itself, add Etymon after it.")
  endif()
endif()

if(LLVM_VERSION_MAJOR LESS 21)
  message(FATAL_ERROR
    "Etymon needs MLIR 21 or later, but ${MLIR_INCLUDE_DIRS} holds MLIR "
    "${LLVM_VERSION_MAJOR}.")
endif()
