//===- Provenance.h - The C API of origins ------------------------*- C -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This API is stable in source and binary form: no function or struct here will
// change, and a new fact comes as a new function.
//
// Every function accepts null handles and null callbacks. It then does nothing,
// and returns a null handle, an empty string, zero, false or a failure. Origins
// and the strings read from them live as long as their MLIR context; strings
// are copied on the way in, and are not null-terminated on the way out.
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_C_PROVENANCE_H
#define ETYMON_C_PROVENANCE_H

#include "mlir-c/IR.h"
#include "mlir-c/Pass.h"

#ifdef __cplusplus
extern "C" {
#endif

//===----------------------------------------------------------------------===//
// Origins
//===----------------------------------------------------------------------===//

/// Where an op came from.
typedef struct EtymonOrigin {
  const void *ptr;
} EtymonOrigin;

/// One entry of a call stack. Missing strings are empty.
typedef struct EtymonFrame {
  MlirStringRef file;
  unsigned line;
  MlirStringRef function;
  /// The source line.
  MlirStringRef text;
} EtymonFrame;

static inline bool etymonOriginIsNull(EtymonOrigin origin) {
  return !origin.ptr;
}

static inline bool etymonOriginEqual(EtymonOrigin lhs, EtymonOrigin rhs) {
  return lhs.ptr == rhs.ptr;
}

/// Returns the origin of a node of a graph. `target` is its operator,
/// `modulePath` is like `layer1.0.conv1`, and `frames` has the outermost first.
/// Only `node` is required. Null without it, or with more than 1024 frames.
MLIR_CAPI_EXPORTED EtymonOrigin
etymonOriginGet(MlirContext context, MlirStringRef graph, MlirStringRef node,
                MlirStringRef target, MlirStringRef modulePath,
                intptr_t numFrames, const EtymonFrame *frames);

/// Returns the primary origin in `location` or, if it holds none, an origin
/// that keeps it as it is. Null if it is unknown or has more than 1024 frames.
MLIR_CAPI_EXPORTED EtymonOrigin etymonOriginAdopt(MlirLocation location);

/// Returns a location that holds `origin` alone, to create an op with.
MLIR_CAPI_EXPORTED MlirLocation etymonOriginGetLocation(EtymonOrigin origin);

/// Returns `fx`, `parameter` or `location`. More kinds may come.
MLIR_CAPI_EXPORTED MlirStringRef etymonOriginGetKind(EtymonOrigin origin);
MLIR_CAPI_EXPORTED MlirStringRef etymonOriginGetGraph(EtymonOrigin origin);
MLIR_CAPI_EXPORTED MlirStringRef etymonOriginGetNode(EtymonOrigin origin);
MLIR_CAPI_EXPORTED MlirStringRef etymonOriginGetTarget(EtymonOrigin origin);
/// Returns the path of the innermost module.
MLIR_CAPI_EXPORTED MlirStringRef etymonOriginGetModule(EtymonOrigin origin);

MLIR_CAPI_EXPORTED intptr_t etymonOriginGetNumFrames(EtymonOrigin origin);
/// Returns a frame, the outermost at 0. Empty if `pos` is out of range.
MLIR_CAPI_EXPORTED EtymonFrame etymonOriginGetFrame(EtymonOrigin origin,
                                                    intptr_t pos);
/// Returns the innermost frame of the user's, else the innermost frame.
MLIR_CAPI_EXPORTED EtymonFrame etymonOriginGetSource(EtymonOrigin origin);

//===----------------------------------------------------------------------===//
// The origins of ops
//===----------------------------------------------------------------------===//

/// Appends `origin` to those of `op`. Fails if their contexts differ.
MLIR_CAPI_EXPORTED MlirLogicalResult
etymonOperationAddOrigin(MlirOperation op, EtymonOrigin origin);

/// Returns how many origins `location` holds, and stores the first `capacity`
/// of them in `origins`, the primary one first. With a null array it counts.
MLIR_CAPI_EXPORTED intptr_t etymonLocationGetOrigins(MlirLocation location,
                                                     intptr_t capacity,
                                                     EtymonOrigin *origins);

/// An origin that has no path to an output.
typedef struct EtymonDeadOrigin {
  EtymonOrigin origin;
  /// The pass that removed its last op.
  MlirStringRef pass;
} EtymonDeadOrigin;

/// Returns how many dead origins `function` records, and stores the first
/// `capacity` of them in `dead`. With a null array it counts.
MLIR_CAPI_EXPORTED intptr_t etymonOperationGetDeadOrigins(
    MlirOperation function, intptr_t capacity, EtymonDeadOrigin *dead);

/// Sends the debug JSON of the ops under `root` to `callback`, in pieces.
MLIR_CAPI_EXPORTED void
etymonOperationWriteDebugJson(MlirOperation root, MlirStringCallback callback,
                              void *userData);

//===----------------------------------------------------------------------===//
// Passes
//===----------------------------------------------------------------------===//

/// Makes `etymon-attach-provenance` and the other provenance passes known to
/// mlirParsePassPipeline.
MLIR_CAPI_EXPORTED void etymonRegisterProvenancePasses(void);

/// Keeps origins through each pass that `passManager` runs from now on.
MLIR_CAPI_EXPORTED void
etymonPassManagerEnableTracking(MlirPassManager passManager);

/// Notes the origins that each pass lost, and the ops that it left without one.
typedef struct EtymonAudit {
  void *ptr;
} EtymonAudit;

/// Returns an audit that the caller must destroy, before or after the pass
/// managers that it watches.
MLIR_CAPI_EXPORTED EtymonAudit etymonAuditCreate(void);
MLIR_CAPI_EXPORTED void etymonAuditDestroy(EtymonAudit audit);

/// Audits each pass that `passManager` runs from now on.
MLIR_CAPI_EXPORTED void etymonAuditWatch(EtymonAudit audit,
                                         MlirPassManager passManager);

/// Reads an earlier report, whose findings then no longer count. If that fails,
/// it sends the reason to `onError`, unless that is null.
MLIR_CAPI_EXPORTED MlirLogicalResult
etymonAuditReadBaseline(EtymonAudit audit, MlirStringRef path,
                        MlirStringCallback onError, void *userData);

/// Tells any audit of the running pass that the origins of `op` are dropped on
/// purpose. Call it before erasing the op, or on a new op without an origin.
MLIR_CAPI_EXPORTED void etymonOperationMarkIntendedDrop(MlirOperation op,
                                                        MlirStringRef reason);

/// Whether there is no finding beyond the baseline.
MLIR_CAPI_EXPORTED bool etymonAuditIsClean(EtymonAudit audit);

/// Sends the report to `callback`, in pieces.
MLIR_CAPI_EXPORTED void etymonAuditWriteJson(EtymonAudit audit,
                                             MlirStringCallback callback,
                                             void *userData);

#ifdef __cplusplus
}
#endif

#endif // ETYMON_C_PROVENANCE_H
