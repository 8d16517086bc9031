//===- AtenToTosa.cpp - Lower the aten dialect to TOSA --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// This walks the graph in order, without the dialect conversion driver: it must
// go on past a node that fails, and hand each value on with its layout.

#include "Lowerings.h"
#include "etymon/Conversion/Passes.h"
#include "etymon/Provenance/Locations.h"
#include "etymon/Support/Unsupported.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/MapVector.h"

namespace etymon {
#define GEN_PASS_DEF_CONVERTATENTOTOSAPASS
#include "etymon/Conversion/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

static constexpr StringLiteral kGetItem = "operator.getitem";

static LoweringTable makeTable() {
  LoweringTable table;
  addActivationLowerings(table);
  addArithmeticLowerings(table);
  addConvolutionLowerings(table);
  addCreationLowerings(table);
  addIndexingLowerings(table);
  addLogicLowerings(table);
  addMatmulLowerings(table);
  addNormalizationLowerings(table);
  addPoolingLowerings(table);
  addReductionLowerings(table);
  addShapeLowerings(table);
  return table;
}

/// Returns why TOSA cannot hold a value of `type`, or an empty string.
static std::string checkType(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor)
    return "a value is not a tensor of a dtype that TOSA has";
  if (!tensor.hasStaticShape())
    return "a shape is not static; it may depend on the data";
  if (tensor.getNumElements() == 0)
    return "TOSA has no empty tensors";
  StringRef name = getDtypeName(tensor.getElementType());
  if (llvm::is_contained({"bool", "uint8", "int8", "int16", "int32", "int64",
                          "float16", "bfloat16", "float32"},
                         name))
    return "";
  return ("TOSA has no " + (name.empty() ? "such dtype" : name)).str();
}

static std::string explainMissingLowering(OperatorOp op) {
  StringRef target = op.getTarget();
  if (auto name = op.getArgs().getAs<StringAttr>("name");
      name && target == "etymon.update_state")
    return "it changes the buffer or parameter '" + name.str() +
           "', and programs keep no state";
  if (target.contains("batch_norm_legit_functional") ||
      target.contains("dropout"))
    return "it belongs to training; call model.eval() first";
  return "Etymon has no lowering of it to TOSA";
}

static RankedTensorType getStorageTensor(Type type) {
  auto tensor = cast<RankedTensorType>(type);
  return tensor.clone(getStorageType(tensor.getElementType()));
}

namespace {
class FunctionConverter {
public:
  FunctionConverter(func::FuncOp function, const LoweringTable &table)
      : function(function), body(function.front()), table(table) {}

  LogicalResult run();

private:
  void convertArguments();
  void convertParameter(ParameterOp op);
  void convertOperator(OperatorOp op);
  std::string lower(OperatorOp op);
  void convertReturn();
  void define(OpResult result, const LoweredValue &lowered);
  void mark(OpResult result, const LoweredValue &lowered);
  bool followsFromRefusal(Operation *op) const;
  void refuse(Operation *op, StringRef name, const Twine &why);
  void standIn(Value value);

  func::FuncOp function;
  Block &body;
  const LoweringTable &table;
  ValueTable values;
  DenseSet<Operation *> refused;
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
  auto holder = cast<OpResult>(lowered.value);
  ValueMark held{result.getResultNumber(), holder.getResultNumber(),
                 invertPermutationVector(lowered.layout),
                 Shape(getShape(result))};
  marks[holder.getOwner()].push_back(addValueMark(result.getLoc(), held));
}

void FunctionConverter::convertArguments() {
  for (BlockArgument argument : body.getArguments()) {
    std::string problem = checkType(argument.getType());
    if (problem.empty()) {
      // The stand-in has the storage type, and goes once the argument has it.
      standIn(argument);
    } else if (llvm::none_of(argument.getUsers(), llvm::IsaPred<OperatorOp>)) {
      refused.insert(function);
      emitUnsupported(argument.getLoc())
          << "cannot take input " << argument.getArgNumber() << ": " << problem;
    }
  }
}

void FunctionConverter::convertParameter(ParameterOp op) {
  std::string problem = checkType(op.getType());
  if (!problem.empty()) {
    // Its users have lines, and report it there.
    if (llvm::is_contained(op->getUsers(), body.getTerminator()))
      refuse(op, "a parameter", problem);
    return;
  }
  RankedTensorType type = getStorageTensor(op.getType());
  ElementsAttr data = op.getValue();
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(data))
    data = DenseResourceElementsAttr::get(type, resource.getRawHandle());
  else if (auto dense = dyn_cast<DenseElementsAttr>(data))
    data = dense.bitcast(type.getElementType());
  define(op->getResult(0),
         {TosaBuilder(op).constant(data), getPlainLayout(type.getRank())});
}

