//===- SharePrepared.cpp - Work on weights, done once for all shapes ------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fusion/Clusters.h"
#include "Memory/MemoryPlan.h"
#include "Target/Attributes.h"
#include "etymon/Codegen/Passes.h"
#include "etymon/Dialect/Tosa/TosaBuilder.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/BLAKE3.h"

namespace etymon {
#define GEN_PASS_DEF_SHAREPREPAREDPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;

static std::string hash(StringRef text) {
  return llvm::toHex(llvm::BLAKE3::hash<16>(llvm::arrayRefFromStringRef(text)),
                     /*LowerCase=*/true);
}

/// A resource is known by its name, so its bytes are not read.
static std::string hash(Operation *op) {
  std::string text;
  llvm::raw_string_ostream os(text);
  op->print(os, OpPrintingFlags()
                    .enableDebugInfo(false)
                    .elideLargeElementsAttrs(INT64_MAX)
                    .printGenericOpForm()
                    .useLocalScope());
  return hash(text);
}

namespace {
class Keys {
public:
  explicit Keys(ModuleOp module) : symbols(module) {}

  /// The keys of the calls among the operands must have been asked for before.
  std::string get(func::CallOp call) {
    std::string text =
        getOfKernel(symbols.lookup<func::FuncOp>(call.getCallee()));
    for (Value operand : call.getOperands()) {
      Operation *producer = skipReshapes(operand).getDefiningOp();
      std::string &key = keys[producer];
      if (key.empty())
        key = hash(OwningOpRef<Operation *>(producer->clone()).get());
      text += key;
    }
    keys[call] = "prepared_" + hash(text);
    return keys[call];
  }

private:
  std::string getOfKernel(func::FuncOp kernel) {
    std::string &key = keys[kernel];
    if (key.empty()) {
      OwningOpRef<func::FuncOp> nameless = kernel.clone();
      nameless->setName("kernel");
      key = hash(nameless.get());
    }
    return key;
  }

  SymbolTable symbols;
  DenseMap<Operation *, std::string> keys;
};

struct SharePrepared : etymon::impl::SharePreparedPassBase<SharePrepared> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp entry = findEntry(getOperation()).value_or(nullptr);
    if (!entry)
      return signalPassFailure();
    SetVector<Operation *> calls = getFixedCalls(entry);
    calls.remove_if([](Operation *call) {
      return call->getNumResults() != 1 || !hasStaticTensors(call);
    });
    Keys keys(getOperation());
    for (Operation *call : calls)
      call->setAttr(
          kPreparedAttr,
          StringAttr::get(&getContext(), keys.get(cast<func::CallOp>(call))));

    llvm::StringSet<> supplied(llvm::from_range, known);
    auto &resources =
        DenseResourceElementsHandle::getManagerInterface(&getContext());
    for (Operation *call : llvm::reverse(calls)) {
      StringRef key = call->getAttrOfType<StringAttr>(kPreparedAttr);
      if (!supplied.contains(key))
        continue;
      // Another run in this context may have declared it.
      auto *declared = resources.getBlobManager().lookup(key);
      DenseResourceElementsHandle handle =
          declared
              ? DenseResourceElementsHandle(
                    declared, getContext().getLoadedDialect<BuiltinDialect>())
              : resources.insert(key);
      OpBuilder b(call);
      auto type = cast<ShapedType>(call->getResult(0).getType());
      call->replaceAllUsesWith(
          tosa::ConstOp::create(b, call->getLoc(), type,
                                DenseResourceElementsAttr::get(type, handle)));
    }
    eraseUnusedCalls(entry, calls);
  }

  /// Also erases the kernels that are then left without a caller.
  void eraseUnusedCalls(func::FuncOp entry,
                        const SetVector<Operation *> &calls) {
    for (Operation &op :
         llvm::make_early_inc_range(llvm::reverse(entry.front())))
      if (op.use_empty() && (calls.contains(&op) || isOpTriviallyDead(&op)))
        op.erase();
    llvm::StringSet<> called;
    getOperation().walk(
        [&](func::CallOp call) { called.insert(call.getCallee()); });
    for (auto kernel :
         llvm::make_early_inc_range(getOperation().getOps<func::FuncOp>()))
      if (kernel.isPrivate() && !called.contains(kernel.getName()))
        kernel.erase();
  }
};
} // namespace
