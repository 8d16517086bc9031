//===- Twins.cpp - Partitions of the same operators -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Twins.h"

#include "etymon/Provenance/Locations.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

#include <set>

using namespace mlir;
using namespace etymon;

/// Whether torch.export could have given `name` to the bias of the module
/// `path`. A module that the model holds twice may have a longer path in one.
static bool namesBiasOf(StringRef name, StringRef path) {
  std::string module = "_";
  for (char c : path)
    module += llvm::isAlnum(c) ? llvm::toLower(c) : '_';
  std::string owner = name.take_front(name.rfind("_bias")).drop_front().lower();
  return StringRef(owner).ends_with(module) ||
         StringRef(module).ends_with(owner);
}

TwinEvidence etymon::checkForTwin(ArrayRef<ImportedOperator> operators,
                                  ArrayRef<Location> locs) {
  // Of a model's names, ExecuTorch keeps only those of floating-point biases.
  // Equal constants are merged under one name, and so have several uses.
  DenseMap<Operation *, StringRef> biases;
  for (const ImportedOperator &op : operators)
    if (op.name == "CONST" && op.output.starts_with("p_") &&
        op.output.contains("_bias") && op.op->hasOneUse())
      biases[op.op] = op.output;

  bool isConfirmed = false;
  // PyTorch numbers the calls of each function from 1, through the whole model.
  llvm::StringMap<std::set<uint64_t>> calls;
  for (auto [op, loc] : llvm::zip(operators, locs)) {
    std::optional<Origin> origin = getPrimaryOrigin(loc);
    // Our own files are never partitions, and name their tensors otherwise.
    if (!origin ||
        !(op.output.starts_with("tosa_") || op.output.starts_with("aten_")))
      continue;
    OriginInfo info = origin->getInfo();
    if (!info.torchFn.empty()) {
      auto [function, suffix] = info.torchFn[0].rsplit('_');
      uint64_t number = 0;
      calls[function].insert(suffix.getAsInteger(10, number) ? 1 : number);
    }
    if (!op.name.contains("CONV") || info.modules.empty())
      continue;
    const ModuleScope &scope = info.modules.back();
    if (scope.path.empty() || !scope.className.starts_with("torch.nn.modules."))
      continue;
    for (Value operand : op.op->getOperands()) {
      StringRef bias = biases.lookup(operand.getDefiningOp());
      if (!bias.empty() && !namesBiasOf(bias, scope.path))
        return {("it puts '" + op.output + "' in the module '" + scope.path +
                 "', but its bias is '" + bias + "'")
                    .str()};
      isConfirmed |= !bias.empty();
    }
  }
  // The last partition writes the file, so a twin makes all its calls earlier.
  bool hasRoom = llvm::all_of(calls, [](const auto &entry) {
    return *entry.second.begin() > entry.second.size();
  });
  return {"", hasRoom && !calls.empty() && !isConfirmed};
}
