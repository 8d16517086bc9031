# Defines Etymon::MLIR from the MLIR that has been found: its shared libraries
# with their include folders, which MLIR's own targets do not carry. The build
# and the package each define it, so that no exported target holds MLIR's path.

if(NOT TARGET Etymon::MLIR)
  add_library(Etymon::MLIR INTERFACE IMPORTED)
  target_include_directories(Etymon::MLIR INTERFACE
    ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
  target_link_libraries(Etymon::MLIR INTERFACE MLIR LLVM)
endif()
