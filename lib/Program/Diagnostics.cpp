//===- Diagnostics.cpp - MLIR diagnostics as llvm::Error ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Program/Diagnostics.h"

#include "etymon/Program/Program.h"
#include "etymon/Support/Unsupported.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace etymon;

char UnsupportedError::ID;

std::string etymon::formatPlace(Location loc) {
  auto file = getSourceLocation(loc)->findInstanceOf<FileLineColLoc>();
  if (!file || file.getLine() == 0)
    return "";
  std::string place =
      (file.getFilename().getValue() + ":" + Twine(file.getLine())).str();
  if (file.getColumn())
    place += ":" + std::to_string(file.getColumn());
  return place + ": ";
}

llvm::Error etymon::collectErrors(MLIRContext &context,
                                  function_ref<LogicalResult()> action,
                                  std::vector<std::string> *warnings) {
  SmallVector<std::string> messages;
  std::vector<Refusal> refusals;
  bool allUnsupported = true;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    if (warnings && diagnostic.getSeverity() == DiagnosticSeverity::Warning)
      warnings->push_back(formatPlace(diagnostic.getLocation()) +
                          diagnostic.str());
    if (diagnostic.getSeverity() != DiagnosticSeverity::Error)
      return;
    messages.push_back(formatPlace(diagnostic.getLocation()) +
                       diagnostic.str());
    allUnsupported &= isUnsupported(diagnostic);
    if (std::optional<Refusal> refusal = getRefusal(diagnostic))
      refusals.push_back(std::move(*refusal));
  });
  if (succeeded(action()))
    return llvm::Error::success();
  if (messages.empty())
    return llvm::createStringError("MLIR failed without giving a reason");
  if (allUnsupported)
    return llvm::make_error<UnsupportedError>(llvm::join(messages, "\n"),
                                              std::move(refusals));
  return llvm::createStringError(llvm::join(messages, "\n"));
}
