# A host that builds LLVM in its own tree, and never calls find_package(MLIR).
# LLVM itself would take hours to build, so the folder llvm stands in for it. It
# has LLVM's layout, targets and scopes, and takes its code from an installed MLIR.
cmake_minimum_required(VERSION 3.25)
project(InTree C CXX)

add_subdirectory(llvm EXCLUDE_FROM_ALL)

set(ETYMON_PROVENANCE_ONLY ON)
add_subdirectory(${CHECKOUT} etymon)

add_executable(run-pipeline ${CHECKOUT}/test/embedding/Inputs/run-pipeline.cpp)
target_link_libraries(run-pipeline PRIVATE Etymon::Provenance)
