//===- Capture.cpp - The capture and debug pipelines ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Conversion/Passes.h"
#include "etymon/Pipelines/Pipelines.h"
#include "etymon/Provenance/Passes.h"
#include "etymon/Quantization/Passes.h"
#include "etymon/Target/Passes.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace etymon;

void etymon::buildCapturePipeline(OpPassManager &pm, const std::string &dumpDir,
                                  bool validates) {
  int stage = 0;
  auto dump = [&](const char *name) {
    if (!dumpDir.empty())
      pm.addPass(createDumpIRPass(
          {(dumpDir + "/0" + Twine(stage++) + "-" + name + ".mlir").str()}));
  };
  dump("input");
  pm.addPass(createSpecializeSizesPass());
  pm.addPass(createAttachProvenancePass());
  dump("attach-provenance");
  pm.addPass(createTrackedPass(createExpandComplexPass()));
  pm.addPass(createTrackedPass(createNarrowScalarsPass()));
  pm.addPass(createTrackedPass(createFoldQuantizationPass()));
  pm.addPass(createTrackedPass(createConvertAtenToTosaPass()));
  dump("convert-aten-to-tosa");
  pm.addPass(createHoldOutputsPass());
  pm.addPass(createTrackedPass(createCanonicalizerPass()));
  dump("canonicalize");
  pm.addPass(createTrackedPass(createCSEPass()));
  dump("cse");
  pm.addPass(createTrackedPass(createHoldOutputsPass({/*release=*/true})));
  pm.addPass(createTrackedPass(createIsolateRegionsPass()));

  // Token ids and indices are int64, which TOSA 1.0 lacks.
  tosa::TosaAttachTargetOptions target;
  target.specificationVersion = tosa::SpecificationVersion::V_1_1_DRAFT;
  target.level = tosa::Level::none;
  target.profiles = {"pro_int", "pro_fp"};
  target.extensions = {"int16", "int64", "bf16", "variable", "controlflow"};
  pm.addPass(tosa::createTosaAttachTarget(target));
  if (validates) {
    pm.addPass(createValidateTosaPass());
    pm.addPass(createVerifyProvenancePass());
  }
  dump("output");
}

void etymon::buildDebugPipeline(OpPassManager &pm, const std::string &mode,
                                const std::string &output) {
  pm.addPass(createVerifyProvenancePass());
  pm.addPass(createEmitDebugJsonPass({mode, output}));
}
