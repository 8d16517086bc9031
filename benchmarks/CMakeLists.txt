add_executable(etymon-time-passes TimePasses.cpp)
target_link_libraries(etymon-time-passes PRIVATE Etymon::Pipelines)
