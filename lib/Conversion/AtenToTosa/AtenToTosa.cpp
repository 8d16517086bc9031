//===- AtenToTosa.cpp - Lower the aten dialect to TOSA --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// This walks the graph in order, without the dialect conversion driver: it must
// go on past a node that fails, and hand each value on with its layout.

#include "Lowerings.h"
#include "Refusals.h"
#include "Signatures.h"
#include "etymon/Conversion/Passes.h"
#include "etymon/Provenance/Locations.h"
#include "etymon/Support/Unsupported.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/TypeSwitch.h"

namespace etymon {
#define GEN_PASS_DEF_CONVERTATENTOTOSAPASS
#include "etymon/Conversion/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

static constexpr StringLiteral kGetItem = "operator.getitem";

static RankedTensorType getStorageTensor(Type type) {
  auto tensor = cast<RankedTensorType>(type);
  return tensor.clone(getStorageType(tensor.getElementType()));
}

static ElementsAttr toStorage(ElementsAttr data) {
  RankedTensorType type = getStorageTensor(data.getType());
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(data))
    return DenseResourceElementsAttr::get(type, resource.getRawHandle());
  auto dense = dyn_cast<DenseElementsAttr>(data);
  return dense ? dense.bitcast(type.getElementType()) : data;
}

namespace {
class FunctionConverter {
public:
  explicit FunctionConverter(func::FuncOp function)
      : function(function), body(function.front()) {}

  LogicalResult run();

private:
  void convertArguments();
  void convertBlock(Block &block);
  void convertParameter(ParameterOp op);
  std::string lower(OperatorOp op);
  std::string lower(ReadStateOp op);
  std::string lower(WriteStateOp op);
  std::string lowerControlFlow(Operation *op);
  std::string checkValues(ValueRange tensors) const;
  Value getPlain(TosaBuilder &b, Value value);
  Value getPredicate(TosaBuilder &b, Value value);
  Value addGuards(TosaBuilder &b, Value value);
  void convertTerminator(Operation *terminator);
  void define(OpResult result, const LoweredValue &lowered);
  void mark(OpResult result, const LoweredValue &lowered);
  void markScalars(Operation *previous, OperatorOp op);
  bool followsFromRefusal(Operation *op) const;
  void refuse(Operation *op, StringRef name, const Twine &why);
  void standIn(Value value);

  func::FuncOp function;
  Block &body;
  const LoweringTable &table = getLowerings();
  ValueTable values;
  DenseSet<Operation *> refused;
  /// The ops of the aten dialect, each after those that it uses.
  SmallVector<Operation *> nodes;
  /// Those of the block being converted that no result depends on yet.
  SmallVector<Value> guards;
  /// Marked origins for each op that holds a node's result.
  llvm::MapVector<Operation *, SmallVector<Location>> marks;
};
} // namespace

/// Gives a value that was not lowered a TOSA value, so its users can be tried.
void FunctionConverter::standIn(Value value) {
  if (!checkType(value.getType()).empty())
    return;
  OpBuilder b(value.getContext());
  b.setInsertionPointAfterValue(value);
  auto cast = UnrealizedConversionCastOp::create(
      b, value.getLoc(), getStorageTensor(value.getType()), value);
  values[value] = {cast.getResult(0), getPlainLayout(getShape(value).size())};
}

/// Whether `op` is no finding of its own: it only picks a result of a refused
/// node, computes with its sizes, or cannot take its dynamic shape.
bool FunctionConverter::followsFromRefusal(Operation *op) const {
  auto node = dyn_cast<OperatorOp>(op);
  return node && llvm::any_of(op->getOperands(), [&](Value operand) {
           if (!refused.contains(operand.getDefiningOp()))
             return false;
           auto tensor = dyn_cast<RankedTensorType>(operand.getType());
           bool isDynamic = !tensor || !tensor.hasStaticShape();
           bool givesTensor =
               llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
           return node.getTarget() == kGetItem || op->getNumResults() == 0 ||
                  (isDynamic &&
                   (!givesTensor || table.contains(node.getTarget())));
         });
}

void FunctionConverter::refuse(Operation *op, StringRef name,
                               const Twine &why) {
  refused.insert(op);
  llvm::for_each(op->getResults(), [&](Value result) { standIn(result); });
  if (followsFromRefusal(op))
    return;
  std::optional<Origin> origin = getPrimaryOrigin(op->getLoc());
  std::string described =
      origin && origin->getInfo().kind != OriginKind::Location
          ? origin->getInfo().describe()
          : name.str();
  InFlightDiagnostic error = emitUnsupported(getSourceLocation(op->getLoc()));
  error << "cannot lower " << described << ": " << why;
  if (origin)
    attachRefusal(error, {origin->getInfo().node.str(), why.str()});
}

