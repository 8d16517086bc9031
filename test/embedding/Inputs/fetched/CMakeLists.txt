# A host that leaves finding MLIR to Etymon.
cmake_minimum_required(VERSION 3.25)
project(Fetched C CXX)

include(FetchContent)
set(ETYMON_PROVENANCE_ONLY ON)
FetchContent_Declare(Etymon SOURCE_DIR ${CHECKOUT})
FetchContent_MakeAvailable(Etymon)

add_executable(npu-compile ${CHECKOUT}/examples/downstream/npu-compile.cpp)
target_link_libraries(npu-compile PRIVATE Etymon::Provenance)

add_executable(run-pipeline ../run-pipeline.cpp)
target_link_libraries(run-pipeline PRIVATE Etymon::Provenance)
