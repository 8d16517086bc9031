//===- ShortLocations.h - Names that stand for locations ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A compiler prints whole locations into each dump of a function, so origins
// can make its logs a hundred times as long. For the trip through it, each
// location is swapped for a short name, such as `loc("~kqz12")`. A table keeps
// what the names stand for, and resolves them in whatever comes out.

#ifndef ETYMON_PROVENANCE_SHORTLOCATIONS_H
#define ETYMON_PROVENANCE_SHORTLOCATIONS_H

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/Support/Error.h"

namespace mlir {
class Operation;
} // namespace mlir

namespace etymon {

/// The version of the table in docs/formats.md.
constexpr int64_t kShortLocationsVersion = 1;
/// The table of `model.mlir` is `model.origins.mlir`.
constexpr llvm::StringLiteral kOriginsSuffix = ".origins.mlir";

class ShortLocations {
public:
  /// Swaps each known location under `root` for a name.
  static ShortLocations shorten(mlir::Operation *root);
  /// Reads what `print` wrote.
  static llvm::Expected<ShortLocations> read(mlir::MLIRContext *context,
                                             llvm::StringRef path);

  /// Returns where the table of the module at `path` belongs.
  static std::string getPathBeside(llvm::StringRef path);
  /// Whether any location under `root` has a name of any table.
  static bool areIn(mlir::Operation *root);

  void print(llvm::raw_ostream &os) const;
  /// Returns `loc` with a location in the place of each name of this table.
  mlir::Location resolve(mlir::Location loc) const;
  /// Does that under `root`, and returns whether there was any such name.
  bool resolve(mlir::Operation *root) const;

private:
  ShortLocations(mlir::StringAttr prefix, mlir::ArrayAttr locations)
      : prefix(prefix), locations(locations) {}

  mlir::Location resolveTagged(mlir::FusedLoc loc) const;

  /// A hash of the locations, so that another table's names do not match.
  mlir::StringAttr prefix;
  mlir::ArrayAttr locations;
};

/// Resolves the names under `root` by the table at `path`. It is an error if
/// there are names, and none of them is of that table.
llvm::Error resolveLocations(mlir::Operation *root, llvm::StringRef path);

/// Whether `name` has the form of a short one.
bool isShortName(llvm::StringRef name);

} // namespace etymon

#endif // ETYMON_PROVENANCE_SHORTLOCATIONS_H
