# The vendored example, and more programs that link MLIR's component libraries.
cmake_minimum_required(VERSION 3.25)
project(Added C CXX)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
find_package(MLIR REQUIRED CONFIG)
add_subdirectory(${CHECKOUT}/examples/vendored vendored)

add_executable(run-pipeline ../run-pipeline.cpp)
target_link_libraries(run-pipeline PRIVATE Etymon::Provenance)

add_executable(c-program ${CHECKOUT}/test/CAPI/provenance.c)
target_link_libraries(c-program PRIVATE Etymon::CAPI MLIRCAPIRegisterEverything)
