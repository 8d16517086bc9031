//===- AttributeText.cpp - Attributes and locations as text ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "AttributeText.h"

#include "etymon/Provenance/Locations.h"
#include "etymon/Support/MlirLexer.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace etymon;

/// Text has no aliases, so a part counts each time that it is named.
static constexpr uint64_t kMaxPrintedParts = 1 << 24;
static constexpr size_t kMaxWordLength = 64;

/// MLIR's parser trusts its input: it recurses without a limit, and builds
/// constants of any size. This lets through only what locations are made of.
static llvm::Error checkSyntax(StringRef text) {
  using Kind = MlirLexer::Kind;
  size_t depth = 0;
  StringRef previous;
  for (MlirLexer lexer(text); !lexer.atEnd();) {
    MlirLexer::Token token = lexer.take();
    auto fail = [&](const Twine &problem) {
      return llvm::createStringError(
          problem + " at character " +
          Twine(token.text.begin() - text.begin() + 1));
    };
    if (depth == 0 && !previous.empty() &&
        (previous != "loc" || !token.is("(")))
      return fail("there is more text");
    if (token.kind == Kind::Word) {
      // A word after a colon is a type, and `i16777215` takes megabytes.
      bool isType = previous == ":" && !llvm::isDigit(token.text.front());
      if (token.text.size() > (isType ? strlen("index") : kMaxWordLength))
        return fail("a word is too long");
    } else if (token.isOneOf("([{") || (token.is("<") && previous == "fused")) {
      if (++depth > kMaxAttributeDepth)
        return fail("brackets are nested more than " +
                    Twine(kMaxAttributeDepth) + " deep");
    } else if (token.isOneOf(")]}>") && depth > 0) {
      --depth;
    } else if (token.kind != Kind::String && !token.isOneOf(":,=+-")) {
      return fail("there is something other than a location, a dictionary, an "
                  "array, a string or a number");
    }
    previous = token.text;
  }
  if (depth > 0)
    return llvm::createStringError("it ends inside brackets");
  return llvm::Error::success();
}

/// Runs `action`, and returns its first diagnostic instead of showing it.
static llvm::Error quietly(MLIRContext *context,
                           function_ref<LogicalResult()> action) {
  std::string message;
  ScopedDiagnosticHandler handler(context, [&](Diagnostic &diagnostic) {
    if (message.empty())
      message = diagnostic.str();
  });
  return succeeded(action()) ? llvm::Error::success()
                             : llvm::createStringError(message);
}

llvm::Expected<Attribute> etymon::parseAttributeText(MLIRContext *context,
                                                     StringRef text) {
  if (llvm::Error error = checkSyntax(text))
    return error;
  // mlir::parseAttribute prints its errors, whatever handler is installed.
  std::string source = ("module attributes {value = " + text + "\n} {}").str();
  OwningOpRef<ModuleOp> holder;
  if (llvm::Error error = quietly(context, [&] {
        holder = parseSourceString<ModuleOp>(
            source, ParserConfig(context, /*verifyAfterParse=*/false));
        return success(static_cast<bool>(holder));
      }))
    return error;
  return (*holder)->getDiscardableAttr("value");
}

llvm::Expected<Location> etymon::parseLocationText(MLIRContext *context,
                                                   StringRef text) {
  llvm::Expected<Attribute> attr = parseAttributeText(context, text);
  if (!attr)
    return attr.takeError();
  auto loc = dyn_cast<LocationAttr>(*attr);
  if (!loc)
    return llvm::createStringError("it is not a location");
  if (llvm::Error error = verifyLocation(loc))
    return error;
  return loc;
}

static uint64_t countParts(Attribute attr,
                           DenseMap<Attribute, uint64_t> &counts) {
  if (uint64_t known = counts.lookup(attr))
    return known;
  uint64_t count = 1;
  attr.walkImmediateSubElements(
      [&](Attribute part) {
        count = llvm::SaturatingAdd(count, countParts(part, counts));
      },
      [](Type) {});
  return counts[attr] = count;
}

llvm::Expected<std::string> etymon::printAttributeText(Attribute attr) {
  DenseMap<Attribute, uint64_t> counts;
  if (countParts(attr, counts) > kMaxPrintedParts)
    return llvm::createStringError("it has more than " +
                                   Twine(kMaxPrintedParts) + " parts");
  std::string text;
  llvm::raw_string_ostream os(text);
  attr.print(os);
  if (llvm::Error error = checkSyntax(text))
    return error;
  return text;
}
