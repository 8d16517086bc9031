//===- etymon-opt.cpp - mlir-opt with Etymon's passes ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Registration.h"
#include "etymon/Provenance/Audit.h"
#include "etymon/Provenance/Tracking.h"
#include "etymon/Support/Bytecode.h"
#include "etymon/Support/OutputFile.h"
#include "etymon/Support/Text.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Process.h"

using namespace llvm;

static cl::opt<bool>
    track("etymon-track",
          cl::desc("Keep origins through every pass of the run"));
static cl::opt<bool>
    trace("etymon-track-trace",
          cl::desc("Track, and print why each origin went where it did"));
static cl::opt<std::string>
    auditFile("etymon-audit", cl::value_desc("file"),
              cl::desc("Write what each pass lost to this file as JSON, and "
                       "print a summary"));
static cl::opt<bool>
    isStrict("etymon-audit-strict",
             cl::desc("Audit the run, and fail if a pass loses an origin or "
                      "leaves an op without one"));
static cl::opt<std::string> baseline(
    "etymon-audit-baseline", cl::value_desc("file"),
    cl::desc("Audit the run, and fail on a finding that this report lacks"));
static cl::opt<bool> listsAll(
    "etymon-audit-all",
    cl::desc("Audit the run, and list every finding and the dead origins"));

static bool report(Error error) {
  if (!error)
    return true;
  errs() << "etymon-opt: error: " << toString(std::move(error)) << '\n';
  return false;
}

/// Runs mlir-opt from `inputFile` to `outputFile`.
static bool run(StringRef inputFile, StringRef outputFile,
                mlir::DialectRegistry &registry,
                const mlir::MlirOptMainConfig &config) {
  if (inputFile == "-" && sys::Process::StandardInIsUserInput())
    errs() << "(reading the standard input)\n";
  std::string message;
  std::unique_ptr<MemoryBuffer> input =
      mlir::openInputFile(inputFile, &message);
  if (!input)
    return report(createStringError(message));
  if (Error error = etymon::checkBytecode(input->getBuffer()))
    return report(createFileError(inputFile, std::move(error)));
  std::string storage;
  StringRef text;
  if (Error error =
          etymon::decodeText(input->getBuffer(), storage).moveInto(text))
    return report(createFileError(inputFile, std::move(error)));
  if (text.data() != input->getBufferStart())
    input = MemoryBuffer::getMemBufferCopy(text, input->getBufferIdentifier());

  bool isDiagnosed = false;
  Error error = etymon::writeFile(outputFile, [&](raw_ostream &os) -> Error {
    isDiagnosed = failed(MlirOptMain(os, std::move(input), registry, config));
    return isDiagnosed ? createStringError("the run failed") : Error::success();
  });
  if (!isDiagnosed)
    return report(std::move(error));
  consumeError(std::move(error));
  return false;
}

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  etymon::registerEverything(registry);
  auto [inputFile, outputFile] = mlir::registerAndParseCLIOptions(
      argc, argv, "Etymon: provenance from PyTorch through TOSA\n", registry);
  auto stock = mlir::MlirOptMainConfig::createFromCLOptions();
  if (stock.shouldShowDialects() || stock.shouldListPasses())
    return mlir::asMainReturnCode(
        MlirOptMain(argc, argv, inputFile, outputFile, registry));

  InitLLVM init(argc, argv);
  bool hasAuditFile = auditFile.getNumOccurrences() > 0;
  if (hasAuditFile && auditFile.empty())
    return !report(
        createStringError("--etymon-audit needs the name of a file"));
  bool hasBaseline = baseline.getNumOccurrences() > 0, isAudited = false;
  etymon::Audit audit;
  if (hasBaseline && !report(audit.readBaseline(baseline)))
    return EXIT_FAILURE;
  mlir::MlirOptMainConfig config = stock;
  config.setPassPipelineSetupFn([&](mlir::PassManager &pm) {
    if (failed(stock.setupPassPipeline(pm)))
      return failure();
    etymon::observeActions(*pm.getContext());
    isAudited = hasAuditFile || isStrict || hasBaseline || listsAll;
    if (isAudited)
      audit.watch(pm);
    if (track || trace)
      etymon::enableTracking(pm, {trace ? &errs() : nullptr});
    return success();
  });

  bool ok = run(inputFile, outputFile, registry, config);
  if (isAudited) {
    audit.printSummary(errs(), listsAll);
    ok &= !hasAuditFile || report(audit.save(auditFile));
    ok &= !(isStrict || hasBaseline) || audit.isClean();
  }
  return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
