//===- OutlineKernels.cpp - Clusters become functions ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fusion/Clusters.h"
#include "Fusion/Masks.h"
#include "Fusion/RowGroups.h"
#include "Target/Attributes.h"
#include "etymon/Codegen/Abi.h"
#include "etymon/Codegen/Passes.h"
#include "etymon/Dialect/Tosa/TosaBuilder.h"
#include "etymon/Provenance/Locations.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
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
    if (transformed)
      kernel->setArgAttr(transformed.getArgNumber(), kWinogradWeightsAttr,
                         b.getUnitAttr());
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
    // The body does not use these weights, so later passes drop the operand.
    if (op->hasAttr(kWinogradAttr))
      transformed = cast<BlockArgument>(inputs[2]);
  }

  OpBuilder b;
  IRMapping mapping;
  BlockArgument transformed;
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

static LocationAttr getPrimary(Operation *op) {
  std::optional<Origin> origin = getPrimaryOrigin(op->getLoc());
  return origin ? origin->getLoc() : op->getLoc();
}

/// Whether `op` only puts a tensor into the form in which a reduction of its
/// own layer reads it: widened, less its zero point, or with a border.
static bool readiesInput(Operation *op) {
  bool isInteger = isa<IntegerType>(getElementType(op->getResult(0)));
  if (!isa<tosa::CastOp, tosa::PadOp, tosa::ReshapeOp, tosa::SliceOp>(op) &&
      !(isInteger && isa<tosa::SubOp, tosa::BitwiseXorOp>(op)))
    return false;
  return llvm::any_of(op->getUsers(), [&](Operation *user) {
    return getPrimary(user) == getPrimary(op) &&
           (isa<linalg::GenericOp>(user) || readiesInput(user));
  });
}

/// Returns the locations for the call, that of the main op first.
static SmallVector<Location> getLocations(const Cluster &cluster) {
  // To store a result as the next layer wants it is not to do that layer's
  // work, and its origin would give that layer much of this kernel's time.
  ArrayRef<Operation *> ops = cluster.ops;
  while (!ops.empty() && readiesInput(ops.back()))
    ops = ops.drop_back();
  if (ops.empty())
    ops = cluster.ops;
  SmallVector<Location> locs = {
      (cluster.reduction ? cluster.reduction : ops.back())->getLoc()};
  for (Operation *op : ops)
    locs.push_back(op->getLoc());
  return locs;
}

/// Returns `calls` with the reshapes between them.
static Cluster gatherCalls(ArrayRef<func::CallOp> calls) {
  Cluster cluster;
  for (func::CallOp call : calls) {
    for (Value operand : call.getOperands()) {
      if (!llvm::is_contained(calls, skipReshapes(operand).getDefiningOp()))
        continue;
      size_t place = cluster.ops.size();
      for (; auto reshape = operand.getDefiningOp<tosa::ReshapeOp>();
           operand = reshape.getInput1())
        if (!llvm::is_contained(cluster.ops, reshape))
          cluster.ops.insert(cluster.ops.begin() + place, reshape);
    }
    cluster.ops.push_back(call);
  }
  return cluster;
}

/// Erases the reshapes of a result that nothing reads any more.
static void eraseUsers(Operation *op) {
  while (!op->use_empty()) {
    Operation *user = *op->user_begin();
    eraseUsers(user);
    user->erase();
  }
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
    copyImpliedTensors(entry);
    pairDivisions(entry);
    SmallVector<func::CallOp> inner;
    std::vector<Cluster> clusters;
    entry.walk<WalkOrder::PreOrder>([&](Block *block) {
      if (isa<func::FuncOp, tosa::IfOp, tosa::WhileOp>(block->getParentOp()))
        llvm::append_range(clusters, formClusters(*block));
    });
    // Outlines `cluster`, and returns the call that takes its place.
    auto outline = [&](const Cluster &cluster, ArrayRef<Location> locs,
                       ArrayRef<NamedAttribute> attrs) {
      Operation *last = cluster.ops.back();
      KernelBuilder built(cluster);
      for (NamedAttribute attr : attrs)
        built.kernel.get()->setAttr(attr.getName(), attr.getValue());
      func::FuncOp &kernel = kernels[share ? anonymize(*built.kernel)
                                           : std::to_string(kernels.size())];
      if (!kernel) {
        kernel = built.kernel.release();
        kernel.setName("kernel" + std::to_string(kernels.size() - 1) +
                       (share ? "" : getNameSuffix(locs.front())));
        symbols.insert(kernel);
      }
      OpBuilder b(last);
      auto call = func::CallOp::create(b, fuseLocations(&getContext(), locs),
                                       kernel, built.operands);
      last->replaceAllUsesWith(call);
      return call;
    };
    // Each line needs code of its own to stop at.
    std::vector<RowGroup> groups =
        share ? formRowGroups(clusters) : std::vector<RowGroup>();
    auto calls = llvm::map_to_vector(clusters, [&](const Cluster &cluster) {
      return outline(cluster, getLocations(cluster), {});
    });
    for (const RowGroup &group : groups) {
      auto members = llvm::map_to_vector(
          group.clusters, [&](size_t index) { return calls[index]; });
      SmallVector<Location> locs = {calls[group.main].getLoc()};
      for (func::CallOp member : members)
        locs.push_back(member.getLoc());
      Builder b(&getContext());
      NamedAttrList rows;
      rows.set(kRowsAttr, b.getDictionaryAttr(
                              {{"count", b.getI64IntegerAttr(group.rows)},
                               {"tile", b.getI64IntegerAttr(group.tile)}}));
      outline(gatherCalls(members), locs, rows);
      inner.append(members);
    }
    eraseUnusedOps(entry);
    for (func::CallOp call : llvm::reverse(inner)) {
      eraseUsers(call);
      call.erase();
    }
    eraseUnusedOps(entry);
  }
};
} // namespace
