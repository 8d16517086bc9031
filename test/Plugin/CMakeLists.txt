# Like many plugins, it leaves MLIR's symbols for its host to supply.
add_library(EtymonTestPasses MODULE TestPasses.cpp)
set_target_properties(EtymonTestPasses PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_features(EtymonTestPasses PRIVATE cxx_std_17)
target_include_directories(EtymonTestPasses SYSTEM PRIVATE
  ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
