etymon_add_library(SnippetDialect
  Arithmetic.cpp
  CheckedBuilder.cpp
  GuardDivisions.cpp
  LowerSnippet.cpp
  Snippet.cpp)
