//===- Export.cpp - Writing a TOSA flatbuffer -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Attributes.h"
#include "Elements.h"
#include "Prepare.h"
#include "etymon/Dialect/Tosa/Raise.h"
#include "etymon/Provenance/Locations.h"
#include "etymon/Target/DebugJson.h"
#include "etymon/Target/TosaFlatbuffer.h"
#include "etymon/Target/TosaOrigins.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::wire;
using flatbuffers::Offset;

/// Room in a flatbuffer for the tables that are still open.
static constexpr uint64_t kMargin = 64 << 20;

namespace {
/// What is gathered for one block.
struct BlockParts {
  std::vector<Offset<Operator>> operators;
  std::vector<Offset<Tensor>> tensors;
  std::vector<Offset<ShapeValue>> shapes;
  /// Those among the tensors. A block declares only the variables that it uses.
  DenseSet<StringRef> variables;
};

class GraphWriter {
public:
  GraphWriter(ModuleOp module, bool withOrigins);

  LogicalResult write(func::FuncOp entry, raw_ostream &os);

private:
  struct OpInfo {
    std::string name;
    std::string locationText;
  };

  struct External {
    Offset<Tensor> tensor;
    ElementsAttr values;
    Location loc;
    uint64_t offset = 0;
  };

  struct Variable {
    Offset<flatbuffers::String> name;
    Offset<Tensor> tensor;
  };

  LogicalResult writeRegion(Region &region, const std::string &name);
  LogicalResult writeOperator(Operation *op, BlockParts &parts);
  LogicalResult writeVariables();
  LogicalResult declare(Value value, const Twine &name, BlockParts &parts);
  FailureOr<Offset<Bytes>> writeData(Attribute values, Location loc);
  FailureOr<Offset<Tensor>> writeTensor(Offset<flatbuffers::String> name,
                                        ShapedType type, Attribute values,
                                        Location loc, StringRef variable = {});
  void placeExternals();
  Offset<flatbuffers::Vector<int32_t>> writeShape(ShapedType type);
  std::vector<Offset<flatbuffers::String>> getNames(ValueRange values);
  /// The builder aborts when it grows too large, so it is asked before.
  LogicalResult reserve(uint64_t bytes, Location loc);

  ModuleOp module;
  flatbuffers::FlatBufferBuilder builder;
  DenseMap<Operation *, OpInfo> ops;
  /// Each name is written once, and is unique in the whole file.
  DenseMap<Value, Offset<flatbuffers::String>> names;
  DenseMap<StringRef, Variable> variables;
  std::vector<Offset<Subgraph>> regions;
  /// A flatbuffer ends at 2 GiB, so in a larger file the weights follow it.
  bool isLarge = false;
  uint64_t externalBytes = 0;
  std::vector<External> externals;
};
} // namespace

GraphWriter::GraphWriter(ModuleOp module, bool withOrigins) : module(module) {
  SmallVector<Operation *> all = getTosaOps(module);
  std::vector<std::string> texts = getLocationTexts(module, withOrigins);
  for (auto [index, op, text] : llvm::enumerate(all, texts))
    ops[op] = {(op->getName().stripDialect() + "_" + Twine(index)).str(),
               std::move(text)};
  // A weight keeps its name where that cannot clash: every other name ends in a
  // digit.
  llvm::StringSet<> taken;
  module.walk([&](tosa::ConstOp op) {
    auto weight = dyn_cast<DenseResourceElementsAttr>(op.getValues());
    StringRef key = weight ? weight.getRawHandle().getKey() : "";
    if (!key.empty() && !llvm::isDigit(key.back()) && taken.insert(key).second)
      ops[op].name = key;
  });
  uint64_t bytes = 0;
  for (Operation *op : all)
    for (StringRef name : {"values", "initial_value"})
      if (auto values = op->getAttrOfType<ElementsAttr>(name))
        bytes += getWireSize(values.getShapedType());
  isLarge = bytes > FLATBUFFERS_MAX_BUFFER_SIZE - 4 * kMargin;
}

LogicalResult GraphWriter::reserve(uint64_t bytes, Location loc) {
  if (builder.GetSize() + bytes + kMargin < FLATBUFFERS_MAX_BUFFER_SIZE)
    return success();
  return emitUnsupported(getSourceLocation(loc))
         << "the file without its weights would reach 2 GiB, the limit of a "
            "flatbuffer";
}

FailureOr<Offset<Bytes>> GraphWriter::writeData(Attribute values,
                                                Location loc) {
  if (!values)
    return Offset<Bytes>();
  auto elements = dyn_cast<ElementsAttr>(values);
  if (elements && failed(reserve(getWireSize(elements.getShapedType()), loc)))
    return failure();
  FailureOr<std::vector<uint8_t>> bytes =
      encodeElements(values, getSourceLocation(loc));
  if (failed(bytes))
    return failure();
  builder.ForceVectorAlignment(bytes->size(), 1, alignof(uint64_t));
  return builder.CreateVector(*bytes);
}

