//===- Pipelines.h - The order of the passes ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_PIPELINES_PIPELINES_H
#define ETYMON_PIPELINES_PIPELINES_H

#include <string>
#include <vector>

namespace mlir {
class DialectRegistry;
class OpPassManager;
} // namespace mlir

namespace etymon {

// All pipelines run on a module.

/// The aten dialect in, valid TOSA with origins out. With a `dumpDir`, each
/// stage is written there. A function with symbolic sizes is lowered for its
/// example shapes. `validates` checks the result against the specification.
void buildCapturePipeline(mlir::OpPassManager &pm,
                          const std::string &dumpDir = "",
                          bool validates = true);

/// Verifies origins and emits debug events; see `etymon-emit-debug-json`.
void buildDebugPipeline(mlir::OpPassManager &pm, const std::string &mode,
                        const std::string &output);

struct CodegenOptions {
  /// Gives each call a kernel of its own, whose ops keep their origins.
  bool debug = false;
  /// Describes the origins in DWARF.
  bool debugInfo = false;
  /// The vector registers to tile for; a zero stands for the host's.
  unsigned vectorBits = 0;
  unsigned vectorRegisters = 0;
  /// The bits of a factor of an integer dot product, or zero for the host's.
  unsigned dotBits = 0;
  /// The function to compile; if empty, `main` or the only public one.
  std::string entry = {};
  /// The program is one of several that differ in their shapes, and share their
  /// prepared weights. Those with the keys `known` are there already.
  bool sharesWeights = false;
  std::vector<std::string> known = {};
};

/// The first half of code generation: TOSA in, kernels in linalg out.
void buildKernelPipeline(mlir::OpPassManager &pm,
                         const CodegenOptions &options);
/// The second half: kernels in, the LLVM dialect out. It needs no weights.
void buildLoopPipeline(mlir::OpPassManager &pm, const CodegenOptions &options);
/// TOSA in, the LLVM dialect out.
void buildCodegenPipeline(mlir::OpPassManager &pm,
                          const CodegenOptions &options);

/// The JIT cuts the same passes in another place. First, TOSA in, calls of
/// kernels out, each with its origins and its buffers.
void buildCallPipeline(mlir::OpPassManager &pm, const CodegenOptions &options);
/// Then the kernels become linalg, and then the LLVM dialect. Only debug info
/// would take locations on to machine code, so without it these passes are not
/// tracked.
void buildLinalgPipeline(mlir::OpPassManager &pm,
                         const CodegenOptions &options);
void buildBodyPipeline(mlir::OpPassManager &pm, const CodegenOptions &options);

/// The py dialect without types in; the snippet dialect out.
void buildPyPipeline(mlir::OpPassManager &pm);
/// The snippet dialect, with func, arith and cf, in; the LLVM dialect out.
void buildSnippetPipeline(mlir::OpPassManager &pm);
/// TOSA and the core dialects in, on any shapes; the LLVM dialect out, as
/// scalar loops for the runtime of snippets. `checks` guards indices and
/// divisors. `frees` frees each tensor's buffer at the end of its block.
void buildCorePipeline(mlir::OpPassManager &pm, bool checks, bool frees);

/// Adds Etymon's dialects, and upstream's with their extensions.
void registerDialects(mlir::DialectRegistry &registry);
/// Makes Etymon's passes and pipelines known by name.
void registerPasses();

} // namespace etymon

#endif // ETYMON_PIPELINES_PIPELINES_H
