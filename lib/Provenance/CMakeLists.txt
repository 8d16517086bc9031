etymon_add_library(Provenance
  AttachProvenance.cpp
  DebugEvents.cpp
  Fates.cpp
  FxMeta.cpp
  Locations.cpp
  Origin.cpp
  Query.cpp
  Snapshot.cpp
  Tracked.cpp
  Tracking.cpp
  VerifyProvenance.cpp
  LINK Support)
