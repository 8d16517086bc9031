//===- FxMeta.h - Origins from FX metadata --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_TORCH_FXMETA_H
#define ETYMON_LIB_PROVENANCE_TORCH_FXMETA_H

#include "etymon/Provenance/Origin.h"
#include "llvm/ADT/DenseMap.h"

namespace etymon {

/// Turns the `fx.meta` dictionaries of one graph into origins.
class FxMetaReader {
public:
  /// Frames in files under `libraries` are not the user's.
  FxMetaReader(llvm::StringRef graph, llvm::ArrayRef<llvm::StringRef> libraries)
      : graph(graph), libraries(libraries) {}

  llvm::Expected<Origin> read(mlir::Attribute meta);

private:
  llvm::StringRef graph;
  llvm::SmallVector<llvm::StringRef> libraries;
  /// Few traces are distinct, so each is parsed once.
  llvm::DenseMap<llvm::StringRef, llvm::SmallVector<Frame>> traces;
};

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_TORCH_FXMETA_H
