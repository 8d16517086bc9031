add_executable(etymon-opt etymon-opt.cpp)
# For Program's check of bytecode, which is not public.
target_include_directories(etymon-opt PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(etymon-opt PRIVATE Etymon::Program)
install(TARGETS etymon-opt EXPORT EtymonTargets)
