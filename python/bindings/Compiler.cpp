//===- Compiler.cpp - The cache, and the compiler of snippets -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Bindings.h"
#include "etymon/Snippet/Compiled.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>

using namespace etymon;
using namespace etymon::bindings;

static std::string toPath(const nb::bytes &path) {
  return {path.c_str(), path.size()};
}

static std::unique_ptr<Snippet> compileSnippet(nb::handle identity,
                                               const nb::bytes &folder,
                                               bool force,
                                               const nb::callable &generate) {
  std::string key = fromPython(identity);
  cache::Options options = {toPath(folder), force};
  std::exception_ptr raised;
  auto getSource = [&]() -> llvm::Expected<SnippetSource> {
    nb::gil_scoped_acquire acquire;
    try {
      nb::object parts = generate();
      return SnippetSource{fromPython(parts[0]), fromPython(parts[1]),
                           nb::cast<bool>(parts[2])};
    } catch (...) {
      raised = std::current_exception();
      return llvm::createStringError("the front end failed");
    }
  };
  auto snippet =
      withoutGil([&] { return Snippet::create(key, options, getSource); });
  if (raised) {
    consumeError(snippet.takeError());
    std::rethrow_exception(raised);
  }
  return check(std::move(snippet));
}

static nb::list describe(llvm::ArrayRef<ForeignValue> values) {
  nb::list items;
  for (const ForeignValue &value : values)
    items.append(nb::make_tuple(toPython(value.name), toPython(value.type),
                                value.line, value.column, value.isWritten));
  return items;
}

static nb::tuple describe(const cache::Usage &usage) {
  return nb::make_tuple(toPython(usage.folder), usage.entries, usage.bytes,
                        usage.maxBytes);
}

void bindings::bindCompiler(nb::module_ &m) {
  m.def("cache_statistics", [] {
    auto [memoryHits, diskHits, compiles] = cache::getStatistics();
    return nb::make_tuple(memoryHits, diskHits, compiles);
  });
  m.def("take_cache_warnings", [] {
    nb::list messages;
    for (const std::string &message : cache::takeWarnings())
      messages.append(toPython(message));
    return messages;
  });
  m.def("measure_cache", [](const nb::bytes &folder) {
    return describe(check(cache::measure(toPath(folder))));
  });
  m.def("clear_cache", [](const nb::bytes &folder) {
    return describe(check(cache::clear(toPath(folder))));
  });

  nb::class_<Snippet>(m, "Snippet").def("notes", [](const Snippet &self) {
    return toPython(self.getNotes());
  });
  m.def("show_snippet", [](nb::handle source) {
    std::string text = fromPython(source);
    auto [shown, notes] = check(withoutGil([&] { return showSnippet(text); }));
    return nb::make_tuple(toPython(shown), toPython(notes));
  });
  m.def("compile_snippet", compileSnippet);
  m.def("read_foreign", [](nb::handle source) {
    std::string text = fromPython(source);
    ForeignFunction function =
        check(withoutGil([&] { return ForeignFunction::read(text); }));
    return nb::make_tuple(describe(function.arguments),
                          describe(function.results), function.isKernel);
  });
}
