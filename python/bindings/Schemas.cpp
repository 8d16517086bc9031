//===- Schemas.cpp - Operator schemas -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Bindings.h"
#include "etymon/Schema/Schema.h"

using namespace etymon::bindings;
using namespace etymon::schema;

static Schema parseSchema(nb::handle source) {
  auto parsed = Schema::parse(fromPython(source));
  if (auto *error = std::get_if<ParseError>(&parsed))
    check(llvm::createStringError("column " + llvm::Twine(error->offset + 1) +
                                  ": " + error->message));
  return std::get<Schema>(std::move(parsed));
}

void etymon::bindings::bindSchemas(nb::module_ &m) {
  nb::class_<Schema>(m, "Schema")
      .def(nb::new_(&parseSchema))
      .def("__str__", [](const Schema &self) { return toPython(self.str()); })
      .def("name",
           [](const Schema &self) { return toPython(self.getFullName()); })
      .def("find_breaks", [](const Schema &self, const Schema &after) {
        nb::list breaks;
        for (const Break &found : findBreaks(self, after))
          breaks.append(toPython(found.str()));
        return breaks;
      });
}
