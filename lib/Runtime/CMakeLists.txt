find_package(Threads REQUIRED)
add_library(EtymonRuntime STATIC Runtime.cpp ThreadPool.cpp)
add_library(Etymon::Runtime ALIAS EtymonRuntime)
target_link_libraries(EtymonRuntime PUBLIC Threads::Threads)
