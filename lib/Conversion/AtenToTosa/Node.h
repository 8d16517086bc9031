//===- Node.h - One ATen node while it is lowered -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CONVERSION_ATENTOTOSA_NODE_H
#define ETYMON_LIB_CONVERSION_ATENTOTOSA_NODE_H

#include "Dtypes.h"
#include "etymon/Dialect/Aten/Aten.h"

namespace etymon::aten {

/// For each dimension of a TOSA value, the dimension of the PyTorch tensor that
/// it is. NHWC is {0, 2, 3, 1}.
using Layout = Shape;

Layout getPlainLayout(size_t rank);
/// Returns the place of PyTorch's dimension `dim` in `layout`.
int64_t getAxis(const Layout &layout, int64_t dim);

/// The number of dimensions that a `dim` argument of `op` can name: those of
/// `self`, or else of the first operand. A 0-d tensor counts as having one.
int64_t countDims(OperatorOp op);

/// The TOSA value that stands for a value of the aten dialect.
struct LoweredValue {
  mlir::Value value;
  Layout layout;
};
using ValueTable = llvm::DenseMap<mlir::Value, LoweredValue>;

/// What a lowering works with: the node's arguments by name, a builder at its
/// location, and the place for its results. It sees only the arguments that
/// fit the lowering's parameters, so the accessors do not fail.
class Node : public TosaBuilder {
public:
  Node(OperatorOp op, mlir::DictionaryAttr args, const ValueTable &values)
      : TosaBuilder(op), op(op), args(args), values(values),
        results(op->getNumResults()) {}

  /// Whether an argument is given and is not None.
  bool has(llvm::StringRef name) const;
  bool isTensor(llvm::StringRef name) const;
  bool isEmpty(llvm::StringRef name) const;
  int64_t integer(llvm::StringRef name) const;
  double real(llvm::StringRef name) const;
  bool flag(llvm::StringRef name) const;
  llvm::StringRef string(llvm::StringRef name) const;
  /// A list of integers; a single one is repeated `count` times.
  Shape integers(llvm::StringRef name, size_t count = 1) const;
  llvm::SmallVector<double> reals(llvm::StringRef name) const;
  /// Dimensions, counted from the front.
  int64_t dim(llvm::StringRef name) const;
  Shape dims(llvm::StringRef name) const;

  /// A tensor argument in the aten dialect, or a list of them with null for
  /// None.
  mlir::Value argument(llvm::StringRef name) const;
  llvm::SmallVector<mlir::Value> arguments(llvm::StringRef name) const;
  llvm::ArrayRef<int64_t> shape(llvm::StringRef name) const {
    return getShape(argument(name));
  }
  /// The dtype of a tensor, or the one that PyTorch would give a number.
  mlir::Type dtype(llvm::StringRef name) const;
  /// PyTorch's `result_type` of two tensors or numbers.
  mlir::Type commonDtype(llvm::StringRef lhs, llvm::StringRef rhs) const;
  /// The layout in which an argument costs no transpose.
  Layout layout(llvm::StringRef name) const;
  /// The layout of the result in which the operands cost the least.
  Layout resultLayout() const;

  /// The TOSA value of an argument, broadcast to the rank of `layout`.
  mlir::Value stored(mlir::Value argument, const Layout &layout);
  mlir::Value stored(llvm::StringRef name, const Layout &layout);
  mlir::Value stored(llvm::StringRef name);
  /// A tensor or a number, converted to `dtype`.
  mlir::Value as(llvm::StringRef name, mlir::Type dtype, const Layout &layout);
  /// The same, then widened for arithmetic.
  mlir::Value widened(llvm::StringRef name, mlir::Type dtype,
                      const Layout &layout);
  mlir::Value asF32(llvm::StringRef name, const Layout &layout);
  mlir::Value asF32(llvm::StringRef name);

  /// A slice that refuses the node if it does not lie inside `input`.
  mlir::Value take(mlir::Value input, int64_t axis, int64_t start,
                   int64_t size);

  unsigned getNumResults() const { return results.size(); }
  bool isUsed(unsigned index) const {
    return !op->getResult(index).use_empty();
  }
  llvm::ArrayRef<int64_t> resultShape(unsigned index = 0) const {
    return getShape(op->getResult(index));
  }
  mlir::Type resultDtype(unsigned index = 0) const {
    return getElementType(op->getResult(index));
  }

  /// Sets a result, narrowed to its dtype and broadcast to its shape. An empty
  /// layout is the plain one. A 0-d result may be given with any rank.
  mlir::LogicalResult setResult(mlir::Value value, Layout layout = {},
                                unsigned index = 0);
  /// Sets every element of a result to `value`.
  mlir::LogicalResult fill(double value, unsigned index = 0);
  /// Has the function's results depend on `isTrue`, one bool, so that the work
  /// behind it is not dead.
  void setGuard(mlir::Value isTrue) { guard = isTrue; }
  /// Gives up on the node. `why` completes "cannot lower X: ...".
  mlir::LogicalResult refuse(const llvm::Twine &why);

  llvm::ArrayRef<LoweredValue> getResults() const { return results; }
  mlir::Value getGuard() const { return guard; }
  llvm::StringRef getRefusal() const { return refusal; }

private:
  mlir::Attribute get(llvm::StringRef name) const { return args.get(name); }
  int64_t wrapDim(int64_t dim) const;

  OperatorOp op;
  mlir::DictionaryAttr args;
  const ValueTable &values;
  llvm::SmallVector<LoweredValue, 1> results;
  mlir::Value guard;
  std::string refusal;
};

} // namespace etymon::aten

#endif // ETYMON_LIB_CONVERSION_ATENTOTOSA_NODE_H
