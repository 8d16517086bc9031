//===- Taps.cpp - The values inside a program -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Diverge/Taps.h"

#include "etymon/Codegen/Abi.h"
#include "etymon/Dialect/Tosa/TosaBuilder.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace etymon;

/// A stage ends once its outputs reach either limit.
static constexpr int64_t kStageBytes = int64_t(64) << 20;
static constexpr size_t kStageOutputs = 128;

static bool isConstant(Operation *op) {
  return op->hasTrait<OpTrait::ConstantLike>();
}

static bool fits(const ValueMark &mark, Operation *op) {
  if (mark.opResult >= op->getNumResults())
    return false;
  Value result = op->getResult(mark.opResult);
  return areStaticTensors(result.getType()) &&
         (mark.permutation.empty() ||
          mark.permutation.size() == getShape(result).size()) &&
         llvm::product_of(mark.shape, 1.0) ==
             static_cast<double>(countElements(result));
}

/// Whether `user` belongs to no node, or to one that `holder` has finished.
static bool isAddedAfter(Operation *user, Operation *holder) {
  if (user->getBlock() != holder->getBlock() || isa<func::ReturnOp>(user))
    return false;
  std::optional<Origin> primary = getPrimaryOrigin(user->getLoc());
  if (!primary || primary->getInfo().kind == OriginKind::Location)
    return true;
  // Lowering itself adds a transpose, to give an output PyTorch's layout.
  return !isa<tosa::TransposeOp>(user) &&
         llvm::any_of(getMarkedOrigins(holder->getLoc()),
                      [&](const MarkedOrigin &each) {
                        return each.mark && each.origin == primary;
                      });
}

/// Follows `value` through added ops to the one tensor like it that they give.
static Value skipAddedOps(Value value) {
  llvm::SetVector<Value> reached, seen;
  reached.insert(value);
  for (size_t next = 0; next < reached.size() && !seen.contains(value); ++next)
    for (Operation *user : reached[next].getUsers())
      if (isAddedAfter(user, value.getDefiningOp()))
        reached.insert_range(user->getResults());
      else
        seen.insert(reached[next]);
  return seen.size() == 1 && seen[0].getType() == value.getType() ? seen[0]
                                                                  : value;
}

llvm::Expected<Taps> Taps::create(Program &program) {
  Taps taps(program);
  if (llvm::Error error =
          program.inspect([&](func::FuncOp entry) { return taps.read(entry); }))
    return error;
  return taps;
}

LogicalResult Taps::read(func::FuncOp entry) {
  if (!entry.getBody().hasOneBlock())
    return emitUnsupported(entry.getLoc())
           << "the entry function needs a body of one block";
  for (auto [index, op] : llvm::enumerate(program->getOps()))
    indices[op] = index;
  llvm::append_range(values, entry.getArguments());
  for (Operation &op : entry.front()) {
    if (!getIndex(&op) && !isa<func::CallOp, func::ReturnOp>(op))
      return emitUnsupported(getSourceLocation(op.getLoc()))
             << "cannot run '" << op.getName() << "': the JIT takes TOSA alone";
    llvm::append_range(values, op.getResults());
  }
  for (auto [id, value] : llvm::enumerate(values))
    ids[value] = id;
  for (Value output : entry.front().getTerminator()->getOperands())
    outputs.push_back(ids.at(output));

  if (failed(followVariables(entry)))
    return failure();

  std::vector<ValueId> ends = outputs;
  SmallVector<Operation *> live;
  for (const Variable &variable : llvm::make_second_range(variables)) {
    if (variable.before)
      live.push_back(values[*variable.before].getDefiningOp());
    if (variable.after)
      ends.push_back(*variable.after);
  }
  llvm::append_range(live, trace(ends, [](ValueId) { return false; }).ops);
  for (Operation *op : live) {
    for (auto &[origin, mark] : getMarkedOrigins(op->getLoc())) {
      if (!mark || !fits(*mark, op))
        continue;
      Value value = op->getResult(mark->opResult);
      marks.push_back(
          {origin, *mark, ids.at(value), ids.at(skipAddedOps(value))});
    }
  }
  return success();
}

LogicalResult Taps::followVariables(func::FuncOp entry) {
  WalkResult walked = entry.walk([&](Operation *op) {
    if (!isa<tosa::VariableReadOp, tosa::VariableWriteOp>(op))
      return WalkResult::advance();
    if (op->getParentOp() != entry)
      return WalkResult(emitUnsupported(getSourceLocation(op->getLoc()))
                        << "cannot look inside a program that uses a variable "
                           "in a branch or a loop");
    Variable &variable = variables[op->getAttrOfType<StringAttr>("name")];
    if (isa<tosa::VariableWriteOp>(op))
      variable.after = ids.at(op->getOperand(0));
    else if (std::optional<ValueId> last =
                 variable.after ? variable.after : variable.before)
      rereads[op] = *last;
    else
      variable.before = ids.at(op->getResult(0));
    return WalkResult::advance();
  });
  return failure(walked.wasInterrupted());
}

bool Taps::isInput(Operation *op) const {
  return !op || (isa<tosa::VariableReadOp>(op) && !rereads.contains(op));
}

