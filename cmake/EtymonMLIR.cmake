# Defines Etymon::MLIR from the MLIR that has been found: its libraries with
# their include folders, which MLIR's own targets do not carry. The build and
# the package each define it, so that no exported target holds MLIR's path.
#
# MLIR comes as the shared libMLIR and as component libraries, and a program
# that links both holds two copies of it. The property ETYMON_DYLIB of
# Etymon::MLIR chooses one. ETYMON_USES_MLIR_DYLIB is true if it is sure to be
# libMLIR.

set(ETYMON_MLIR_COMPONENTS
  MLIRBytecodeReader
  MLIRBytecodeWriter
  MLIRCallInterfaces
  MLIRControlFlowInterfaces
  MLIRFuncDialect
  MLIRFunctionInterfaces
  MLIRIR
  MLIRLoopLikeInterface
  MLIRParser
  MLIRPass
  MLIRRewrite
  MLIRSideEffectInterfaces
  MLIRSupport)
set(ETYMON_IF_DYLIB "$<BOOL:$<TARGET_PROPERTY:Etymon::MLIR,ETYMON_DYLIB>>")

# Chooses the form of MLIR that the project's own targets link, if any does.
function(etymon_follow_host_linkage)
  set(folders "${CMAKE_SOURCE_DIR}")
  set(links "")
  while(folders)
    list(POP_FRONT folders folder)
    get_directory_property(children DIRECTORY "${folder}" SUBDIRECTORIES)
    list(APPEND folders ${children})
    get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
    list(FILTER targets EXCLUDE REGEX "^(Etymon|etymon-)")
    foreach(target IN LISTS targets)
      foreach(property LINK_LIBRARIES INTERFACE_LINK_LIBRARIES)
        get_property(names TARGET ${target} PROPERTY ${property})
        list(APPEND links ${names})
      endforeach()
    endforeach()
  endwhile()
  # A name may stand in a generator expression. Those with a namespace are not MLIR's.
  set(start "(^|[;,]|[^:]:)")
  # A project that uses libMLIR still links the few components that it lacks.
  if(links MATCHES "${start}MLIR($|[;,>])")
    set_property(TARGET Etymon::MLIR PROPERTY ETYMON_DYLIB ON)
  elseif(links MATCHES "${start}MLIR[A-Z]")
    set_property(TARGET Etymon::MLIR PROPERTY ETYMON_DYLIB OFF)
  endif()
endfunction()

function(etymon_define_mlir)
  set(is_final ON)
  if(Etymon_NEEDS_MLIR_DYLIB)
    set(dylib ON)
  elseif(DEFINED ETYMON_LINK_MLIR_DYLIB)
    set(dylib ${ETYMON_LINK_MLIR_DYLIB})
  elseif(NOT TARGET MLIR)
    set(dylib OFF)
  elseif(DEFINED MLIR_LINK_MLIR_DYLIB)
    set(dylib ${MLIR_LINK_MLIR_DYLIB})
  else()
    # This is what MLIR's own tools link, unless its build said otherwise.
    set(dylib ${LLVM_LINK_LLVM_DYLIB})
    if(NOT Etymon_IS_TOP_LEVEL)
      set(is_final OFF)
    endif()
  endif()
  if(dylib AND (NOT TARGET MLIR OR NOT TARGET LLVM))
    message(FATAL_ERROR
      "This MLIR has no shared libMLIR and libLLVM. Set ETYMON_LINK_MLIR_DYLIB to OFF.")
  endif()

  add_library(Etymon::MLIR INTERFACE IMPORTED GLOBAL)
  set_property(TARGET Etymon::MLIR PROPERTY ETYMON_DYLIB ${dylib})
  target_include_directories(Etymon::MLIR INTERFACE
    ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
  target_link_libraries(Etymon::MLIR INTERFACE
    "$<${ETYMON_IF_DYLIB}:MLIR;LLVM>"
    "$<$<NOT:${ETYMON_IF_DYLIB}>:${ETYMON_MLIR_COMPONENTS}>")
  if(NOT is_final)
    # The host's targets are known only once all its folders have been read.
    cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL etymon_follow_host_linkage)
    set(dylib OFF)
  endif()
  set(ETYMON_USES_MLIR_DYLIB ${dylib} PARENT_SCOPE)
endfunction()

if(NOT TARGET Etymon::MLIR)
  etymon_define_mlir()
endif()
