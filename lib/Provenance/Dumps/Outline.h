//===- Outline.h - What the audit keeps of a dump -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_DUMPS_OUTLINE_H
#define ETYMON_LIB_PROVENANCE_DUMPS_OUTLINE_H

#include "OpRoles.h"
#include "etymon/Provenance/Dumps/Scanner.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/ADT/DenseSet.h"

namespace etymon {

/// Whether an op has a path to an output. Text does not say what an op of an
/// unknown dialect does, so there is a third answer.
enum class Liveness : uint8_t { Dead, Unsure, Live };

/// A module, a function or another symbol, with its ops but without the symbols
/// that are nested in it. A pass runs on one of these.
struct Unit {
  using Index = uint32_t;
  static constexpr Index kNone = UINT32_MAX;

  struct Op {
    mlir::StringAttr name;
    mlir::Location loc;
    /// The block that it lies in.
    Index block = kNone;
    /// Its operands and its blocks are these ranges of the unit's.
    Index firstUse = 0, endUse = 0, firstBlock = 0, endBlock = 0;
    /// How live it is if nothing uses its results.
    Liveness unused = Liveness::Live;
    /// Whether it may have no effect though it has no results. That counts only
    /// once a pass has erased it.
    bool mayBeIdle = false;
    bool hidesBody = false;
    bool hasResults = false;
    bool hasRegions = false;
    bool isConstant = false;
    bool isCall = false;
    /// Whether it needs an origin, unlike a module, function or terminator.
    bool doesWork = false;
  };

  struct Block {
    Index owner;
    /// The ops in it and in their regions.
    Index firstOp = 0, endOp = 0;
    bool isReachable = true;
    /// Whether a condition that is known at compile time may rule it out.
    bool isGuarded = false;
  };

  struct Use {
    Index value;
    /// If the op only hands the value on, as a `yield` does: to which.
    Index target = kNone;
  };

  /// The value `all` is live if all of these results are, and dead if none is.
  struct Group {
    Index firstValue, endValue, all;
  };

  const Op &getOp() const { return ops.front(); }
  bool isModule() const { return getOp().name == "builtin.module"; }

  /// Empty for a module or an initializer without a name.
  mlir::StringAttr symbol;
  bool isPrivate = false;
  bool isFunction = false;
  /// Whether any op has an origin of Etymon's, and not just a plain location.
  bool hasOrigins = false;
  /// In the order of the text, the unit's own op first.
  std::vector<Op> ops;
  std::vector<Block> blocks;
  std::vector<Use> uses;
  std::vector<Group> groups;
  /// The op that defines each value, or none for an argument.
  std::vector<Index> producers;
  /// The symbols that it names.
  llvm::DenseSet<mlir::StringAttr> references;
  /// That of each op, while nothing has vanished.
  std::vector<Liveness> liveness;
};

/// Tells how live each op is. A guarded block, or an op that may be idle, is in
/// doubt if a pass has left nothing of it. `hasVanished` says so of a range of
/// ops. With `doubtsCalls`, so is every call.
std::vector<Liveness>
computeLiveness(const Unit &unit,
                llvm::function_ref<bool(llvm::ArrayRef<Unit::Op>)> hasVanished,
                bool doubtsCalls = false);

struct NestedUnit {
  std::shared_ptr<const Unit> unit;
  unsigned depth;
};

/// A unit and those inside it, in the order of the text.
using Outline = std::vector<NestedUnit>;
using OutlineRef = llvm::ArrayRef<NestedUnit>;

/// Returns the first unit of `units`, and those inside it.
OutlineRef takeNested(OutlineRef units);

/// Several ops at the top get a module around them. If `file` is given, an op
/// without a location gets its place in it, as from MLIR's parser.
llvm::Expected<Outline> buildOutline(OpKinds &kinds, const ScannedText &text,
                                     llvm::StringRef file = {});

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_DUMPS_OUTLINE_H
