//===- Variant.h - A snippet compiled for some types ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_PYTHON_BINDINGS_VARIANT_H
#define ETYMON_PYTHON_BINDINGS_VARIANT_H

#include "Arguments.h"
#include "etymon/Program/Snippet.h"

namespace etymon::bindings {

struct Variant {
  /// Adds the values that the code reads from modules and closures. Returns
  /// whether it then serves `arguments`, and takes them away again if not.
  bool accept(Arguments &arguments) const;
  /// Runs the code `count` times, and returns or raises its last outcome.
  nb::object run(Arguments &arguments, int64_t count, bool quiet) const;

  template <typename Visit>
  void forEachReference(Visit visit) {
    visit(owner), visit(captured), visit(record);
  }

  const Snippet *code;
  std::string signature;
  size_t resultWords;
  /// Whether it may take long, so that other threads should run meanwhile.
  bool isLong;
  /// The Python object of `code`.
  nb::object owner;
  /// Pairs of a dictionary or a cell, and a name.
  nb::object captured;
  /// An `etymon._snippets.variants.Record`, which makes arrays and exceptions.
  nb::object record;
};

/// Returns the item of any mapping, or null if it has none.
nb::object lookUp(nb::handle mapping, nb::handle name);
/// Returns the global, or else the builtin, or else `NotImplemented`.
nb::object lookUpGlobal(nb::handle globals, nb::handle name);

} // namespace etymon::bindings

#endif // ETYMON_PYTHON_BINDINGS_VARIANT_H
