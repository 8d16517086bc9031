etymon_add_library(Target
  DebugJson/DebugJson.cpp
  DebugJson/EmitDebugJson.cpp
  DumpIR.cpp
  LINK Provenance)
