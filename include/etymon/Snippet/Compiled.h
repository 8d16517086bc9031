//===- Compiled.h - A compiled snippet ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_SNIPPET_COMPILED_H
#define ETYMON_SNIPPET_COMPILED_H

#include "etymon/Cache/Cache.h"
#include "etymon/Jit/Jit.h"

namespace etymon {

class ArrayKernel;

/// The name of the user's MLIR in errors.
constexpr llvm::StringLiteral kForeignFile = "<mlir>";

/// What a front end makes of a snippet.
struct SnippetSource {
  /// A module of the py dialect, without types.
  std::string text;
  /// MLIR of the user's, if any, which `text` calls.
  std::string foreign;
  /// Whether the user's MLIR gets checks of indices and divisors.
  bool checkForeign = true;
};

/// Returns what `etymon-lower-py` makes of `text`, with its locations, and its
/// notes as JSON.
llvm::Expected<std::pair<std::string, std::string>>
showSnippet(llvm::StringRef text);

/// An argument or a result of a function of the user's.
struct ForeignValue {
  /// Without the '%'; empty for a result.
  std::string name;
  /// As MLIR writes it.
  std::string type;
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

/// Machine code for a snippet, and the TOSA functions that it calls. Several
/// threads may use it at once.
class Snippet {
public:
  /// Takes the code from the cache, or compiles what `generate` gives.
  /// `identity` must cover all that this depends on.
  static llvm::Expected<std::unique_ptr<Snippet>>
  create(llvm::StringRef identity, const cache::Options &options,
         llvm::function_ref<llvm::Expected<SnippetSource>()> generate);
  ~Snippet();

  /// The `snippet.notes` of its module, as JSON.
  llvm::StringRef getNotes() const { return notes; }
  Jit::EntryPoint getEntry() const { return entry; }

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
  std::vector<std::unique_ptr<ArrayKernel>> kernels;
};

} // namespace etymon

#endif // ETYMON_SNIPPET_COMPILED_H
