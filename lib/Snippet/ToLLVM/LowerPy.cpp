//===- LowerPy.cpp - The typed py dialect as arithmetic and calls ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Each function takes the words of the call and the depth of recursion, and
// then the parts of its arguments. In a module without objects a failure ends
// the run at once. In others each function must give up its references, so its
// first result says whether it has returned or raised.

#include "../Rules/Arrays.h"
#include "etymon/Codegen/Abi.h"
#include "etymon/Snippet/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/RegionGraphTraits.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace etymon {
#define GEN_PASS_DEF_LOWERPYPASS
#include "etymon/Snippet/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

namespace {
class ModuleLowering : public Environment {
public:
  ModuleLowering(ModuleOp snippet, SymbolTable &table,
                 std::vector<Input> given);
  void run();

  FunctionType getLoweredType(func::FuncOp typed) const;
  static std::string getLoweredName(func::FuncOp typed) {
    return ("py." + typed.getName()).str();
  }

  Notes notes;
  bool usesObjects = false, passesFailures = false;

private:
  Val callFunction(Emitter &b, StringRef function, Vals arguments) override;
  ListType getNewList(Emitter &b) override {
    auto type = b.op->getAttrOfType<TypeAttr>(kListAttr);
    return type ? cast<ListType>(type.getValue()) : nullptr;
  }
  Val callTyped(Emitter &b, func::FuncOp typed, Vals arguments);
  void writeEntry();
  DictionaryAttr describeCode();

  SmallVector<func::FuncOp> functions, entries;
};

class FunctionLowering {
public:
  FunctionLowering(ModuleLowering &around, func::FuncOp typed,
                   func::FuncOp lowered)
      : around(around), typed(typed), lowered(lowered),
        b(lowered, *around.symbols, around, around.notes) {}
  void run();

private:
  void enterBlock(Block *block);
  void lowerOp(Operation *op);
  void lowerTerminator(Operation *op);
  void leave(bool hasReturned, const Val &result);

  ModuleLowering &around;
  func::FuncOp typed, lowered;
  Emitter b;
  Block *exit = nullptr;
  DenseMap<Block *, Block *> blocks;
  DenseMap<Block *, int64_t> handlers;
  DenseMap<Value, Val> values;
  /// The references that were taken for each value.
  DenseMap<Value, SmallVector<Emitter::Slot>> references;
};
} // namespace

static void openTry(Emitter &b, int64_t number, Block *handler) {
  Block *body = b.addBlock();
  snippet::TryOp::create(b, number, body, handler);
  b.enter(body);
}

void FunctionLowering::enterBlock(Block *block) {
  b.enter(blocks[block]);
  if (!around.passesFailures)
    return;
  Block *handler = getHandler(block);
  auto [number, isNew] = handlers.try_emplace(handler, handlers.size());
  b.handler = number->second;
  // The first block of a `try` comes before all its others.
  if (isNew)
    openTry(b, number->second, blocks[handler]);
}

void FunctionLowering::lowerOp(Operation *op) {
  if (auto poll = dyn_cast<PollOp>(op))
    return b.poll(int64_t(poll.getWork()), poll.getUnlocks());
  if (isa<LockOp>(op)) {
    b.call(runtime::kLock, {});
    return;
  }
  if (isa<RetainOp>(op)) {
    b.hold(values[op->getOperand(0)]);
    return llvm::append_range(references[op->getOperand(0)], b.temporaries);
  }
  if (isa<ReleaseOp>(op)) {
    for (Emitter::Slot slot : references[op->getOperand(0)])
      b.release(slot);
    return;
  }
  auto operands = llvm::map_to_vector<4>(
      op->getOperands(), [&](Value operand) { return values[operand]; });
  auto held = op->getAttrOfType<TypeAttr>("held");
  Val result =
      apply(b, op, operands, held ? held.getValue() : b.getType<UnboundType>());
  if (op->getNumResults()) {
    Value value = op->getResult(0);
    values[value] =
        op->hasAttr(kFusedAttr) ? result : b.convert(result, value.getType());
    if (!getReferences(value.getType()).empty())
      return llvm::append_range(references[value], b.temporaries);
  }
  for (Emitter::Slot slot : b.temporaries)
    b.release(slot);
}

void FunctionLowering::leave(bool hasReturned, const Val &result) {
  SmallVector<Value> operands(around.passesFailures, b.flag(hasReturned));
  llvm::append_range(operands, result.parts);
  b.jump(exit, operands);
}

