//===- PlanMemory.cpp - A buffer for each tensor --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Memory/MemoryPlan.h"
#include "Target/Attributes.h"
#include "etymon/Codegen/Passes.h"
#include "etymon/Dialect/Tosa/TosaBuilder.h"
#include "etymon/Provenance/Locations.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

namespace etymon {
#define GEN_PASS_DEF_PLANMEMORYPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;

/// Bools are stored as bytes, since LLVM packs a vector of i1 into bits.
static MemRefType getBufferType(Type type) {
  auto tensor = cast<ShapedType>(type);
  Type element = tensor.getElementType();
  if (element.isInteger(1))
    element = IntegerType::get(type.getContext(), 8);
  // Only with one dimension are the strides of an empty buffer static.
  if (tensor.getNumElements() == 0)
    return MemRefType::get({0}, element);
  return MemRefType::get(tensor.getShape(), element);
}

static bool isOnTensors(func::FuncOp function) {
  return function.getBody().hasOneBlock() &&
         areStaticTensors(function.getArgumentTypes()) &&
         areStaticTensors(function.getResultTypes());
}

static void setBufferType(func::FuncOp kernel) {
  SmallVector<DictionaryAttr> attrs;
  kernel.getAllArgAttrs(attrs);
  attrs.resize(kernel.front().getNumArguments(),
               DictionaryAttr::get(kernel.getContext()));
  kernel.setType(FunctionType::get(kernel.getContext(),
                                   kernel.front().getArgumentTypes(), {}));
  kernel.setAllArgAttrs(attrs);
}

/// Makes `kernel` take buffers, the last of them for its result unless that is
/// written in place.
static void passBuffers(func::FuncOp kernel) {
  Block &body = kernel.front();
  TosaBuilder b(&body.front());
  b.setLoc(b.getUnknownLoc());
  Value output;
  for (BlockArgument argument : body.getArguments()) {
    bool isOutput = !!kernel.getArgAttr(argument.getArgNumber(), kInPlaceAttr);
    if (isOutput)
      output = argument;
    auto type = cast<ShapedType>(argument.getType());
    MemRefType buffer = getBufferType(type);
    argument.setType(buffer);
    auto load = bufferization::ToTensorOp::create(
        b, type.clone(buffer.getElementType()), argument, /*restrict=*/true,
        /*writable=*/isOutput);
    argument.replaceAllUsesExcept(b.cast(load, type.getElementType()), load);
  }
  Operation *terminator = body.getTerminator();
  Value result = terminator->getOperand(0);
  MemRefType buffer = getBufferType(result.getType());
  b.setInsertionPoint(terminator);
  b.setLoc(terminator->getLoc());
  bufferization::MaterializeInDestinationOp::create(
      b, Type(), b.cast(result, buffer.getElementType()),
      output ? output : body.addArgument(buffer, b.getUnknownLoc()),
      /*restrict=*/!output,
      /*writable=*/true);
  terminator->setOperands({});
  setBufferType(kernel);
}

/// The same for a kernel that only calls others. It allocates what lies
/// between.
static void passBuffersOn(func::FuncOp kernel) {
  Block &body = kernel.front();
  Operation *terminator = body.getTerminator();
  Value result = terminator->getOperand(0);
  for (BlockArgument argument : body.getArguments())
    argument.setType(getBufferType(argument.getType()));
  Value output =
      body.addArgument(getBufferType(result.getType()), result.getLoc());
  terminator->setOperands({});
  for (Operation &op : llvm::make_early_inc_range(body)) {
    if (!isa<func::CallOp, tosa::ReshapeOp>(op))
      continue;
    ImplicitLocOpBuilder b(op.getLoc(), &op);
    MemRefType type = getBufferType(op.getResult(0).getType());
    Value buffer;
    if (auto call = dyn_cast<func::CallOp>(op)) {
      buffer =
          op.getResult(0) == result ? output : memref::AllocOp::create(b, type);
      SmallVector<Value> operands(call.getOperands());
      operands.push_back(buffer);
      func::CallOp::create(b, call.getCallee(), TypeRange(), operands);
    } else {
      buffer = memref::ReinterpretCastOp::create(
          b, type, op.getOperand(0), 0, type.getShape(),
          computeStrides(type.getShape()));
    }
    op.getResult(0).replaceAllUsesWith(buffer);
    op.erase();
  }
  for (auto shape :
       llvm::make_early_inc_range(body.getOps<tosa::ConstShapeOp>()))
    shape.erase();
  setBufferType(kernel);
}

namespace {
/// Replaces the entry by `prepare` and `main`, which work on buffers.
class PlanEmitter {
public:
  PlanEmitter(func::FuncOp entry, const MemoryPlan &plan)
      : entry(entry), plan(plan), abi(plan.abi),
        b(UnknownLoc::get(entry.getContext()), entry.getContext()) {}

