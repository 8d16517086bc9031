//===- Unsupported.cpp - Errors about valid input -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Support/Unsupported.h"

#include "mlir/IR/Builders.h"

using namespace mlir;

static constexpr StringLiteral kTag = "etymon.unsupported";

InFlightDiagnostic etymon::emitUnsupported(Location loc) {
  InFlightDiagnostic error = emitError(loc);
  error.getUnderlyingDiagnostic()->getMetadata().emplace_back(kTag);
  return error;
}

bool etymon::isUnsupported(Diagnostic &diagnostic) {
  return llvm::any_of(diagnostic.getMetadata(), [](DiagnosticArgument &tag) {
    return tag.getKind() ==
               DiagnosticArgument::DiagnosticArgumentKind::String &&
           tag.getAsString() == kTag;
  });
}

void etymon::attachRefusal(InFlightDiagnostic &error, const Refusal &refusal) {
  Diagnostic &diagnostic = *error.getUnderlyingDiagnostic();
  Builder b(diagnostic.getLocation().getContext());
  diagnostic.getMetadata().emplace_back(
      b.getStrArrayAttr({kTag, refusal.node, refusal.reason}));
}

std::optional<etymon::Refusal> etymon::getRefusal(Diagnostic &diagnostic) {
  for (DiagnosticArgument &item : diagnostic.getMetadata()) {
    if (item.getKind() != DiagnosticArgument::DiagnosticArgumentKind::Attribute)
      continue;
    auto fields = dyn_cast<ArrayAttr>(item.getAsAttribute());
    if (!fields || fields.size() != 3 ||
        fields[0] != StringAttr::get(fields.getContext(), kTag))
      continue;
    return Refusal{cast<StringAttr>(fields[1]).str(),
                   cast<StringAttr>(fields[2]).str()};
  }
  return std::nullopt;
}
