add_executable(etymon-opt etymon-opt.cpp)
target_link_libraries(etymon-opt PRIVATE Etymon::Pipelines)
install(TARGETS etymon-opt EXPORT EtymonTargets)
