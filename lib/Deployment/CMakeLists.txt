etymon_add_library(Deployment
  Artifacts.cpp
  Borders.cpp
  Deployment.cpp
  EtDump.cpp
  EtRecord.cpp
  ExportRecord.cpp
  InferLines.cpp
  IntegerPart.cpp
  NpuWeights.cpp
  Outline.cpp
  PlaceNodes.cpp
  Pte.cpp
  Reasons.cpp
  Sizes.cpp
  Vela.cpp
  LINK Program)
etymon_add_schema(EtymonDeployment EtDump.fbs)
etymon_add_schema(EtymonDeployment Pte.fbs)
