etymon_add_library(Program
  Account.cpp
  Diagnostics.cpp
  Executable.cpp
  Program.cpp
  Reader.cpp
  Signature.cpp
  Weights.cpp
  LINK Jit Pipelines)
