set(sources Origins.cpp Passes.cpp)

if(ETYMON_USES_MLIR_DYLIB)
  # Shared, so that C and other languages can use it without a C++ linker.
  add_library(EtymonCAPI SHARED ${sources})
  etymon_export_library(CAPI)
  target_link_libraries(EtymonCAPI PRIVATE Etymon::Provenance PUBLIC Etymon::MLIR)

  # libMLIR lacks MLIR's own C API, so this library carries it. The archives are
  # named as files: their targets would bring a second, static copy of MLIR.
  foreach(archive MLIRCAPIIR MLIRCAPIRegisterEverything)
    target_link_libraries(EtymonCAPI PRIVATE
      $<LINK_LIBRARY:WHOLE_ARCHIVE,$<TARGET_FILE:${archive}>>)
    add_dependencies(EtymonCAPI ${archive})
  endforeach()
else()
  # The program may hold MLIR itself, so this library carries none of it.
  etymon_add_library(CAPI ${sources} LINK Provenance)
  etymon_link_mlir_c_api(EtymonCAPI INTERFACE MLIRCAPIIR)
endif()
set_target_properties(EtymonCAPI PROPERTIES SOVERSION 1)
