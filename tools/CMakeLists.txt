add_subdirectory(etymon-opt)
add_subdirectory(etymon-plugin)
add_subdirectory(etymon-run)
add_subdirectory(etymon-translate)
