# What a wheel holds beside the Python sources: the extension, every tool, and
# the MLIR that they share. docs/building.md gives the layout's reasons.

option(ETYMON_BUNDLE_MLIR "Put MLIR and LLVM in the wheel" ON)

add_custom_target(etymon-wheel)

# Installs `target` in a folder of the package. `rpath` leads to _native/lib.
function(etymon_ship target folder rpath)
  add_dependencies(etymon-wheel ${target})
  set_target_properties(${target} PROPERTIES INSTALL_RPATH ${rpath})
  # A RUNPATH would hide the RPATH of conda's interpreter, and so load the
  # system's libstdc++ in place of the newer one that its torch needs.
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  install(TARGETS ${target} DESTINATION etymon/${folder} COMPONENT python)
endfunction()

if(ETYMON_BUNDLE_MLIR)
  include(BundleMLIR.cmake)
endif()

etymon_ship(_core . $ORIGIN/_native/lib)

find_package(Python REQUIRED COMPONENTS Interpreter)
configure_file(launcher.sh.in launcher.sh @ONLY)
get_directory_property(folders DIRECTORY ${PROJECT_SOURCE_DIR}/tools SUBDIRECTORIES)
foreach(folder IN LISTS folders)
  get_directory_property(tools DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(tool IN LISTS tools)
    get_target_property(type ${tool} TYPE)
    if(type STREQUAL EXECUTABLE)
      etymon_ship(${tool} _native/bin $ORIGIN/../lib)
      install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/launcher.sh
        DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME ${tool} COMPONENT python)
    endif()
  endforeach()
endforeach()
