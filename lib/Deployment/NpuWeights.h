//===- NpuWeights.h - Weights in the form that Vela takes -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_DEPLOYMENT_NPUWEIGHTS_H
#define ETYMON_LIB_DEPLOYMENT_NPUWEIGHTS_H

#include "mlir/IR/BuiltinOps.h"

namespace etymon::deploy {

/// A captured program rearranges its weights when it is compiled, and
/// multiplies by those of a linear layer. Vela takes for weights only the
/// constants of a convolution, so this makes them that, as ExecuTorch does.
mlir::LogicalResult prepareWeightsForNpu(mlir::ModuleOp module);

} // namespace etymon::deploy

#endif // ETYMON_LIB_DEPLOYMENT_NPUWEIGHTS_H
