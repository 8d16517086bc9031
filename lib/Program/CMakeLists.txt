etymon_add_library(Program
  Account.cpp
  ArrayKernel.cpp
  Attribution.cpp
  Derive.cpp
  Diagnostics.cpp
  Executable.cpp
  Flops.cpp
  Foreign.cpp
  Listing.cpp
  Profile.cpp
  Program.cpp
  Reader.cpp
  Signature.cpp
  Snippet.cpp
  Weights.cpp
  LINK Cache Jit Pipelines Profiler)
