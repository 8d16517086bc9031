etymon_add_library(Profiler
  Hatchet.cpp
  Recording.cpp
  Scopes.cpp
  Sessions.cpp
  Trace.cpp
  LINK Runtime Support)
