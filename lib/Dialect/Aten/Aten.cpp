//===- Aten.cpp - The aten dialect ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Dialect/Aten/Aten.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace etymon::aten;

#include "etymon/Dialect/Aten/AtenDialect.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "etymon/Dialect/Aten/AtenAttrs.cpp.inc"

#define GET_OP_CLASSES
#include "etymon/Dialect/Aten/AtenOps.cpp.inc"

void AtenDialect::initialize() {
  addAttributes<ExprAttr, OperandAttr>();
  addOperations<CondOp, OperatorOp, ParameterOp, ReadStateOp, WhileOp,
                WriteStateOp, YieldOp>();
}

static Attribute parseTerm(AsmParser &parser, unsigned depth) {
  constexpr unsigned kMaxDepth = 64;
  if (depth > kMaxDepth) {
    parser.emitError(parser.getCurrentLocation())
        << "an expression nests more than " << kMaxDepth << " deep";
    return {};
  }
  StringRef name;
  Attribute number;
  if (failed(parser.parseOptionalKeyword(&name)))
    return parser.parseAttribute(number) ? Attribute() : number;
  if (name == "true" || name == "false")
    return parser.getBuilder().getBoolAttr(name == "true");
  SmallVector<Attribute> operands;
  auto parseOperand = [&] {
    return success(!!operands.emplace_back(parseTerm(parser, depth + 1)));
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::OptionalParen,
                                     parseOperand))
    return {};
  return ExprAttr::get(parser.getContext(), name, operands);
}

Attribute ExprAttr::parse(AsmParser &parser, Type) {
  SMLoc start = parser.getCurrentLocation();
  Attribute term = parser.parseLess() ? Attribute() : parseTerm(parser, 0);
  if (!term || parser.parseGreater())
    return {};
  if (isa<ExprAttr>(term))
    return term;
  parser.emitError(start, "expected a symbol or a function");
  return {};
}

static void printTerm(AsmPrinter &printer, Attribute term) {
  auto expr = dyn_cast<ExprAttr>(term);
  if (!expr)
    return isa<IntegerAttr>(term) ? printer.printAttributeWithoutType(term)
                                  : printer.printAttribute(term);
  printer << expr.getName();
  if (expr.getOperands().empty())
    return;
  printer << '(';
  llvm::interleaveComma(expr.getOperands(), printer, [&](Attribute operand) {
    printTerm(printer, operand);
  });
  printer << ')';
}

void ExprAttr::print(AsmPrinter &printer) const {
  printer << '<';
  printTerm(printer, *this);
  printer << '>';
}

static LogicalResult verifyRegion(Region &region, size_t arguments,
                                  size_t results) {
  Block &block = region.front();
  if (block.getNumArguments() == arguments && !block.empty() &&
      isa<YieldOp>(block.back()) && block.back().getNumOperands() == results)
    return success();
  return region.getParentOp()->emitOpError()
         << "region " << region.getRegionNumber() << " must take " << arguments
         << " values and yield " << results;
}

LogicalResult CondOp::verify() {
  if (!getPredicate() == !getChoice())
    return emitOpError("needs either a predicate or a choice");
  return success(succeeded(verifyRegion(getThenRegion(), 0, getNumResults())) &&
                 succeeded(verifyRegion(getElseRegion(), 0, getNumResults())));
}

LogicalResult WhileOp::verify() {
  if (getNumOperands() != getNumResults())
    return emitOpError("must give as many values as it takes");
  return success(succeeded(verifyRegion(getCondRegion(), getNumResults(), 1)) &&
                 succeeded(verifyRegion(getBodyRegion(), getNumResults(),
                                        getNumResults())));
}

LogicalResult OperatorOp::verify() {
  for (NamedAttribute argument : getArgs()) {
    WalkResult result = argument.getValue().walk([&](OperandAttr operand) {
      if (operand.getIndex() < getNumOperands())
        return WalkResult::advance();
      emitOpError() << "argument " << argument.getName() << " names operand "
                    << operand.getIndex() << ", but the op has "
                    << getNumOperands();
      return WalkResult::interrupt();
    });
    if (result.wasInterrupted())
      return failure();
  }
  return success();
}