void FunctionLowering::lowerTerminator(Operation *op) {
  if (auto jump = dyn_cast<JumpOp>(op))
    b.jump(blocks[jump.getTarget()]);
  else if (auto branch = dyn_cast<BranchOp>(op))
    cf::CondBranchOp::create(
        b, b.convert(values[branch.getValue()], b.getType<BoolType>()).get(),
        blocks[branch.getYes()], blocks[branch.getNo()]);
  else if (auto loop = dyn_cast<ForOp>(op);
           loop && values[loop.getValue()].isRecord("loop"))
    branchOnLoop(b, values[loop.getValue()], blocks[loop.getYes()],
                 blocks[loop.getNo()], op->hasAttr(kUnlocksAttr));
  else if (isa<ReturnOp>(op))
    leave(true,
          handOver(b, values[op->getOperand(0)], typed.getResultTypes()[0]));
}

void FunctionLowering::run() {
  around.isDense = !typed->hasAttr("py.strided");
  ArrayRef<BlockArgument> rest = lowered.getArguments().drop_front(2);
  for (Value argument : typed.getArguments()) {
    size_t count = getParts(argument.getType()).size();
    values[argument] = {argument.getType(),
                        {rest.begin(), rest.begin() + count}};
    rest = rest.drop_front(count);
  }
  for (Block &block : typed)
    blocks[&block] = b.addBlock();
  exit = b.addBlock();
  for (Type type : lowered.getResultTypes())
    exit->addArgument(type, b.getLoc());
  if (around.passesFailures) {
    Block *failure = b.addBlock();
    handlers[nullptr] = 0;
    openTry(b, 0, failure);
    OpBuilder::InsertionGuard guard(b);
    b.enter(failure);
    leave(false, b.blank(typed.getResultTypes()[0]));
  }
  b.jump(blocks[&typed.front()]);

  for (Block *block :
       llvm::ReversePostOrderTraversal<Block *>(&typed.front())) {
    enterBlock(block);
    for (Operation &op : *block) {
      b.begin(&op);
      if (&op == block->getTerminator())
        lowerTerminator(&op);
      else
        lowerOp(&op);
    }
  }
  b.enter(exit);
  b.releaseAll();
  b.passOnWarning();
  func::ReturnOp::create(b, exit->getArguments());
  b.finish();
}

ModuleLowering::ModuleLowering(ModuleOp snippet, SymbolTable &table,
                               std::vector<Input> given) {
  module = snippet;
  symbols = &table;
  inputs = std::move(given);
  if (auto shared = module->getAttrOfType<DictionaryAttr>("py.storage"))
    for (NamedAttribute each : shared)
      storage[VariableType::get(module.getContext(), each.getName())] =
          cast<TypeAttr>(each.getValue()).getValue();
  for (auto entry : module->getAttrOfType<ArrayAttr>("py.entries")
                        .getAsRange<FlatSymbolRefAttr>())
    entries.push_back(table.lookup<func::FuncOp>(entry.getAttr()));
  for (auto function : module.getOps<func::FuncOp>())
    if (function->hasAttr("py.generic"))
      functions.push_back(function);
  module.walk([&](Operation *op) { usesObjects |= op->hasAttr(kObjectsAttr); });
  passesFailures = usesObjects || llvm::any_of(inputs, [](const Input &input) {
                     return input.attributes.contains("written");
                   });
}

FunctionType ModuleLowering::getLoweredType(func::FuncOp typed) const {
  mlir::Builder b(typed);
  SmallVector<Type> arguments = {b.getType<LLVM::LLVMPointerType>(),
                                 b.getI64Type()};
  for (Type type : typed.getArgumentTypes())
    llvm::append_range(arguments, getParts(type));
  SmallVector<Type> results(passesFailures, b.getI1Type());
  llvm::append_range(results, getParts(typed.getResultTypes()[0]));
  return b.getFunctionType(arguments, results);
}

Val ModuleLowering::callTyped(Emitter &b, func::FuncOp typed, Vals arguments) {
  SmallVector<Value> operands = {b.words, b.depth};
  if (typed->hasAttr("py.recursive"))
    operands[1] =
        b.makeFailing<snippet::DescendOp>(0, b.i64, b.depth, b.getSite());
  for (const Val &argument : arguments)
    llvm::append_range(operands, argument.parts);
  ValueRange results =
      func::CallOp::create(b, getLoweredName(typed),
                           getLoweredType(typed).getResults(), operands)
          .getResults();
  if (passesFailures)
    b.failUnless(results[0]);
  if (b.op && b.op->hasAttr(kLocksAttr))
    b.call(runtime::kLock, {});
  Val result = {typed.getResultTypes()[0], results.drop_front(passesFailures)};
  return result ? b.adopt(result) : b.halt();
}

Val ModuleLowering::callFunction(Emitter &b, StringRef function,
                                 Vals arguments) {
  auto callees = b.op->getAttrOfType<ArrayAttr>(kCalleesAttr);
  for (Attribute callee :
       callees ? callees.getValue() : ArrayRef<Attribute>()) {
    auto typed = symbols->lookup<func::FuncOp>(
        cast<FlatSymbolRefAttr>(callee).getAttr());
    if (typed->getAttrOfType<StringAttr>("py.generic") == function &&
        llvm::equal(typed.getArgumentTypes(),
                    llvm::map_range(arguments, std::mem_fn(&Val::type))))
      return callTyped(b, typed, arguments);
  }
  return b.raise("!TypeError", "the function takes other arguments");
}

