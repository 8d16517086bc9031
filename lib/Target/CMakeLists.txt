etymon_add_library(Target
  DebugJson/AttributeText.cpp
  DebugJson/Backend.cpp
  DebugJson/DebugFile.cpp
  DebugJson/DebugJson.cpp
  DebugJson/EmitDebugJson.cpp
  DebugJson/EventReader.cpp
  DebugJson/ExactOrigins.cpp
  DebugJson/JsonText.cpp
  DebugJson/TosaOrigins.cpp
  DumpIR.cpp
  LINK Provenance)
