//===- Registration.cpp - The dialects and passes of etymon-opt -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Registration.h"

#ifdef ETYMON_PROVENANCE_ONLY

#include "etymon/Provenance/Passes.h"
#include "mlir-c/RegisterEverything.h"
#include "mlir/CAPI/IR.h"

// The C API has these functions compiled. In MLIR 21 those of C++ are inline,
// and include every dialect's headers.
void etymon::registerEverything(mlir::DialectRegistry &registry) {
  mlirRegisterAllDialects(wrap(&registry));
  mlirRegisterAllPasses();
  registerProvenancePasses();
}

#else

#include "etymon/Pipelines/Pipelines.h"
#include "mlir/InitAllPasses.h"

void etymon::registerEverything(mlir::DialectRegistry &registry) {
  registerDialects(registry);
  mlir::registerAllPasses();
  registerPasses();
}

#endif
