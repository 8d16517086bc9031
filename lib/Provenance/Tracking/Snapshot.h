//===- Snapshot.h - The IR as it was before a pass ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_TRACKING_SNAPSHOT_H
#define ETYMON_LIB_PROVENANCE_TRACKING_SNAPSHOT_H

#include "mlir/IR/Operation.h"

#include <array>
#include <vector>

namespace etymon {

/// The ops under a root, their operands, and which of them are live. It stays
/// valid when the IR changes. One is taken around every tracked pass, so it is
/// a few flat arrays.
class Snapshot {
public:
  using Index = uint32_t;
  static constexpr Index kNone = ~Index(0);

  struct Value {
    /// For comparison only: the value may be gone.
    const void *address;
    mlir::Type type;
    /// `kNone` for a block argument or a value from outside the root.
    Index producer;
    bool isLive = false;
  };

  struct Operand {
    Index value;
    /// Whether it is only handed on, to a block or to a result of its parent.
    bool isForwarded = false;
    bool isLive = false;
  };

  struct Traits {
    bool isConstant : 1;
    bool isFunction : 1;
    bool isTerminator : 1;
    /// See `needsOrigin`.
    bool doesWork : 1;
    /// Whether it has an interface for control flow.
    bool isBranch : 1;
    /// Whether it only stands in for a change of type in the middle of a
    /// lowering.
    bool isGlue : 1;
    bool isPure : 1;
    bool isCall : 1;
  };

  struct Op {
    /// Proof of nothing after the pass: a new op may lie where an erased one
    /// did.
    mlir::Operation *address;
    mlir::OperationName name;
    mlir::Location loc;
    uint32_t attributeHash;
    /// The ops inside this one are those from `firstInside` up to itself.
    Index firstInside;
    Index firstOperand;
    Index firstResult;
    uint32_t numOperands;
    uint32_t numResults;
    Traits traits;
    bool hasSuccessors;
    /// Whether it reads nothing but ops like it, as a constant does.
    bool isInvariant = false;
    /// Whether it has a path to an output, or an effect.
    bool isLive = false;
    /// Whether it is live for its effect alone.
    bool isKeptForEffect = false;
    Index parent = kNone;
    uint32_t region = 0;
  };

  /// An operand that is handed on, the op that has it, and its value.
  struct Forwarder {
    Index op;
    Index operand;
    Index value;
  };

  /// The name of a function, or the one that a call refers to.
  struct Symbol {
    mlir::StringAttr name;
    bool isPublic = false;
  };

  /// The large arrays. Fresh memory is slow to touch, so a snapshot may take
  /// over
  /// those of an earlier one.
  struct Storage {
    llvm::SmallVector<Op, 0> ops;
    llvm::SmallVector<Value, 0> values;
    llvm::SmallVector<Operand, 0> operands;
  };

  explicit Snapshot(mlir::Operation *root, Storage storage = {});
  Storage takeStorage() && {
    return {std::move(ops), std::move(values), std::move(operands)};
  }
  Snapshot(const Snapshot &) = delete;
  Snapshot &operator=(const Snapshot &) = delete;

  /// In post-order, so the root is the last.
  llvm::ArrayRef<Op> getOps() const { return ops; }
  Index getRoot() const { return ops.size() - 1; }
  llvm::ArrayRef<Value> getValues() const { return values; }
  llvm::ArrayRef<Operand> getOperands(const Op &op) const {
    return llvm::ArrayRef(operands).slice(op.firstOperand, op.numOperands);
  }
  /// The ops directly inside the op `index`, the last first.
  llvm::SmallVector<Index> getChildren(Index index) const;
  const llvm::DenseMap<Index, Symbol> &getSymbols() const { return symbols; }
  /// Whether any op has an origin.
  bool hasOrigins() const;
  bool hasControlFlow() const { return !branches.empty(); }
  /// The operands that reach `value` through control flow.
  llvm::ArrayRef<Forwarder> getForwarders(Index value) const;
  /// Returns the op that lay at the address of `op`, or `kNone`. The first call
  /// builds an index.
  Index find(const mlir::Operation *op) const;
  /// Starts to load an op some way after `index`. Walks of a large function
  /// wait for memory most of the time.
  void prefetchAfter(Index index) const {
    __builtin_prefetch(
        ops[std::min<size_t>(index + 8, ops.size() - 1)].address);
  }

  /// Whether `op` has the name and the result types of `old`.
  bool hasSameKind(const Op &old, mlir::Operation *op) const;
  /// Whether it has the same attributes too.
  bool looksSame(const Op &old, mlir::Operation *op) const;
  bool hasSameOperands(const Op &old, mlir::Operation *op) const;

private:
  Index add(mlir::Operation *op);
  void addSymbol(mlir::Operation *op, Index index);
  Traits getTraits(mlir::Operation *op);
  void addValue(mlir::Value value, Index producer);
  Index &getRecent(const void *address) {
    return recent[llvm::DenseMapInfo<const void *>::getHashValue(address) %
                  recent.size()];
  }

  /// Returns the place of each of `wanted`, adding those from outside the root.
  llvm::DenseMap<const void *, Index>
  findValues(llvm::ArrayRef<mlir::Value> wanted);

  // These are in Liveness.cpp.
  /// Finds the forwarders, and returns which ops cannot be reached.
  std::vector<bool> followControlFlow();
  void markLive();

  llvm::SmallVector<Op, 0> ops;
  llvm::SmallVector<Value, 0> values;
  llvm::SmallVector<Operand, 0> operands;
  mutable llvm::DenseMap<const mlir::Operation *, Index> indices;
  llvm::DenseMap<Index, llvm::SmallVector<Forwarder, 2>> forwarders;
  llvm::DenseMap<mlir::OperationName, Traits> traits;
  llvm::DenseMap<Index, Symbol> symbols;

  /// The ops with an interface for control flow, or with several blocks.
  llvm::SmallVector<Index> branches;
  /// Most operands are recent values, which this finds without a large table.
  std::array<Index, 512> recent = {};
  /// The other operands, with their values.
  llvm::SmallVector<Index> pendingOperands;
  llvm::SmallVector<mlir::Value> pendingValues;
};

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_TRACKING_SNAPSHOT_H
