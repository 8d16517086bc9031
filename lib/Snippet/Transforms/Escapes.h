//===- Escapes.h - What inference has found must be an object -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_SNIPPET_TRANSFORMS_ESCAPES_H
#define ETYMON_LIB_SNIPPET_TRANSFORMS_ESCAPES_H

#include "../Rules/Emitter.h"

namespace etymon::py {

/// The facts that outlast a round of inference. They only grow, and a round
/// sees them as they were when it began.
class Escapes {
public:
  /// Each input and each op may be the site of a list.
  explicit Escapes(ArrayRef<Input> inputs)
      : inputs(inputs.vec()), lists(inputs.size()) {}

  /// Brings `environment` up to date. Returns whether anything has changed
  /// since the last round began.
  bool beginRound(Environment &environment);

  /// Returns null for a list that is an object, and then sets `why`.
  ListType getList(mlir::Operation *op, std::string &why);
  void noteItem(ListType list, Type item);
  void noteWrite(ListType list) { find(list.getSite()).isWritten = true; }
  /// Lists that `type` has side by side become one kind of list.
  void noteType(Type type);
  void noteEscape(Type type, const Twine &why);
  /// `op` has given a native value of `type`.
  void noteResult(mlir::Operation *op, Type type);
  /// An object has come in, through which the caller's lists may be reached.
  void noteStranger() { hasChanged |= !std::exchange(hasStrangers, true); }

private:
  struct List {
    /// The list that stands for it, and that of its items.
    std::optional<unsigned> leader, inner;
    /// The items that are no lists.
    Type item;
    /// Why it is an object.
    std::optional<std::string> why;
    bool isWritten = false;
    /// As this round sees it.
    Type current;
  };

  unsigned findSite(unsigned site) const;
  List &find(unsigned site) { return lists[findSite(site)]; }
  void unify(unsigned first, unsigned second);
  void demote(unsigned site, const Twine &why);
  Type settle(mlir::MLIRContext *context, unsigned site, unsigned depth);
  void updateInput(unsigned number, Input &input);

  /// As the caller has them.
  std::vector<Input> inputs;
  std::vector<List> lists;
  llvm::DenseMap<mlir::Operation *, unsigned> sites;
  /// Why the closures of a function, or the arrays of a source, are objects.
  llvm::StringMap<std::string> closures;
  std::map<Source, std::string> arrays;
  bool hasStrangers = false, hasChanged = true;
};

} // namespace etymon::py

#endif // ETYMON_LIB_SNIPPET_TRANSFORMS_ESCAPES_H
