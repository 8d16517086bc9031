//===- Signature.cpp - How a program is called ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Program/Signature.h"

#include "etymon/Codegen/Abi.h"
#include "etymon/Program/Diagnostics.h"
#include "etymon/Support/Dtypes.h"
#include "etymon/Support/FieldReader.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace etymon;

static constexpr unsigned kMaxNesting = 64;

static SmallVector<TensorSpec, 2> describeTypes(TypeRange types) {
  SmallVector<TensorSpec, 2> specs;
  for (auto [index, type] : llvm::enumerate(types)) {
    TensorSpec &spec = specs.emplace_back();
    spec.name = std::to_string(index);
    Type element = getElementTypeOrSelf(type), stored = getStorageType(element);
    spec.dtype = getDtypeName(stored ? stored : element);
    if (element.isInteger(4) || element.isInteger(48))
      spec.bits = element.getIntOrFloatBitWidth();
    if (auto tensor = dyn_cast<RankedTensorType>(type))
      spec.shape.assign(tensor.getShape());
  }
  return specs;
}

static std::string findDynamicInput(func::FuncOp entry) {
  std::string text;
  for (BlockArgument input : entry.getArguments())
    if (auto type = dyn_cast<TensorType>(input.getType());
        type && !type.hasStaticShape() && text.empty())
      llvm::raw_string_ostream(text)
          << formatPlace(entry.getLoc()) << "cannot run '" << entry.getName()
          << "': input " << input.getArgNumber() << " is " << type
          << ", but the JIT needs static shapes";
  return text;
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
    if (dtype != spec->dtype && (dtype != "uint8" || spec->dtype != "int8"))
      tensor.fail("the dtype '" + dtype + "' does not fit the function's type");
    spec->dtype = dtype;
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
  signature.obstacle = findDynamicInput(entry);
  Attribute attr = entry->getAttr("etymon.signature");
  if (!attr)
    return signature;

  FieldReader reader(attr);
  reader.checkVersion("version", kSignatureVersion);
  readTensors(reader, "inputs", signature.inputs, 0);
  readTensors(reader, "outputs", signature.outputs, signature.inputs.size());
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
