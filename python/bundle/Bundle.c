//===- Bundle.c - How the wheel's MLIR differs from the packaged one ------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)

#include "llvm/Config/llvm-config.h"

#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

// Some of MLIR's passes initialize every target, which would link them all. The
// host's archives override these definitions; other targets stay unregistered.
#define NOTHING(name)                                                          \
  __attribute__((weak)) void LLVMInitialize##name(void) {}
#define LLVM_TARGET(name)                                                      \
  NOTHING(name##AsmParser)                                                     \
  NOTHING(name##AsmPrinter)                                                    \
  NOTHING(name##Target)                                                        \
  NOTHING(name##TargetInfo)                                                    \
  NOTHING(name##TargetMC)
#include "llvm/Config/Targets.def"

#define QUOTE(text) #text
#define SUFFIX(major, minor) ".so." QUOTE(major) "." QUOTE(minor)
#define STAND_IN(name)                                                         \
  "$ORIGIN/" name SUFFIX(LLVM_VERSION_MAJOR, LLVM_VERSION_MINOR)

// Z3 and the linker's --wrap give these names.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)

/// Nothing here can make a Z3 model, but LLVM keeps the method that dumps one.
const char *Z3_model_to_string(void *context, void *model) { abort(); }

/// This function alone would need glibc 2.36.
uint32_t __wrap_arc4random(void) {
  uint32_t value;
  return getentropy(&value, sizeof(value)) ? (uint32_t)random() : value;
}

void *__real_dlopen(const char *path, int flags);

/// A plugin links libMLIR and libLLVM. The system's would be a second copy,
/// with a pass registry of its own, so stand-ins that lead here take their
/// names first. They wait for a plugin because the names then hold for the
/// whole process. Binding at once turns a symbol that is missing here into an
/// error.
void *__wrap_dlopen(const char *path, int flags) {
  if (!path)
    return __real_dlopen(path, flags);
  flags = (flags & ~RTLD_LAZY) | RTLD_NOW;
  if (!__real_dlopen(STAND_IN("libLLVM"), flags) ||
      !__real_dlopen(STAND_IN("libMLIR"), flags))
    return NULL;
  return __real_dlopen(path, flags);
}

// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
