add_executable(etymon-translate etymon-translate.cpp)
# For Program's reader of untrusted MLIR, which is not public.
target_include_directories(etymon-translate PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(etymon-translate PRIVATE Etymon::Program)
etymon_install(etymon-translate)
