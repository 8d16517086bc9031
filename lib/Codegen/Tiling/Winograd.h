//===- Winograd.h - The matrices of Winograd's convolution ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A row of `tile` results of a filter g of 3 taps on `tile + 2` inputs d is
// A (G g * B d), with one product for each input. Rows and columns are
// transformed alike, so a square of 4 by 4 takes 36 products and not 144.

#ifndef ETYMON_LIB_CODEGEN_TILING_WINOGRAD_H
#define ETYMON_LIB_CODEGEN_TILING_WINOGRAD_H

#include "mlir/IR/Builders.h"

namespace etymon {

class Winograd {
public:
  using Values = llvm::SmallVector<mlir::Value, 6>;

  /// `tile` is 2 or 4. Integers take only 2.
  explicit Winograd(int64_t tile);

  /// Returns the tile that makes a convolution fastest, or 0 for none.
  static int64_t chooseTile(llvm::ArrayRef<int64_t> resultShape, int64_t inputs,
                            bool isFloat);

  int64_t getTile() const { return tile; }
  int64_t getSpan() const { return tile + 2; }

  /// Returns G for rows and columns at once: [span * span, 9]. For integers
  /// each side is doubled, so the results are 4 times too large.
  llvm::SmallVector<double> getWeightMatrix(bool isFloat) const;
  /// B and A, on vectors.
  Values transformInputs(mlir::ImplicitLocOpBuilder &b,
                         mlir::ValueRange inputs) const;
  Values transformResults(mlir::ImplicitLocOpBuilder &b,
                          mlir::ValueRange products) const;

private:
  int64_t tile;
  /// Where the polynomials are evaluated: 0 and pairs of opposites. Infinity
  /// follows.
  llvm::SmallVector<double> points;
};

} // namespace etymon

#endif // ETYMON_LIB_CODEGEN_TILING_WINOGRAD_H
