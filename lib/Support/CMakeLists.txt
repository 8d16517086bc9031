set(sources
  Bytecode.cpp
  FieldReader.cpp
  Json.cpp
  MlirLexer.cpp
  Opaque.cpp
  OutputFile.cpp
  Shapes.cpp
  Text.cpp)
if(NOT ETYMON_PROVENANCE_ONLY)
  list(APPEND sources
    Dtypes.cpp
    Npy.cpp
    NpyHeader.cpp
    Unsupported.cpp)
endif()
etymon_add_library(Support ${sources})
