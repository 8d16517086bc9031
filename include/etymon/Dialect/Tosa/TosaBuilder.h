//===- TosaBuilder.h - Concise construction of TOSA -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_DIALECT_TOSA_TOSABUILDER_H
#define ETYMON_DIALECT_TOSA_TOSABUILDER_H

#include "etymon/Support/Shapes.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/Builders.h"

namespace etymon {

llvm::ArrayRef<int64_t> getShape(mlir::Value tensor);
mlir::Type getElementType(mlir::Value tensor);
int64_t countElements(mlir::Value tensor);

/// Whether all `types` are tensors of numbers, of static shape.
bool areStaticTensors(mlir::TypeRange types);
/// The same for the operands and results of `op`.
bool hasStaticTensors(mlir::Operation *op);

/// Erases the unused ops that building and folding leave behind. A tracked pass
/// must do so itself: to the next pass, their origins would look dead.
void eraseUnusedOps(mlir::Operation *root);

/// Builds TOSA on static shapes, inferring result types. Ops that would change
/// nothing are not built, and ops on constants are folded, so a method may
/// return a value that already existed. Existing ops are never modified.
class TosaBuilder : public mlir::ImplicitLocOpBuilder {
public:
  /// Builds before `op`, at its location.
  explicit TosaBuilder(mlir::Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {}

  /// Builds or folds any op with a result of the given shape and element type.
  template <typename OpTy, typename... Args>
  mlir::Value make(llvm::ArrayRef<int64_t> shape, mlir::Type elementType,
                   Args &&...args) {
    return fold(OpTy::create(*this,
                             mlir::RankedTensorType::get(shape, elementType),
                             std::forward<Args>(args)...));
  }

  // Constants.
  mlir::Value constant(mlir::ElementsAttr values);
  mlir::Value splat(mlir::Type elementType, llvm::ArrayRef<int64_t> shape,
                    double value);
  mlir::Value splatInt(mlir::Type elementType, llvm::ArrayRef<int64_t> shape,
                       int64_t value);
  /// One element with the type and rank of `like`.
  mlir::Value scalarLike(mlir::Value like, double value);
  mlir::Value zeroPoint(mlir::Type type) { return splat(type, {1}, 0); }
  mlir::Value shapeConstant(llvm::ArrayRef<int64_t> values);
  /// `values` along `axis` of a tensor whose other dimensions have size one.
  template <typename T>
  mlir::Value row(llvm::ArrayRef<T> values, size_t rank, int64_t axis) {
    Shape shape(rank, 1);
    shape[axis] = int64_t(values.size());
    mlir::Type type = std::is_same_v<T, float> ? mlir::Type(getF32Type())
                                               : getIntegerType(8 * sizeof(T));
    return constant(mlir::DenseElementsAttr::get(
        mlir::RankedTensorType::get(shape, type), values));
  }
  /// A row of `count` i32 numbers from `start` on.
  mlir::Value iota(int64_t count, size_t rank, int64_t axis, int64_t start = 0,
                   int64_t step = 1);

  // Data movement.
  mlir::Value reshape(mlir::Value input, llvm::ArrayRef<int64_t> shape);
  /// Adds leading dimensions of size one.
  mlir::Value toRank(mlir::Value input, size_t rank);
  mlir::Value transpose(mlir::Value input, llvm::ArrayRef<int64_t> permutation);
  mlir::Value slice(mlir::Value input, int64_t axis, int64_t start,
                    int64_t size);
  mlir::Value concat(mlir::ValueRange inputs, int64_t axis);
  /// `padding` has two entries, before and after, for each dimension.
  mlir::Value pad(mlir::Value input, llvm::ArrayRef<int64_t> padding,
                  mlir::Value fill);
  mlir::Value padAlong(mlir::Value input, int64_t axis, int64_t before,
                       int64_t after, mlir::Value fill);
  mlir::Value tile(mlir::Value input, llvm::ArrayRef<int64_t> multiples);
  mlir::Value broadcast(mlir::Value input, llvm::ArrayRef<int64_t> shape);
  mlir::Value reverse(mlir::Value input, int64_t axis);

  // Rearrangements, in Rearrange.cpp.
  /// Looks up in each of the tables `values`, [N, K, C], the rows that
  /// `indices`, [N, W], names.
  mlir::Value gather(mlir::Value values, mlir::Value indices);
  /// Replaces those rows by `updates`, [N, W, C]. W must not exceed K.
  mlir::Value scatter(mlir::Value values, mlir::Value indices,
                      mlir::Value updates);
  /// Takes the elements at `indices` along `axis`.
  mlir::Value pick(mlir::Value input, int64_t axis,
                   llvm::ArrayRef<int32_t> indices);
  /// Puts `stride - 1` elements of `fill` between neighbours along `axis`, the
  /// first of which comes to lie at `start`, and pads or crops to `size`.
  mlir::Value spread(mlir::Value input, int64_t axis, int64_t stride,
                     int64_t start, int64_t size, mlir::Value fill);
  /// Takes `size` elements that lie `step` apart.
  mlir::Value slice(mlir::Value input, int64_t axis, int64_t start,
                    int64_t size, int64_t step);
  /// Tap `t` of window `i` lands at `start + i * stride + t * dilation`, in a
  /// dimension of `size` elements.
  struct Overlap {
    int64_t stride, dilation, start, size;
  };
  /// Adds up the taps that land in one place. The sums replace `windowAxis`,
  /// and `tapAxis`, which comes after it, is removed.
  mlir::Value overlapAdd(mlir::Value input, int64_t windowAxis, int64_t tapAxis,
                         const Overlap &overlap);
  /// Returns `whole` with `part` in the place of the elements from `start` on.
  mlir::Value overwrite(mlir::Value whole, mlir::Value part, int64_t axis,
                        int64_t start);

  // Elementwise ops. Operands have equal ranks and are broadcast.
  template <typename OpTy>
  mlir::Value unary(mlir::Value input) {
    return make<OpTy>(getShape(input), getElementType(input), input);
  }
  template <typename OpTy>
  mlir::Value binary(mlir::Value lhs, mlir::Value rhs) {
    return make<OpTy>(getBroadcastShape({lhs, rhs}), getElementType(lhs), lhs,
                      rhs);
  }
  template <typename OpTy>
  mlir::Value compare(mlir::Value lhs, mlir::Value rhs) {
    return make<OpTy>(getBroadcastShape({lhs, rhs}), getI1Type(), lhs, rhs);
  }
  mlir::Value add(mlir::Value lhs, mlir::Value rhs);
  mlir::Value sub(mlir::Value lhs, mlir::Value rhs);
  /// Unlike upstream's folder, keeps NaN times zero a NaN.
  mlir::Value mul(mlir::Value lhs, mlir::Value rhs);
  /// For floats a product with a reciprocal, in which the JIT sees a division.
  mlir::Value div(mlir::Value lhs, mlir::Value rhs);
  mlir::Value scale(mlir::Value input, double factor);
  /// Unlike `tosa.negate`, wraps at the lowest integer.
  mlir::Value negate(mlir::Value input);
  mlir::Value select(mlir::Value condition, mlir::Value onTrue,
                     mlir::Value onFalse);
  /// One `tosa.cast`, with TOSA's rounding.
  mlir::Value cast(mlir::Value input, mlir::Type elementType);

  /// Reduces `axes`, which stay as dimensions of size one.
  template <typename OpTy>
  mlir::Value reduce(mlir::Value input, llvm::ArrayRef<int64_t> axes) {
    for (int64_t axis : axes) {
      Shape shape(getShape(input));
      shape[axis] = 1;
      input = make<OpTy>(shape, getElementType(input), input, axis);
    }
    return input;
  }

  static Shape getBroadcastShape(llvm::ArrayRef<mlir::Value> values);

private:
  mlir::Value fold(mlir::Operation *op);
  mlir::Value hideZero(mlir::Value factor);
};

} // namespace etymon

#endif // ETYMON_DIALECT_TOSA_TOSABUILDER_H
