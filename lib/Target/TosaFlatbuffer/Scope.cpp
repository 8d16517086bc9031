//===- Scope.cpp - The names of one block of a file -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Scope.h"

#include "Elements.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::wire;

/// The longest shape is the padding of a tensor, with two numbers an axis.
static FailureOr<Type> getShapeType(MLIRContext *context, int64_t rank,
                                    const Place &place) {
  if (rank < 0 || rank > 2 * int64_t(kMaxRank))
    return place.error() << "a shape has 0 to " << 2 * kMaxRank
                         << " numbers, not " << rank;
  return tosa::shapeType::get(context, rank);
}

static StringRef findObstacle(MLIRContext *context, const Tensor &tensor) {
  if (tensor.type() == DType::SHAPE)
    return "";
  if (tensor.scale_type() != DType::UNKNOWN)
    return "MLIR 22 has no block-scaled tensors";
  if (!getElementType(context, tensor.type()))
    return "MLIR 22 does not have the element type of one of its tensors";
  if (llvm::is_contained(toVector(tensor.shape()), 0))
    return "one of its tensors is empty, which MLIR's TOSA forbids";
  return "";
}

static FailureOr<Type> getType(MLIRContext *context, const Tensor &tensor,
                               bool isDraft, const Place &place) {
  auto shape = llvm::to_vector_of<int64_t>(toVector(tensor.shape()));
  // Early writers of 1.0 list shapes among the tensors.
  if (tensor.type() == DType::SHAPE && shape.size() <= 1)
    return getShapeType(context, shape.empty() ? 0 : shape.front(), place);
  Type element = getElementType(context, tensor.type());
  // A later draft may have added it.
  if (!element && isDraft && tensor.type() > DType::MAX) {
    context->allowUnregisteredDialects();
    element = OpaqueType::get(StringAttr::get(context, "opaque"),
                              "type" + std::to_string(uint32_t(tensor.type())));
  }
  if (!element)
    return place.error() << uint32_t(tensor.type())
                         << " is not the number of an element type";
  if (tensor.is_unranked())
    return UnrankedTensorType::get(element);
  if (shape.size() > kMaxRank)
    return place.unsupported() << "its rank is " << shape.size()
                               << ", and the limit is " << kMaxRank;
  uint64_t count = 1;
  for (int64_t &size : shape) {
    if (size < -1)
      return place.error() << "it has a dimension of size " << size;
    count =
        llvm::SaturatingMultiply<uint64_t>(count, std::max<int64_t>(size, 1));
    if (size == -1)
      size = ShapedType::kDynamic;
  }
  if (count > kMaxElements)
    return place.unsupported() << "it has more than 2^40 elements";
  return RankedTensorType::get(shape, element);
}

static FailureOr<ArrayRef<uint8_t>>
getData(const Tensor &tensor, ArrayRef<uint8_t> file, const Place &place) {
  uint64_t offset = tensor.external_offset(), size = tensor.external_size();
  if (offset <= 1)
    return toRef(tensor.data());
  if (offset > file.size() || size > file.size() - offset)
    return place.error() << "the file is truncated: it has " << file.size()
                         << " bytes, but the tensor's " << size << " begin at "
                         << offset;
  return file.slice(offset, size);
}

FailureOr<Scope> Scope::read(MLIRContext *context, const BasicBlock &block,
                             Scope *outer, bool isDraft, ArrayRef<uint8_t> file,
                             const Place &place) {
  Scope scope(block, outer);
  auto declare = [&](StringRef name, FailureOr<Type> type,
                     ArrayRef<uint8_t> data, std::optional<StringRef> variable,
                     StringRef obstacle) -> LogicalResult {
    if (failed(type))
      return failure();
    if (!scope.declarations
             .insert({name, {name, *type, data, variable, Value(), obstacle}})
             .second)
      return place.error() << quote(name) << " is declared twice";
    return success();
  };
  for (const Tensor *tensor : toVector(block.tensors())) {
    StringRef name = toRef(tensor->name());
    std::optional<StringRef> variable;
    if (tensor->is_variable()) {
      StringRef shared = toRef(tensor->variable_name());
      variable = shared.empty() ? name : shared;
    }
    Place inner = place.enter("tensor " + quote(name));
    FailureOr<ArrayRef<uint8_t>> data = getData(*tensor, file, inner);
    if (failed(data) ||
        failed(declare(name, getType(context, *tensor, isDraft, inner), *data,
                       variable, findObstacle(context, *tensor))))
      return failure();
  }
  for (const ShapeValue *shape : toVector(block.shapes())) {
    StringRef name = toRef(shape->name());
    Place inner = place.enter("shape " + quote(name));
    if (failed(declare(name, getShapeType(context, shape->rank(), inner),
                       toRef(shape->data()), std::nullopt, "")))
      return failure();
  }
  return scope;
}

FailureOr<SmallVector<Declaration *>> Scope::lookup(const Names *names,
                                                    const Place &place) {
  SmallVector<Declaration *> found;
  for (const flatbuffers::String *name : toVector(names)) {
    auto *entry = declarations.find(toRef(name));
    if (entry == declarations.end())
      return place.error() << "no tensor or shape is named "
                           << quote(toRef(name));
    found.push_back(&entry->second);
  }
  return found;
}

FailureOr<SmallVector<Declaration *>> Scope::resolve(const Names *names,
                                                     const Place &place) {
  SmallVector<Declaration *> found;
  for (const flatbuffers::String *text : toVector(names)) {
    StringRef name = toRef(text);
    Scope *owner = this;
    while (owner && !owner->declarations.contains(name))
      owner = owner->outer;
    if (!owner)
      return place.error() << "no tensor or shape is named " << quote(name);
    Declaration &tensor = owner->declarations[name];
    if (!tensor.value && !tensor.variable)
      return owner->reportUndefined(name, place);
    found.push_back(&tensor);
  }
  return found;
}

LogicalResult Scope::reportUndefined(StringRef name, const Place &place) const {
  auto operators = toVector(block->operators());
  DenseMap<StringRef, size_t> producers;
  for (auto [index, op] : llvm::enumerate(operators))
    for (const flatbuffers::String *output : toVector(op->outputs()))
      producers.try_emplace(toRef(output), index);
  if (!producers.contains(name))
    return place.error() << quote(name)
                         << " is neither an input nor an operator's output";

  DenseSet<size_t> seen;
  SmallVector<size_t> pending = {producers.at(name)};
  while (!pending.empty()) {
    const Operator *op = operators[pending.pop_back_val()];
    for (const flatbuffers::String *input : toVector(op->inputs())) {
      if (toRef(input) == name)
        return place.error() << "the graph has a cycle: " << quote(name)
                             << " depends on itself";
      auto producer = producers.find(toRef(input));
      if (producer != producers.end() && seen.insert(producer->second).second)
        pending.push_back(producer->second);
    }
  }
  return place.error() << "the operators are out of order: " << quote(name)
                       << " is used before operator " << producers.at(name)
                       << " defines it";
}
