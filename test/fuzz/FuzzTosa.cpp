//===- FuzzTosa.cpp - Fuzz the reader of TOSA flatbuffers -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Target/TosaFlatbuffer.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/xxhash.h"

#include <random>

using namespace mlir;

extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t maxSize);

/// Upstream's verifiers are not instrumented, so nothing leads the fuzzer to
/// the numbers that upset them. Sizes, ranks, axes, types and opcodes are all
/// aligned words, and changing those keeps the file whole.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size,
                                          size_t maxSize, unsigned seed) {
  std::minstd_rand random(seed);
  if (size < sizeof(int32_t) || random() % 3 == 0)
    return LLVMFuzzerMutate(data, size, maxSize);
  constexpr int32_t kEdges[] = {-2, -1, 0, 1, INT32_MAX, INT32_MIN};
  constexpr uint32_t kRanges[] = {6, 20, 100};
  uint8_t *word = data + random() % (size / sizeof(int32_t)) * sizeof(int32_t);
  llvm::support::endian::write32le(
      word, random() % 3 == 0
                ? kEdges[random() % std::size(kEdges)]
                : random() % kRanges[random() % std::size(kRanges)]);
  return size;
}

static void require(bool condition, const char *promise) {
  if (!condition)
    llvm::report_fatal_error(promise);
}

/// A file is either refused with an error or becomes a module. That can be
/// printed, and if it can be exported, the result can be imported.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  // A context never frees its attributes, so none serves for long.
  static std::unique_ptr<MLIRContext> context;
  static unsigned runs = 0;
  if (runs++ % 1000 == 0)
    context = std::make_unique<MLIRContext>(MLIRContext::Threading::DISABLED);

  bool hasError = false;
  ScopedDiagnosticHandler handler(context.get(), [&](Diagnostic &diagnostic) {
    hasError |= diagnostic.getSeverity() == DiagnosticSeverity::Error;
  });
  StringRef input(reinterpret_cast<const char *>(data), size);
  OwningOpRef<ModuleOp> module =
      etymon::importTosa(context.get(), {input, "in.tosa"});
  require(hasError == !module, "there is either a module or an error");
  if (!module)
    return 0;
  module->print(llvm::nulls(),
                OpPrintingFlags().enableDebugInfo().assumeVerified());

  // Exporting is slow, as upstream's validation builds its tables anew.
  if (llvm::xxh3_64bits(input) % 16 != 0)
    return 0;
  std::string bytes;
  llvm::raw_string_ostream os(bytes);
  if (succeeded(
          etymon::exportTosa(*module, os, {nullptr, /*narrowInt64=*/true})))
    require(bool(etymon::importTosa(context.get(), {bytes, "again.tosa"})),
            "an exported file is imported");
  return 0;
}
