//===- GraphReader.cpp - From a verified flatbuffer to ops ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GraphReader.h"

#include "Attributes.h"
#include "Constants.h"
#include "Elements.h"
#include "Scope.h"
#include "Verification.h"
#include "etymon/Support/Opaque.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::wire;

namespace {
class GraphReader {
public:
  GraphReader(ModuleOp module, ArrayRef<uint8_t> bytes, const Place &file)
      : b(module.getContext()), loc(b.getUnknownLoc()), symbols(module),
        file(file), bytes(bytes), budget(kMaxExpansion * bytes.size()) {}

  FailureOr<std::vector<ImportedOperator>> read(const Graph &graph,
                                                bool skipsWeights);

private:
  /// Fills `target` with all but its terminator, and returns its outputs.
  FailureOr<SmallVector<Value>> readRegion(StringRef name, Region &target,
                                           Scope *outer, const Place &user);
  LogicalResult readOperator(const Operator &source, Scope &scope,
                             const Place &place);
  FailureOr<Operation *> createOp(const Operator &source, ValueRange operands,
                                  ArrayRef<Declaration *> outputs, Scope &scope,
                                  const Place &place);
  LogicalResult readConstant(Operation *op, const Declaration &output,
                             const Place &place);
  LogicalResult declareVariable(const Declaration &tensor, const Place &place);

  /// These two also read and write variables.
  FailureOr<SmallVector<Value>> use(const Names *names, Scope &scope,
                                    const Place &place);
  LogicalResult define(Declaration &tensor, Value value, const Place &place);

  LogicalResult spend(uint64_t size);

  OpBuilder b;
  Location loc;
  SymbolTable symbols;
  const Place &file;
  ArrayRef<uint8_t> bytes;
  uint64_t budget;
  bool isDraft = false;
  func::FuncOp entry;

  DenseMap<StringRef, const Subgraph *> regions;
  SmallVector<StringRef> openRegions;
  DenseMap<StringRef, tosa::VariableOp> variables;
  std::vector<PendingConstant> constants;
  std::vector<ImportedOperator> operators;
  /// What to verify once the constants have their values, inner ops first.
  std::vector<std::pair<Operation *, Place>> unverified;
};
} // namespace

LogicalResult GraphReader::spend(uint64_t size) {
  if (size > budget)
    return file.unsupported()
           << "it uses its regions or data so often that it would grow to "
           << "more than " << kMaxExpansion << " times its size";
  budget -= size;
  return success();
}

LogicalResult GraphReader::declareVariable(const Declaration &tensor,
                                           const Place &place) {
  auto type = dyn_cast<RankedTensorType>(tensor.type);
  if (!tensor.obstacle.empty())
    return place.unsupported() << tensor.obstacle;
  if (!type || !type.hasStaticShape() || !type.getElementType().isIntOrFloat())
    return place.error() << "a variable cannot be of type " << tensor.type;
  tosa::VariableOp &variable = variables[*tensor.variable];
  if (variable) {
    if (tosa::getVariableType(variable) == type)
      return success();
    return place.error() << "the variable is " << type << " here, but "
                         << tosa::getVariableType(variable) << " elsewhere";
  }
  Attribute initial;
  if (!tensor.data.empty()) {
    FailureOr<ArrayRef<uint8_t>> data = trimData(type, tensor.data, place);
    if (failed(data) || failed(spend(data->size())))
      return failure();
    initial = decodeElements(type, *data);
  }
  OpBuilder detached(b.getContext());
  variable = tosa::VariableOp::create(detached, loc, toKey(*tensor.variable),
                                      b.getIndexTensorAttr(type.getShape()),
                                      type.getElementType(), initial);
  symbols.insert(variable, entry->getIterator());
  return success();
}

FailureOr<SmallVector<Value>> GraphReader::use(const Names *names, Scope &scope,
                                               const Place &place) {
  FailureOr<SmallVector<Declaration *>> tensors = scope.resolve(names, place);
  if (failed(tensors))
    return failure();
  SmallVector<Value> values;
  for (Declaration *tensor : *tensors) {
    if (failed(spend(sizeof(flatbuffers::uoffset_t))))
      return failure();
    if (tensor->variable)
      values.push_back(tosa::VariableReadOp::create(
          b, loc, tensor->type, variables[*tensor->variable].getSymName()));
    else
      values.push_back(tensor->value);
  }
  return values;
}

