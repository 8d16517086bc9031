# Compiler settings, and the functions that declare Etymon's targets.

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

if(ETYMON_SANITIZE)
  add_compile_options(-fsanitize=${ETYMON_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${ETYMON_SANITIZE})
endif()

if(ETYMON_BUILD_FUZZERS)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

# Generated headers, which everything that uses MLIR waits for.
add_custom_target(etymon-headers)

if(ETYMON_USE_PCH)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/pch.cpp CONTENT "")
  add_library(EtymonPch OBJECT ${PROJECT_BINARY_DIR}/pch.cpp)
  target_precompile_headers(EtymonPch PRIVATE
    <mlir/Dialect/Func/IR/FuncOps.h>
    <mlir/Dialect/Tosa/IR/TosaOps.h>
    <mlir/IR/BuiltinOps.h>
    <mlir/IR/Matchers.h>
    <mlir/IR/OpImplementation.h>
    <mlir/IR/PatternMatch.h>
    <mlir/Interfaces/FunctionInterfaces.h>
    <mlir/Pass/Pass.h>
    <mlir/Pass/PassManager.h>)
endif()

# Generates Passes.h.inc from the Passes.td of the current folder.
function(etymon_add_passes group)
  set(LLVM_TARGET_DEFINITIONS Passes.td)
  mlir_tablegen(Passes.h.inc -gen-pass-decls -name ${group})
  add_public_tablegen_target(Etymon${group}PassesIncGen)
  add_dependencies(etymon-headers Etymon${group}PassesIncGen)
endfunction()

# Makes the library EtymonName a part of the package, as Etymon::Name.
function(etymon_export_library name)
  add_library(Etymon::${name} ALIAS Etymon${name})
  set_target_properties(Etymon${name} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(Etymon${name} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  install(TARGETS Etymon${name} EXPORT EtymonTargets)
endfunction()

# etymon_add_library(Name sources... [LINK Other...]) defines Etymon::Name, a
# library that uses MLIR.
function(etymon_add_library name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_library(Etymon${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  etymon_export_library(${name})
  target_compile_features(Etymon${name} PUBLIC cxx_std_17)
  list(TRANSFORM ARG_LINK PREPEND Etymon::)
  target_link_libraries(Etymon${name} PUBLIC ${ARG_LINK} Etymon::MLIR)
  add_dependencies(Etymon${name} etymon-headers)
  if(ETYMON_USE_PCH)
    target_precompile_headers(Etymon${name} REUSE_FROM EtymonPch)
  endif()
endfunction()
