# The headers and the files that find_package(Etymon) reads. The build tree gets
# a package too, so that it can be used without installing.

include(CMakePackageConfigHelpers)

set(package_dir ${PROJECT_BINARY_DIR}/lib/cmake/etymon)
set(package_destination ${CMAKE_INSTALL_LIBDIR}/cmake/etymon)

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
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ ${PROJECT_BINARY_DIR}/include/
  TYPE INCLUDE
  FILES_MATCHING PATTERN *.h PATTERN *.h.inc PATTERN CMakeFiles EXCLUDE)
install(FILES LICENSE TYPE DOC)
