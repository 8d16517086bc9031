add_executable(etymon-capi-test provenance.c)
set_target_properties(etymon-capi-test PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(etymon-capi-test PRIVATE Etymon::CAPI)
if(ETYMON_SANITIZE)
  # The library calls the C++ half of the sanitizers' runtime.
  set_target_properties(etymon-capi-test PROPERTIES LINKER_LANGUAGE CXX)
endif()
