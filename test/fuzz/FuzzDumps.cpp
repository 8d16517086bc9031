//===- FuzzDumps.cpp - Any bytes as dumps, a baseline or a table ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Provenance/Dumps.h"
#include "etymon/Provenance/ShortLocations.h"
#include "etymon/Support/OutputFile.h"
#include "mlir/IR/MLIRContext.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"

using namespace llvm;
using namespace etymon;

static std::string makeFile() {
  SmallString<128> path;
  cantFail(errorCodeToError(sys::fs::createTemporaryFile("fuzz", "log", path)));
  return path.str().str();
}

/// Any bytes are refused, or give a report that is its own baseline.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const std::string path = makeFile();
  static const FileRemover remover(path);
  StringRef bytes(reinterpret_cast<const char *>(data), size);
  cantFail(writeFiles({{path, bytes}}));

  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  consumeError(ShortLocations::read(&context, path).takeError());
  Audit audit;
  consumeError(audit.readBaseline(path));
  if (errorToBool(auditDumps({{path}}, audit)))
    return 0;
  audit.printSummary(nulls(), /*listsAll=*/true);
  OriginQuery query;
  query.setNode("a");
  consumeError(followOrigins({{path}}, query).takeError());

  cantFail(audit.save(path));
  if (errorToBool(audit.readBaseline(path)) || !audit.isClean())
    std::abort();
  return 0;
}
