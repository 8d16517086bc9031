//===- Support.cpp - Dtypes, text and files for Python --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Bindings.h"
#include "etymon/Support/Dtypes.h"
#include "etymon/Support/OutputFile.h"
#include "etymon/Support/Text.h"
#include "llvm/ADT/StringExtras.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;
using namespace etymon;
using namespace etymon::bindings;

/// Gives MLIR's spelling, the kind and the bytes of each dtype, by its name.
static nb::dict describeDtypes() {
  nb::dict dtypes;
  for (const Dtype &dtype : Dtype::getAll())
    dtypes[toPython(dtype.name)] = nb::make_tuple(
        toPython(dtype.spelling), static_cast<char>(dtype.kind), dtype.bytes);
  return dtypes;
}

/// Returns `text` as a string literal of MLIR.
static nb::object quote(nb::handle text) {
  std::string escaped;
  llvm::raw_string_ostream os(escaped);
  llvm::printEscapedString(fromPython(text), os);
  return toPython('"' + escaped + '"');
}

void bindings::bindSupport(nb::module_ &m) {
  m.attr("DTYPES") = describeDtypes();
  m.def("quote", quote);
  m.def("decode_text", [](const nb::bytes &bytes) {
    std::string storage;
    return toPython(check(decodeText(toRef(bytes), storage)));
  });
  m.def("write_files",
        [](const std::vector<std::pair<nb::bytes, nb::bytes>> &files) {
          std::vector<FileBytes> refs;
          refs.reserve(files.size());
          for (const auto &[path, bytes] : files)
            refs.push_back({toRef(path), toRef(bytes)});
          check(writeFiles(refs));
        });
}
