cmake_minimum_required(VERSION 3.25)
project(Npu CXX)

find_package(Etymon 0.1 REQUIRED)

add_executable(npu-compile npu-compile.cpp)
target_link_libraries(npu-compile PRIVATE Etymon::Provenance)
