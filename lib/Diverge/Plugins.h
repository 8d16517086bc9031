//===- Plugins.h - Loading a pass plugin without exposing MLIR ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_DIVERGE_PLUGINS_H
#define ETYMON_LIB_DIVERGE_PLUGINS_H

#include "llvm/Support/Error.h"

namespace etymon {

/// Loads the library at `path` for good, where it sees MLIR's symbols although
/// they are not global. Returns a handle for `dlsym`.
llvm::Expected<void *> openBesideMlir(llvm::StringRef path);

} // namespace etymon

#endif // ETYMON_LIB_DIVERGE_PLUGINS_H
