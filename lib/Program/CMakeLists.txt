etymon_add_library(Program
  Account.cpp
  ArrayKernel.cpp
  Buffer.cpp
  Derive.cpp
  Diagnostics.cpp
  Executable.cpp
  Foreign.cpp
  Program.cpp
  Reader.cpp
  Signature.cpp
  Snippet.cpp
  WeightStore.cpp
  Weights.cpp
  LINK Cache Jit Pipelines)
