etymon_add_library(Target
  DebugJson/AttributeText.cpp
  DebugJson/Backend.cpp
  DebugJson/DebugFile.cpp
  DebugJson/DebugJson.cpp
  DebugJson/EmitDebugJson.cpp
  DebugJson/EventReader.cpp
  DebugJson/ExactOrigins.cpp
  DebugJson/TosaOrigins.cpp
  DebugJson/Twins.cpp
  DumpIR.cpp
  TosaFlatbuffer/Attributes.cpp
  TosaFlatbuffer/CloseBlocks.cpp
  TosaFlatbuffer/Conformance.cpp
  TosaFlatbuffer/Constants.cpp
  TosaFlatbuffer/Elements.cpp
  TosaFlatbuffer/Export.cpp
  TosaFlatbuffer/GraphReader.cpp
  TosaFlatbuffer/Import.cpp
  TosaFlatbuffer/NarrowInt64.cpp
  TosaFlatbuffer/Ranges.cpp
  TosaFlatbuffer/Scope.cpp
  TosaFlatbuffer/Verification.cpp
  LINK Provenance TosaBuilder)
etymon_add_schema(EtymonTarget TosaFlatbuffer/Tosa.fbs)
