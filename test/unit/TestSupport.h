//===- TestSupport.h - Running passes and reading origins -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_TEST_UNIT_TESTSUPPORT_H
#define ETYMON_TEST_UNIT_TESTSUPPORT_H

#include "etymon/Provenance/Audit.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace etymon::test {

/// A context that knows every upstream dialect, and has four threads or one.
std::unique_ptr<mlir::MLIRContext> makeContext(bool hasThreads = false);

/// Parses `text`, which must be valid.
mlir::OwningOpRef<mlir::ModuleOp> parse(mlir::MLIRContext &context,
                                        llvm::StringRef text);
std::string print(mlir::Operation *op, bool withLocations = true);

/// The nodes of the origins in `loc`, the primary one first.
std::vector<std::string> getNodes(mlir::Location loc);

/// Whether an opaque location is anywhere in `loc`, its metadata included.
bool hasStamp(mlir::Location loc);
/// The same for all ops and block arguments under `root`.
bool hasStamp(mlir::Operation *root);

/// A field of each finding under `kind` in the report, as "pass: field".
std::vector<std::string> getFindings(const Audit &audit, llvm::StringRef kind,
                                     llvm::StringRef field);
std::string getReport(const Audit &audit);

} // namespace etymon::test

#endif // ETYMON_TEST_UNIT_TESTSUPPORT_H
