etymon_add_library(Diverge
  Deviation.cpp
  PassSteps.cpp
  Taps.cpp
  LINK Program)
