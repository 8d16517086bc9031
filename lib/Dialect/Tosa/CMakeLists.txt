etymon_add_library(TosaBuilder Conformance.cpp Raise.cpp Rearrange.cpp TosaBuilder.cpp)
