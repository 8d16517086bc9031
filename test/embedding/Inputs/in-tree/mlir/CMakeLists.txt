set(MLIR_TABLEGEN_EXE ${INSTALLED_TABLEGEN} CACHE INTERNAL "")

# As in MLIR, the generated headers are not there until the build makes them.
add_custom_target(generated-headers
  ${CMAKE_COMMAND} -E create_symlink ${CMAKE_CURRENT_SOURCE_DIR}/generated include/mlir)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/include ${CMAKE_CURRENT_BINARY_DIR}/../../include)

add_subdirectory(lib/IR)
