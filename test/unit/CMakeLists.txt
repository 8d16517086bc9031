find_package(GTest REQUIRED)
add_executable(etymon-unit-tests
  DebugEventsTest.cpp
  HistoryTest.cpp
  LocationsTest.cpp
  ProcessorsTest.cpp
  QueryTest.cpp
  RandomGraph.cpp
  RuntimeTest.cpp
  SchemaTest.cpp
  SignaturesTest.cpp
  TestSupport.cpp
  TosaOriginsTest.cpp
  TrackedPassTest.cpp
  TrackingTest.cpp)
target_link_libraries(etymon-unit-tests PRIVATE
  Etymon::Provenance Etymon::Runtime Etymon::Target GTest::gtest_main)

# This test reads the table of lowerings, which has no public header.
target_link_libraries(etymon-unit-tests PRIVATE Etymon::AtenToTosa)
set_source_files_properties(SignaturesTest.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/lib/Conversion/AtenToTosa)
