//===- Audit.h - Which pass lost an origin --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_PROVENANCE_AUDIT_H
#define ETYMON_PROVENANCE_AUDIT_H

#include "llvm/Support/Error.h"

#include <memory>

namespace mlir {
class Operation;
class PassManager;
} // namespace mlir

namespace etymon {

/// Notes, for each pass, the live origins that it lost and the ops that it left
/// without one. These are its findings. It also lists the origins that went
/// with dead code. It works with and without tracking, and leaves the IR as it
/// would be. In IR that has no origins, plain locations stand in for them.
class Audit {
public:
  Audit();
  ~Audit();

  /// Audits each pass that `pm` runs from now on. One audit may watch several
  /// pass managers, one after the other, and may outlive them and their
  /// context.
  void watch(mlir::PassManager &pm);

  /// Reads an earlier report. The findings that it has no longer count.
  llvm::Error readBaseline(llvm::StringRef path);

  /// Whether there is no finding beyond the baseline.
  bool isClean() const;
  /// Writes the report that docs/formats.md describes.
  void writeJson(llvm::raw_ostream &os) const;
  /// Writes it to the file `path`, which is left as it was on any failure.
  llvm::Error save(llvm::StringRef path) const;
  /// Writes the first findings of each pass for people, or with `listsAll`,
  /// every entry of the report.
  void printSummary(llvm::raw_ostream &os, bool listsAll = false) const;

  /// For the parts of the library that find things out.
  struct PassReport &getReport() { return *root; }

private:
  std::vector<PassReport *> listPasses() const;

  std::shared_ptr<PassReport> root;
  std::shared_ptr<class Baseline> baseline;
};

/// Tells any audit of the running pass that the origins of `op`, and of the ops
/// in it, are dropped on purpose. Call it before erasing the op, or on a new op
/// that is meant to have no origin. Without an audit it does nothing.
void markIntendedDrop(mlir::Operation *op, llvm::StringRef reason);

} // namespace etymon

#endif // ETYMON_PROVENANCE_AUDIT_H
