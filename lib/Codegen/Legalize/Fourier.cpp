//===- Fourier.cpp - Fourier transforms as matrix products ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Legalize/Decompositions.h"
#include "etymon/Provenance/Locations.h"
#include "etymon/Support/Unsupported.h"

#include <cmath>

using namespace mlir;
using namespace etymon;

/// A matrix of the transform has the square of this many elements.
static constexpr int64_t kMaxLength = 4096;

namespace {
struct Complex {
  Value real;
  /// Null for a real tensor.
  Value imaginary;
};
} // namespace

/// Gives the first `count` frequencies of each row, as columns.
static Complex transformRows(TosaBuilder &b, Complex input, int64_t count,
                             bool inverse) {
  ArrayRef<int64_t> shape = getShape(input.real);
  int64_t rows = shape[0] * shape[1], length = shape[2];
  SmallVector<float> cosines, sines;
  for (int64_t position : llvm::seq(length)) {
    for (int64_t frequency : llvm::seq(count)) {
      int64_t turn = position * frequency % length;
      double angle = 2 * llvm::numbers::pi * double(turn) / double(length);
      // The sine of pi must be exactly zero, for a result that is real.
      double sine = 2 * turn == length ? 0 : std::sin(angle);
      cosines.push_back(float(std::cos(angle)));
      sines.push_back(float(inverse ? sine : -sine));
    }
  }
  Type f32 = b.getF32Type();
  auto type = RankedTensorType::get({1, length, count}, f32);
  Value cosine = b.constant(DenseElementsAttr::get(type, ArrayRef(cosines)));
  Value sine = b.constant(DenseElementsAttr::get(type, ArrayRef(sines)));
  auto multiply = [&](Value part, Value matrix) {
    Value flat = b.reshape(b.cast(part, f32), {1, rows, length});
    Value zero = b.zeroPoint(f32);
    return b.make<tosa::MatMulOp>({1, rows, count}, f32, flat, matrix, zero,
                                  zero);
  };
  Complex sum = {multiply(input.real, cosine), multiply(input.real, sine)};
  if (input.imaginary)
    sum = {b.sub(sum.real, multiply(input.imaginary, sine)),
           b.add(sum.imaginary, multiply(input.imaginary, cosine))};
  auto toColumns = [&](Value part) {
    return b.transpose(b.reshape(part, {shape[0], shape[1], count}), {0, 2, 1});
  };
  return {toColumns(sum.real), toColumns(sum.imaginary)};
}

static Replacement transform(TosaBuilder &b, Operation *op, Complex values,
                             bool inverse) {
  for (int64_t length : getShape(values.real).drop_front())
    if (length > kMaxLength)
      return emitUnsupported(getSourceLocation(op->getLoc()))
             << "cannot run '" << op->getName() << "' on a length of " << length
             << ": the JIT takes at most " << kMaxLength;
  for (size_t axis : {2, 1})
    values =
        transformRows(b, values, getShape(op->getResult(0))[axis], inverse);
  return replaceBy({values.real, values.imaginary});
}

Replacement etymon::decompose(TosaBuilder &b, tosa::FFT2dOp op) {
  return transform(b, op, {op.getInputReal(), op.getInputImag()},
                   op.getInverse());
}

Replacement etymon::decompose(TosaBuilder &b, tosa::RFFT2dOp op) {
  return transform(b, op, {op.getInputReal(), nullptr}, /*inverse=*/false);
}
