find_package(GTest REQUIRED)
add_executable(etymon-unit-tests
  DebugEventsTest.cpp
  HistoryTest.cpp
  LocationsTest.cpp
  QueryTest.cpp
  RandomGraph.cpp
  RuntimeTest.cpp
  TestSupport.cpp
  TosaOriginsTest.cpp
  TrackedPassTest.cpp
  TrackingTest.cpp)
target_link_libraries(etymon-unit-tests PRIVATE
  Etymon::Provenance Etymon::Runtime Etymon::Target GTest::gtest_main)
