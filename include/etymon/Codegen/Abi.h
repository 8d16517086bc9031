//===- Abi.h - How generated code is called -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_CODEGEN_ABI_H
#define ETYMON_CODEGEN_ABI_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::func {
class FuncOp;
} // namespace mlir::func

namespace etymon {

/// `void etymon_prepare(void **)` takes the weights, the prepared weights and
/// an arena. It runs once.
constexpr llvm::StringLiteral kPrepareSymbol = "etymon_prepare";
/// `void etymon_main(void **)` takes the inputs, the outputs, the weights, the
/// prepared weights and an arena. The last inputs are the variables, which it
/// updates. Tensors are dense and row-major, a bool is one byte, and no output
/// may overlap another argument.
constexpr llvm::StringLiteral kMainSymbol = "etymon_main";
/// The alignment of the prepared weights and of an arena.
constexpr int64_t kBufferAlignment = 64;

/// On a call of a kernel: its number, which run-time errors refer to.
constexpr llvm::StringLiteral kSiteAttr = "etymon.site";
/// On a loop, or on a call whose first two arguments are a loop's bounds: the
/// iterations are independent.
constexpr llvm::StringLiteral kParallelAttr = "etymon.parallel";

/// What a caller must supply. It is the module's attribute `etymon.abi`.
struct Abi {
  llvm::SmallVector<mlir::ElementsAttr> weights;
  int64_t preparedBytes = 0;
  /// The offsets of the prepared tensors that have keys.
  llvm::SmallVector<std::pair<llvm::StringRef, int64_t>> preparedParts;
  int64_t prepareArenaBytes = 0;
  int64_t arenaBytes = 0;

  void attachTo(mlir::ModuleOp module) const;
  /// `module` must have come out of `etymon-plan-memory`.
  static Abi read(mlir::ModuleOp module);
};

/// The type in which a buffer holds elements of `type`: i8 for i4, i64 for i48,
/// the integers of a quantized type, ui8 for an 8-bit float, or `type` itself.
/// Null if the JIT lacks it.
mlir::Type getStorageType(mlir::Type type);

/// The size of a tensor's buffer.
int64_t getByteSize(mlir::Type tensor);

/// Returns the function called `name`; without a name, `main` or the only
/// public function. Otherwise reports which functions there are.
mlir::FailureOr<mlir::func::FuncOp> findEntry(mlir::ModuleOp module,
                                              llvm::StringRef name = "");

} // namespace etymon

#endif // ETYMON_CODEGEN_ABI_H
