//===- InferTypes.cpp - Give each value of a snippet a type ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Rules/Rules.h"
#include "Inference.h"
#include "etymon/Snippet/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/RegionGraphTraits.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace etymon {
#define GEN_PASS_DEF_INFERTYPESPASS
#include "etymon/Snippet/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

namespace {
/// Writes a typed copy of each instance that is called.
class Specializer {
public:
  explicit Specializer(ModuleOp module)
      : b(module.getContext()), module(module) {}

  FlatSymbolRefAttr getSymbol(Instance *instance);
  void writeAll();

private:
  void write(Instance &instance);
  void annotate(Operation *op, const Instance::Fact &fact);
  void closeBlock(Instance &instance, Block &original, IRMapping &mapping);

  OpBuilder b;
  ModuleOp module;
  llvm::MapVector<Instance *, FlatSymbolRefAttr> symbols;
};
} // namespace

FlatSymbolRefAttr Specializer::getSymbol(Instance *instance) {
  std::string name =
      (instance->function.getName() + "." + Twine(symbols.size())).str();
  return symbols.try_emplace(instance, b.getAttr<FlatSymbolRefAttr>(name))
      .first->second;
}

void Specializer::annotate(Operation *op, const Instance::Fact &fact) {
  auto setIf = [&](bool holds, StringRef name) {
    if (holds)
      op->setAttr(name, b.getUnitAttr());
  };
  if (op->getNumResults())
    op->getResult(0).setType(fact.result.type);
  if (isa<LoadOp, StoreOp>(op))
    op->setAttr("held", TypeAttr::get(fact.held));
  if (fact.effects.usesObjects) {
    // An op on objects only follows from whatever made them.
    bool follows = llvm::any_of(op->getOperands(), [](Value operand) {
      return holdsObjects(operand.getType()) &&
             !operand.getDefiningOp<ConstantOp>() &&
             !operand.getDefiningOp<ExternOp>();
    });
    bool isCause =
        !fact.effects.why.empty() && !isa<LoadOp>(op) &&
        (!follows || isa<BuildOp, IntrinsicOp, InterpretOp, ClosureOp>(op) ||
         (isa<CallOp>(op) && !holdsObjects(op->getOperand(0).getType())));
    op->setAttr(
        kObjectsAttr,
        b.getStringAttr(isCause ? fact.effects.why : "it works on an object"));
    setIf(isCause, kCauseAttr);
  }
  setIf(fact.effects.writes, kWritesAttr);
  setIf(fact.isLong, kLongAttr);
  setIf(fact.result.pending != nullptr, kElementwiseAttr);
  if (fact.list)
    op->setAttr(kListAttr, TypeAttr::get(fact.list));
  if (!fact.callees.empty())
    op->setAttr(kCalleesAttr, b.getArrayAttr(llvm::map_to_vector(
                                  fact.callees, [&](Instance *x) -> Attribute {
                                    return getSymbol(x);
                                  })));
}

/// Ends the copy of a block, which goes to no block that is never reached.
void Specializer::closeBlock(Instance &instance, Block &original,
                             IRMapping &mapping) {
  Operation *end = instance.ends[&original];
  SmallVector<Block *, 1> unwind;
  if (Block *handler = getHandler(&original))
    unwind.push_back(mapping.lookup(handler));
  auto branch = dyn_cast<BranchOp>(end);
  std::optional<int64_t> outcome =
      branch ? instance.facts[end].result.getInt() : std::nullopt;
  if (end != original.getTerminator())
    UnreachableOp::create(b, end->getLoc(), unwind);
  else if (outcome)
    JumpOp::create(b, end->getLoc(),
                   mapping.lookup(*outcome ? branch.getYes() : branch.getNo()),
                   unwind);
  else if (Operation *copy = b.clone(*end, mapping); isa<ReturnOp>(copy))
    annotate(copy, instance.facts[end]);
}

void Specializer::write(Instance &instance) {
  func::FuncOp generic = instance.function;
  b.setInsertionPointToEnd(module.getBody());
  auto function = b.cloneWithoutRegions(generic);
  function.setName(getSymbol(&instance).getValue());
  function.setType(b.getFunctionType(instance.arguments, instance.result));
  function->setAttr("py.generic", b.getStringAttr(generic.getName()));
  if (!instance.isDense)
    function->setAttr("py.strided", b.getUnitAttr());

  IRMapping mapping;
  for (Block &block : generic)
    if (instance.ends.contains(&block))
      mapping.map(&block, b.createBlock(&function.getBody(), function.end()));
  for (auto [argument, type] :
       llvm::zip(generic.getArguments(), instance.arguments))
    mapping.map(argument,
                function.front().addArgument(type, argument.getLoc()));
  for (Block *block :
       llvm::ReversePostOrderTraversal<Block *>(&generic.front())) {
    if (!instance.ends.contains(block))
      continue;
    b.setInsertionPointToEnd(mapping.lookup(block));
    for (Operation &op : block->without_terminator()) {
      annotate(b.clone(op, mapping), instance.facts[&op]);
      if (&op == instance.ends[block])
        break;
    }
    closeBlock(instance, *block, mapping);
  }
}

