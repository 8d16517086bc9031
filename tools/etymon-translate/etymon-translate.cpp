//===- etymon-translate.cpp - Between MLIR and TOSA files -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Pipelines/Pipelines.h"
#include "etymon/Program/Reader.h"
#include "etymon/Provenance/Locations.h"
#include "etymon/Support/Opaque.h"
#include "etymon/Support/OutputFile.h"
#include "etymon/Target/TosaFlatbuffer.h"
#include "mlir/IR/DialectRegistry.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Process.h"

using namespace llvm;

namespace {
enum class Direction : uint8_t { Import, Export };
} // namespace

static cl::OptionCategory category("etymon-translate options");
static cl::opt<Direction> direction(
    cl::desc("What to do:"), cl::Required, cl::cat(category),
    cl::values(clEnumValN(Direction::Import, "import-tosa",
                          "Read a TOSA flatbuffer and print it as MLIR"),
               clEnumValN(Direction::Export, "export-tosa",
                          "Read MLIR and write a flatbuffer of TOSA 1.0")));
static cl::opt<std::string> inputFile(cl::Positional, cl::desc("<input file>"),
                                      cl::init("-"), cl::cat(category));
static cl::opt<std::string> outputFile("o", cl::value_desc("file"),
                                       cl::desc("The output file"),
                                       cl::init("-"), cl::cat(category));
static cl::opt<std::string> debugFile(
    "debug-json", cl::value_desc("file"), cl::cat(category),
    cl::desc("Keep origins in this file instead of the location text"));
static cl::opt<bool>
    narrowInt64("narrow-int64", cl::cat(category),
                cl::desc("Export int64, which TOSA 1.0 lacks, as int32"));
static cl::opt<bool>
    printLocations("locations", cl::init(true), cl::cat(category),
                   cl::desc("Print locations (default: true)"));

namespace {
/// The error of a step whose diagnostics have been printed.
struct Diagnosed : ErrorInfo<Diagnosed, ECError> {
  static char ID; // NOLINT(readability-identifier-naming): LLVM's RTTI.
};
} // namespace
char Diagnosed::ID;

static void printDiagnostic(mlir::Diagnostic &diagnostic) {
  auto place = diagnostic.getLocation()->findInstanceOf<mlir::FileLineColLoc>();
  errs() << (place ? place.getFilename().getValue() : "etymon-translate");
  if (place && place.getLine())
    errs() << ':' << place.getLine();
  if (place && place.getColumn())
    errs() << ':' << place.getColumn();
  bool isError = diagnostic.getSeverity() == mlir::DiagnosticSeverity::Error;
  errs() << (isError ? ": error: " : ": warning: ") << diagnostic << '\n';
}

static Expected<std::unique_ptr<MemoryBuffer>> readFile(StringRef path) {
  auto buffer = MemoryBuffer::getFileOrSTDIN(path);
  if (!buffer)
    return createStringError("cannot read '" + path +
                             "': " + buffer.getError().message());
  return std::move(*buffer);
}

static Error runImport(mlir::MLIRContext &context, const MemoryBuffer &input) {
  std::unique_ptr<MemoryBuffer> debug;
  if (!debugFile.empty())
    if (Error error = readFile(debugFile).moveInto(debug))
      return error;
  mlir::OwningOpRef<mlir::ModuleOp> module = etymon::importTosa(
      &context, input,
      debug ? std::optional(debug->getMemBufferRef()) : std::nullopt);
  if (!module)
    return make_error<Diagnosed>();
  module->walk([](mlir::Operation *op) {
    if (StringRef reason = etymon::getOpaqueReason(op); !reason.empty())
      mlir::emitWarning(etymon::getSourceLocation(op->getLoc()))
          << "'" << etymon::getOpName(op)
          << "' is kept as an opaque op: " << reason;
  });
  return etymon::writeFile(outputFile, [&](raw_ostream &os) {
    module->print(os, mlir::OpPrintingFlags().enableDebugInfo(printLocations));
    return Error::success();
  });
}

static Error runExport(mlir::MLIRContext &context,
                       std::unique_ptr<MemoryBuffer> input) {
  if (input->getBuffer().substr(4).starts_with("TOSA"))
    return createStringError("'" + inputFile + "' is a TOSA flatbuffer " +
                             "already; --import-tosa reads it");
  mlir::OwningOpRef<mlir::ModuleOp> module;
  if (Error error =
          etymon::readModule(context, std::move(input)).moveInto(module))
    return createStringError("cannot read '" + inputFile +
                             "': " + toString(std::move(error)));
  std::string bytes, json;
  raw_string_ostream byteStream(bytes), jsonStream(json);
  if (failed(etymon::exportTosa(
          *module, byteStream,
          {debugFile.empty() ? nullptr : &jsonStream, narrowInt64})))
    return make_error<Diagnosed>();
  SmallVector<etymon::FileBytes, 2> files = {{outputFile, bytes}};
  if (!debugFile.empty())
    files.push_back({debugFile, json});
  return etymon::writeFiles(files);
}

static Error checkOptions() {
  bool isImport = direction == Direction::Import;
  if (debugFile.getNumOccurrences() && debugFile.empty())
    return createStringError("--debug-json needs the name of a file");
  if (debugFile == (isImport ? inputFile : outputFile).getValue())
    return createStringError(
        "--debug-json needs a file other than the flatbuffer");
  if (isImport && narrowInt64)
    return createStringError("--narrow-int64 is for --export-tosa");
  if (!isImport && outputFile == "-" && sys::Process::StandardOutIsDisplayed())
    return createStringError("a flatbuffer is not text; name a file with -o");
  return Error::success();
}

static Error run() {
  if (Error error = checkOptions())
    return error;
  if (inputFile == "-" && sys::Process::StandardInIsUserInput())
    errs() << "(reading the standard input)\n";
  std::unique_ptr<MemoryBuffer> input;
  if (Error error = readFile(inputFile).moveInto(input))
    return error;
  mlir::DialectRegistry registry;
  etymon::registerDialects(registry);
  mlir::MLIRContext context(registry, mlir::MLIRContext::Threading::DISABLED);
  mlir::ScopedDiagnosticHandler handler(&context, printDiagnostic);
  return direction == Direction::Import ? runImport(context, *input)
                                        : runExport(context, std::move(input));
}

int main(int argc, char **argv) {
  InitLLVM init(argc, argv);
  cl::HideUnrelatedOptions(category);
  cl::ParseCommandLineOptions(argc, argv,
                              "Etymon: between MLIR and TOSA flatbuffers\n");
  Error error = run();
  if (!error)
    return EXIT_SUCCESS;
  handleAllErrors(
      std::move(error), [](const Diagnosed &) {},
      [](const ErrorInfoBase &cause) {
        errs() << "etymon-translate: error: " << cause.message() << '\n';
      });
  return EXIT_FAILURE;
}
