//===- Registration.cpp - Dialects and passes by name ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Codegen/Passes.h"
#include "etymon/Conversion/Passes.h"
#include "etymon/Dialect/Aten/Aten.h"
#include "etymon/Pipelines/Pipelines.h"
#include "etymon/Provenance/Passes.h"
#include "etymon/Quantization/Passes.h"
#include "etymon/Snippet/Passes.h"
#include "etymon/Snippet/Py.h"
#include "etymon/Snippet/Snippet.h"
#include "etymon/Target/Passes.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;
using namespace etymon;
using llvm::cl::desc;
using llvm::cl::init;

namespace {
struct CaptureFlags : PassPipelineOptions<CaptureFlags> {
  Option<std::string> dumpDir{*this, "dump-dir",
                              desc("Write each stage here, numbered")};
};

struct DebugFlags : PassPipelineOptions<DebugFlags> {
  Option<std::string> mode{
      *this, "mode", init("json"),
      desc("'json' writes a file; 'tosa' puts each event on its op")};
  Option<std::string> output{*this, "output", init("debug.json"),
                             desc("The file, or '-' for the standard output")};
};

struct CodegenFlags : PassPipelineOptions<CodegenFlags> {
  Option<bool> debug{
      *this, "debug", init(false),
      desc("Do not share kernels, so that their code has Python lines too")};
  Option<unsigned> vectorBits{
      *this, "vector-bits", init(0),
      desc("The width of a vector register (default: the host's)")};
  Option<unsigned> vectorRegisters{
      *this, "vector-registers", init(0),
      desc("The number of vector registers (default: the host's)")};
  Option<unsigned> dotBits{*this, "dot-bits", init(0),
                           desc("The bits of a factor of an integer dot "
                                "product, 8 or 16 (default: the host's)")};
  Option<std::string> entry{
      *this, "entry",
      desc("The function to compile (default: main, or the only public one)")};
};
} // namespace

void etymon::registerDialects(DialectRegistry &registry) {
  registry.insert<aten::AtenDialect, py::PyDialect, snippet::SnippetDialect>();
  registerAllDialects(registry);
  registerAllExtensions(registry);
}

void etymon::registerPasses() {
  registerCodegenPasses();
  registerConversionPasses();
  registerProvenancePasses();
  registerQuantizationPasses();
  registerSnippetPasses();
  registerTargetPasses();
  PassPipelineRegistration<>("etymon-snippet-pipeline",
                             "Lower a snippet to the LLVM dialect",
                             [](OpPassManager &pm) {
                               buildPyPipeline(pm);
                               buildSnippetPipeline(pm);
                             });
  PassPipelineRegistration<CaptureFlags>(
      "etymon-capture-pipeline",
      "Lower the aten dialect to valid TOSA with origins",
      [](OpPassManager &pm, const CaptureFlags &flags) {
        buildCapturePipeline(pm, flags.dumpDir);
      });
  PassPipelineRegistration<DebugFlags>(
      "etymon-debug-pipeline", "Verify origins and emit debug events",
      [](OpPassManager &pm, const DebugFlags &flags) {
        buildDebugPipeline(pm, flags.mode, flags.output);
      });
  PassPipelineRegistration<CodegenFlags>(
      "etymon-codegen-pipeline",
      "Lower TOSA to the LLVM dialect, with debug info",
      [](OpPassManager &pm, const CodegenFlags &flags) {
        buildCodegenPipeline(pm, {flags.debug, /*debugInfo=*/true,
                                  flags.vectorBits, flags.vectorRegisters,
                                  flags.dotBits, flags.entry});
      });
}