LogicalResult GraphReader::define(Declaration &tensor, Value value,
                                  const Place &place) {
  if (tensor.value)
    return place.error() << quote(tensor.name) << " is defined twice";
  if (tensor.variable)
    tosa::VariableWriteOp::create(
        b, loc, variables[*tensor.variable].getSymName(), value);
  else
    tensor.value = value;
  return spend(sizeof(flatbuffers::uoffset_t));
}

LogicalResult GraphReader::readConstant(Operation *op,
                                        const Declaration &output,
                                        const Place &place) {
  auto shape = dyn_cast<tosa::shapeType>(output.type);
  if (bool(shape) != isa<tosa::ConstShapeOp>(op))
    return place.error() << "its output cannot be of type " << output.type;
  auto type = cast<ShapedType>(
      shape ? RankedTensorType::get({shape.getRank()}, b.getIndexType())
            : output.type);
  FailureOr<ArrayRef<uint8_t>> data = trimData(type, output.data, place);
  if (failed(data) || failed(spend(data->size())))
    return failure();
  if (shape)
    op->setAttr("values", decodeElements(type, *data));
  else
    constants.push_back({cast<tosa::ConstOp>(op), output.name, *data});
  return success();
}

/// Runs `step`. If that fails for something that this MLIR lacks, returns the
/// reason and reports nothing. Otherwise the reason is empty.
static FailureOr<std::string> findLack(MLIRContext *context, const Place &place,
                                       function_ref<LogicalResult()> step) {
  std::string reason;
  ScopedDiagnosticHandler handler(context, [&](Diagnostic &error) {
    if (!isUnsupported(error))
      return failure();
    reason = error.str().substr(place.getPrefix().size());
    return success();
  });
  if (failed(step()) && reason.empty())
    return failure();
  return reason;
}

/// Says why MLIR cannot have this operator, whatever its attributes.
static std::string findLack(const Operator &source,
                            ArrayRef<Declaration *> inputs,
                            ArrayRef<Declaration *> outputs) {
  if (source.op() > Opcode::DIV_FLOOR_SHAPE)
    return "MLIR 22 does not have this operator";
  for (Declaration *tensor :
       llvm::concat<Declaration *const>(inputs, outputs)) {
    if (!tensor->obstacle.empty())
      return tensor->obstacle.str();
    // The verifiers look at the op that makes a shape.
    Operation *producer =
        tensor->value ? tensor->value.getDefiningOp() : nullptr;
    if (producer && isOpaque(producer) && isa<tosa::shapeType>(tensor->type))
      return "MLIR 22 does not have the operator that gives it a shape";
  }
  return "";
}

static std::string getOpName(Opcode id) {
  StringRef name = EnumNameOpcode(id);
  return "tosa." + (name.empty() ? "operator_" + std::to_string(uint32_t(id))
                                 : name.lower());
}

