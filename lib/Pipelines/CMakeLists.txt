etymon_add_library(Pipelines
  Capture.cpp
  Codegen.cpp
  Registration.cpp
  Snippet.cpp
  LINK AtenToTosa Codegen PrepareAten Quantization Snippet Target)
