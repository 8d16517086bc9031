//===- etymon-plugin.cpp - Etymon's passes in stock mlir-opt --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Pipelines/Pipelines.h"
#include "etymon/Provenance/Passes.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;

/// The plugin may be loaded both ways, or into a tool that links Etymon, and
/// MLIR aborts when a name is registered again.
static void registerPassesOnce() {
#ifdef ETYMON_PROVENANCE_ONLY
  if (!PassInfo::lookup("etymon-tracked"))
    etymon::registerProvenancePasses();
#else
  if (!PassPipelineInfo::lookup("etymon-capture-pipeline"))
    etymon::registerPasses();
#endif
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Etymon", ETYMON_VERSION,
          registerPassesOnce};
}

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Etymon", ETYMON_VERSION,
          [](DialectRegistry *registry) {
#ifndef ETYMON_PROVENANCE_ONLY
            etymon::registerDialects(*registry);
#endif
            registerPassesOnce();
          }};
}
