//===- Bindings.h - What the files of the extension share -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_PYTHON_BINDINGS_BINDINGS_H
#define ETYMON_PYTHON_BINDINGS_BINDINGS_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <nanobind/nanobind.h>

namespace etymon {
class Program;
} // namespace etymon

namespace etymon::bindings {

namespace nb = nanobind;

/// Text crosses as UTF-8, with the escapes that Python uses for file names that
/// are not.
nb::object toPython(llvm::StringRef text);
std::string fromPython(nb::handle text);

inline llvm::StringRef toRef(const nb::bytes &bytes) {
  return {bytes.c_str(), bytes.size()};
}

/// Raises `error`, if it is one, as an exception of `etymon._errors`.
void check(llvm::Error error);

template <typename T>
T check(llvm::Expected<T> value) {
  check(value.takeError());
  return std::forward<T>(*value);
}

/// Lets other Python threads run during `work`.
template <typename Work>
auto withoutGil(Work work) {
  nb::gil_scoped_release release;
  return work();
}

void bindSupport(nb::module_ &module);
void bindSchemas(nb::module_ &module);
void bindCompiler(nb::module_ &module);
void bindCalls(nb::module_ &module);
void bindProfiler(nb::module_ &module);
void bindDiverge(nb::module_ &module);
void bindDeployment(nb::module_ &module);
void bindDumps(nb::module_ &module);
void bindQuantization(nb::module_ &module);
void bindRunning(nb::module_ &module, nb::class_<Program> &program);

template <typename Range, typename Convert>
nb::tuple toTuple(Range &&range, Convert convert) {
  nb::list items;
  for (auto &&item : range)
    items.append(convert(item));
  return nb::tuple(items);
}

} // namespace etymon::bindings

#endif // ETYMON_PYTHON_BINDINGS_BINDINGS_H
