etymon_add_library(Pipelines
  Capture.cpp
  Codegen.cpp
  Registration.cpp
  LINK AtenToTosa Codegen Target)
