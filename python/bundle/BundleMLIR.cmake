# Links the archives of MLIR and LLVM into one shared library, and puts it in the
# place of libMLIR and libLLVM for the whole build.

function(etymon_cannot_bundle what)
  message(FATAL_ERROR
    "To put MLIR in the wheel, Etymon needs ${what}. Install it "
    "(docs/building.md), or give pip -Ccmake.define.ETYMON_BUNDLE_MLIR=OFF for "
    "a package that uses this machine's libMLIR and libLLVM.")
endfunction()

# Sets `result` to the archives of the given targets and of all that they link.
# The targets themselves would bring libLLVM and Z3 along.
function(etymon_find_archives result)
  set(pending ${ARGN})
  set(seen "")
  set(archives "")
  while(pending)
    list(POP_FRONT pending name)
    string(REGEX REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1" name ${name})
    if(name IN_LIST seen OR NOT name MATCHES "^(LLVM|MLIR).")
      continue()
    endif()
    list(APPEND seen ${name})
    set(type "")
    if(TARGET ${name})
      get_target_property(type ${name} TYPE)
    endif()
    if(type STREQUAL STATIC_LIBRARY)
      list(APPEND archives $<TARGET_FILE:${name}>)
    elseif(NOT type STREQUAL INTERFACE_LIBRARY)
      etymon_cannot_bundle("the static library lib${name}.a")
    endif()
    get_property(links TARGET ${name} PROPERTY INTERFACE_LINK_LIBRARIES)
    list(APPEND pending ${links})
  endwhile()
  set(${result} ${archives} PARENT_SCOPE)
endfunction()

llvm_map_components_to_libnames(components
  native orcjit passes frontendopenmp irreader linker)
if(TARGET LLVMPerfJITEvents)
  list(APPEND components LLVMPerfJITEvents)
endif()
# All of MLIR, since plugins may use any of it, but for its tests and other tools.
get_property(libraries GLOBAL PROPERTY MLIR_ALL_LIBS)
list(FILTER libraries EXCLUDE REGEX
  "Test|CAPI|Lsp|PDLL|Query|Reduce|TableGen|Tblgen|ExecutionEngine|JitRunner|Main$")
etymon_find_archives(archives ${components} ${libraries})

# Symbols get the version that they have in libLLVM, which plugins ask for. With
# its one entry hidden, LLVM's use of Z3 is dropped as dead code.
set(versions ${CMAKE_CURRENT_BINARY_DIR}/versions.map)
file(CONFIGURE OUTPUT ${versions} CONTENT [[
LLVM_@LLVM_VERSION_MAJOR@.@LLVM_VERSION_MINOR@ {
  global: *;
  local: *CreateZ3Solver*; Z3_*; __wrap_*;
};
]])

add_library(EtymonMLIR SHARED Bundle.c)
target_link_libraries(EtymonMLIR PRIVATE
  "$<LINK_LIBRARY:WHOLE_ARCHIVE,${archives}>")
set_target_properties(EtymonMLIR PROPERTIES
  LINKER_LANGUAGE CXX LINK_DEPENDS ${versions})
target_link_options(EtymonMLIR PRIVATE
  LINKER:--version-script=${versions},--gc-sections,--no-undefined
  LINKER:-Bsymbolic-functions,--build-id,-z,nodelete
  LINKER:--wrap=arc4random,--wrap=dlopen)
if(LLVM_ENABLE_ZLIB)
  target_link_libraries(EtymonMLIR PRIVATE ZLIB::ZLIB)
endif()
if(LLVM_ENABLE_ZSTD)
  find_library(ETYMON_ZSTD_ARCHIVE libzstd.a)
  if(NOT ETYMON_ZSTD_ARCHIVE)
    etymon_cannot_bundle("the static library libzstd.a")
  endif()
  target_link_libraries(EtymonMLIR PRIVATE ${ETYMON_ZSTD_ARCHIVE})
  target_link_options(EtymonMLIR PRIVATE LINKER:--exclude-libs=libzstd.a)
endif()
etymon_ship(EtymonMLIR _native/lib $ORIGIN)
set_property(TARGET Etymon::MLIR PROPERTY INTERFACE_LINK_LIBRARIES EtymonMLIR)

# Empty libraries with the names that a plugin asks for; see Bundle.c.
set(suffix .so.${LLVM_VERSION_MAJOR}.${LLVM_VERSION_MINOR})
file(CONFIGURE OUTPUT empty.c CONTENT "")
foreach(name LLVM MLIR)
  set(target Etymon${name}StandIn)
  add_library(${target} SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SUFFIX ${suffix})
  target_link_libraries(${target} PRIVATE EtymonMLIR)
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${versions},--no-as-needed)
  etymon_ship(${target} _native/lib $ORIGIN)
endforeach()