void FunctionConverter::define(OpResult result, const LoweredValue &lowered) {
  values[result] = lowered;
  mark(result, lowered);
}

void FunctionConverter::mark(OpResult result, const LoweredValue &lowered) {
  if (result.getOwner()->hasAttr(kStepAttr))
    return;
  auto holder = cast<OpResult>(lowered.value);
  ValueMark held{result.getResultNumber(), holder.getResultNumber(),
                 invertPermutationVector(lowered.layout),
                 Shape(getShape(result))};
  marks[holder.getOwner()].push_back(addValueMark(result.getLoc(), held));
}

static DenseElementsAttr getScalar(Value value) {
  DenseElementsAttr scalar;
  if (value && matchPattern(value, m_Constant(&scalar)) && scalar.size() == 1)
    return scalar.reshape(scalar.getType().clone(ArrayRef<int64_t>()));
  return nullptr;
}

/// A node's constant of one element is built again with the rank of its user
/// `op`, after `previous`. That copy is what stays, so it holds the value too.
void FunctionConverter::markScalars(Operation *previous, OperatorOp op) {
  for (Value operand : op->getOperands()) {
    LoweredValue lowered = values.lookup(operand);
    DenseElementsAttr scalar = getScalar(lowered.value);
    if (!scalar || !lowered.value.use_empty())
      continue;
    for (Operation *built = previous ? previous->getNextNode()
                                     : &op->getBlock()->front();
         built != op; built = built->getNextNode()) {
      if (isa<tosa::ConstOp>(built) && !built->use_empty() &&
          getScalar(built->getResult(0)) == scalar) {
        mark(cast<OpResult>(operand), {built->getResult(0), {}});
        break;
      }
    }
  }
}

void FunctionConverter::convertArguments() {
  for (BlockArgument argument : body.getArguments()) {
    std::string problem = checkType(argument.getType());
    if (problem.empty() && isEmpty(argument) &&
        llvm::is_contained(argument.getUsers(), body.getTerminator()))
      problem = kEmptyReason;
    if (problem.empty()) {
      // The stand-in has the storage type, and goes once the argument has it.
      standIn(argument);
    } else if (isEmpty(argument) ||
               llvm::none_of(argument.getUsers(), llvm::IsaPred<OperatorOp>)) {
      refused.insert(function);
      emitUnsupported(argument.getLoc())
          << "cannot take input " << argument.getArgNumber() << ": " << problem;
    }
  }
}

void FunctionConverter::convertParameter(ParameterOp op) {
  std::string problem =
      isEmpty(op) ? kEmptyReason.str() : checkType(op.getType());
  if (!problem.empty()) {
    // Its users have lines, and report it there.
    if (llvm::is_contained(op->getUsers(), body.getTerminator()))
      refuse(op, "a parameter", problem);
    return;
  }
  define(op->getResult(0), {TosaBuilder(op).constant(toStorage(op.getValue())),
                            getPlainLayout(getShape(op).size())});
}

/// Returns why `op` cannot be lowered, or an empty string once it is.
std::string FunctionConverter::lower(OperatorOp op) {
  // A node that gives only empty tensors folds away, whatever it is.
  for (OpResult result : op->getResults())
    if (isEmpty(result) &&
        llvm::is_contained(result.getUsers(), body.getTerminator()))
      return (kEmptyReason + ", so none can be an output").str();
  if (op->getNumResults() && llvm::all_of(op->getResults(), isEmpty))
    return "";
  auto entry = table.find(op.getTarget());
  if (entry == table.end())
    return explainMissingLowering(op);
  if (std::string problem = checkSignature(op); !problem.empty())
    return problem;
  if (entry->second.parameters.empty())
    return op->getNumResults() ? "it has a result" : "";
  if (op->getNumResults() == 0 && !op.getTarget().starts_with("aten._assert"))
    return "it has no result";
  SmallVector<Value> tensors(op->getOperands());
  for (OpResult result : op->getResults())
    if (result.getResultNumber() == 0 || !result.use_empty())
      tensors.push_back(result);
  for (Value tensor : tensors)
    if (std::string problem = checkType(tensor.getType()); !problem.empty())
      return problem;
  // Only the first result decides the shapes that a lowering works with.
  if (!entry->second.takesEmpty &&
      llvm::any_of(ArrayRef(tensors).take_front(op->getNumOperands() + 1),
                   isEmpty))
    return kEmptyReason.str();
  auto arguments = readArguments(op, entry->second.parameters);
  if (!arguments)
    return toString(arguments.takeError());
  if (!llvm::all_of(op->getOperands(), [&](Value operand) {
        return isEmpty(operand) || values.contains(operand);
      }))
    return "an operand does not come from the aten dialect";

  Operation *previous = op->getPrevNode();
  Node node(op, *arguments, values);
  if (failed(entry->second.lower(node)) || !node.getRefusal().empty())
    return node.getRefusal().str();
  for (auto [result, lowered] : llvm::zip(op->getResults(), node.getResults()))
    if (!lowered.value && !result.use_empty() && !isEmpty(result))
      return "its result " + std::to_string(result.getResultNumber()) +
             " is not supported";
  for (auto [result, lowered] : llvm::zip(op->getResults(), node.getResults()))
    if (lowered.value)
      define(result, lowered);
  markScalars(previous, op);
  if (node.getGuard())
    guards.push_back(node.getGuard());
  return "";
}

