//===- Inference.cpp - The types in each function of a snippet ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Inference.h"

#include "../Rules/Rules.h"
#include "mlir/IR/RegionGraphTraits.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

static constexpr size_t kMostFunctions = 2000;

Inference::Inference(ModuleOp snippet, SymbolTable &table,
                     ArrayRef<Input> given)
    : escapes(given), scratch(ModuleOp::create(snippet.getLoc())),
      scratchSymbols(*scratch) {
  module = snippet;
  symbols = &table;
  MLIRContext *context = module.getContext();
  auto function = func::FuncOp::create(
      module.getLoc(), "scratch",
      FunctionType::get(context, LLVM::LLVMPointerType::get(context), {}));
  scratchSymbols->insert(function);
  emitter.emplace(function, *scratchSymbols, *this, notes);
}

/// A variable is shared if a closure has it, and a cell if CPython sees it.
void Inference::findStorage() {
  storage.clear();
  module.walk([&](Operation *op) {
    if (isa<StoreOp>(op) && isa<BlockArgument>(op->getOperand(0)))
      rebound.insert(op->getOperand(0).getType());
    if (!isa<ClosureOp, InterpretOp>(op))
      return;
    for (Type type : llvm::make_filter_range(op->getOperandTypes(),
                                             llvm::IsaPred<VariableType>)) {
      storage.try_emplace(type, getNever(op->getContext()));
      if (isa<InterpretOp>(op) || op->hasAttr(kEscapesAttr))
        storage[type] = CellType::get(op->getContext());
    }
  });
}

Instance &Inference::getInstance(func::FuncOp function,
                                 ArrayRef<Type> arguments, bool dense) {
  std::vector<const void *> key = {function, dense ? this : nullptr};
  for (Type type : arguments)
    key.push_back(type.getAsOpaquePointer());
  Instance *&found = known[key];
  if (!found) {
    found = &instances.emplace_back();
    found->function = function;
    found->arguments.assign(arguments);
    found->isDense = dense;
    found->result = getNever(module.getContext());
    pending.insert(found);
  }
  return *found;
}

Val Inference::callFunction(Emitter &b, StringRef name, Vals arguments) {
  auto function = symbols->lookup<func::FuncOp>(name);
  if (function.isExternal() || function.getNumArguments() != arguments.size())
    return b.raise("!TypeError", "the function takes other arguments");
  Instance &callee = getInstance(
      function, llvm::map_to_vector(arguments, std::mem_fn(&Val::type)),
      isDense);
  callee.callers.insert(current);
  fact->callees.insert(&callee);
  return isNever(callee.result) ? b.halt() : b.blank(callee.result);
}

ListType Inference::getNewList(Emitter &b) {
  return fact->list = escapes.getList(b.op, b.effects.why);
}

const Val &Inference::learn(Operation *op, Type held,
                            function_ref<Val(Vals)> rule) {
  decltype(fact->operands) operands;
  for (Value operand : op->getOperands())
    operands.emplace_back(values[operand].type, values[operand].constant);
  fact = &current->facts[op];
  if (fact->result.type && fact->operands == operands && fact->held == held &&
      fact->callees.empty())
    return fact->result;
  *fact = {};
  fact->operands = operands;
  fact->held = held;
  emitter->begin(op);
  fact->result = emitter->probe([&] {
    return rule(llvm::map_to_vector<4>(operands, [&](const auto &operand) {
      Val value = emitter->blank(operand.first);
      value.constant = operand.second;
      return value;
    }));
  });
  fact->effects = emitter->effects;
  fact->isLong = emitter->isLong;
  escapes.noteResult(op, fact->result.type);
  if (isa<InterpretOp>(op) ||
      (isa<InputOp, ClosureOp>(op) && fact->effects.usesObjects))
    escapes.noteStranger();
  return fact->result;
}

/// Such a closure would outlive the variables that it shares.
static void noteClosures(Escapes &escapes, Type type, const Twine &why) {
  anyWithin(type, [&](Type each) {
    auto closure = dyn_cast<ClosureType>(each);
    if (closure && !getParts(closure.getVariables()).empty())
      escapes.noteEscape(closure, why);
    return false;
  });
}

