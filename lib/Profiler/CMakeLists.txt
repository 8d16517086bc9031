etymon_add_library(Profiler
  Hatchet.cpp
  Metrics.cpp
  Phases.cpp
  Recording.cpp
  Scopes.cpp
  Sessions.cpp
  Trace.cpp
  LINK Runtime Support)
