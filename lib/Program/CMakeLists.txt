etymon_add_library(Program
  Account.cpp
  ArrayKernel.cpp
  Diagnostics.cpp
  Executable.cpp
  Foreign.cpp
  Listing.cpp
  Program.cpp
  Reader.cpp
  Signature.cpp
  Snippet.cpp
  Weights.cpp
  LINK Cache Jit Pipelines)
