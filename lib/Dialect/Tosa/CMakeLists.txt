etymon_add_library(TosaBuilder Raise.cpp Rearrange.cpp TosaBuilder.cpp)
