//===- BlameTransforms.cpp - Which transform op dropped an origin ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// The interpreter has no hook between two transform ops. So while it runs, each
// op of a script is followed by a probe that emits a remark, and the handler of
// that remark looks at the IR:
//
//   transform.structured.vectorize %op
//   %p = transform.param.constant 0              // the probe
//   transform.debug.emit_param_as_remark %p

#include "Blame.h"

#include "IR/StampEncoding.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;
using namespace etymon;

static constexpr StringLiteral kProbe = R"mlir(
  %p = transform.param.constant 0 -> !transform.any_param
  transform.debug.emit_param_as_remark %p : !transform.any_param
)mlir";

static bool isStep(Operation *op) {
  return op->getParentOp() && !op->hasTrait<OpTrait::IsTerminator>() &&
         llvm::is_contained({"transform.named_sequence", "transform.sequence",
                             "transform.foreach"},
                            op->getParentOp()->getName().getStringRef());
}

static std::string describeStep(Operation *op) {
  std::string text = op->getName().getStringRef().str();
  if (auto file = removeStamps(op->getLoc())->findInstanceOf<FileLineColLoc>())
    text +=
        (" at " + file.getFilename().getValue() + ":" + Twine(file.getLine()))
            .str();
  return text;
}

void Blame::observePass(Operation *op, function_ref<void()> run) {
  MLIRContext *context = op->getContext();
  Block probe;
  if (!std::exchange(awaitsTransforms, false) || op != root ||
      !context->isOperationRegistered("transform.debug.emit_param_as_remark") ||
      failed(parseSourceString(
          kProbe, &probe, ParserConfig(context, /*verifyAfterParse=*/false))))
    return run();

  // A probe is known by its location, which stands for the op before it.
  SmallVector<Operation *> steps;
  root->walk([&](Operation *each) {
    if (each != root && isStep(each))
      steps.push_back(each);
  });
  DenseMap<Location, std::string> probes;
  for (Operation *step : steps) {
    Location loc =
        OpaqueLoc::get(reinterpret_cast<uintptr_t>(step),
                       TypeID::get<Operation>(), UnknownLoc::get(context));
    probes[loc] = describeStep(step);
    OpBuilder b(context);
    b.setInsertionPointAfter(step);
    IRMapping mapping;
    for (Operation &part : probe)
      b.clone(part, mapping)->setLoc(loc);
  }

  DenseSet<Location> held;
  DenseSet<std::pair<Operation *, OperationName>> bare;
  auto look = [&](StringRef step) {
    DenseSet<Location> seen, wasHeld = std::exchange(held, {});
    auto wasBare = std::exchange(bare, {});
    root->walk([&](Operation *each) {
      constexpr int64_t kCostOfLook = 32;
      budget -= kCostOfLook;
      if (isOpTriviallyDead(each))
        return;
      reader.forEachHeld(each->getLoc(), seen,
                         [&](Location origin) { held.insert(origin); });
      if (reader.getPrimary(each->getLoc(), /*doesWork=*/true))
        return;
      bare.insert({each, each->getName()});
      if (!wasBare.contains({each, each->getName()}))
        transforms.noteBuilt(each, step);
    });
    for (Location origin : wasHeld)
      if (!held.contains(origin))
        transforms.noteRemoved(origin, step);
  };
  look("");
  {
    ScopedDiagnosticHandler handler(context, [&](Diagnostic &diagnostic) {
      auto found = probes.find(diagnostic.getLocation());
      if (found != probes.end() && budget >= 0)
        look(found->second);
      return success(found != probes.end());
    });
    run();
  }
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *each) {
    if (probes.contains(each->getLoc()))
      each->erase();
  });
}