/// Returns why `op` cannot be lowered, or an empty string once it is.
std::string FunctionConverter::lower(OperatorOp op) {
  auto entry = table.find(op.getTarget());
  if (entry == table.end())
    return explainMissingLowering(op);
  if (op->getNumResults() == 0 && !entry->second.parameters.empty())
    return "it has no result";
  SmallVector<Value> tensors(op->getOperands());
  for (OpResult result : op->getResults())
    if (result.getResultNumber() == 0 || !result.use_empty())
      tensors.push_back(result);
  for (Value tensor : tensors)
    if (std::string problem = checkType(tensor.getType()); !problem.empty())
      return op->getNumResults() ? problem : "";
  if (llvm::Error error = checkArguments(op, entry->second.parameters))
    return toString(std::move(error));
  if (!llvm::all_of(op->getOperands(),
                    [&](Value operand) { return values.contains(operand); }))
    return "an operand does not come from the aten dialect";

  Node node(op, values);
  if (failed(entry->second.lower(node)) || !node.getRefusal().empty())
    return node.getRefusal().str();
  for (auto [result, lowered] : llvm::zip(op->getResults(), node.getResults()))
    if (!lowered.value && !result.use_empty())
      return "its result " + std::to_string(result.getResultNumber()) +
             " is not supported";
  for (auto [result, lowered] : llvm::zip(op->getResults(), node.getResults()))
    if (lowered.value)
      define(result, lowered);
  return "";
}

void FunctionConverter::convertOperator(OperatorOp op) {
  if (std::string why = lower(op); !why.empty())
    refuse(op, op.getTarget(), why);
}

void FunctionConverter::convertReturn() {
  Operation *terminator = body.getTerminator();
  TosaBuilder b(terminator);
  for (OpOperand &output : terminator->getOpOperands()) {
    auto found = values.find(output.get());
    if (found == values.end())
      continue;
    // Results leave in PyTorch's layout, as the last of their node's work.
    Value made = output.get();
    if (auto pick = made.getDefiningOp<OperatorOp>();
        pick && pick.getTarget() == kGetItem)
      made = pick->getOperand(0);
    b.setLoc(made.getLoc());
    Value value = b.transpose(found->second.value,
                              invertPermutationVector(found->second.layout));
    // Nodes that only hand an input on to an output need an op to be found by.
    if (auto node = dyn_cast<OpResult>(output.get());
        node && value.getDefiningOp<UnrealizedConversionCastOp>()) {
      value = tosa::IdentityOp::create(b, value.getType(), value);
      mark(node, {value, getPlainLayout(getShape(value).size())});
    }
    output.set(value);
  }
}

LogicalResult FunctionConverter::run() {
  SmallVector<Operation *> nodes;
  for (Operation &op : body)
    if (isa<OperatorOp, ParameterOp>(op))
      nodes.push_back(&op);
  convertArguments();
  for (Operation *op : nodes) {
    if (auto parameter = dyn_cast<ParameterOp>(op))
      convertParameter(parameter);
    else
      convertOperator(cast<OperatorOp>(op));
  }
  if (!refused.empty())
    return failure();
  convertReturn();

  for (auto &[holder, locs] : marks) {
    locs.insert(locs.begin(), holder->getLoc());
    holder->setLoc(fuseLocations(function.getContext(), locs));
  }
  for (Operation *op : llvm::reverse(nodes)) {
    if (!op->use_empty())
      return op->emitOpError("is used by an op outside the aten dialect");
    op->erase();
  }
  for (BlockArgument argument : body.getArguments()) {
    Value standIn = values.at(argument).value;
    argument.setType(standIn.getType());
    standIn.replaceAllUsesWith(argument);
  }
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
    static const LoweringTable table = makeTable();
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (function.getBody().hasOneBlock() &&
          failed(FunctionConverter(function, table).run()))
        signalPassFailure();
    }
  }
};
} // namespace