Offset<flatbuffers::Vector<int32_t>> GraphWriter::writeShape(ShapedType type) {
  return builder.CreateVector(
      std::vector<int32_t>(type.getShape().begin(), type.getShape().end()));
}

FailureOr<Offset<Tensor>>
GraphWriter::writeTensor(Offset<flatbuffers::String> name, ShapedType type,
                         Attribute values, Location loc, StringRef variable) {
  constexpr uint64_t kSmall = 1 << 12, kNotYetPlaced = 1;
  auto elements = dyn_cast_if_present<ElementsAttr>(values);
  uint64_t size =
      isLarge && elements && getWireSize(type) > kSmall ? getWireSize(type) : 0;
  FailureOr<Offset<Bytes>> data = writeData(size ? nullptr : values, loc);
  if (failed(data))
    return failure();
  auto shape = writeShape(type);
  auto symbol = variable.empty() ? Offset<flatbuffers::String>()
                                 : builder.CreateString(variable.str());
  Offset<Tensor> tensor = CreateTensor(
      builder, name, shape, getDType(type.getElementType()), *data,
      !variable.empty(),
      /*is_unranked=*/false, symbol, size ? kNotYetPlaced : 0, size);
  // A splat takes no room until it is written out.
  constexpr uint64_t kLargestSplat = FLATBUFFERS_MAX_BUFFER_SIZE,
                     kLargestFile = uint64_t(1) << 36;
  externalBytes += size;
  if (externalBytes > kLargestFile ||
      (size > kLargestSplat && elements.isSplat()))
    return emitUnsupported(getSourceLocation(loc))
           << "the file would pass 64 GiB, or hold one number in more than 2 "
              "GiB";
  if (size)
    externals.push_back({tensor, elements, loc});
  return tensor;
}

/// Their offsets count from the start of the file, so the flatbuffer must be
/// finished.
void GraphWriter::placeExternals() {
  constexpr uint64_t kAlignment = 16;
  uint64_t end = builder.GetSize();
  for (External &external : externals) {
    external.offset = llvm::alignTo(end, kAlignment);
    end = external.offset + getWireSize(external.values.getShapedType());
    flatbuffers::GetMutableTemporaryPointer(
        builder, Offset<flatbuffers::Table>(external.tensor.o))
        ->SetField<uint64_t>(Tensor::VT_EXTERNAL_OFFSET, external.offset, 0);
  }
}

LogicalResult GraphWriter::declare(Value value, const Twine &name,
                                   BlockParts &parts) {
  Operation *producer = value.getDefiningOp();
  Attribute values;
  if (isa_and_present<tosa::ConstOp, tosa::ConstShapeOp>(producer))
    values = producer->getAttr("values");
  auto text = names[value] = builder.CreateString(name.str());
  auto shape = dyn_cast<tosa::shapeType>(value.getType());
  if (!shape) {
    FailureOr<Offset<Tensor>> tensor = writeTensor(
        text, cast<ShapedType>(value.getType()), values, value.getLoc());
    parts.tensors.push_back(tensor.value_or(0));
    return tensor;
  }
  FailureOr<Offset<Bytes>> data =
      shape.getRank() == 0 ? builder.CreateVector(std::vector<uint8_t>())
                           : writeData(values, value.getLoc());
  parts.shapes.push_back(
      CreateShapeValue(builder, text, shape.getRank(), data.value_or(0)));
  return data;
}

std::vector<Offset<flatbuffers::String>>
GraphWriter::getNames(ValueRange values) {
  std::vector<Offset<flatbuffers::String>> found;
  for (Value value : values)
    found.push_back(names.at(value));
  return found;
}

