etymon_add_library(Support
  Dtypes.cpp
  FieldReader.cpp
  Npy.cpp
  NpyHeader.cpp
  OutputFile.cpp
  Text.cpp
  Unsupported.cpp)
