etymon_add_library(Support FieldReader.cpp OutputFile.cpp Unsupported.cpp)
