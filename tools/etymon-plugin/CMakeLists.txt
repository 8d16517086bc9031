add_library(EtymonPlugin MODULE etymon-plugin.cpp)
set_target_properties(EtymonPlugin PROPERTIES PREFIX "" EXPORT_NAME Plugin)
target_compile_definitions(EtymonPlugin PRIVATE ETYMON_VERSION="${PROJECT_VERSION}")
target_link_libraries(EtymonPlugin PRIVATE Etymon::Pipelines)
install(TARGETS EtymonPlugin EXPORT EtymonTargets
  LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
