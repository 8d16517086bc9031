//===- Passes.cpp - The C API of tracking and the audit -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Provenance/Passes.h"

#include "etymon-c/Provenance.h"
#include "etymon/Provenance/Audit.h"
#include "etymon/Provenance/Tracking.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Pass.h"
#include "mlir/CAPI/Support.h"
#include "mlir/CAPI/Utils.h"

using namespace etymon;

DEFINE_C_API_PTR_METHODS(EtymonAudit, Audit)

void etymonRegisterProvenancePasses() { registerProvenancePasses(); }

void etymonPassManagerEnableTracking(MlirPassManager passManager) {
  if (!mlirPassManagerIsNull(passManager))
    enableTracking(*unwrap(passManager));
}

EtymonAudit etymonAuditCreate() { return wrap(new Audit()); }

void etymonAuditDestroy(EtymonAudit audit) { delete unwrap(audit); }

void etymonAuditWatch(EtymonAudit audit, MlirPassManager passManager) {
  if (audit.ptr && !mlirPassManagerIsNull(passManager))
    unwrap(audit)->watch(*unwrap(passManager));
}

MlirLogicalResult etymonAuditReadBaseline(EtymonAudit audit, MlirStringRef path,
                                          MlirStringCallback onError,
                                          void *userData) {
  if (!audit.ptr)
    return mlirLogicalResultFailure();
  llvm::Error error = unwrap(audit)->readBaseline(unwrap(path));
  if (!error)
    return mlirLogicalResultSuccess();
  std::string message = toString(std::move(error));
  if (onError)
    onError(wrap(llvm::StringRef(message)), userData);
  return mlirLogicalResultFailure();
}

void etymonOperationMarkIntendedDrop(MlirOperation op, MlirStringRef reason) {
  if (!mlirOperationIsNull(op))
    markIntendedDrop(unwrap(op), unwrap(reason));
}

bool etymonAuditIsClean(EtymonAudit audit) {
  return audit.ptr && unwrap(audit)->isClean();
}

void etymonAuditWriteJson(EtymonAudit audit, MlirStringCallback callback,
                          void *userData) {
  if (!audit.ptr || !callback)
    return;
  mlir::detail::CallbackOstream os(callback, userData);
  unwrap(audit)->writeJson(os);
}
