etymon_add_library(AtenToTosa
  Activation.cpp
  Arithmetic.cpp
  AtenToTosa.cpp
  Bits.cpp
  Combiner.cpp
  Conform.cpp
  Convolution.cpp
  Counting.cpp
  Creation.cpp
  Distance.cpp
  Dtypes.cpp
  HoldOutputs.cpp
  Indexing.cpp
  Logic.cpp
  Lowerings.cpp
  Math.cpp
  Matmul.cpp
  Node.cpp
  Normalization.cpp
  Padding.cpp
  Pooling.cpp
  Quantized.cpp
  Reduction.cpp
  Refusals.cpp
  Resize.cpp
  Rows.cpp
  Scatter.cpp
  Shape.cpp
  Signatures.cpp
  Sort.cpp
  Strided.cpp
  Term.cpp
  Transcendental.cpp
  WeightOnly.cpp
  Window.cpp
  LINK AtenDialect Provenance Schema TosaBuilder)

# Signatures.cpp includes Signatures.txt as a string.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Signatures.txt)
file(READ Signatures.txt signatures)
file(CONFIGURE OUTPUT Signatures.inc CONTENT "R\"text(@signatures@)text\"" @ONLY)
set_source_files_properties(Signatures.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
