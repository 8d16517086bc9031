etymon_add_library(TosaBuilder Rearrange.cpp TosaBuilder.cpp)
