//===- Backend.h - Telling the model from the backend ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_TARGET_BACKEND_H
#define ETYMON_TARGET_BACKEND_H

#include "etymon/Provenance/Origin.h"

namespace etymon {

/// An event describes the node that ExecuTorch emitted last. This turns `info`,
/// as read from one, into the model's node that it came from: the frames of the
/// backend's passes go, and the node and the target are taken from `fromNode`.
/// The target is left empty if the event names only the backend's operators.
/// Returns whether the node is of an earlier graph than the one lowered.
bool removeBackend(OriginInfo &info);

} // namespace etymon

#endif // ETYMON_TARGET_BACKEND_H
