find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(
  COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE
  COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS NOMINSIZE NOSTRIP NB_DOMAIN etymon
  Arguments.cpp
  Call.cpp
  Calls.cpp
  Compiler.cpp
  Deployment.cpp
  Diverge.cpp
  Dumps.cpp
  HostExceptions.cpp
  HostFrames.cpp
  HostOperations.cpp
  Module.cpp
  Profiler.cpp
  Quantization.cpp
  Running.cpp
  Schemas.cpp
  Support.cpp
  Tasks.cpp
  Variant.cpp)
# MLIR finds some type ids by symbol, so they must stay visible.
set_target_properties(_core PROPERTIES CXX_VISIBILITY_PRESET default)
target_link_libraries(_core PRIVATE Etymon::Deployment Etymon::Diverge Etymon::Program Etymon::Quantization
  Etymon::SnippetJit)

# An editable install finds the extension beside the Python sources.
if(ETYMON_PYTHON_OUTPUT_DIR)
  set_target_properties(_core PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${ETYMON_PYTHON_OUTPUT_DIR})
endif()
