if(NOT ETYMON_USES_MLIR_DYLIB)
  message(STATUS
    "Etymon's plugin is left out, as it works only with the shared libMLIR "
    "(ETYMON_LINK_MLIR_DYLIB). Link Etymon::Provenance, and call "
    "etymon::registerProvenancePasses().")
  return()
endif()

add_library(EtymonPlugin MODULE etymon-plugin.cpp)
add_library(Etymon::Plugin ALIAS EtymonPlugin)
# The tool that loads it looks up its entry points by name.
set_target_properties(EtymonPlugin PROPERTIES
  PREFIX "" EXPORT_NAME Plugin CXX_VISIBILITY_PRESET default)
target_compile_definitions(EtymonPlugin PRIVATE ETYMON_VERSION="${PROJECT_VERSION}")
if(ETYMON_PROVENANCE_ONLY)
  target_compile_definitions(EtymonPlugin PRIVATE ETYMON_PROVENANCE_ONLY)
  target_link_libraries(EtymonPlugin PRIVATE Etymon::Provenance)
else()
  target_link_libraries(EtymonPlugin PRIVATE Etymon::Pipelines)
endif()
etymon_install(EtymonPlugin)