/// Makes the lists that were passed in, and chooses the code for the strides.
void ModuleLowering::writeEntry() {
  MLIRContext *context = module.getContext();
  auto function = func::FuncOp::create(
      UnknownLoc::get(context), kMainSymbol,
      FunctionType::get(context, LLVM::LLVMPointerType::get(context), {}));
  symbols->insert(function);
  Emitter b(function, *symbols, *this, notes);
  SmallVector<Val> written;
  Value areDense = b.flag(true);
  for (const Input &input : inputs) {
    if (isa<ListType>(input.type)) {
      Val list = importList(b, input);
      b.store(list.get(), b.offset(b.words, input.word + 1));
      if (input.attributes.contains("written"))
        written.push_back(list);
    } else if (auto type = dyn_cast<ArrayType>(input.type);
               type && type.getRank()) {
      View view = View::of(readArray(b, input, type));
      areDense = b.both(
          areDense,
          b.any(b.compare(Int::eq, view.strides.back(), type.getDtype()->bytes),
                b.compare(Int::sle, view.shape.back(), 1)));
    }
  }
  Block *end = b.addBlock();
  if (passesFailures) {
    openTry(b, 0, end);
    b.handler = 0;
  }
  b.choose(
      entries.size(), [&](size_t) { return areDense; },
      [&](size_t index) { return callTyped(b, entries[index], {}); });
  b.jump(end);
  b.enter(end);
  b.handler.reset();
  for (const Val &list : written) {
    b.call(runtime::kLock, {});
    writeBack(b, list);
  }
  b.releaseAll();
  func::ReturnOp::create(b);
  b.finish();
}

DictionaryAttr ModuleLowering::describeCode() {
  mlir::Builder b(module);
  auto list = [&](const Notes::Table<Attribute> &table) {
    return b.getArrayAttr(llvm::to_vector(llvm::make_first_range(table)));
  };
  llvm::SetVector<Attribute> uses;
  for (func::FuncOp function : functions)
    function.walk([&](Operation *op) {
      auto place = op->getLoc()->findInstanceOf<FileLineColLoc>();
      Attribute unit = function->getAttr("py.unit");
      if (place && op->hasAttr(kObjectsAttr) && !isa<VariableOp>(op))
        uses.insert(b.getArrayAttr({unit ? unit : b.getI64IntegerAttr(0),
                                    b.getI64IntegerAttr(place.getLine()),
                                    b.getI64IntegerAttr(place.getColumn()),
                                    op->getAttr(kObjectsAttr),
                                    b.getBoolAttr(op->hasAttr(kCauseAttr))}));
    });
  auto areObjects = llvm::map_to_vector(
      inputs, [](const Input &input) { return isa<ObjectType>(input.type); });
  return b.getDictionaryAttr(
      {{"sites", list(notes.sites)},
       {"constants", list(notes.constants)},
       {"kernels", list(notes.kernels)},
       {"objects", b.getArrayAttr(uses.getArrayRef())},
       {"object_inputs", b.getBoolArrayAttr(areObjects)},
       {"uses_objects", b.getBoolAttr(usesObjects)},
       {"is_long", b.getBoolAttr(entries.front()->hasAttr("py.long"))}});
}

void ModuleLowering::run() {
  auto originals = llvm::to_vector(module.getOps<func::FuncOp>());
  mlir::Builder b(module);
  for (func::FuncOp typed : functions) {
    auto lowered = func::FuncOp::create(typed.getLoc(), getLoweredName(typed),
                                        getLoweredType(typed));
    lowered.setPrivate();
    lowered->setDiscardableAttrs(typed->getDiscardableAttrDictionary());
    symbols->insert(lowered);
    FunctionLowering(*this, typed, lowered).run();
    lowered->setDiscardableAttrs(
        {{"llvm.linkage",
          b.getAttr<LLVM::LinkageAttr>(LLVM::Linkage::Internal)}});
    if (typed->hasAttr("py.fast_math"))
      lowered->setAttr("snippet.fast_math", b.getUnitAttr());
  }
  writeEntry();
  module->setDiscardableAttrs({{kNotesAttr, describeCode()}});
  for (func::FuncOp function : originals)
    symbols->erase(function);
}

namespace {
struct LowerPy : etymon::impl::LowerPyPassBase<LowerPy> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (!module->getAttrOfType<ArrayAttr>("py.entries"))
      return markAllAnalysesPreserved();
    FailureOr<std::vector<Input>> inputs = Input::readAll(module);
    if (failed(inputs))
      return signalPassFailure();
    SymbolTable symbols(module);
    ModuleLowering(module, symbols, std::move(*inputs)).run();
  }
};
} // namespace
