//===- PlanMemory.cpp - A buffer for each tensor --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Clusters.h"
#include "etymon/Codegen/Abi.h"
#include "etymon/Codegen/Passes.h"
#include "etymon/Dialect/Tosa/TosaBuilder.h"
#include "etymon/Provenance/Locations.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <map>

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
  return MemRefType::get(tensor.getShape(), element);
}

static bool isOnTensors(func::FuncOp function) {
  return function.getBody().hasOneBlock() &&
         areStaticTensors(function.getArgumentTypes()) &&
         areStaticTensors(function.getResultTypes());
}

/// Makes `kernel` take buffers, the last of them for its result.
static void passBuffers(func::FuncOp kernel) {
  Block &body = kernel.front();
  TosaBuilder b(&body.front());
  b.setLoc(b.getUnknownLoc());
  for (BlockArgument argument : body.getArguments()) {
    auto type = cast<ShapedType>(argument.getType());
    MemRefType buffer = getBufferType(type);
    argument.setType(buffer);
    auto load = bufferization::ToTensorOp::create(
        b, type.clone(buffer.getElementType()), argument, /*restrict=*/true);
    argument.replaceAllUsesExcept(b.cast(load, type.getElementType()), load);
  }
  Operation *terminator = body.getTerminator();
  Value result = terminator->getOperand(0);
  MemRefType buffer = getBufferType(result.getType());
  b.setInsertionPoint(terminator);
  b.setLoc(terminator->getLoc());
  bufferization::MaterializeInDestinationOp::create(
      b, Type(), b.cast(result, buffer.getElementType()),
      body.addArgument(buffer, b.getUnknownLoc()), /*restrict=*/true,
      /*writable=*/true);
  terminator->setOperands({});
  kernel.setType(b.getFunctionType(body.getArgumentTypes(), {}));
}

namespace {
/// Hands out the lowest free range of one allocation.
class RangeAllocator {
public:
  int64_t allocate(int64_t bytes, bool reuse) {
    bytes = int64_t(llvm::alignTo(bytes, kBufferAlignment));
    int64_t offset = reuse ? 0 : size;
    for (auto range = used.begin();
         reuse && range != used.end() && range->first < offset + bytes; ++range)
      offset = range->second;
    used[offset] = offset + bytes;
    size = std::max(size, offset + bytes);
    return offset;
  }
  void release(int64_t offset) { used.erase(offset); }

  int64_t size = 0;

private:
  /// From start to end.
  std::map<int64_t, int64_t> used;
};

enum class Pool : uint8_t { Input, Output, Weight, Prepared, Arena };

/// Where a tensor lives: an argument's number, or an offset in bytes.
struct Place {
  Pool pool;
  int64_t position;
};

class Planner {
public:
  explicit Planner(func::FuncOp entry)
      : entry(entry), terminator(entry.front().getTerminator()) {}

  LogicalResult plan();
  void rewrite();

private:
  void placeResults(ArrayRef<func::CallOp> calls, RangeAllocator &arena);
  func::FuncOp createFunction(StringRef name, bool isMain);
  Value getBuffer(ImplicitLocOpBuilder &b, Value tensor);
  void emitCalls(func::FuncOp function, ArrayRef<func::CallOp> calls);

  func::FuncOp entry;
  Operation *terminator;
  SmallVector<func::CallOp> prepareCalls, mainCalls;
  DenseMap<Value, Place> places;
  Abi abi;
  int32_t sites = 0;
};
} // namespace

void Planner::placeResults(ArrayRef<func::CallOp> calls,
                           RangeAllocator &arena) {
  DenseMap<Value, Operation *> lastUser;
  for (func::CallOp call : calls)
    for (Value operand : call.getOperands())
      lastUser[skipReshapes(operand)] = call;
  for (func::CallOp call : calls) {
    Value result = call.getResult(0);
    if (!places.contains(result))
      places[result] = {Pool::Arena,
                        arena.allocate(getByteSize(result.getType()), true)};
    for (Value operand : call.getOperands()) {
      Place place = places.at(skipReshapes(operand));
      if (place.pool == Pool::Arena && lastUser[skipReshapes(operand)] == call)
        arena.release(place.position);
    }
  }
}

