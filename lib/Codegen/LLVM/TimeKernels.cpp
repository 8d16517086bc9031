//===- TimeKernels.cpp - Probes around each call of a kernel --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Codegen/Abi.h"
#include "etymon/Codegen/Passes.h"
#include "etymon/Runtime/Probes.h"
#include "mlir/Dialect/LLVMIR/FunctionCallUtils.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace etymon {
#define GEN_PASS_DEF_TIMEKERNELSPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;

namespace {
struct TimeKernels : etymon::impl::TimeKernelsPassBase<TimeKernels> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<LLVM::LLVMDialect>();
  }

  void runOnOperation() override {
    SmallVector<std::pair<LLVM::CallOp, IntegerAttr>> calls;
    getOperation().walk([&](LLVM::CallOp call) {
      if (auto site = call->getAttrOfType<IntegerAttr>(kSiteAttr))
        calls.emplace_back(call, site);
    });
    if (calls.empty())
      return markAllAnalysesPreserved();

    OpBuilder b(&getContext());
    auto declare = [&](StringRef name, ArrayRef<Type> parameters) {
      return LLVM::lookupOrCreateFn(b, getOperation(), name, parameters,
                                    LLVM::LLVMVoidType::get(&getContext()),
                                    /*isVarArg=*/false, /*isReserved=*/true);
    };
    auto start = declare(runtime::kStartKernel, {});
    auto stop = declare(runtime::kStopKernel, b.getI32Type());
    if (failed(start) || failed(stop))
      return signalPassFailure();

    for (auto [call, site] : calls) {
      Location loc = call.getLoc();
      b.setInsertionPoint(call);
      LLVM::CallOp::create(b, loc, *start, ValueRange());
      b.setInsertionPointAfter(call);
      Value number = LLVM::ConstantOp::create(b, loc, site);
      LLVM::CallOp::create(b, loc, *stop, number);
    }
  }
};
} // namespace
