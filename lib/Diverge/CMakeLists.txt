etymon_add_library(Diverge
  Deviation.cpp
  PassSteps.cpp
  Plugins.cpp
  Taps.cpp
  LINK Program)
