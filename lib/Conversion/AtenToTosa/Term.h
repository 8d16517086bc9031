//===- Term.h - Formulas on TOSA values -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CONVERSION_ATENTOTOSA_TERM_H
#define ETYMON_LIB_CONVERSION_ATENTOTOSA_TERM_H

#include "etymon/Dialect/Tosa/TosaBuilder.h"

namespace etymon::aten {

/// A TOSA value or a number, with operators that build elementwise ops. The
/// values of a formula have one rank, and a number takes the element type of
/// the value beside it.
class Term {
public:
  Term(TosaBuilder &b, mlir::Value value) : b(&b), value(value) {}
  Term(double number) : number(number) {}
  operator mlir::Value() const { return value; }

  TosaBuilder &getBuilder() const { return *b; }
  bool isFloat() const {
    return llvm::isa<mlir::FloatType>(getElementType(value));
  }
  /// Makes a number a value like this one, and leaves a value as it is.
  Term like(const Term &other) const {
    return other.value ? other : Term(*b, b->scalarLike(value, other.number));
  }
  /// One `tosa.cast`, with TOSA's rounding.
  Term to(mlir::Type type) const { return {*b, b->cast(value, type)}; }

  template <typename OpTy>
  Term apply() const {
    return {*b, b->unary<OpTy>(value)};
  }
  template <typename OpTy>
  static Term apply(const Term &lhs, const Term &rhs) {
    return combine(lhs, rhs, &TosaBuilder::binary<OpTy>);
  }
  using Method = mlir::Value (TosaBuilder::*)(mlir::Value, mlir::Value);
  static Term combine(const Term &lhs, const Term &rhs, Method method);

  friend Term where(const Term &condition, const Term &onTrue,
                    const Term &onFalse);

private:
  TosaBuilder *b = nullptr;
  mlir::Value value;
  double number = 0;
};

Term operator-(const Term &x);
Term operator+(const Term &lhs, const Term &rhs);
Term operator-(const Term &lhs, const Term &rhs);
Term operator*(const Term &lhs, const Term &rhs);
/// Rounds a quotient of integers toward zero.
Term operator/(const Term &lhs, const Term &rhs);
Term operator>>(const Term &lhs, const Term &rhs);

Term operator==(const Term &lhs, const Term &rhs);
Term operator!=(const Term &lhs, const Term &rhs);
Term operator>(const Term &lhs, const Term &rhs);
Term operator>=(const Term &lhs, const Term &rhs);
inline Term operator<(const Term &lhs, const Term &rhs) { return rhs > lhs; }
inline Term operator<=(const Term &lhs, const Term &rhs) { return rhs >= lhs; }

/// These are logical on bool, and bitwise on integers.
Term operator~(const Term &x);
Term operator&(const Term &lhs, const Term &rhs);
Term operator|(const Term &lhs, const Term &rhs);
Term operator^(const Term &lhs, const Term &rhs);

/// One of the two choices must be a value.
Term where(const Term &condition, const Term &onTrue, const Term &onFalse);

inline Term abs(const Term &x) { return x.apply<mlir::tosa::AbsOp>(); }
inline Term exp(const Term &x) { return x.apply<mlir::tosa::ExpOp>(); }
inline Term floor(const Term &x) { return x.apply<mlir::tosa::FloorOp>(); }
inline Term log(const Term &x) { return x.apply<mlir::tosa::LogOp>(); }
inline Term sqrt(const Term &x) {
  return x.apply<mlir::tosa::RsqrtOp>().apply<mlir::tosa::ReciprocalOp>();
}
inline Term isNan(const Term &x) {
  return ~Term::combine(x, x, &TosaBuilder::compare<mlir::tosa::EqualOp>);
}
inline Term max(const Term &lhs, const Term &rhs) {
  return Term::apply<mlir::tosa::MaximumOp>(lhs, rhs);
}
inline Term min(const Term &lhs, const Term &rhs) {
  return Term::apply<mlir::tosa::MinimumOp>(lhs, rhs);
}
inline Term pow(const Term &base, const Term &exponent) {
  return Term::apply<mlir::tosa::PowOp>(base, exponent);
}

} // namespace etymon::aten

#endif // ETYMON_LIB_CONVERSION_ATENTOTOSA_TERM_H
