add_library(EtymonSchema STATIC
  Compatibility.cpp
  Defaults.cpp
  Parser.cpp
  Scanner.cpp
  Schema.cpp
  Types.cpp)
etymon_export_library(Schema)
target_compile_features(EtymonSchema PUBLIC cxx_std_17)
