# The headers and the files that find_package(Etymon) reads. The build tree gets
# a package too, so that it can be used without installing.

include(CMakePackageConfigHelpers)

set(package_dir ${PROJECT_BINARY_DIR}/lib/cmake/etymon)
set(package_destination ${CMAKE_INSTALL_LIBDIR}/cmake/etymon)

set(needs_dylib OFF)
if(ETYMON_USES_MLIR_DYLIB AND (BUILD_SHARED_LIBS OR NOT ETYMON_PROVENANCE_ONLY))
  set(needs_dylib ON)
endif()
configure_file(cmake/EtymonConfig.cmake.in ${package_dir}/EtymonConfig.cmake @ONLY)
configure_file(cmake/EtymonMLIR.cmake ${package_dir}/EtymonMLIR.cmake COPYONLY)
write_basic_package_version_file(${package_dir}/EtymonConfigVersion.cmake
  COMPATIBILITY SameMajorVersion)
export(EXPORT EtymonTargets NAMESPACE Etymon::
  FILE ${package_dir}/EtymonTargets.cmake)

install(EXPORT EtymonTargets NAMESPACE Etymon:: DESTINATION ${package_destination})
install(FILES
  ${package_dir}/EtymonConfig.cmake
  ${package_dir}/EtymonConfigVersion.cmake
  ${package_dir}/EtymonMLIR.cmake
  DESTINATION ${package_destination})
install(FILES LICENSE TYPE DOC)

set(headers FILES_MATCHING PATTERN *.h PATTERN *.h.inc PATTERN CMakeFiles EXCLUDE)
install(DIRECTORY ${PROJECT_BINARY_DIR}/include/ TYPE INCLUDE ${headers})
if(ETYMON_PROVENANCE_ONLY)
  install(DIRECTORY include/etymon-c TYPE INCLUDE ${headers})
  install(DIRECTORY include/etymon/Provenance
    DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/etymon ${headers})
  # Each source of this part of Support has a header of its name.
  get_target_property(support EtymonSupport SOURCES)
  list(TRANSFORM support REPLACE "(.+)\\.cpp" "include/etymon/Support/\\1.h")
  install(FILES ${support} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/etymon/Support)
else()
  install(DIRECTORY include/ TYPE INCLUDE ${headers})
endif()
