//===- Listing.h - A module as rows for people to read --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_PROGRAM_LISTING_H
#define ETYMON_PROGRAM_LISTING_H

#include "etymon/Provenance/Origin.h"
#include "mlir/IR/BuiltinOps.h"

namespace etymon {

/// A function, an argument of a block, or an op.
struct ListingRow {
  enum class Kind : uint8_t { Function, Argument, Constant, Op };

  Kind kind;
  /// How many regions lie around it inside its function.
  unsigned depth = 0;
  /// What other rows call it: a node's name, or `%N` for the TOSA op N.
  std::string label = {};
  /// The name of the op, or in the aten dialect its target.
  std::string name = {};
  /// Its place among the TOSA ops, if it is one.
  std::optional<size_t> index = std::nullopt;
  /// The row that defines each operand, and which of its results it is.
  std::vector<std::pair<size_t, unsigned>> operands = {};
  /// Names and values. Long values are cut short, and weights left out.
  std::vector<std::pair<std::string, std::string>> attributes = {};
  std::vector<std::string> types = {};
  llvm::SmallVector<Origin, 1> origins = {};
};

/// Lists what is in `module`, in the order of its text. `ops` are the TOSA ops.
std::vector<ListingRow> listModule(mlir::ModuleOp module,
                                   llvm::ArrayRef<mlir::Operation *> ops);

} // namespace etymon

#endif // ETYMON_PROGRAM_LISTING_H