FailureOr<Operation *> GraphReader::createOp(const Operator &source,
                                             ValueRange operands,
                                             ArrayRef<Declaration *> outputs,
                                             Scope &scope, const Place &place) {
  OperationState state(loc, getOpName(source.op()));
  state.addOperands(operands);
  for (Declaration *output : outputs)
    state.addTypes(output->type);
  SmallVector<StringRef> regionNames;
  std::string lack =
      findLack(source, *scope.resolve(source.inputs(), place), outputs);
  // The JIT resolves two of the ops that MLIR lacks, and needs their
  // attributes.
  if (lack.empty() || source.op() == Opcode::COND_IF ||
      source.op() == Opcode::WHILE_LOOP ||
      (source.op() == Opcode::ASSERT_EQUAL_SHAPE &&
       source.attributes_as_ASSERT_EQUAL_SHAPE()) ||
      (source.op() == Opcode::MAX_POOL2D_ADAPTIVE &&
       source.attributes_as_MAX_POOL2D_ADAPTIVE())) {
    FailureOr<std::string> found = findLack(b.getContext(), place, [&] {
      return readAttributes(source, state, regionNames, place);
    });
    if (failed(found))
      return failure();
    lack += *found;
  }
  if (!lack.empty())
    state.name = getOpaqueName(b.getContext(), getOpName(source.op()));
  for (size_t i = 0; i < regionNames.size(); ++i)
    state.addRegion();
  Operation *op = b.create(state);
  if (!lack.empty())
    setOpaqueReason(op, lack);

  if (isa<tosa::ConstOp, tosa::ConstShapeOp>(op)) {
    if (outputs.size() != 1)
      return place.error() << "it needs 1 output, but has " << outputs.size();
    if (failed(readConstant(op, *outputs.front(), place)))
      return failure();
  }
  if (auto custom = dyn_cast<tosa::CustomOp>(op))
    if (failed(spend(custom.getImplementationAttrs().size())))
      return failure();
  for (auto [name, region] : llvm::zip(regionNames, op->getRegions())) {
    OpBuilder::InsertionGuard guard(b);
    FailureOr<SmallVector<Value>> results =
        readRegion(name, region, &scope, place);
    if (failed(results))
      return failure();
    if (lack.empty())
      tosa::YieldOp::create(b, loc, *results);
    else
      b.create(OperationState(loc, getOpaqueName(b.getContext(), "tosa.yield"),
                              *results, {}));
  }
  if (lack.empty())
    unverified.emplace_back(op, place);
  for (auto [output, result] : llvm::zip(outputs, op->getResults()))
    if (failed(define(*output, result, place)))
      return failure();
  return op;
}

/// Arm's tools call an access to a variable an IDENTITY, and tell it only by
/// the tag of its attributes.
static Opcode getTrueOpcode(const Operator &source) {
  auto tag = Opcode(source.attributes_type());
  bool isAccess = tag == Opcode::VARIABLE_READ || tag == Opcode::VARIABLE_WRITE;
  return source.op() == Opcode::IDENTITY && isAccess ? tag : source.op();
}

LogicalResult GraphReader::readOperator(const Operator &source, Scope &scope,
                                        const Place &place) {
  Opcode id = getTrueOpcode(source);
  if (id == Opcode::UNKNOWN)
    return place.error() << "it does not say which operator it is";
  StringRef text = source.location() ? toRef(source.location()->text()) : "";
  FailureOr<SmallVector<Value>> operands = use(source.inputs(), scope, place);
  if (failed(operands))
    return failure();
  FailureOr<SmallVector<Declaration *>> outputs =
      scope.lookup(source.outputs(), place);
  if (failed(outputs) || failed(spend(sizeof(uint64_t) + text.size())))
    return failure();
  Declaration *first = outputs->empty() ? nullptr : outputs->front();
  size_t index = operators.size();
  operators.push_back({nullptr, first ? first->name : "", EnumNameOpcode(id),
                       uint32_t(id), text});

  // A file has no symbols. It reads and writes a variable by copying it from or
  // to another tensor.
  bool isAccess = id == Opcode::VARIABLE_READ || id == Opcode::VARIABLE_WRITE;
  bool isCopy = (isAccess || id == Opcode::IDENTITY) && operands->size() == 1 &&
                outputs->size() == 1 &&
                operands->front().getType() == first->type;
  if (isCopy && (first->variable ||
                 scope.resolve(source.inputs(), place)->front()->variable)) {
    if (failed(define(*first, operands->front(), place)))
      return failure();
    operators[index].op = &b.getBlock()->back();
    return success();
  }
  if (isAccess)
    return place.error() << "it must copy between a variable and one tensor "
                            "of the same type";
  if (id == Opcode::VARIABLE) {
    if (!operands->empty() || outputs->size() != 1 || !first->variable)
      return place.error() << "it must have a variable as its only output";
    operators[index].op = variables[*first->variable];
    return success();
  }
  FailureOr<Operation *> op =
      createOp(source, *operands, *outputs, scope, place);
  operators[index].op = op.value_or(nullptr);
  return success(succeeded(op));
}

static std::string describe(const Operator &source, size_t index) {
  StringRef name = EnumNameOpcode(source.op());
  std::string text = "operator " + std::to_string(index) + " (";
  text += name.empty() ? "number " + std::to_string(uint32_t(source.op()))
                       : name.str();
  if (source.outputs() && source.outputs()->size() > 0)
    text += " " + quote(toRef(source.outputs()->Get(0)));
  return text + ")";
}

