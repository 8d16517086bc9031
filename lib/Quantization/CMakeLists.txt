etymon_add_library(Quantization
  FoldArithmetic.cpp
  FoldMoves.cpp
  FoldProducts.cpp
  FoldQuantization.cpp
  FoldTables.cpp
  NodeRewriter.cpp
  Statistics.cpp
  LINK AtenDialect TosaBuilder)