const Val &Inference::visitVariable(Operation *op, Type &held) {
  Value variable = op->getOperand(0);
  Type name = variable.getType(), stored = storage.lookup(name);
  bool isShared = stored && !isa<CellType>(stored);
  // Only its owner knows the order of its own stores.
  if (isShared && (isa<BlockArgument>(variable) || rebound.contains(name))) {
    readers[name].insert(current);
    held = join(stored, UnboundType::get(op->getContext()));
  }
  escapes.noteType(held);
  const Val &result = learn(op, held, [&](Vals operands) {
    return apply(*emitter, op, operands, held);
  });
  if (isa<LoadOp>(op) || !result)
    return result;
  held = result.type;
  if (isa<BlockArgument>(variable))
    noteClosures(escapes, held, "an outer function keeps it");
  if (isShared && join(stored, held) != stored) {
    storage[name] = join(stored, held);
    pending.insert_range(readers[name]);
  }
  return result;
}

void Inference::visitReturn(ReturnOp op) {
  Type given = values[op.getValue()].type;
  noteClosures(escapes, given, "it is returned");
  emitter->begin(op);
  Type kept =
      emitter->probe([&] { return keepable(*emitter, emitter->blank(given)); })
          .type;
  Type result = collapse(join(current->result, kept));
  if (std::exchange(current->result, result) != result) {
    pending.insert_range(current->callers);
    pending.insert(current);
  }
  learn(op, result,
        [&](Vals operands) { return handOver(*emitter, operands[0], result); });
}

bool Inference::visit(Instance &instance) {
  current = &instance;
  isDense = instance.isDense;
  values.clear();
  instance.ends.clear();
  func::FuncOp function = instance.function;
  DenseMap<Type, size_t> numbers;
  function.walk([&](Operation *op) {
    if (isa<LoadOp, StoreOp>(op))
      numbers.try_emplace(op->getOperand(0).getType(), numbers.size());
  });
  for (auto [argument, type] :
       llvm::zip(function.getArguments(), instance.arguments))
    values[argument] = {type};

  bool isStale = false;
  DenseSet<Block *> reached;
  std::vector<Type> held(numbers.size(), UnboundType::get(module.getContext()));
  auto flow = [&](Block *target) {
    if (!target)
      return;
    reached.insert(target);
    auto [entry, isNew] = instance.entries.try_emplace(target, held);
    for (auto [old, type] : llvm::zip_equal(entry->second, held))
      if (old != type && std::exchange(old, join(old, type)) != old)
        isStale |= instance.ends.contains(target);
  };
  flow(&function.front());
  for (Block *block :
       llvm::ReversePostOrderTraversal<Block *>(&function.front())) {
    if (!reached.contains(block))
      continue;
    held = instance.entries[block];
    Operation *&end = instance.ends[block] = block->getTerminator();
    Block *handler = getHandler(block);
    flow(handler);
    for (Operation &op : block->without_terminator()) {
      const Val &result =
          isa<LoadOp, StoreOp>(op)
              ? visitVariable(&op, held[numbers[op.getOperand(0).getType()]])
              : learn(&op, {},
                      [&](Vals x) { return apply(*emitter, &op, x, {}); });
      if (!result) {
        end = &op;
        break;
      }
      if (isa<StoreOp>(op))
        flow(handler);
      else
        values[op.getResult(0)] = result;
    }
    if (auto leave = dyn_cast<ReturnOp>(end)) {
      visitReturn(leave);
    } else if (auto branch = dyn_cast<BranchOp>(end)) {
      std::optional<int64_t> outcome = values[branch.getValue()].getInt();
      learn(branch, {}, [](Vals x) { return x[0]; });
      flow(outcome == 0 ? nullptr : branch.getYes());
      flow(outcome == 1 ? nullptr : branch.getNo());
    } else {
      llvm::for_each(end->getSuccessors(), flow);
    }
  }
  return isStale;
}

FailureOr<SmallVector<Instance *, 2>> Inference::run(func::FuncOp main) {
  SmallVector<Instance *, 2> roots;
  while (escapes.beginRound(*this)) {
    instances.clear();
    known.clear();
    readers.clear();
    findStorage();
    roots = {&getInstance(main, {}, /*isDense=*/true)};
    // LLVM vectorises a loop only if it knows the stride, so that case gets
    // code of its own.
    if (llvm::any_of(inputs, [](const Input &input) {
          auto array = dyn_cast<ArrayType>(input.type);
          return array && array.getRank() && !array.isSequence();
        }))
      roots.push_back(&getInstance(main, {}, /*isDense=*/false));
    while (!pending.empty()) {
      Instance *instance = pending.pop_back_val();
      if (instances.size() > 2 * kMostFunctions)
        return instance->function.emitError()
               << "the code needs more than " << kMostFunctions << " functions";
      if (visit(*instance))
        pending.insert(instance);
    }
  }
  return roots;
}