FailureOr<SmallVector<Value>> GraphReader::readRegion(StringRef name,
                                                      Region &target,
                                                      Scope *outer,
                                                      const Place &user) {
  const Subgraph *region = regions.lookup(name);
  if (!region)
    return user.error() << "no region is named " << quote(name);
  if (llvm::is_contained(openRegions, name))
    return user.error() << "region " << quote(name) << " contains itself";
  if (openRegions.size() > kMaxRegionDepth)
    return user.unsupported()
           << "regions are nested more than " << kMaxRegionDepth << " deep";
  Place place =
      openRegions.empty() ? file : file.enter("region " + quote(name));
  auto blocks = toVector(region->blocks());
  if (blocks.size() != 1)
    return user.error() << "region " << quote(name) << " has " << blocks.size()
                        << " blocks instead of one";
  const BasicBlock &source = *blocks.front();

  FailureOr<Scope> scope =
      Scope::read(b.getContext(), source, outer, isDraft, bytes, place);
  if (failed(scope))
    return failure();
  for (Declaration &tensor : scope->getDeclarations())
    if (failed(spend(sizeof(uint64_t) + tensor.name.size())) ||
        (tensor.variable &&
         failed(declareVariable(tensor,
                                place.enter("tensor " + quote(tensor.name))))))
      return failure();

  Block *block = b.createBlock(&target);
  Place inputsPlace = place.enter("the inputs");
  FailureOr<SmallVector<Declaration *>> inputs =
      scope->lookup(source.inputs(), inputsPlace);
  if (failed(inputs))
    return failure();
  for (Declaration *input : *inputs)
    if (failed(
            define(*input, block->addArgument(input->type, loc), inputsPlace)))
      return failure();

  openRegions.push_back(name);
  for (auto [index, op] : llvm::enumerate(toVector(source.operators())))
    if (failed(readOperator(*op, *scope, place.enter(describe(*op, index)))))
      return failure();
  openRegions.pop_back();

  FailureOr<SmallVector<Value>> outputs =
      use(source.outputs(), *scope, place.enter("the outputs"));
  if (failed(outputs))
    return failure();
  if (llvm::any_of(block->getArgumentTypes(), tosa::isa_tosa_shape_type) ||
      (!openRegions.empty() && llvm::any_of(ValueRange(*outputs).getTypes(),
                                            tosa::isa_tosa_shape_type)))
    return place.unsupported() << "MLIR 22 cannot pass a shape to or from a "
                                  "region";
  return outputs;
}

FailureOr<std::vector<ImportedOperator>> GraphReader::read(const Graph &graph,
                                                           bool skipsWeights) {
  isDraft = graph.version()->is_draft();
  auto all = toVector(graph.regions());
  for (const Subgraph *region : all)
    if (!regions.try_emplace(toRef(region->name()), region).second)
      return file.error() << "two regions are named "
                          << quote(toRef(region->name()));

  entry = func::FuncOp::create(loc, "main", b.getFunctionType({}, {}));
  symbols.insert(entry);
  FailureOr<SmallVector<Value>> results =
      readRegion(all.size() == 1 ? toRef(all.front()->name()) : "main",
                 entry.getBody(), /*outer=*/nullptr, file);
  if (failed(results))
    return failure();
  func::ReturnOp::create(b, loc, *results);
  entry.setType(b.getFunctionType(entry.front().getArgumentTypes(),
                                  ValueRange(*results).getTypes()));

  storeConstants(entry, constants, skipsWeights);
  DenseMap<Operation *, Operation *> replaced;
  for (auto &[op, place] : unverified) {
    FailureOr<std::string> lack =
        findLack(b.getContext(), place, [&, op = op, &place = place] {
          return verifyImported(op, place);
        });
    if (failed(lack))
      return failure();
    if (!lack->empty())
      replaced[op] = makeOpaque(op, *lack);
  }
  for (ImportedOperator &imported : operators)
    imported.op = replaced.lookup_or(imported.op, imported.op);
  return std::move(operators);
}

FailureOr<std::vector<ImportedOperator>>
wire::readGraph(const Graph &graph, ArrayRef<uint8_t> bytes, ModuleOp module,
                const Place &file, bool skipsWeights) {
  return GraphReader(module, bytes, file).read(graph, skipsWeights);
}
