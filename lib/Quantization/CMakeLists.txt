etymon_add_library(Quantization
  Statistics.cpp)
