# Finds the FlatBuffers headers and the compiler that belongs to them. Nothing is
# linked and no public header includes them, so only Etymon's own build needs
# them. Their CMake package is not used, as its name differs between versions.

find_path(ETYMON_FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h)
# Generated code needs headers of its own version, and Python packages put
# other versions of flatc on the PATH.
find_program(ETYMON_FLATC flatc HINTS ${ETYMON_FLATBUFFERS_INCLUDE_DIR}/../bin)
if(NOT ETYMON_FLATBUFFERS_INCLUDE_DIR OR NOT ETYMON_FLATC)
  message(FATAL_ERROR
    "Etymon needs the headers of FlatBuffers 2 or later, and flatc. With apt, install "
    "libflatbuffers-dev and flatbuffers-compiler. Elsewhere, name their prefix in "
    "CMAKE_PREFIX_PATH.")
endif()

# Lets the sources of `target` include NAME_generated.h for the schema NAME.fbs.
function(etymon_add_schema target schema)
  cmake_path(GET schema STEM name)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/schemas)
  add_custom_command(OUTPUT ${folder}/${name}_generated.h
    COMMAND ${ETYMON_FLATC} --cpp --scoped-enums --reflect-names --no-warnings
      -o ${folder} ${CMAKE_CURRENT_SOURCE_DIR}/${schema}
    DEPENDS ${schema} ${ETYMON_FLATC}
    VERBATIM)
  target_sources(${target} PRIVATE ${folder}/${name}_generated.h)
  target_include_directories(${target} SYSTEM PRIVATE
    ${folder} ${ETYMON_FLATBUFFERS_INCLUDE_DIR})
endfunction()