LogicalResult Planner::plan() {
  if (!isOnTensors(entry))
    return entry.emitError("must be one block on tensors of static shape");
  for (BlockArgument input : entry.getArguments())
    places[input] = {Pool::Input, input.getArgNumber()};
  DenseSet<Value> fixed;
  auto isFixed = [&](Value value) {
    return fixed.contains(skipReshapes(value));
  };
  for (Operation &op : entry.front().without_terminator()) {
    auto call = dyn_cast<func::CallOp>(op);
    if (auto constant = dyn_cast<tosa::ConstOp>(op)) {
      places[constant] = {Pool::Weight, int64_t(abi.weights.size())};
      abi.weights.push_back(constant.getValues());
      fixed.insert(constant);
    } else if (call && call.getNumResults() == 1 && hasStaticTensors(call)) {
      bool once = llvm::all_of(call.getOperands(), isFixed);
      (once ? prepareCalls : mainCalls).push_back(call);
      if (once)
        fixed.insert(call.getResult(0));
    } else if (!isa<tosa::ReshapeOp, tosa::ConstShapeOp>(op)) {
      return op.emitOpError("is not in a kernel; run etymon-outline-kernels");
    }
  }

  RangeAllocator prepared, prepareArena, arena;
  auto keepIfFixed = [&](Value value) {
    if (isFixed(value) && !places.contains(skipReshapes(value)))
      places[skipReshapes(value)] = {
          Pool::Prepared,
          prepared.allocate(getByteSize(value.getType()), false)};
  };
  for (func::CallOp call : mainCalls)
    llvm::for_each(call.getOperands(), keepIfFixed);
  for (auto [index, output] : llvm::enumerate(terminator->getOperands())) {
    keepIfFixed(output);
    places.try_emplace(skipReshapes(output),
                       Place{Pool::Output, int64_t(index)});
  }
  placeResults(prepareCalls, prepareArena);
  placeResults(mainCalls, arena);
  abi.preparedBytes = prepared.size;
  abi.prepareArenaBytes = prepareArena.size;
  abi.arenaBytes = arena.size;
  return success();
}

func::FuncOp Planner::createFunction(StringRef name, bool isMain) {
  OpBuilder b(entry);
  SmallVector<Type> types;
  if (isMain) {
    llvm::append_range(types, entry.getArgumentTypes());
    llvm::append_range(types, entry.getResultTypes());
  }
  for (ElementsAttr weight : abi.weights)
    types.push_back(weight.getType());
  for (Type &type : types)
    type = getBufferType(type);
  for (int64_t bytes :
       {abi.preparedBytes, isMain ? abi.arenaBytes : abi.prepareArenaBytes})
    types.push_back(MemRefType::get({bytes}, b.getI8Type()));
  auto function =
      func::FuncOp::create(b, isMain ? entry.getLoc() : b.getUnknownLoc(), name,
                           b.getFunctionType(types, {}));
  function.getBody().emplaceBlock().addArguments(
      types, SmallVector<Location>(types.size(), b.getUnknownLoc()));
  return function;
}

Value Planner::getBuffer(ImplicitLocOpBuilder &b, Value tensor) {
  auto [pool, position] = places.at(skipReshapes(tensor));
  MemRefType type = getBufferType(tensor.getType());
  Block::BlockArgListType arguments = b.getInsertionBlock()->getArguments();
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

void Planner::emitCalls(func::FuncOp function, ArrayRef<func::CallOp> calls) {
  for (func::CallOp call : calls) {
    // Equal offsets are merged later, and would gather the origins of all
    // calls.
    std::optional<Origin> primary = getPrimaryOrigin(call.getLoc());
    auto b = ImplicitLocOpBuilder::atBlockEnd(
        primary ? primary->getLoc() : UnknownLoc::get(entry.getContext()),
        &function.front());
    SmallVector<Value> buffers;
    for (Value tensor : llvm::concat<Value>(ValueRange(call->getOperands()),
                                            ValueRange(call->getResults())))
      buffers.push_back(getBuffer(b, tensor));
    func::CallOp::create(b, call.getLoc(), call.getCallee(), TypeRange(),
                         buffers)
        ->setAttr(kSiteAttr, b.getI32IntegerAttr(sites++));
  }
}

void Planner::rewrite() {
  func::FuncOp prepare = createFunction("prepare", /*isMain=*/false);
  emitCalls(prepare, prepareCalls);
  auto b = ImplicitLocOpBuilder::atBlockEnd(prepare.getLoc(), &prepare.front());
  func::ReturnOp::create(b);

  func::FuncOp main = createFunction(entry.getName(), /*isMain=*/true);
  emitCalls(main, mainCalls);
  b.setInsertionPointToEnd(&main.front());
  for (auto [index, output] : llvm::enumerate(terminator->getOperands())) {
    Place place = places.at(skipReshapes(output));
    b.setLoc(output.getLoc());
    if (place.pool != Pool::Output || place.position != int64_t(index))
      memref::CopyOp::create(b, getBuffer(b, output),
                             main.getArgument(entry.getNumArguments() + index));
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
    Planner planner(entry);
    if (failed(planner.plan()))
      return signalPassFailure();
    for (auto kernel : getOperation().getOps<func::FuncOp>())
      if (kernel != entry && isOnTensors(kernel) && kernel.getNumResults() == 1)
        passBuffers(kernel);
    planner.rewrite();
  }
};
} // namespace
