add_subdirectory(CAPI)
configure_file(lit.site.cfg.py.in lit.site.cfg.py.in @ONLY)
file(GENERATE OUTPUT lit.site.cfg.py INPUT ${CMAKE_CURRENT_BINARY_DIR}/lit.site.cfg.py.in)
# The Python tests run LLVM's tools too.
file(WRITE ${PROJECT_BINARY_DIR}/llvm-tools-dir ${LLVM_TOOLS_BINARY_DIR})
if(ETYMON_PROVENANCE_ONLY)
  return()
endif()

add_subdirectory(Plugin)
add_subdirectory(unit)

# The Python tests build these hosts on their own. This target only gives
# clang-tidy compile commands for them.
add_library(etymon-hosts OBJECT EXCLUDE_FROM_ALL
  ${PROJECT_SOURCE_DIR}/examples/downstream/npu-compile.cpp
  embedding/Inputs/run-pipeline.cpp)
target_link_libraries(etymon-hosts PRIVATE Etymon::Provenance)
