//===- LinkRuntime.cpp - Entry points and runtime calls -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Codegen/Abi.h"
#include "etymon/Codegen/Passes.h"
#include "etymon/Runtime/Runtime.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringSet.h"

namespace etymon {
#define GEN_PASS_DEF_LINKRUNTIMEPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;
using LLVM::LLVMFuncOp;

namespace {
class RuntimeLinker {
public:
  explicit RuntimeLinker(ModuleOp module)
      : module(module), symbols(module),
        b(UnknownLoc::get(module.getContext()), module.getContext()),
        pointer(LLVM::LLVMPointerType::get(module.getContext())) {}

  void run();

private:
  LLVMFuncOp declare(const Twine &name, ArrayRef<Type> parameters,
                     Type result = {});
  void moveOffStack(LLVMFuncOp function, bool isTask);
  LLVMFuncOp defineUnpacker(const Twine &name, LLVMFuncOp callee,
                            unsigned direct);
  Value getField(Value record, ArrayRef<Type> fields, int32_t index);
  void callInParallel(LLVM::CallOp call, LLVMFuncOp parallelFor);

  ModuleOp module;
  SymbolTable symbols;
  ImplicitLocOpBuilder b;
  Type pointer;
  LLVMFuncOp getScratch;
};
} // namespace

LLVMFuncOp RuntimeLinker::declare(const Twine &name, ArrayRef<Type> parameters,
                                  Type result) {
  auto type = LLVM::LLVMFunctionType::get(
      result ? result : LLVM::LLVMVoidType::get(b.getContext()), parameters);
  OpBuilder detached(b.getContext());
  auto function =
      LLVMFuncOp::create(detached, b.getUnknownLoc(), name.str(), type);
  symbols.insert(function);
  return function;
}

Value RuntimeLinker::getField(Value record, ArrayRef<Type> fields,
                              int32_t index) {
  return LLVM::GEPOp::create(
      b, pointer, LLVM::LLVMStructType::getLiteral(b.getContext(), fields),
      record, ArrayRef<LLVM::GEPArg>{0, index});
}

/// Defines a function that takes the first `direct` arguments of `callee` and a
/// pointer to a record of the others, and calls it.
LLVMFuncOp RuntimeLinker::defineUnpacker(const Twine &name, LLVMFuncOp callee,
                                         unsigned direct) {
  ArrayRef<Type> fields = callee.getArgumentTypes().drop_front(direct);
  SmallVector<Type> parameters(callee.getArgumentTypes().take_front(direct));
  parameters.push_back(pointer);
  LLVMFuncOp function = declare(name, parameters);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(function.addEntryBlock(b));

  SmallVector<Value> operands(function.getArguments());
  Value record = operands.pop_back_val();
  // A record of pointers is an array, whose type stays short however long it
  // is.
  bool isArray = llvm::all_of(fields, llvm::IsaPred<LLVM::LLVMPointerType>);
  for (auto [index, type] : llvm::enumerate(fields)) {
    Value field =
        isArray ? LLVM::GEPOp::create(b, pointer, pointer, record,
                                      ArrayRef<LLVM::GEPArg>{int32_t(index)})
                : getField(record, fields, int32_t(index));
    operands.push_back(LLVM::LoadOp::create(b, type, field));
  }
  LLVM::CallOp::create(b, callee, operands);
  LLVM::ReturnOp::create(b, ValueRange());
  return function;
}

void RuntimeLinker::callInParallel(LLVM::CallOp call, LLVMFuncOp parallelFor) {
  auto task = symbols.lookup<LLVMFuncOp>(call.getCallee().value_or(""));
  Type i64 = b.getI64Type();
  if (!task || task.getArgumentTypes().take_front(2) != ArrayRef{i64, i64})
    return;
  b.setLoc(call.getLoc());
  LLVMFuncOp unpacker = defineUnpacker(task.getName() + "_entry", task, 2);
  unpacker.setLinkage(LLVM::Linkage::Internal);

  ArrayRef<Type> fields = task.getArgumentTypes().drop_front(2);
  b.setInsertionPointToStart(&call->getParentOfType<LLVMFuncOp>().front());
  Value record = LLVM::AllocaOp::create(
      b, pointer, LLVM::LLVMStructType::getLiteral(b.getContext(), fields),
      LLVM::ConstantOp::create(b, b.getI32Type(), 1));
  b.setInsertionPoint(call);
  ValueRange operands = call.getArgOperands();
  for (auto [index, value] : llvm::enumerate(operands.drop_front(2)))
    LLVM::StoreOp::create(b, value, getField(record, fields, int32_t(index)));
  Value function = LLVM::AddressOfOp::create(b, unpacker);
  LLVM::CallOp::create(b, parallelFor,
                       ValueRange{function, operands[0], operands[1], record});
  call.erase();
}

/// A caller's thread may have a small stack. A task runs while its kernel's
/// buffers are in use, so it has memory of its own.
void RuntimeLinker::moveOffStack(LLVMFuncOp function, bool isTask) {
  constexpr int64_t kMaxOnStack = 8192;
  SmallVector<std::pair<LLVM::AllocaOp, int64_t>> large;
  int64_t total = 0;
  function.walk([&](LLVM::AllocaOp op) {
    APInt count;
    if (!matchPattern(op.getArraySize(), m_ConstantInt(&count)) ||
        !op.getElemType().isIntOrFloat())
      return;
    int64_t bytes =
        count.getSExtValue() *
        llvm::divideCeil(op.getElemType().getIntOrFloatBitWidth(), 8);
    if (bytes > kMaxOnStack)
      large.emplace_back(
          op,
          std::exchange(total, llvm::alignTo(total + bytes, kBufferAlignment)));
  });
  if (large.empty())
    return;
  if (!getScratch)
    getScratch = declare(runtime::kGetScratch, {b.getI32Type(), b.getI64Type()},
                         pointer);
  b.setLoc(large.front().first.getLoc());
  b.setInsertionPointToStart(&function.front());
  Value depth = LLVM::ConstantOp::create(b, b.getI32Type(), isTask);
  Value size = LLVM::ConstantOp::create(b, b.getI64Type(), total);
  Value memory =
      LLVM::CallOp::create(b, getScratch, ValueRange{depth, size}).getResult();
  for (auto [op, offset] : large) {
    b.setInsertionPoint(op);
    b.setLoc(op.getLoc());
    Value distance = LLVM::ConstantOp::create(b, b.getI64Type(), offset);
    op.replaceAllUsesWith(
        LLVM::GEPOp::create(b, pointer, b.getI8Type(), memory, distance)
            .getResult());
    op.erase();
  }
}

void RuntimeLinker::run() {
  for (auto function : module.getOps<LLVMFuncOp>()) {
    if (function.isExternal())
      continue;
    function.setLinkage(LLVM::Linkage::Internal);
    // Inlining kernels would build the one large function that outlining
    // avoids.
    if (function.isPrivate())
      function.setNoInline(true);
    else
      function.setAlwaysInline(true);
    // The memory plan never lets what a kernel writes overlap what it reads.
    for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
      if (type == pointer && function.isPrivate())
        function.setArgAttr(index, LLVM::LLVMDialect::getNoAliasAttrName(),
                            b.getUnitAttr());
  }

  Type i64 = b.getI64Type();
  LLVMFuncOp enterSite = declare(runtime::kEnterSite, b.getI32Type());
  LLVMFuncOp parallelFor =
      declare(runtime::kParallelFor, {pointer, i64, i64, pointer});
  SmallVector<LLVM::CallOp> calls;
  module.walk([&](LLVM::CallOp call) { calls.push_back(call); });
  llvm::StringSet<> tasks;
  for (LLVM::CallOp call : calls)
    if (call->hasAttr(kParallelAttr))
      tasks.insert(call.getCallee().value_or(""));
  for (LLVMFuncOp function : llvm::to_vector(module.getOps<LLVMFuncOp>()))
    if (function.isPrivate())
      moveOffStack(function, tasks.contains(function.getName()));
  for (LLVM::CallOp call : calls) {
    if (auto site = call->getAttrOfType<IntegerAttr>(kSiteAttr)) {
      b.setInsertionPoint(call);
      b.setLoc(call.getLoc());
      LLVM::CallOp::create(b, enterSite,
                           ValueRange{LLVM::ConstantOp::create(b, site)});
    } else if (call->hasAttr(kParallelAttr)) {
      callInParallel(call, parallelFor);
    }
  }

  b.setLoc(b.getUnknownLoc());
  for (auto [name, symbol] :
       {std::pair("main", kMainSymbol), std::pair("prepare", kPrepareSymbol)})
    if (auto function = symbols.lookup<LLVMFuncOp>(name))
      defineUnpacker(symbol, function, 0);
}

namespace {
struct LinkRuntime : etymon::impl::LinkRuntimePassBase<LinkRuntime> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<LLVM::LLVMDialect>();
  }
  void runOnOperation() override { RuntimeLinker(getOperation()).run(); }
};
} // namespace
