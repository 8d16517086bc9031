//===- OutlineKernels.cpp - Clusters become functions ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fusion/Clusters.h"
#include "etymon/Codegen/Abi.h"
#include "etymon/Codegen/Passes.h"
#include "etymon/Dialect/Tosa/TosaBuilder.h"
#include "etymon/Provenance/Locations.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringExtras.h"

namespace etymon {
#define GEN_PASS_DEF_OUTLINEKERNELSPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;

namespace {
/// Copies one cluster into a function that is in no module yet.
class KernelBuilder {
public:
  explicit KernelBuilder(const Cluster &cluster)
      : b(cluster.ops.back()->getContext()) {
    Operation *last = cluster.ops.back();
    kernel = func::FuncOp::create(b.getUnknownLoc(), "kernel",
                                  b.getFunctionType({}, {}));
    kernel->setPrivate();
    b.setInsertionPointToStart(kernel->addEntryBlock());
    for (Operation *op : cluster.ops)
      copy(op);
    func::ReturnOp::create(b, last->getLoc(),
                           mapping.lookup(last->getResult(0)));
    kernel->setType(b.getFunctionType(ValueRange(operands).getTypes(),
                                      last->getResultTypes()));
  }

  OwningOpRef<func::FuncOp> kernel;
  SmallVector<Value> operands;

private:
  /// One constant may be inlined for one user and an argument for another.
  Value getOperand(OpOperand &use) {
    Value value = use.get();
    if (isInlined(use) && !mapping.contains(value))
      copy(value.getDefiningOp());
    if (isInlined(use) ||
        (mapping.contains(value) && !matchPattern(value, m_Constant())))
      return mapping.lookup(value);
    const Value *known = llvm::find(operands, value);
    if (known != operands.end())
      return kernel->getArgument(known - operands.begin());
    operands.push_back(value);
    return kernel->front().addArgument(value.getType(), b.getUnknownLoc());
  }

  void copy(Operation *op) {
    SmallVector<Value> inputs;
    for (OpOperand &use : op->getOpOperands())
      inputs.push_back(getOperand(use));
    b.clone(*op, mapping)->setOperands(inputs);
  }

  OpBuilder b;
  IRMapping mapping;
};
} // namespace

/// Strips the locations of `kernel`, and returns text that is equal for equal
/// kernels.
static std::string anonymize(func::FuncOp kernel) {
  Location unknown = UnknownLoc::get(kernel.getContext());
  kernel.walk([&](Block *block) {
    for (BlockArgument argument : block->getArguments())
      argument.setLoc(unknown);
    for (Operation &op : *block)
      op.setLoc(unknown);
  });
  std::string text;
  llvm::raw_string_ostream os(text);
  // Flags from the command line must not elide a constant that differs.
  kernel->print(os, OpPrintingFlags()
                        .elideLargeElementsAttrs(INT64_MAX)
                        .printGenericOpForm()
                        .useLocalScope());
  return text;
}

/// Returns `.MODULE.NODE` of the primary origin, in characters that a debugger
/// takes for part of a name.
static std::string getNameSuffix(Location loc) {
  std::optional<Origin> origin = getPrimaryOrigin(loc);
  if (!origin)
    return "";
  OriginInfo info = origin->getInfo();
  std::string suffix;
  for (StringRef part :
       {info.modules.empty() ? "" : info.modules.back().path, info.node})
    if (!part.empty())
      suffix += ("." + part).str();
  std::replace_if(
      suffix.begin(), suffix.end(),
      [](char c) { return !llvm::isAlnum(c) && c != '.'; }, '_');
  return suffix;
}

/// Returns the locations for the call, that of the main op first.
static SmallVector<Location> getLocations(const Cluster &cluster) {
  ArrayRef<Operation *> ops = cluster.ops;
  auto getPrimary = [](Operation *op) -> LocationAttr {
    std::optional<Origin> origin = getPrimaryOrigin(op->getLoc());
    return origin ? origin->getLoc() : op->getLoc();
  };
  // To leave room for the next layer's border is not to do that layer's work.
  Operation *last = ops.back();
  if (ops.size() > 1 && isa<tosa::PadOp>(last) &&
      llvm::any_of(last->getUsers(), [&](Operation *user) {
        return getPrimary(user) == getPrimary(last);
      }))
    ops = ops.drop_back();
  SmallVector<Location> locs = {
      (cluster.reduction ? cluster.reduction : ops.back())->getLoc()};
  for (Operation *op : ops)
    locs.push_back(op->getLoc());
  return locs;
}

namespace {
struct OutlineKernels : etymon::impl::OutlineKernelsPassBase<OutlineKernels> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp entry = findEntry(getOperation()).value_or(nullptr);
    if (!entry)
      return signalPassFailure();
    SymbolTable symbols(getOperation());
    llvm::StringMap<func::FuncOp> kernels;
    splitLongConcats(entry);
    hoistWorkOnWeights(entry.front());
    pairDivisions(entry);
    std::vector<Cluster> clusters;
    entry.walk<WalkOrder::PreOrder>([&](Block *block) {
      if (isa<func::FuncOp, tosa::IfOp, tosa::WhileOp>(block->getParentOp()))
        llvm::append_range(clusters, formClusters(*block));
    });
    for (const Cluster &cluster : clusters) {
      Operation *last = cluster.ops.back();
      SmallVector<Location> locs = getLocations(cluster);

      KernelBuilder built(cluster);
      func::FuncOp &kernel = kernels[share ? anonymize(*built.kernel)
                                           : std::to_string(kernels.size())];
      if (!kernel) {
        kernel = built.kernel.release();
        kernel.setName("kernel" + std::to_string(kernels.size() - 1) +
                       (share ? "" : getNameSuffix(locs.front())));
        symbols.insert(kernel);
      }
      OpBuilder b(last);
      last->replaceAllUsesWith(func::CallOp::create(
          b, fuseLocations(&getContext(), locs), kernel, built.operands));
    }
    eraseUnusedOps(entry);
  }
};
} // namespace
