//===- Deployment.cpp - Partitions, and the ops between them --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Deployment/Deployment.h"
#include "etymon/Program/Diagnostics.h"
#include "etymon/Target/TosaFlatbuffer.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::deploy;
using llvm::Error;
using llvm::Expected;
namespace fs = llvm::sys::fs;

Expected<FileSlice> FileSlice::getWhole(StringRef path) {
  fs::file_status status;
  if (std::error_code code = fs::status(path, status))
    return llvm::errorCodeToError(code);
  if (!fs::is_regular_file(status))
    return llvm::createStringError("it is not a regular file");
  // The working directory may change before the file is read.
  SmallString<128> absolute = path;
  if (std::error_code code = fs::make_absolute(absolute))
    return llvm::errorCodeToError(code);
  return FileSlice{std::string(absolute), 0, status.getSize(),
                   status.getLastModificationTime()};
}

Expected<std::unique_ptr<llvm::MemoryBuffer>>
FileSlice::read(bool isMapped) const {
  std::optional<FileSlice> now = llvm::expectedToOptional(getWhole(path));
  if (!now || now->modified != modified || now->size < offset + size)
    return llvm::createStringError("'" + path +
                                   "' has changed since it was opened");
  auto buffer = llvm::MemoryBuffer::getFileSlice(path, size, offset,
                                                 /*IsVolatile=*/!isMapped);
  if (!buffer)
    return llvm::createFileError(path, buffer.getError());
  return std::move(*buffer);
}

Expected<std::unique_ptr<Deployment>>
Deployment::load(StringRef path, const DeploymentOptions &options) {
  std::unique_ptr<Deployment> self(new Deployment);
  auto read = [&]() -> Error {
    std::unique_ptr<llvm::MemoryBuffer> bytes;
    if (Error error = FileSlice::getWhole(path).moveInto(self->file))
      return error;
    if (Error error = self->file.read(/*isMapped=*/true).moveInto(bytes))
      return error;
    return readPte(bytes->getBuffer(), options.method).moveInto(self->method);
  };
  if (Error error = read())
    return llvm::createStringError("cannot load '" + path +
                                   "': " + toString(std::move(error)));
  if (Error error = self->makeOutline(options))
    return error;
  return self;
}

Expected<std::unique_ptr<Deployment>> Deployment::wrap(StringRef path) {
  std::unique_ptr<Deployment> self(new Deployment);
  if (Error error = FileSlice::getWhole(path).moveInto(self->file))
    return llvm::createFileError(path, std::move(error));
  self->method.name = "main";
  self->method.delegates.push_back({"TOSABackend", {}, 0, self->file.size});
  self->method.calls.emplace_back().delegate = 0;
  if (Error error = self->makeOutline({}))
    return error;
  return self;
}

FileSlice Deployment::getBlob(const Step &step) const {
  const PteDelegate &delegate = method.delegates[*step.call.delegate];
  return {file.path, delegate.offset, delegate.size, file.modified};
}

Expected<std::unique_ptr<Program>> Deployment::open(const Step &step) const {
  std::unique_ptr<llvm::MemoryBuffer> bytes, events;
  if (Error error = step.tosa->file.read().moveInto(bytes))
    return error;
  if (step.tosa->debugJson)
    if (Error error = step.tosa->debugJson->read().moveInto(events))
      return error;
  return Program::build(
      [&](MLIRContext &context) -> Expected<OwningOpRef<ModuleOp>> {
        OwningOpRef<ModuleOp> module;
        // Its warnings were given when the deployment was loaded.
        std::vector<std::string> known;
        auto import = [&] {
          module = importTosa(&context, *bytes,
                              events ? std::optional(events->getMemBufferRef())
                                     : std::nullopt,
                              {/*isDebugJsonSure=*/true});
          return success(!!module);
        };
        if (Error error = collectErrors(context, import, &known))
          return error;
        return module;
      });
}
