//===- CheckedBuilder.h - Code that may stop the run ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_SNIPPET_TOLLVM_CHECKEDBUILDER_H
#define ETYMON_LIB_SNIPPET_TOLLVM_CHECKEDBUILDER_H

#include "etymon/Runtime/Snippets.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Builders.h"

namespace etymon::snippet {

/// Writes the replacement of one op. It splits the op's block as needed.
class CheckedBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using Value = mlir::Value;

  CheckedBuilder(mlir::Operation *op, mlir::SymbolTable &symbols,
                 std::optional<int64_t> site, mlir::Block *handler);

  bool isChecked() const { return site.has_value(); }

  Value integer(int64_t value);
  Value real(double value);
  template <typename Op, typename... Arguments>
  Value make(Arguments... arguments) {
    return Op::create(*this, arguments...)->getResult(0);
  }
  Value compare(mlir::arith::CmpIPredicate predicate, Value lhs, int64_t rhs) {
    return make<mlir::arith::CmpIOp>(predicate, lhs, integer(rhs));
  }
  Value compare(mlir::arith::CmpFPredicate predicate, Value lhs, double rhs) {
    return make<mlir::arith::CmpFOp>(predicate, lhs, real(rhs));
  }
  Value select(Value condition, Value yes, Value no) {
    return make<mlir::arith::SelectOp>(condition, yes, no);
  }
  Value negate(Value condition);

  /// Calls an external function. `isPure` counts only with a `result`.
  Value call(llvm::StringRef name, mlir::ValueRange operands,
             mlir::Type result = {}, bool isPure = true);
  /// Emits `body` to run only if `condition` holds, which it seldom does. If it
  /// gives a value, returns that or else `usual`.
  Value emitRare(Value condition, llvm::function_ref<Value()> body,
                 Value usual = {});
  /// If the op has a site, stops the run unless `ok` holds.
  void require(Value ok, runtime::Stop stop, mlir::ValueRange shown = {});

private:
  mlir::SymbolTable &symbols;
  std::optional<int64_t> site;
  /// Where a failure goes, if it does not end the run.
  mlir::Block *handler;
};

/// Returns the value of `op`, or null if it is no arithmetic.
mlir::Value lowerArithmetic(CheckedBuilder &b, mlir::Operation *op);

} // namespace etymon::snippet

#endif // ETYMON_LIB_SNIPPET_TOLLVM_CHECKEDBUILDER_H
