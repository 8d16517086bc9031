//===- Call.cpp - One call of a snippet, as CPython sees it ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Call.h"

#include "llvm/ADT/bit.h"
#include "llvm/Support/StringSaver.h"

#include <frameobject.h>
#include <sys/syscall.h>
#include <unistd.h>

using namespace etymon;
using namespace etymon::bindings;

static constexpr size_t kMostArrays = 8;

/// Runs `work`, and leaves what it throws as Python's error.
template <typename Work>
static PyObject *guard(Work work) {
  try {
    return nb::object(work()).release().ptr();
  } catch (nb::python_error &error) {
    error.restore();
  } catch (const std::exception &error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

void Call::lock() {
  if (paused)
    PyEval_RestoreThread(std::exchange(paused, nullptr));
}

void Call::unlock() {
  if (!paused)
    paused = PyEval_SaveThread();
}

bool Call::isInterrupted() {
  bool wasPaused = paused;
  // Python handles signals on its main thread only.
  if (wasPaused && syscall(SYS_gettid) != getpid())
    return false;
  // Other threads get their turn, as they do between bytecodes.
  unlock();
  lock();
  bool hasRaised = PyErr_CheckSignals();
  if (wasPaused)
    unlock();
  return hasRaised;
}

Call::KernelResult Call::runKernel(int64_t kernel, const int64_t *operands) {
  bool wasPaused = paused;
  hasRunKernel = true;
  unlock();
  llvm::Expected<bool> ran = variant.code->runKernel(kernel, operands);
  if (!wasPaused)
    lock();
  if (ran)
    return *ran ? KernelResult::Ran : KernelResult::Declined;
  kernelError = toString(ran.takeError());
  return KernelResult::Failed;
}

void Call::addTraceback(int64_t site) {
  nb::object frame = frames.lookup(site);
  if (!frame.is_valid()) {
    nb::error_scope pending;
    frame = frames[site] = nb::steal(guard([&] {
      nb::object place = variant.record.attr("locate")(site);
      PyCodeObject *code =
          PyCode_NewEmpty(nb::cast<nb::bytes>(place[0]).c_str(),
                          nb::str(place[1]).c_str(), nb::cast<int>(place[2]));
      nb::object owner = nb::steal(reinterpret_cast<PyObject *>(code));
      return nb::steal(reinterpret_cast<PyObject *>(
          code ? PyFrame_New(PyThreadState_Get(), code, nb::dict().ptr(),
                             nullptr)
               : nullptr));
    }));
  }
  if (frame.is_valid())
    PyTraceBack_Here(reinterpret_cast<PyFrameObject *>(frame.ptr()));
}

void Call::raise(bool isCaught) {
  runtime::Failure failure = takeFailure();
  if (!PyErr_Occurred()) {
    nb::object error = nb::steal(guard([&] {
      auto [name, message] = failure.describe();
      return variant.record.attr("make_error")(
          failure.sites.empty() ? 0 : failure.sites.front(), toPython(name),
          toPython(message + std::exchange(kernelError, "")), isCaught,
          failure.values[0], failure.values[1]);
    }));
    if (error.is_valid())
      PyErr_SetObject(error.type().ptr(), error.ptr());
  }
  for (int64_t site : failure.sites)
    addTraceback(site);
}

PyObject *Call::getNamespace() {
  if (!names.is_valid())
    names = nb::steal(guard([&] {
      return variant.record.attr("make_namespace")(
          toTuple(arguments.items,
                  [](const auto &item) { return nb::handle(item.value); }));
    }));
  return names.ptr();
}

PyObject *Call::makeArray(PyObject *maker, llvm::ArrayRef<int64_t> parts) {
  int64_t owner = parts.front();
  const Arguments::Item *input =
      llvm::find_if(arguments.items,
                    [&](const auto &item) { return item.word + 1 == -owner; });
  bool isInput = input != arguments.items.end();
  if (isInput &&
      size_t(arguments.signature[input->token + 3]) * 2 + 2 == parts.size() &&
      llvm::ArrayRef(arguments.words)
              .slice(input->word + 2, parts.size() - 1) == parts.drop_front())
    return Py_NewRef(input->value);
  llvm::SmallVector<int64_t, 8> key(parts);
  key.push_back(reinterpret_cast<intptr_t>(maker));
  for (const auto &[known, array] : arrays)
    if (known == key)
      return array.inc_ref().ptr();

  PyObject *made = guard([&] {
    nb::object base;
    if (isInput) {
      // A slice of a sequence is a copy, whose type is that of the value.
      bool isLent = input->lender && arguments.signature[input->token] != 'S';
      base = nb::borrow(isLent ? input->lender : input->value);
    } else {
      void *data = llvm::bit_cast<void *>(owner);
      base =
          nb::capsule(data, [](void *block) noexcept { releaseBlock(block); });
      shareBlock(data);
    }
    return nb::handle(maker)(
        base, toTuple(parts.drop_front(), [](int64_t x) { return x; }));
  });
  if (arrays.size() == kMostArrays)
    arrays.erase(arrays.begin());
  if (made)
    arrays.emplace_back(key, nb::borrow(made));
  return made;
}

void bindings::registerHost() {
  static llvm::BumpPtrAllocator allocator;
  llvm::StringSaver names(allocator);
  runtime::Symbols symbols;
  for (const HostFunctions &group :
       {getOperationFunctions(), getExceptionFunctions(), getFrameFunctions()})
    for (auto [name, address] : group)
      symbols.emplace_back(names.save("etymon_host_" + name).data(), address);
  runtime::setHostSymbols(std::move(symbols));
}