LogicalResult GraphWriter::writeVariables() {
  WalkResult result = module.walk([&](tosa::VariableOp op) {
    RankedTensorType type = tosa::getVariableType(op);
    auto initial = dyn_cast_if_present<TypedAttr>(op.getInitialValueAttr());
    if (initial && initial.getType() != type)
      return WalkResult(emitError(getSourceLocation(op.getLoc()))
                        << "the variable is " << type
                        << ", but its initial value is " << initial.getType());
    auto name = builder.CreateString(ops.at(op).name);
    FailureOr<Offset<Tensor>> tensor = writeTensor(
        name, type, op.getInitialValueAttr(), op.getLoc(), op.getSymName());
    if (failed(tensor))
      return WalkResult::interrupt();
    variables[op.getSymName()] = {name, *tensor};
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

LogicalResult GraphWriter::writeOperator(Operation *op, BlockParts &parts) {
  const OpInfo &info = ops.at(op);
  auto custom = dyn_cast<tosa::CustomOp>(op);
  if (failed(reserve(info.locationText.size() +
                         (custom ? custom.getImplementationAttrs().size() : 0),
                     op->getLoc())))
    return failure();
  for (OpResult result : op->getResults()) {
    unsigned number = result.getResultNumber();
    if (failed(declare(result,
                       number ? info.name + "_" + std::to_string(number)
                              : info.name,
                       parts)))
      return failure();
  }
  SmallVector<std::string> regionNames;
  for (Region &region : op->getRegions()) {
    regionNames.push_back(info.name + "_region_" +
                          std::to_string(region.getRegionNumber()));
    if (failed(writeRegion(region, regionNames.back())))
      return failure();
  }

  auto inputs = getNames(op->getOperands());
  auto outputs = getNames(op->getResults());
  Opcode tag = getOpcode(op), id = tag;
  // Arm's reference model knows an access to a variable only as a copy.
  if (isa<tosa::VariableReadOp, tosa::VariableWriteOp>(op)) {
    StringRef symbol = op->getAttrOfType<StringAttr>("name");
    const Variable &variable = variables.at(symbol);
    (inputs.empty() ? inputs : outputs).push_back(variable.name);
    if (parts.variables.insert(symbol).second)
      parts.tensors.push_back(variable.tensor);
    id = Opcode::IDENTITY;
  }
  FailureOr<Offset<void>> attributes =
      writeAttributes(builder, tag, op, regionNames);
  if (failed(attributes))
    return failure();
  // The order in which arguments are evaluated must not shape the file.
  auto inputList = builder.CreateVector(inputs);
  auto outputList = builder.CreateVector(outputs);
  auto note = CreateNote(builder, builder.CreateString(info.locationText));
  parts.operators.push_back(CreateOperator(
      builder, id, Attributes(tag), *attributes, inputList, outputList, note));
  return success();
}

LogicalResult GraphWriter::writeRegion(Region &region,
                                       const std::string &name) {
  // Readers take the first region for the main one.
  size_t slot = regions.size();
  regions.emplace_back();
  Block &block = region.front();
  BlockParts parts;

  std::string prefix = slot == 0 ? "input_" : name + "_input_";
  for (BlockArgument input : block.getArguments())
    if (failed(declare(input, prefix + Twine(input.getArgNumber()), parts)))
      return failure();
  for (Operation &op : block.without_terminator())
    if (!isa<tosa::VariableOp>(op) && failed(writeOperator(&op, parts)))
      return failure();

  auto text = builder.CreateString(name);
  auto operators = builder.CreateVector(parts.operators);
  auto tensors = builder.CreateVector(parts.tensors);
  auto inputs = builder.CreateVector(getNames(block.getArguments()));
  auto outputs =
      builder.CreateVector(getNames(block.getTerminator()->getOperands()));
  auto shapes = builder.CreateVector(parts.shapes);
  Offset<BasicBlock> only = CreateBasicBlock(builder, text, operators, tensors,
                                             inputs, outputs, shapes);
  regions[slot] = CreateSubgraph(builder, text, builder.CreateVector(&only, 1));
  return success();
}

LogicalResult GraphWriter::write(func::FuncOp entry, raw_ostream &os) {
  if (failed(writeVariables()) || failed(writeRegion(entry.getBody(), "main")))
    return failure();
  auto version = CreateVersion(builder, 1, 0, 0, /*is_draft=*/false);
  FinishGraphBuffer(
      builder, CreateGraph(builder, version, builder.CreateVector(regions)));
  placeExternals();
  os << llvm::toStringRef(
      ArrayRef(builder.GetBufferPointer(), builder.GetSize()));
  uint64_t end = builder.GetSize();
  for (const External &external : externals) {
    FailureOr<std::vector<uint8_t>> bytes =
        encodeElements(external.values, getSourceLocation(external.loc));
    if (failed(bytes))
      return failure();
    os.write_zeros(external.offset - end) << llvm::toStringRef(*bytes);
    end = external.offset + bytes->size();
  }
  return success();
}

LogicalResult etymon::exportTosa(ModuleOp original, raw_ostream &os,
                                 const TosaExportOptions &options) {
  original.getContext()->loadDialect<tosa::TosaDialect>();
  OwningOpRef<ModuleOp> module = original.clone();
  FailureOr<func::FuncOp> entry = keepEntry(*module);
  if (failed(entry))
    return failure();
  raiseToTosa(*entry);
  if (failed(narrowInt64(*module, *entry, options.narrowInt64)) ||
      failed(checkRepresentable(*module)))
    return failure();
  closeBlocks(*entry);
  if (failed(validate(*module)))
    return failure();

  GraphWriter writer(*module, /*withOrigins=*/!options.debugJson);
  if (failed(writer.write(*entry, os)))
    return failure();
  if (options.debugJson)
    writeDebugJson(*module, *options.debugJson);
  return success();
}
