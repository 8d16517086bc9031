//===- Scanner.h - The ops in MLIR text of any dialect --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_PROVENANCE_DUMPS_SCANNER_H
#define ETYMON_PROVENANCE_DUMPS_SCANNER_H

// MLIR's parser needs an op's dialect to read its custom syntax. The scanner
// needs only what all dialects share: an op starts a line, with its results or
// its name, values start with `%`, and the location comes last.
//
//   %sum = npu.add %a, %b {fast} : tensor<4xf32> loc("net.py":7:0)
//   ^^^^   ^^^^^^^ ^^  ^^          ^^^^^^^^^^^^^ ^^^^^^^^^^^^^^^^^
//   result name    operands        types         location

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

namespace etymon {

/// The deepest nesting of regions that is scanned.
constexpr unsigned kMaxScannedDepth = 512;

struct ScannedRegion;

/// The pieces of one op. They point into the text.
struct ScannedOp {
  /// `%name` stands for `count` values.
  struct Results {
    llvm::StringRef name;
    unsigned count;
  };
  struct Use {
    llvm::StringRef name;
    unsigned number = 0;
    /// What follows it after a colon, if anything.
    llvm::StringRef type = {};
  };

  struct Successor {
    llvm::StringRef label;
    /// How many uses stand before it.
    unsigned firstUse;
  };

  /// With its dialect, also where the text leaves that out.
  std::string name;
  bool isGeneric = false;
  /// Whether the text names the dialect.
  bool hasDialect = false;
  unsigned line = 0, column = 0;
  llvm::SmallVector<Results, 1> results;
  /// The values that it names outside its regions. Custom syntax does not tell
  /// operands from the arguments of a region.
  llvm::SmallVector<Use, 2> uses;
  /// The words before an equals sign: the names of attributes.
  llvm::SmallVector<llvm::StringRef, 0> keys;
  /// The name that it defines or first refers to, without the `@`.
  std::string symbol;
  bool isPrivate = false;
  /// Each `@name` outside its regions, its own too.
  llvm::SmallVector<llvm::StringRef, 0> references;
  llvm::SmallVector<Successor, 0> successors;
  /// The last list of types, which is usually that of the results.
  llvm::StringRef types;
  /// `loc(...)`, or empty.
  llvm::StringRef location;
  std::vector<ScannedRegion> regions;
};

struct ScannedBlock {
  llvm::SmallVector<ScannedOp::Use, 0> arguments;
  std::vector<ScannedOp> ops;
  llvm::StringRef label = {};
};

struct ScannedRegion {
  std::vector<ScannedBlock> blocks;
};

struct ScannedText {
  std::vector<ScannedOp> ops;
  /// What each `#name` or `!name` stands for.
  llvm::StringMap<llvm::StringRef> aliases;
};

/// Returns the name in `@name` or `@"name"`.
std::string getSymbolName(llvm::StringRef reference);

/// Fails only where brackets do not match or nest too deeply. An error starts
/// with its line, counted from `firstLine`.
llvm::Expected<ScannedText> scanText(llvm::StringRef text,
                                     unsigned firstLine = 1);

/// The attributes of an opaque op that tell its line in the text, and the
/// symbols that it defines or names.
constexpr llvm::StringLiteral kScannedLine = "line",
                              kScannedSymbols = "symbols";

/// Builds a module of opaque ops with the operands, result types and locations
/// of those in `text`. Modules and functions are real ones. An op without a
/// location gets its place in `file`.
llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>>
buildOpaqueModule(mlir::MLIRContext *context, const ScannedText &text,
                  llvm::StringRef file);

} // namespace etymon

#endif // ETYMON_PROVENANCE_DUMPS_SCANNER_H
