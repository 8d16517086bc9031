etymon_add_library(PrepareAten
  ExpandComplex.cpp
  Expressions.cpp
  NarrowScalars.cpp
  SpecializeSizes.cpp
  LINK AtenDialect Provenance TosaBuilder)
