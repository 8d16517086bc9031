//===- Artifacts.h - Which intermediate file is which partition -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_DEPLOYMENT_ARTIFACTS_H
#define ETYMON_LIB_DEPLOYMENT_ARTIFACTS_H

#include "EtRecord.h"
#include "ExportRecord.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace etymon::deploy {

/// A TOSA file that was read without its weights.
struct ImportedTosa {
  TosaSource source;
  mlir::OwningOpRef<mlir::ModuleOp> module;
  std::vector<mlir::Operation *> operators = {};

  static llvm::Expected<ImportedTosa> read(mlir::MLIRContext &context,
                                           TosaSource source,
                                           std::vector<std::string> &warnings);
  mlir::func::FuncOp getEntry() const;
};

/// Returns the TOSA of each of the steps of `deployment` that has some: its
/// blob, or a file in `folder`, which may be empty. Either record may be null.
llvm::Expected<std::vector<std::optional<ImportedTosa>>>
findTosa(mlir::MLIRContext &context, const Deployment &deployment,
         llvm::StringRef folder, const EtRecord *record,
         const ExportRecord *hooked, std::vector<std::string> &warnings);

/// The TOSA specification that the Arm backend compiled for, or an empty
/// string.
llvm::StringRef getSpecification(const PteMethod &method);

} // namespace etymon::deploy

#endif // ETYMON_LIB_DEPLOYMENT_ARTIFACTS_H
