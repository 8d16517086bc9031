//===- Call.h - One call of a snippet, as CPython sees it -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_PYTHON_BINDINGS_CALL_H
#define ETYMON_PYTHON_BINDINGS_CALL_H

#include "Variant.h"
#include "llvm/ADT/DenseMap.h"

namespace etymon::bindings {

/// Compiled code calls into this, so nothing here throws. A method that fails
/// returns null, with Python's error set.
class Call : public runtime::SnippetRun {
public:
  Call(const Variant &variant, const Arguments &arguments)
      : variant(variant), arguments(arguments) {}

  static Call &get() { return static_cast<Call &>(getCurrent()); }

  void lock() override;
  void unlock() override;

  /// Makes the failure of the run Python's error, with its traceback.
  void raise(bool isCaught);
  /// Borrows the globals of the code that CPython runs for a snippet.
  PyObject *getNamespace();
  /// Returns a new reference. `parts` are those of a `!py.array`.
  PyObject *makeArray(PyObject *maker, llvm::ArrayRef<int64_t> parts);

  bool hasRunKernel = false;

private:
  bool isInterrupted() override;
  KernelResult runKernel(int64_t kernel, const int64_t *operands) override;
  void addTraceback(int64_t site);

  const Variant &variant;
  const Arguments &arguments;
  /// Set while the GIL is released.
  PyThreadState *paused = nullptr;
  std::string kernelError;
  nb::object names;
  /// The frame that stands for each site in a traceback.
  llvm::DenseMap<int64_t, nb::object> frames;
  /// The latest arrays with their makers and parts, as a loop needs the same
  /// ones again and again.
  std::vector<std::pair<llvm::SmallVector<int64_t, 8>, nb::object>> arrays;
};

/// The functions that compiled code calls, without the prefix of their names.
/// One that makes an object puts it into the slot that it is given first, and
/// returns it or null. One that returns a number has failed if that is
/// negative.
using HostFunctions = std::vector<std::pair<llvm::StringRef, void *>>;
HostFunctions getOperationFunctions();
HostFunctions getExceptionFunctions();
HostFunctions getFrameFunctions();
/// Hands all of them to the runtime.
void registerHost();

template <typename Function>
void *getAddress(Function *function) {
  return reinterpret_cast<void *>(function);
}

/// Gives a new reference, or null, to a slot.
inline PyObject *put(PyObject **slot, PyObject *made) {
  Py_XSETREF(*slot, made);
  return made;
}

} // namespace etymon::bindings

#endif // ETYMON_PYTHON_BINDINGS_CALL_H
