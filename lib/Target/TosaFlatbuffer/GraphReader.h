//===- GraphReader.h - From a verified flatbuffer to ops ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_TARGET_TOSAFLATBUFFER_GRAPHREADER_H
#define ETYMON_LIB_TARGET_TOSAFLATBUFFER_GRAPHREADER_H

#include "Wire.h"
#include "etymon/Target/TosaOrigins.h"

namespace etymon::wire {

/// A file may use one region or one array many times. Spelled out, it may be
/// this many times its size.
constexpr uint64_t kMaxExpansion = 64;

/// Fills the empty `module` with the verified ops of `graph`, a file of
/// `fileSize` bytes. Returns those that stand for an operator, in the order of
/// `getTosaOps`.
mlir::FailureOr<std::vector<ImportedOperator>>
readGraph(const Graph &graph, llvm::ArrayRef<uint8_t> bytes,
          mlir::ModuleOp module, const Place &file, bool skipsWeights);

} // namespace etymon::wire

#endif // ETYMON_LIB_TARGET_TOSAFLATBUFFER_GRAPHREADER_H
