//===- ComputedFactor.h - A factor that a product computes as it reads it -===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// The second factor of a matmul is often a cheap function of something smaller:
// of narrow weights and their scales, or of a cache that is transposed, scaled
// and repeated for each head. A product that reads those saves the whole
// factor.
//
//   %w = mul (cast %bytes : [N, G, 32]), %scales : [N, G, 1]
//   %y = matmul %x, transpose (reshape %w : [1, N, G * 32])
//
// has a loop over N and two, of G and 32, over the depth.

#ifndef ETYMON_LIB_CODEGEN_TILING_COMPUTEDFACTOR_H
#define ETYMON_LIB_CODEGEN_TILING_COMPUTEDFACTOR_H

#include "etymon/Dialect/Tosa/TosaBuilder.h"

namespace etymon {

struct ComputedFactor {
  /// A tensor that is read, and the loop that each of its dimensions follows
  /// once it has been reshaped to their extents.
  struct Source {
    mlir::Value tensor;
    llvm::SmallVector<unsigned> loops;
  };
  /// An elementwise op. Its operand `through` is the result of the step before,
  /// and any other is the next source.
  struct Step {
    mlir::Operation *op;
    unsigned through;
  };

  /// Follows the largest operand back from `factor`, [batch, depth, columns].
  static std::optional<ComputedFactor> match(mlir::Value factor);

  /// Computes one element from one of each source.
  mlir::Value evaluate(mlir::ImplicitLocOpBuilder &b,
                       mlir::ValueRange elements) const;

  unsigned getRowLoop() const { return batchLoops; }
  unsigned getColumnLoop() const { return batchLoops + 1; }

  /// The loops over the batch, the rows, the columns and the depth. The extent
  /// of the rows is one.
  Shape extents;
  unsigned batchLoops = 0;
  /// The largest comes first.
  llvm::SmallVector<Source> sources;
  llvm::SmallVector<Step> steps;
};

} // namespace etymon

#endif // ETYMON_LIB_CODEGEN_TILING_COMPUTEDFACTOR_H
