add_custom_target(fuzzers)

# etymon_add_seeds(name seeds...) tells ./dev of a fuzzer. The seeds are patterns
# of paths in the checkout.
function(etymon_add_seeds name)
  list(JOIN ARGN "\n" seeds)
  file(WRITE ${PROJECT_BINARY_DIR}/seeds/${name} "${seeds}\n")
endfunction()

# etymon_add_fuzzer(name source Library seeds...) defines fuzz-name, which links
# Etymon::Library.
function(etymon_add_fuzzer name source library)
  if(ETYMON_BUILD_FUZZERS)
    add_executable(fuzz-${name} ${source})
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz-${name})
    etymon_add_seeds(${name} ${ARGN})
  else()
    # This only gives clang-tidy a compile command.
    add_library(fuzz-${name} OBJECT EXCLUDE_FROM_ALL ${source})
  endif()
  target_link_libraries(fuzz-${name} PRIVATE Etymon::${library})
endfunction()

etymon_add_fuzzer(tosa FuzzTosa.cpp Target build/test/**/*.tosa test/**/*.tosa)
etymon_add_fuzzer(pte FuzzPte.cpp Deployment test/**/*.pte test/**/*.etdump)
etymon_add_fuzzer(text FuzzText.cpp Provenance test/**/*.mlir)
etymon_add_fuzzer(dumps FuzzDumps.cpp Provenance test/fuzz/Inputs/dumps/*
  test/Provenance/Inputs/*.json test/Provenance/Inputs/*.origins.mlir)
etymon_add_fuzzer(bytecode FuzzBytecode.cpp Program test/fuzz/Inputs/damage/*)
target_compile_definitions(fuzz-bytecode PRIVATE
  ETYMON_SAMPLE="${PROJECT_SOURCE_DIR}/test/python/Inputs/net.v1.mlir")
etymon_add_fuzzer(npy FuzzNpy.cpp Support test/fuzz/Inputs/*.npy)
etymon_add_fuzzer(origins FuzzOrigins.cpp Target test/fuzz/Inputs/origins/*)
etymon_add_fuzzer(schema FuzzSchema.cpp Schema test/fuzz/Inputs/schemas/*)

# These are the scripts fuzz_NAME.py.
etymon_add_seeds(allow test/fuzz/Inputs/allow/*)
etymon_add_seeds(baseline test/fuzz/Inputs/baselines/*)
etymon_add_seeds(code)
etymon_add_seeds(input test/fuzz/Inputs/*.npy)
