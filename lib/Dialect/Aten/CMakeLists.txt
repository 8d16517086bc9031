etymon_add_library(AtenDialect Aten.cpp)
