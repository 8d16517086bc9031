//===- Reader.cpp - Modules from untrusted files --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Program/Reader.h"

#include "Buffer.h"
#include "Obstacles.h"
#include "WeightStore.h"
#include "etymon/Codegen/Abi.h"
#include "etymon/Program/Diagnostics.h"
#include "etymon/Provenance/Locations.h"
#include "etymon/Support/Bytecode.h"
#include "etymon/Support/MlirLexer.h"
#include "etymon/Support/Opaque.h"
#include "etymon/Support/Text.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/SourceMgr.h"

#include <unistd.h>

using namespace mlir;
using namespace etymon;

namespace fs = llvm::sys::fs;

namespace {
/// The bytes of a file, which `Owner` holds.
template <typename Owner>
class FileContents : public llvm::MemoryBuffer {
public:
  FileContents(StringRef path, StringRef bytes, Owner owner)
      : path(path), owner(std::move(owner)) {
    init(bytes.begin(), bytes.end(), /*RequiresNullTerminator=*/false);
  }
  StringRef getBufferIdentifier() const override { return path; }
  BufferKind getBufferKind() const override { return MemoryBuffer_Malloc; }

private:
  std::string path;
  Owner owner;
};
} // namespace

static llvm::Error readPiece(fs::file_t file, uint64_t offset,
                             MutableArrayRef<char> piece) {
  for (size_t done = 0, count = 0; done < piece.size(); done += count) {
    if (llvm::Error error =
            fs::readNativeFileSlice(file, piece.drop_front(done), offset + done)
                .moveInto(count))
      return error;
    if (!count)
      return llvm::createStringError("it was cut short while it was read");
  }
  return llvm::Error::success();
}

