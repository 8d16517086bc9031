//===- Variant.h - The code of a snippet for one set of types -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_PYTHON_BINDINGS_VARIANT_H
#define ETYMON_PYTHON_BINDINGS_VARIANT_H

#include "Arguments.h"
#include "etymon/Snippet/Compiled.h"

namespace etymon::bindings {

struct Variant {
  /// `record` is an `etymon._snippets.records.Record`.
  Variant(const nb::object &code, const nb::object &record);

  /// Adds the values that the code reads from modules and closures. Returns
  /// whether it then serves `arguments`, and takes them away again if not.
  bool accept(Arguments &arguments) const;
  /// Runs the code `count` times, and returns or raises its last outcome.
  nb::object run(Arguments &arguments, int64_t count, bool quiet) const;

  template <typename Visit>
  void forEachReference(Visit visit) {
    visit(owner), visit(captured), visit(constants), visit(record);
  }

  const Snippet *code;
  std::string signature;
  /// The inputs that are lists of which it matters what they hold, with the
  /// tokens for that.
  std::vector<std::pair<size_t, std::string>> lists;
  /// The inputs that it takes as objects.
  std::vector<size_t> objects;
  /// Whether other threads should run from its start, as it may take long and
  /// has no objects.
  bool isUnlocked;
  bool usesObjects;
  /// Whether the record must see the result.
  bool definesFunctions;
  /// The Python object of `code`.
  nb::object owner;
  /// Pairs of a dictionary or a cell, and a name.
  nb::object captured;
  /// A tuple of the objects that the code refers to by number.
  nb::object constants;
  nb::object record;
};

/// Returns the item of any mapping, or null if it has none.
nb::object lookUp(nb::handle mapping, nb::handle name);
/// Returns the global, or else the builtin, or else `getMissing()`.
nb::object lookUpGlobal(nb::handle globals, nb::handle name);

} // namespace etymon::bindings

#endif // ETYMON_PYTHON_BINDINGS_VARIANT_H