std::optional<size_t> Taps::getIndex(Operation *op) const {
  auto found = indices.find(op);
  return found == indices.end() ? std::nullopt : std::optional(found->second);
}

Slice Taps::trace(ArrayRef<ValueId> wanted,
                  function_ref<bool(ValueId)> isKnown) const {
  Slice slice;
  slice.outputs = wanted;
  llvm::SetVector<ValueId> reached(wanted.begin(), wanted.end());
  for (size_t next = 0; next < reached.size(); ++next) {
    Operation *op = values[reached[next]].getDefiningOp();
    // Some operands must be constants, and a weight is compiled as one.
    if (isInput(op) || (isKnown(reached[next]) && !isConstant(op))) {
      slice.inputs.push_back(reached[next]);
      continue;
    }
    slice.ops.push_back(op);
    if (rereads.contains(op))
      reached.insert(rereads.at(op));
    op->walk([&](Operation *inner) {
      for (Value operand : inner->getOperands())
        if (auto found = ids.find(operand); found != ids.end())
          reached.insert(found->second);
    });
  }
  llvm::sort(slice.inputs);
  llvm::sort(slice.ops, [&](Operation *first, Operation *second) {
    return ids.at(first->getResult(0)) < ids.at(second->getResult(0));
  });
  slice.ops.erase(llvm::unique(slice.ops), slice.ops.end());
  return slice;
}

Slice Taps::getSlice(ValueId value) const {
  return trace(value, [&](ValueId other) {
    return other != value && selected.contains(other);
  });
}

Slice Taps::getWhole(ArrayRef<ValueId> wanted) const {
  Slice slice = trace(wanted, [](ValueId) { return false; });
  slice.inputs.clear();
  for (auto [id, value] : llvm::enumerate(values))
    if (isInput(value.getDefiningOp()))
      slice.inputs.push_back(id);
  return slice;
}

std::vector<Slice> Taps::select(ArrayRef<ValueId> order) {
  selected = {order.begin(), order.end()};
  std::vector<Slice> stages;
  DenseSet<ValueId> done;
  SmallVector<ValueId> pending;
  int64_t bytes = 0;
  auto endStage = [&] {
    if (!pending.empty())
      stages.push_back(
          trace(pending, [&](ValueId id) { return done.contains(id); }));
    done.insert_range(pending);
    pending.clear();
    bytes = 0;
  };
  for (ValueId id : llvm::SetVector<ValueId>(order.begin(), order.end())) {
    std::vector<Operation *> ops = getSlice(id).ops;
    // A wrong index or divisor must be seen before it stops the run.
    if (llvm::any_of(
            ops,
            llvm::IsaPred<tosa::GatherOp, tosa::ScatterOp, tosa::IntDivOp>))
      endStage();
    pending.push_back(id);
    bytes += getByteSize(values[id].getType());
    if (bytes >= kStageBytes || pending.size() >= kStageOutputs ||
        llvm::any_of(ops, llvm::IsaPred<tosa::Conv2DOp, tosa::Conv3DOp,
                                        tosa::DepthwiseConv2DOp, tosa::MatMulOp,
                                        tosa::TransposeConv2DOp>))
      endStage();
  }
  endStage();
  return stages;
}

llvm::Expected<std::unique_ptr<Program>>
Taps::extract(const Slice &slice) const {
  OwningOpRef<ModuleOp> module;
  auto build = [&](func::FuncOp entry) {
    auto whole = entry->getParentOfType<ModuleOp>();
    ImplicitLocOpBuilder b(UnknownLoc::get(entry.getContext()),
                           entry.getContext());
    module = ModuleOp::create(b.getLoc());
    module.get()->setDiscardableAttrs(whole->getDiscardableAttrDictionary());
    b.setInsertionPointToEnd(module->getBody());
    for (auto callee : whole.getOps<func::FuncOp>())
      if (callee != entry)
        cast<func::FuncOp>(b.clone(*callee)).setPrivate();

    auto function =
        func::FuncOp::create(b, entry.getName(), b.getFunctionType({}, {}));
    Block *body = function.addEntryBlock();
    b.setInsertionPointToEnd(body);
    IRMapping mapping;
    for (ValueId id : slice.inputs)
      mapping.map(values[id],
                  body->addArgument(values[id].getType(), b.getLoc()));
    for (Operation *op : slice.ops) {
      if (rereads.contains(op)) {
        mapping.map(op->getResult(0), mapping.lookup(values[rereads.at(op)]));
        continue;
      }
      Operation *copy = b.clone(*op, mapping);
      // A constant may have the origins of every layer.
      if (std::optional<Origin> origin = getPrimaryOrigin(op->getLoc());
          origin && isConstant(op))
        copy->setLoc(origin->getLoc());
    }
    SmallVector<Value> results = llvm::map_to_vector(
        slice.outputs, [&](ValueId id) { return mapping.lookup(values[id]); });
    func::ReturnOp::create(b, results);
    function.setType(b.getFunctionType(body->getArgumentTypes(),
                                       ValueRange(results).getTypes()));
    return success();
  };
  if (llvm::Error error = program->inspect(build))
    return error;
  return program->derive(std::move(module));
}
