//===- Term.cpp - Formulas on TOSA values ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Term.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

Term Term::combine(const Term &lhs, const Term &rhs, Method method) {
  const Term &model = lhs.value ? lhs : rhs;
  Value left = model.like(lhs), right = model.like(rhs);
  return {*model.b, (model.b->*method)(left, right)};
}

Term aten::where(const Term &condition, const Term &onTrue,
                 const Term &onFalse) {
  const Term &model = onTrue.value ? onTrue : onFalse;
  Value first = model.like(onTrue), second = model.like(onFalse);
  return {*model.b, model.b->select(condition, first, second)};
}

Term aten::operator-(const Term &x) {
  return {x.getBuilder(), x.getBuilder().negate(x)};
}

Term aten::operator+(const Term &lhs, const Term &rhs) {
  return Term::apply<tosa::AddOp>(lhs, rhs);
}

Term aten::operator-(const Term &lhs, const Term &rhs) {
  return Term::apply<tosa::SubOp>(lhs, rhs);
}

Term aten::operator*(const Term &lhs, const Term &rhs) {
  return Term::combine(lhs, rhs, &TosaBuilder::mul);
}

Term aten::operator/(const Term &lhs, const Term &rhs) {
  return Term::combine(lhs, rhs, &TosaBuilder::div);
}

Term aten::operator>>(const Term &lhs, const Term &rhs) {
  TosaBuilder &b = lhs.getBuilder();
  Value amount = lhs.like(rhs);
  return {b, b.make<tosa::ArithmeticRightShiftOp>(
                 TosaBuilder::getBroadcastShape({lhs, amount}),
                 getElementType(lhs), Value(lhs), amount, /*round=*/false)};
}

Term aten::operator==(const Term &lhs, const Term &rhs) {
  return Term::combine(lhs, rhs, &TosaBuilder::compare<tosa::EqualOp>);
}

Term aten::operator!=(const Term &lhs, const Term &rhs) {
  return ~(lhs == rhs);
}

Term aten::operator>(const Term &lhs, const Term &rhs) {
  return Term::combine(lhs, rhs, &TosaBuilder::compare<tosa::GreaterOp>);
}

Term aten::operator>=(const Term &lhs, const Term &rhs) {
  return Term::combine(lhs, rhs, &TosaBuilder::compare<tosa::GreaterEqualOp>);
}

static bool isBool(Value x) { return getElementType(x).isInteger(1); }

Term aten::operator~(const Term &x) {
  return isBool(x) ? x.apply<tosa::LogicalNotOp>()
                   : x.apply<tosa::BitwiseNotOp>();
}

Term aten::operator&(const Term &lhs, const Term &rhs) {
  return isBool(lhs) ? Term::apply<tosa::LogicalAndOp>(lhs, rhs)
                     : Term::apply<tosa::BitwiseAndOp>(lhs, rhs);
}

Term aten::operator|(const Term &lhs, const Term &rhs) {
  return isBool(lhs) ? Term::apply<tosa::LogicalOrOp>(lhs, rhs)
                     : Term::apply<tosa::BitwiseOrOp>(lhs, rhs);
}

Term aten::operator^(const Term &lhs, const Term &rhs) {
  return isBool(lhs) ? Term::apply<tosa::LogicalXorOp>(lhs, rhs)
                     : Term::apply<tosa::BitwiseXorOp>(lhs, rhs);
}
