set(LLVM_VERSION_MAJOR ${INSTALLED_VERSION})
option(LLVM_ENABLE_RTTI "" OFF)

# Declares libraries that the host builds, and that lead to the installed code.
function(add_stand_ins)
  file(CONFIGURE OUTPUT empty.cpp CONTENT "")
  foreach(name IN LISTS ARGN)
    add_library(${name} STATIC ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
    target_link_libraries(${name} PUBLIC ${INSTALLED_LIBRARIES})
    add_dependencies(${name} generated-headers)
  endforeach()
endfunction()

add_subdirectory(lib/Support)
add_subdirectory(../mlir tools/mlir)
