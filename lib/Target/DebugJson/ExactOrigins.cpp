//===- ExactOrigins.cpp - Etymon's own key in location text ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ExactOrigins.h"

#include "AttributeText.h"
#include "etymon/Dialect/Tosa/Attributes.h"
#include "etymon/Provenance/Locations.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace etymon;
namespace json = llvm::json;

static constexpr StringLiteral kSignatureAttr = "etymon.signature";

/// The ops that end the regions of `op`. They are no operators in a flatbuffer,
/// but hold the origins that were folded into an input.
static SmallVector<Operation *> getTerminators(Operation *op) {
  SmallVector<Operation *> terminators;
  for (Region &region : op->getRegions())
    for (Block &block : region)
      if (block.mightHaveTerminator())
        terminators.push_back(block.getTerminator());
  return terminators;
}

//===----------------------------------------------------------------------===//
// Writing
//===----------------------------------------------------------------------===//

static json::Value print(Attribute attr, Operation *owner) {
  llvm::Expected<std::string> text = printAttributeText(attr);
  if (text)
    return std::move(*text);
  // The location may be what is too large to print.
  emitWarning(UnknownLoc::get(attr.getContext()))
      << "the " << (isa<LocationAttr>(attr) ? "location" : "signature")
      << " of a '" << owner->getName()
      << "' is not kept exactly: " << toString(text.takeError());
  return nullptr;
}

static json::Object writeLocations(Operation *op) {
  json::Object fields{{"location", print(LocationAttr(op->getLoc()), op)}};
  json::Array terminators;
  for (Operation *each : getTerminators(op))
    terminators.push_back(print(LocationAttr(each->getLoc()), each));
  if (!terminators.empty())
    fields["terminators"] = std::move(terminators);
  return fields;
}

std::optional<json::Value> etymon::writeExact(Operation *op, bool isFirst,
                                              bool withOrigins) {
  json::Object fields = withOrigins ? writeLocations(op) : json::Object();
  if (op->hasAttr(kNarrowedAttr))
    fields["narrowed"] = true;
  auto function = op->getParentOfType<FunctionOpInterface>();
  if (isFirst && function) {
    if (Attribute signature = function->getAttr(kSignatureAttr))
      fields["signature"] = print(signature, function);
    if (withOrigins) {
      fields["function"] = writeLocations(function);
      if (auto module = function->getParentOfType<ModuleOp>())
        fields["module"] = writeLocations(module);
    }
  }
  if (fields.empty())
    return std::nullopt;
  fields["version"] = kExactVersion;
  return json::Value(std::move(fields));
}

//===----------------------------------------------------------------------===//
// Reading
//===----------------------------------------------------------------------===//

static bool isMissing(const json::Value *value) {
  return !value || value->getAsNull();
}

static llvm::Error inKey(StringRef key, const Twine &problem) {
  return llvm::createStringError("in '" + key + "', " + problem);
}

static llvm::Error readLocation(const json::Value *value, StringRef key,
                                Operation *op) {
  if (isMissing(value))
    return llvm::Error::success();
  std::optional<StringRef> text = value->getAsString();
  if (!text)
    return inKey(key, "expected a string");
  llvm::Expected<Location> loc = parseLocationText(op->getContext(), *text);
  if (!loc)
    return inKey(key, toString(loc.takeError()));
  op->setLoc(*loc);
  return llvm::Error::success();
}

static llvm::Error readLocations(const json::Object &fields, Operation *op) {
  if (llvm::Error error = readLocation(fields.get("location"), "location", op))
    return error;
  if (isMissing(fields.get("terminators")))
    return llvm::Error::success();
  const json::Array *texts = fields.getArray("terminators");
  SmallVector<Operation *> terminators = getTerminators(op);
  if (!texts || texts->size() != terminators.size())
    return inKey("terminators",
                 "expected " + Twine(terminators.size()) + " locations");
  for (auto [text, terminator] : llvm::zip(*texts, terminators))
    if (llvm::Error error = readLocation(&text, "terminators", terminator))
      return error;
  return llvm::Error::success();
}

static llvm::Error readSignature(const json::Value *value,
                                 Operation *function) {
  if (isMissing(value) || !function)
    return llvm::Error::success();
  std::optional<StringRef> text = value->getAsString();
  if (!text)
    return inKey("signature", "expected a string");
  llvm::Expected<Attribute> signature =
      parseAttributeText(function->getContext(), *text);
  if (!signature)
    return inKey("signature", toString(signature.takeError()));
  function->setAttr(kSignatureAttr, *signature);
  return llvm::Error::success();
}

llvm::Expected<bool> etymon::readExact(const json::Value &exact,
                                       Operation *op) {
  const json::Object *fields = exact.getAsObject();
  int64_t version = fields ? fields->getInteger("version").value_or(0) : 0;
  if (version < 1)
    return llvm::createStringError("it has no version");
  if (version > kExactVersion)
    return llvm::createStringError("its version is " + Twine(version) +
                                   ", but this Etymon reads up to " +
                                   Twine(kExactVersion));

  Operation *function = op->getParentOfType<FunctionOpInterface>();
  Operation *module = op->getParentOfType<ModuleOp>();
  for (auto [key, owner] :
       {std::pair("function", function), {"module", module}}) {
    if (isMissing(fields->get(key)) || !owner)
      continue;
    if (!fields->getObject(key))
      return inKey(key, "expected an object");
    if (llvm::Error error = readLocations(*fields->getObject(key), owner))
      return inKey(key, toString(std::move(error)));
  }
  if (llvm::Error error = readSignature(fields->get("signature"), function))
    return error;
  if (llvm::Error error = readLocations(*fields, op))
    return error;
  if (fields->getBoolean("narrowed").value_or(false))
    op->setAttr(kNarrowedAttr, UnitAttr::get(op->getContext()));
  return !isMissing(fields->get("location"));
}
