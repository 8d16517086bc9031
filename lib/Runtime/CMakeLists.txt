find_package(Threads REQUIRED)
add_library(EtymonRuntime STATIC
  Algorithms.cpp Compare.cpp Probes.cpp Processors.cpp Rank.cpp Runtime.cpp Snippets.cpp
  ThreadPool.cpp)
etymon_export_library(Runtime)
target_compile_features(EtymonRuntime PUBLIC cxx_std_17)
target_link_libraries(EtymonRuntime PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
