# How Etymon's own targets are compiled and linked. All of it is scoped to
# Etymon's folders, and what is a matter of taste is left to a host project.

# TableGen reads its search path from the directory's include path.
include_directories(SYSTEM
  ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS} ${PROJECT_BINARY_DIR}/include)
include_directories(${PROJECT_SOURCE_DIR}/include)

if(NOT DEFINED CMAKE_POSITION_INDEPENDENT_CODE)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
endif()

if(ETYMON_PROVENANCE_ONLY)
  # These may choose the ABI of the C++ library.
  separate_arguments(definitions NATIVE_COMMAND "${LLVM_DEFINITIONS}")
  add_definitions(${definitions})
  # A class with type information cannot derive from one of MLIR's that has none.
  if(NOT LLVM_ENABLE_RTTI)
    add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>)
  endif()
endif()

if(ETYMON_SANITIZE)
  add_compile_options(-fsanitize=${ETYMON_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${ETYMON_SANITIZE})
endif()

if(ETYMON_BUILD_FUZZERS)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
# That leaves out the folders in the checkout, where ./dev installs MLIR.
cmake_path(IS_PREFIX PROJECT_SOURCE_DIR "${LLVM_LIBRARY_DIR}" NORMALIZE holds_mlir)
if(holds_mlir)
  list(APPEND CMAKE_INSTALL_RPATH ${LLVM_LIBRARY_DIR})
endif()
if(ETYMON_PROVENANCE_ONLY AND BUILD_SHARED_LIBS AND ETYMON_INSTALL)
  file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  list(APPEND CMAKE_INSTALL_RPATH $ORIGIN $ORIGIN/${libraries})
endif()

find_program(ETYMON_CCACHE ccache)
if(ETYMON_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Without this sloppiness ccache passes over every use of a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env
    CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
    ${ETYMON_CCACHE})
endif()

add_compile_options(-Wall -Wextra -Wno-unused-parameter)
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
endif()

include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=lld ETYMON_HAVE_LLD)
if(ETYMON_HAVE_LLD)
  add_link_options(-fuse-ld=lld)
endif()
