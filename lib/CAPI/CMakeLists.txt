# Shared, so that C and other languages can use it without a C++ linker.
add_library(EtymonCAPI SHARED Origins.cpp Passes.cpp)
etymon_export_library(CAPI)
set_target_properties(EtymonCAPI PROPERTIES SOVERSION 1)
target_link_libraries(EtymonCAPI PRIVATE Etymon::Provenance PUBLIC Etymon::MLIR)

# libMLIR lacks MLIR's own C API, so this library carries it. The archives are
# named as files: their targets would bring a second, static copy of MLIR.
foreach(archive MLIRCAPIIR MLIRCAPIRegisterEverything)
  target_link_libraries(EtymonCAPI PRIVATE
    $<LINK_LIBRARY:WHOLE_ARCHIVE,$<TARGET_FILE:${archive}>>)
endforeach()
