# The functions that declare Etymon's targets.

# Generated headers, which everything that uses MLIR waits for.
add_custom_target(etymon-headers)

if(ETYMON_PROVENANCE_ONLY)
  # Where the host builds MLIR, its own headers are generated with its libraries.
  add_dependencies(etymon-headers ${ETYMON_MLIR_COMPONENTS})
endif()

set(ETYMON_LIBRARY_TYPE STATIC)
if(ETYMON_PROVENANCE_ONLY AND BUILD_SHARED_LIBS)
  set(ETYMON_LIBRARY_TYPE SHARED)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  # The C++ headers mark no symbol for export.
  set(CMAKE_CXX_VISIBILITY_PRESET default)
endif()

if(ETYMON_USE_PCH)
  set(headers
    <mlir/Dialect/Func/IR/FuncOps.h>
    <mlir/Dialect/Tosa/IR/TosaOps.h>
    <mlir/IR/BuiltinOps.h>
    <mlir/IR/Matchers.h>
    <mlir/IR/OpImplementation.h>
    <mlir/IR/PatternMatch.h>
    <mlir/Interfaces/FunctionInterfaces.h>
    <mlir/Pass/Pass.h>
    <mlir/Pass/PassManager.h>)
  if(ETYMON_PROVENANCE_ONLY)
    list(FILTER headers EXCLUDE REGEX Tosa)
  endif()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/pch.cpp CONTENT "")
  add_library(EtymonPch OBJECT ${PROJECT_BINARY_DIR}/pch.cpp)
  target_compile_features(EtymonPch PRIVATE cxx_std_17)
  target_precompile_headers(EtymonPch PRIVATE ${headers})
  add_dependencies(EtymonPch etymon-headers)
endif()

# Generates Passes.h.inc from the Passes.td of the current folder. LLVM's
# tablegen() would write a file to the top of a host's build.
function(etymon_add_passes group)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/Passes.h.inc)
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(OUTPUT ${output}
    COMMAND ${MLIR_TABLEGEN_EXE} -gen-pass-decls -name ${group} ${includes}
      ${CMAKE_CURRENT_SOURCE_DIR}/Passes.td -o ${output} -d ${output}.d
    DEPENDS Passes.td ${MLIR_TABLEGEN_EXE} ${MLIR_TABLEGEN_TARGET}
    DEPFILE ${output}.d
    VERBATIM)
  add_custom_target(Etymon${group}PassesIncGen DEPENDS ${output})
  add_dependencies(etymon-headers Etymon${group}PassesIncGen)
endfunction()

# Makes `target` a part of the package, if there is one.
function(etymon_install target)
  if(ETYMON_INSTALL)
    install(TARGETS ${target} EXPORT EtymonTargets
      LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  endif()
endfunction()

# Offers the library EtymonName to other projects, as Etymon::Name.
function(etymon_export_library name)
  add_library(Etymon::${name} ALIAS Etymon${name})
  set_target_properties(Etymon${name} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(Etymon${name} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  etymon_install(Etymon${name})
endfunction()

# etymon_add_library(Name sources... [LINK Other...]) defines Etymon::Name, a
# library that uses MLIR.
function(etymon_add_library name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_library(Etymon${name} ${ETYMON_LIBRARY_TYPE} ${ARG_UNPARSED_ARGUMENTS})
  etymon_export_library(${name})
  target_compile_features(Etymon${name} PUBLIC cxx_std_17)
  list(TRANSFORM ARG_LINK PREPEND Etymon::)
  if(ETYMON_LIBRARY_TYPE STREQUAL "STATIC" OR ETYMON_USES_MLIR_DYLIB)
    target_link_libraries(Etymon${name} PUBLIC ${ARG_LINK} Etymon::MLIR)
  else()
    # MLIR's archives would put a second copy of it in a shared library. So the
    # library leaves them out, and the program that uses it supplies the symbols.
    target_link_libraries(Etymon${name} INTERFACE ${ARG_LINK} Etymon::MLIR)
    target_link_options(Etymon${name} PRIVATE LINKER:-z,undefs)
    foreach(library IN LISTS ARG_LINK)
      target_link_libraries(Etymon${name} PRIVATE $<TARGET_LINKER_FILE:${library}>)
      add_dependencies(Etymon${name} ${library})
    endforeach()
  endif()
  add_dependencies(Etymon${name} etymon-headers)
  if(ETYMON_USE_PCH)
    target_precompile_headers(Etymon${name} REUSE_FROM EtymonPch)
  endif()
endfunction()

# etymon_link_mlir_c_api(target scope libraries...) links parts of MLIR's C API,
# which libMLIR lacks. Beside libMLIR the archives are named as files: their
# targets would bring a second, static copy of MLIR.
function(etymon_link_mlir_c_api target scope)
  foreach(library IN LISTS ARGN)
    target_link_libraries(${target} ${scope}
      $<IF:${ETYMON_IF_DYLIB},$<TARGET_FILE:${library}>,${library}>)
    add_dependencies(${target} ${library})
  endforeach()
endfunction()
