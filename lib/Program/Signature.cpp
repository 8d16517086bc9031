//===- Signature.cpp - How a program is called ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Program/Signature.h"

#include "etymon/Codegen/Abi.h"
#include "etymon/Support/Dtypes.h"
#include "etymon/Support/FieldReader.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace etymon;

static constexpr unsigned kMaxNesting = 64;

TensorSpec TensorSpec::of(Type type, const Twine &name) {
  TensorSpec spec;
  spec.name = name.str();
  Type element = getElementTypeOrSelf(type), stored = getStorageType(element);
  spec.dtype = getDtypeName(stored ? stored : element);
  if (element.isInteger(4) || element.isInteger(48))
    spec.bits = element.getIntOrFloatBitWidth();
  if (isa<Float8E4M3FNType, Float8E5M2Type>(element))
    spec.format =
        isa<Float8E5M2Type>(element) ? "float8_e5m2" : "float8_e4m3fn";
  spec.isRanked = !isa<UnrankedTensorType>(type);
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    spec.shape.assign(tensor.getShape());
  return spec;
}

llvm::Error TensorSpec::check(StringRef role, const TensorView &tensor) const {
  auto refuse = [&](const Twine &problem) {
    return llvm::createStringError(role + " '" + name + "' " + problem);
  };
  if (dtype != tensor.dtype)
    return refuse("must have dtype " + (format.empty() ? dtype : format) +
                  ", but has " + tensor.dtype);
  if (isRanked && failed(verifyCompatibleShape(shape, tensor.shape)))
    return refuse("must have shape " + formatShape(shape) + ", but has " +
                  formatShape(tensor.shape) +
                  (role == "input"
                       ? "; a size is fixed unless it was exported as dynamic"
                       : ""));
  // An i4 is passed in a byte, and an i48 in eight.
  for (int64_t at : llvm::seq(bits && role != "output"
                                  ? ShapedType::getNumElements(tensor.shape)
                                  : 0)) {
    int64_t value = bits < 8 ? static_cast<const int8_t *>(tensor.data)[at]
                             : static_cast<const int64_t *>(tensor.data)[at];
    if (!llvm::isIntN(bits, value))
      return refuse("is of i" + Twine(bits) + ", but holds " + Twine(value));
  }
  return llvm::Error::success();
}

llvm::Error etymon::checkTensors(StringRef role, ArrayRef<TensorSpec> specs,
                                 ArrayRef<TensorView> tensors) {
  if (specs.size() != tensors.size())
    return llvm::createStringError("expected " + Twine(specs.size()) + " " +
                                   role + (specs.size() == 1 ? "" : "s") +
                                   ", but got " + Twine(tensors.size()));
  for (auto [spec, tensor] : llvm::zip(specs, tensors))
    if (llvm::Error error = spec.check(role, tensor))
      return error;
  return llvm::Error::success();
}

static SmallVector<TensorSpec, 2> describeTypes(TypeRange types) {
  SmallVector<TensorSpec, 2> specs;
  for (auto [index, type] : llvm::enumerate(types))
    specs.push_back(TensorSpec::of(type, Twine(index)));
  return specs;
}

/// Whether a tensor of `dtype` may be passed for `spec`, whose shape then
/// becomes the caller's. A scalar of float64 is rounded, and a complex number
/// is a last dimension of two.
static bool adoptDtype(TensorSpec &spec, StringRef dtype, bool isInput) {
  StringRef held = std::exchange(spec.dtype, dtype);
  if (dtype == held || (dtype == "uint8" && held == "int8"))
    return true;
  if (!isInput || held != "float32" || !spec.isRanked)
    return false;
  if (spec.shape.empty())
    return dtype == "float64";
  return dtype == "complex64" && spec.shape.pop_back_val() == 2;
}

static void readTensors(FieldReader &reader, StringRef key,
                        MutableArrayRef<TensorSpec> specs, size_t numInputs) {
  size_t count = reader.require(key).getArray(key).size();
  if (count != specs.size())
    return reader.fail("it has " + Twine(count) + " " + key +
                       ", but the function has " + Twine(specs.size()));
  TensorSpec *spec = specs.begin();
  reader.forEach(key, [&](FieldReader &tensor) {
    spec->name = tensor.getString("name").value_or(spec->name).str();
    StringRef dtype = tensor.require("dtype").getString("dtype").value_or("");
    if (!adoptDtype(*spec, dtype, key == "inputs"))
      tensor.fail("the dtype '" + dtype + "' does not fit the function's type");
    spec->writesInput = tensor.getInteger("writes_input");
    if (spec->writesInput && uint64_t(*spec->writesInput) >= numInputs)
      tensor.fail("'writes_input' names no input");
    ++spec;
  });
}

