//===- Snippet.h - A compiled snippet -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_PROGRAM_SNIPPET_H
#define ETYMON_PROGRAM_SNIPPET_H

#include "etymon/Cache/Cache.h"
#include "etymon/Jit/Jit.h"
#include "llvm/ADT/SmallVector.h"

#include <optional>

namespace etymon {

class ArrayKernel;

/// The name of the user's MLIR in errors.
constexpr llvm::StringLiteral kForeignFile = "<mlir>";

/// What a front end makes of a snippet.
struct SnippetSource {
  /// MLIR in the snippet, func, arith, cf and LLVM dialects. It defines
  /// `etymon_main`, which takes a pointer to words: inputs, then results.
  std::string text;
  /// MLIR of the user's, if any. `text` calls its entry as `kForeignEntry`.
  std::string foreign;
  /// Whether the user's MLIR gets checks of indices and divisors.
  bool checkForeign = true;
  /// Kept with the code, for the front end.
  std::string notes;
};

constexpr llvm::StringLiteral kForeignEntry = "etymon_foreign";

/// An argument or a result of a function of the user's.
struct ForeignValue {
  enum class Kind : uint8_t { Scalar, Tensor, MemRef };

  /// Without the '%'; empty for a result.
  std::string name;
  Kind kind;
  /// The type of the scalar or of an element, as MLIR writes it.
  std::string element;
  /// A dynamic size or stride is empty. Only a layout gives strides.
  std::vector<std::optional<int64_t>> shape, strides;
  unsigned line, column;
  /// Whether it is a memref that the function may write to.
  bool isWritten = false;
};

struct ForeignFunction {
  /// Parses MLIR, and describes `main` or the only public function.
  static llvm::Expected<ForeignFunction> read(llvm::StringRef text);

  std::vector<ForeignValue> arguments, results;
  /// Whether it is TOSA for the codegen pipeline, to be run as a kernel.
  bool isKernel;
};

/// Machine code for a snippet, and the TOSA functions that it calls. All
/// methods but `setKernels` may be called from several threads at once.
class Snippet {
public:
  /// Takes the code from the cache, or compiles what `generate` gives.
  /// `identity` must cover all that this depends on.
  static llvm::Expected<std::unique_ptr<Snippet>>
  create(llvm::StringRef identity, const cache::Options &options,
         llvm::function_ref<llvm::Expected<SnippetSource>()> generate);
  ~Snippet();

  llvm::StringRef getNotes() const { return notes; }
  Jit::EntryPoint getEntry() const { return entry; }

  /// Each is a module of TOSA whose entry may have dynamic shapes.
  void setKernels(llvm::ArrayRef<std::string> modules);
  /// `operands` are the numbers of inputs and of outputs, and then the address,
  /// the rank and the sizes of each, dense and row-major. The kernel is
  /// compiled for each new set of shapes. Returns false, and does nothing, once
  /// it has had too many.
  llvm::Expected<bool> runKernel(size_t kernel, const int64_t *operands) const;

private:
  Snippet();

  std::unique_ptr<Jit> jit;
  Jit::EntryPoint entry = nullptr;
  std::string notes;
  cache::Options options;
  std::vector<std::unique_ptr<ArrayKernel>> kernels;
};

} // namespace etymon

#endif // ETYMON_PROGRAM_SNIPPET_H
