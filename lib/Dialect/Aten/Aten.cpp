//===- Aten.cpp - The aten dialect ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Dialect/Aten/Aten.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace etymon::aten;

#include "etymon/Dialect/Aten/AtenDialect.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "etymon/Dialect/Aten/AtenAttrs.cpp.inc"

#define GET_OP_CLASSES
#include "etymon/Dialect/Aten/AtenOps.cpp.inc"

void AtenDialect::initialize() {
  addAttributes<OperandAttr>();
  addOperations<OperatorOp, ParameterOp>();
}

LogicalResult OperatorOp::verify() {
  for (NamedAttribute argument : getArgs()) {
    WalkResult result = argument.getValue().walk([&](OperandAttr operand) {
      if (operand.getIndex() < getNumOperands())
        return WalkResult::advance();
      emitOpError() << "argument " << argument.getName() << " names operand "
                    << operand.getIndex() << ", but the op has "
                    << getNumOperands();
      return WalkResult::interrupt();
    });
    if (result.wasInterrupted())
      return failure();
  }
  return success();
}

static auto getDtypes(MLIRContext *context) {
  Builder b(context);
  return std::array<std::pair<StringRef, Type>, 15>{{
      {"bool", b.getI1Type()},
      {"uint8", b.getIntegerType(8, /*isSigned=*/false)},
      {"uint16", b.getIntegerType(16, /*isSigned=*/false)},
      {"uint32", b.getIntegerType(32, /*isSigned=*/false)},
      {"uint64", b.getIntegerType(64, /*isSigned=*/false)},
      {"int8", b.getI8Type()},
      {"int16", b.getI16Type()},
      {"int32", b.getI32Type()},
      {"int64", b.getI64Type()},
      {"float16", b.getF16Type()},
      {"bfloat16", b.getBF16Type()},
      {"float32", b.getF32Type()},
      {"float64", b.getF64Type()},
      {"complex64", ComplexType::get(b.getF32Type())},
      {"complex128", ComplexType::get(b.getF64Type())},
  }};
}

StringRef etymon::aten::getDtypeName(Type elementType) {
  for (auto [name, type] : getDtypes(elementType.getContext()))
    if (type == elementType)
      return name;
  return "";
}

Type etymon::aten::getDtype(MLIRContext *context, StringRef name) {
  for (auto [candidate, type] : getDtypes(context))
    if (candidate == name)
      return type;
  return nullptr;
}
