add_subdirectory(etymon-opt)
