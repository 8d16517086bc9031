add_subdirectory(CAPI)
configure_file(lit.site.cfg.py.in lit.site.cfg.py.in @ONLY)
file(GENERATE OUTPUT lit.site.cfg.py INPUT ${CMAKE_CURRENT_BINARY_DIR}/lit.site.cfg.py.in)
if(ETYMON_PROVENANCE_ONLY)
  return()
endif()

add_subdirectory(Plugin)
add_subdirectory(unit)
# The Python tests run stock mlir-opt too.
file(WRITE ${PROJECT_BINARY_DIR}/llvm-tools-dir ${LLVM_TOOLS_BINARY_DIR})

# The Python tests build the example on its own. This target only gives
# clang-tidy a compile command for it.
add_executable(npu-compile EXCLUDE_FROM_ALL
  ${PROJECT_SOURCE_DIR}/examples/downstream/npu-compile.cpp)
target_link_libraries(npu-compile PRIVATE Etymon::Provenance)