void Specializer::writeAll() {
  for (size_t next = 0; next < symbols.size();)
    write(*symbols.begin()[next++].first);
}

static LogicalResult checkFunction(func::FuncOp function,
                                   const Environment &around) {
  for (Block &block : function) {
    if (&block != &function.front() && block.getNumArguments())
      return function.emitOpError("has a block with arguments");
    for (Operation &op : block) {
      if (failed(checkForm(&op, around)))
        return failure();
      if (isa<RetainOp, ReleaseOp, PollOp, LockOp>(op))
        return op.emitOpError("belongs to a later stage");
    }
  }
  return success();
}

static LogicalResult refuseObjects(ModuleOp module) {
  Operation *culprit = nullptr;
  for (auto function : module.getOps<func::FuncOp>())
    if (function->hasAttr("py.no_objects"))
      function.walk([&](Operation *op) {
        // The cells of a function are made before the code that needs them.
        auto getRank = [](Operation *each) {
          return each->hasAttr(kCauseAttr) +
                 !isa<VariableOp, StoreOp>(each) * 2;
        };
        if (op->hasAttr(kObjectsAttr) &&
            (!culprit || getRank(op) > getRank(culprit)))
          culprit = op;
      });
  if (!culprit)
    return success();
  return emitError(culprit->getLoc())
         << culprit->getAttrOfType<StringAttr>(kObjectsAttr).getValue()
         << ", and the option 'objects' is off";
}

/// Notes the types that the inputs and the shared variables have settled on.
static void describeModule(const Inference &inference) {
  ModuleOp module = inference.module;
  OpBuilder b(module);
  SmallVector<Attribute> inputs;
  for (const Input &input : inference.inputs) {
    NamedAttrList fields(input.attributes);
    fields.set("type", TypeAttr::get(input.type));
    if (!input.why.empty())
      fields.set("why", b.getStringAttr(input.why));
    inputs.push_back(b.getDictionaryAttr(fields));
  }
  module->setAttr("py.inputs", b.getArrayAttr(inputs));
  NamedAttrList storage;
  for (auto [variable, type] : inference.storage)
    storage.append(cast<VariableType>(variable).getName(), TypeAttr::get(type));
  module->setAttr("py.storage", b.getDictionaryAttr(storage));
}

namespace {
struct InferTypes : etymon::impl::InferTypesPassBase<InferTypes> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    SymbolTable symbols(module);
    auto main = symbols.lookup<func::FuncOp>("main");
    // The module is past this stage.
    if (!main || main.isExternal() ||
        !isa_and_present<PyDialect>(main.front().back().getDialect()))
      return markAllAnalysesPreserved();
    if (failed(infer(main, symbols)) || failed(refuseObjects(module)))
      signalPassFailure();
  }

  LogicalResult infer(func::FuncOp main, SymbolTable &symbols) {
    ModuleOp module = getOperation();
    FailureOr<std::vector<Input>> inputs = Input::readAll(module);
    if (failed(inputs))
      return failure();
    Inference inference(module, symbols, *inputs);
    inference.inputs = *inputs;
    auto generics = llvm::to_vector(module.getOps<func::FuncOp>());
    for (func::FuncOp function : generics)
      if (failed(checkFunction(function, inference)))
        return failure();
    if (main.getNumArguments())
      return main.emitOpError("must take its values with py.input");
    FailureOr<SmallVector<Instance *, 2>> roots = inference.run(main);
    if (failed(roots))
      return failure();
    Specializer specializer(module);
    SmallVector<Attribute> entries;
    for (Instance *root : *roots)
      entries.push_back(specializer.getSymbol(root));
    specializer.writeAll();
    module->setAttr("py.entries", ArrayAttr::get(&getContext(), entries));
    describeModule(inference);
    // Calls still ask these for the names of parameters.
    for (func::FuncOp function : generics) {
      function.eraseBody();
      function.setPrivate();
    }
    return success();
  }
};
} // namespace
