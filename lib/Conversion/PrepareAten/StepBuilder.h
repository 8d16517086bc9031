//===- StepBuilder.h - Writing a node as other ATen ops -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CONVERSION_PREPAREATEN_STEPBUILDER_H
#define ETYMON_LIB_CONVERSION_PREPAREATEN_STEPBUILDER_H

#include "etymon/Dialect/Aten/Aten.h"
#include "mlir/IR/Builders.h"

namespace etymon::aten {

/// Builds ops that each do a step of the work of one node, and have its
/// location.
class StepBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using Tensors = llvm::ArrayRef<std::pair<llvm::StringRef, mlir::Value>>;

  StepBuilder(mlir::Location loc, mlir::Operation *before)
      : ImplicitLocOpBuilder(loc, before) {}

  /// Calls `target` with `tensors` and the `others` of its arguments.
  mlir::Value call(llvm::StringRef target, mlir::Type type, Tensors tensors,
                   mlir::NamedAttrList others = {}) {
    llvm::SmallVector<mlir::Value> operands;
    for (auto [name, tensor] : tensors) {
      others.set(name, OperandAttr::get(getContext(), operands.size()));
      operands.push_back(tensor);
    }
    return call(target, type, operands, others.getDictionary(getContext()));
  }

  mlir::Value call(llvm::StringRef target, mlir::Type type,
                   mlir::ValueRange operands, mlir::DictionaryAttr args) {
    auto op = OperatorOp::create(*this, type, target, operands, args);
    op->setAttr(kStepAttr, getUnitAttr());
    return op.getResult(0);
  }

  /// A float32 of no dimensions.
  mlir::Value scalar(double value) {
    mlir::NamedAttrList args;
    args.set("s", getF64FloatAttr(value));
    return call("aten.scalar_tensor.default",
                mlir::RankedTensorType::get({}, getF32Type()), Tensors(), args);
  }
};

} // namespace etymon::aten

#endif // ETYMON_LIB_CONVERSION_PREPAREATEN_STEPBUILDER_H
