//===- Arguments.h - The inputs of a snippet, as words --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_PYTHON_BINDINGS_ARGUMENTS_H
#define ETYMON_PYTHON_BINDINGS_ARGUMENTS_H

#include "Bindings.h"
#include "etymon/Runtime/Snippets.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/SmallVector.h"

namespace etymon::bindings {

/// The inputs of one call, which it keeps alive. `etymon._snippets.values`
/// reads the tokens of the signature.
class Arguments {
public:
  Arguments() { words.assign(runtime::kFirstInputWord, 0); }
  Arguments(const Arguments &) = delete;
  ~Arguments() { truncate(0); }

  void add(nb::handle value);
  /// Forgets all values but the first `count`.
  void truncate(size_t count);
  /// Copies the numbers of a list, which is put off since code that takes it as
  /// an object does not need them. Returns the token of the copy, "e" for an
  /// empty list, "o" for one of other things, and nothing for what is no list.
  llvm::StringRef readList(size_t index);

  /// Where a value's words and its part of the signature start. It has a
  /// reference to each of its objects.
  struct Item {
    PyObject *value;
    uint32_t word;
    uint32_t token;
    /// What keeps its memory in place, if it does not itself.
    PyObject *lender;
    /// What `readList` has returned.
    char list[7];
    uint8_t listSize;
  };
  llvm::SmallVector<Item, 8> items;
  /// Equal for two lists of values if the same code serves both.
  llvm::SmallString<128> signature;
  llvm::SmallVector<int64_t, 64> words;

private:
  void addIdentity(nb::handle value);
  void addArray(char kind, nb::handle array);
  void addScalar(nb::handle scalar);
  void addList(nb::handle list);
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
/// Names the functions and classes that code is compiled for, each by itself.
void setKnown(const nb::list &objects);
/// The value of a name that is not bound.
nb::handle getMissing();

} // namespace etymon::bindings

#endif // ETYMON_PYTHON_BINDINGS_ARGUMENTS_H
