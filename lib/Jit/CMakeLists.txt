etymon_add_library(Jit Jit.cpp LINK Runtime)
