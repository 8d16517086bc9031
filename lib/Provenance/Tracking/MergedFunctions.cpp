//===- MergedFunctions.cpp - Functions merged with equal ones -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ReplacementAnalysis.h"

#include "mlir/IR/SymbolTable.h"

#include <map>

using namespace mlir;
using namespace etymon;

/// Is equal for functions that compute the same thing in the same way.
static size_t hashBody(const Snapshot &snapshot, Snapshot::Index function) {
  ArrayRef<Snapshot::Op> ops = snapshot.getOps();
  llvm::SmallDenseMap<Snapshot::Index, size_t> numbers;
  llvm::hash_code hash = 0;
  for (const Snapshot::Op &op : ops.slice(
           ops[function].firstInside, function - ops[function].firstInside)) {
    hash = llvm::hash_combine(hash, op.name, op.attributeHash);
    for (const Snapshot::Operand &operand : snapshot.getOperands(op))
      hash = llvm::hash_combine(
          hash, snapshot.getValues()[operand.value].type,
          numbers.try_emplace(operand.value, numbers.size()).first->second);
  }
  return hash;
}

/// A function that is gone without a trace may have been dead, or may have been
/// dropped for an equal one. It was not dead if it was public, or if a call of
/// it is still there.
void ReplacementAnalysis::matchMergedFunctions(Index parent) {
  auto isVanished = [&](Index index) { return matching[index].isVanished(); };
  SmallVector<Index> gone, left;
  for (Index child : snapshot.getChildren(parent)) {
    if (!ops[child].traits.isFunction || ops[child].firstInside == child)
      continue;
    if (matching[child].stays())
      left.push_back(child);
    else if (llvm::all_of(llvm::seq_inclusive(ops[child].firstInside, child),
                          isVanished))
      gone.push_back(child);
  }
  if (gone.empty() || left.empty())
    return;

  DenseSet<StringAttr> called;
  for (auto [index, symbol] : snapshot.getSymbols())
    if (!ops[index].traits.isFunction && !isVanished(index))
      called.insert(symbol.name);
  std::map<size_t, Index> twins;
  for (Index function : left)
    twins[hashBody(snapshot, function)] = function;

  for (Index function : gone) {
    Snapshot::Symbol symbol = snapshot.getSymbols().lookup(function);
    auto twin = twins.find(hashBody(snapshot, function));
    if (twin == twins.end() ||
        (!symbol.isPublic && !called.contains(symbol.name)))
      continue;
    for (auto [index, other] :
         llvm::zip(llvm::seq(ops[function].firstInside, function),
                   llvm::seq(ops[twin->second].firstInside, twin->second)))
      mergeInto(index, other);
  }
}
