//===- Constants.cpp - The values of integer constants --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Legalize/Constants.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace etymon;

DenseElementsAttr etymon::makeDense(ElementsAttr values) {
  auto resource = dyn_cast<DenseResourceElementsAttr>(values);
  if (!resource)
    return dyn_cast<DenseElementsAttr>(values);
  ShapedType type = resource.getType();
  ArrayRef<char> data = resource.getData();
  if (!type.getElementType().isIntOrFloat() ||
      data.size() != size_t(type.getNumElements()) *
                         llvm::divideCeil(type.getElementTypeBitWidth(), 8))
    return nullptr;
  if (!type.getElementType().isInteger(1))
    return DenseElementsAttr::getFromRawBuffer(type, data);
  SmallVector<bool> bits(data.begin(), data.end());
  return DenseElementsAttr::get(type, ArrayRef(bits));
}

std::optional<SmallVector<int64_t>> etymon::getIntegers(Value tensor) {
  while (isa_and_present<tosa::IdentityOp, tosa::ReshapeOp>(
      tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  auto constant = tensor.getDefiningOp<tosa::ConstOp>();
  auto values = dyn_cast_if_present<DenseIntElementsAttr>(
      constant ? makeDense(constant.getValues()) : nullptr);
  if (!values)
    return std::nullopt;
  SmallVector<int64_t> integers;
  for (const APInt &value : values)
    integers.push_back(value.getSExtValue());
  return integers;
}