/// Returns why one of `tensors` has no TOSA value or can have none.
std::string FunctionConverter::checkValues(ValueRange tensors) const {
  for (Value tensor : tensors)
    if (std::string problem =
            isEmpty(tensor) ? kEmptyReason.str() : checkType(tensor.getType());
        !problem.empty())
      return problem;
  return "";
}

/// Returns the TOSA value of `value` in PyTorch's layout.
Value FunctionConverter::getPlain(TosaBuilder &b, Value value) {
  auto [stored, layout] = values.at(value);
  return b.transpose(stored, invertPermutationVector(layout));
}

Value FunctionConverter::getPredicate(TosaBuilder &b, Value value) {
  return convert(b, getPlain(b, value), getElementType(value), b.getI1Type());
}

Value FunctionConverter::addGuards(TosaBuilder &b, Value value) {
  for (Value guard : std::exchange(guards, {})) {
    b.setLoc(guard.getLoc());
    guard = b.reshape(guard, Shape(getShape(value).size(), 1));
    value = b.select(guard, value, b.scalarLike(value, 0));
  }
  return value;
}

std::string FunctionConverter::lower(ReadStateOp op) {
  // An empty buffer holds nothing, and its users know that.
  if (isEmpty(op))
    return "";
  if (std::string problem = checkType(op.getType()); !problem.empty())
    return problem;
  if (SymbolTable::lookupNearestSymbolFrom(function->getParentOp(),
                                           op.getNameAttr()))
    return "the name '" + op.getName().str() + "' is taken";
  RankedTensorType type = getStorageTensor(op.getType());
  OpBuilder outside(function);
  tosa::VariableOp::create(outside, op.getLoc(), op.getName(), type,
                           toStorage(op.getInitial()));
  OpBuilder b(op);
  define(op->getResult(0),
         {tosa::VariableReadOp::create(b, op.getLoc(), type, op.getName()),
          getPlainLayout(type.getRank())});
  return "";
}

std::string FunctionConverter::lower(WriteStateOp op) {
  // What is wrong with its value has been said.
  if (!values.contains(op.getValue()) || isEmpty(op.getValue()) ||
      !refused.empty())
    return "";
  auto variable = SymbolTable::lookupNearestSymbolFrom<tosa::VariableOp>(
      function->getParentOp(), op.getNameAttr());
  if (!variable || tosa::getVariableType(variable) !=
                       getStorageTensor(op.getValue().getType()))
    return "no buffer '" + op.getName().str() +
           "' of that shape and dtype was read";
  TosaBuilder b(op);
  Value value = getPlain(b, op.getValue());
  if (function.getNumResults() == 0)
    value = addGuards(b, value);
  tosa::VariableWriteOp::create(b, op.getLoc(), op.getName(), value);
  return "";
}

