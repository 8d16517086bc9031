//===- Dtypes.cpp - The element types of arrays ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Support/Dtypes.h"

#include "mlir/IR/BuiltinTypes.h"

using namespace mlir;
using namespace etymon;
using Kind = Dtype::Kind;

static constexpr Dtype kDtypes[] = {
    {"bool", "i1", Kind::Bool, 1},
    {"int8", "i8", Kind::Signed, 1},
    {"int16", "i16", Kind::Signed, 2},
    {"int32", "i32", Kind::Signed, 4},
    {"int64", "i64", Kind::Signed, 8},
    {"uint8", "ui8", Kind::Unsigned, 1},
    {"uint16", "ui16", Kind::Unsigned, 2},
    {"uint32", "ui32", Kind::Unsigned, 4},
    {"uint64", "ui64", Kind::Unsigned, 8},
    {"float16", "f16", Kind::Float, 2},
    {"bfloat16", "bf16", Kind::BFloat, 2},
    {"float32", "f32", Kind::Float, 4},
    {"float64", "f64", Kind::Float, 8},
    {"complex64", "complex<f32>", Kind::Complex, 8},
    {"complex128", "complex<f64>", Kind::Complex, 16},
};

ArrayRef<Dtype> Dtype::getAll() { return kDtypes; }

static const Dtype *findIf(function_ref<bool(const Dtype &)> matches) {
  const Dtype *found = llvm::find_if(kDtypes, matches);
  return found == std::end(kDtypes) ? nullptr : found;
}

const Dtype *Dtype::find(StringRef name) {
  return findIf([&](const Dtype &dtype) { return dtype.name == name; });
}

const Dtype *Dtype::find(Kind kind, unsigned bytes) {
  return findIf([&](const Dtype &dtype) {
    return dtype.kind == kind && dtype.bytes == bytes;
  });
}

const Dtype *Dtype::find(Type elementType) {
  return findIf([&](const Dtype &dtype) {
    return dtype.getType(elementType.getContext()) == elementType;
  });
}

static Type getFloat(MLIRContext *context, unsigned bytes) {
  if (bytes == 2)
    return Float16Type::get(context);
  return bytes == 4 ? Type(Float32Type::get(context))
                    : Float64Type::get(context);
}

Type Dtype::getType(MLIRContext *context) const {
  switch (kind) {
  case Kind::Bool:
    return IntegerType::get(context, 1);
  case Kind::Signed:
    return IntegerType::get(context, 8 * bytes);
  case Kind::Unsigned:
    return IntegerType::get(context, 8 * bytes, IntegerType::Unsigned);
  case Kind::Float:
    return getFloat(context, bytes);
  case Kind::BFloat:
    return BFloat16Type::get(context);
  case Kind::Complex:
    return ComplexType::get(getFloat(context, bytes / 2));
  }
  llvm_unreachable("unknown kind of dtype");
}

StringRef etymon::getDtypeName(Type elementType) {
  const Dtype *dtype = Dtype::find(elementType);
  return dtype ? StringRef(dtype->name) : "";
}
