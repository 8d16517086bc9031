etymon_add_library(Jit Debugging.cpp Jit.cpp LINK Runtime)
