//===- FuzzPte.cpp - Fuzz the readers of .pte files and ETDumps -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Deployment/Deployment.h"
#include "etymon/Deployment/EtDump.h"
#include "etymon/Support/OutputFile.h"
#include "llvm/Support/FileUtilities.h"

using namespace llvm;
using namespace etymon;
using namespace etymon::deploy;

static void require(bool condition, const char *promise) {
  if (!condition)
    report_fatal_error(promise);
}

/// A file is either refused with an error, or has blobs that lie inside it, and
/// an outline that can be listed. The same bytes also serve as an ETDump.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  StringRef input(reinterpret_cast<const char *>(data), size);
  PteMethod timed;
  for (int32_t instruction : seq(8))
    timed.calls.push_back(
        {instruction,
         "aten.atan2.out",
         instruction % 2 ? std::nullopt : std::optional<size_t>(0),
         {},
         0,
         {}});
  consumeError(readEtDump(input, timed).takeError());

  std::optional<PteMethod> method = expectedToOptional(readPte(input, ""));
  if (!method)
    return 0;
  for (const PteDelegate &delegate : method->delegates)
    require(!delegate.size || delegate.offset + delegate.size <= size,
            "a blob lies in the file");

  SmallString<128> path;
  require(!sys::fs::createTemporaryFile("etymon-fuzz", "pte", path),
          "there is a temporary file");
  FileRemover remover(path);
  cantFail(writeFiles({{path, input}}));
  std::unique_ptr<Deployment> deployment = cantFail(Deployment::load(path, {}));
  require(deployment->getSteps().size() == method->calls.size(),
          "each call is a step");
  cantFail(deployment->getOutline().list(/*atenStage=*/false));
  measureOps(deployment->getOutline().getOps());
  return 0;
}
