add_executable(etymon-run etymon-run.cpp)
target_link_libraries(etymon-run PRIVATE Etymon::Program)
etymon_install(etymon-run)
