//===- Abi.cpp - How generated code is called -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Codegen/Abi.h"

#include "etymon/Support/FieldReader.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"

using namespace mlir;
using namespace etymon;

static constexpr StringLiteral kAbiAttr = "etymon.abi";

void Abi::attachTo(ModuleOp module) const {
  Builder b(module);
  NamedAttrList fields;
  fields.set("weights", b.getArrayAttr(llvm::to_vector_of<Attribute>(weights)));
  fields.set("prepared_bytes", b.getI64IntegerAttr(preparedBytes));
  fields.set("prepare_arena_bytes", b.getI64IntegerAttr(prepareArenaBytes));
  fields.set("arena_bytes", b.getI64IntegerAttr(arenaBytes));
  NamedAttrList parts;
  for (auto [key, offset] : preparedParts)
    parts.set(key, b.getI64IntegerAttr(offset));
  if (!parts.empty())
    fields.set("prepared_parts", parts.getDictionary(b.getContext()));
  module->setAttr(kAbiAttr, fields.getDictionary(b.getContext()));
}

Abi Abi::read(ModuleOp module) {
  FieldReader fields(module->getAttr(kAbiAttr));
  Abi abi;
  for (Attribute weight : fields.getArray("weights"))
    abi.weights.push_back(cast<ElementsAttr>(weight));
  abi.preparedBytes = fields.getInteger("prepared_bytes").value_or(0);
  abi.prepareArenaBytes = fields.getInteger("prepare_arena_bytes").value_or(0);
  abi.arenaBytes = fields.getInteger("arena_bytes").value_or(0);
  if (auto parts =
          dyn_cast_if_present<DictionaryAttr>(fields.get("prepared_parts")))
    for (NamedAttribute part : parts)
      abi.preparedParts.emplace_back(
          part.getName(), cast<IntegerAttr>(part.getValue()).getInt());
  return abi;
}

Type etymon::getStorageType(Type type) {
  MLIRContext *context = type.getContext();
  if (auto quantized = dyn_cast<quant::QuantizedType>(type))
    type = IntegerType::get(context, quantized.getStorageTypeIntegralWidth(),
                            quantized.isSigned() ? IntegerType::Signless
                                                 : IntegerType::Unsigned);
  if (isa<Float8E4M3FNType, Float8E5M2Type>(type))
    return IntegerType::get(context, 8, IntegerType::Unsigned);
  auto integer = dyn_cast<IntegerType>(type);
  if (!integer)
    return isa<Float16Type, BFloat16Type, Float32Type>(type) ? type : nullptr;
  unsigned width = integer.getWidth();
  if (integer.isUnsigned())
    return width == 8 || width == 16 ? type : nullptr;
  if (!llvm::is_contained({1U, 4U, 8U, 16U, 32U, 48U, 64U}, width))
    return nullptr;
  return IntegerType::get(context, width == 4 ? 8 : width == 48 ? 64 : width);
}

int64_t etymon::getByteSize(Type tensor) {
  auto type = cast<ShapedType>(tensor);
  return type.getNumElements() *
         llvm::divideCeil(type.getElementTypeBitWidth(), 8);
}

FailureOr<func::FuncOp> etymon::findEntry(ModuleOp module, StringRef name) {
  SmallVector<func::FuncOp> candidates;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function.isExternal())
      continue;
    if (function.getName() == (name.empty() ? "main" : name))
      return function;
    if (function.isPublic() || !name.empty())
      candidates.push_back(function);
  }
  if (name.empty() && candidates.size() == 1)
    return candidates.front();

  InFlightDiagnostic error = emitError(module.getLoc());
  if (name.empty())
    error << "no entry function: expected one named 'main' or exactly one "
             "public one, but found "
          << candidates.size();
  else
    error << "no entry function: none is named '" << name << "'";
  for (auto [index, function] : llvm::enumerate(candidates))
    error << (index ? ", '" : "; name one of '") << function.getName() << "'";
  return error;
}
