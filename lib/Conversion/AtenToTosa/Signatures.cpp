//===- Signatures.cpp - What the lowerings were written for ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Signatures.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/LineIterator.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;
using schema::Schema;

static constexpr StringLiteral kSignatures =
#include "Signatures.inc"
    ;

const llvm::StringMap<Schema> &aten::getRecordedSignatures() {
  static const llvm::StringMap<Schema> signatures = [] {
    llvm::StringMap<Schema> table;
    llvm::MemoryBufferRef text(kSignatures, "Signatures.txt");
    for (llvm::line_iterator line(text, true, '#'); !line.is_at_end(); ++line) {
      auto parsed = Schema::parse(*line);
      auto *schema = std::get_if<Schema>(&parsed);
      if (!schema)
        llvm::report_fatal_error("cannot read the signature " + *line);
      auto [library, name] = StringRef(schema->name).split("::");
      std::string overload =
          schema->overload.empty() ? "default" : schema->overload;
      table[(library + "." + name + "." + overload).str()] = *schema;
    }
    return table;
  }();
  return signatures;
}

/// Writes an argument as a schema would, or as text that is no default.
static std::string spell(Attribute argument) {
  if (isa<UnitAttr>(argument))
    return "None";
  if (auto flag = dyn_cast<BoolAttr>(argument))
    return flag.getValue() ? "True" : "False";
  if (auto integer = dyn_cast<IntegerAttr>(argument))
    return toString(integer.getValue(), 10, /*Signed=*/true);
  if (auto real = dyn_cast<FloatAttr>(argument))
    return llvm::formatv("{0:e17}", real.getValueAsDouble());
  if (auto list = dyn_cast<ArrayAttr>(argument))
    return "[" + llvm::join(llvm::map_to_vector(list, spell), ", ") + "]";
  auto text = dyn_cast<StringAttr>(argument);
  if (!text)
    return "?";
  std::string quoted;
  llvm::raw_string_ostream(quoted).write_escaped(text);
  return '"' + quoted + '"';
}

std::string aten::checkSignature(OperatorOp op) {
  Attribute given = op->getDiscardableAttr("fx.schema");
  auto recorded = getRecordedSignatures().find(op.getTarget());
  if (!given || recorded == getRecordedSignatures().end())
    return "";
  if (!isa<StringAttr>(given))
    return "its fx.schema is not a string";
  auto parsed = Schema::parse(cast<StringAttr>(given).getValue());
  if (auto *error = std::get_if<schema::ParseError>(&parsed))
    return llvm::formatv("its signature cannot be read: column {0}: {1}",
                         error->offset + 1, error->message);

  const Schema &before = recorded->second, &after = std::get<Schema>(parsed);
  std::vector<schema::Break> breaks = findBreaks(before, after);
  if (!breaks.empty())
    return "its signature is not the one that the lowering was written for: " +
           llvm::join(
               llvm::map_to_vector(breaks, std::mem_fn(&schema::Break::str)),
               "; ");

  // A new argument is harmless only while it has its default.
  for (const schema::Argument &argument : after.arguments) {
    Attribute value = op.getArgs().get(argument.name);
    if (value && !before.findArgument(argument.name) &&
        !argument.defaultsTo(spell(value)))
      return "it sets the argument '" + argument.str() +
             "', which is newer than the lowering";
  }
  return "";
}
