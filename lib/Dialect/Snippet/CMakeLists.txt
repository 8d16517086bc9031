etymon_add_library(SnippetDialect
  Arithmetic.cpp
  CheckedBuilder.cpp
  GuardControlFlow.cpp
  GuardDivisions.cpp
  GuardVectors.cpp
  LowerSnippet.cpp
  Snippet.cpp)
