etymon_add_library(Support
  FieldReader.cpp
  Npy.cpp
  NpyHeader.cpp
  OutputFile.cpp
  Unsupported.cpp)
