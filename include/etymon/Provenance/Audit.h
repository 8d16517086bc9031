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
class PassManager;
} // namespace mlir

namespace etymon {

/// Notes, for each pass, the live origins that it lost and the ops that it left
/// without one. It only looks at the IR, so it works with and without tracking.
/// In IR that has no origins, plain locations stand in for them.
class Audit {
public:
  Audit();
  ~Audit();

  /// Audits each pass that `pm` runs from now on. One audit may watch several
  /// pass managers, one after the other, and may outlive them and their
  /// context.
  void watch(mlir::PassManager &pm);

  /// Whether no pass has lost an origin or left an op without one.
  bool isClean() const;
  /// Writes the report that docs/formats.md describes.
  void writeJson(llvm::raw_ostream &os) const;
  /// Writes it to the file `path`, which is left as it was on any failure.
  llvm::Error save(llvm::StringRef path) const;
  /// Writes the findings for people.
  void printSummary(llvm::raw_ostream &os) const;

private:
  std::shared_ptr<struct PassReport> root;
};

} // namespace etymon

#endif // ETYMON_PROVENANCE_AUDIT_H