std::string FunctionConverter::lowerControlFlow(Operation *op) {
  auto branch = dyn_cast<CondOp>(op);
  for (Region &region : op->getRegions()) {
    llvm::for_each(region.getArguments(),
                   [&](Value argument) { standIn(argument); });
    SmallVector<Value> outer = std::exchange(guards, {});
    convertBlock(region.front());
    ValueRange yielded = region.front().back().getOperands();
    if (std::string problem = checkValues(yielded); !problem.empty())
      return problem;
    if (!branch && region.getRegionNumber() == 0 &&
        countElements(yielded.front()) != 1)
      return "its predicate must have one element";
    if (refused.empty())
      convertTerminator(&region.front().back());
    guards = outer;
  }
  for (ValueRange tensors :
       {ValueRange(op->getOperands()), ValueRange(op->getResults())})
    if (std::string problem = checkValues(tensors); !problem.empty())
      return problem;
  if (branch &&
      (!branch.getPredicate() || countElements(branch.getPredicate()) != 1))
    return "its predicate must be a tensor of one element";
  if (!refused.empty() || !llvm::all_of(op->getOperands(), [&](Value operand) {
        return values.contains(operand);
      })) {
    llvm::for_each(op->getResults(), [&](Value result) { standIn(result); });
    return refused.empty() ? "an operand does not come from the aten dialect"
                           : "";
  }

  TosaBuilder b(op);
  OperationState state(op->getLoc(), branch
                                         ? tosa::IfOp::getOperationName()
                                         : tosa::WhileOp::getOperationName());
  for (Value operand : op->getOperands())
    state.addOperands(branch ? getPredicate(b, operand) : getPlain(b, operand));
  for (Type type : op->getResultTypes())
    state.addTypes(getStorageTensor(type));
  for (Region &region : op->getRegions()) {
    Operation *yield = &region.front().back();
    OpBuilder end(yield);
    tosa::YieldOp::create(end, op->getLoc(), yield->getOperands());
    yield->erase();
    state.addRegion()->takeBody(region);
  }
  for (auto [result, lowered] :
       llvm::zip(op->getResults(), b.create(state)->getResults()))
    define(result, {lowered, getPlainLayout(getShape(lowered).size())});
  return "";
}

void FunctionConverter::convertBlock(Block &block) {
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
    if (!isa<CondOp, OperatorOp, ParameterOp, ReadStateOp, WhileOp,
             WriteStateOp>(op))
      continue;
    std::string why;
    TypeSwitch<Operation *>(op)
        .Case([&](ParameterOp parameter) { convertParameter(parameter); })
        .Case<OperatorOp, ReadStateOp, WriteStateOp>(
            [&](auto node) { why = lower(node); })
        .Default([&](Operation *) { why = lowerControlFlow(op); });
    auto node = dyn_cast<OperatorOp>(op);
    if (!why.empty())
      refuse(op, node ? node.getTarget() : op->getName().getStringRef(), why);
    nodes.push_back(op);
  }
}

void FunctionConverter::convertTerminator(Operation *terminator) {
  TosaBuilder b(terminator);
  auto loop = dyn_cast<WhileOp>(terminator->getParentOp());
  bool isTest = loop && terminator->getParentRegion() == &loop.getCondRegion();
  for (OpOperand &output : terminator->getOpOperands()) {
    if (!values.contains(output.get()))
      continue;
    // Results leave in PyTorch's layout, as the last of their node's work.
    Value made = output.get();
    if (auto pick = made.getDefiningOp<OperatorOp>();
        pick && pick.getTarget() == kGetItem)
      made = pick->getOperand(0);
    bool isOwn =
        made.getDefiningOp() && made.getParentBlock() == terminator->getBlock();
    b.setLoc(isOwn || isa<func::ReturnOp>(terminator)
                 ? made.getLoc()
                 : terminator->getParentOp()->getLoc());
    Value value =
        isTest ? getPredicate(b, output.get()) : getPlain(b, output.get());
    // Nodes that only hand an input on to an output need an op to be found by.
    if (auto node = dyn_cast<OpResult>(output.get());
        node && value.getDefiningOp<UnrealizedConversionCastOp>()) {
      value = tosa::IdentityOp::create(b, value.getType(), value);
      mark(node, {value, getPlainLayout(getShape(value).size())});
    }
    output.set(addGuards(b, value));
  }
}

LogicalResult FunctionConverter::run() {
  convertArguments();
  convertBlock(body);
  if (!refused.empty())
    return failure();
  convertTerminator(body.getTerminator());

  for (auto &[holder, locs] : marks) {
    locs.insert(locs.begin(), holder->getLoc());
    holder->setLoc(fuseLocations(function.getContext(), locs));
  }
  for (Operation *op : llvm::reverse(nodes)) {
    if (!op->use_empty())
      return op->emitOpError("is used by an op outside the aten dialect");
    op->erase();
  }
  function.walk([&](Block *block) {
    for (BlockArgument argument : block->getArguments()) {
      if (Value standIn = values.lookup(argument).value) {
        argument.setType(standIn.getType());
        standIn.replaceAllUsesWith(argument);
      }
    }
  });
  function.setType(FunctionType::get(function.getContext(),
                                     body.getArgumentTypes(),
                                     body.getTerminator()->getOperandTypes()));
  eraseUnusedOps(function);
  return success();
}

namespace {
struct ConvertAtenToTosa
    : etymon::impl::ConvertAtenToTosaPassBase<ConvertAtenToTosa> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (function.getBody().hasOneBlock() &&
          failed(FunctionConverter(function).run()))
        signalPassFailure();
    }
  }
};
} // namespace