static bool holdsBytecode(fs::file_t file) {
  std::array<char, 4> magic;
  return !llvm::errorToBool(readPiece(file, 0, magic)) &&
         isBytecode({{magic.data(), magic.size()}, ""});
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
etymon::readFile(StringRef path, std::shared_ptr<WeightStore> *store) {
  // A pipe has no size, and LLVM knows what to say of anything else.
  fs::file_status status;
  if (fs::status(path, status) || !fs::is_regular_file(status) ||
      !status.getSize())
    return llvm::errorOrToExpected(llvm::MemoryBuffer::getFile(path));
  fs::file_t file = fs::kInvalidFile;
  if (llvm::Error error = fs::openNativeFileForRead(path).moveInto(file))
    return error;
  llvm::scope_exit close([&] { ::close(file); });
  // A save may have put another file in its place by now.
  if (std::error_code error = fs::status(file, status))
    return llvm::errorCodeToError(error);
  size_t size = status.getSize();

  if (store && size >= WeightStore::kMinFileSize && holdsBytecode(file)) {
    auto source = [&](uint64_t offset, MutableArrayRef<char> piece) {
      return readPiece(file, offset, piece);
    };
    if (llvm::Error error = WeightStore::create(size, source).moveInto(*store))
      return error;
    return std::make_unique<FileContents<std::shared_ptr<WeightStore>>>(
        path, StringRef((*store)->data(), size), *store);
  }

  Buffer buffer;
  if (llvm::Error error = Buffer::allocate(int64_t(size) + 1).moveInto(buffer))
    return error;
  char *start = buffer.data();
  if (llvm::Error error = readPiece(file, 0, {start, size}))
    return error;
  // The parser of text stops at this.
  start[size] = '\0';
  return std::make_unique<FileContents<Buffer>>(path, StringRef(start, size),
                                                std::move(buffer));
}

/// MLIR's parser recurses at each bracket, and would overflow the stack.
static llvm::Error checkNesting(StringRef text) {
  size_t depth = 0;
  for (MlirLexer lexer(text); !lexer.atEnd();) {
    MlirLexer::Token token = lexer.take();
    depth -= depth > 0 && token.isOneOf(")]}>");
    if (token.isOneOf("([{<") && ++depth > kMaxBracketDepth)
      return llvm::createStringError("line " + Twine(token.line) +
                                     ": brackets are nested more than " +
                                     Twine(kMaxBracketDepth) + " deep");
  }
  return llvm::Error::success();
}

static LogicalResult checkWeight(Operation *op, DenseResourceElementsAttr attr,
                                 bool requireData) {
  DenseResourceElementsHandle handle = attr.getRawHandle();
  if (!handle.getBlob()) {
    if (!requireData)
      return success();
    return emitError(op->getLoc())
           << "the data of weight '" << handle.getKey() << "' is missing: the "
           << "file was cut short, or printed without its resources";
  }
  // Other element types are refused when the program is lowered.
  ShapedType type = attr.getType();
  size_t size = handle.getBlob()->getData().size();
  if (!type.hasStaticShape() || !type.getElementType().isIntOrFloat() ||
      (type.getElementType().isInteger(4) && size > 0) ||
      int64_t(size) == getByteSize(type))
    return success();
  return emitError(op->getLoc())
         << "weight '" << handle.getKey() << "' has " << size << " bytes, but "
         << type << " needs " << getByteSize(type);
}

/// TOSA's verifiers crash on a zero point that is a resource, so a resource of
/// one element that is used directly becomes a dense constant.
static LogicalResult inlineLoneResources(ModuleOp module) {
  WalkResult result = module.walk([](tosa::ConstOp op) {
    auto attr = dyn_cast_if_present<DenseResourceElementsAttr>(
        op.getProperties().getValues());
    if (!attr || !attr.getType().hasStaticShape() || attr.size() != 1 ||
        !attr.getType().getElementType().isIntOrFloat() ||
        llvm::all_of(op->getUsers(),
                     llvm::IsaPred<tosa::IdentityOp, func::ReturnOp>))
      return WalkResult::advance();
    if (failed(checkWeight(op, attr, /*requireData=*/true)))
      return WalkResult::interrupt();
    ShapedType type = attr.getType();
    op.setValuesAttr(
        type.getElementType().isInteger(1)
            ? DenseElementsAttr::get(type, attr.getData().front() != 0)
            : DenseElementsAttr::getFromRawBuffer(type, attr.getData()));
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

/// A dialect's verifier refuses the ops that a later release has added to it.
static void hideUnknownOps(ModuleOp module) {
  module.walk([](Operation *op) {
    if (!op->isRegistered() && op->getDialect())
      makeOpaque(op, "MLIR 22 does not have this op");
  });
}

/// LLVM 21 writes the enums of TOSA 1.0 as strings, which MLIR 22 refuses or,
/// if there is a default, drops. Returns the text with today's, if it has such.
static std::optional<std::string> respellEnums(StringRef text) {
  std::string respelled;
  const char *copied = text.begin();
  bool isInTosaOp = false;
  for (MlirLexer lexer(text); !lexer.atEnd();) {
    StringRef key = lexer.take().text;
    isInTosaOp =
        key.ltrim('"').starts_with("tosa.") || (isInTosaOp && key != "->");
    if (!isInTosaOp || !key.ends_with("mode") || !lexer.takeIf("=") ||
        lexer.peek().kind != MlirLexer::Kind::String)
      continue;
    StringRef string = lexer.peek().text, value = string.trim('"');
    if (!(key == "mode" && tosa::symbolizeResizeMode(value)) &&
        !(key == "nan_mode" && tosa::symbolizeNanPropagationMode(value)) &&
        !(key == "rounding_mode" && tosa::symbolizeRoundingMode(value)))
      continue;
    respelled.append(std::exchange(copied, string.end()), string.begin());
    respelled +=
        ("#tosa." + (key == "mode" ? "resize_mode" : key) + "<" + value + ">")
            .str();
  }
  if (respelled.empty())
    return std::nullopt;
  return respelled.append(copied, text.end());
}

static llvm::Error prepareText(std::unique_ptr<llvm::MemoryBuffer> &buffer) {
  std::string storage;
  StringRef text;
  if (llvm::Error error =
          decodeText(buffer->getBuffer(), storage).moveInto(text))
    return error;
  if (text.take_front(4096).contains('\0'))
    return llvm::createStringError("it is neither MLIR text nor bytecode");
  std::optional<std::string> respelled = respellEnums(text);
  if (respelled)
    text = *respelled;
  if (text.data() != buffer->getBufferStart())
    buffer = llvm::MemoryBuffer::getMemBufferCopy(
        text, buffer->getBufferIdentifier());
  return checkNesting(buffer->getBuffer());
}

static llvm::Expected<OwningOpRef<ModuleOp>>
buildChecked(MLIRContext &context, const ScannedText &text, StringRef file) {
  OwningOpRef<ModuleOp> module;
  if (llvm::Error error =
          buildOpaqueModule(&context, text, file).moveInto(module))
    return error;
  if (llvm::Error error = collectErrors(context, [&] {
        return success(succeeded(verifyLocations(*module)) &&
                       succeeded(verify(*module)));
      }))
    return error;
  return module;
}

/// Scans text that MLIR refused with `error`, if that is not the text's fault.
static llvm::Expected<OwningOpRef<ModuleOp>>
scanModule(MLIRContext &context, llvm::MemoryBufferRef buffer,
           llvm::Error error, std::string *obstacle) {
  StringRef file = buffer.getBufferIdentifier();
  std::optional<ScannedText> text =
      llvm::expectedToOptional(scanText(buffer.getBuffer()));
  std::optional<std::string> found =
      text ? findObstacle(context, *text, file) : std::nullopt;
  if (!text || !found)
    return error;
  consumeError(std::move(error));
  if (!obstacle)
    return llvm::createStringError(*found);
  *obstacle = *found;
  return buildChecked(context, *text, file);
}

llvm::Expected<OwningOpRef<ModuleOp>>
etymon::readModule(MLIRContext &context,
                   std::unique_ptr<llvm::MemoryBuffer> buffer,
                   const ReadOptions &options) {
  bool isText = !isBytecode(*buffer);
  auto evict = [&] {
    if (options.store)
      options.store->evict();
  };
  if (llvm::Error error = isText ? prepareText(buffer)
                                 : checkBytecode(buffer->getBuffer(), evict))
    return error;
  llvm::MemoryBufferRef bytes = *buffer;
  if (isText && options.obstacle && options.scansOthers)
    if (auto text = llvm::expectedToOptional(scanText(bytes.getBuffer()));
        text && isForeign(context, *text)) {
      *options.obstacle = "the file was opened only to be queried";
      return buildChecked(context, *text, bytes.getBufferIdentifier());
    }
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(std::move(buffer), llvm::SMLoc());
  context.allowUnregisteredDialects();
  OwningOpRef<ModuleOp> module;
  llvm::Error error = collectErrors(context, [&] {
    // The verifier's errors print locations, so those are checked first.
    module = parseSourceFile<ModuleOp>(
        sources, ParserConfig(&context, /*verifyAfterParse=*/false));
    if (!module || failed(verifyLocations(*module)) ||
        failed(inlineLoneResources(*module)))
      return failure();
    hideUnknownOps(*module);
    return verify(*module);
  });
  if (!error)
    return module;
  if (!isText)
    return error;
  return scanModule(context, bytes, std::move(error), options.obstacle);
}

llvm::Error etymon::checkWeights(ModuleOp module, bool requireData) {
  return collectErrors(*module.getContext(), [&] {
    WalkResult result = module.walk([&](Operation *op) {
      for (NamedAttribute field : op->getAttrDictionary())
        if (auto attr = dyn_cast<DenseResourceElementsAttr>(field.getValue()))
          if (failed(checkWeight(op, attr, requireData)))
            return WalkResult::interrupt();
      return WalkResult::advance();
    });
    return failure(result.wasInterrupted());
  });
}