  void run();

private:
  void enterFunction(StringRef name, bool isMain);
  Value getBuffer(Place place, Type tensor);
  Value getBuffer(Value tensor) {
    return getBuffer(plan.getPlace(tensor), tensor.getType());
  }
  void copy(Place from, Place to, Type tensor);
  void copy(MutableArrayRef<OpOperand> uses, ValueRange results);
  Value loadCondition(Value tensor);
  void emit(ArrayRef<Operation *> steps);
  void emit(func::CallOp call);
  void emit(tosa::IfOp op);
  void emit(tosa::WhileOp op);
  Operation *emit(Region &region);

  func::FuncOp entry;
  const MemoryPlan &plan;
  const Abi &abi;
  ImplicitLocOpBuilder b;
  /// The function being written.
  func::FuncOp function;
  SymbolTableCollection symbols;
  int32_t sites = 0;
};
} // namespace

void PlanEmitter::enterFunction(StringRef name, bool isMain) {
  b.setInsertionPoint(entry);
  SmallVector<Type> types;
  if (isMain) {
    llvm::append_range(types, entry.getArgumentTypes());
    llvm::append_range(types, entry.getResultTypes().drop_back(plan.numStates));
  }
  for (ElementsAttr weight : abi.weights)
    types.push_back(weight.getType());
  for (Type &type : types)
    type = getBufferType(type);
  for (int64_t bytes :
       {abi.preparedBytes, isMain ? abi.arenaBytes : abi.prepareArenaBytes})
    types.push_back(MemRefType::get({bytes}, b.getI8Type()));
  function =
      func::FuncOp::create(b, isMain ? entry.getLoc() : b.getUnknownLoc(), name,
                           b.getFunctionType(types, {}));
  function.getBody().emplaceBlock().addArguments(
      types, SmallVector<Location>(types.size(), b.getUnknownLoc()));
  b.setInsertionPointToEnd(&function.front());
}

Value PlanEmitter::getBuffer(Place place, Type tensor) {
  auto [pool, position] = place;
  MemRefType type = getBufferType(tensor);
  Block::BlockArgListType arguments = function.getArguments();
  if (pool == Pool::Prepared || pool == Pool::Arena)
    return memref::ViewOp::create(
        b, type, arguments.take_back(2)[pool == Pool::Arena],
        arith::ConstantIndexOp::create(b, position), ValueRange());

  if (pool == Pool::Weight)
    arguments = arguments.take_back(abi.weights.size() + 2);
  else if (pool == Pool::Output)
    arguments = arguments.drop_front(entry.getNumArguments());
  if (arguments[position].getType() == type)
    return arguments[position];
  return memref::ReinterpretCastOp::create(b, type, arguments[position], 0,
                                           type.getShape(),
                                           computeStrides(type.getShape()));
}

void PlanEmitter::copy(Place from, Place to, Type tensor) {
  if (from == to)
    return;
  Value source = getBuffer(from, tensor);
  memref::CopyOp::create(b, source, getBuffer(to, tensor));
}

/// Gives `results` the values of `uses`, as if all at once.
void PlanEmitter::copy(MutableArrayRef<OpOperand> uses, ValueRange results) {
  for (OpOperand &use : uses)
    if (plan.detours.contains(&use))
      copy(plan.getPlace(use.get()), plan.detours.at(&use),
           use.get().getType());
  for (auto [use, result] : llvm::zip(uses, results))
    copy(plan.detours.lookup_or(&use, plan.getPlace(use.get())),
         plan.getPlace(result), result.getType());
}

Value PlanEmitter::loadCondition(Value tensor) {
  SmallVector<Value> first(getShape(tensor).size(),
                           arith::ConstantIndexOp::create(b, 0));
  Value byte = memref::LoadOp::create(b, getBuffer(tensor), first);
  return arith::CmpIOp::create(b, arith::CmpIPredicate::ne, byte,
                               arith::ConstantIntOp::create(b, 0, 8));
}

void PlanEmitter::emit(func::CallOp call) {
  SmallVector<Value> buffers;
  for (Value tensor : call.getOperands())
    buffers.push_back(getBuffer(tensor));
  if (!isInPlace(call, symbols))
    buffers.push_back(getBuffer(call.getResult(0)));
  func::CallOp::create(b, call.getLoc(), call.getCallee(), TypeRange(), buffers)
      ->setAttr(kSiteAttr, b.getI32IntegerAttr(sites++));
}

/// Returns the yield, and leaves the builder's location as it was.
Operation *PlanEmitter::emit(Region &region) {
  Location loc = b.getLoc();
  emit(getSteps(region.front()));
  b.setLoc(loc);
  return region.front().getTerminator();
}

void PlanEmitter::emit(tosa::IfOp op) {
  auto branch =
      scf::IfOp::create(b, op.getLoc(), loadCondition(op.getCondition()),
                        /*withElseRegion=*/true);
  for (auto [from, to] : llvm::zip(op->getRegions(), branch->getRegions())) {
    b.setInsertionPointToStart(&to.front());
    copy(emit(from)->getOpOperands(), op.getResults());
  }
  b.setInsertionPointAfter(branch);
}

void PlanEmitter::emit(tosa::WhileOp op) {
  copy(op->getOpOperands(), op.getResults());
  auto loop = scf::WhileOp::create(b, op.getLoc(), TypeRange(), ValueRange());
  b.createBlock(&loop.getBefore());
  Value condition = loadCondition(emit(op.getCondGraph())->getOperand(0));
  scf::ConditionOp::create(b, condition, ValueRange());
  b.createBlock(&loop.getAfter());
  copy(emit(op.getBodyGraph())->getOpOperands(), op.getResults());
  scf::YieldOp::create(b);
  b.setInsertionPointAfter(loop);
}

void PlanEmitter::emit(ArrayRef<Operation *> steps) {
  for (Operation *step : steps) {
    // Equal offsets are merged later, and would gather the origins of all
    // calls.
    std::optional<Origin> primary = getPrimaryOrigin(step->getLoc());
    b.setLoc(primary ? primary->getLoc() : b.getUnknownLoc());
    TypeSwitch<Operation *>(step).Case<func::CallOp, tosa::IfOp, tosa::WhileOp>(
        [&](auto typed) { emit(typed); });
  }
}

void PlanEmitter::run() {
  enterFunction("prepare", /*isMain=*/false);
  emit(plan.prepareSteps);
  func::ReturnOp::create(b, function.getLoc());

  enterFunction(entry.getName(), /*isMain=*/true);
  emit(plan.mainSteps);
  Operation *terminator = entry.front().getTerminator();
  // The variables come last, since an output may be the old value of one.
  int64_t outputs = entry.getNumResults() - plan.numStates;
  int64_t inputs = entry.getNumArguments() - plan.numStates;
  for (auto [index, output] : llvm::enumerate(terminator->getOperands())) {
    b.setLoc(output.getLoc());
    int64_t state = int64_t(index) - outputs;
    copy(plan.getPlace(output),
         state < 0 ? Place{Pool::Output, int64_t(index)}
                   : Place{Pool::Input, inputs + state},
         output.getType());
  }
  func::ReturnOp::create(b, terminator->getLoc());
  auto module = entry->getParentOfType<ModuleOp>();
  abi.attachTo(module);
  // Tools for the LLVM dialect cannot parse it.
  module->removeAttr(tosa::TargetEnvAttr::name);
  entry.erase();
}

namespace {
struct PlanMemory : etymon::impl::PlanMemoryPassBase<PlanMemory> {
  void runOnOperation() override {
    func::FuncOp entry = findEntry(getOperation()).value_or(nullptr);
    if (!entry)
      return signalPassFailure();
    if (!isOnTensors(entry)) {
      entry.emitError("must be one block on tensors of static shape");
      return signalPassFailure();
    }
    std::optional<MemoryPlan> plan = MemoryPlan::create(entry);
    if (!plan)
      return signalPassFailure();
    for (auto kernel : getOperation().getOps<func::FuncOp>())
      if (kernel != entry && isOnTensors(kernel) && kernel.getNumResults() == 1)
        (kernel->hasAttr(kRowsAttr) ? passBuffersOn : passBuffers)(kernel);
    PlanEmitter(entry, *plan).run();
  }
};
} // namespace
