//===- Passes.cpp - The C API of tracking and the audit -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Provenance/Passes.h"

#include "etymon-c/Provenance.h"
#include "etymon/Provenance/Audit.h"
#include "etymon/Provenance/Tracking.h"
#include "mlir/CAPI/Pass.h"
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
