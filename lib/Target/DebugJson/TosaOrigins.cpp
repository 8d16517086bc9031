//===- TosaOrigins.cpp - Origins in TOSA flatbuffers ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Target/TosaOrigins.h"

#include "AttributeText.h"
#include "DebugFile.h"
#include "EventReader.h"
#include "ExactOrigins.h"
#include "etymon/Provenance/DebugEvents.h"
#include "etymon/Provenance/Locations.h"
#include "etymon/Support/Json.h"
#include "etymon/Target/DebugJson.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace etymon;
namespace json = llvm::json;

/// Operators may share one text, so a small file can ask for any amount of
/// work.
static constexpr uint64_t kMaxTextBytes = uint64_t(1) << 30;

/// Returns an origin that claims nothing but `name`.
static Location getNamedOrigin(MLIRContext *context, StringRef name) {
  OriginInfo info;
  // Names reach Python and JSON, which take only UTF-8.
  std::string text = json::isUTF8(name) ? name.str() : json::fixUTF8(name);
  info.node = text;
  return Origin::get(context, info).getLoc();
}

namespace {
/// Reads the location text of the operators of one file.
class TextReader {
public:
  TextReader(MLIRContext *context, StringRef fileName)
      : context(context), fileName(fileName), events(context) {}

  /// Sets the location of `op`, if its text says where it came from.
  LogicalResult read(const ImportedOperator &op);
  /// Warns once of all the texts that could not be read.
  void warn() const;

private:
  LogicalResult readJson(const ImportedOperator &op, StringRef text);
  void apply(const ImportedOperator &op, llvm::Expected<Location> loc);
  std::string describe(const ImportedOperator &op) const {
    return (fileName + ": the location text of '" + op.output + "' (" +
            op.name + ")")
        .str();
  }

  MLIRContext *context;
  StringRef fileName;
  EventReader events;
  std::string firstProblem;
  size_t numProblems = 0;
};
} // namespace

void TextReader::apply(const ImportedOperator &op,
                       llvm::Expected<Location> loc) {
  if (!loc) {
    std::string problem = toString(loc.takeError());
    if (numProblems++ == 0)
      firstProblem = describe(op) + " is ignored: " + problem;
  } else if (getPrimaryOrigin(*loc)) {
    op.op->setLoc(*loc);
  } else {
    // An origin has tighter limits than a plain location.
    Location adopted = adoptLocation(*loc);
    if (llvm::Error error = verifyLocation(adopted))
      return apply(op, std::move(error));
    op.op->setLoc(adopted);
  }
}

LogicalResult TextReader::readJson(const ImportedOperator &op, StringRef text) {
  llvm::Expected<json::Value> event = parseJson(text, kModuleStackKey);
  if (!event) {
    apply(op, event.takeError());
    return success();
  }
  const json::Object &fields = *event->getAsObject();
  if (const json::Value *exact = fields.get(kExactKey)) {
    // Going on without it could change how the program is called.
    llvm::Expected<bool> hasLocation = readExact(*exact, op.op);
    if (!hasLocation)
      return emitError(UnknownLoc::get(context))
             << describe(op) << " has an '" << kExactKey << "' key that "
             << "cannot be read: " << toString(hasLocation.takeError());
    if (*hasLocation)
      apply(op, op.op->getLoc());
    if (*hasLocation || fields.size() == 1)
      return success();
  }
  // Arm's MLIA reads an object with only a name, so its users write those.
  std::optional<StringRef> name = fields.getString("node_name");
  if (name && !name->empty() && !fields.get("aten_info"))
    op.op->setLoc(getNamedOrigin(context, *name));
  else
    apply(op, events.read(*event, op.op));
  return success();
}

LogicalResult TextReader::read(const ImportedOperator &op) {
  StringRef text = op.locationText.trim();
  if (text.starts_with("{"))
    return readJson(op, text);
  if (text.starts_with("loc("))
    apply(op, parseLocationText(context, text));
  else if (!text.empty())
    op.op->setLoc(getNamedOrigin(context, text));
  return success();
}

void TextReader::warn() const {
  if (numProblems == 0)
    return;
  InFlightDiagnostic warning = emitWarning(UnknownLoc::get(context));
  warning << firstProblem;
  if (numProblems > 1)
    warning << "; so is that of " << numProblems - 1 << " more";
}

LogicalResult etymon::attachImportedOrigins(
    ModuleOp module, ArrayRef<ImportedOperator> operators, StringRef fileName,
    std::optional<llvm::MemoryBufferRef> debugJson, bool isDebugJsonSure) {
  MLIRContext *context = module.getContext();
  uint64_t numBytes = 0;
  for (const ImportedOperator &op : operators)
    numBytes += op.locationText.size();
  if (numBytes > kMaxTextBytes)
    return emitError(UnknownLoc::get(context))
           << fileName << ": its operators have more than "
           << (kMaxTextBytes >> 20) << " MiB of location text";

  TextReader texts(context, fileName);
  for (const ImportedOperator &op : operators) {
    op.op->setLoc(UnknownLoc::get(context));
    if (failed(texts.read(op)))
      return failure();
    if (!getPrimaryOrigin(op.op->getLoc()))
      op.op->setLoc(getNamedOrigin(context, op.output));
  }
  texts.warn();
  return debugJson ? readDebugFile(context, *debugJson, operators, fileName,
                                   isDebugJsonSure)
                   : success();
}

std::vector<std::string> etymon::getLocationTexts(ModuleOp module,
                                                  bool withOrigins) {
  std::vector<std::string> texts;
  DenseSet<Operation *> functions;
  int64_t numEvents = 0;
  for (Operation *op : getTosaOps(module)) {
    bool isFirst =
        functions.insert(op->getParentOfType<FunctionOpInterface>()).second;
    std::optional<json::Value> exact = writeExact(op, isFirst, withOrigins);
    auto addKey = [&](json::OStream &os) {
      if (exact)
        os.attribute(kExactKey, *exact);
    };
    std::string &text = texts.emplace_back();
    if (withOrigins) {
      // The other events have the numbers that they have in debug.json.
      int64_t eventId = hasDebugEvent(op) ? numEvents++ : -1;
      text = formatDebugEvent(op->getLoc(), eventId, addKey);
    } else if (exact) {
      llvm::raw_string_ostream stream(text);
      json::OStream os(stream);
      os.object([&] { addKey(os); });
    }
  }
  return texts;
}