static bool isConstant(Attribute attr) {
  return isa<UnitAttr, IntegerAttr, FloatAttr, StringAttr>(attr);
}

/// Checks one tree of containers, and counts the uses of each tensor.
static void checkTree(FieldReader &tree, ArrayRef<TensorSpec> specs,
                      MutableArrayRef<unsigned> uses, unsigned depth) {
  if (std::optional<int64_t> tensor = tree.getInteger("tensor")) {
    if (uint64_t(*tensor) >= uses.size())
      return tree.fail("there is no tensor " + Twine(*tensor));
    ++uses[*tensor];
    if (tree.getInteger("offset"))
      tree.require("strides");
    if (tree.has("strides") &&
        tree.getIntegers("strides").size() != specs[*tensor].shape.size())
      tree.fail("'strides' must hold one number for each dimension");
    return;
  }
  if (Attribute constant = tree.get("constant")) {
    if (!isConstant(constant))
      tree.fail("a constant must be a number, a string or unit");
    return;
  }
  if (depth == kMaxNesting)
    return tree.fail("containers are nested more than " + Twine(kMaxNesting) +
                     " deep");
  StringRef kind = tree.require("kind").getString("kind").value_or("");
  if (!llvm::is_contained({"tuple", "list", "dict", "object"}, kind))
    return tree.fail("'" + kind + "' is not a kind of container");
  ArrayRef<Attribute> keys = tree.getArray("keys");
  if ((kind == "dict" || kind == "object") &&
      (keys.size() != tree.require("keys").getArray("items").size() ||
       !llvm::all_of(keys, isConstant)))
    return tree.fail("'keys' must hold one constant for each item");
  tree.require("items").forEach("items", [&](FieldReader &item) {
    checkTree(item, specs, uses, depth + 1);
  });
}

llvm::Expected<Signature> Signature::read(func::FuncOp entry) {
  Signature signature;
  signature.inputs = describeTypes(entry.getArgumentTypes());
  signature.outputs = describeTypes(entry.getResultTypes());
  for (const TensorSpec &spec :
       llvm::concat<TensorSpec>(signature.inputs, signature.outputs))
    signature.varies |=
        !spec.isRanked || ShapedType::isDynamicShape(spec.shape);
  Attribute attr = entry->getAttr("etymon.signature");
  if (!attr)
    return signature;

  FieldReader reader(attr);
  reader.checkVersion("version", kSignatureVersion);
  readTensors(reader, "inputs", signature.inputs, 0);
  readTensors(reader, "outputs", signature.outputs, signature.inputs.size());
  signature.unsignedStates = reader.getStrings("unsigned_state");
  SmallVector<unsigned> inputUses(signature.inputs.size());
  reader.require("arguments").forEach("arguments", [&](FieldReader &argument) {
    argument.require("name").getString("name");
    checkTree(argument, signature.inputs, inputUses, 0);
  });
  if (llvm::any_of(inputUses, [](unsigned uses) { return uses != 1; }))
    reader.fail("each input must stand once in 'arguments'");
  SmallVector<unsigned> outputUses(signature.outputs.size());
  FieldReader result(reader.get("result"));
  checkTree(result, signature.outputs, outputUses, 0);
  if (llvm::Error error = result.takeError())
    reader.fail("in result, " + toString(std::move(error)));

  if (llvm::Error error = reader.takeError())
    return llvm::createStringError("malformed etymon.signature: " +
                                   toString(std::move(error)));
  signature.arguments = reader.get("arguments");
  signature.result = reader.get("result");
  return signature;
}

void Signature::generalize(func::FuncOp symbolic) {
  varies = true;
  auto types = llvm::to_vector(symbolic.getArgumentTypes());
  llvm::append_range(types, symbolic.getResultTypes());
  for (auto [spec, type] :
       llvm::zip(llvm::concat<TensorSpec>(inputs, outputs), types))
    spec.shape = TensorSpec::of(type, "").shape;
}
