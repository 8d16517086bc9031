//===- Arguments.h - Python values as the words of a snippet --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_PYTHON_BINDINGS_ARGUMENTS_H
#define ETYMON_PYTHON_BINDINGS_ARGUMENTS_H

#include "Bindings.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/SmallVector.h"

namespace etymon::bindings {

/// The inputs of one call, which it keeps alive. `etymon._snippets.types` reads
/// the signature, and has the layout of the words.
class Arguments {
public:
  /// `NotImplemented` stands for a name that is not bound.
  void add(nb::handle value);
  /// Forgets all values but the first `count`.
  void truncate(size_t count);

  /// Where a value's words and its part of the signature start.
  struct Item {
    nb::object value;
    uint32_t word;
    uint32_t token;
    /// What keeps its memory in place, if it does not itself.
    nb::object lender;
  };
  llvm::SmallVector<Item, 8> items;
  /// Equal for two lists of values if the same code serves both.
  llvm::SmallString<128> signature;
  llvm::SmallVector<int64_t, 64> words;

private:
  bool addBasic(nb::handle value);
  void addIdentity(nb::handle value);
  void addArray(char kind, nb::handle array);
  void addScalar(nb::handle scalar);
  void addSequence(nb::handle sequence);
  void addOther(nb::handle value);
  void beginArray(char kind, char family, size_t itemSize, size_t rank,
                  const void *data, bool isWritable = false,
                  bool isSwapped = false);

  /// The items of lists and tuples.
  llvm::SmallVector<llvm::SmallVector<int64_t, 0>, 2> buffers;
};

/// Finds the types that `Arguments` knows by their address.
void findArgumentTypes(nb::handle dispatcher);

} // namespace etymon::bindings

#endif // ETYMON_PYTHON_BINDINGS_ARGUMENTS_H
