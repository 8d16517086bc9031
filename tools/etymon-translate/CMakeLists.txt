add_executable(etymon-translate etymon-translate.cpp)
target_link_libraries(etymon-translate PRIVATE Etymon::Program)
etymon_install(etymon-translate)
