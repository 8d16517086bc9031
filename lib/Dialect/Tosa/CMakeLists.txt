etymon_add_library(TosaBuilder TosaBuilder.cpp)
