//===- TorchMeta.h - How PyTorch spells its metadata ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_PROVENANCE_TORCHMETA_H
#define ETYMON_PROVENANCE_TORCHMETA_H

#include "etymon/Provenance/Origin.h"

namespace etymon {

/// Parses the format of Python's `traceback`. The frames refer to `trace`.
llvm::SmallVector<Frame> parseStackTrace(llvm::StringRef trace);

/// Counts the innermost frames that are torch's own, wherever it was installed,
/// or that lie under one of `libraries`.
unsigned countLibraryFrames(llvm::ArrayRef<Frame> frames,
                            llvm::ArrayRef<llvm::StringRef> libraries = {});

/// Returns which call of its module `scope` is, from 0.
int64_t getCallNumber(const ModuleScope &scope);

} // namespace etymon

#endif // ETYMON_PROVENANCE_TORCHMETA_H
